"""Long candidates overlap more by chance, which must not pass for a signal."""

import numpy as np
import polars as pl
import pytest

from analysis.kinds.prioritize.chance import chances_of, hit_chances
from analysis.kinds.prioritize.labels import Labels
from analysis.methods.classification import held_out
from attributes.build import from_frame
from attributes.intervals import rows_overlapping
from tests.support.places import World
from tests.support.running import analyse


def candidates(count, rng):
    world, lengths = World(rng, 5, count * 40_000), (200 * 250 ** rng.random(count)).astype(int)
    middles = np.arange(count) * 200_000 + 100_000
    return world, middles, lengths


def overlap_inputs(case, count, rng):
    """Scattered regions label the candidates. More may be aimed at those with a high score or a great length."""
    (world, middles, lengths), score = candidates(count, rng), rng.normal(10, 1, count)
    favoured = {"overlap-chance": False, "overlap-score": score > 10, "overlap-length": lengths > 3_000}[case]
    aimed = middles[favoured & (rng.random(count) < 0.7)]
    return {
        "regions": from_frame("mine", world.frame(middles, lengths, value=score), world.genome, "missing"),
        "validated": world.peaks("theirs", np.append(aimed, world.scattered(6 * count))),
    }


@pytest.mark.parametrize(
    ("case", "ranked"), [("overlap-chance", []), ("overlap-score", ["score"]), ("overlap-length", ["length"])]
)
def test_only_what_exceeds_chance_overlap_is_claimed(tmp_path, few_trees, monkeypatch, case, ranked):
    monkeypatch.setattr(held_out, "TREES", 20)
    inputs = overlap_inputs(case, 1_000, np.random.default_rng(0))
    result = analyse(tmp_path, "prioritize", **inputs, refuted="rest", permutations=39)
    assert result.summary["has_signal"] == bool(ranked)
    assert result.summary["beats_score"] == (ranked == ["length"])
    assert result.table("importance").drop_nulls("rank").collect()["feature"].to_list() == ranked
    assert "overlaps by chance" in result.report["headline"]


def test_chances_follow_the_length_and_leave_the_rest_to_all_alike():
    world, middles, lengths = candidates(4_000, rng := np.random.default_rng(0))
    scattered, by_chance = world.scattered(24_000), -np.expm1(-(lengths + 400) * 24_000 / world.total)
    for every, expected in ((len(middles), by_chance), (2, (1 + by_chance) / 2)):
        found = hit_chances(world.frame(middles, lengths), world.frame(np.append(scattered, middles[::every])), rng)
        assert np.abs(found - expected).mean() < 0.02


def test_two_scattered_sets_give_long_candidates_to_the_denser():
    world, middles, lengths = candidates(4_000, rng := np.random.default_rng(0))
    places, sets = world.frame(middles, lengths), [world.frame(world.scattered(count)) for count in (60_000, 20_000)]
    yes, no = (rows_overlapping(places, rows) for rows in sets)
    labels = Labels(np.where(yes ^ no, yes, np.nan), places, "", None, *sets)
    chances, is_long = chances_of(labels, rng), lengths[labels.known] > 15_000
    for part in (is_long, ~is_long):
        assert chances[part].mean() == pytest.approx(labels.y[part].mean(), abs=0.04)


def test_labels_at_the_candidates_own_places_owe_nothing_to_chance():
    world, middles, lengths = candidates(2_000, rng := np.random.default_rng(0))
    places, is_long = world.frame(middles, lengths), lengths > 3_000
    with_a_stray = pl.concat([world.frame(middles[is_long], 100), world.frame([10_000], 100)])
    for rows in (places.filter(is_long), with_a_stray):
        assert chances_of(Labels(is_long.astype(float), places, "", None, rows), rng) is None
