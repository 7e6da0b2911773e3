"""The page in headless Chromium, used as a reviewer uses it."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.web.browsing import expect_hits, exported
from tests.web.sites import ATENOLOL, PICTURE, SCRIPT, STRATEGY, STROKE_TRIALS, TOKEN

PRESSURE = "?population=high+blood+pressure&intervention=beta+blockers"


def test_searching_by_keyboard_alone(page):
    page.goto("")
    page.get_by_label("Population").focus()
    page.keyboard.type("high blood pres")
    expect(page.get_by_role("option").first).to_contain_text("Hypertension")
    for key in ("ArrowDown", "Enter", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("ACE inhibitors\n")

    expect_hits(page, "Captopril")
    assert "population=Hypertension&intervention=ACE+inhibitors" in page.url
    for shown in ("Randomised trial", "n = 40", "We gave captopril", "Full match", "Inhibitors › Captopril"):
        expect(page.locator(".hit")).to_contain_text(shown)

    title = page.locator(".hit h3 a")
    title.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Atenolol for hypertension")  # Among the similar trials.
    expect(page.get_by_role("dialog").locator("mark.outcome").last).to_have_text("heart rate")
    page.keyboard.press("Escape")
    expect(title).to_be_focused()
    expect(page).not_to_have_url(re.compile("record="))


def test_refining_sharing_and_going_back(page):
    page.goto("?population=hypertension")
    expect(page.locator("#tally")).to_contain_text("4 matches")
    design = page.get_by_role("checkbox", name="Randomised trial")
    design.press("Space")
    expect(page.locator("#tally")).to_contain_text("3 matches")
    expect(design).to_be_focused()
    page.get_by_label("From year").fill("2005")
    page.keyboard.press("Enter")
    expect_hits(page, "Atenolol")

    page.reload()
    expect_hits(page, "Atenolol")
    expect(design).to_be_checked()
    page.go_back()
    expect(page.locator("#tally")).to_contain_text("3 matches")
    page.get_by_role("button", name="Randomised trial remove").click()
    expect(page.locator("#tally")).to_contain_text("4 matches")
    expect(page.locator(".tag.retracted")).to_have_count(1)


def test_near_misses_are_listed_only_when_asked_for(page):
    page.goto(PRESSURE)
    page.get_by_role("link", name="Show near misses").click()
    expect(page.locator(".hit", has_text="Captopril")).to_contain_text("Partial match")
    expect(page.locator("#tally")).to_contain_text("3 matches")


def test_asking_what_lost_a_trial(page):
    page.goto(PRESSURE)
    page.get_by_text("Missing a trial?").click()
    page.get_by_label("Id or DOI of a known trial").fill("captopril")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text(re.compile('not in the result.*the intervention "beta blockers"'))


def test_a_map_cell_opens_its_trials(page):
    page.goto("?population=hypertension")
    page.get_by_role("link", name="Evidence map").click()
    expect(page.locator("#map")).to_contain_text(re.compile("is automatic.*no proof of a gap"))
    page.get_by_role("link", name="Atenolol and Mortality: 2 records").click()
    expect_hits(page, "Atenolol", "Atenolol")
    expect(page.locator("#chosen")).to_contain_text("Mortality")
    page.go_back()
    expect(page.get_by_role("link", name="Captopril and Heart Rate: 1 record")).to_be_visible()


def test_control_arms_neither_head_the_map_nor_set_its_scale(page):
    rows = [{"value": "D010919", "name": "Placebos", "count": 90}, {"value": ATENOLOL, "name": "Atenolol", "count": 9}]
    columns = [{"value": "D009026", "name": "Mortality", "count": 95}]
    drawn = {"interventions": rows, "outcomes": columns, "cells": [[80], [8]], "total": 4}
    page.route("**/api/map?*", lambda route: route.fulfill(json=drawn))
    page.goto("?population=hypertension&view=map")
    expect(page.locator(".map tbody th")).to_contain_text(["Atenolol", "Control arms", "Placebos"])
    expect(page.get_by_role("link", name="Atenolol and Mortality: 8 records")).to_have_css("--size", "1")


def test_a_sentence_with_no_class_is_not_shown_under_the_class_before_it(page, client):
    record = client.get("record?id=stroke-000").json()
    start, classes = len(record["title"]) + 2, [[], ["patient"], ["patient"], [], [], ["result"]]
    record["annotation"]["sentences"] = [
        {"start": start + 7 * n, "end": start + 7 * n + 6, "labels": labels} for n, labels in enumerate(classes)
    ]
    page.route("**/api/record?*", lambda route: route.fulfill(json=record))
    page.goto("?record=stroke-000")
    expect(page.locator("#record .classes")).to_have_text(["", "Patients", "", "Other", "", "Result", ""])


def test_the_export_has_more_than_the_pages_shown(page):
    page.goto("?population=stroke")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".hit")).to_have_count(40)
    assert len(set(page.locator(".hit h3").all_inner_texts())) == 40
    assert len(exported(page)) == STROKE_TRIALS


def test_running_a_strategy(page):
    page.goto("")
    page.get_by_role("link", name="Strategy").click()
    page.locator("#strategy").fill(STRATEGY)
    page.get_by_label("Seeds").fill("atenolol-1, captopril")
    page.keyboard.press("Control+Enter")
    lines = page.locator(".lines tbody tr")
    expect(lines.locator(".hits-of-line")).to_have_text(["4", "3", "3"])
    expect(lines.nth(0).locator(".warning").first).to_contain_text("Hypertension")  # It has narrower headings.
    expect(lines.nth(1).locator(".lost")).to_contain_text("Captopril for hypertension")
    expect(page.locator("#history")).to_contain_text("1 of 2 seeds")
    assert len(exported(page)) == 3
    page.get_by_text("Translate", exact=True).click()
    page.get_by_role("button", name="Embase.com").click()
    expect(page.get_by_label("The strategy for Embase.com")).to_have_value(re.compile("'hypertension'/"))
    expect(page.locator(".translation")).to_contain_text("Check the heading")

    page.locator("#strategy").fill("1 gout.ti.\n2 (migraine.ti.")
    expect(page.get_by_text("not for what is in the editor")).to_be_visible()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("button", name="Go to line 2").click()
    expect(page.locator("#strategy")).to_be_focused()
    page.go_back()
    expect(page.locator("#strategy")).to_have_value(STRATEGY)
    expect(lines).to_have_count(3)


def test_markup_in_records_and_queries_stays_text(page):
    page.goto("?" + urlencode({"population": "gout", "outcome": PICTURE}))
    expect_hits(page, f"{SCRIPT} gout")
    expect(page.locator(".hit .source")).to_contain_text(PICTURE)
    page.locator(".hit h3 a").click()
    expect(page.locator("#record-title")).to_have_text(f"{SCRIPT} gout")
    expect(page.locator("#record .sentence")).to_have_text(PICTURE)
    assert page.locator("main img, dialog img, body script, a[href^=javascript]").count() == 0
    assert page.title() != "run"


def test_marks_count_characters_as_python_does(page):
    page.goto("?population=migraine&intervention=sumatriptan")
    expect(page.locator(".hit h3 mark")).to_have_count(2)
    assert page.locator(".hit h3 mark").all_text_contents() == ["Sumatriptan", "migraine"]


def test_failures_are_shown_and_can_be_retried(page):
    page.route("**/api/search?*", lambda route: route.abort(), times=1)
    page.goto("?population=gout")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect_hits(page, "gout")


def test_the_page_asks_for_the_token(page, guarded_site):
    page.goto(guarded_site + PRESSURE)
    page.locator("#token").fill("a-wrong-token")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
    page.locator("#token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect_hits(page, *["Atenolol"] * 3)
    assert TOKEN not in page.url
    assert len(exported(page)) == 3


@pytest.mark.parametrize(
    ("address", "last_drawn"),
    [
        (PRESSURE, ".hit"),
        (f"{PRESSURE}&view=map", ".map"),
        ("?view=strategy#" + urlencode({"strategy": STRATEGY}), ".lines"),
    ],
    ids=["list", "map", "strategy"],
)
def test_nothing_is_wider_than_a_phone(page, address, last_drawn):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(address)
    expect(page.locator(last_drawn).first).to_be_visible()
    assert page.evaluate("() => document.documentElement.scrollWidth") <= 320
