"""`--figures`: a browser without a window draws what the site's page of figures shows."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from attributes.errors import InputError

if TYPE_CHECKING:
    from playwright.sync_api import Browser

    from analysis.engine.stored import Stored

FILE = "figures.zip"
PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@contextmanager
def browser() -> Iterator["Browser"]:
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        raise InputError("--figures needs an extra. In EpiGRAPH's folder, run: pip install '.[figures]'") from None
    with sync_playwright() as playwright:
        try:
            running = playwright.chromium.launch(executable_path=next(filter(None, map(shutil.which, PROGRAMS)), None))
        except Error:
            raise InputError(
                "--figures needs Chromium or Chrome. Install one, or run: playwright install chromium"
            ) from None
        yield running
        running.close()


def figures_zip(result: "Stored", running: "Browser") -> bytes:
    from analysis.pages.paper import figures_page
    from analysis.pages.report import one_file
    from analysis.plots.vectors import bundle

    page = running.new_page(offline=True)
    page.set_content(one_file(result, [({}, figures_page(result, {}))]).decode(), timeout=0)
    return bundle(page.evaluate("epigraph.vectors()"))
