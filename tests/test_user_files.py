"""We delete or replace only what we wrote for the same purpose, and never an input."""

import os
import subprocess

import pytest

from analysis.engine import runner
from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from tests.support.running import write_rows
from tests.support.services import EPIGRAPH

ROWS = [("chr1", i * 100, i * 100 + 100, i * i % 7) for i in range(300)]


def snapshot(folder):
    return {path: (path.is_file() and path.read_bytes(), path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


@pytest.fixture
def refused(cli, tmp_path, monkeypatch):
    """Runs a command that must fail before any analysis starts, and change no file."""

    def run(*words):
        before = snapshot(tmp_path)
        with monkeypatch.context() as patched:
            patched.setattr(runner, "run", lambda *_: pytest.fail("the work began"))
            message = cli(*words, fails=True)
        assert snapshot(tmp_path) == before
        return message

    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "a.bedGraph", ROWS)
    write_rows(tmp_path / "b.bedGraph", [(*row[:3], row[3] + row[1] % 3) for row in ROWS])
    return run


def test_a_folder_with_other_files_is_not_adopted_for_a_site(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp" / "notes.txt").write_text("mine")
    tmp_path.chmod(0o755)
    before = snapshot(tmp_path)
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    done = subprocess.run(
        [EPIGRAPH, "list", "--data", "."], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 2 and "holds other files" in done.stderr
    assert snapshot(tmp_path) == before


def test_a_file_is_never_written_over_an_input(refused, cli, tmp_path):
    (tmp_path / "link.bedGraph").symlink_to("a.bedGraph")
    (tmp_path / "my.sizes").write_text("chr1\t40000\n")
    cli("import", "a.bedGraph", "--out", "stored")
    (tmp_path / "way").symlink_to("stored")
    for words in (
        "extract stored --out way/values.npy",
        "import way::average=5 --out stored",
        "extract way/../a.bedGraph --out a.bedGraph",
        "extract a.bedGraph --bin-size 1kb --out a.bedGraph",
        "extract a.bedGraph::gaps=zero --out link.bedGraph",
        "extract a.bedGraph --regions b.bedGraph --out ./b.bedGraph",
        "extract a.bedGraph --genome my.sizes --out my.sizes",
        "extract stored --out stored/values.npy",
        "compute --formula a+b --tracks a.bedGraph b.bedGraph --out b.bedGraph",
        "import stored::average=5 --out stored",
    ):
        assert "would replace the input" in refused(*words.split()), words
    assert "not a bedGraph or bigWig" in refused("extract", "a.bedGraph", "--out", "my.sizes")
    for name in ("out.bedGraph", "out.gz", "out.bw") * 2:
        cli("extract", "a.bedGraph", "--out", name)


def test_a_result_replaces_only_one_of_its_own_kind_that_it_does_not_read(refused, cli, tmp_path):
    _, params = write_demo(all_kinds()["segment"], tmp_path)
    signal = ["--signal", params["signal"], "--out", "res"]
    cli("segment", *signal, "--positive", params["positive"], "--labelled", params["labelled"])
    assert "holds a result of segment" in refused("suggest", *signal)
    assert "would replace the input" in refused("segment", *signal, "--trained", "res/model.json")
    assert "would replace the input" in refused("segment", *signal, "--negative", "res/segments.bed::name=x")
    (tmp_path / "res" / "notes.txt").write_text("mine")
    cli("segment", *signal, "--positive", params["positive"], "--labelled", "all")
    assert (tmp_path / "res" / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "content"),
    [("report.json", text) for text in ("[1, 2]", "<xml/>", '{"tool": "fastp"}')] + [("regions.bed", "chr1\t1\t2\n")],
)
def test_another_program_s_files_are_refused_before_the_work(refused, tmp_path, name, content):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text(content)
    assert f"holds a {name} that is not from" in refused(
        "correlate", "--tracks", "a.bedGraph", "b.bedGraph", "--out", "out"
    )


def test_importing_again_spares_what_was_put_into_an_attribute_s_folder(refused, cli, tmp_path):
    (tmp_path / "two.csv").write_text("chrom,start,end,liver,lung\nchr1,0,10,1,2\nchr1,10,20,3,5\n")
    for _ in range(2):
        cli("import", "two.csv::column=*", "--out", "two")
    (tmp_path / "two" / "liver" / "notes.txt").write_text("mine")
    assert "notes.txt" in refused("import", "two.csv::column=*", "--out", "two")
