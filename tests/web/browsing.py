"""Steps that several browser tests share."""

import re
from pathlib import Path

import rispy
from playwright.sync_api import expect


def expect_hits(page, *titles):
    expect(page.locator(".hit h3")).to_contain_text(titles)
    expect(page.locator(".hit")).to_have_count(len(titles))


def exported(page, within=None):
    (within or page).locator("summary", has_text="Export").locator("visible=true").click()
    with page.expect_download() as saving:
        page.get_by_role("button", name="RIS").click()
    return rispy.loads(Path(saving.value.path()).read_text(encoding="utf-8"))


def expect_total(page, total):
    expect(page.locator("#tally")).to_have_text(re.compile(rf"^{total} match"))
