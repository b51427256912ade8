"""A new user's first hour, in Chromium, on PostgreSQL and Redis with real workers."""

import pytest
from playwright.sync_api import expect

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from tests.support.browser import click_point, drawn, watched_page

pytestmark = pytest.mark.xdist_group("real")


def test_upload_correlate_drill_down_share_and_revoke(real_site, browser, page, tmp_path):
    _, params = write_demo(all_kinds()["correlate"], tmp_path)
    page.goto(real_site.url)
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    page.goto(real_site.link)
    page.get_by_role("link", name="Upload", exact=True).click()
    page.get_by_label("Genome", exact=True).select_option("hg19")
    page.locator("#upload input[type=file]").set_input_files(params["tracks"])
    expect(page.locator(".entry table")).to_have_count(3, timeout=30_000)
    page.get_by_role("button", name="Upload 3 files").click()
    expect(page.locator("tr", has_text="simulated_mark").locator(".badge.done")).to_have_count(3, timeout=120_000)

    page.get_by_role("link", name="Start an analysis").click()
    page.get_by_role("link", name="Correlation", exact=True).click()
    for name in "abc":
        page.get_by_label(f"simulated_mark_{name}").and_(page.locator("[name=tracks]")).check()
    page.get_by_role("button", name="Run").click()
    drawn(page)
    first = page.url
    expect(page.locator(".headline")).to_contain_text("simulated_mark_a and simulated_mark_b agree most")
    page.get_by_role("link", name="simulated_mark_a").first.click()
    drawn(page)
    second = page.url
    page.goto(first)
    drawn(page)
    click_point(page, "All pairs", 1, 0)
    click_point(page, "Chromosome by window size", 1, 0)
    third = page.url
    expect(page.get_by_role("heading", level=2)).to_contain_text("chr1, windows of")
    assert page.get_by_role("link", name="UCSC").first.get_attribute("href").startswith("https://genome.ucsc.edu/")
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").first.click()
    assert download.value.path().read_text().startswith("<svg")
    page.get_by_role("link", name="position").first.click()
    expect(page.locator("th[aria-sort]")).to_have_text("position")
    page.locator("td a", has_text="chr1:").first.click()
    drawn(page)
    expect(page.get_by_role("img", name="Tracks", exact=True)).to_contain_text("simulated_mark_")
    locus = page.url

    page.get_by_text("Share", exact=True).click()
    page.get_by_role("button", name="Share by link").click()
    link = page.get_by_label("Read-only link").input_value()
    with watched_page(browser) as stranger:
        stranger.goto(first)
        expect(stranger.get_by_role("heading", level=1)).to_have_text("Sign in")
        for address in (first, second, third):
            stranger.goto(link + address.removeprefix(first))
            drawn(stranger)
            expect(stranger.locator(".plot").first).to_be_visible()
        stranger.goto(link + locus.removeprefix(first))
        drawn(stranger)
        expect(stranger.get_by_role("img", name="Tracks", exact=True)).not_to_contain_text("simulated_mark_")
        page.get_by_role("button", name="Revoke").click()
        expect(page.get_by_role("status")).to_contain_text("revoked")
        assert stranger.goto(link).status == 404
