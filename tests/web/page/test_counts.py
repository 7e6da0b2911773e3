"""The page's counts: what they open, and how they follow the index."""

import re

import pytest
from playwright.sync_api import expect

from tests.query.conftest import entry
from tests.web.browsing import expect_total
from tests.web.sites import add


def group(page, name):
    return page.get_by_role("group", name=name, exact=True)


def test_a_tick_or_a_bar_opens_just_what_it_counts(page):
    page.goto("?population=asthma")
    group(page, "Design").get_by_role("checkbox", name="Systematic review 1").check()
    expect_total(page, 1)
    expect(page.locator("#notes")).to_contain_text("Left out because their design is unknown: 2.")
    group(page, "Design").get_by_role("checkbox", name="Unknown 2").check()
    expect_total(page, 3)
    page.get_by_role("button", name="Clear all").click()

    page.get_by_title("2010: 2 records").click()
    expect_total(page, 2)
    page.get_by_text("Participants", exact=True).click()
    page.get_by_role("checkbox", name="Adult (18 to 64) 1").check()
    expect_total(page, 1)


@pytest.mark.parametrize("each_site", ["site"], indirect=True)  # `changing` is on each engine.
def test_every_count_follows_the_index(page, changing):
    location, client = changing

    def index(numbers):
        made = (entry(f"acne-{n}", f"Zinc for acne and pain, trial {n}", "acne", "Zinc", "pain") for n in numbers)
        add(location, made)

    index(range(45))
    page.goto(str(client.base_url.join("../?population=acne")))
    expect_total(page, 45)
    index(range(45, 50))
    page.get_by_role("button", name="Show more").click()
    expect_total(page, 50)
    expect(page.locator(".hit")).to_have_count(40)
    expect(page.locator("summary", has_text="Export").first).to_have_text("Export all 50")

    index([50])
    page.get_by_role("link", name="Evidence map").click()
    expect(page.get_by_role("link", name="Zinc and Pain: 51 records")).to_be_visible()
    expect_total(page, 51)

    index([51])
    page.locator("#holdings button").click()
    expect(page.locator("#holdings")).to_contain_text(f"{client.get('health').json()['records']} records")
    expect_total(page, 52)
    expect(page.locator("#map")).to_contain_text("52")


def test_coverage_tells_publication_from_syncing(page, client):
    source = {"name": "PubMed", "records": 9, "scope": "all of it; the imported file a.nbib", "followed": True}
    source |= {"newest": "1978-03", "read_at": "2026-01-02T03:04:05", "synced_at": "2026-02-03T03:04:05"}
    health = client.get("health").json() | {"sources": [source]}
    page.route("**/api/health", lambda route: route.fulfill(json=health))
    page.goto("")
    page.locator("#holdings button").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("a.nbib.*dated 1978-03.*synced on 2026-02-03"))


def test_an_index_that_can_be_read_again_is_shown_so(page):
    page.route("**/api/health", lambda route: route.fulfill(status=503, json={"error": "No."}), times=1)
    page.clock.install()
    page.goto("")
    expect(page.locator("#holdings")).to_have_text("The index cannot be read")
    page.clock.fast_forward(10_000)
    expect(page.locator("#holdings")).to_contain_text("records")


def test_a_missing_trial_is_checked_again_as_the_search_changes(page):
    page.goto("?population=asthma&until=2005")
    page.get_by_text("Missing a trial?").click()
    page.get_by_label("Id or DOI of a known trial").fill("PMID: 99100006")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_contain_text(re.compile("not in the result.*Its year is 2020"))
    page.get_by_role("button", name="To 2005 remove").click()
    expect(page.locator(".verdict")).to_contain_text("It is in the result")
    expect(page.get_by_label("Id or DOI of a known trial")).to_have_value("PMID: 99100006")
