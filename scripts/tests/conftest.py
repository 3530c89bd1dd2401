"""The list of skipped tests, and a page of headless Chromium on which any error or request fails the test."""

import os

import pytest
from playwright.sync_api import sync_playwright
from report_page import CHROMIUM


def pytest_terminal_summary(terminalreporter):
    """Adds to the file that scripts/test prints at its end."""
    if "DIFA_SKIPPED" in os.environ:
        with open(os.environ["DIFA_SKIPPED"], "a") as skipped:
            for report in terminalreporter.stats.get("skipped", []):
                print(f"{report.nodeid}: {report.longrepr[2].removeprefix('Skipped: ')}", file=skipped)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"]), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.split("#")[0].endswith(".html") or problems.append(request.url))
    yield page
    page.close()
    assert problems == []
