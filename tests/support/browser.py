"""A Chromium page that fails its test on a console error or a request to another host."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.support.needs import program


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        # Playwright would turn off the back/forward cache, which real browsers have on.
        yield playwright.chromium.launch(
            executable_path=path, args=["--no-sandbox"], ignore_default_args=["--disable-back-forward-cache"]
        )


@contextmanager
def watched_page(browser, width=1280):
    context = browser.new_context(viewport={"width": width, "height": 800})
    page, problems = context.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: problems.append(str(error)))
    # A page that is meant to answer 400 or 404 makes Chromium log that status.
    page.on(
        "console", lambda line: line.type == "error" and line.location["url"] != page.url and problems.append(line.text)
    )
    page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
    page.on(
        "request", lambda request: urlsplit(request.url).hostname in (None, "127.0.0.1") or problems.append(request.url)
    )
    yield page
    context.close()
    assert not problems, problems


def drawn(page):
    """Wait for a result page and all its figures."""
    page.locator(".sections").first.wait_for(state="attached")
    page.wait_for_load_state()
    page.locator('.plot:visible:not([data-state="drawn"])').first.wait_for(state="detached")


def click_point(page, title, x, y):
    """Click a figure at a place given in its own coordinates, with the mouse."""
    plot = page.get_by_role("img", name=title)
    plot.scroll_into_view_if_needed()
    script = """(plot, [x, y]) => {
        const {xaxis, yaxis} = plot._fullLayout, box = plot.getBoundingClientRect();
        return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
    }"""
    page.mouse.move(*(place := plot.evaluate(script, [x, y])))
    plot.locator(".hovertext").first.wait_for(state="attached")
    with page.expect_navigation():
        page.mouse.click(*place)
    drawn(page)
