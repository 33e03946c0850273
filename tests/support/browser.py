"""Playwright fixtures. Import `browser` and `open_page` into a test module to use them."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def launch(playwright):
    """The Chromium in TURNPROOF_TEST_CHROMIUM, or on the PATH, or else Playwright's own."""
    installed = os.environ.get("TURNPROOF_TEST_CHROMIUM") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=installed, args=_OFFLINE)


# Playwright runs an event loop in this thread, which must end before another module's async tests start.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def open_page(browser):
    """Open an address in a fresh profile. A script error or a request to another host fails the test."""
    contexts, faults = [], []

    def open_page(address, **options):
        contexts.append(browser.new_context(**{"locale": "en-US", **options}))
        page = contexts[-1].new_page()
        own = ("data:", "blob:", "/".join(address.split("/")[:3]))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
