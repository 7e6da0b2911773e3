"""The page keeps what is typed, clicked and read, and fits its text."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.browsing import expect_total
from tests.web.sites import TOKEN

# The lines over which each word of an element is spread. A broken word has two.
LINES_OF_WORDS = """elements => elements.flatMap(element => {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), lines = [];
    while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
        const range = new Range();
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        lines.push(range.getClientRects().length);
    }
    return lines;
})"""


def test_typing_and_a_click_outlast_an_answer(page):
    page.goto("?population=asthma")
    expect_total(page, 6)
    page.get_by_label("From year").fill("2005")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("20")
    expect_total(page, 5)
    page.keyboard.type("12")
    page.get_by_role("checkbox", name="Cohort study").hover()
    page.mouse.down()  # Leaving the box applies the range.
    expect(page).to_have_url(re.compile("until=2012"))
    page.mouse.up()
    expect_total(page, 1)
    assert re.search("since=2005&until=2012&only=design%3Acohort$", page.url)


def test_a_reversed_range_can_be_mended_where_it_was_typed(page):
    page.goto("?population=asthma&since=2020&until=2010")
    expect(page.locator("#failure")).to_contain_text("No year lies from 2020 to 2010")
    page.get_by_label("From year").fill("2005")
    page.keyboard.press("Enter")
    expect_total(page, 3)
    page.get_by_label("To year").fill("1999")
    page.keyboard.press("Enter")
    expect(page.locator("#facets")).to_contain_text("2005 is more than 1999")
    expect(page.locator(".hit")).to_have_count(3)


def test_a_long_list_outlasts_a_reload_back_and_a_restart(page):
    page.goto("?population=stroke")
    page.get_by_role("button", name="Show more").click()
    hits = page.locator(".hit")
    expect(hits).to_have_count(40)
    hits.nth(30).scroll_into_view_if_needed()
    page.wait_for_function("() => scrollY && history.state.list.scrolled === scrollY")
    page.reload()
    expect(hits.nth(30)).to_be_in_viewport()
    page.locator("#box-population").fill("gout")
    page.keyboard.press("Enter")
    expect_total(page, 1)
    page.go_back()
    expect(hits).to_have_count(40)

    # To a server that has restarted, a cursor is as unknown as this one.
    forget = re.compile(r"cursor=[\w-]+")
    page.route(forget, lambda route: route.continue_(url=forget.sub("cursor=gone", route.request.url)), times=1)
    page.get_by_role("button", name="Show more").click()
    expect(hits).to_have_count(70)
    assert len(set(hits.locator("h3").all_inner_texts())) == 70


def test_back_opens_no_closed_record_and_leaves_no_dialog(page):
    page.goto("?population=gout")
    page.locator("#box-population").fill("asthma")
    page.keyboard.press("Enter")
    expect_total(page, 6)
    page.get_by_role("link", name="invented trial 6").click()
    page.get_by_role("dialog").get_by_role("link", name="invented trial 1").first.click()
    expect(page.locator("#record-title")).to_contain_text("trial 1")
    page.set_viewport_size({"width": 1280, "height": 400})
    page.keyboard.press("Space")
    page.wait_for_function("() => document.getElementById('record').scrollTop > 0")
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("record="))

    page.locator(".chip").get_by_role("button").first.click()
    page.go_back()
    expect_total(page, 1)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_export_saves_one_file_or_says_why_not(page):
    held, requested = [], []
    page.on("request", lambda request: "api/export" in request.url and requested.append(request))
    page.route("**/api/export?*", lambda route: held.append(route), times=1)
    page.goto("?population=asthma")
    page.get_by_text("Export all 6").click()
    page.get_by_role("button", name="RIS").dblclick()
    page.get_by_role("checkbox", name="Cohort study").check()
    expect_total(page, 1)
    held[0].abort()
    expect(page.locator("#saving")).to_contain_text("picodex-search.ris was not saved")
    assert len(requested) == 1


@pytest.mark.parametrize("width", [320, 1280])
def test_a_wide_font_breaks_no_label_and_the_menu_stays_on_screen(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto("?population=asthma")
    expect_total(page, 6)
    page.evaluate("() => document.documentElement.style.setProperty('--sans', 'DejaVu Sans, Verdana, monospace')")
    page.locator(".classes").first.evaluate("label => label.textContent = 'Intervention'")
    assert max(page.locator("button, label, .classes, .masthead a").evaluate_all(LINES_OF_WORDS)) == 1
    page.get_by_text("Export all 6").click()
    page.locator("#actions .menu > div").scroll_into_view_if_needed()
    expect(page.locator("#actions .menu > div")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("() => document.documentElement.scrollWidth") <= width


def test_a_large_map_keeps_its_column_headings(page):
    rows = [{"value": f"D{n}", "name": f"Drug {n}", "count": 1} for n in range(30)]
    drawn = {"interventions": rows, "outcomes": rows[:3], "cells": [[1] * 3] * 30, "total": 4}
    page.route("**/api/map?*", lambda route: route.fulfill(json=drawn))
    page.goto("?population=hypertension&view=map&large=true")
    page.locator(".scroller").evaluate("map => { map.scrollIntoView(); map.scrollTop = map.scrollHeight; }")
    expect(page.locator(".map tbody th").last).to_be_in_viewport()
    expect(page.locator(".map thead th").first).to_be_in_viewport()


def test_a_remembered_token_can_be_forgotten(page, guarded_site):
    page.goto(guarded_site + "?population=gout")
    page.get_by_label("Remember it").check()
    page.locator("#token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect_total(page, 1)
    page.get_by_role("button", name="Forget the token").click()
    expect(page.locator("#token")).to_be_visible()
    assert page.evaluate("() => localStorage.length + sessionStorage.length") == 0
