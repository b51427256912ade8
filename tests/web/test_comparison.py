"""From an uploaded count table and its sheet, through the form, to the next analyses."""

import io
import re
import zipfile

import numpy as np
import polars as pl
import pytest

from epigraph_web.jobs.models import Job
from epigraph_web.library.models import Entry
from tests.support.experiments import counts, peak_rows, sample_names
from tests.support.people import body_of, work
from tests.support.running import write_rows


def buttons_of(owner, job):
    page = owner.browser.get(job.get_absolute_url()).text
    return {label: key for key, label in re.findall(r'<button name="section" value="(.*?)">(.*?)</button>', page)}


def test_a_table_and_a_sheet_with_spaces_in_its_groups(owner, tmp_path):
    values, _ = counts(np.random.default_rng(0), sites=400)
    peak_rows(400).hstack(pl.DataFrame(values, sample_names(6))).write_csv(tmp_path / "counts.csv")
    ids = owner.upload(tmp_path / "counts.csv", column="*")["ids"]
    sheet = pl.DataFrame({"sample": sample_names(6), "state": ["knock out"] * 3 + ["wild type"] * 3})
    sheet.write_csv(tmp_path / "sheet.csv")
    assert owner.send(tmp_path / "sheet.csv", "samples").json()["ids"] == ids
    owner.submit("/new/compare/", tracks=ids, contrast="state, knock out, wild type")
    job = Job.objects.get(kind="compare")
    assert job.summary["groups"] == ["knock out", "wild type"] and min(job.summary["higher"]) > 5
    owner.follow_up(job, buttons_of(owner, job)["Save those higher in wild type to the library"])
    work()
    assert Entry.objects.get(name="Higher in wild type").version.facts["rows"] == job.summary["higher"][1]
    owner.submit(f"/new/compare/?from={job.id}")
    assert Job.objects.filter(kind="compare").exclude(pk=job.pk).get().summary == job.summary


@pytest.mark.slow
def test_the_calls_open_in_profile_and_characterize(owner, tmp_path):
    job = owner.analyse("compare", **(params := owner.demo("compare", tmp_path)))
    buttons = buttons_of(owner, job)
    larger = job.summary["groups"][np.argmax(job.summary["higher"])]
    special = f"What is special about those higher in {larger}?"
    refused = owner.browser.post(f"/jobs/{job.id}/follow-up/", {"section": buttons[special]}, follow=True)
    assert "Upload other tracks" in refused.text
    owner.upload(write_rows(tmp_path / "factor.bed", peak_rows(100)), genome=params["genome"])
    for label in ("Draw the signal around these regions", special):
        owner.follow_up(job, buttons[label])
    work()
    assert dict(Job.objects.filter(kind__in=["profile", "characterize"]).values_list("kind", "error")) == {
        "profile": "",
        "characterize": "",
    }


def test_a_link_without_values_does_not_say_which_donor_has_which_condition(owner, stranger, tmp_path):
    values, _ = counts(np.random.default_rng(0), sites=400)
    donors = [f"donor_{letter}" for letter in "urwptq"]
    peak_rows(400).hstack(pl.DataFrame(values, donors)).select("chrom", "start", "end", *sorted(donors)).write_csv(
        tmp_path / "counts.csv"
    )
    ids = owner.upload(tmp_path / "counts.csv", column="*")["ids"]
    pl.DataFrame({"sample": donors, "condition": ["ill"] * 3 + ["well"] * 3}).write_csv(tmp_path / "sheet.csv")
    owner.send(tmp_path / "sheet.csv", "samples")
    job = owner.analyse("compare", tracks=ids)
    link = owner.share(job)
    archive = zipfile.ZipFile(io.BytesIO(body_of(stranger.browser.get(link + "result.zip"))))
    page = stranger.browser.get(link).text
    assert "Are the samples sound?" in page and "Is this difference real?" in page
    for text in (page, *(archive.read(name).decode() for name in archive.namelist())):
        # The order of the rows would tell the groups as well as a column does.
        named = list(dict.fromkeys(re.findall(r"donor_\w", text)))
        assert named == sorted(named)
    assert b"donor_u\till" in body_of(stranger.browser.get(owner.share(job, values=True) + "tables/samples.tsv"))
