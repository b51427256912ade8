"""Regions and features that are unrelated, but for what they both cluster around or like."""

from functools import cache

import numpy as np
import polars as pl

from analysis.kinds.characterize import Params, effects
from analysis.kinds.characterize.features import sources_of
from analysis.kinds.characterize.sample import draw_sample
from analysis.methods.controls import Matcher
from attributes.build import from_frame
from attributes.genome import built_in
from attributes.options import ReadOptions
from attributes.read import read
from tests.support.places import GC_STEP, World, work_on


def clustered(seed):
    """1,800 regions in 150 clusters, against clustered peaks and smooth signals."""
    world = World(seed)
    features = [world.peaks(f"clustered {n}", world.clustered(3_000, 30 * 2**n), 1_000) for n in range(6)]
    features += [world.smooth(f"smooth {width}", 10_000, width) for width in (3, 10, 30, 100, 300)]
    return {"regions": world.peaks("regions", world.clustered(1_800, 150)), "features": features}


def few_clusters(seed):
    """Only 20 tight clusters, on one chromosome."""
    world = World(seed, 1, 100_000_000)
    features = [world.peaks(f"clustered {n}", world.clustered(2_000, 20 * 2**n), 5_000) for n in range(6)]
    features += [world.smooth(f"smooth {width}", 10_000, width) for width in (3, 30, 300)]
    return {"regions": world.peaks("regions", world.clustered(600, 20, 5_000)), "features": features}


def crowded_spots(seed):
    """Scattered regions, and a quarter more in one to three spots, as at amplified loci."""
    world = World(seed)
    features = [world.peaks(f"clustered {n}", world.clustered(3_000, 30 * 2**n), 5_000) for n in range(4)]
    features += [world.peaks(f"domains {n}", world.scattered(10 * 3**n), 500_000) for n in range(3)]
    features += [world.smooth(f"smooth {width}", 10_000, width) for width in (3, 30, 300)]
    middles = np.append(world.scattered(400), world.clustered(100, 1 + seed % 3, 50_000))
    return {"regions": world.peaks("regions", middles), "features": features}


def promoters(seed):
    """Genes come in clusters, and some start close together."""
    world = World(seed)
    sites = world.clustered(2_500, 250, 100_000)
    sites = np.append(sites, world.near(sites, 500, 1_000))

    def liking(name, count, spread):
        return world.peaks(name, np.append(world.near(sites, count, spread), world.scattered(count // 2)), 600)

    features = [liking(f"promoter {n}", 2_000, 200 * (n + 1)) for n in range(10)]
    return {"regions": liking("regions", 1_000, 600), "features": features, "annotation": world.genes(sites)}


@cache
def dna_of(number):
    return World(number, 4, 5_000_000).dna()


def gc(seed):
    """They follow the GC content of their surroundings, which a region's own bases tell only roughly."""
    world, (dna, content) = World(seed, 4, 5_000_000), dna_of(seed % 3)
    features = [world.peaks(f"gc {n}", world.liking(np.exp(4 * (n + 1) * content), 4_000), 600) for n in range(6)]
    noises = (world.rng.normal(0, spread, world.total // GC_STEP) for spread in (0.03, 0.1))
    features += [world.signal(f"signal {n}", content + noise) for n, noise in enumerate(noises)]
    regions = world.peaks("regions", world.liking(np.exp(12 * content), 800), 300)
    return {"regions": regions, "features": features, "sequence": dna}


def gained_and_lost(seed):
    """Two clustered sets, of which the first is the longer and lies more often at promoters."""
    world = World(seed)
    sites = world.scattered(3_000)

    def changed(name, near, length):
        middles = np.append(world.near(sites, near, 400), world.clustered(900 - near, 60))
        return world.peaks(name, middles, (length * np.exp(world.rng.normal(0, 0.4, 900))).astype(int))

    features = [world.peaks(f"promoter {n}", world.near(sites, 2_000, 400), 600) for n in range(3)]
    features += [world.peaks(f"clustered {n}", world.clustered(6_000, 200), 1_000) for n in range(3)]
    features += [world.peaks("dense", world.scattered(40_000)), world.smooth("smooth", 10_000, 10)]
    sets = {"regions": changed("gained", 400, 600), "background": changed("lost", 200, 450)}
    return sets | {"features": features, "annotation": world.genes(sites)}


@cache
def real_tracks(data):
    """ENCODE's peaks in H1, androgen receptor peaks, CpG islands, lamina domains and chromatin states; and genes."""
    patterns = ["encode-h1-hg19/*Peak.gz", "geo-peaks-hg19/*ARmo*", "debian-chromhmm/[Cl]*hg19.bed.gz"]
    patterns += ["roadmap-25state-hg19/E021*", "geo-peaks-hg19/*CBX7*", "genes-and-blacklists/hg19.protein*"]
    paths = [path for pattern in patterns for path in sorted(data.glob(pattern))]
    return [read(path, ReadOptions(), built_in("hg19"))[0] for path in paths]


def real_moved(data, seed):
    """CBX7's peaks, which cluster, each chromosome's turned round by a random distance."""
    (*features, peaks, genes), rng = real_tracks(data), np.random.default_rng(seed)
    size = pl.col("chrom").replace_strict(peaks.genome.sizes)
    turn = pl.col("chrom").replace_strict({chrom: rng.random() for chrom in peaks.spans})
    start = (pl.col("start") + (turn * size).cast(pl.Int64)) % (size - 100_000)
    rows = peaks.regions().select("chrom", start=start, end=start + pl.col("end") - pl.col("start"))
    return {"regions": from_frame("moved", rows, peaks.genome), "features": features, "annotation": genes}


def real_halves(data, seed):
    """A random half of CBX7's peaks against the other half."""
    *features, peaks, genes = real_tracks(data)
    rows = peaks.regions().select("chrom", "start", "end")
    is_first = np.random.default_rng(seed).random(rows.height) < 0.5
    halves = {"regions": rows.filter(is_first), "background": rows.filter(~is_first)}
    sets = {name: from_frame(name, half, peaks.genome) for name, half in halves.items()}
    return sets | {"features": features, "annotation": genes}


NULLS = [clustered, few_clusters, crowded_spots, promoters, gc, gained_and_lost]


def planted(make, seed):
    """One of `NULLS`, with peaks at 15% of the regions, and a signal that is 0.4 deviations lower in them."""
    inputs = make(seed)
    genome = inputs["regions"].genome
    world = World([seed, 1], len(genome.sizes), genome.sizes["chr1"])
    number = pl.col("chrom").str.slice(3).cast(pl.Int64) - 1
    middles = inputs["regions"].regions().select(number * world.size + (pl.col("start") + pl.col("end")) // 2)
    middles = middles.to_series().to_numpy()
    peaks = np.append(middles[world.rng.random(len(middles)) < 0.15], world.scattered(2_000))
    values = world.rng.normal(size=world.total // 2_000)
    values[middles // 2_000] -= 0.4
    inputs["features"] += [world.peaks("planted peaks", peaks), world.signal("planted dip", values)]
    return inputs


def effects_of(seed, regions, features, annotation=None, sequence=None, background=None):
    """The table `features` without the rest of a run, which would take most of the time."""
    work = work_on([regions, *features], None, seed, 1)
    matcher, sources = Matcher(regions.regions(), work, annotation, sequence, background), sources_of(features, 0)
    sample = draw_sample(Params(regions="regions"), regions, matcher, sources, None, [])
    return effects.features_table(effects.compare_all(sources, sample, np.arange(0), work)[0], 0.05)
