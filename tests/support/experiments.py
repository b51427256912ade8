"""Simulated experiments with replicates whose truth is known, for the tests and benchmarks of `compare`."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from analysis.methods.simulation import smooth_noise
from attributes.build import from_frame
from attributes.counts import SiteReads
from attributes.meaning import UNKNOWN, Meaning
from tests.support import needs
from tests.support.pairs import rows_of, stretches, touching
from tests.support.running import analyse

DISPERSIONS = {
    "trend": lambda means, rng: (0.04 + 0.5 / means) * rng.lognormal(0, 0.5, len(means)),
    "constant": lambda means, rng: np.full(len(means), 0.05),
    "wide": lambda means, rng: 0.1 * rng.lognormal(0, 1, len(means)),
}


def counts(rng, each=3, sites=20_000, level=4.0, dispersion="trend", share=0.1, repeats=1):
    """Sites by samples, the first group first, in depths up to fourfold apart; and the true log2 ratios."""
    means = rng.lognormal(level, 1.2, sites)
    spread = DISPERSIONS[dispersion](means, rng)[:, None]
    effects = np.where(rng.random(sites) < share, rng.uniform(1, 2.5, sites) * rng.choice([-1, 1], sites), 0)
    rates = means[:, None] * 2 ** (effects[:, None] * np.repeat([0.5, -0.5], each))
    rates = np.repeat(rates * rng.gamma(1 / spread, spread, rates.shape), repeats, 1)
    return rng.poisson(rates * 2 ** rng.uniform(-1, 1, rates.shape[1])), effects


def peak_rows(sites):
    starts = np.arange(sites) * 3_000 + 1_000
    return pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 400})


def sample_names(samples):
    """A1, A2, ... and then B1, B2, ... An odd one out is of A."""
    return [f"{group}{number + 1}" for group in "AB" for number in range((samples + (group == "A")) // 2)]


def count_tracks(values, rows=None, **fields):
    """Each field has a value for each sample."""
    rows = peak_rows(len(values)) if rows is None else rows
    return [
        replace(
            from_frame(name, rows.with_columns(value=values[:, number].astype(float)), None, "missing"),
            meaning=Meaning("counts", None, "simulated"),
            fields={field: str(column[number]) for field, column in fields.items()},
        )
        for number, name in enumerate(sample_names(values.shape[1]))
    ]


def compared(folder, tracks, **params):
    return analyse(folder, "compare", tracks=tracks, **({"groups": ["A", "B"]} | params))


def called_by_edger(folder, values):
    names, script = sample_names(values.shape[1]), Path(__file__).parents[2] / "benchmarks" / "peers" / "edger.R"
    peak_rows(len(values)).hstack(pl.DataFrame(values, names)).write_csv(folder / "counts", separator="\t")
    pl.DataFrame({"sample": names, "condition": [name[0] for name in names]}).write_csv(folder / "sheet")
    subprocess.run([needs.program("Rscript"), script, "counts", "sheet", "tested"], cwd=folder, check=True)
    return pl.read_csv(folder / "tested", separator="\t").sort("start")["FDR"].to_numpy() <= 0.05


def power_and_false_share(called, effects):
    return called[effects != 0].mean() if effects.any() else 0, (effects[called] == 0).sum() / max(called.sum(), 1)


def coverage(rng, depths, changed=0, fold=4.0, background=1.0, domains=0, scaled=False):
    """Reads in rows of 100 bases with 600 peaks, without the rows of zeros. The first half of the samples have
    `changed` peaks `fold` times as high, and `domains` of 60 kb at 2.5 times the background. And those places."""
    rows = rows_of(np.full(120_000, 100))
    firsts = np.sort(rng.choice(1200, 600, replace=False)) * 100 + rng.integers(10, 70, 600)
    heights, shape = rng.lognormal(1.8, 0.7, 600), np.exp(-0.5 * (np.arange(-5, 6) / 2) ** 2)
    raised, broad = rng.choice(600, changed, replace=False), np.arange(domains) * 10_000 + 3_000
    uneven = background * np.exp(0.2 * smooth_noise(rows.height, 10, rng))
    tracks = []
    for number, (name, depth) in enumerate(zip(sample_names(len(depths)), depths, strict=True)):
        own, rates = heights * rng.lognormal(0, 0.15, 600), uneven.copy()
        if 2 * number < len(depths):
            own[raised] *= fold
            rates[(broad[:, None] + np.arange(600)).ravel()] *= 2.5
        rates[firsts[:, None] + np.arange(11)] += own[:, None] * shape
        reads = rng.poisson(depth * rates)
        values = reads * (1e6 / reads.sum() if scaled else 1.0)
        track = from_frame(name, rows.with_columns(value=values).filter(reads > 0), None)
        tracks.append(replace(track, meaning=UNKNOWN))
    return tracks, pl.concat([stretches(rows, firsts[raised], 11), stretches(rows, broad, 600)])


def cpg_positions(rng, count):
    """Sparse CpGs with islands among them."""
    return np.cumsum(2 + rng.geometric(np.where(smooth_noise(count, 30, rng) > 1, 1 / 12, 1 / 130)))


def methylomes(rng, positions, depths, planted=0, drift=0.3, reads=True, points=(0.25, 0.45)):
    """Samples that drift over tens of CpGs, on the logit scale. The first half differ in `planted` regions of 10 to 40
    CpGs, which are given too."""
    count = len(positions)
    base = 1 / (1 + np.exp(-(1.4 + 1.5 * smooth_noise(count, 40, rng) + 0.4 * rng.standard_normal(count))))
    rows, shifted, found = pl.DataFrame({"chrom": "chr21", "start": positions, "end": positions + 1}), base.copy(), []
    for first in rng.permutation(count // 120 - 1) * 120:
        run = slice(first, first + rng.integers(10, 41))
        if len(found) < planted and np.diff(positions[run]).max() <= 500:
            shifted[run] += rng.uniform(*points) * (-1 if base[run].mean() > 0.5 else 1)
            found.append(("chr21", positions[run][0], positions[run][-1] + 1))
    tracks = []
    drifts = np.broadcast_to(drift, len(depths))
    for number, (name, depth) in enumerate(zip(sample_names(len(depths)), depths, strict=True)):
        level = np.clip(shifted if 2 * number < len(depths) else base, 0.01, 0.99)
        level = 1 / (1 + np.exp(-(np.log(level / (1 - level)) + drifts[number] * smooth_noise(count, 25, rng))))
        total = rng.poisson(depth * rng.gamma(8, 1 / 8, count))
        methylated, seen = rng.binomial(total, level), total > 0
        track = from_frame(name, rows.filter(seen).with_columns(value=100 * methylated[seen] / total[seen]), None)
        site_reads = SiteReads(methylated[seen], total[seen]) if reads else None
        meaning = Meaning("methylation", "percent", "simulated")
        tracks.append(replace(track, gaps="missing", meaning=meaning, site_reads=site_reads))
    return tracks, pl.DataFrame(found, {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}, orient="row")


def recovery(found, planted):
    """The planted regions that are found, the calls that are false, and the Jaccard index of their bases."""
    pairs = found.join(planted, on="chrom").select(
        (pl.min_horizontal("end", "end_right") - pl.max_horizontal("start", "start_right")).clip(0)
    )
    shared, total = pairs.to_series().sum(), sum((rows["end"] - rows["start"]).sum() for rows in (found, planted))
    return touching(planted, found).sum(), (~touching(found, planted)).sum(), shared / max(total - shared, 1)
