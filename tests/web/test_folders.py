"""Tracks from the lab's storage, and the ways out of it that must stay shut."""

import os
import shutil

import pytest

from attributes.errors import InputError
from epigraph_web.jobs.quota import used_by
from epigraph_web.library.models import Version
from epigraph_web.storage import Storage
from tests.support.people import work

ROWS = "chr1\t0\t100\t1.5\nchr1\t100\t200\t2\n"


@pytest.fixture
def runs(tmp_path, settings):
    for name in ("runs/one/a.bedGraph", "runs/two/a.bedGraph", "runs/b.bedGraph", "runs/.hidden", "runs2/a.bedGraph"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(ROWS)
    settings.STORAGE = Storage.named([f"Runs={tmp_path / 'runs'}"], settings.DATA.root)
    return tmp_path / "runs"


def added(person, **body):
    ids = person.call("post", "folders/add", body)["ids"]
    work()
    return [person.call("get", f"attributes/{id}") for id in ids]


def test_a_folder_is_added_once_and_stays_where_it_is(owner, runs, folder, settings):
    (runs / "one" / "a.bam.bai").touch()
    (runs / "one" / "circle").symlink_to(runs)
    settings.UPLOAD_BYTES = 1
    tracks = added(owner, paths=["Runs"], reading={"genome": "hg19"})
    assert [(each["name"], each["rows"], each["genome"]) for each in tracks] == [
        (name, 2, "hg19") for name in ("b", "one_a", "two_a")
    ]
    assert added(owner, paths=["Runs/"], reading={"genome": "hg19"}) == tracks
    assert not list((folder / "uploads").iterdir())
    assert used_by(owner.user) == sum(Version.objects.values_list("size", flat=True))
    address = f"attributes/{tracks[0]['id']}"
    (runs / "b.bedGraph").write_text(ROWS[:15])
    owner.call("post", f"{address}/read", {})
    work()
    assert "has changed" in owner.call("get", address)["error"] and owner.call("get", address)["rows"] == 2
    owner.call("delete", address)
    assert (runs / "b.bedGraph").exists()


def test_a_folders_notes_are_passed_over_and_named_unless_they_are_asked_for(owner, runs):
    prose = "Run 12 of the knock-outs.\n\nLanes 1 and 2 were pooled, and trimmed to 50 bases.\nAsk the facility.\n"
    notes = {"NOTES": prose, "protocol.txt": prose, "README.md": "| a | b |\n", "report.pdf": "%PDF-1.4"}
    tracks = {
        "peaks": ROWS,
        "spaces.txt": "# made by hand on a rainy day\nchr1 0 100 a gene of note\nchr1 100 200 the gene beside it\n",
        "dna.txt": ">chr1 the first of them\nACGT\n",
    }
    for name, text in (notes | tracks).items():
        (runs / "one" / name).write_text(text)
    answer = owner.call("post", "folders/add", {"paths": ["Runs/one"]})
    assert answer["notes"] == [f"Passed over, as notes and not tracks: {', '.join(notes)}.", "Added 4 files."]
    assert owner.call("post", "folders/add", {"paths": ["Runs/one/NOTES"]})["notes"] == ["Added 1 file."]


def test_a_sheet_on_the_page_adds_its_files_with_their_fields(owner, runs):
    rows = f"sample,mark,file\nliver,H3K27ac,a.bedGraph\nlung,CTCF,{runs}/b.bedGraph\nskin,CTCF,../two/a.bedGraph\n"
    (runs / "one" / "samples.csv").write_text(rows)
    assert owner.submit("/library/folders/?path=Runs/one", sample_sheet="Runs/one/samples.csv").status_code == 302
    found = {(each["sample"], each["fields"]["mark"], each["status"]) for each in owner.call("get", "attributes")}
    assert found == {("liver", "H3K27ac", "done"), ("lung", "CTCF", "done"), ("skin", "CTCF", "done")}
    for cell in ("../../runs2/a.bedGraph", f"{runs}2/a.bedGraph"):
        (runs / "one" / "samples.csv").write_text(f"sample,file\nx,{cell}\n")
        assert "no file" in owner.ask("post", "folders/add", {"sheet": "Runs/one/samples.csv"}).json()["error"]


def test_no_path_or_link_leads_outside(owner, runs, folder, settings):
    links = {"in": "one/a.bedGraph", "out": "../runs2/a.bedGraph", "up": "..", "shy": ".hidden", "self": "self"}
    for name, target in links.items():
        (runs / name).symlink_to(target)
    os.mkfifo(runs / "pipe")
    listed = [each["path"] for each in owner.call("get", "folders?path=Runs")]
    assert listed == ["Runs/one", "Runs/two", "Runs/b.bedGraph", "Runs/in"]
    assert added(owner, paths=["Runs/in"])[0]["rows"] == 2
    steps = ["out", "up/runs2/a.bedGraph", "../runs2/a.bedGraph", f"{runs}2/a.bedGraph", "shy", ".hidden", "self"]
    for path in [*(f"Runs/{step}" for step in [*steps, "pipe", "a" * 5000]), f"{runs}2/a.bedGraph", ".."]:
        assert "There is no" in owner.ask("post", "folders/add", {"paths": [path]}).json()["error"]
    assert owner.browser.get("/library/folders/?path=Runs/up").status_code == 400
    settings.STORAGE = Storage.named([f"All={folder.parent}"], folder)
    assert "There is no" in owner.ask("post", "folders/add", {"paths": [f"All/{folder.name}/secret_key"]}).text


def test_a_link_that_is_swapped_in_later_leads_nowhere(owner, runs, settings, monkeypatch):
    def swap(name):
        shutil.rmtree(runs / name)
        (runs / name).symlink_to("../runs2")

    (queued,) = owner.call("post", "folders/add", {"paths": ["Runs/one/a.bedGraph"]})["ids"]
    swap("one")
    work()
    assert "There is no" in owner.call("get", f"attributes/{queued}")["error"]

    check = Storage.steps_to
    monkeypatch.setattr(Storage, "steps_to", lambda *given: (check(*given), swap("two"))[0])
    with pytest.raises(InputError, match="There is no"):
        settings.STORAGE.item("Runs/two/a.bedGraph")


def test_folders_need_whole_paths_and_names_of_their_own(tmp_path):
    assert Storage.named(["/mnt/a=b", " Core = /mnt/x", ""], tmp_path).roots == {"a=b": "/mnt/a=b", "Core": "/mnt/x"}
    for wrong in (["runs"], ["A=runs"], ["/a/runs", "/b/runs"], ["/"]):
        with pytest.raises(InputError, match="EPIGRAPH_FOLDERS"):
            Storage.named(wrong, tmp_path)


def test_the_page_adds_files_to_a_project(owner, runs):
    project = owner.call("post", "projects", {"name": "Liver"})["id"]
    owner.submit("/library/folders/", paths="Runs/b.bedGraph", project=project)
    assert added(owner, paths=["Runs/b.bedGraph"])[0]["id"] in owner.browser.get(f"/projects/{project}/").text
