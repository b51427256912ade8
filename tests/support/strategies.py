"""Random small tracks."""

import math

import numpy as np
import polars as pl
from hypothesis import strategies as st

from attributes.build import from_frame
from attributes.genome import Genome

SIZES = {"chr1": 300, "chr2": 170}
GENOME = Genome("small", SIZES)


def random_rows(rng, size, offset=0.0, gaps=0.2, missing=0.05):
    cuts = np.unique([0, size, *rng.integers(size, size=rng.integers(1, size // 2))]).tolist()
    levels = rng.choice([2, 5, 1000])
    rows = [
        (start, end, math.nan if rng.random() < missing else offset + int(rng.integers(levels)) / 8)
        for start, end in zip(cuts, cuts[1:], strict=False)  # noqa: RUF007
        if rng.random() >= gaps
    ]
    return rows if any(value == value for *_, value in rows) else [(0, 1, offset + 1.0)]


@st.composite
def signals(draw, gaps=("missing", "zero")):
    """Rows by chromosome, and what their gaps mean. Some have values near 1e9 with a small variance."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    offset, share = draw(st.sampled_from([0.0, -3.0, 1e9])), draw(st.sampled_from([0, 0.2, 0.7]))
    return {chrom: random_rows(rng, size, offset, share) for chrom, size in SIZES.items()}, draw(st.sampled_from(gaps))


def attribute_of(name, signal):
    rows, gaps = signal
    table = [(chrom, *row) for chrom, on_chrom in rows.items() for row in on_chrom]
    return from_frame(name, pl.DataFrame(table, ["chrom", "start", "end", "value"], orient="row"), GENOME, gaps)
