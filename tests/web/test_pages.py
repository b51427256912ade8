"""Pages of every kind in Chromium: no console error, no other host, nothing serious for axe, no sideways scroll."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from analysis.engine.kind import all_kinds
from tests.support.browser import drawn, watched_page
from tests.support.running import crawl
from tests.support.services import getter, signed_in

pytestmark = pytest.mark.xdist_group("site")


def check(page, url):
    page.goto(url)
    if page.locator(".plot").count():
        drawn(page)
    page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
    # Figures are images to a screen reader, and checking each of their thousands of nodes takes long.
    findings = Axe().run(page, {"exclude": [[".plot > *"]]}).response["violations"]
    assert [
        (url, one["id"], one["nodes"][0]["html"]) for one in findings if one["impact"] in ("serious", "critical")
    ] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), url


@pytest.fixture(scope="module")
def tablet(browser, site):
    with watched_page(browser, 768) as page:
        page.goto(site.link)
        yield page


@pytest.mark.parametrize("name", all_kinds())
def test_the_demo_of_each_analysis(name, site, tablet):
    url = site.example(name)["url"]
    pages = [address for address, _ in crawl(getter(signed_in(site), url), 1) if "table=" not in address]
    locus = next(address for address in pages if "locus=" in address)
    for address in [*[address for address in pages if "locus=" not in address][:3], locus]:
        check(tablet, url + address)


def test_the_pages_of_the_site(site, tablet):
    attribute = site.call("GET", "attributes")[-1]["id"]
    for path in (
        "",
        "library/?simulated",
        "library/upload/",
        "library/derive/",
        "library/references/",
        f"library/locus/?track={attribute}",
        f"library/{attribute}/",
        "new/regress/",
        "jobs/",
        "account/",
        "sign-in/",
    ):
        check(tablet, f"{site.url}/{path}")


def test_the_offline_report_draws_and_navigates(site, page, tmp_path):
    (path := tmp_path / "report.html").write_bytes(
        signed_in(site).get(correlation(site)["url"] + "report.html").content
    )
    page.goto(path.as_uri())
    drawn(page)
    page.locator("td a[href]").first.click()
    page.get_by_role("img", name="Chromosome by window size").locator("svg").first.wait_for()


def correlation(site):
    return site.example("correlate")


def test_back_after_zooming_shows_the_earlier_place_in_heading_and_figure(site, page):
    page.goto(site.link)
    page.goto(correlation(site)["url"] + "?a=0&b=1&locus=chr1:1-100000")
    drawn(page)
    with page.expect_navigation():
        page.evaluate(
            "Plotly.relayout(document.querySelector('.plot'), {'xaxis.range[0]': 100, 'xaxis.range[1]': 900})"
        )
    expect(page.get_by_role("heading", level=2)).to_contain_text("chr1:101-900")
    page.evaluate("history.back()")
    expect(page.get_by_role("heading", level=2)).to_contain_text("chr1:1-100,000")
    expect(page.locator(".plot").first).to_contain_text("100,000")


def test_back_does_not_show_a_revoked_link(site, page):
    job = correlation(site)["id"]
    link = site.call("POST", f"jobs/{job}/share")["url"]
    for address in (link, link + "?a=0&b=1"):
        page.goto(address)
        drawn(page)
    site.call("DELETE", f"jobs/{job}/share")
    page.evaluate("history.back()")
    expect(page.get_by_role("alert")).to_contain_text("revoked")
