"""The windows that are worth a test: those with signal above the background, chosen without knowing the groups."""

from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.engine.work import Mapper
from analysis.stats.rounding import one_two_five
from attributes import kernels
from attributes.attribute import Attribute
from attributes.layout import BinCost, Layout
from attributes.meaning import sampled_lengths
from attributes.track import Floats, Ints

SIZE, MOST_WINDOWS = 500, 10_000_000
WINDOW_COST = BinCost(kept=80, passing=40)
BROAD = 20
"""So many windows make a broad one."""
LEAST_STANDING = 20
KEPT_WINDOWS = 3_000_000
FEW_WINDOWS, ROWS_PER_WINDOW = 25_000, 40


class Height(NamedTuple):
    """How far above the background a window must stand."""

    deviations: float
    fold: float
    broad_fold: float

    def above(self, background: "Background") -> float:
        return max(background.level + self.deviations * background.deviation, self.fold * background.level)


IN_THE_POOL = Height(3, 2, 1.4)
IN_ONE_TRACK = Height(8, 2, 3)


class Background(NamedTuple):
    """Of a track's means over windows."""

    level: float
    deviation: float
    mean: float
    """Of all windows, with the peaks."""
    windows: int
    """Those with data."""
    step: float
    """What one read would add to a window, if the scatter between nearby windows were that of counting."""


def background_of(means: Floats) -> Background:
    """The mean and deviation of the windows that are left when the outstanding ones are dropped, again and again."""
    known = means[~np.isnan(means)]
    if not known.any():
        return Background(0.0, 0.0, 0.0, len(known), 1.0)
    stride = len(known) // 200_000 + 1
    kept = known[::stride]
    # Where most windows have no read, one with two or three is still background.
    least = 3 * np.median(known[known > 0]) if 3 * np.count_nonzero(kept) < 2 * len(kept) else 0
    for _ in range(20):
        if (lower := kept <= max(kept.mean() + 3 * kept.std(), least)).all():
            break
        kept = kept[lower]
    # Two apart, since one read may lie in two neighbours.
    pairs = np.array([known[:-2:stride], known[2::stride]])
    pairs = pairs[:, (pairs <= kept.max()).all(0)]
    scatter = (np.diff(pairs, axis=0) ** 2).sum() / pairs.sum() if pairs.sum() > 0 else 0.0
    return Background(kept.mean(), kept.std(), known.mean(), len(known), max(scatter, 1e-4 * abs(known.mean()), 1e-300))


def resolution_of(tracks: list[Attribute]) -> int:
    """The length of the coarsest one's short rows. Longer ones may be runs of equal values."""
    lengths = (sampled_lengths(track.track) for track in tracks if track.track.rows)
    return max((int(np.quantile(some, 0.1, method="lower")) for some in lengths), default=0)


def default_size(tracks: list[Attribute], layout: Layout) -> int:
    """500 bases, or more for coarser tracks and for huge genomes."""
    return max(resolution_of(tracks), next(iter(one_two_five(max(SIZE, sum(layout.sizes.values()) // MOST_WINDOWS)))))


@dataclass(frozen=True, eq=False)
class Grid:
    """Windows of one size over the whole layout, numbered in genome order."""

    layout: Layout
    size: int
    kept: dict[tuple[str, str], tuple[Floats, Floats]] = field(default_factory=dict)
    """A track may be in many pairs."""

    @cached_property
    def firsts(self) -> Ints:
        """The number of each chromosome's first window; and last, of all windows."""
        return np.cumsum([0, *(-(-length // self.size) for length in self.layout.sizes.values())])

    def means(self, track: Attribute) -> Floats:
        return self.counted_means(track)[0]

    def counted_means(self, track: Attribute) -> tuple[Floats, Floats]:
        """Each window's mean, and its bases with data. The mean is NaN where these are under half of the usual."""
        if kept := self.kept.get(key := (track.name, track.gaps)):
            return kept
        means, bases = np.empty((2, self.firsts[-1]))
        done = 0
        for block in self.layout.blocks:
            starts, ends = block.bins(self.size)
            here = slice(done, done := done + len(starts))
            means[here] = kernels.counted_means(block.track(track), starts, ends, bases[here])
        if len(some := bases[bases > 0]):
            means[bases < np.median(some[:: len(some) // 100_000 + 1]) / 2] = np.nan
        if len(means) * (len(self.kept) + 1) <= KEPT_WINDOWS:
            self.kept[key] = means, bases
        return means, bases

    def measured(self, tracks: list[Attribute], windows: pl.DataFrame, mapper: Mapper) -> tuple[Floats, Floats]:
        """`measuring.measured` for some of these windows, from what is kept of the tracks."""
        index = windows["chrom"].cast(pl.Enum(self.layout.chroms)).to_physical().to_numpy()
        numbers = self.firsts[index] + windows["start"].to_numpy() // self.size
        values, least, lock = np.empty((len(numbers), len(tracks))), np.full(len(numbers), np.inf), Lock()

        def fill(number: int) -> None:
            means, bases = self.counted_means(tracks[number])
            values[:, number] = means[numbers]
            with lock:
                np.minimum(least, bases[numbers], out=least)

        mapper(fill, range(len(tracks)))
        return values, least

    def places(self, firsts: Ints, lengths: Ints | int = 1) -> pl.DataFrame:
        """chrom, start and end of some runs of windows, each cut at the end of the chromosome on which it begins."""
        index = np.searchsorted(self.firsts, firsts, "right") - 1
        starts = (firsts - self.firsts[index]) * self.size
        ends = np.minimum(starts + lengths * self.size, np.array(list(self.layout.sizes.values()))[index])
        return pl.DataFrame({"chrom": pl.Series(self.layout.chroms).gather(index), "start": starts, "end": ends})


class Standing(NamedTuple):
    narrow: Ints
    """The numbers of the windows that stand out."""
    broad: Ints
    """A row for each level stretch that does: its first window, and how many it has."""

    def places(self, grid: Grid) -> pl.DataFrame:
        both = np.unique(np.vstack([np.column_stack([self.narrow, np.ones_like(self.narrow)]), self.broad]), axis=0)
        return grid.places(both[:, 0], both[:, 1])


def in_broad(means: Floats) -> Floats:
    """Broad windows by the windows in them."""
    return means[: len(means) // BROAD * BROAD].reshape(-1, BROAD)


def standing_out(means: Floats, background: Background, height: Height) -> Standing:
    narrow = np.flatnonzero(means > height.above(background))
    return Standing(narrow, level_stretches(means, background.step, height))


def level_stretches(means: Floats, step: float, height: Height) -> Ints:
    """The parts of broad windows that are high all along. A peak in one would be reported as wide as that."""
    runs = in_broad(means)
    ordered = np.sort(runs, 1)
    bodies = np.where(np.isnan(ordered[:, -1]), np.nan, ordered[:, : BROAD * 3 // 4].mean(1))
    usual = np.nanmedian(bodies) if np.isfinite(bodies).any() else np.inf
    least = max(usual + height.deviations * np.sqrt(max(usual, step) * step / BROAD), height.broad_fold * usual)
    high = np.flatnonzero(bodies > least)
    runs, bodies = runs[high], bodies[high, None]
    noise = np.sqrt(np.maximum(bodies, 0) * step)
    is_peak = np.pad(runs > 1.5 * bodies + 4 * noise, [(0, 0), (1, 1)])
    is_level = ~(is_peak[:, :-2] | is_peak[:, 1:-1] | is_peak[:, 2:]) & (runs > bodies / 2 - 2 * noise)
    rows, edges = (part.reshape(-1, 2) for part in np.nonzero(np.diff(np.pad(is_level, [(0, 0), (1, 1)]))))
    stretches = np.column_stack([high[rows[:, 0]] * BROAD + edges[:, 0], edges[:, 1] - edges[:, 0]])
    return stretches[stretches[:, 1] >= BROAD // 4]


def has_enrichment(means: Floats, background: Background) -> bool:
    """Whether there are peaks or domains, and not just the upper end of an even spread."""
    near = int(np.count_nonzero(means > IN_THE_POOL.above(background)))
    far = int(np.count_nonzero(means > background.level + IN_ONE_TRACK.deviations * background.deviation))
    return near >= LEAST_STANDING and far >= near / 5


def size_without_peaks(tracks: list[Attribute], layout: Layout) -> int:
    """For two large tracks of which every window would be tested: about 40 rows long."""
    bases = max(sum(layout.sizes.values()) if track.gaps == "zero" else track.bases for track in tracks)
    windows = max(FEW_WINDOWS, max(track.track.rows for track in tracks) // ROWS_PER_WINDOW)
    return next(iter(one_two_five(max(bases // windows, SIZE))))
