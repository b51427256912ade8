"""Counts of well under a read per bin, as shallow ChIP has."""

import re

import numpy as np
import polars as pl
import pybigtools
import pytest

from analysis.kinds.segment.tables import strongest_stretches
from attributes.errors import InputError
from tests.analysis.kinds.segment.test_segment import calls, regions, signal, supervised
from tests.support.running import analyse

BINS = 200_000


def counts(seed, depth=1, every=1000):
    active = np.arange(BINS) % every < 20
    values = np.random.default_rng(seed).poisson(depth * np.where(active, 1.5, 0.15)).astype(float)
    starts = np.arange(BINS) * 50
    return pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 50, "value": values, "active": active})


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    return supervised(tmp_path_factory.mktemp("tuned"), counts(0), tuned=True, bin_size=50)


def test_the_strongest_stretch_is_the_best_of_all():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 9, 50)
    runs = [rng.normal(size=length) for length in lengths]
    best = [max(run[a:b].sum() for b in range(len(run) + 1) for a in range(b)) for run in runs]
    assert strongest_stretches(np.concatenate(runs), lengths) == pytest.approx(best)


def test_true_segments_rank_first(tuned):
    segments = tuned.table("segments").collect()
    is_true = ((segments["start"] - 1000) // 50_000 != (segments["end"] - 1) // 50_000).to_numpy()
    assert is_true[:100].all() and not is_true[-10:].all()


def test_posteriors_are_probabilities_although_the_calls_are_tuned(tuned):
    chances = pybigtools.open(str(tuned.file("posterior.bw"))).values("chr1", 0, BINS * 50, fillna=0)[::50]
    active = counts(0)["active"].to_numpy()
    for low, high in ((0, 0.1), (0.1, 0.9), (0.9, 1)):
        here = (chances >= low) & (chances <= high)
        assert active[here].mean() == pytest.approx(chances[here].mean(), abs=0.1)


def test_a_saved_model_refuses_another_depth_but_not_more_sites(tmp_path, tuned):
    def again(rows):
        return analyse(tmp_path, "segment", signal=signal(rows), trained=str(tuned.file("model.json")))

    for depth in (0.4, 2, 4):
        with pytest.raises(InputError, match="on another scale"):
            again(counts(1, depth))
    rows = counts(1, every=100)
    assert calls(again(rows), rows)[rows["active"]].mean() > 0.8


def test_depleted_dna_is_not_bound(tmp_path):
    place = np.arange(BINS) % 1000
    bound, depleted = place < 10, (place > 100) & (place < 300)
    rows = counts(0).with_columns(value=np.random.default_rng(0).normal(4.0 * bound - 4.0 * depleted))
    starts = np.arange(0, BINS * 50, 50_000) + 20_000
    genes = regions(pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 25_000}), "genes")
    for labels in ({"genes": genes, "assay": "binding"}, {"negative": genes}):
        called = calls(analyse(tmp_path, "segment", signal=signal(rows), **labels), rows)
        assert called[bound].mean() > 0.9 and called[depleted].mean() < 0.01


def test_a_few_chosen_negatives_do_not_hide_that_most_calls_are_false(tmp_path):
    """The counts are so shallow that most false calls are far from any true one, as these negatives are."""
    rows = counts(0, depth=0.1)
    few = rows.filter((pl.int_range(pl.len()) % 1000).is_between(500, 539))
    labels = {"positive": regions(rows.filter("active")), "negative": regions(few, "few")}
    result = analyse(tmp_path, "segment", signal=signal(rows), tuned=True, **labels)
    false = 1 - rows["active"].to_numpy()[calls(result, rows)].mean()
    said = re.search(r"(\d+)% of what it calls is not active", result.report["headline"])
    assert result.table("evaluation").collect()["precision"][0] > 0.5
    assert int(said[1]) / 100 == pytest.approx(false, abs=0.05)
