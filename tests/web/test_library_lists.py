"""The library's list: its filters, what it does to many tracks, and whether what it says is true."""

import io
import re
import zipfile
from html import unescape
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from epigraph_web.jobs.models import Job
from epigraph_web.labels import as_seen, told_apart
from epigraph_web.library.catalogue import catalogue
from epigraph_web.library.models import Entry
from tests.support.crowd import PAGES, fill
from tests.support.people import body_of, fields_of
from tests.support.running import write_rows

slow = pytest.mark.slow
WORDS = st.sampled_from(["", "a", "a ", "b", "a · b"])


def listed(person, query=""):
    page = person.browser.get(f"/library/?{query}").text
    return [unescape(name) for name in re.findall(r'<td class="name"><a [^>]*>([^<]*)', page)]


def selecting(action, tracks, back="search=s"):
    return "/library/selected/?" + urlencode({"do": action, "track": tracks, "back": back}, doseq=True)


@given(st.lists(st.tuples(WORDS, WORDS, WORDS), max_size=8))
def test_no_two_labels_look_the_same(rows):
    things = {f"{number:08}": row for number, row in enumerate(rows)}
    labels = told_apart({key: row[0] for key, row in things.items()}, lambda key: list(things[key][1:]))
    assert len(set(map(as_seen, labels.values()))) == len(rows)
    assert all(labels[key].startswith(row[0]) for key, row in things.items())


def test_namesakes_are_told_apart_by_what_differs(owner, files):
    ids = [owner.upload(files[0], **{"field.replicate": number, "field.mark": "CTCF"})["id"] for number in (1, 2, 2)]
    labels = {track.id: track.label for track in catalogue(owner.user)}
    assert labels[ids[0]] == "first (signal) · replicate 1" and len(set(labels.values())) == 3
    assert all(label in owner.browser.get("/new/correlate/").text for label in labels.values())


def test_the_number_of_queries_does_not_grow_with_the_lists(owner):
    counts = []
    for number in (3, 120):
        project = fill(owner.user, number)
        counts.append({})
        for name, address in PAGES.items():
            with CaptureQueriesContext(connection) as queries:
                assert owner.browser.get(address.format(project=project.id)).status_code == 200
            counts[-1][name] = len(queries)
    assert all(max(count.values()) <= 14 for count in counts), counts
    assert all(counts[1][name] <= counts[0][name] + 3 for name in PAGES), counts  # An empty page fetches no owners.


@slow
def test_every_field_type_and_gap_meaning_is_shown_and_filters(owner, files, tmp_path):
    owner.upload(files[0], name="Äb", sample="liver", **{"field.mark": "H3K4me3", "field.batch": "<1>"})
    owner.upload(files[1], name="b", gaps="zero", genome="hg19", **{"field.mark": "H3K4me"})
    owner.upload(write_rows(tmp_path / "c.bed", [("chr1", 0, 900)]))
    page = owner.browser.get("/library/").text
    assert all(f">{title}</a></th>" in page for title in ("Sample", "Mark", "Batch", "Type", "Gaps are"))
    assert "<td>&lt;1&gt;</td>" in page and "<1>" not in page
    expected = {
        "sort=-name": ["Äb", "c", "b"],
        "field.mark=H3K4me": ["b"],
        "field.mark=(not set)": ["c"],
        "field.batch=<1>&field.sample=liver": ["Äb"],
        "gaps=missing": ["Äb"],
        "type=regions": ["c"],
        "genome=hg19&gaps=zero": ["b"],
        "search=äB LIV": ["Äb"],
        "search=b (signal, hg19)": ["b"],
        "field.unknown=1": [],
    }
    assert {query: listed(owner, query) for query in expected} == expected


@slow
def test_many_are_edited_all_or_none_and_the_filter_stays(owner, other, tracks, files, tmp_path):
    owner.call("patch", f"attributes/{tracks[0]}", {"sample": "liver", "fields": {"mark": "A", "batch": "1"}})
    other.call("patch", f"attributes/{(theirs := other.upload(files[0], name='theirs')['id'])}", {"offered": True})
    address = selecting("edit", [*tracks, theirs])
    assert "another user’s: theirs" in owner.browser.get(address).text
    changes = {"field.mark": "B", "clear": "batch", "new_field": "Cell type", "new_value": "K562", "gaps": "zero"}
    assert owner.submit(address, **changes, tracks=" ".join([*tracks, theirs])).url == "/library/?search=s"
    states = [owner.call("get", f"attributes/{track}") for track in (*tracks, theirs)]
    wanted = {"mark": "B", "cell_type": "K562"}
    assert [(s["sample"], s["fields"], s["gaps"]) for s in states] == [
        ("liver", wanted, "zero"),
        (None, wanted, "zero"),
        (None, {}, "missing"),
    ]
    regions = owner.upload(write_rows(tmp_path / "z.bed", [("chr1", 0, 900)]))["id"]
    answer = owner.submit(selecting("edit", [*tracks, regions]), type="signal", **{"field.mark": "C"})
    assert answer.status_code == 400 and "z has no numbers" in answer.text and 'value="C"' in answer.text
    assert listed(owner, "field.mark=C") == []


@slow
def test_many_are_read_again_and_each_keeps_what_was_not_changed(owner, tmp_path):
    (path := tmp_path / "a.csv").write_text("chrom,start,end,liver,lung\nchr1,10,20,1,2\nchr1,30,40,3,5\n")
    ids = [
        owner.upload(path, column="liver", base=0, genome="hg19", sample="kept", gaps="zero")["id"],
        owner.upload(path, column="lung", base=1, gaps="zero")["id"],
    ]
    assert owner.submit(selecting("read", ids), average=2, gaps="missing").url == "/library/?search=s"
    values = [body_of(owner.ask("get", f"attributes/{one}/values.bedGraph")) for one in ids]
    assert values == [b"chr1\t10\t40\t2\n", b"chr1\t9\t40\t3.5\n"]
    states = [owner.call("get", f"attributes/{one}") for one in ids]
    assert [(s["genome"], s["sample"], s["gaps"]) for s in states] == [
        ("hg19", "kept", "missing"),
        (None, None, "missing"),
    ]
    owner.submit(selecting("read", ids), genome="hg38", average="")
    assert [(each.genome, each.rows) for each in catalogue(owner.user)] == [("hg38", 2)] * 2


@slow
def test_many_are_downloaded_and_deleted(owner, other, tracks, files, folder):
    twin = owner.upload(files[1], name="First", **{"field.mark": "=1+1"})["id"]

    def unpacked(person, form):
        answer = person.browser.get(selecting("download", [tracks[0], twin]) + f"&as={form}")
        archive = zipfile.ZipFile(io.BytesIO(body_of(answer)))
        return {name: archive.read(name) for name in archive.namelist()}

    held = unpacked(owner, "values")
    assert held["First.bedGraph"] == body_of(owner.ask("get", f"attributes/{twin}/values.bedGraph"))
    assert held["2/first.bedGraph"] == body_of(owner.ask("get", f"attributes/{tracks[0]}/values.bedGraph"))
    assert held["tracks.tsv"].decode().splitlines()[1] == "First.bedGraph\tFirst\tsignal\tmissing\t\t'=1+1"
    assert unpacked(owner, "files")["second.bedGraph"] == files[1].read_bytes()
    owner.call("patch", f"attributes/{twin}", {"offered": True})
    assert list(unpacked(other, "values")) == ["tracks.tsv", "First.bedGraph"]
    assert not other.browser.get(selecting("download", [twin]) + "&as=files").streaming
    other.browser.post(selecting("delete", []), {"tracks": twin})

    address = "/library/selected/?do=delete&all=on&back=genome%3Dhg19"
    shown = fields_of(owner.browser.get(address).text)
    owner.upload(files[0], name="meanwhile", genome="hg19")
    assert owner.browser.post(address, shown).url == "/library/?genome=hg19"
    assert listed(owner) == ["meanwhile", "First"] and len([*(folder / "store").iterdir()]) == 2


@slow
def test_a_failed_formula_is_kept_for_editing(owner, tracks):
    recipe = {"name": "ratio", "tracks": tracks, "formula": "first / distance(second)"}
    page = owner.submit("/library/derive/", **recipe).url
    assert Entry.objects.get(name="ratio").state == "failed" and recipe["formula"] in owner.browser.get(page).text
    form = re.search(r'href="([^"]*)">Edit the formula', owner.browser.get(page).text)[1]
    shown = fields_of(owner.browser.get(form).text)
    assert (shown["formula"], shown["tracks"]) == ([recipe["formula"]], tracks)
    owner.submit(page, "edit/", sample="liver")
    assert owner.submit(form, formula="first - second").url == page
    entry = Entry.objects.get(name="ratio")
    assert entry.overrides == {"sample": "liver"}  # and no choice of gaps, which the user did not make
    assert entry.state == "ready" and "first - second" in entry.made_from
    assert Job.objects.filter(kind="derive").count() == 1
    assert owner.submit(form, name="again").url != page


@slow
def test_a_track_that_was_read_again_is_still_used_and_one_whose_reading_failed_is_ready(owner, tracks):
    job = owner.analyse("correlate", tracks=tracks)
    owner.submit(page := f"/library/{tracks[0]}/", "read/", average=2)
    for address in (f"{page}delete/", selecting("delete", tracks[:1])):
        text = owner.browser.get(address).text
        assert job.get_absolute_url() in text and "No result uses" not in text
    owner.submit(page, "read/", column=9)
    assert owner.call("get", f"attributes/{tracks[0]}").items() >= {"status": "failed", "usable": True}.items()
    assert "failed" not in owner.browser.get("/library/").text and "ready to use" in owner.browser.get(page).text
    owner.submit(page, "keep/")
    assert owner.call("get", f"attributes/{tracks[0]}").items() >= {"status": "done", "rows": 200}.items()


@slow
def test_the_page_the_list_and_the_values_agree_on_the_gaps(owner, tmp_path):
    rows = [("chr1", i * 100, i * 100 + 50, i % 90 + 1) for i in range(300)]
    track = owner.upload(write_rows(tmp_path / "a.narrowPeak", [(*r[:3], ".", 0, ".", r[3], -1, -1, 9) for r in rows]))
    assert track["gaps"] == "zero"
    for change, gaps in (({"type": "methylation"}, "missing"), ({"gaps": "zero"}, "zero")):
        assert owner.call("patch", f"attributes/{track['id']}", change)["gaps"] == gaps
        page = owner.browser.get(f"/library/{track['id']}/").text
        assert set(re.findall(r"Gaps are(?:</dt><dd>| )(missing|zero)", page)) == {gaps}
        assert listed(owner, f"gaps={gaps}&type=methylation") == ["a"] and Entry.objects.get().opened().gaps == gaps


def test_a_haplotype_is_not_said_to_be_foreign_to_its_assembly(cli, tmp_path):
    path = write_rows(tmp_path / "a.bed", [("chr1", 0, 900), ("chr6_apd_hap1", 0, 900)])
    printed = cli("inspect", path, "--genome", "hg19")
    assert "chr6_apd_hap1" in printed and "not in hg19" not in printed and "alternate haplotypes" in printed


@slow
def test_a_link_s_reader_is_not_told_that_there_are_no_genes_when_they_are_private(owner, stranger, tracks, tmp_path):
    genes = owner.upload(write_rows(tmp_path / "genes.bed", [("chr1", 100, 900, "MINE")]), genome="hg19")["id"]
    link = owner.share(owner.analyse("correlate", tracks=tracks, annotation=genes))
    pages = [stranger.browser.get(f"{link}?locus={name}").text for name in ("MINE", "OTHER")]
    assert all("a name that is shared with you" in page and "none are installed" not in page for page in pages)


def test_a_numbered_field_is_searched_and_sorted_by_its_number(owner, files):
    for number in (10, 2, 1):
        owner.upload(files[0], name=f"t{number}", **{"field.mark": "H3K27ac", "field.replicate": number})
    assert listed(owner, "search=replicate 2") == ["t2"]
    assert listed(owner, urlencode({"search": "mark = H3K27ac, replicate=1"})) == ["t1"]
    assert listed(owner, "sort=field.replicate") == listed(owner, "sort=name") == ["t1", "t2", "t10"]
