"""The numbers, against a plain loop, the paper's table, bedtools and a planted truth."""

import subprocess
from collections import Counter
from itertools import combinations, pairwise, permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.methods.segmentations import cohort
from analysis.stats import units as kernels
from attributes import layout
from attributes.build import from_frame
from attributes.genome import Genome
from attributes.track import Track
from tests.reference import units as reference
from tests.support.running import analyse

SIZES = {"chr1": 307, "chr2": 170, "chr3": 41}
GENOME = Genome("small", SIZES)
LABELS = ["E1", "E2", "E3", "E10"]
ROADMAP = "TssA TssAFlnk TxFlnk Tx TxWk EnhG Enh ZNF/Rpts Het TssBiv BivFlnk EnhBiv ReprPC ReprPCWk Quies"
# Table 1 of Park (2018), Genomics & Informatics 16(4): chromosome, start, 15 counts, and the variability printed.
TABLE_1 = """
1 78148600 124 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1
1 110881800 124 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1
2 48133800 124 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1
6 30572200 0 0 0 121 3 0 0 0 0 0 0 0 0 0 0 2
6 146285400 123 0 1 0 0 0 0 0 0 0 0 0 0 0 0 2
7 99070200 124 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1
7 112580000 124 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1
9 66458600 17 1 0 0 4 0 0 2 4 61 6 7 11 10 1 11
10 102461600 0 0 0 0 0 0 0 0 0 0 0 0 0 115 9 2
14 61114600 11 2 4 0 1 0 1 0 0 18 17 58 9 1 2 11
16 3079200 0 1 0 2 12 6 7 0 0 1 5 58 23 8 1 11
18 11149400 14 5 0 0 0 0 2 1 1 58 15 2 7 13 6 11
18 43654800 0 0 0 1 123 0 0 0 0 0 0 0 0 0 0 2
19 58131600 0 0 0 2 0 0 0 122 0 0 0 0 0 0 0 2
20 26571200 0 0 0 0 0 0 0 0 0 0 0 0 0 0 124 1
21 28214400 6 0 49 12 14 9 5 0 0 1 0 1 6 17 4 11
21 28214800 9 13 51 0 6 5 9 1 0 1 1 1 12 11 4 13
21 38378800 20 3 0 0 1 0 5 0 1 59 11 9 7 4 4 11
21 38379000 18 6 0 0 1 0 4 0 1 58 11 11 6 4 4 11
Y 13107200 0 0 0 0 0 0 0 0 0 0 0 0 0 0 124 1
"""


def attribute(name, rows, genome=GENOME):
    return from_frame(
        name, pl.DataFrame(rows, ["chrom", "start", "end", "label"][: len(rows[0])], orient="row"), genome
    )


def random_sample(rng, grid):
    sample = {}
    for chrom, size in SIZES.items():
        if chrom == "chr1" or rng.random() < 0.7:
            cuts = np.unique([0, size, *rng.integers(size, size=rng.integers(1, 40)) // grid * grid]).tolist()
            rows = [(start, end, str(rng.choice(LABELS))) for start, end in pairwise(cuts)]
            sample[chrom] = rows[:1] + [row for row in rows[1:] if rng.random() < 0.8]
    return sample


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.sampled_from([1, 4, 10, 64]), st.booleans(), st.booleans())
def test_every_table_matches_a_plain_loop(tmp_path_factory, seed, size, aligned, masked):
    rng = np.random.default_rng(seed)
    samples = [random_sample(rng, size if aligned else 1) for _ in range(rng.integers(2, 7))]
    inputs = [attribute(f"s{i}", [(c, *row) for c in sample for row in sample[c]]) for i, sample in enumerate(samples)]
    labels = [label for label in LABELS if any(label in one.labels for one in inputs)]
    min_count, hidden = int(rng.integers(1, 3)), range(33, 121 if masked else 0)
    more = {"exclude": attribute("mask", [("chr1", 33, 121)])} if masked else {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cohort, "WINDOW_COUNTS", int(rng.choice([40, 10_000])))
        patch.setattr(cohort, "CELLS", 7)
        patch.setattr(layout, "BLOCK_BASES", int(rng.choice([250, 1000])))
        folder = tmp_path_factory.getbasetemp()
        result = analyse(folder, "integrate", segmentations=inputs, bin_size=size, min_count=min_count, **more)

    def table(name):
        return result.table(name).collect()

    called = [reference.calls(sample, size, lambda c, base: c != "chr1" or base not in hidden) for sample in samples]
    expected = reference.units(called, labels, min_count)
    found = {(row.pop("chrom"), row.pop("start")): row for row in table("units").to_dicts()}
    assert list(found) == list(expected)
    for (chrom, start), row in found.items():
        assert row == pytest.approx(expected[chrom, start] | {"end": min(start + size, SIZES[chrom])}, abs=1e-9)

    compared = [row for row in expected.values() if row["samples"] > 1]
    levels = Counter(row["variability"] for row in compared)
    assert +Counter(dict(table("variability").rows())) == levels
    by_state = Counter((row["dominant"], row["variability"]) for row in compared)
    assert {row[:2]: row[2] for row in table("variability_by_state").rows()} == by_state
    assert table("_cells")["variability"].sum() == sum(levels.elements())

    totals = Counter(label for states in called for label in states.values())
    background = max(labels, key=totals.__getitem__)
    for (a, b), row in zip(combinations(called, 2), table("similarity").to_dicts(), strict=True):
        both = reference.side_by_side(a, b)
        for column, kept in (
            ("agreement", both),
            ("foreground_agreement", [p for p in both if set(p) != {background}]),
        ):
            assert row[column] == (pytest.approx(np.mean([x == y for x, y in kept])) if kept else None)
        assert row["units"] == len(both)

    pairs = Counter(pair for a, b in permutations(called, 2) for pair in reference.side_by_side(a, b))
    seen = {state: sum(pairs[state, other] for other in labels) for state in labels}
    for state, other, count, share, enrichment in table("trades").rows():
        assert count == pairs[state, other]
        if count:
            assert share == pytest.approx(count / (seen[state] - pairs[state, state]))
            assert enrichment == pytest.approx(share * (totals.total() - totals[state]) / totals[other])
    assert table("states")["consistency"].to_list() == pytest.approx(
        [pairs[state, state] / seen[state] if seen[state] else None for state in labels]
    )

    for name, column in (("consensus.bed", "dominant"), ("variability.bw", "variability")):
        rows = result.track(name).frame().rows()
        spread = {(chrom, at): value for chrom, start, end, value in rows for at in range(start, end, size)}
        values = {
            unit: [*labels, "Tie"].index(row[column]) if column == "dominant" else row[column]
            for unit, row in found.items()
        }
        assert spread == values

    for region in table("extremes").to_dicts():
        inside = [expected[region["chrom"], at] for at in range(region["start"], region["end"], size)]
        if region["kind"] == "stable":
            assert {(row["dominant"], row["agreeing"]) for row in inside} == {(region["dominant"], region["agreeing"])}
        else:
            assert region["variability"] in {row["variability"] for row in inside}
            assert all(row["agreeing"] < row["samples"] for row in inside)
            for row in inside:
                assert 2 * sum(row[x] * (row[x] - 1) for x in labels) <= row["samples"] * (row["samples"] - 1)


def test_agreement_survives_sums_that_wrap_around():
    edges = 129_000_000 + np.arange(201)
    tracks = [Track(edges[:-1], edges[1:], (np.arange(200.0) // step) % 2) for step in (1, 50)]
    switches = np.sort(np.concatenate([kernels.switches_of(track, i) for i, track in enumerate(tracks)]))
    shared, same, background = kernels.agreement(switches, 2, 0)
    assert (shared[0, 1], same[0, 1], background[0, 1], same[1, 1]) == (200, 100, 50, 200)


def test_the_papers_table_gives_its_variability_counts(tmp_path):
    labels = [f"{number}_{name}" for number, name in enumerate(ROADMAP.split(), 1)]
    table = [(f"chr{row[0]}", *map(int, row[1:])) for row in map(str.split, TABLE_1.strip().splitlines())]
    # The paper speaks of 127 and of 125 epigenomes, but every row sums to 124.
    calls = [np.repeat(labels, row[2:-1]).tolist() for row in table]
    assert {len(states) for states in calls} == {124}
    samples = [
        attribute(
            f"E{i}", [(row[0], row[1], row[1] + 200, states[i]) for row, states in zip(table, calls, strict=True)], None
        )
        for i in range(124)
    ]
    units = analyse(tmp_path, "integrate", segmentations=samples).table("units").collect()
    assert units.select("chrom", "start", *labels, "variability").rows() == table


def test_real_epigenomes_match_bedtools(tmp_path, data, bedtools):
    paths = sorted((data / "roadmap-18state-hg19-chr22").glob("*.bed.gz"))
    lined_up = subprocess.check_output([bedtools, "unionbedg", "-i", *paths])
    pieces = pl.read_csv(lined_up, separator="\t", has_header=False)
    labels = [f"E{number}" for number in range(1, 19)]
    counts = {label: pl.sum_horizontal(pl.nth(range(3, 3 + len(paths))) == label) for label in labels}
    expected = pieces.select(start=pl.int_ranges(pl.nth(1), pl.nth(2), 200), **counts).explode("start")
    units = (
        analyse(tmp_path, "integrate", segmentations=paths, genome="hg19", keep_long_zeros=True)
        .table("units")
        .collect()
    )
    np.testing.assert_array_equal(units.select("start", *labels), expected)
    # The first 16,050,000 bases of chr22 are N in hg19.
    sequenced = analyse(tmp_path, "integrate", segmentations=paths).table("units").collect()
    assert 16_049_000 < sequenced["start"][0] <= 16_050_000
    np.testing.assert_array_equal(sequenced.select("start", *labels), expected.tail(sequenced.height))


def test_the_demo_finds_what_was_planted_with_any_number_of_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "BLOCK_BASES", 1)
    _, params = write_demo(all_kinds()["integrate"], tmp_path)
    result, again = (analyse(tmp_path, "integrate", **params, threads=threads) for threads in (1, 2))
    assert result.summary == again.summary
    assert all(result.table(name).collect().equals(again.table(name).collect()) for name in result.report["tables"])
    planted = pl.read_csv(tmp_path / "truth_every_sample_differs.bed", separator="\t", has_header=False).rows()
    variable = result.table("extremes").filter(kind="variable").head(20).filter(variability=8).collect()
    for (chrom, start, end), found in zip(planted, variable.sort("chrom", "start").to_dicts(), strict=True):
        assert (found["chrom"], found["variability"]) == (chrom, 8)
        assert found["start"] <= start and end <= found["end"]
    assert result.table("states").filter(state="1_TssA").collect()["main_partner"].item() == "2_TssAFlnk"


def test_the_consensus_and_the_variability_feed_other_analyses(tmp_path):
    _, params = write_demo(all_kinds()["integrate"], tmp_path)
    result = analyse(tmp_path, "integrate", **params)
    variability, consensus = (result.folder / "tracks" / name for name in ("variability.bw", "consensus.bed"))
    assert analyse(tmp_path, "correlate", tracks=[variability, result.file("variability.bw")]).summary["r"] > 0.999
    fitted = analyse(tmp_path, "regress", target=variability, features=[consensus], methods=["linear"], bin_size=1000)
    assert fitted.table("methods").filter(method="linear").collect()["r"].item() > 0.2
