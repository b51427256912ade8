"""Is this r real? The same pair under other choices, and the places that its r rests on."""

from dataclasses import replace
from typing import get_args

import numpy as np

from analysis.engine.work import Mapper
from analysis.kinds.correlate.sample import excerpt_of
from analysis.kinds.correlate.verdict import Check, verdict
from analysis.methods.correlation import select
from analysis.methods.correlation.compare import Comparison
from analysis.methods.correlation.facts import PairFacts
from analysis.methods.correlation.observe import Observed, Observer
from analysis.methods.correlation.pair import Pair, Totals
from analysis.methods.correlation.tables import Columns, stacked, taken
from analysis.stats import correlation, ranks, uncertainty
from analysis.stats.correlation import Observations
from analysis.stats.densities import even_edges
from analysis.stats.ranks import Tally
from analysis.stats.rounding import one_two_five
from attributes import kernels
from attributes.attribute import Attribute, Gaps
from attributes.track import Floats, Track

TOP = 0.001
LEAST_BINS, MOST_BINS = 30, 4_000_000
SHIFTS = (1, 2, 5, 10, 20, 50, 100)
DENSITY_CELLS = 48


def check_of(check: str, pair: Pair, bases: int = 0) -> Check:
    return Check(check, bases, pair.survey.r, pair.survey.n)


def checked(
    a: Attribute,
    b: Attribute,
    observer: Observer,
    facts: PairFacts,
    totals: Totals | None,
    share: float,
    mapper: Mapper,
) -> Comparison:
    """The verdict and the tables of `CHECK_OUTPUTS`, for a pair whose r is defined.

    With a `share` below 1, the other choices are tried on a sample. The loci always come from all the data;
    `totals` spare a pass over them.
    """
    raw = Pair.of(a, b, observer, mapper)
    reported = raw.adjusted()
    loci = contributors(reported, totals or reported.survey)
    checks, widest = [], np.inf
    if share < 1:
        excerpt = excerpt_of(a, b, observer, share)
        sampled = Pair.of(excerpt.a, excerpt.b, excerpt.observer, mapper)
        if np.isfinite((adjusted := sampled.adjusted()).survey.r):  # Otherwise it has missed very sparse tracks.
            a, b, raw, reported, widest = excerpt.a, excerpt.b, sampled, adjusted, excerpt.length
            checks.append(check_of("sample", reported))
    tallies = raw.tallies()[:2]
    checks += [*other_choices(a, b, raw, reported, tallies), *other_bins(a, b, raw, widest), *shifts(reported)]
    columns = dict(zip(Check._fields, map(np.array, zip(*checks, strict=True)), strict=True))
    found = verdict(facts, check_of("", reported), checks, loci["r_without"][0])
    arrays = {"checks": columns, "contributors": loci, "_density": density(raw, tallies)}
    arrays["_verdicts"] = {"robust": np.array([found.robust])}
    return Comparison(observer, facts | {"verdict": found.sentence}, arrays)


def other_choices(a: Attribute, b: Attribute, raw: Pair, reported: Pair, tallies: list[Tally]) -> list[Check]:
    observer = raw.observer
    # Peaks may cover little more than that share, and are no outliers.
    top_x, top_y = (
        np.inf if one.is_set else tally.quantile(1 - TOP) for one, tally in zip((a, b), tallies, strict=True)
    )

    def not_both_zero(observed: Observed) -> Observed:
        return observed.take((observed.observations.x != 0) | (observed.observations.y != 0))

    def below_the_top(observed: Observed) -> Observed:
        return observed.take((observed.observations.x <= top_x) & (observed.observations.y <= top_y))

    checks = [
        check_of(method, reported if spearman == observer.spearman else raw.adjusted(spearman))
        for method, spearman in (("pearson", False), ("spearman", True))
    ]
    checks.append(check_of("no_shared_zeros", raw.changed(not_both_zero).adjusted()))
    if not (a.is_set and b.is_set):
        checks.append(check_of("no_top", raw.changed(below_the_top).adjusted()))
    for gaps in get_args(Gaps):
        # Plain regions have no value but 1, DNA has no gaps to read, and between CpGs there is nothing to measure.
        first, second = (
            replace(track, gaps=gaps) if track.kind == "signal" and not track.is_of_sites else track for track in (a, b)
        )
        if (first.gaps, second.gaps) != (a.gaps, b.gaps):
            checks.append(check_of(f"gaps_{gaps}", Pair.of(first, second, replace(observer), raw.mapper).adjusted()))
    if observer.controls:
        checks.append(check_of("no_controls", Pair.of(a, b, replace(observer, controls=()), raw.mapper).adjusted()))
    return checks


def other_bins(a: Attribute, b: Attribute, raw: Pair, widest: float) -> list[Check]:
    if raw.observer.regions:
        return []  # Bins would cover other bases than the regions do.
    survey, checks = raw.survey, []
    smallest = max(survey.bases / MOST_BINS, survey.bases / survey.n / 10, 100)
    for size in (10**power for power in range(2, 8) if smallest <= 10**power <= widest):
        observer = replace(raw.observer, bin_size=size)
        if (check := check_of("bin_size", Pair.of(a, b, observer, raw.mapper).adjusted(), size)).n < LEAST_BINS:
            break
        checks.append(check)
    return checks


def shifts(pair: Pair) -> list[Check]:
    """r with the second track moved. A positive shift is toward higher positions."""
    observer, survey = pair.observer, pair.survey
    if observer.regions:
        return []
    shortest = observer.bin_size or next(one_two_five(max(10, min(survey.bases / survey.n / 2, 100))))
    distances = sorted(sign * step * shortest for step in SHIFTS for sign in (-1, 1))

    def on_part(observed: Observed) -> list[correlation.Moments]:
        (starts, ends, x, y), block, found = observed.observations, observed.block, []
        for distance in distances:
            moved = Observations(*kernels.collect(Track(starts, ends, x), Track(starts + distance, ends + distance, y)))
            # What came from another chromosome lies within the shift of this one's end.
            first, last = block.origins + max(distance, 0), block.extent.ends + min(distance, 0)
            found.append(correlation.moments(moved, first, np.maximum(first, last), observer.by_length))
        return found

    pooled = [correlation.Moments(*np.hstack(parts)).pooled() for parts in zip(*pair.map(on_part), strict=True)]
    return [
        Check("shift", distance, float(whole.r[0]) if whole.n[0] >= LEAST_BINS else np.nan, int(whole.n[0]))
        for distance, whole in zip(distances, pooled, strict=True)
    ]


def contributors(pair: Pair, totals: Totals) -> Columns:
    """The loci whose terms add most to r or take most from it. The terms of all loci sum to r."""
    size = next(one_two_five(max(1000, 5 * min(totals.bases / totals.n, pair.observer.bin_size or 1000))))
    if pair.observer.bin_size:
        size = -(-size // pair.observer.bin_size) * pair.observer.bin_size
    weight = totals.whole.weight[0]

    def on_part(observed: Observed) -> Columns:
        starts, ends = correlation.loci(observed.observations, observed.block.extent, size)
        found, whole = correlation.moments(observed.observations, starts, ends, pair.observer.by_length), totals.whole
        terms = found.xy + found.weight * (found.mean_x - whole.mean_x) * (found.mean_y - whole.mean_y)
        best = ranks.largest(np.abs(terms), select.LISTED)
        sums = uncertainty.sums_about(found.take(best), whole)
        rest = weight * np.array([[1, 0, 0, 1, 1, totals.r]]).T - sums
        places = {"start": starts[best] + observed.offset, "end": ends[best] + observed.offset}
        return places | {"contribution": sums[5] / weight, "r_without": uncertainty.r_of(rest)}

    loci = stacked(pair.map(on_part))
    return taken(loci, ranks.largest(np.abs(loci["contribution"]), select.LISTED))


def density(raw: Pair, tallies: list[Tally]) -> Columns:
    """The weight in each cell of a grid of both tracks' values, by x and then by y."""
    edges = [grid(tally) for tally in tallies]

    def on_part(observed: Observed) -> Floats:
        x, y = (np.clip(column, side[0], side[-1]) for column, side in zip(observed.columns, edges, strict=False))
        return np.histogram2d(x, y, edges, weights=observed.observations.weights(raw.observer.by_length))[0]

    weights = np.sum(raw.map(on_part), 0)
    i, j = np.indices(weights.shape).reshape(2, -1)
    corners = {"x0": edges[0][i], "x1": edges[0][i + 1], "y0": edges[1][j], "y1": edges[1][j + 1]}
    return corners | {"weight": weights.ravel()}


def grid(tally: Tally) -> Floats:
    """Edges over all but the extremes."""
    low, high = tally.quantile(TOP / 10), tally.quantile(1 - TOP / 10)
    low, high = (low, high) if low < high else (tally.values[0], tally.values[-1])
    return even_edges(low, high, DENSITY_CELLS, of_whole_numbers=np.array_equal(tally.values, tally.values.round()))
