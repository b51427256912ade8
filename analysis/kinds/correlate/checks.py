"""Is this r real? The same pair under other choices, and the places that its r rests on."""

from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from analysis.engine.work import Mapper
from analysis.kinds.correlate import prose
from analysis.kinds.correlate.sample import sample_of
from analysis.methods.correlation import select
from analysis.methods.correlation.compare import Comparison
from analysis.methods.correlation.observe import Observed, Observer
from analysis.methods.correlation.pair import Pair
from analysis.methods.correlation.tables import Columns, stacked, taken
from analysis.stats import correlation, uncertainty
from analysis.stats.correlation import Observations
from analysis.stats.ranks import Tally
from analysis.stats.rounding import one_two_five
from analysis.stats.uncertainty import NOTABLE
from attributes import kernels
from attributes.attribute import Attribute, Gaps
from attributes.track import Floats, Track

TOP = 0.001
LEAST_BINS, TELLING_BINS, MOST_BINS = 30, 500, 4_000_000
SHIFTS = (1, 2, 5, 10, 20, 50, 100)
DENSITY_CELLS = 48


class Check(NamedTuple):
    check: str
    bases: int
    """The size of the bins, or the shift; 0 for other checks."""
    r: float
    n: int

    @classmethod
    def of(cls, check: str, pair: Pair, bases: int = 0) -> "Check":
        return cls(check, bases, pair.survey.r, pair.survey.n)


def checked(
    a: Attribute, b: Attribute, observer: Observer, facts: dict[str, Any], share: float, mapper: Mapper
) -> Comparison:
    """For a pair whose r is defined: its verdict, and the tables checks, contributors and _density.

    With a `share` below 1, the other choices are tried on a sample. The loci always come from all the data.
    """
    raw = Pair.of(a, b, observer, mapper)
    loci = contributors(reported := raw.adjusted())
    checks, widest = [], np.inf
    if share < 1:
        sample = sample_of(a, b, observer, share)
        sampled = Pair.of(sample.a, sample.b, sample.observer, mapper)
        if np.isfinite((adjusted := sampled.adjusted()).survey.r):  # Otherwise it has missed very sparse tracks.
            a, b, raw, reported, widest = sample.a, sample.b, sampled, adjusted, sample.length
            checks.append(Check.of("sample", reported))
    tallies = raw.tallies()[:2]
    checks += [*other_choices(a, b, raw, reported, tallies), *other_bins(a, b, raw, widest), *shifts(reported)]
    columns = dict(zip(Check._fields, map(np.array, zip(*checks, strict=True)), strict=True))
    said = verdict(facts, Check.of("", reported), checks, loci["r_without"])
    arrays = {"checks": columns, "contributors": loci, "_density": density(raw, tallies)}
    return Comparison(observer, facts | {"verdict": said}, arrays)


def other_choices(a: Attribute, b: Attribute, raw: Pair, reported: Pair, tallies: list[Tally]) -> list[Check]:
    observer = raw.observer
    top_x, top_y = (tally.quantile(1 - TOP) for tally in tallies)

    def not_both_zero(observed: Observed) -> Observed:
        return observed.take((observed.observations.x != 0) | (observed.observations.y != 0))

    def below_the_top(observed: Observed) -> Observed:
        return observed.take((observed.observations.x <= top_x) & (observed.observations.y <= top_y))

    checks = [
        Check.of(method, reported if spearman == observer.spearman else raw.adjusted(spearman))
        for method, spearman in (("pearson", False), ("spearman", True))
    ]
    checks.append(Check.of("no_shared_zeros", raw.changed(not_both_zero).adjusted()))
    checks.append(Check.of("no_top", raw.changed(below_the_top).adjusted()))
    for gaps in get_args(Gaps):
        # Plain regions have no value but 1, DNA has no gaps to read, and between CpGs there is nothing to measure.
        changed = [replace(own, gaps=gaps) if own.kind == "signal" and not own.is_of_sites else own for own in (a, b)]
        if [own.gaps for own in changed] != [a.gaps, b.gaps]:
            checks.append(
                Check.of(f"gaps_{gaps}", Pair.of(changed[0], changed[1], replace(observer), raw.mapper).adjusted())
            )
    if observer.controls:
        checks.append(Check.of("no_controls", Pair.of(a, b, replace(observer, controls=()), raw.mapper).adjusted()))
    return checks


def other_bins(a: Attribute, b: Attribute, raw: Pair, widest: float) -> list[Check]:
    if raw.observer.regions:
        return []  # Bins would cover other bases than the regions do.
    survey, checks = raw.survey, []
    smallest = max(survey.bases / MOST_BINS, survey.bases / survey.n / 10, 100)
    for size in (10**power for power in range(2, 8) if smallest <= 10**power <= widest):
        observer = replace(raw.observer, bin_size=size)
        if (check := Check.of("bin_size", Pair.of(a, b, observer, raw.mapper).adjusted(), size)).n < LEAST_BINS:
            break
        checks.append(check)
    return checks


def shifts(pair: Pair) -> list[Check]:
    """A positive shift moves the second track toward higher positions."""
    observer, survey = pair.observer, pair.survey
    if observer.regions:
        return []
    unit = observer.bin_size or next(one_two_five(max(10, min(survey.bases / survey.n / 2, 100))))
    distances = sorted(sign * step * unit for step in SHIFTS for sign in (-1, 1))

    def on_part(observed: Observed) -> list[correlation.Moments]:
        (starts, ends, x, y), block, found = observed.observations, observed.block, []
        for distance in distances:
            moved = Observations(*kernels.collect(Track(starts, ends, x), Track(starts + distance, ends + distance, y)))
            # What came from another chromosome lies within the shift of this one's end.
            first, last = block.origins + max(distance, 0), block.extent.ends + min(distance, 0)
            found.append(correlation.moments(moved, first, np.maximum(first, last), observer.by_length))
        return found

    pooled = [correlation.Moments(*np.hstack(own)).pooled() for own in zip(*pair.map(on_part), strict=True)]
    return [
        Check("shift", distance, float(own.r[0]) if own.n[0] >= LEAST_BINS else np.nan, int(own.n[0]))
        for distance, own in zip(distances, pooled, strict=True)
    ]


def contributors(pair: Pair) -> Columns:
    """The loci whose terms add most to r or take most from it. The terms of all loci sum to r."""
    survey = pair.survey
    size = next(one_two_five(max(1000, 5 * min(survey.bases / survey.n, pair.observer.bin_size or 1000))))
    if pair.observer.bin_size:
        size = -(-size // pair.observer.bin_size) * pair.observer.bin_size
    weight = survey.whole.weight[0]

    def on_part(observed: Observed) -> Columns:
        (lefts, rights, _, _), block = observed.observations, observed.block
        origins = block.origins[block.chrom_of(lefts) if len(block.chroms) > 1 else 0]
        starts = origins + (lefts - origins) // size * size
        starts = starts[np.diff(starts, prepend=-1) > 0]
        # A locus reaches as far as the long observation that begins in it, in whole steps.
        limits = np.minimum(np.append(starts[1:], block.extent.ends[-1]), block.extent.ends[block.chrom_of(starts)])
        reach = rights[np.searchsorted(lefts, limits) - 1] - starts
        ends = np.minimum(starts + -(-reach // size) * size, limits)
        found = correlation.moments(observed.observations, starts, ends, pair.observer.by_length)
        sums = uncertainty.sums_about(found, survey.whole)
        best = np.argsort(-np.abs(sums[5]), kind="stable")[: select.LISTED]
        rest = weight * np.array([[1, 0, 0, 1, 1, survey.r]]).T - sums[:, best]
        places = {"start": starts[best] + observed.offset, "end": ends[best] + observed.offset}
        return places | {"contribution": sums[5, best] / weight, "r_without": uncertainty.r_of(rest)}

    loci = stacked(pair.map(on_part))
    return taken(loci, np.argsort(-np.abs(loci["contribution"]), kind="stable")[: select.LISTED])


def density(raw: Pair, tallies: list[Tally]) -> Columns:
    """The weight in each cell of a grid of both tracks' values, by x and then by y."""
    edges = [grid(tally) for tally in tallies]

    def on_part(observed: Observed) -> Floats:
        x, y = (np.clip(column, own[0], own[-1]) for column, own in zip(observed.columns, edges, strict=False))
        return np.histogram2d(x, y, edges, weights=observed.observations.weights(raw.observer.by_length))[0]

    weights = np.sum(raw.map(on_part), 0)
    i, j = np.indices(weights.shape).reshape(2, -1)
    corners = {"x0": edges[0][i], "x1": edges[0][i + 1], "y0": edges[1][j], "y1": edges[1][j + 1]}
    return corners | {"weight": weights.ravel()}


def grid(tally: Tally) -> Floats:
    """Edges over all but the extremes. Counts get whole steps, which would otherwise show as stripes."""
    low, high = tally.quantile(TOP / 10), tally.quantile(1 - TOP / 10)
    low, high = (low, high) if low < high else (tally.values[0], tally.values[-1])
    if (tally.values == tally.values.round()).all() and high < 2**50:
        step = np.ceil((high - low + 1) / DENSITY_CELLS)
        return np.arange(low - 0.5, high + step, step)
    return np.unique(np.linspace(low, high, DENSITY_CELLS + 1))


def verdict(facts: dict[str, Any], tried_on: Check, checks: list[Check], without_locus: Floats) -> str:
    """The one choice that changes r most, if that changes the answer. `tried_on` is r on the data of the checks."""
    r = facts["r"]

    def counts(check: Check) -> bool:
        if check.check == "shift":  # r is meant to fall with a shift. It should not rise.
            return abs(check.r) > abs(tried_on.r) and check.n >= tried_on.n / 2
        if check.check == "bin_size":
            return check.n >= TELLING_BINS
        return check.check not in ("no_controls", "sample")

    if np.isnan(without_locus[0]):
        return f"r = {r:.2f} rests on a single locus: without it, one track is constant."
    others = [
        (check.r, prose.choice(check.check, check.bases)) for check in checks if np.isfinite(check.r) and counts(check)
    ]
    if checks[0].check == "sample":
        others = [(other, f"{phrase}, on a sample of the genome") for other, phrase in others]
    others.append((without_locus[0], "without the one locus that contributes most"))
    if facts["loci"] and facts["loci"] > 1 and np.isfinite(facts["r_without_loci"]):
        others.append((facts["r_without_loci"], f"without the {facts['loci']} loci that vary most"))
    other, phrase = max(others, key=lambda choice: abs(choice[0] - r))
    if abs(other - r) >= NOTABLE:
        return f"One choice changes the answer: r is {r:.2f} as reported, but {other:.2f} {phrase}."
    return f"{prose.ROBUST} r = {r:.2f} by as much as {NOTABLE:g}. It moves furthest, to {other:.2f}, {phrase}."
