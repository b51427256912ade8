"""Means, formulas, transforms and measures of DNA against loops over bases."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pybedtools
import pybigtools
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from attributes import derive, formula, site_means
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.extract import extract
from attributes.layout import Layout
from attributes.meaning import Meaning
from attributes.options import ReadOptions
from attributes.read import read
from attributes.sequence import words
from tests.reference import bases
from tests.support.running import write_rows
from tests.support.strategies import GENOME, SIZES, attribute_of, signals


def spread_out(signal):
    return np.concatenate([bases.per_base(signal[0][chrom], size, signal[1]) for chrom, size in SIZES.items()])


def values_of(attribute):
    return spread_out(({chrom: list(zip(*attribute.on(chrom), strict=True)) for chrom in SIZES}, "missing"))


def either_missing(a, b, values):
    return np.where(np.isnan(a + b), np.nan, values)


FORMULAS = {
    "log2(a + 1) - log2(`b 2` + 1)": lambda a, b: np.log2(a + 1) - np.log2(b + 1),
    "-a^2 / `b 2`": lambda a, b: -(a**2) / b,
    "mean(a, `b 2`, 3)": lambda a, b: (a + b + 3) / 3,
    "a > 0.2 & !(`b 2` >= 1)": lambda a, b: either_missing(a, b, (a > 0.2) & (b < 1)),
    "0 < a <= `b 2`": lambda a, b: either_missing(a, b, (a > 0) & (a <= b)),
    "fill(a, `b 2`)": lambda a, b: np.where(np.isnan(a), b, a),
    "rank(a)": lambda a, b: (stats.rankdata(a, nan_policy="omit") - 0.5) / np.isfinite(a).sum(),
    "zscore(a - `b 2`)": lambda a, b: (a - b - np.nanmean(a - b)) / np.nanstd(a - b),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("text", FORMULAS)
@settings(max_examples=8)
@given(a=signals(), b=signals())
def test_formulas_match_numpy_on_every_base(text, a, b):
    expected = FORMULAS[text](spread_out(a), spread_out(b))
    tracks = [attribute_of("a", a), attribute_of("b 2", b)]
    if not np.isfinite(expected).any():
        with pytest.raises(InputError, match="undefined everywhere"):
            derive.compute(text, tracks, "c")
        return
    found = values_of(derive.compute(text, tracks, "c"))
    np.testing.assert_allclose(
        found, np.where(np.isinf(expected), np.nan, expected), rtol=1e-9, atol=1e-5 * ("zscore" in text)
    )


@pytest.mark.parametrize(
    "text",
    ["__import__('os')", "a.real", "a[0]", "lambda: a", "a if a else a", "(a for a in a)", "'a'", "a # b", "log(a, 2)",
     "b + 1", "1 + 1", "", "a +", "(" * 500 + "a" + ")" * 500, "-" * 5000 + "a", "a+" * 6000 + "a", "a + 1e999", "a\0"],
)  # fmt: skip
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="formula"):
        formula.parse(text, ["a"])


@settings(max_examples=25)
@given(signals(), st.integers(1, 200))
def test_bin_means_match_a_loop(signal, size):
    expected = []
    for chrom, length in SIZES.items():
        values = bases.per_base(signal[0][chrom], length, signal[1])
        expected += [
            (start, min(start + size, length), bases.mean(values[start : start + size]))
            for start in range(0, length, size)
        ]
    found = pl.concat(site_means.means_over(attribute_of("a", signal), size, None)).drop("chrom").to_numpy()
    np.testing.assert_allclose(found, [row for row in expected if not np.isnan(row[2])], rtol=1e-14, atol=1e-12)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(0, 250), st.integers(1, 49), st.sampled_from([0.1, 3.0, 1e9, -7.0])),
        min_size=1,
        max_size=30,
    )
)
def test_overlapping_rows_take_their_mean(drawn):
    rows = [(start, start + length, value) for start, length, value in drawn]
    found = values_of(attribute_of("a", ({"chr1": rows}, "missing")))[:300]
    np.testing.assert_allclose(found, bases.per_base(rows, 300), rtol=1e-12, atol=1e-12)


def test_averaging_does_not_bridge_a_wide_gap(cli, tmp_path):
    starts = [0, 10, 20, 9000, 9010, 9020, 9030]
    path = write_rows(
        tmp_path / "a.bedGraph", [("chr1", start, start + 10, value) for value, start in enumerate(starts)]
    )
    assert (
        cli("extract", f"{path}::average=2")
        == "chr1\t0\t20\t0.5\nchr1\t20\t30\t2\nchr1\t9000\t9020\t3.5\nchr1\t9020\t9040\t5.5\n"
    )


def test_distances_are_to_the_nearest_region_on_the_same_chromosome():
    peaks = from_frame("peaks", pl.DataFrame({"chrom": "chr1", "start": [95, 250], "end": [110, 251]}), GENOME)
    other = attribute_of("b", ({"chr2": [(0, 9, 1.0)]}, "zero"))
    found = derive.compute("fill(distance(peaks), b * 0 - 1)", [peaks, other], "d", bin_size=50).frame()
    assert found["value"].to_list() == [45, 0, 0, 40, 0, 0, -1, -1, -1, -1]


def measured(path, measure, size):
    (dna,) = read(path, ReadOptions(measure=measure))
    (block,) = Layout([dna]).blocks
    return block.measures(dna, *block.bins(size))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=15)
@given(st.text("ACGTacgtN", min_size=30, max_size=200), st.integers(5, 80))
def test_measures_of_dna_match_regular_expressions(tmp_path, dna, size):
    (path := tmp_path / "a.fa").write_text(">chr1 test\n" + re.sub("(.{17})", "\\1\n", dna))
    bins = [dna[start : start + size] for start in range(0, len(dna), size)]

    def count(pattern, fold=re.I):
        return np.array([len(re.findall(f"(?={pattern})", bases, fold)) for bases in bins], float)

    known = count("[ACGT]")
    expected = {
        "gc": [count("[CG]") / known],
        "repeats": [count("[acgt]", 0) / known],
        "cpg_oe": [count("CG") * known / (count("C") * count("G"))],
        "pattern:WNA": [count("[AT][ACGT]A") / count("[ACGT]{3}")],
        "kmers:2": [count(word) / count("[ACGT]{2}") for word in words(2)],
    }
    for measure, columns in expected.items():
        np.testing.assert_allclose(measured(path, measure, size), np.column_stack(columns), err_msg=measure)


def test_gc_content_matches_bedtools(tmp_path, bedtools):
    (path := tmp_path / "a.fa").write_text(
        ">chr1\n" + "".join(np.random.default_rng(0).choice(list("ACGTacg"), 1000)) + "\n"
    )
    bins = pybedtools.BedTool([("chr1", start, start + 100) for start in range(0, 1000, 100)]).saveas()
    expected = [float(row[4]) for row in bins.nucleotide_content(fi=str(path))]
    np.testing.assert_allclose(measured(path, "gc", 100)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("bin_size", [None, 50])
def test_a_mask_on_one_chromosome_leaves_the_others_whole(bin_size):
    signal = from_frame("a", pl.DataFrame({"chrom": ["chr1", "chr2"], "start": 0, "end": 100, "value": 3.0}), None)
    mask = from_frame("m", pl.DataFrame({"chrom": ["chr1"], "start": 0, "end": 50}), None)
    rows = derive.compute("a * (1 - m)", [signal, mask], "masked", None, bin_size).frame()
    totals = rows.group_by("chrom").agg(((pl.col("end") - pl.col("start")) * pl.col("value")).sum())
    assert dict(totals.rows()) == {"chr1": 150, "chr2": 300}


@pytest.mark.parametrize(
    "text",
    [
        "mean(a, b) - c",
        "(a + b) / 2 - c",
        "(a + b) * 50 - c",
        "a - c / 100",
        "a - c * 0.01",
        "a + b - c - c",
        "(a + b) / c - 2",
        "clip(a, 0, 1) - c",
        "a * (c > 0) - c",
        "c + (-a)",
        "0.1 * a + 0.9 * c - 80",
        "(a - b / 2) * 100 / b - 50",
        "(60 * c + 40 * c) / 100 - c",
        "(25 * a + 15 * b) / 40 - b",
        "(30 * a + 20 * b) / 50 - c",
        "c * c / 100 - 0.8 * c",
        "a * 10 * 10 - c",
        "c / 50 - 1 - (2 * a - 1)",
        "100 * a * (1 - b) - c / 5",
        "a * 100 / b - c * 100 / c",
        "0.05 * (100 * a) + 0.95 * c - 80",
        "log2(100 * a) - log2(c)",
        "log2(a / b) - log2(c / c)",
        "(a > 0.5) - (c > 50)",
        "where(a > 0.5, c, 0) - c",
        "mean(100 * a, b, c) - c",
        "(100 * a + 20 * b) / 120 - c",
        "0.99 * c + 0.01 * c - c",
        "c * c / 100 - c + 16",
    ],
)
def test_fractions_meet_percentages_on_one_scale(text):
    assert derive.compute(text, equal_methylomes(), "made").track.values == pytest.approx([0], abs=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "a * b - c",
        "0.98 * a + 0.02 * c",
        "0.95 * a + 0.05 * c",
        "0.05 * a + 0.95 * c / 100",
        "log2(a) - log2(c)",
        "sqrt(a) > sqrt(c)",
        "mean(100 * a, b) - c",
        "a * c",
        "(100 * a + b) / 2 - c",
        "0.5 * (100 * a) + 0.5 * b",
        "100 * a - c / 100",
        "mean(c / 100, c)",
        "max(0.01 * c, c)",
        "log2(100 * a) + log2(b) - 2 * log2(c)",
    ],
)
def test_units_that_cannot_be_converted_are_not_mixed(text):
    with pytest.raises(InputError, match="mixes fractions and percentages"):
        derive.compute(text, equal_methylomes(), "made")


def equal_methylomes():
    def methylome(name, value, unit):
        rows = pl.DataFrame({"chrom": ["chr1"], "start": 0, "end": 1, "value": value})
        return replace(from_frame(name, rows, None), meaning=Meaning("methylation", unit, "chosen"))

    return [methylome("a", 0.8, "fraction"), methylome("b", 0.8, "fraction"), methylome("c", 80.0, "percent")]


@pytest.mark.parametrize(("labels", "numbers"), [("E1 E3 E7", [1, 7]), ("Enh Het Tx", [1, 3])])
def test_a_state_has_one_number_in_a_bigwig_however_it_is_binned(tmp_path, labels, numbers):
    rows = pl.DataFrame({"chrom": "chr1", "start": [0, 900, 1000], "end": [900, 1000, 2000], "label": labels.split()})
    for size in (None, 1000):
        extract(from_frame("states", rows, None), tmp_path / "states.bw", size)
        assert (
            pybigtools.open(str(tmp_path / "states.bw")).values("chr1", 0, 2000, fillna=None)[[0, -1]].tolist()
            == numbers
        )


def test_deep_coverage_without_its_zeros_keeps_its_mean(tmp_path):
    starts = np.random.default_rng(0).integers(199_900, size=8_000)
    depth = np.cumsum(np.bincount(starts, minlength=200_000) - np.bincount(starts + 100, minlength=200_000))
    edges = np.flatnonzero(np.diff(depth, prepend=-1, append=-1))
    rows = [("chr1", start, end, depth[start]) for start, end in pairwise(edges) if depth[start]]
    [track] = read(write_rows(tmp_path / "deep.bedGraph", rows), ReadOptions())
    assert np.bincount(track.track.values.astype(int)).argmax() > 1 and track.gaps == "zero"
