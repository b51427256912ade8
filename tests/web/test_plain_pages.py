"""Every demo's form and pages: in a biologist's words, readable on a phone, and whole in the offline report."""

import html
import json
import re
from functools import cache
from urllib.parse import parse_qsl

import pytest

from analysis.engine.kind import all_kinds
from tests.support.browser import drawn, watched_page
from tests.support.running import crawl
from tests.support.services import getter, signed_in

pytestmark = pytest.mark.xdist_group("site")

NEVER = r"attributes?|pieces?|observations?|trades?|tested r|mean [ab]"
"""The code's own words."""
ONLY_FOLDED = (
    r"RSS|RMSE|HMM|Youden's|circular shifts?|its floor|kurtosis|skewness|posteriors?|log-odds|out.of.bag|bagged"
    r"|(?<!in )(?<!per )units?|folds|residuals?|emissions?|max_gap|bin_size"
)
"""A statistician's words, which belong in the methods paragraph, a tooltip or a folded section."""
CODES = {"q", "n", "z", "p", "a", "b", "low", "high", "sd"}
"""Whole headers or cells that say nothing by themselves."""


@cache
def demo_url(site, name):
    return site.example(name)["url"]


@cache
def pages_of(site, name):
    """One of each view, and a locus."""
    fetch, loci = getter(signed_in(site), demo_url(site, name)), []

    def wanted(address):
        keys = dict(parse_qsl(address[1:])).keys()
        if "locus" in keys:
            loci.append(address)
            return len(loci) == 1
        return not keys & {"table", "figures", "edit", "show"} and len(keys - {"a", "b", "view", "method"}) <= 2

    found = crawl(lambda address: fetch(address) if wanted(address) else "", 1)
    return {address: page.partition("<main>")[2] for address, page in found if page}


def words_in(page, *, tooltips):
    """What a reader sees, in figures too. Inputs' names and commands are not our words."""

    def of_figure(match):
        return " ".join(re.findall(r'"(?:text|name)":"([^"]*)"', match[1]))

    page = re.sub(r'<script type="application/json">(.*?)</script>', of_figure, page, flags=re.S)
    page = re.sub(r"<pre.*?</pre>|<summary>Download.*?</details>", "", page, flags=re.S)
    hints = re.findall(r' title="([^"]*)"', page) if tooltips else []
    return html.unescape(" | ".join([re.sub(r"<[^>]*>", " | ", page), *hints]))


def found(pattern, text):
    return [match[0] for match in re.finditer(rf"[^|]{{0,40}}\b(?:{pattern})\b[^|]{{0,20}}", text, re.I)]


@pytest.mark.parametrize("name", all_kinds())
def test_forms_and_pages_use_no_jargon(name, site):
    form = signed_in(site).get(f"{site.url}/new/{name}/").text.partition("<main>")[2]
    pages = pages_of(site, name)
    assert len(pages) > 1
    for address, page in {"the form": form, **pages}.items():
        assert found(NEVER, words_in(page, tooltips=True)) == [], address
        shown = re.sub(r"<details.*?</details>|<p class=\"copy\".*?</p>", "", page, flags=re.S)
        assert found(ONLY_FOLDED, words_in(shown, tooltips=False)) == [], address
        cells = {html.unescape(text).strip() for text in re.findall(r">([^<>]*)(?:</a>)?\s*</t[hd]>", shown)}
        assert not cells & CODES, address


@pytest.mark.parametrize("kind", all_kinds().values(), ids=all_kinds())
def test_the_downloads_are_described_without_jargon(kind):
    texts = [text for output in kind.outputs for column in output.columns for text in (column.help, column.label)]
    assert found(NEVER, " | ".join([*texts, *(output.about for output in kind.outputs)])) == []


@pytest.mark.parametrize("name", all_kinds())
def test_every_link_of_the_offline_report_leads_to_one_of_its_pages(name, site):
    report = signed_in(site).get(demo_url(site, name) + "report.html").text
    body = report.partition("</main>")[0]
    held = json.loads(re.search(r'id="addresses">(.*?)</script>', report)[1])
    assert set(held.values()) == set(map(html.unescape, re.findall(r'data-address="([^"]*)"', body)))
    links = set(map(html.unescape, re.findall(r'href="(\?[^"]*)"', body)))
    assert any("locus=" in link for link in links) and links <= held.keys()
    assert "Click a place" not in body and "Drag " not in body and "not part of this file" not in report


OVERLAPS = """() => [...document.querySelectorAll(".plot:has(.hm)")].flatMap((plot) =>
    [".heatmap-label text", ".xtick text:not([transform*=rotate])", ".ytick text"].flatMap((kind) => {
        const texts = [...plot.querySelectorAll(kind)].filter((text) => text.textContent);
        const boxes = texts.map((text) => text.getBoundingClientRect());
        const reaches = (a, b) => a.left + 1 < b.right && a.top + 3 < b.bottom;
        const meet = (a, b) => reaches(a, b) && reaches(b, a);
        return texts.filter((_, at) => boxes.slice(at + 1).some((box) => meet(boxes[at], box)))
            .map((text) => `${plot.dataset.name}: ${text.textContent}`);
    }))"""
WIDTHS = """() => [...document.querySelectorAll(".plot:has(.hm)")].map((plot) => plot._fullLayout._size.w)"""


def test_heatmaps_can_be_read_on_a_phone(site, browser):
    with watched_page(browser, 390) as phone:
        phone.goto(site.link)
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390
        for name in all_kinds():
            pages = [address for address, page in pages_of(site, name).items() if '"cells":true' in page]
            for address in pages[:1]:
                phone.goto(demo_url(site, name) + address)
                drawn(phone)
                assert phone.evaluate(OVERLAPS) == [], (name, address)
                assert min(phone.evaluate(WIDTHS), default=390) >= 190, (name, address)
                assert phone.evaluate("document.documentElement.scrollWidth") <= 390, (name, address)


def test_a_heatmap_is_fitted_anew_when_the_phone_is_turned(site, browser):
    with watched_page(browser, 840) as phone:
        phone.goto(site.link)
        address = next(address for address, page in pages_of(site, "correlate").items() if '"cells":true' in page)
        phone.goto(demo_url(site, "correlate") + address)
        drawn(phone)
        phone.set_viewport_size({"width": 390, "height": 800})
        phone.locator(".scale").first.wait_for()
        drawn(phone)
        assert phone.evaluate(OVERLAPS) == [] and min(phone.evaluate(WIDTHS)) >= 190
        phone.set_viewport_size({"width": 840, "height": 390})
        phone.locator(".scale").first.wait_for(state="detached")
