"""Results and frames of the Python interface."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal


def assert_same(one, other):
    assert (one.headline, one.summary, list(one.tables)) == (other.headline, other.summary, list(other.tables))
    for name, table in one.tables.items():
        assert_frame_equal(table, other.tables[name], check_exact=True)
    assert one.files.keys() == other.files.keys()
    for name, path in one.files.items():
        if not name.endswith((".npz", ".gz")):  # These hold the time at which they were written.
            assert path.read_bytes() == other.files[name].read_bytes(), name


def two_frames(rows=400):
    """Signals that correlate, with all the digits of a double."""
    rng, starts = np.random.default_rng(0), np.arange(rows) * 100
    shared, places = rng.normal(size=rows), {"chrom": "chr1", "start": starts, "end": starts + 100}
    return [pl.DataFrame(places | {"value": shared + rng.normal(size=rows)}) for _ in range(2)]
