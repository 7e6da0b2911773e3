"""A real `picodex serve` over invented records whose annotations are written out, so that every answer is known."""

import os
import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.locations import fresh_location
from tests.web.sites import TOKEN, make_index, serving

OFFLINE = """--disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync"""


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    return make_index(str(tmp_path_factory.mktemp("web") / "index"))


@pytest.fixture(scope="package")
def site(folder):
    with serving(folder) as address:
        yield address


@pytest.fixture(scope="package")
def guarded_site(folder):
    with serving(folder, "--allow-host", "Trials.example.org", token=TOKEN) as address:
        yield address


@pytest.fixture
def client(site):
    with httpx.Client(base_url=f"{site}api/", timeout=120) as client:
        yield client


@pytest.fixture(scope="package", params=["folder", "server"])
def changing(request, tmp_path_factory):
    """An index on each engine that tests may write to, and a client of its site."""
    with (
        fresh_location(request.param, tmp_path_factory.mktemp("changing")) as location,
        serving(make_index(location)) as address,
        httpx.Client(base_url=f"{address}api/", timeout=120) as client,
    ):
        yield location, client


@pytest.fixture(scope="package")
def server_site(tmp_path_factory):
    with fresh_location("server", tmp_path_factory.mktemp("web")) as location, serving(make_index(location)) as address:
        yield address


@pytest.fixture(params=["site", "server_site"], ids=["folder", "server"])
def each_site(request):
    """The same records on each engine."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it must end before another module starts one of its own."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install Chromium to test the page")
    expect.set_options(timeout=60_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split()) as browser,
    ):
        yield browser


@pytest.fixture
def page(browser, each_site):
    """Every test also shows that the page breaks no policy, throws nothing and calls no other host."""
    faults = []
    with browser.new_context(base_url=each_site, reduced_motion="reduce") as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: re.search("Content Security|Trusted", said.text) and faults.append(said.text))
        page.on("request", lambda request: "://127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert not faults
