"""The tutorial's experiment: its commands find what was planted, and the numbers that it quotes."""

import shlex

import polars as pl
import pytest

import epigraph
from tests.test_docs import ROOT, commands_in

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def bed(path):
    return pl.read_csv(path, separator="\t", has_header=False, comment_prefix="#").select(
        chrom=pl.nth(0), start=pl.nth(1), end=pl.nth(2)
    )


def touching(rows, others):
    pairs = rows.join(others, "chrom").filter(
        pl.col("start") < pl.col("end_right"), pl.col("end") > pl.col("start_right")
    )
    return pairs.n_unique(["chrom", "start"])


def verdicts(result):
    rows = result.tables["features"].select("feature", "verdict").iter_rows()
    return {name.removeprefix("simulated_factor_"): verdict for name, verdict in rows}


@pytest.mark.slow
def test_the_tutorial_finds_what_was_planted(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands_in(TUTORIAL.partition("## Working with single tracks")[0], "sh"):
        cli(*words)
    checked, changed, drawn, gained, lost = map(epigraph.open_result, ("checked", "changed", "drawn", "gained", "lost"))
    assert checked.headline.startswith("Tracks of one condition agree best")

    for side in ("gained", "lost"):
        called, planted = bed(f"changed/{side}.bed"), bed(f"demo/experiment/truth_{side}.bed")
        assert touching(planted, called) == planted.height and touching(called, planted) >= 0.95 * called.height
    assert "{} regions are higher in KO and {} in WT".format(*changed.summary["higher"]) in TUTORIAL

    means = drawn.tables["sites"].group_by("group").agg(ratio=pl.col("mean KO").mean() / pl.col("mean WT").mean())
    ratios = dict(means.iter_rows())
    assert ratios["gained"] > 2 and ratios["lost"] < 0.5

    assert verdicts(gained) == {"A": "higher", "B": "explained by matching", "C": "no clear difference"}
    assert verdicts(lost) == {"A": "no clear difference", "B": "explained by matching", "C": "no clear difference"}
    promoters = [result.tables["context"].filter(context="promoter")["regions"].item() for result in (gained, lost)]
    assert promoters[0] == 0 and promoters[1] > 0.95


@pytest.mark.slow
def test_simulate_replaces_its_own_files_and_prints_commands_that_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("simulate", "--out", "my demo")
    printed = cli("simulate", "--out", "my demo", "--seed", 1).partition("An example of each")[0]
    said = [cli(*shlex.split(line)[1:]) for line in printed.splitlines() if line.startswith("epigraph ")]
    assert len(said) == 4 and "more often overlap simulated_factor_A" in said[-1]
    (tmp_path / "my demo/experiment/tracks/mine.bed").touch()
    assert "mine.bed" in cli("simulate", "--out", "my demo", fails=True)
