"""With default settings, nothing is called where nothing was planted, and what was planted is found."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.engine.sources import Paths
from analysis.methods.correlation.windows import share_carrying
from analysis.stats.correlation import Cells, Observations
from attributes.build import from_frame
from tests.support import pairs
from tests.support.pairs import calls, touching
from tests.support.running import analyse


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def read(path):
    return Paths().attributes(str(path), None)[0]


@pytest.mark.parametrize("r", pairs.PLANTED_R)
@pytest.mark.parametrize("shape", pairs.SHAPES)
def test_constant_correlation_gives_no_regions_but_the_planted_ones(tmp_path, rng, shape, r):
    assert np.mean([calls(tmp_path, pairs.constant_pair(shape, r, rng)[0]).height for _ in range(4)]) <= 0.5
    found, true = [], []
    for _ in range(2):
        tracks, planted = pairs.constant_pair(shape, r, rng, planted_rows=200)
        regions = calls(tmp_path, tracks)
        right_way = regions.filter(direction="high" if pairs.PLANTED_R[r] > r else "low")
        found.append(touching(planted, right_way).sum())
        true += touching(regions, planted).tolist()
        assert regions["q"].is_sorted() and regions["q"].max() <= 0.05
    assert np.mean(found) >= 18 and np.mean(true) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("shape", [*pairs.SHAPES, "replicates"])
def test_at_most_one_genome_in_twenty_has_a_false_region(tmp_path, shape):
    """Where every region is false, the false discovery rate is the chance of calling any."""
    genomes, with_calls = 60, 0
    for seed in range(genomes):
        rng, r = np.random.default_rng(seed), list(pairs.PLANTED_R)[seed % 3]
        tracks, _ = pairs.replicates(rng) if shape == "replicates" else pairs.constant_pair(shape, r, rng)
        with_calls += calls(tmp_path, tracks).height > 0
    assert with_calls <= stats.binom.ppf(0.999, genomes, 0.05)


@pytest.mark.parametrize("rate", [0.05, 0.2, 1])
@pytest.mark.parametrize("r", [0, 0.8])
def test_sparse_reads_that_coincide_by_chance_are_not_called(tmp_path, rng, rate, r):
    rows, counts = pairs.rows_of(np.full(pairs.ROWS, 200)), []
    for _ in range(2):
        x, y = rng.poisson(rate * r, pairs.ROWS) + rng.poisson(rate * (1 - r), (2, pairs.ROWS))
        summary = analyse(tmp_path, "correlate", tracks=pairs.tracks_of(rows, x, y), checks="no").summary
        counts.append([summary["regions"], summary["differences"]])
    assert np.mean(counts, 0).max() <= 0.5


def test_the_demo_shows_what_it_planted(tmp_path):
    _, params = write_demo(all_kinds()["correlate"], tmp_path)
    columns = ["chrom", "start", "end"]
    planted = pl.read_csv(
        tmp_path / "truth_a_and_b_disagree.bed", separator="\t", has_header=False, new_columns=columns
    )
    found = analyse(tmp_path, "correlate", **params).table("regions").filter(b="simulated_mark_b").collect()
    assert touching(planted, found).all() and touching(found, planted).all()


def test_replicates_of_a_peaked_track_give_no_regions(tmp_path, rng):
    assert np.mean([calls(tmp_path, pairs.replicates(rng)[0]).height for _ in range(6)]) <= 0.5


@pytest.mark.parametrize(("peaks", "strongest"), [(600, False), (150, False), (600, True)])
def test_peaks_that_one_replicate_lacks_are_found(tmp_path, rng, peaks, strongest):
    tracks, lost = pairs.replicates(rng, 20, peaks, strongest)
    result = analyse(tmp_path, "correlate", tracks=tracks, checks="no")
    for table, direction in (("regions", "low"), ("differences", "high")):
        found = result.table(table).collect()
        assert touching(lost, found.filter(direction=direction)).sum() >= 18
        assert touching(found, lost).mean() >= 0.9


def test_random_halves_of_real_reads_agree_for_every_mark(tmp_path, rng, data):
    paths = sorted((data / "roadmap-marks-hg19-pilot").glob("*.bedGraph.gz"))
    assert len(paths) == 18
    for track in map(read, paths):
        results = [analyse(tmp_path, "correlate", tracks=pairs.halves(track, rng), checks="no") for _ in range(3)]
        assert all(result.table("pairs").collect()["tested"].item() > 500 for result in results)
        for table in ("regions", "differences"):
            assert np.mean([result.summary[table] for result in results]) <= 1, (track.name, table)


def test_the_lsp1_promoter_differs_between_two_cell_types(tmp_path, data):
    tracks = [data / "roadmap-marks-hg19-pilot" / f"{cells}_H3K4me3.bedGraph.gz" for cells in ("E116", "E123")]
    found = calls(tmp_path, tracks, "differences")
    there = found.filter(pl.col("start") <= 1_874_500, pl.col("end") > 1_874_500, chrom="chr11").row(0, named=True)
    assert there["direction"] == "high" and there["log2_ratio"] > 1 and there["mean_a"] > 10 * there["mean_b"]


@pytest.mark.parametrize(
    "names",
    [
        [f"roadmap-marks-hg19-pilot/{cells}_H3K4me3" for cells in ("E116", "E123")],
        [f"chip-hg19-chr21-2mb/{cells}_ChIP_CTCF_signal" for cells in ("GM12878", "IMR90")],
    ],
)
def test_shared_peaks_swapped_out_of_either_real_track_are_differences(tmp_path, rng, data, names):
    tracks = [read(data / f"{name}.bedGraph.gz") for name in names]
    for kept, other in (tracks, tracks[::-1]):
        changed, summits = pairs.swapped(kept, other, rng)
        assert touching(summits, calls(tmp_path, [kept, changed], "differences").filter(direction="high")).sum() >= 9


@pytest.mark.parametrize("local_r", pairs.THESIS_SENSITIVITY)
def test_the_thesis_simulation_is_met(tmp_path, rng, local_r):
    for column, size in enumerate(pairs.THESIS_SIZES):
        specificity, sensitivity = pairs.thesis_cell(tmp_path, local_r, size, rng)
        for ours, table in ((specificity, pairs.THESIS_SPECIFICITY), (sensitivity, pairs.THESIS_SENSITIVITY)):
            if local_r in table and table[local_r][column]:
                assert ours >= table[local_r][column] - 0.1, (size, specificity, sensitivity)


@pytest.mark.parametrize("heavy_tails", [False, True])
def test_short_stretches_of_very_smooth_tracks_are_found_by_their_detail(tmp_path, rng, heavy_tails):
    tracks, planted = pairs.drifting_pair(rng, heavy_tails)
    regions = calls(tmp_path, tracks)
    assert touching(planted, regions.filter(direction="low")).sum() >= 17 and touching(regions, planted).mean() >= 0.9
    coarse = analyse(tmp_path, "correlate", tracks=tracks, checks="no", coarse=True).table("regions").collect()
    assert touching(planted, coarse).sum() < 10


def test_windows_of_methylation_start_at_the_size_of_its_clusters(tmp_path, data):
    tracks = [data / "methylkit-hg18" / f"{name}1.myCpG.txt" for name in ("test", "control")]
    found = [analyse(tmp_path, "correlate", tracks=tracks, coarse=coarse).table("windows") for coarse in (False, True)]
    now, earlier = (windows.collect()["size"].min() for windows in found)
    assert now <= 2_000 and earlier >= 100_000


def test_single_reads_on_unmethylated_cpgs_are_no_regions(tmp_path, rng):
    rows = pairs.rows_of(np.full(180_000, 100))
    levels = np.where(rng.random(rows.height) < 0.02, 0, rng.beta(18, 2, rows.height))
    reads = rng.poisson(0.03, rows.height) * 1.0
    tracks = [from_frame(name, rows.with_columns(value=one), None) for name, one in (("a", levels), ("b", reads))]
    assert calls(tmp_path, tracks).height <= 1


def test_the_share_of_a_window_that_carries_its_r(rng):
    x, y = rng.exponential(size=(2, 200)) ** 2 + 3
    values, cells = (
        Observations(np.arange(200), np.arange(1, 201), x, y),
        Cells(np.arange(0, 200, 20), np.arange(20, 201, 20)),
    )
    dx, dy = (one.reshape(10, 20) - one.reshape(10, 20).mean(1, keepdims=True) for one in (x, y))
    normal = (dx**2).mean(1) * (dy**2).mean(1) + 2 * (dx * dy).mean(1) ** 2
    expected = np.minimum(1, normal / ((dx * dy) ** 2).mean(1))
    assert expected.min() < 1 and share_carrying(values, cells.moments(values), cells.moments) == pytest.approx(
        expected
    )
