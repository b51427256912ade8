"""Interval operations against loops and against bedtools."""

import subprocess

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from attributes import intervals
from tests.support.running import write_rows

ROWS = st.lists(st.tuples(st.sampled_from(["a", "b", "c"]), st.integers(0, 80), st.integers(1, 12)), max_size=12)


def table(rows):
    schema = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
    return pl.DataFrame([(chrom, start, start + length) for chrom, start, length in rows], schema, orient="row")


def bases(starts, ends):
    return sorted(base for start, end in zip(starts, ends, strict=True) for base in range(start, end))


@given(ROWS, ROWS)
def test_union_intersection_and_subtraction_match_sets_of_bases(first, second):
    places = [
        (table(rows)["start"].to_numpy(writable=True), table(rows)["end"].to_numpy(writable=True))
        for rows in (first, second)
    ]
    a, b = (intervals.union(*one) for one in places)
    in_a, in_b = (set(bases(*one)) for one in places)
    assert bases(*a[:2]) == sorted(in_a)
    assert bases(*intervals.intersect(a, b)[:2]) == sorted(in_a & in_b)
    assert bases(*intervals.subtract(a, b)[:2]) == sorted(in_a - in_b)


@given(ROWS, ROWS)
def test_overlap_and_distance_match_a_loop(first, second):
    rows, others = table(first), table(second)
    found, overlapping = intervals.nearest_rows(rows, others), intervals.rows_overlapping(rows, others)
    for (chrom, start, end), (index, distance), overlaps in zip(rows.rows(), found.rows(), overlapping, strict=True):
        apart = {i: max(left - end, start - right) for i, (on, left, right) in enumerate(others.rows()) if on == chrom}
        assert overlaps == any(gap < 0 for gap in apart.values())
        assert distance == (max(min(apart.values()), 0) if apart else None)
        assert index is None if not apart else max(apart[index], 0) == distance


def test_distances_match_bedtools(tmp_path, bedtools):
    rng = np.random.default_rng(0)
    rows, others = (
        table(
            zip(
                rng.choice(["a", "b"], 300).tolist(),
                rng.integers(50_000, size=300).tolist(),
                rng.integers(1, 400, 300).tolist(),
                strict=True,
            )
        ).sort(pl.all())
        for _ in "ab"
    )
    paths = write_rows(tmp_path / "a.bed", rows), write_rows(tmp_path / "b.bed", others)
    lines = subprocess.check_output(
        [bedtools, "closest", "-d", "-t", "first", "-a", paths[0], "-b", paths[1]], text=True
    )
    theirs = np.array([int(line.split()[-1]) for line in lines.splitlines()])
    # bedtools counts 1 for intervals that touch.
    np.testing.assert_array_equal(intervals.nearest_rows(rows, others)["distance"], np.maximum(theirs - 1, 0))
    np.testing.assert_array_equal(intervals.rows_overlapping(rows, others), theirs == 0)
