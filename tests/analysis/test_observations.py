import numpy as np
import polars as pl
import pytest

from analysis.methods.observations import Features, choose_sites
from attributes.build import from_frame
from attributes.genome import Genome
from attributes.layout import Layout
from attributes.sites import Sites

GENOME = Genome("test", {"chr1": 100_000, "chr2": 100_000})


def attribute(starts, ends, gaps=None, name="a", **columns):
    return from_frame(name, pl.DataFrame({"chrom": "chr1", "start": starts, "end": ends, **columns}), GENOME, gaps)


def signal(starts, ends, gaps=None):
    return attribute(starts, ends, gaps, value=np.arange(len(starts)) + 1.0)


STEPS = np.arange(100) * 700 + 3
JOINED = np.cumsum([0, *[50, 50, 150, 50, 400] * 20])
UNEVEN = np.cumsum([0, *[131, 170, 95] * 30])


@pytest.mark.parametrize(
    ("track", "bin_size"),
    [
        (signal(STEPS, STEPS + np.where(STEPS == 3, 8, 2)), None),
        (signal(STEPS, STEPS + 36), None),
        (signal(STEPS - 3, STEPS + 97, "zero"), 100),
        (signal(JOINED[:-1], JOINED[1:]), 50),
        (signal(UNEVEN[:-1], UNEVEN[1:]), 200),
    ],
    ids=["points", "even", "zeros dropped", "neighbours joined", "uneven"],
)
def test_the_unit_suits_the_rows(track, bin_size):
    assert choose_sites(track, Layout([track])).bin_size == bin_size


def test_rows_bins_and_regions_honour_a_mask():
    track = signal([0, 100, 200], [100, 200, 300])
    (block,) = Layout([track], exclude=attribute([50], [200])).blocks
    assert Sites().means(block, track).values.tolist() == [1, 3]
    assert Sites(300).means(block, track).values.tolist() == pytest.approx([(50 + 300) / 150])
    regions = attribute([0, 60, 150], [250, 190, 300])
    assert Sites(regions=regions).means(block, track).values.tolist() == [2, 3]


def test_every_kind_of_feature_becomes_columns():
    features = Features(
        [
            attribute([0, 100], [100, 200], name="s x", value=[1.0, 3.0]),
            attribute([150], [300], name="r"),
            attribute([0, 50], [50, 200], name="s", label=["x", "y"]),
        ]
    )
    (block,) = Layout(features.attributes).blocks
    assert features.names == ["s x", "r", "s x (2)", "s y"]
    np.testing.assert_allclose(
        features.matrix(block, np.array([0, 200]), np.array([200, 400])),
        [[2, 0.25, 0.25, 0.75], [np.nan, 0.5, np.nan, np.nan]],
    )
