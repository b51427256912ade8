"""Over many seeds: what is unrelated is seldom called, and what is planted is found."""

import numpy as np
import polars as pl
import pytest

from tests.support import likings
from tests.support.places import World
from tests.support.running import analyse

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("make", "seeds", "is_confounded"),
    [
        (likings.clustered, 100, False),
        (likings.few_clusters, 60, False),
        (likings.promoters, 60, True),
        (likings.gc, 30, True),
        (likings.gained_and_lost, 60, True),
    ],
)
def test_few_runs_call_anything_unrelated(make, seeds, is_confounded):
    tables = [likings.effects_of(seed, **make(seed)) for seed in range(seeds)]
    assert np.mean([(table["q"] <= 0.05).any() for table in tables]) <= 0.07
    if is_confounded:
        assert all("explained by matching" in table["verdict"] for table in tables)


@pytest.mark.parametrize("make", [likings.clustered, likings.promoters, likings.gc])
def test_planted_associations_are_found(make):
    tables = pl.concat(likings.effects_of(seed, **likings.planted(make, seed)) for seed in range(5))
    assert tables.filter(feature="planted peaks")["verdict"].to_list() == ["higher"] * 5
    assert tables.filter(feature="planted dip")["verdict"].to_list() == ["lower"] * 5


def test_many_unrelated_features_predict_nothing(tmp_path):
    """Had the features been screened before the folds were made, the AUC would be far above a half."""
    areas = []
    for seed in range(4):
        world = World(seed, 6, 1_000_000)
        features = [world.peaks(f"noise {number}", world.scattered(3_000)) for number in range(300)]
        result = analyse(tmp_path, "characterize", regions=world.peaks("mine", world.scattered(100)), features=features)
        areas.append(result.summary["auc"])
    assert abs(np.mean(areas) - 0.5) < 0.06
