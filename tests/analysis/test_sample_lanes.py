"""A sample's row of states, however its file names them."""

import numpy as np
import pytest

from analysis.plots.states import states_at
from attributes.options import ReadOptions
from attributes.read import read
from attributes.states import as_states
from tests.support.running import write_rows


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["E1", "E2", "E10"], {"format": "states"}),
        (["1", "2", "10"], {}),
        (["open", "closed", "mixed"], {"format": "bed"}),
    ],
)
def test_the_state_at_each_place_is_that_of_its_row(names, options, tmp_path):
    rng = np.random.default_rng(0)
    rows = [(chrom, at, at + 150, rng.choice(names)) for chrom in ("chr1", "chr2") for at in range(200, 20_000, 200)]
    (sample,) = read(write_rows(tmp_path / "sample.bed", rows), ReadOptions(**options))
    labels, places = ["other", *as_states(sample).labels], np.arange(0, 21_000, 37)
    by_base = {base: name for chrom, start, end, name in rows if chrom == "chr2" for base in range(start, end)}
    expected = [labels.index(by_base[place]) + 1 if place in by_base else 0 for place in places]
    assert states_at(sample, "chr2", places, labels).tolist() == expected
