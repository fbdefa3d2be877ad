"""A real browser for the HTML report."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from clonegraph.frontend.reports.page import write_page

expect.set_options(timeout=30_000)  # a busy machine is slow, not wrong

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def launched():
    if (chromium := shutil.which("chromium")) is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no `chromium` on PATH: install Debian's package to test the HTML report")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def page_opener(browser, folder):
    """Opens reports' pages, which must log no error, raise no dialog and request nothing."""
    trouble, pages = [], []

    def open_page(report, level=None, **options):
        file = folder / f"clones{len(pages)}.html"
        with file.open("w", encoding="utf-8") as stream:
            write_page(report, stream)
        pages.append(page := browser.new_page(offline=True, **options))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.stack))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or trouble.append(r.url))
        address = "".join(f"#{group.id}" for group in report.groups if group.level == level)
        page.goto(file.as_uri() + address)
        if level:
            expect(page.locator("#code table")).to_be_visible()
        return page

    open_page.trouble = trouble
    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed(page):
    return sorted(texts(page, "#groups .symbol"))
