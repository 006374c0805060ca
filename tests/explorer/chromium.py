"""The Chromium that is on PATH, under Playwright."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def executable():
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def chromium():
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=executable(), args=QUIET)) as browser,
    ):
        yield browser
