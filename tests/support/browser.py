"""The system's Chromium, driven by Playwright. Import the fixtures into a test module."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@contextmanager
def visit(browser, url, *, viewport=DESKTOP, scheme="light"):
    """A page at a URL or a Path. It fails the test on an error, a dialog or an outside request."""
    url = url.as_uri() if isinstance(url, Path) else url
    own = url if url.startswith("file:") else "/".join(url.split("/")[:3]) + "/"
    faults = []

    def refuse(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def dismiss(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with browser.new_context(viewport=viewport, color_scheme=scheme) as context:
        context.route(lambda target: not f"{target}/".startswith(own), refuse)
        page = context.new_page()
        page.on("dialog", dismiss)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
        page.goto(url)
        yield page
    assert not faults, faults


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def screenshot(page, name):
    """Saved only when MOOT_TEST_SCREENSHOTS names a folder, for a person to look at."""
    if folder := os.environ.get("MOOT_TEST_SCREENSHOTS"):
        top = {"x": 0, "y": 0, "width": page.viewport_size["width"], "height": 5000}
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True, clip=top, timeout=120_000)
