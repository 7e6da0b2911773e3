"""Correcting a search in the browser, and what its results show."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.query.conftest import entry
from tests.web.browsing import expect_hits, expect_total
from tests.web.sites import STUDY, add

WHOLE = "?" + urlencode({"question": "Does atenolol lower heart rate in adults with hypertension?"})


def chip(page, name):
    return page.locator(".chip", has_text=name).get_by_role("button").first


def test_a_term_that_is_left_out_no_longer_filters(page):
    page.goto("?population=hypertension&intervention=beta+blockers")
    expect_total(page, 3)
    page.get_by_role("button", name="Leave out Adrenergic beta-Antagonists").click()
    expect_total(page, 4)
    page.get_by_role("button", name="Put back Adrenergic beta-Antagonists").click()
    expect_total(page, 3)

    page.goto("?population=hypertension")
    page.get_by_role("button", name="Leave out Hypertension").click()
    page.get_by_role("link", name="Undo my corrections").click()
    expect_total(page, 4)


def test_a_term_is_replaced_whole(page):
    page.goto("?population=hypertension&intervention=atenolol&likely=false")
    chip(page, "Atenolol").click()
    page.get_by_label("Replace it").fill("captopri")
    page.get_by_role("option", name="Captopril", exact=True).click()
    expect_hits(page, "Captopril")
    chip(page, "Captopril").click()
    page.get_by_role("button", name="Undo my changes").click()
    expect_hits(page, *["Atenolol"] * 3)


def test_a_corrected_reading_goes_into_the_boxes(page):
    page.goto(f"{WHOLE}&likely=false")
    chip(page, "Heart Rate").click()
    page.get_by_role("dialog").get_by_role("button", name="Population").click()
    expect_total(page, 1)
    page.get_by_role("button", name="Put this in the four boxes").click()
    expect(page.locator("#box-population")).to_have_value(re.compile("hypertension plus heart rate|rate plus hyper"))
    expect(page.locator("#box-intervention")).to_have_value("atenolol")
    expect(page.get_by_role("button", name="Put this in")).to_have_count(0)
    expect_total(page, 1)
    assert not re.search("question=|move=", page.url)


def test_one_class_of_a_group_is_left_out_alone(page):
    page.goto("?population=hypertension&intervention=RAS+inhibitors")
    searched = page.locator(".chip.intervention")
    expect(searched.nth(2)).to_be_visible()
    before = searched.all_inner_texts()
    searched.last.locator(".remove").click()
    expect(searched).to_have_text(before[:-1], use_inner_text=True)
    page.get_by_role("button", name="Put this in the four boxes").click()
    expect(page.locator(".chip.ignored")).to_have_count(0)
    expect(searched).to_have_count(len(before) - 1)


def test_a_correction_stays_with_its_own_words_and_a_requirement_with_the_question(page):
    page.goto("?population=MS&intervention=atenolol&read=MS=D008946")
    page.locator("#box-intervention").fill("captopril")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("read=MS.*captopril|captopril.*read=MS"))
    page.locator("#box-population").fill("symptoms of MS")
    page.keyboard.press("Enter")
    expect(page).not_to_have_url(re.compile("read="))

    page.goto(f"{WHOLE}&require=outcome")
    page.locator("#box-question").fill("Does atenolol lower mortality in adults with hypertension?")
    page.keyboard.press("Enter")
    expect_total(page, 2)
    expect(page.get_by_label("Require the outcome")).to_be_checked()


def test_a_whole_question_can_be_asked_after_a_search_and_its_last_term_completes(page):
    page.goto("?population=gout")
    expect_total(page, 1)
    page.get_by_role("button", name="Paste a whole question").click()
    expect(page.locator("#box-question")).to_be_focused()
    page.locator("#box-population").fill("𝛃 severe heart fail")
    page.get_by_role("option", name="Heart Failure", exact=True).click()
    expect(page.locator("#box-population")).to_have_value("𝛃 severe Heart Failure")


@pytest.mark.parametrize("each_site", ["site"], indirect=True)  # `changing` is on each engine.
def test_a_likely_match_gives_its_reason_and_its_wording_can_be_added(page, changing):
    location, client = changing
    said = {"eczema": "eczema", "itch": "itchy skin rash", "itch-2": "itchy skin rash"}
    add(location, [entry(id, f"Tacrolimus ointment for {words}", words, "Tacrolimus") for id, words in said.items()])
    page.goto(str(client.base_url.join("../?question=Does+tacrolimus+help+in+eczema")))
    expect(page.locator(".hit.likely .reasons").first).to_contain_text(re.compile("probably in other words: “[a-z ]+”"))
    page.get_by_text("Other wordings that").click()
    page.locator("#wordings").get_by_role("button", name="+2").first.click()
    expect(page.locator("#tally")).to_contain_text("3 full")
    page.get_by_role("button", name="Put this in the four boxes").click()
    expect(page.locator("#box-population")).to_have_value("eczema")
    page.locator(".chip:has(.wording) .remove").click()
    expect(page.locator("#tally")).to_contain_text("1 full")


def test_a_result_shows_its_arms_its_finding_and_its_study(page):
    page.goto("?population=asthma&sort=date")
    first, second = page.locator(".hit").nth(0), page.locator(".hit").nth(1)
    expect(first.locator(".arms p")).to_have_text("budesonide against placebo")
    expect(first.locator(".sentence", has_text="Finding")).to_contain_text("halved the number of attacks")
    expect(first).to_contain_text(re.compile("trial 6.*One of 2 reports"))
    expect(second).to_contain_text(re.compile("trial 1.*Same study as no. 1"))  # By date, it would be the fifth.
    first.get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(f"Other reports of the study {STUDY}.*trial 1"))
