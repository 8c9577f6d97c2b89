"""Debian's Chromium, driven by Playwright, for the tests of pages."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
needs_browser = pytest.mark.skipif(not CHROMIUM, reason="needs the chromium program")

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
        yield browser


def visit(browser, url, viewport=DESKTOP, dark=False):
    """A new visitor's page, and a growing list of every address that it asks for."""
    page = browser.new_context(viewport=viewport, color_scheme="dark" if dark else "light").new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url)
    return page, requests
