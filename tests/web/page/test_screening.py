"""Screening in the page, on both engines."""

import re
import uuid
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect

from tests.web.browsing import exported
from tests.web.sites import PICTURE, SCRIPT, STRATEGY, serving

DECISIONS = "**/api/reviews/*/decisions"
STROKE = "aspirin.ti."


class Review:
    """A review of a strategy's result, as the server has it."""

    def __init__(self, client, strategy):
        self.client, self.name = client, f"Review {uuid.uuid4().hex}"
        self.address = "?" + urlencode({"view": "reviews", "review": self.name})
        client.post("reviews", json={"name": self.name, "strategy": {"text": strategy}}).raise_for_status()

    def decide(self, id, decision, **fields):
        vote = {"id": id, "decision": decision, "request": uuid.uuid4().hex, **fields}
        self.client.post(f"reviews/{self.name}/decisions", json=vote).raise_for_status()

    def votes(self, *fields):
        votes = self.client.get(f"reviews/{self.name}/decisions").json()["votes"]
        return [tuple(vote[field] for field in fields) for vote in reversed(votes)]


@pytest.fixture
def review_of(each_site):
    with httpx.Client(base_url=f"{each_site}api/", timeout=120) as client:
        yield lambda strategy: Review(client, strategy)


def title(page):
    return page.locator(".paper h2")


def decide(page, key):
    """Presses a key on the record on show, and gives that record's title."""
    shown = title(page).inner_text()
    page.keyboard.press(key)
    return shown


def expect_saved(page):
    expect(page.locator(".last .saving")).to_have_text("✓Saved")


def open_part(page, name):
    page.get_by_role("navigation", name="Parts of the review").get_by_role("link", name=name).click()


def test_a_review_from_a_search_to_its_report(page):
    page.goto("?population=hypertension&intervention=atenolol&since=2000&design=randomised-trial")
    page.get_by_role("button", name="Start a review").click()
    page.get_by_label("Name").fill("../outside")
    page.get_by_label("Inclusion criteria").fill(f"Adults only {PICTURE}")
    page.get_by_role("button", name="Start screening").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("cannot name a search")
    page.get_by_label("Name").fill(f"Atenolol {uuid.uuid4().hex}")
    page.keyboard.press("Enter")

    expect(page.locator(".criteria")).to_contain_text(f"Adults only {PICTURE}")
    expect(title(page).locator("mark")).to_have_text(["Atenolol", "hypertension"])
    page.get_by_role("button", name="Include").dblclick()
    expect_saved(page)
    expect(page.locator(".glance .included dd")).to_have_text("1")
    decide(page, "2")
    expect(page.locator(".last")).to_contain_text("Wrong intervention")
    expect(page.locator(".glance figcaption")).to_have_text("1 relevant among 2 read.")

    open_part(page, "Full texts 1")
    decide(page, "i")
    expect(page.locator(".paper")).to_contain_text("No full text is waiting")
    expect_saved(page)
    open_part(page, "Report")
    diagram = page.get_by_role("img", name=re.compile("2 screened, 1 sought, 1 assessed. 1 study included"))
    expect(diagram).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator(".studies tbody")).to_contain_text("Atenolol")
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as SVG").click()
    assert "Studies included in review (n = 1)" in Path(saving.value.path()).read_text(encoding="utf-8")


def test_a_strategys_result_is_screened_to_its_end(page):
    page.goto("?view=strategy#" + urlencode({"strategy": STRATEGY}))
    page.get_by_role("button", name="Start a review").click()
    page.get_by_label("Name").fill(f"Strategy {uuid.uuid4().hex}")
    page.keyboard.press("Enter")
    for key in "iue":
        decide(page, key)
    expect(page.get_by_role("link", name="Go on to 2 full texts")).to_be_visible()
    expect(page.locator(".glance .advice")).to_have_text("Every abstract has been screened.")
    open_part(page, "Progress")
    expect(page.locator(".progress h2")).to_have_text("3 of 3 records screened")


def test_the_next_record_waits_for_no_request_and_nothing_shows_as_saved_until_it_is(page, review_of):
    review = review_of(STROKE)
    page.goto(review.address)
    expect(title(page)).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    decided = [decide(page, key) for key in "ieu"]
    assert len({*decided, title(page).inner_text()}) == 4
    page.keyboard.press("z")
    expect(title(page)).to_have_text(decided[2])
    expect(page.locator(".last")).to_contain_text("Not saved")
    assert review.votes() == []

    page.reload()
    expect(page.locator("#reviews")).to_contain_text(re.compile("Not saved yet.*did not load"))
    page.route(DECISIONS, lambda route: route.abort())
    page.unroute("**/api/**")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    assert title(page).inner_text() not in decided[:2]
    page.unroute(DECISIONS)
    expect(page.get_by_text("Not saved yet")).to_be_hidden()
    page.wait_for_function("() => !Object.keys(localStorage).some((key) => key.includes('unsaved'))")
    assert review.votes("title", "decision") == [(decided[0], "include"), (decided[1], "exclude")]


def test_a_decision_whose_answer_is_lost_counts_once_and_can_be_undone_after_a_reload(page, review_of):
    review = review_of(STROKE)
    page.goto(review.address)
    page.route(DECISIONS, lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("Another reason").fill("quite unsure")  # Its letters are keys too.
    page.reload()
    first = decide(page, "e")
    expect_saved(page)
    assert review.votes("title", "decision", "reason") == [(first, "exclude", "quite unsure")]

    page.reload()
    expect(title(page)).not_to_have_text(first)
    page.keyboard.press("z")
    expect(title(page)).to_have_text(first)
    expect(page.locator(".last")).to_contain_text(re.compile("Undone.*✓Saved"))
    assert review.votes() == []


def test_a_refused_decision_stays_on_show_until_it_is_dealt_with(page, review_of):
    review = review_of(STROKE)
    page.goto(review.address)
    page.route(DECISIONS, lambda route: route.fulfill(status=403, json={"error": "It saves nothing."}), times=1)
    refused, saved = decide(page, "i"), decide(page, "e")
    expect(page.locator(".last")).to_contain_text("✓Saved1 other not saved")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text(f"“{refused}” was not saved. It saves nothing.")
    assert review.votes("title") == [(saved,)]
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".glance .included dd")).to_have_text("1")


def test_past_decisions_can_be_found_changed_and_undone(page, review_of):
    review = review_of("gout.ti. or captopril.ti.")
    review.decide("markup", "exclude", reason=PICTURE)
    review.decide("captopril", "include")
    page.goto(f"{review.address}&part=decisions")
    expect(page.locator(".entries a")).to_contain_text(["Captopril", SCRIPT])
    page.get_by_role("searchbox").fill("onerror")
    expect(page.locator(".part h2")).to_have_text("1 of 2 decisions")
    page.locator(".entries a").click()
    expect(page.locator(".votes")).to_contain_text(PICTURE)
    assert page.locator("main img, body script").count() == 0
    decide(page, "u")
    expect(page.locator(".entries .tag")).to_contain_text(["Unsure", "Included", "Excluded"])
    page.get_by_role("button", name="Undo the decision on Captopril").click()
    expect(page.locator(".entries li")).to_have_count(2)
    assert review.votes("id", "decision") == [("markup", "exclude"), ("markup", "unsure")]


def test_reviewers_are_blind_to_each_other_and_a_ruling_settles_their_conflict(page, review_of):
    review = review_of("captopril.ti.")
    review.decide("captopril", "exclude", reviewer="Bo", reason="Too old")
    page.goto(review.address)
    expect(page.locator(".paper")).to_contain_text("No abstract is left")
    page.get_by_label("Reviewer").fill("Ada")
    page.keyboard.press("Enter")
    expect(title(page)).to_contain_text("Captopril")
    expect(page.locator("#reviews")).not_to_contain_text("Too old")
    decide(page, "i")
    open_part(page, "Conflicts 1")
    page.locator(".entries a").click()
    expect(page.locator(".votes .facts")).to_contain_text(["Too oldBo", "IncludedAda"])
    decide(page, "i")
    expect(page.locator(".part h2")).to_have_text("No conflicts")
    expect_saved(page)
    assert review.votes("reviewer", "ruling")[-1] == ("Ada", True)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".part h2")).to_have_text("1 conflict")
    open_part(page, "Progress")
    expect(page.locator(".progress")).to_contain_text("Ada and Bo agree on 0 of 1 abstract")


def test_criteria_and_reasons_are_edited_beside_the_record(page, review_of):
    review = review_of(STROKE)
    page.goto(review.address)
    shown = title(page).inner_text()
    page.get_by_role("button", name="Edit criteria").click()
    page.keyboard.type("Include adults")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Edit criteria").click()
    page.get_by_label("Reasons for excluding").fill("Children\nAnimals")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".criteria p")).to_have_text("Include adults")
    page.get_by_label("Decide with single keys").uncheck()
    page.keyboard.press("i")
    page.get_by_role("button", name="Animals").click()
    expect_saved(page)
    assert review.votes("title", "reason") == [(shown, "Animals")]


def test_decisions_are_imported_and_exported(page, review_of):
    review = review_of(STRATEGY)
    known = "TY  - JOUR\nTI  - {}\nDO  - {}\nER  - \n"
    text = known.format("Atenolol for hypertension, an invented study", "10.1000/a/1") + known.format("Lost", "10.1/x")
    page.goto(f"{review.address}&part=files")
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "known.ris", "mimeType": "text/plain", "buffer": text.encode("utf-16")}
    )
    page.get_by_label("Decisions").select_option("All included")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#reviews form")).to_contain_text(re.compile("1 decision added.*could not be placed.*Lost"))
    assert review.votes("id", "decision") == [("atenolol-1", "include")]
    assert len(exported(page, within=page.locator(".entries li").first)) == 1


def test_a_named_reviewer_exports_everyones_records_and_can_take_back_an_update(page, review_of):
    review = review_of(STRATEGY)
    review.decide("atenolol-1", "include", reviewer="Bo")
    review.decide("captopril", "include", reviewer="Ada")
    page.add_init_script("localStorage.setItem('picodex-reviewer', 'Ada')")
    page.goto(f"{review.address}&part=files")
    assert len(exported(page, within=page.locator(".entries li", has_text="full text is to be read"))) == 2
    expect(page.locator(".entries li").last).to_contain_text("Your own decisions")
    page.get_by_role("button", name="Begin an update").click()
    page.get_by_role("button", name="Take back the update").click()
    expect(page.get_by_role("button", name="Take back the update")).to_be_hidden()
    open_part(page, "Progress")
    expect(page.locator(".progress")).to_contain_text("These counts are your own")


def test_a_read_only_server_offers_no_decision(page, review_of):
    page.route("**/api/reviews", lambda route: route.fulfill(json={"reviews": [], "read_only": True}))
    page.goto(review_of(STROKE).address)
    expect(title(page)).to_be_visible()
    expect(page.get_by_role("button", name="Include")).to_be_disabled()
    expect(page.locator("#reviews")).to_contain_text("--read-only")


def test_a_read_only_server_offers_no_new_review(browser, folder):
    with serving(folder, "--read-only") as address, browser.new_context(base_url=address) as context:
        page = context.new_page()
        for place in ("?population=hypertension", "?view=strategy#" + urlencode({"strategy": STRATEGY})):
            page.goto(place)
            start = page.get_by_role("button", name="Start a review")
            expect(start).to_be_disabled()
            expect(start).to_have_accessible_description(re.compile("--read-only"))
        page.goto("?view=reviews")
        expect(page.locator("#reviews")).to_contain_text("no review can be started")
