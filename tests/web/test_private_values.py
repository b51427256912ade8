"""What a link hides cannot be put together from what it shows, nor revealed by someone else."""

import io
import zipfile

import polars as pl
import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from analysis.engine.kind import all_kinds
from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry
from tests.support.people import body_of, fields_of, work
from tests.support.running import crawl, write_rows

pytestmark = pytest.mark.slow


def downloads(person, link):
    archive = zipfile.ZipFile(io.BytesIO(body_of(person.browser.get(link + "result.zip"))))
    return {name: archive.read(name) for name in archive.namelist()}


def pages(person, link):
    return dict(crawl(lambda address: body_of(person.browser.get(link + address)).decode(), 1))


@pytest.mark.parametrize("name", [name for name in all_kinds() if name != "correlate"])
def test_a_link_gives_no_position_where_places_are_the_values(name, owner, stranger, tmp_path):
    """Each of these demos has peaks, labels or states among its inputs, or finds the peaks of its signal."""
    params = owner.demo(name, tmp_path) | ({"methods": ["linear"]} if name in ("regress", "predict") else {})
    link = owner.share(owner.analyse(name, **params))
    files = downloads(stranger, link)
    assert not [name for name in files if name.endswith((".bed", ".bw", ".parquet"))]
    assert not [name for name, content in files.items() if b"\tstart\t" in content.partition(b"\n")[0]]
    assert not [address for address, page in pages(stranger, link).items() if "locus=" in page]


def test_a_link_shows_windows_of_signals_but_no_annotation_and_its_preview_is_true(owner, stranger, tmp_path):
    params = owner.demo("correlate", tmp_path)
    genes = write_rows(tmp_path / "genes.bed", [(f"chr{n}", 5000, 9000, "SECRET") for n in range(1, 5)])
    job = owner.analyse("correlate", **params, annotation=owner.upload(genes)["id"])
    assert b"SECRET" in downloads(owner, job.get_absolute_url())["regions.tsv"]
    link = owner.share(job)
    files = downloads(stranger, link)
    assert (
        pl.read_csv(files["regions.tsv"], separator="\t").height >= 8
        and "n" not in pl.read_parquet(files["windows.parquet"]).columns
    )
    assert not any(b"SECRET" in content for content in files.values())
    assert not any("SECRET" in page for page in pages(stranger, link).values())
    assert downloads(owner, f"/jobs/{job.id}/preview/") == files
    gets, _, lacks = owner.browser.get(job.get_absolute_url()).text.partition("Only if you reveal the values")
    assert "<li>r in each window" in gets and "<li>the places where one track is higher" in lacks


def test_windows_that_would_determine_a_track_are_not_shown(owner, stranger, tracks):
    files = downloads(stranger, owner.share(owner.analyse("correlate", tracks=tracks, overlap=0.95)))
    assert "windows.parquet" not in files and "distributions.tsv" in files


def test_the_windows_of_real_chip_tracks_are_not_shown(owner, stranger, data):
    for paths in (data.glob("chip-hg19-chr21-2mb/*CTCF*"), data.glob("roadmap-marks-hg19-pilot/*H3K4me3*")):
        job = owner.analyse("correlate", tracks=[owner.upload(path)["id"] for path in paths])
        assert "windows.parquet" not in downloads(stranger, owner.share(job))


def copies(owner, other, tracks):
    """The other user's copy of a copy of an offered attribute, and a track saved from a result of that."""
    for track in tracks:
        owner.call("patch", f"attributes/{track}", {"offered": True})
    copy = tracks[0]
    for name, formula in (("copy", "first + 0"), ("again", "copy * 1")):
        copy = other.call("post", "attributes/compute", {"name": name, "tracks": [copy], "formula": formula})["id"]
        work()
    job = other.analyse("regress", target=copy, features=[f"{copy}::average=2"], methods=["linear"])
    saved = other.call("post", f"jobs/{job.id}/tracks/held_out.bw/save")["id"]
    work()
    return copy, saved


def test_what_is_made_from_an_offered_attribute_cannot_be_revealed_or_offered(owner, other, tracks):
    for made in copies(owner, other, tracks):
        job = other.analyse("correlate", tracks=[made, made])
        assert "other users" in other.ask("post", f"jobs/{job.id}/share", {"values": True}).json()["error"]
        assert "only that user" in other.ask("patch", f"attributes/{made}", {"offered": True}).json()["error"]


def test_the_upgrade_ends_links_that_reveal_such_copies(owner, other, tracks):
    _, saved = copies(owner, other, tracks)
    Entry.objects.update(borrowed=False)
    for job in Job.objects.exclude(title="Compute copy"):
        Job.objects.filter(pk=job.pk).update(inputs={key: pin | {"borrowed": False} for key, pin in job.inputs.items()})
    jobs = [other.analyse("correlate", tracks=[saved, saved]), owner.analyse("correlate", tracks=tracks)]
    for job in jobs:
        job.share(values=True)
    MigrationExecutor(connection).migrate([("library", "0001_initial")])
    call_command("migrate", verbosity=0)
    assert [Job.objects.get(pk=job.pk).share_values for job in jobs] == [False, True]
    assert set(Entry.objects.filter(borrowed=True)) == set(Entry.objects.filter(owner=other.user))


def test_the_upgrade_keeps_every_read_in_what_starts_from_an_earlier_map(owner):
    given = [{"states": 3}, {"equal_depth": True}]
    jobs = [Job.objects.create(owner=owner.user, kind="discover", params=params, inputs={}) for params in given]
    MigrationExecutor(connection).migrate([("jobs", "0004_fill_lists")])
    call_command("migrate", verbosity=0)
    assert [Job.objects.get(pk=job.pk).params for job in jobs] == [{"states": 3, "equal_depth": False}, given[1]]


def test_an_older_tab_changes_only_what_was_edited_in_it(owner, tracks):
    page = f"/library/{tracks[0]}/"
    owner.call("patch", f"attributes/{tracks[0]}", {"offered": True})
    older = fields_of(owner.browser.get(page).text, "edit/")
    owner.call("patch", f"attributes/{tracks[0]}", {"offered": False, "sample": "H1"})
    owner.browser.post(page + "edit/", older | {"name": "renamed"})
    assert (
        owner.call("get", f"attributes/{tracks[0]}").items()
        >= {"name": "renamed", "offered": False, "sample": "H1"}.items()
    )
