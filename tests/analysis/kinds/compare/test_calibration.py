"""False discovery rates and power over many seeds, against edgeR, and on real experiments."""

import numpy as np
import polars as pl
import pytest

from attributes import kernels
from attributes.options import ReadOptions
from attributes.read import read
from attributes.sample_files import columns_in
from tests.support.experiments import (
    called_by_edger,
    count_tracks,
    counts,
    coverage,
    cpg_positions,
    methylomes,
    power_and_false_share,
    recovery,
)
from tests.support.pairs import touching
from tests.support.running import analyse

pytestmark = pytest.mark.slow


def called_sites(result, sites):
    called = np.zeros(sites, bool)
    called[result.table("regions").collect()["start"].to_numpy() // 3_000] = True
    return called


def test_counts_have_at_least_the_power_of_edger(compare, tmp_path):
    ours, theirs = [], []
    for seed in range(3):
        values, effects = counts(np.random.default_rng(seed), sites=8_000)
        ours.append(power_and_false_share(called_sites(compare(count_tracks(values)), 8_000), effects))
        theirs.append(power_and_false_share(called_by_edger(tmp_path, values), effects))
    assert np.mean(ours, 0)[0] >= np.mean(theirs, 0)[0] > 0.7


@pytest.mark.parametrize(
    "case", [{}, {"each": 2}, {"level": 1.5}, {"dispersion": "wide"}, {"repeats": 2}], ids=lambda case: str(case)
)
def test_counts_hold_the_false_discovery_rate(compare, case):
    outcomes = []
    for seed in range(12):
        values, effects = counts(np.random.default_rng(seed), sites=5_000, **case)
        subjects = np.arange(values.shape[1]) // case.get("repeats", 1)
        result = compare(count_tracks(values, mouse=subjects), subject="mouse")
        outcomes.append(power_and_false_share(called_sites(result, 5_000), effects))
    power, false = np.mean(outcomes, 0)
    assert false <= 0.06 and power > 0.25


@pytest.mark.parametrize("depths", [[1, 2, 0.7, 1, 1.5, 0.6], [0.3] * 3 + [2] * 3, [1, 2, 1, 0.5], [1, 2]], ids=str)
@pytest.mark.parametrize("background", [1, 0.05])
def test_coverage_without_a_difference_gives_no_call(compare, depths, background):
    samples = (coverage(np.random.default_rng(seed), depths, background=background, scaled=True) for seed in range(4))
    assert sum(compare(tracks).summary["regions"] for tracks, _ in samples) <= 1


@pytest.fixture(scope="module")
def wgbs(data):
    return data / "wgbs-h1-imr90-hg18-chr21"


def test_planted_methylation_on_real_positions(compare, wgbs):
    positions = pl.read_csv(wgbs / "H1_r1.bismark.cov.gz", separator="\t", has_header=False)[-60_000:, 1].to_numpy()

    def recovered(seed, **case):
        tracks, planted = methylomes(np.random.default_rng(seed), positions, **case)
        return recovery(compare(tracks).table("regions").collect(), planted)

    found, false, jaccard = np.mean([recovered(seed, depths=[12] * 6, planted=100) for seed in range(4)], 0)
    assert found >= 92 and false <= 0.08 * (found + false) and jaccard >= 0.7
    assert all(recovered(seed, depths=[12] * 6)[1] <= 1 for seed in range(4, 8))
    with_reads, without = (
        recovered(8, depths=[30] * 2, planted=100, drift=0.15, reads=reads) for reads in (True, False)
    )
    assert without[0] >= 0.95 * with_reads[0] > 75 and without[1] <= 8


def test_real_methylomes_agree_with_dmrseq_and_show_imr90s_domains(compare, wgbs):
    paths = sorted(wgbs.glob("*.gz"))
    regions = compare(paths, groups=["H1", "IMR90"]).table("regions").collect()
    theirs = pl.read_csv(wgbs / "dmrseq-regions.tsv", separator="\t").filter(pl.col("q") < 0.05)
    assert touching(theirs, regions).mean() >= 0.8
    lengths = regions.select("kind", "higher", bases=pl.col("end") - pl.col("start"))
    domains = lengths.filter(kind="domain")
    assert set(domains["higher"]) == {"H1"} and domains["bases"].max() > 1e6 and lengths["bases"].median() < 1_000
    assert compare(paths, groups=list("XYXY")).summary["regions"] == 0


@pytest.mark.parametrize("samples", [4, 6, 12])
def test_a_pile_up_in_one_sample_is_no_difference(compare, rng, samples):
    rates = rng.lognormal(4, 0.7, (20_000, 1)) * rng.lognormal(0, 0.15, (20_000, samples))
    rates[:100, : samples // 2] *= 4
    rates[np.arange(100, 140), rng.integers(samples, size=40)] *= rng.uniform(4, 30, 40)
    called = called_sites(compare(count_tracks(rng.poisson(rates))), 20_000)
    assert called[:100].sum() >= 90 and called[100:140].sum() <= 2


@pytest.mark.parametrize(("few", "many"), [(2, 6), (3, 8)])
def test_a_pile_up_in_the_smaller_group_is_no_difference(compare, rng, few, many):
    rates = rng.lognormal(4, 0.7, (10_000, 1)) * rng.lognormal(0, 0.15, (10_000, few + many))
    rates[:500, :few] *= 4
    rates[np.arange(500, 540), rng.integers(few, size=40)] *= rng.uniform(10, 300, 40)
    tracks = count_tracks(rng.poisson(rates), condition=["x"] * few + ["y"] * many)
    called = called_sites(compare(tracks, groups=["x", "y"]), 10_000)
    assert called[:500].sum() >= 480 and called[500:540].sum() <= 4


@pytest.mark.parametrize(("few", "many"), [(2, 6), (3, 8)])
def test_a_smaller_group_that_is_noisier_holds_the_rate(compare, rng, few, many):
    noise = np.repeat([0.4, 0.2], [few, many]) * rng.lognormal(0, 0.25, (10_000, 1))
    effects = np.repeat([2, -2, 0], [500, 500, 9000])
    rates = rng.lognormal(4, 1, (10_000, 1)) * rng.lognormal(-(noise**2) / 2, noise)
    rates[:, :few] *= 2.0 ** effects[:, None]
    tracks = count_tracks(rng.poisson(rates), condition=["x"] * few + ["y"] * many)
    power, false = power_and_false_share(called_sites(compare(tracks, groups=["x", "y"]), 10_000), effects)
    assert power > 0.7 and false < 0.07


@pytest.mark.parametrize("options", [{}, {"bin_size": 1000}], ids=["runs", "bins"])
def test_so_do_a_few_noisier_methylomes(compare, rng, options):
    tracks, planted = methylomes(rng, cpg_positions(rng, 60_000), [20] * 12, 100, drift=[0.5] * 6 + [0.25] * 6)
    found, false, _ = recovery(compare(tracks[4:], **options).table("regions").collect(), planted)
    assert found >= 70 and false <= 10


def test_tamoxifen_agrees_with_edger_and_deseq2(compare, data):
    folder = data / "tamoxifen-er-hg19-chr18"
    tracks = columns_in(str(folder / "counts.tsv"), folder / "samples.csv")
    result = compare(tracks, groups=["Resistant", "Responsive"], covariates=["tissue"])
    peers = pl.read_csv(folder / "peer-results.tsv", separator="\t", null_values="NA")
    both = result.table("tested").collect().join(peers, on=["chrom", "start", "end"])
    shared = both.filter(pl.col("edger_q") < 0.05, pl.col("deseq2_q") < 0.05)
    assert shared.height == 740 and (shared["q"] <= 0.05).mean() >= 0.9
    assert np.corrcoef(both["effect"], both["edger_log2fc"])[0, 1] >= 0.97


def test_one_cell_type_against_another_finds_peaks_and_no_background(tmp_path, data):
    def differences(mark):
        paths = sorted((data / "chip-hg19-chr21-2mb").glob(f"*{mark}*"))
        found = analyse(tmp_path, "correlate", tracks=paths, checks="no").table("differences").collect()
        return found, [read(path, ReadOptions())[0].track for path in paths]

    found, tracks = differences("H3K27ac")
    starts = np.arange(28_000_000, 30_300_000, 2_000)
    gm12878, imr90 = (kernels.means(track, starts, starts + 2_000) for track in tracks)
    only = pl.DataFrame({"chrom": "chr21", "start": starts, "end": starts + 2_000}).filter((imr90 > 3) & (gm12878 < 1))
    assert only.height > 30 and touching(only, found.filter(direction="low")).mean() >= 0.8
    found, tracks = differences("CTCF")
    for start, end, direction in found.select("start", "end", "direction").iter_rows():
        assert tracks[direction == "low"].touching(start, end).values.max() > 8
    assert found.height >= 3
