import gzip
import io
import json
import re

import pybigtools
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from epigraph_web.jobs.models import Job
from tests.support.people import body_of, work


def stored(folder):
    return len([*(folder / "store").iterdir(), *(folder / "uploads").iterdir()])


def test_an_upload_is_described_as_inspect_describes_it(owner, files, cli):
    state = owner.upload(files[0], genome="hg19", gaps="zero")
    assert state.items() >= json.loads(cli("inspect", f"{files[0]}::gaps=zero", "--genome", "hg19")).items()
    assert "Where it lies" in owner.browser.get(f"/library/{state['id']}/").text
    assert state["id"] in owner.browser.get("/library/?search=FIRST hg19").text
    assert state["id"] not in owner.browser.get("/library/?search=second").text
    assert [track["id"] for track in owner.call("get", "attributes?search=FIRST hg19")] == [state["id"]]


def test_a_failed_import_keeps_the_file_for_other_options(owner, tmp_path, folder):
    (path := tmp_path / "ratios.tsv").write_text("chrom\tstart\tend\tvalue\nchr1\t0\t10\t1,234\n")
    state = owner.upload(path)
    assert (state["status"], stored(folder)) == ("failed", 1)
    assert "ratios.tsv" in state["error"] and "decimal=comma" in owner.browser.get(f"/library/{state['id']}/").text
    owner.browser.post(f"/library/{state['id']}/read/", {"decimal": "comma"})
    work()
    assert body_of(owner.ask("get", f"attributes/{state['id']}/values.bedGraph")) == b"chr1\t0\t10\t1.234\n"


def test_results_outlive_rereading_renaming_and_deleting_and_then_the_disk_is_freed(owner, tracks, folder):
    job = owner.analyse("correlate", tracks=tracks)
    locus = f"/jobs/{job.id}/?locus=chr1:1-5000"

    def figures():
        """Without the list of the library's tracks, which does change."""
        sections = owner.browser.get(locus).text.partition('class="sections"')[2]
        return re.sub(r'\s*<select name="add".*?</select>', "", sections, flags=re.S)

    before = figures()
    owner.call("post", f"attributes/{tracks[0]}/read", {"average": 5})
    work()
    assert owner.call("patch", f"attributes/{tracks[0]}", {"name": "renamed"})["rows"] == 80
    assert job.title in owner.browser.get(f"/library/{tracks[1]}/delete/").text
    assert [owner.call("delete", f"attributes/{track}")["held_by"] for track in tracks] == [[str(job.id)]] * 2
    assert figures() == before and "first" in before
    owner.call("delete", f"jobs/{job.id}")
    assert stored(folder) == 0 and not Job.objects.exists()


def test_a_file_with_several_measurements_becomes_several_attributes(owner, tmp_path, folder):
    (path := tmp_path / "a.csv").write_text("chrom,start,end,liver,lung\nchr1,0,10,1,2\nchr1,10,20,3,5\n")
    first = owner.upload(path)
    assert first["undecided"] == ["liver", "lung"] and first["id"] not in owner.browser.get("/library/derive/").text
    owner.call("post", f"attributes/{first['id']}/read", {"column": "*"})
    work()
    ids = owner.call("get", f"attributes/{first['id']}")["ids"]
    assert [owner.call("get", f"attributes/{one}")["name"] for one in ids] == ["liver", "lung"]
    owner.call("delete", f"attributes/{ids[0]}")
    owner.call("post", f"attributes/{ids[1]}/read", {"column": "lung", "gaps": "zero"})
    work()
    assert body_of(owner.ask("get", f"attributes/{ids[1]}/values.bedGraph")) == b"chr1\t0\t10\t2\nchr1\t10\t20\t5\n"
    assert stored(folder) == 2


def test_formulas_and_exports_match_the_command_line(owner, tracks, files, cli):
    text = "where(first > 0, first, second) * 2"
    page = owner.browser.post("/library/derive/", {"name": "mixed", "tracks": tracks, "formula": text})
    work()
    assert text.replace(">", "&gt;") in owner.browser.get(page.url).text
    derived = page.url.split("/")[2]
    assert body_of(owner.ask("get", f"attributes/{derived}/values.bedGraph")).decode() == cli(
        "compute", "--formula", text, "--tracks", *files
    )
    assert (
        "no track is named so"
        in owner.ask("post", "attributes/compute", {"name": "x", "tracks": tracks, "formula": "third"}).json()["error"]
    )
    files_made = {}
    for form in ("bedgraph", "bigwig"):
        job = owner.browser.post(f"/library/{tracks[0]}/export/", {"format": form, "bin_size": "1 kb"}).url
        work()
        files_made[form] = body_of(
            owner.browser.get(f"{job}files/{owner.call('get', job.strip('/'))['summary']['file']}")
        )
    assert files_made["bedgraph"].decode() == cli("extract", files[0], "--bin-size", 1000)
    means = [float(line.split()[3]) for line in files_made["bedgraph"].splitlines()]
    assert [row[2] for row in pybigtools.open(io.BytesIO(files_made["bigwig"])).records("chr1")] == pytest.approx(means)


def test_dna_is_stored_once_for_all_its_measures(owner, tmp_path, folder):
    (path := tmp_path / "dna.fa").write_text(">chr1\nACGTACGG\n")
    dna = owner.upload(path)["id"]
    copy = owner.browser.post(f"/library/{dna}/edit/", {"name": "CpG", "measure": "pattern:CG", "copy": ""}).url.split(
        "/"
    )[2]
    assert [owner.call("get", f"attributes/{one}")["measure"] for one in (dna, copy)] == ["gc", "pattern:CG"]
    assert stored(folder) == 2
    assert "IUPAC" in owner.ask("patch", f"attributes/{dna}", {"measure": "pattern:!"}).json()["error"]


def test_the_preview_says_once_that_it_reads_regions(owner):
    form = {"file": SimpleUploadedFile("a.bed", b"chr1\t0\t5\n"), "whole": "true"}
    assert owner.browser.post("/library/preview/", form).text.lower().count("read as regions") == 1


def test_the_preview_reads_a_cut_off_head_with_the_chosen_options(owner):
    content = gzip.compress("".join(f"chr1,{i * 10 + 1},{i * 10 + 10},{i % 977},7.5\n" for i in range(90_000)).encode())
    form = {"file": SimpleUploadedFile("a.csv.gz", content[:20_000]), "base": 1, "column": 5}
    cells = owner.browser.post("/library/preview/", form).text.replace(' class="numeric"', "")
    assert "<td>chr1</td><td>0</td><td>10</td><td>7.5</td>" in cells


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"overlap": 2}, "overlap: use 0.95 or less"),
        ({"binsize": 5}, "binsize: there is no such option"),
        ({"chromosomes": ["a\0"]}, "not text"),
        ({"bin_size": 5, "regions": "x"}, "either bin_size or regions"),
    ],
)
def test_wrong_parameters_are_explained(owner, tracks, params, message):
    assert message in owner.ask("post", "analyses/correlate", {"tracks": tracks, **params}).json()["error"]
    if "overlap" in params:
        assert (
            message.removeprefix("overlap") in owner.browser.post("/new/correlate/", {"tracks": tracks, **params}).text
        )


def test_a_queued_job_can_be_cancelled_and_a_failed_one_says_why(owner, tracks):
    cancelled = owner.call("post", "analyses/correlate", {"tracks": tracks})["id"]
    assert owner.call("post", f"jobs/{cancelled}/cancel")["status"] == "cancelled"
    failed = owner.call("post", "analyses/correlate", {"tracks": tracks, "chromosomes": ["chr9"]})["id"]
    work()
    assert owner.call("get", f"jobs/{cancelled}")["status"] == "cancelled"
    assert "No input has a row on chr9" in owner.browser.get(f"/jobs/{failed}/").text
