"""Two colleagues at work in Chromium, on PostgreSQL and Redis with real workers."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import drawn, watched_page
from tests.support.running import write_rows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("real")]
MAKE_USERS = """
from django.contrib.auth.models import User
from epigraph_web.accounts.models import Token
for name in ("keeper", "guest"):
    user = User.objects.create_user(name)
    print(Token.issue(user, "link", "sign-in"), Token.issue(user, "tests"))
"""
PATIENCE = 60_000


@pytest.fixture(scope="module")
def keys(real_site):
    """For each of two new users, a sign-in link and the header for the API."""
    words = [sys.executable, Path(__file__).parents[2] / "manage.py", "shell", "--no-imports", "-c", MAKE_USERS]
    lines = subprocess.check_output(words, env=real_site.environment, text=True).splitlines()
    return [(f"{real_site.url}/sign-in/{link}/", f"Bearer {token}") for link, token in map(str.split, lines)]


@pytest.fixture
def keeper(real_site, keys, page, files, tmp_path, monkeypatch):
    """The library of a user with two signals and a set of regions. Whatever they make is deleted afterwards."""
    monkeypatch.setitem(real_site.session.headers, "Authorization", keys[0][1])
    for path in files:
        real_site.upload(path, genome="hg19", **{"field.mark": "CTCF"})
    real_site.upload(write_rows(tmp_path / "peaks.bed", [("chr1", 0, 900)]), genome="hg19")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(keys[0][0])
    page.get_by_role("link", name="Library", exact=True).click()
    yield page
    for things in ("jobs", "attributes", "projects"):
        for thing in real_site.call("GET", things):
            real_site.ask("DELETE", f"{things}/{thing['id']}")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def for_all_shown(page, action):
    page.get_by_label("Tick all on this page").check()
    press(page, action)


def test_filter_then_edit_read_download_and_delete_many(keeper):
    page, rows = keeper, keeper.locator(".listing tbody tr")
    with page.expect_navigation():
        page.get_by_label("Mark", exact=True).select_option("CTCF")
    filtered = page.url
    assert filtered.endswith("/library/?field.mark=CTCF")
    for_all_shown(page, "Edit")
    page.get_by_label("Condition").fill("treated")
    press(page, "Save for 2 tracks")
    assert page.url == filtered
    expect(rows).to_contain_text(["treated", "treated"])

    for_all_shown(page, "Read again")
    page.locator("[name=average]").fill("4")
    press(page, "Read 2 tracks again")
    page.get_by_label("Tick first").check()
    expect(rows.locator("td.numeric")).to_have_text(["100", "100"], timeout=PATIENCE)
    expect(page.get_by_label("Tick first")).to_be_checked()  # although the list has refreshed itself
    expect(page.locator("output")).to_have_text("1 ticked")

    for_all_shown(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("link", name="The values").click()
    assert zipfile.ZipFile(download.value.path()).namelist() == ["tracks.tsv", "first.bedGraph", "second.bedGraph"]
    page.get_by_role("link", name="Back to the list").click()
    page.get_by_role("link", name="first", exact=True).click()
    page.get_by_role("link", name="Delete").click()
    press(page, "Delete")
    assert page.url == filtered
    for_all_shown(page, "Delete")
    press(page, "Delete 1 track")
    page.get_by_role("link", name="Clear the filter").click()
    expect(rows).to_contain_text(["peaks"])


def test_a_project_from_its_making_to_a_colleague_s_removal(keeper, keys, browser):
    page = keeper
    page.get_by_role("link", name="Projects").click()
    page.get_by_label("Name").fill("Liver <study>")
    press(page, "Make a project")
    project = page.url
    page.get_by_text("Colleagues", exact=True).click()
    page.get_by_label("A colleague's user name").fill("guest")
    press(page, "Share")
    page.get_by_text("Start an analysis in this project").click()
    page.locator(".pills a[href*=correlate]").click()
    for name in ("first", "second"):
        page.get_by_label(name).and_(page.locator("[name=tracks]")).check()
    page.get_by_role("button", name="Run").dblclick()
    drawn(page)
    page.get_by_text("Title, notes and projects").click()
    page.get_by_label("Title", exact=True).fill("Figure 2")
    page.locator("[name=notes]").fill("Check the batch.")
    press(page, "Save")
    first = page.url

    with watched_page(browser, 390) as guest:
        guest.goto(keys[1][0])
        guest.goto(project)
        expect(guest.get_by_role("heading", level=2)).to_have_text(["1 result", "0 tracks"])
        assert guest.evaluate("document.documentElement.scrollWidth") == 390
        guest.get_by_role("link", name="Figure 2").click()
        expect(guest.locator(".about")).to_contain_text("without its inputs' values")
        page.get_by_text("Title, notes and projects").click()
        press(page, "Add my tracks that it used")
        guest.reload()
        guest.get_by_role("link", name="Run again with changes").click()
        expect(guest.get_by_label("Title", exact=True)).to_have_value("Figure 2")
        guest.locator("[name=bin_size]").evaluate("field => field.value = '200'")
        press(guest, "Run")
        guest.wait_for_selector(".headline")  # Until then, the page may reload itself.
        expect(guest.locator(".about")).to_contain_text("not set → 200")
        assert guest.locator(".about a").first.get_attribute("href") in first

        page.get_by_role("link", name="Results", exact=True).click()
        expect(page.locator(".result")).to_contain_text(["by guest", "Check the batch."])
        page.goto(project)
        page.get_by_text("Colleagues", exact=True).click()
        press(page, "Remove guest")
        expect(page.get_by_role("heading", level=2)).to_have_text(["1 result", "2 tracks"])
        assert [guest.goto(address).status for address in (project, first)] == [404, 404]


def test_a_double_click_and_a_reload_make_one_of_each(keeper, real_site):
    page = keeper
    page.get_by_role("link", name="Derive by a formula").click()
    page.locator("[name=name]").fill("ratio")
    for name in ("first", "second"):
        page.get_by_label(name).and_(page.locator("[name=tracks]")).check()
    page.locator("[name=formula]").fill("first / distance(second)")
    page.get_by_role("button", name="Compute").dblclick()
    page.get_by_role("link", name="Edit the formula").click()
    expect(page.locator("[name=formula]")).to_have_value("first / distance(second)")
    page.locator("[name=formula]").fill("first / second")
    press(page, "Compute")
    expect(page.get_by_text("The formula first / second")).to_be_visible(timeout=PATIENCE)
    assert len(real_site.call("GET", "attributes", params={"search": "ratio"})) == 1

    page.get_by_role("link", name="Account").click()
    page.get_by_label("What it is for").fill("laptop")
    page.get_by_role("button", name="Make a token").dblclick()
    expect(page.get_by_text("Copy this token now")).to_be_visible()
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("already been sent")
    expect(page.get_by_role("cell", name="laptop")).to_have_count(1)


def test_back_makes_no_second_job_and_the_pages_tell_the_truth_about_its_tracks(keeper, real_site, browser):
    page = keeper
    page.goto(f"{real_site.url}/new/correlate/")
    for name in ("first", "second"):
        page.get_by_label(name).and_(page.locator("[name=tracks]")).check()
    press(page, "Run")
    result = page.url
    page.go_back(wait_until="commit")
    press(page, "Run")
    assert page.url == result
    drawn(page)
    link = real_site.call("POST", f"jobs/{result.split('/')[-2]}/share")["url"]
    with watched_page(browser) as reader:
        reader.goto(f"{link}?locus=TP53")
        expect(reader.locator("main")).to_contain_text("nor a name that is shared with you")

    page.get_by_role("link", name="Library", exact=True).click()
    page.get_by_role("link", name="first", exact=True).click()
    page.get_by_text("Read the file again").click()
    page.locator("[name=gaps]").select_option("zero")
    press(page, "Read again")
    expect(page.locator(".facts div", has_text="Gaps are")).to_contain_text("zero", timeout=PATIENCE)
    expect(page.locator("main")).not_to_contain_text("Gaps are missing")
    page.get_by_text("Read the file again").click()
    page.locator("[name=column]").fill("9")
    press(page, "Read again")
    expect(page.get_by_role("alert")).to_contain_text("ready to use", timeout=PATIENCE)
    page.get_by_role("link", name="Delete").click()
    expect(page.locator("main li a")).to_contain_text("first, second")
    page.get_by_role("link", name="Library", exact=True).click()
    expect(page.locator("tr", has_text="first").locator(".badge")).to_have_text(["ready", "as read before"])
