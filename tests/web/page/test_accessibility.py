"""axe-core finds no serious fault on any screen, light or dark."""

import uuid
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.web.sites import STRATEGY

# Both engines give the same page.
pytestmark = pytest.mark.parametrize("each_site", ["site"], indirect=True)

# Only colours differ in the dark, and running the other rules again would double the time.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}


def faults(page, *last_drawn):
    for selector in last_drawn:
        expect(page.locator(selector).first).to_be_visible()
    expect(page.locator("[aria-busy], .skeleton").locator("visible=true")).to_have_count(0)
    if not page.evaluate("() => 'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = []
    for scheme, rules in RULES.items():
        page.emulate_media(color_scheme=scheme)
        options = {"resultTypes": ["violations"], "preload": False, **rules}
        violations = page.evaluate("async (options) => (await axe.run(options)).violations", options)
        serious = (violation for violation in violations if violation["impact"] in ("serious", "critical"))
        found += [f"{scheme}, {one['id']}: {node['html'][:200]}" for one in serious for node in one["nodes"]]
    return found


def click(page, role, name):
    page.get_by_role(role, name=name).first.click()


def test_the_search(page):
    page.goto("")
    found = faults(page, "#examples a")
    page.get_by_label("Population").fill("asthm")
    found += faults(page, "[role=option]")
    page.goto("?population=asthma&intervention=budesonide&outcome=mortality&since=2000&near=true")
    found += faults(page, ".hit", "#facets input")
    for opener, last_drawn in (
        (".chip button", "#reading h3"),
        ("#holdings button", "#coverage-title"),
        (".hit a", ".similar"),
    ):
        page.locator(opener).first.click()
        found += faults(page, last_drawn)
        page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "record=" not in url)  # Closing a record goes back, which would stop the next visit.
    page.goto("?population=hypertension&view=map")
    page.locator("summary", has_text="Export").click()
    found += faults(page, ".map")
    page.goto("?population=gout&since=2020&until=2010")
    assert found + faults(page, "#failure") == []


def test_the_question_for_the_token(page, guarded_site):
    page.goto(guarded_site)
    assert faults(page, "#token") == []


def test_the_strategy(page):
    page.goto("?view=strategy#" + urlencode({"strategy": STRATEGY, "seeds": "atenolol-1 captopril"}))
    page.get_by_text("Translate", exact=True).click()
    click(page, "button", "Embase.com")
    found = faults(page, ".translation textarea")
    click(page, "button", "Start a review")
    found += faults(page, "dialog[open]")
    page.keyboard.press("Escape")
    page.locator("#strategy").fill("(gout")
    found += faults(page, ".outdated")
    click(page, "button", "Run")
    assert found + faults(page, "#history .failed") == []


def test_a_review(page, client):
    name = uuid.uuid4().hex
    client.post("reviews", json={"name": name, "question": {"population": "asthma"}})
    votes = [("asthma-1", "include", ""), ("atenolol-3", "unsure", ""), ("asthma-2", "include", "Ada")]
    for id, decision, reviewer in (*votes, ("asthma-2", "exclude", "Bo")):
        vote = {"id": id, "decision": decision, "reviewer": reviewer, "request": uuid.uuid4().hex}
        client.post(f"reviews/{name}/decisions", json=vote)
    page.goto("?view=reviews")
    found = faults(page, ".entries")
    for role, control, *last_drawn in (
        ("link", name, ".paper h2", ".last .tag"),
        ("link", "Full texts", ".paper h2"),
        ("link", "Decisions", ".entries"),
        ("link", "Conflicts", ".entries"),
        ("link", "Budesonide", ".votes"),
        ("link", "Progress", ".progress .curve"),
        ("link", "Report", ".flow img", ".studies"),
        ("link", "Files", "[type=file]"),
        ("link", "Abstracts", ".paper h2"),
        ("button", "Edit criteria", "dialog[open]"),
    ):
        click(page, role, control)
        found += faults(page, *last_drawn)
    assert found == []
