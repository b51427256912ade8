"""From a profile's heatmap to a locus, the library and the next analysis."""

import pytest
from playwright.sync_api import expect

from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry
from tests.support.browser import click_point, drawn
from tests.support.experiments import peak_rows
from tests.support.people import work
from tests.support.profiles import table
from tests.support.running import write_rows


def press(owner, job, button):
    owner.browser.post(f"/jobs/{job.id}/follow-up/?part=1", {"section": button})
    work()


@pytest.mark.slow
def test_a_saved_cluster_keeps_its_names_and_strands(owner, tmp_path):
    params = owner.demo("profile", tmp_path)
    job = owner.analyse("profile", **params)
    press(owner, job, "keep_these_sites")
    saved = Entry.objects.get(name="simulated_promoter_genes cluster 1")
    again = owner.analyse("profile", **params | {"regions": [str(saved.id)], "clusters": None}).result()
    before = table(job.result(), "sites", cluster=1)
    assert table(again, "sites").drop("group", "cluster").equals(before.drop("group", "cluster"))


@pytest.mark.slow
def test_a_cluster_is_sent_to_characterize(owner, tmp_path):
    params = owner.demo("profile", tmp_path)
    owner.upload(write_rows(tmp_path / "factor.bed", peak_rows(100)), genome=params["genome"])
    press(owner, owner.analyse("profile", **params), "what_is_special_about_these_sites_")
    job = Job.objects.get(kind="characterize")
    assert job.status == "done", job.error
    assert job.result().parameters["regions"] == "simulated_promoter_genes cluster 1"


@pytest.mark.slow
@pytest.mark.xdist_group("site")
def test_colours_and_order_change_and_a_row_opens_its_locus(site, page):
    page.goto(site.link)
    page.goto(site.example("profile")["url"])
    drawn(page)
    jobs, image = len(site.call("GET", "jobs")), page.locator(".plot image").first
    before = image.get_attribute("href")
    page.get_by_label("Colours of × mean coverage to").fill("5")
    page.keyboard.press("Enter")
    expect(image).not_to_have_attribute("href", before)
    with page.expect_navigation():
        page.get_by_role("link", name="position").first.click()
    drawn(page)
    tenth = page.locator("#s-sites tbody a").nth(9).get_attribute("href")
    page.goto(page.url + "&rows=1-20")  # Rows of one pixel are too thin to aim at.
    drawn(page)
    click_point(page, "Heatmaps", 0, 9.5 / 20)
    assert page.url.partition("locus=")[2] == tenth.partition("locus=")[2] and len(site.call("GET", "jobs")) == jobs
