"""The strategy tool keeps what was typed, and shows its results where they can be seen, on both engines."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.web.sites import STRATEGY

RUN = "?view=strategy#" + urlencode({"strategy": STRATEGY})
TYPED = "1 gout.ti.\n2 (not finished"


def test_text_that_was_not_run_outlasts_every_move(page):
    page.goto("?view=strategy")
    box = page.locator("#strategy")
    box.fill(STRATEGY)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".lines")).to_be_visible()
    box.fill(TYPED)
    page.get_by_label("Seeds").fill("captopril")

    def by_the_logo():
        page.get_by_role("link", name="picodex").click()
        page.get_by_role("link", name="Strategy").click()

    for move in (page.reload, page.go_back, page.go_forward, by_the_logo):
        move()
        expect(box).to_have_value(TYPED)
        expect(page.get_by_label("Seeds")).to_have_value("captopril")

    with page.context.new_page() as later:
        later.goto("?view=strategy")
        expect(later.locator("#strategy")).to_have_value(TYPED)
    with page.context.new_page() as shared:
        shared.goto(RUN)
        expect(shared.locator("#strategy")).to_have_value(STRATEGY)


def test_an_example_replaces_typed_text_only_when_told_to(page):
    page.goto("?view=strategy")
    page.locator("#strategy").fill(TYPED)
    page.get_by_role("button", name="Run an example").click()
    expect(page.locator(".lines tbody tr")).to_have_count(7)
    replace = page.get_by_role("button", name="put this strategy in the editor")
    replace.click()  # Playwright answers no.
    expect(page.locator("#strategy")).to_have_value(TYPED)
    page.once("dialog", lambda question: question.accept())
    replace.click()
    page.reload()
    expect(page.locator(".lines")).to_be_visible()
    assert page.locator("#strategy").input_value().startswith("1  exp Hypertension/")


@pytest.mark.parametrize("control", ["Run", "Draft one from my search"])
def test_text_typed_during_a_request_stays_and_the_answer_is_not_passed_off_as_its_own(page, control):
    held = []
    page.goto("?population=hypertension&view=strategy#" + urlencode({"strategy": STRATEGY}))
    export = page.locator("#history summary", has_text="Export")
    expect(export).to_be_visible()
    page.route("**/api/strategy/*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/strategy/*"):
        page.get_by_role("button", name=control, exact=True).click()
    expect(export).to_be_hidden()
    page.locator("#strategy").fill(TYPED)
    held[0].continue_()
    expect(page.locator("#strategy-result")).to_contain_text("The strategy finds")
    expect(page.get_by_text("not for what is in the editor")).to_be_visible()
    expect(export).to_be_hidden()
    expect(page.locator("#strategy")).to_have_value(TYPED)


def test_a_draft_finds_the_seeds(page):
    page.goto("?population=hypertension&intervention=atenolol&view=strategy")
    page.get_by_label("Seeds").fill("atenolol-1\ncaptopril")
    page.get_by_role("button", name="Draft one").click()
    expect(page.locator("#history")).to_contain_text("It finds 2 of 2 seeds")
    expect(page.locator("#history")).to_contain_text("for the seed captopril")


def test_seed_advice_names_its_bracket_and_the_result_is_announced(page):
    strategy = "(hypertension or gout).ti. and (atenolol or aspirin).ti."
    page.goto("?view=strategy#" + urlencode({"strategy": strategy, "seeds": "captopril"}))
    expect(page.locator(".lines .lost")).to_contain_text("in one bracket with (atenolol or aspirin).ti.")
    expect(page.locator("#strategy-result[role=status]")).to_contain_text("finds 3 records")


@pytest.mark.parametrize("width", [320, 540])
def test_menus_and_errors_are_on_a_narrow_screen(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    page.goto(RUN)
    for menu in ("Translate", "Export"):
        page.locator("#history summary", has_text=menu).click()
        # A menu is moved on its toggle event, which follows the click.
        box = page.locator(".menu[open][style*='--shift'] > div").bounding_box()
        assert 0 <= box["x"] <= width - box["width"]
        page.keyboard.press("Escape")
    page.locator("#strategy").fill(TYPED)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#history").get_by_role("alert")).to_be_in_viewport(ratio=1)
