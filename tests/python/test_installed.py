"""As users have it: beside their own modules, installed from git, in a notebook and in a pipeline."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import epigraph
from tests.support import needs

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
EXAMPLE = """
import polars as pl

import epigraph


def strongest(frame: pl.DataFrame, site: epigraph.Site) -> pl.DataFrame:
    try:
        result: epigraph.Result = epigraph.correlate({"a": frame, "b": "b.bw"}, genome="hg19", bin_size="10kb")
    except epigraph.InputError:
        result = site.correlate([epigraph.read(frame, gaps="zero"), "b.bw"], method="spearman")
    epigraph.correlate([frame], method="kendall")  # type: ignore[arg-type]
    site.compare(samples="sheet.csv", frd=0.1)  # type: ignore[call-arg]
    return epigraph.open_result(result.save("out")).tables["pairs"]


print(epigraph.__file__, epigraph.extract(pl.DataFrame({"chrom": "1", "start": 0, "end": 5, "value": 2.5})).row(0))
"""


def run(folder, *words, **environment):
    words = list(map(str, words))
    return subprocess.run(words, cwd=folder, env=ENVIRONMENT | environment, text=True, capture_output=True)


@pytest.mark.parametrize("lines", ["import analysis, epigraph", "import epigraph; from analysis import helper"])
def test_a_module_that_cannot_coexist_is_named_in_one_sentence(lines, tmp_path):
    (tmp_path / "analysis.py").write_text("def helper(): pass")
    (tmp_path / "main.py").write_text(lines)
    last = run(tmp_path, sys.executable, "main.py").stderr.splitlines()[-1]
    assert last.startswith(f"ImportError: Rename {tmp_path / 'analysis.py'}, for example to my_analysis")


def test_a_users_worker_module_and_analysis_folder_coexist(tmp_path):
    (tmp_path / "analysis").mkdir()
    (tmp_path / "worker.py").write_text("mine = 1")
    (tmp_path / "main.py").write_text("import epigraph, worker; print(worker.mine, epigraph.compare.__name__)")
    assert run(tmp_path, sys.executable, "main.py").stdout == "1 compare\n"


@pytest.mark.slow
def test_a_copy_from_a_git_url_runs_and_is_typed(tmp_path):
    """Into an environment of its own, which borrows only the dependencies from this one."""
    git, repository, venv = needs.program("git"), tmp_path / "repository", tmp_path / "venv"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    identity = "-c", "user.name=tests", "-c", "user.email=tests@example.org"
    for words in (
        (git, "init", "-q"),
        (git, "add", "."),
        (git, *identity, "commit", "-qm", "All"),
        (BIN / "uv", "venv", "--python", sys.executable, venv),
        (BIN / "uv", "pip", "install", "--no-deps", "--python", venv, f"git+{repository.as_uri()}"),
    ):
        assert (done := run(repository, *words)).returncode == 0, done.stderr
    packages = next(venv.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    (tmp_path / "example.py").write_text(EXAMPLE)
    ran = run(tmp_path, venv / "bin/python", "example.py", PYTHONPATH="")
    assert ran.stdout == f"{packages}/epigraph/__init__.py ('1', 0, 5, 2.5)\n", ran.stderr
    checked = run(
        tmp_path, BIN / "mypy", "--strict", "--python-executable", venv / "bin/python", "example.py", PYTHONPATH=""
    )
    assert checked.returncode == 0, checked.stdout


@pytest.mark.slow
def test_the_notebook_runs_and_draws(tmp_path, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.setenv("PATH", ENVIRONMENT["PATH"])
    notebook = nbformat.read(ROOT / "docs/examples/compare.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    cell = next(cell for cell in notebook.cells if "epigraph.compare(" in cell.source)
    shown = [output.get("data", {}) for output in cell.outputs]
    assert shown[0] == {"text/plain": ""}, "the progress bar is gone"
    assert "treated" in shown[1]["text/html"] and any("application/vnd.plotly.v1+json" in data for data in shown)
    assert [
        output for cell in notebook.cells for output in cell.get("outputs", []) if output.get("name") == "stderr"
    ] == []


@pytest.mark.slow
def test_the_snakefile_runs(cli, tmp_path):
    """Snakemake gets an environment of its own, since it wants other versions of some libraries."""
    cli("simulate", "--out", tmp_path / "demo")
    snakemake = BIN / "uv", "tool", "run", "--python", sys.executable, "--from", "snakemake>=9,<10", "snakemake"
    done = run(tmp_path, *snakemake, "--snakefile", ROOT / "docs/examples/Snakefile", "--cores", 1)
    assert done.returncode == 0, done.stderr
    compared, profiled = (epigraph.open_result(tmp_path / "results" / name) for name in ("compare", "profile"))
    assert profiled.tables["sites"].height == compared.tables["regions"].height > 0
