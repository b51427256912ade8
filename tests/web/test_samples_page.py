"""Samples, types and reads on the site."""

import json
import zlib
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from epigraph_web.library.models import Entry
from tests.support.people import body_of, fields_of, work
from tests.support.running import write_rows

NAMES = ["K562_CTCF_rep1", "K562_CTCF_rep2", "genes"]


@pytest.fixture
def ids(owner, tmp_path):
    rows = [("chr1", 0, 10, 1.5), ("chr1", 10, 20, 0)]
    return [owner.upload(write_rows(tmp_path / f"{name}.bedGraph", rows))["id"] for name in NAMES]


def known(owner, ids):
    states = (owner.call("get", f"attributes/{one}") for one in ids)
    return [(state["name"], state["sample"], state["fields"]) for state in states]


def test_the_grid_proposes_from_names_and_keeps_corrections(owner, ids):
    def grid():
        page = owner.browser.get("/library/samples/").text
        return fields_of(page.partition("Apply the sheet")[2]), "proposed from" in page

    form, has_proposals = grid()
    assert has_proposals and known(owner, ids)[0] == (NAMES[0], None, {})
    owner.browser.post("/library/samples/", form)
    form, has_proposals = grid()
    assert not has_proposals
    edited = form | {"column": [*form["column"][:-1], "Day"], f"cells-{ids[0]}": ["K562", "<b>RAD21", "1", "", "", "3"]}
    owner.browser.post("/library/samples/", edited)
    owner.browser.post("/library/samples/", form)  # from an older tab
    assert known(owner, ids) == [
        (NAMES[0], "K562", {"mark": "<b>RAD21", "replicate": "1", "day": "3"}),
        (NAMES[1], "K562", {"mark": "CTCF", "replicate": "2"}),
        (NAMES[2], None, {}),
    ]
    form_page = owner.browser.get("/new/correlate/").text
    assert ">sample = K562</option>" in form_page
    picked = owner.browser.get("/library/picks/", {"group": "sample = K562"}).json()["tracks"]
    assert {key for key, _ in picked} == set(ids[:2])
    assert "<b>" not in owner.browser.get("/library/samples/").text + owner.browser.get("/library/").text
    assert NAMES[1] not in owner.browser.get("/library/?search=rad21").text


def test_a_sheet_applies_whole_or_not_at_all_and_only_to_ones_own(owner, other, ids, tmp_path):
    text = "sample,file,condition\nwt,bw/K562_CTCF_rep1.bedGraph,WT\nko,K562_CTCF_rep2,KO\n"
    (sheet := tmp_path / "sheet.csv").write_text(text + "x,gone.bw,KO\n")
    assert "row 4: there is no file 'gone.bw'" in owner.send(sheet, "samples").json()["error"]
    assert known(owner, ids)[0] == (NAMES[0], None, {})
    sheet.write_text(text)
    for one in ids:
        owner.call("patch", f"attributes/{one}", {"offered": True})
    assert other.send(sheet, "samples").status_code == 400
    assert owner.send(sheet, "samples").json()["ids"] == ids[:2]
    owner.call("post", f"attributes/{ids[0]}/read", {"gaps": "zero"})
    work()
    assert known(owner, ids[:2]) == [("wt", "wt", {"condition": "WT"}), ("ko", "ko", {"condition": "KO"})]


def test_the_type_is_shown_with_its_reason_and_can_be_corrected(owner, ids):
    address = f"/library/{ids[0]}/"
    assert "floor at zero" in owner.browser.get(address).text
    owner.submit(address, "edit/", type="methylation")
    facts = owner.call("get", f"attributes/{ids[0]}")
    assert (facts["type"], facts["unit"], facts["type_reason"]) == ("methylation", "percent", "you chose that")
    assert "not whole numbers" in owner.ask("patch", f"attributes/{ids[0]}", {"type": "counts"}).json()["error"]


def test_one_click_gives_a_version_1_methylome_its_reads(owner, tmp_path):
    path = write_rows(tmp_path / "a.cov", [("chr1", 5, 5, 75, 3, 1), ("chr1", 9, 9, 100, 1, 0)])
    entry = Entry.objects.get(pk=owner.upload(path, min_coverage=2, genome="hg19")["id"])
    marker = settings.DATA / entry.version.place / "attribute.json"
    earlier = {
        "format_version": 1,
        "nature": "methylation",
        "notes": [],
        "written": ["starts.npy", "ends.npy", "values.npy"],
    }
    marker.write_text(json.dumps(json.loads(marker.read_text()) | earlier))
    entry.version.facts = {key: value for key, value in entry.version.facts.items() if key not in ("type", "has_reads")}
    entry.version.save()
    address = entry.get_absolute_url()
    assert "Read it again to gain them" in owner.browser.get(address).text
    owner.browser.post(address + "read/", {"as_before": ""})
    work()
    assert "gain them" not in owner.browser.get(address).text
    job = owner.call("post", f"attributes/{entry.id}/extract", {"counts": True})["id"]
    work()
    assert body_of(owner.ask("get", f"jobs/{job}/files/a.bedGraph")) == b"chr1\t4\t5\t75\t3\t1\n"


def sheet_with(person, tracks, text):
    """As the upload page sends a sheet that came with these tracks."""
    sent = {"file": SimpleUploadedFile("sheet.csv", text.encode()), "apply": "", "tracks": tracks}
    return person.browser.post("/library/upload/sheet/", sent, headers={"Accept": "application/json"}).json()


def test_a_sheet_in_an_upload_leaves_an_earlier_runs_files_alone(owner, files):
    earlier = [owner.upload(path)["id"] for path in files]
    later = owner.upload(files[0], genome="hg19")["id"]
    answer = sheet_with(owner, [later], "sample,file\nKO,first.bedGraph\nWT,second.bedGraph\n")
    assert "no file 'second.bedGraph' among the files that came with it" in answer["error"]
    assert sheet_with(owner, [later], "sample,file\nKO,first.bedGraph\n") == {"sheet": True}
    assert [Entry.objects.get(pk=key).name for key in (*earlier, later)] == ["first", "second", "KO"]


def test_a_sheet_of_a_tables_columns_leads_to_making_them_tracks(owner, tmp_path):
    (path := tmp_path / "counts.csv").write_text("chrom,start,end,liver,brain\nchr1,0,10,1,2\nchr1,10,20,3,5\n")
    table, sheet = owner.upload(path)["id"], "sample,condition\nliver,KO\nbrain,WT\n"
    assert "Make a track of each column" in sheet_with(owner, [table], sheet)["error"]
    assert 'name="every_column"' in owner.browser.get(f"/library/{table}/").text
    owner.browser.post(f"/library/{table}/read/", {"every_column": ""})
    assert sheet_with(owner, [table], sheet)["early"]
    work()
    assert sheet_with(owner, [table], sheet) == {"sheet": True}
    assert {entry.name: entry.fields["condition"] for entry in Entry.objects.all()} == {"liver": "KO", "brain": "WT"}


def test_a_folder_that_is_uploaded_again_later_keeps_its_described_tracks(owner, files):
    track, content = owner.upload(files[0])["id"], files[0].read_bytes()
    sheet_with(owner, [track], "sample,file,mark\nKO,first.bedGraph,CTCF\n")
    Entry.objects.update(created=timezone.now() - timedelta(days=1))
    about = {"file": files[0].name, "size": len(content), "modified": 0, "crc32": zlib.crc32(content)}
    assert owner.browser.post("/library/upload/parts/", about).json() == {"url": f"/library/{track}/"}
    owner.call("patch", f"attributes/{track}", {"gaps": "zero"})
    assert "url" not in owner.browser.post("/library/upload/parts/", about).json()


def test_a_sheet_that_was_taken_for_a_track_says_where_it_belongs(owner, tmp_path):
    (path := tmp_path / "samples.csv").write_text("sample,file\nKO,first.bedGraph\n")
    failed = owner.upload(path)["id"]
    assert "If it is a sample sheet" in owner.browser.get(f"/library/{failed}/").text
    assert "could not be read: samples.csv" in sheet_with(owner, [failed], path.read_text())["error"]
