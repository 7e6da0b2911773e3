"""The page's main paths in Firefox. Playwright cannot drive Debian's build, so Mozilla's Marionette does."""

import os
import shutil

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.web.sites import STRATEGY


class Firefox:
    def __init__(self, marionette):
        self.marionette = marionette

    def find(self, selector, text=""):
        """Waits until such an element is on show."""

        def found(marionette):
            elements = marionette.find_elements(By.CSS_SELECTOR, selector)
            return next((one for one in elements if one.is_displayed() and text in one.text), None)

        waiting = Wait(self.marionette, timeout=60, ignored_exceptions=errors.StaleElementException)
        return waiting.until(found, message=f"No {selector} says {text!r}")

    def press(self, key):
        self.marionette.actions.sequence("key", "keyboard").send_keys(key).perform()


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(downloads, tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install Firefox to test the page in it")
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    saving["browser.download.alwaysOpenPanel"] = False
    workspace = str(tmp_path_factory.mktemp("firefox"))
    marionette = Marionette(bin=program, port=0, headless=True, prefs=saving, workspace=workspace, gecko_log=workspace)
    try:
        marionette.start_session()
        yield Firefox(marionette)
    finally:
        marionette.cleanup()


def test_searching_opening_a_record_and_exporting(firefox, site, downloads):
    firefox.marionette.navigate(site)
    firefox.find("#box-population").send_keys("high blood pres")
    firefox.find("[role=option]", "Hypertension").click()
    firefox.find("#box-intervention").send_keys("beta blockers", Keys.ENTER)
    firefox.find("#tally", "3 matches")
    firefox.find(".hit h3 a", "Atenolol").click()
    firefox.find("#record .sentence", "We gave atenolol")
    firefox.find("#record .close").click()
    firefox.find("#views a", "Evidence map").click()
    firefox.find(".map th", "Mortality")
    firefox.find("summary", "Export").click()
    firefox.find(".menu button", "RIS").click()
    saved = downloads / "picodex-search.ris"
    Wait(saved, timeout=60).until(lambda file: file.exists() and file.read_text(encoding="utf-8").count("ER  -") == 3)


def test_running_a_strategy_and_screening_its_result(firefox, site, client):
    firefox.marionette.navigate(f"{site}?view=strategy")
    firefox.find("#strategy").send_keys(STRATEGY)
    firefox.marionette.refresh()
    firefox.find("#editor button", "Run").click()
    firefox.find("#history h2", "3 records")
    firefox.find("#history button", "Start a review").click()
    firefox.find("dialog input").send_keys("In Firefox", Keys.ENTER)
    for key, shown in (("e", "Excluded"), ("z", "Undone"), ("i", "Included")):
        firefox.find(".paper h2", "Atenolol")
        firefox.press(key)
        firefox.find(".last", shown)
    firefox.find(".last", "Saved")
    assert [vote["decision"] for vote in client.get("reviews/In Firefox/decisions").json()["votes"]] == ["include"]
    firefox.find(".tabs a", "Report").click()
    firefox.find(".studies", "Atenolol")
    Wait(firefox.find(".flow img"), timeout=60).until(lambda diagram: diagram.get_property("naturalWidth"))
