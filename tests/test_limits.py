"""Work that cannot fit is refused at once, and many inputs need few open files."""

import os
import re
import resource
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import psutil
import pytest

from attributes import store
from attributes.options import ReadOptions
from attributes.read import read
from tests.support.running import write_rows
from tests.support.services import EPIGRAPH

ROOT = Path(__file__).parent.parent


def limited(words, folder, **limits):
    def restrict():
        for name, limit in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))

    return subprocess.run([EPIGRAPH, *words], cwd=folder, preexec_fn=restrict, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on the address space")
@pytest.mark.parametrize(
    "words",
    [
        "correlate --tracks a.bed b.bed",
        "regress --target a.bed --features b.bed",
        "predict --target a.bed --features b.bed",
        "segment --signal a.bed --positive b.bed --labelled all",
        "suggest --signal a.bed",
        "discover --tracks a.bed b.bed",
        "compute --formula a+b --tracks a.bed b.bed",
    ],
    ids=lambda words: words.split()[0],
)
def test_too_many_bins_are_refused_by_their_size(tmp_path, words):
    for name, shift in (("a", 0), ("b", 100)):
        rows = [(f"chr{c}", 10**6 * i + shift, 10**6 * i + 500, "p", i + c) for c in range(1, 23) for i in range(1, 40)]
        write_rows(tmp_path / f"{name}.bed", rows)
    done = limited([*words.split(), "--genome", "hg19", "--bin-size", "10", "--out", "out"], tmp_path, AS=6 * 2**30)
    assert done.returncode == 2 and re.fullmatch(
        r"epigraph: bin_size: [\d,]+ bins of 10 bases are too many.*\n", done.stderr
    )


def test_small_bins_over_little_data_are_not_refused(cli, tmp_path):
    paths = [
        write_rows(tmp_path / f"{n}.bedGraph", [("chr1", i * 9, i * 9 + 9, i**n % 5) for i in range(50)])
        for n in (1, 2)
    ]
    assert "450 bins" in cli(
        "correlate", "--tracks", *paths, "--genome", "hg19", "--bin-size", 1, "--out", tmp_path / "out"
    )


@pytest.mark.parametrize(("words", "count"), [("integrate --segmentations", 2001), ("discover --tracks", 201)])
def test_too_many_files_are_refused_before_any_is_read(cli, tmp_path, words, count):
    for number in range(count):
        (tmp_path / f"file{number}.bed").write_text("not a track")
    assert f"{count:,}" in cli(*words.split(), *tmp_path.glob("*.bed"), "--out", tmp_path / "out", fails=True)


def test_hundreds_of_imported_samples_need_few_open_files(tmp_path):
    (states,) = read(
        write_rows(tmp_path / "s.bed", [("chr1", i * 200, i * 200 + 200, f"{i % 3}_S") for i in range(30)]),
        ReadOptions(),
    )
    for number in range(340):
        store.save(states, tmp_path / f"sample{number}")
    done = limited(["integrate", "--segmentations", *tmp_path.glob("sample*"), "--out", "out"], tmp_path, NOFILE=128)
    assert "The 340 samples never differ" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "settings", [{}, {"WORKER_SLOTS": "8"}, {"JOB_MEMORY_GB": str(psutil.virtual_memory().total / 2**31)}]
)
def test_a_worker_s_slots_together_fit_the_machine(tmp_path, settings):
    environment = os.environ | {
        f"EPIGRAPH_{name}": value for name, value in (settings | {"DATA": str(tmp_path)}).items()
    }
    code = "from epigraph_web.settings import *; print(WORKER_SLOTS * JOB_BYTES)"
    assert (
        0 < int(subprocess.check_output([sys.executable, "-c", code], env=environment)) < psutil.virtual_memory().total
    )


def test_every_imported_library_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    source = "\n".join(path.read_text() for package in packages for path in (ROOT / package).rglob("*.py"))
    imported = (
        set(re.findall(r"(?m)^ *(?:from (?=\S+ import )|import )(\w+)", source))
        - sys.stdlib_module_names
        - set(packages)
    )
    extras = [
        line for name, lines in project["project"]["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["project"]["dependencies"] + extras}
    providers = packages_distributions()
    assert [
        name for name in imported if not declared & {one.lower().replace("_", "-") for one in providers[name]}
    ] == []
