"""Runs of CpGs, given regions, arrays and domains."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from attributes.build import from_frame
from attributes.errors import InputError
from attributes.meaning import Meaning
from tests.support.experiments import cpg_positions, methylomes, recovery, sample_names
from tests.support.pairs import touching


def regions_of(result):
    return result.table("regions").collect()


def test_planted_regions_are_found_to_the_cpg_and_as_given_regions(compare, rng):
    tracks, planted = methylomes(rng, cpg_positions(rng, 20_000), [12] * 6, 40)
    regions = regions_of(compare(tracks))
    found, false, jaccard = recovery(regions, planted)
    assert found >= 36 and false <= 4 and jaccard > 0.8
    np.testing.assert_allclose(regions["effect"], regions["mean_first"] - regions["mean_second"], atol=3)
    beside = planted.with_columns(pl.col("start", "end") + 6_000)
    given = regions_of(compare(tracks, regions=from_frame("given", pl.concat([planted, beside]), None)))
    assert given.join(planted, on=planted.columns).height >= 38 and (~touching(given, planted)).sum() <= 4


@pytest.mark.parametrize("bin_size", [None, 2_000])
def test_unrelated_methylomes_do_not_correlate(compare, rng, bin_size):
    positions = cpg_positions(rng, 20_000)
    first, second = (methylomes(rng, positions, [30] * 4)[0] for _ in range(2))
    pairs = compare(first[:2] + second[2:], bin_size=bin_size).table("correlations").collect()
    is_own = pairs["a"].str.head(1) == pairs["b"].str.head(1)
    assert pairs.filter(is_own)["r"].min() > 0.9 and pairs.filter(~is_own)["r"].abs().max() < 0.15


def test_the_samples_correlation_is_that_of_their_levels(compare, rng):
    tracks, _ = methylomes(rng, positions := cpg_positions(rng, 3_000), [5] * 4)
    sites = pl.DataFrame({"chrom": "chr21", "start": positions, "end": positions + 1})
    result = compare(tracks, regions=from_frame("sites", sites, None))
    for track in tracks:
        sites = sites.join(track.frame().rename({"value": track.name}), ["chrom", "start", "end"])
    for a, b, r in result.table("correlations").collect().iter_rows():
        assert r == pytest.approx(np.corrcoef(sites[a], sites[b])[0, 1], abs=1e-6)


def test_fractions_and_percents_give_the_same_regions(compare, rng):
    tracks, _ = methylomes(rng, cpg_positions(rng, 8_000), [20] * 4, 20, reads=False)
    first = tracks[0]
    in_fractions = replace(
        first,
        track=first.track._replace(values=first.track.values / 100),
        meaning=replace(first.meaning, unit="fraction"),
    )
    a, b = (regions_of(compare(samples)) for samples in (tracks, [in_fractions, *tracks[1:]]))
    assert a.height >= 15 and a[:, :3].equals(b[:, :3])


def test_partial_methylation_over_a_long_stretch_is_one_domain(compare, rng):
    positions = cpg_positions(rng, 20_000)
    tracks, _ = methylomes(rng, positions, [15] * 4, drift=0.15)
    start, end = positions[[5_000, 10_000]]
    for number in (2, 3):
        rows = tracks[number].track
        values = np.where((rows.starts >= start) & (rows.starts < end), 0.6, 1) * rows.values
        tracks[number] = replace(tracks[number], track=rows._replace(values=values))
    regions = regions_of(compare(tracks))
    stretch = pl.DataFrame({"chrom": "chr21", "start": [start], "end": [end]})
    domains = regions.filter(kind="domain")
    assert regions.height <= 6 and recovery(domains, stretch)[2] > 0.9 and set(domains["higher"]) == {"A"}


def test_an_array_is_tested_probe_by_probe(compare, rng, tmp_path):
    logits = rng.normal(0, 2, (4_000, 1)) + rng.normal(0, 0.25, (4_000, 8))
    changed = np.flatnonzero(np.abs(logits.mean(1)) < 1)[:100]
    logits[changed, :4] += 1.5
    probes = pl.DataFrame({"chrom": "chr1", "start": np.arange(4_000) * 5_000 + 10}).with_columns(
        end=pl.col("start") + 1
    )
    betas = pl.DataFrame(1 / (1 + np.exp(-logits)), sample_names(8))
    probes.hstack(betas).write_csv(path := tmp_path / "betas.tsv", separator="\t")
    result = compare([f"{path}::column=*"])
    found, false, _ = recovery(regions_of(result), probes[changed])
    assert result.summary["sites"] == "probes" and found >= 95 and false <= 12


@pytest.mark.parametrize("option", [{"subject": "patient"}, {"covariates": ["patient"]}])
def test_a_sample_without_a_partner_costs_no_calls(compare, rng, option):
    tracks, planted = methylomes(rng, cpg_positions(rng, 20_000), [20] * 8, 40)
    tracks = [replace(track, fields={"patient": "pqrs"[number % 4]}) for number, track in enumerate(tracks)]
    (with_it, false, _), (without, _, _) = (
        recovery(regions_of(compare(used, **option)), planted) for used in (tracks[:7], tracks[:3] + tracks[4:7])
    )
    assert without >= 30 and with_it >= without - 3 and false <= 4


@pytest.mark.parametrize("samples", [3, 5])
def test_uneven_groups_do_not_take_their_own_differences_for_chance(compare, rng, samples):
    tracks, planted = methylomes(rng, cpg_positions(rng, 30_000), [30] * samples, 100, drift=0.1)
    found, false, _ = recovery(regions_of(compare(tracks)), planted)
    assert found >= 97 and false <= 10


def test_bins_are_tested_on_a_chromosome_that_the_first_sample_lacks(compare, rng):
    tracks, planted = methylomes(rng, cpg_positions(rng, 10_000), [20] * 6, 20, reads=False)

    def on(track, *chroms):
        rows = pl.concat(track.frame().with_columns(chrom=pl.lit(chrom)) for chrom in chroms)
        return replace(from_frame(track.name, rows, None), meaning=track.meaning)

    first, second = (
        [on(one, "chr1", "chr2", "chr3") for one in tracks[1:3]],
        [on(one, "chr1", "chr2") for one in tracks[3:]],
    )
    result = compare([on(tracks[0], "chr1"), *first, *second], bin_size=1000)
    assert recovery(regions_of(result).filter(chrom="chr2").with_columns(chrom=pl.lit("chr21")), planted)[0] >= 12
    assert "Not tested, since a group has no CpG there: chr3." in result.report["notes"]


def test_the_means_of_paired_probes_are_of_the_complete_pairs(compare, rng):
    levels = 40 + np.tile(rng.normal(0, 8, (2_000, 4)), 2) + rng.normal(0, 1, (2_000, 8))
    levels[:100, :4] += 25
    levels[rng.random(levels.shape) < 0.1] = np.nan
    probes = pl.DataFrame({"chrom": "chr1", "start": np.arange(2_000) * 5_000}).with_columns(end=pl.col("start") + 1)
    meaning = Meaning("methylation", "percent", "simulated")
    tracks = [
        replace(from_frame(name, probes.with_columns(value=column), None), meaning=meaning, fields={"patient": patient})
        for name, column, patient in zip(sample_names(8), levels.T, "pqrs" * 2, strict=True)
    ]
    regions = regions_of(compare(tracks, subject="patient", regions=from_frame("probes", probes, None)))
    assert regions.height > 80
    for start, first, second in regions["start", "mean_first", "mean_second"].iter_rows():
        pairs = levels[start // 5_000].reshape(2, 4)
        np.testing.assert_allclose([first, second], pairs[:, np.isfinite(pairs).all(0)].mean(1))


def test_groups_without_a_shared_cpg_are_refused(compare, rng):
    positions = np.arange(1, 2_000) * 40
    tracks = methylomes(rng, positions, [10] * 4)[0][:2] + methylomes(rng, positions + 1, [10] * 4)[0][2:]
    with pytest.raises(InputError, match="no CpG in common"):
        compare(tracks)
