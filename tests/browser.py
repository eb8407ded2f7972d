"""Headless Chromium, driven by Playwright. A test module takes the fixtures by importing them:

from tests.browser import browser, page  # noqa: F401
"""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

WINDOW = {"width": 1440, "height": 900}
_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")

needs_chromium = pytest.mark.skipif(
    bool(os.environ.get("HEADWATER_FIREFOX")),
    reason="Playwright cannot see Firefox's downloads, paste into it, or emulate its colour scheme.",
)


@pytest.fixture(scope="module")
def browser():
    """One for a module: while Playwright runs, its event loop keeps async tests from starting theirs."""
    with sync_playwright() as playwright:
        launched = launch(playwright)
        yield launched
        launched.close()


def launch(playwright):
    if firefox := os.environ.get("HEADWATER_FIREFOX"):
        # Mozilla's own build, driven over WebDriver BiDi, which cannot emulate a wish for less motion.
        calm = {"ui.prefersReducedMotion": 1}
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=firefox, firefox_user_prefs=calm
        )
    path = os.environ.get("HEADWATER_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("Chromium is not on PATH. Install it, or name it in HEADWATER_CHROMIUM.")
    return playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


def watched_context(browser):
    """A context, and a list that notes each script that throws, breaks the page's policy or asks another host."""
    faults = []

    def check_request(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname != "127.0.0.1":
            faults.append(f"asked for {request.url}")

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    # The tests' own TLS servers have self-signed certificates.
    context = browser.new_context(viewport=WINDOW, ignore_https_errors=True)
    context.on("request", check_request)
    context.on("weberror", lambda thrown: faults.append(str(thrown.error)))
    context.on("console", check_message)
    return context, faults


@pytest.fixture
def page(browser):
    """A tab in a context of its own. A fault in any tab fails the test."""
    context, faults = watched_context(browser)
    yield context.new_page()
    context.close()
    assert faults == [], faults
