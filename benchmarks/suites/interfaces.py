"""Every analysis's small demo through the browser, the API, the command line and Python, and its slowest page."""

import shlex
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import Page

import epigraph
from analysis.engine.demo import write_demo
from analysis.engine.kind import Kind, all_kinds
from analysis.engine.provenance import command_of
from analysis.engine.sources import Paths
from attributes.validation import changed, validated
from benchmarks.harness import Bench, Timing, median
from tests.support.browser import chromium, drawn
from tests.support.running import crawl, with_ids
from tests.support.services import Site, getter, signed_in


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        site, page = Site(folder), browser.new_page()
        try:
            page.goto(site.link)
            for kind in all_kinds().values():
                through_all(bench, site, page, kind)
        finally:
            site.close()


def through_all(bench: Bench, site: Site, page: Page, kind: Kind) -> None:
    (folder := bench.folder / f"demo_{kind.name}").mkdir(exist_ok=True)
    params = validated(kind.params, write_demo(kind, folder)[1])
    uploaded = with_ids(params, site.send(Path(params.genome), "genomes"), site.upload_all)
    api = bench.call(partial(site.analyse, kind.name, **uploaded), 5)
    command = bench.epigraph(*shlex.split(command_of(kind, params, Paths(), str(folder / "result")))[1:])
    python = bench.call(partial(getattr(epigraph, kind.name), **changed(params), progress=False))
    assert api.answer["summary"] == python.answer.summary == epigraph.open_result(folder / "result").summary

    def from_the_form() -> Timing:
        page.goto(f"{site.url}/new/{kind.name}/?from={api.answer['id']}")
        began = time.perf_counter()
        page.get_by_role("button", name="Run", exact=True).click()
        drawn(page)
        return Timing(time.perf_counter() - began)

    browser, pages = median([from_the_form() for _ in range(3)]), page_times(bench, site, api.answer["url"])
    times = f"browser {browser}, API {api}, command {command}, Python {python}"
    bench.report(f"`{kind.name}`: its demo", f"{times}; slowest of {len(pages)} pages {max(pages):.2f} s", "")


def page_times(bench: Bench, site: Site, url: str) -> list[float]:
    """Seconds for a page of each shape."""
    get, seconds = getter(signed_in(site), url), []

    def fetch(address: str) -> str:
        if "download=" in address or "figures=" in address:
            return ""
        timing = bench.call(partial(get, address))
        seconds.append(timing.seconds)
        return timing.answer

    list(crawl(fetch, 1))
    return seconds
