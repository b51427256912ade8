"""Studies of methylation: of given regions, of an array's probes, or of runs of CpGs that are found in the data."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.engine.work import Mapper, in_turn
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import SiteKind
from analysis.methods.differences.level_model import Levels
from analysis.methods.differences.measuring import unmasked
from analysis.methods.differences.study import Chance, Study
from analysis.stats import methylation_runs, site_fits
from analysis.stats.methylation_runs import LEAST_SITES, LONGEST_GAP
from attributes import intervals
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.layout import Block, Layout
from attributes.meaning import sampled
from attributes.track import Floats, Ints, Track, as_ints, slices

SITE_DISPERSION = 0.02
"""However many reads a CpG has, they weigh as at most 1 / this: it is only one of the region's CpGs."""
MOST_GUESSED_READS = 8
ARRAY_GAP = 150
"""Without reads, sites that are typically this far apart are an array's probes."""
TILES, LONGEST_TILE = 20_000, 200
MOST_SWAPS, SWAPPED_SITES = 10, 30_000_000
PAIR_LEAST = 20.0


class Sites(NamedTuple):
    """The CpGs of one block at which at least two samples have data."""

    starts: Ints
    ends: Ints
    levels: np.ndarray
    """Sites by samples, in percent; 0 without data."""
    weights: np.ndarray

    def over(self, firsts: Ints, stops: Ints) -> Levels:
        return Levels(*methylation_runs.levels_over(self.levels, self.weights, as_ints(firsts), as_ints(stops)), True)


def sites_of(block: Block, tracks: list[Attribute]) -> Sites:
    stored = [block.stored(track) for track in tracks]
    starts = stored[0].starts
    for rows in stored[1:]:
        if not np.array_equal(starts, rows.starts):
            starts = np.sort(np.concatenate([starts, rows.starts]), kind="stable")
            starts = starts[np.diff(starts, prepend=-1) > 0]
    ends, (levels, weights) = starts + 1, np.zeros((2, len(starts), len(tracks)), np.float32)
    for number, (track, rows) in enumerate(zip(tracks, stored, strict=True)):
        at = slice(None) if rows.rows == len(starts) else np.searchsorted(starts, rows.starts)
        ends[at] = np.maximum(ends[at], rows.ends)
        levels[at, number] = np.nan_to_num(rows.values) * track.to_percent
        reads = track.site_reads.total[block.rows_of(track)] if track.site_reads else guessed_reads(levels[at, number])
        weights[at, number] = reads / (1 - SITE_DISPERSION + SITE_DISPERSION * reads) * ~np.isnan(rows.values)
    kept = np.count_nonzero(weights, axis=1) > 1
    if block.mask is not None:
        kept &= intervals.overlaps(starts, ends, block.mask)
    found = Sites(as_ints(starts), ends, levels, weights)
    return found if kept.all() else Sites(*(part[kept] for part in found))


def guessed_reads(percents: np.ndarray) -> Floats:
    """For a file without reads: the fewest that could give the level of each CpG and of two on either side."""
    fewest = np.full(101, MOST_GUESSED_READS)
    for reads in range(MOST_GUESSED_READS - 1, 0, -1):
        fewest[(100 * np.arange(reads + 1) / reads).round().astype(int)] = reads
    own = np.pad(fewest[percents.round().astype(int)], 2)
    return np.maximum.reduce([own[shift : shift + len(percents)] for shift in range(5)])


def joined(parts: list[Levels]) -> Levels:
    levels, evidence = (
        np.concatenate([part.levels for part in parts]),
        np.concatenate([part.evidence for part in parts]),
    )
    return Levels(levels, evidence, True)


def measured(tracks: list[Attribute], layout: Layout, mapper: Mapper, places: pl.DataFrame) -> Levels:
    """The samples' levels over the CpGs that begin in each place."""
    levels, evidence = np.full((places.height, len(tracks)), np.nan), np.zeros((places.height, len(tracks)))

    def fill(block: Block) -> None:
        rows, starts, ends = block.place(places)
        if len(rows):
            sites = sites_of(block, tracks)
            found = sites.over(*np.searchsorted(sites.starts, [starts, ends]))
            levels[rows], evidence[rows] = found.levels, found.evidence

    mapper(fill, layout.blocks)
    return Levels(levels, evidence, True)


def are_probes(track: Attribute) -> bool:
    if track.site_reads or track.track.rows < 2:
        return False
    step = track.track.rows // len(sampled(track.track.values))
    gaps = track.track.starts[1::step] - track.track.starts[:-1:step]
    return track.format == "illumina" or bool(np.median(np.abs(gaps)) >= ARRAY_GAP)


def methylation_study(
    tracks: list[Attribute],
    given: pl.DataFrame | None,
    bin_size: int | None,
    design: Design,
    layout: Layout,
    rng: np.random.Generator,
    mapper: Mapper,
) -> Study[Levels]:
    measure = partial(measured, tracks, layout, mapper)
    least = 0 if design.freedom else PAIR_LEAST
    factors = np.array([track.to_percent for track in tracks])
    if given is None and not bin_size and not all(map(are_probes, tracks)):
        search = Search(tracks, design, layout, rng)
        places, model, chance = search.run(mapper)
        return Study(places, "runs", model, measure, 0, least, chance, factors)

    def places_in(block: Block) -> pl.DataFrame:
        starts, ends, *_ = sites_of(block, tracks)
        if bin_size:
            starts, ends = block.bins(bin_size, Track(starts, starts + 1, np.ones(len(starts))))
        return block.frame(starts, ends)

    places = pl.concat(mapper(places_in, layout.blocks)) if given is None else given.filter(unmasked(given, layout))
    model = measure(places)
    kept = model.abundance > 0
    kind: SiteKind = "given" if given is not None else "all windows" if bin_size else "probes"
    if not design.freedom and kind != "probes":
        # These places may all differ, so the noise is learned as it is for runs.
        runs = Search(tracks, design, layout, rng).run(mapper)[1]
        model = replace(model, typical=runs.typical, scatter=runs.scatter)
    reach = (bin_size or LONGEST_GAP) + 1
    return Study(places.filter(kept), kind, model.take(kept), measure, reach, least, factors=factors)


def differences_at(sites: Sites, design: Design) -> tuple[Floats, Floats]:
    """The groups' difference at each CpG, and its weight."""
    differences, information = np.zeros((2, len(sites.starts)))
    for part in slices(len(sites.starts), 2**15):
        weights = design.pooled(sites.weights[part])
        levels = design.pooled(sites.levels[part] * sites.weights[part]) / np.maximum(weights, 1e-300)
        fits = site_fits.linear(design.matrix, levels, weights)
        differences[part], information[part] = np.nan_to_num(fits.effect), fits.information
    return differences, information


def scatter_of(sites: Sites, differences: Floats, information: Floats) -> float:
    """How much two samples' difference changes from each CpG to the next, summed, in units of what reads explain."""
    known = information > 0
    variances = Levels(sites.levels[known], sites.weights[known], True).spread / information[known]
    return float((np.diff(differences[known]) ** 2 / (variances[1:] + variances[:-1])).sum())


def runs_of(positions: Ints, differences: Floats, information: Floats) -> tuple[Ints, Ints]:
    known = np.flatnonzero(information)
    firsts, stops = methylation_runs.runs(positions[known], differences[known], information[known])
    return known[firsts], known[stops - 1] + 1


class Found(NamedTuple):
    """In one block."""

    places: pl.DataFrame
    levels: Levels
    tiles: Levels
    by_chance: list[tuple[site_fits.Fits, list[Floats]]]
    """The runs under each swap."""
    sites: int
    """Those that both groups have."""
    scatter: float


@dataclass
class Search:
    """Finds the runs that differ between the groups, and those that chance gives when the labels are swapped."""

    tracks: list[Attribute]
    design: Design
    layout: Layout
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.rows = max(min(track.track.rows for track in self.tracks), 1)
        wanted = int(np.clip(SWAPPED_SITES // self.rows, 2, MOST_SWAPS))
        self.swaps = self.design.swaps(wanted, self.rng, unmixed=True) if self.design.freedom else []

    def in_block(self, block: Block, rng: np.random.Generator, mapper: Mapper) -> Found:
        sites = sites_of(block, self.tracks)
        # Two chromosomes of a block are a base apart, so they are moved further than any run could bridge.
        positions = sites.starts + block.chrom_of(sites.starts) * LONGEST_GAP
        real = differences_at(sites, self.design)
        firsts, stops = runs_of(positions, *real)
        by_chance = mapper(
            lambda swap: sites.over(*runs_of(positions, *differences_at(sites, swap))).fit(swap), self.swaps
        )
        places = block.frame(sites.starts[firsts], sites.ends[stops - 1], cpgs=stops - firsts)
        tiles = self.tiles(sites, positions, rng)
        scatter = 0.0 if self.design.freedom else scatter_of(sites, *real)
        return Found(places, sites.over(firsts, stops), tiles, by_chance, int(np.count_nonzero(real[1])), scatter)

    def tiles(self, sites: Sites, positions: Ints, rng: np.random.Generator) -> Levels:
        """Runs of every length at random places, which show how much samples vary."""
        count = min(len(positions), -(-TILES * len(positions) // self.rows))
        firsts = np.sort(rng.choice(len(positions), count, replace=False))
        lengths = (LEAST_SITES * (LONGEST_TILE / LEAST_SITES) ** (rng.random(count) ** 2)).astype(np.int64)
        breaks = np.append(np.flatnonzero(np.diff(positions) > LONGEST_GAP) + 1, len(positions))
        return sites.over(firsts, np.minimum(firsts + lengths, breaks[np.searchsorted(breaks, firsts, "right")]))

    def run(self, mapper: Mapper) -> tuple[pl.DataFrame, Levels, Chance]:
        blocks = self.layout.blocks
        inner = mapper if len(blocks) == 1 else in_turn
        parts = mapper(
            lambda item: self.in_block(item[0], item[1], inner), zip(blocks, self.rng.spawn(len(blocks)), strict=True)
        )
        sites, tiles = sum(part.sites for part in parts), joined([part.tiles for part in parts])
        if np.isnan(tiles.effects(self.design)).all() or not sites:
            raise InputError(
                "The two groups have no CpG in common. Are the files on one assembly, with the same numbering of "
                "positions (the read option base)?"
            )
        scatter = None if self.design.freedom else sum(part.scatter for part in parts) / sites
        model = replace(joined([part.levels for part in parts]), typical=tiles, scatter=scatter, are_runs=True)
        prior = model.prior(self.design)
        by_chance = np.concatenate([[], *(prior.p_values(*run) for part in parts for run in part.by_chance)])
        are_unmixed = any(swap.freedom < self.design.freedom for swap in self.swaps)
        chance = Chance(np.sort(by_chance[~np.isnan(by_chance)]), len(self.swaps), sites, are_unmixed)
        return pl.concat(part.places for part in parts), model, chance
