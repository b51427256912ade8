"""Forms refuse what they can before a job starts, hide no setting, and stay small however large the library."""

import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from analysis.engine.kind import Have, all_kinds
from analysis.engine.params import in_form_words, options_of
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry
from epigraph_web.typed_lists import as_line, items_in
from tests.support.people import fields_of
from tests.support.running import write_rows
from tests.support.services import Site


def sent(owner, kind, **values):
    return owner.browser.post(f"/new/{kind}/", fields_of(owner.browser.get(f"/new/{kind}/").text) | values)


def copies(entry_id, names, **overrides):
    entry = Entry.objects.get(pk=entry_id)
    made = [Entry(owner=entry.owner, version=entry.version, name=name, overrides=overrides) for name in names]
    return [str(each.id) for each in Entry.objects.bulk_create(made)]


def test_what_is_wrong_is_said_beside_its_field_and_starts_no_job(owner, tracks, files):
    elsewhere = owner.upload(files[0], genome="mm10", name="mouse")["id"]
    for kind, values, message in [
        ("correlate", {"tracks": tracks[:1]}, "Tracks: tick at least 2; only 1 is ticked."),
        ("correlate", {"tracks": []}, "Tracks: choose a track."),
        ("correlate", {"bin_size": "abc"}, "Bin size: 'abc' is not a length. Write one such as 500, 1,000 or 5 kb."),
        ("correlate", {"window_sizes": "100,200"}, ": is 100,200 one length or several? Write 100200, or 100, 200."),
        ("correlate", {"overlap": "0,5"}, "Overlap of windows: '0,5' is not a number."),
        ("correlate", {"tracks": tracks[:1], "seed": "x"}, "only 1 is ticked. Random seed: 'x' is not a whole number."),
        ("correlate", {"seed": "-1"}, "Random seed: use 0 or more."),
        ("correlate", {"bin_size": "200", "regions": tracks[0]}, "Choose either “Bin size” or regions"),
        ("correlate", {"tracks": [tracks[1], elsewhere]}, "Tracks of different assemblies cannot be combined"),
        ("correlate", {"genome": "hg38"}, "is on hg19, but the chosen genome is hg38"),
        ("compare", {}, "Say which two groups to compare"),
        (
            "compare",
            {"groups": "a, b", "covariates": "batch"},
            "Covariates to allow for: the samples have no column 'batch'",
        ),
        ("regress", {"target": tracks[0], "features": tracks[:1]}, "Features: that is the target itself"),
    ]:
        answer = sent(owner, kind, **{"tracks": tracks} | values)
        assert answer.status_code == 400 and message in html.unescape(answer.text), message
        assert ('class="fault"' in answer.text) == (": " in message), message
    assert not Job.objects.filter(kind__in=all_kinds()).exists()

    assert sent(owner, "suggest", signal=tracks[0], bin_size="1,000", count="2,000").status_code == 302
    assert (
        sent(owner, "profile", tracks=tracks, regions=tracks[:1], clusters="2", cluster_by="my mark").status_code == 302
    )
    assert Job.objects.get(kind="suggest").params.items() >= {"bin_size": 1000, "count": 2000}.items()
    assert Job.objects.get(kind="profile").params["cluster_by"] == ["my mark"]


@pytest.mark.parametrize(
    ("kind", "name", "line", "items"),
    [
        ("compare", "groups", "KO WT", ["KO", "WT"]),
        ("compare", "groups", "knock out, wild type", ["knock out", "wild type"]),
        ("prioritize", "columns", "fold change", ["fold change"]),
        ("correlate", "window_sizes", "5 kb, 10,000 20kb", ["5 kb", "10,000", "20kb"]),
        ("correlate", "window_sizes", "1000,500", ["1000", "500"]),
        ("correlate", "window_sizes", "100, 200", ["100", "200"]),
    ],
)
def test_lists_take_names_with_spaces(kind, name, line, items):
    option = next(option for option in options_of(all_kinds()[kind].params) if option.name == name)
    assert items_in(line, option) == items == items_in(as_line(items, option), option)


@pytest.mark.parametrize("kind", all_kinds().values(), ids=all_kinds())
def test_no_two_labels_of_a_form_look_alike(kind):
    labels = [option.label.lower().removesuffix("s") for option in options_of(kind.params)]
    assert len(set(labels)) == len(labels)


def test_messages_name_options_as_the_form_does():
    message = "cv: none is left. Use scope=genome, or raise bin_size; the target: stays."
    assert in_form_words(all_kinds()["regress"].params, message) == (
        "What to hold out for testing: none is left. Use “Models: One for the genome”, or raise “Bin size”; the "
        "target: stays."
    )


def test_a_failed_job_names_options_as_the_form_does(owner, tracks):
    page = owner.browser.get(owner.submit("/new/suggest/", signal=tracks[0], length="5000").url).text
    assert "Length of a stretch: the longest" in page and "raise “Widest gap”" in page


def test_a_form_does_not_grow_with_the_library_and_takes_any_of_its_tracks(owner, other, tracks):
    def opened():
        with CaptureQueriesContext(connection) as queries:
            return len(owner.browser.get("/new/correlate/").text), len(queries)

    copies(tracks[0], ["twin"] * 150)
    size, queries = opened()
    last = copies(tracks[0], [f"z{number:04}" for number in range(1000)], fields={"mark": "H3K4me3"})[-1]
    assert opened() == (pytest.approx(size, rel=0.02), queries)
    labels = re.findall(r'name="tracks" value="[^"]*"> ([^<]*)', owner.browser.get("/new/correlate/").text)
    assert len(set(labels)) == len(labels) == 100

    found = owner.browser.get("/library/picks/?role=values&search=Z0999+h3k4").json()
    assert (found["count"], found["tracks"][0][0]) == (1, last)
    assert other.browser.get("/library/picks/").json()["count"] == 0
    assert last in fields_of(sent(owner, "correlate", tracks=[last]).text)["tracks"]
    assert sent(other, "correlate", tracks=[tracks[0], last]).status_code == 400
    assert sent(owner, "correlate", tracks=[tracks[0], last]).status_code == 302


def test_the_home_page_groups_the_analyses_with_their_pictures(owner):
    _, *groups = owner.browser.get("/").text.split("<h2>")
    for have, group in zip(Have, groups, strict=True):
        kinds = [kind for kind in all_kinds().values() if kind.have is have]
        assert group.startswith(have.value) and group.count("<svg") == len(kinds) > 0
        assert all(kind.question in group for kind in kinds)


@pytest.mark.slow
def test_searching_picking_and_advanced_in_a_browser(page, tmp_path):
    rows = [("chr1", at * 100, at * 100 + 100, *(at * mark % 7 for mark in range(120))) for at in range(30)]
    table = write_rows(tmp_path / "t.tsv", [("chrom", "start", "end", *(f"m{n:03}" for n in range(120))), *rows])
    site = Site(tmp_path)
    try:
        ids = site.upload_all(table, column="*")
        for key in ids[-2:]:
            site.call("PATCH", f"attributes/{key}", json={"fields": {"mark": "CTCF"}})
        page.goto(site.link)
        page.goto(f"{site.url}/new/regress/")
        features = page.get_by_role("group", name="Features", exact=True)
        expect(features.get_by_role("checkbox")).to_have_count(100)
        features.get_by_label("Search Features").fill("m10")
        features.get_by_role("button", name="Select all that match").click()
        features.get_by_label("Pick Features by field").select_option("mark = CTCF")
        expect(features.locator("output")).to_contain_text("12 selected")
        page.get_by_label("Search Target").fill("m115")
        expect(page.get_by_label("Target", exact=True).locator("option")).to_have_count(2)
        page.get_by_label("Target", exact=True).select_option(index=1)

        advanced = page.locator("details[data-advanced]")
        advanced.locator("summary").click()
        page.get_by_label("Random seed").fill("7")
        advanced.locator("summary").click()
        expect(advanced.locator("summary")).to_have_text("Advanced Changed: Random seed")
        page.get_by_label("Bin size").fill("abc")
        page.get_by_role("button", name="Run").click()
        expect(page.get_by_role("alert")).to_contain_text("'abc' is not a length")
        expect(page.get_by_label("Random seed")).to_be_visible()
        expect(features.get_by_role("checkbox", checked=True)).to_have_count(12)
        expect(page.get_by_label("Target", exact=True).locator("option:checked")).to_contain_text("m115")
    finally:
        site.close()
