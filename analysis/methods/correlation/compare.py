"""One pair of tracks, from its genome-wide r down to its deviating regions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
import polars as pl

from analysis.engine.outputs import Output
from analysis.engine.work import Mapper, Work
from analysis.methods.correlation import select
from analysis.methods.correlation import windows as sliding
from analysis.methods.correlation.facts import PairFacts
from analysis.methods.correlation.observe import Observed, Observer
from analysis.methods.correlation.outputs import PAIR_OUTPUTS
from analysis.methods.correlation.pair import Pair, Survey, Totals
from analysis.methods.correlation.params import WindowParams
from analysis.methods.correlation.tables import Columns, table_of
from analysis.methods.correlation.windows import Windows
from analysis.stats import uncertainty
from analysis.stats.correlation import count_in_range
from analysis.stats.whitening import Whitening
from attributes.attribute import Attribute
from attributes.errors import too_large
from attributes.track import Floats, Ints, counts_from

PAIR_TYPES = {
    **dict.fromkeys(("r", "ci_low", "ci_high", "p_shift", "p_floor", "r_min", "r_max", "r_without_loci"), pl.Float64),
    "enrichment_ratio": pl.Float64,
    **dict.fromkeys(("recommended_size", "tested", "regions", "loci"), pl.Int64),
    **dict.fromkeys(("problem", "difference_scale"), pl.String),
}
"""Column types for the facts that may be null for every pair."""


@dataclass
class Comparison:
    observer: Observer
    facts: PairFacts
    arrays: dict[str, Columns] = field(default_factory=dict)
    """The rows of its other tables."""
    totals: Totals | None = None

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        """chromosomes, distributions, windows, regions and extreme_windows, each starting with the columns a and b."""
        return tables_of([self])


def tables_of(comparisons: list[Comparison], outputs: Sequence[Output] = PAIR_OUTPUTS) -> dict[str, pl.DataFrame]:
    """The pairs' tables by name, each with the rows of all pairs."""
    tables, declared = {}, {output.name: output for output in outputs}
    for name in dict.fromkeys(name for comparison in comparisons for name in comparison.arrays):
        having = [comparison for comparison in comparisons if name in comparison.arrays]
        pairs = [(comparison.facts["a"], comparison.facts["b"]) for comparison in having]
        parts = [comparison.arrays[name] for comparison in having]
        tables[name] = table_of(declared[name], pairs, parts, having[0].observer)
    return tables


def compare(
    a: Attribute,
    b: Attribute,
    observer: Observer,
    params: WindowParams,
    work: Work,
    *,
    mapper: Mapper | None = None,
    windows: bool = True,
) -> Comparison:
    """A pair's facts and tables: without `windows` only chromosomes."""
    raw = Pair.of(a, b, observer, mapper or work.map, textured=windows)
    overall = raw.adjusted()
    # Spearman's r ranks anew within each chromosome and window. What controls leave is taken once, for the genome.
    ranked = observer.spearman and not observer.controls
    local = raw if ranked else overall
    problem = why_undefined(a, b, local)
    by_chromosome = (raw.ranked_within("chromosome") if ranked else local).survey.chromosomes
    used = np.flatnonzero(by_chromosome.n)
    # Any two points lie on a line, so their r of 1 or -1 says nothing.
    r = np.where(by_chromosome.n > 2, by_chromosome.r, np.nan)[used]
    counted = np.isfinite(r) & count_in_range(by_chromosome.n[used])
    defined = r[counted].tolist()
    chromosomes = {"chrom": used, "r": r, "n": by_chromosome.n[used].astype(np.int64)}
    facts = PairFacts(a=a.name, b=b.name, r=np.nan, n=local.survey.n, bases=local.survey.filled)
    facts |= {"ci_low": None, "ci_high": None, "p_shift": np.nan, "p_floor": np.nan}
    facts |= {"r_min": min(defined, default=None), "r_max": max(defined, default=None), "r_without_loci": None}
    facts |= {"recommended_size": None, "tested": None, "regions": None, "loci": None, "problem": problem}
    comparison = Comparison(observer, facts, {"chromosomes": chromosomes})
    by_size: dict[int, Windows] = {}
    if not problem:
        fine = windows and not params.coarse
        of_cpgs = fine and observer.noun == "piece" and all(one.methylation_scale and one.is_of_sites for one in (a, b))
        sizes = (
            sorted(set(params.window_sizes or sliding.default_sizes(local, params.overlap, of_cpgs))) if windows else []
        )
        texture = local.survey.texture
        whitening = Whitening.of(texture.sample, texture.lowest) if fine and texture else None
        comparison.facts["r"], comparison.totals = overall.survey.r, Totals(overall.survey.whole, overall.survey.bases)

        def on_part(observed: Observed) -> tuple[Floats, list[Windows]]:
            cells = equal_cells(observed if overall is local else overall.observed(observed.number), overall)
            return cells, sliding.scan(observed, local, sizes, params.overlap, ranked, whitening) if sizes else []

        cells, parts = zip(*local.map(on_part), strict=True)
        comparison.facts |= certainty(reduce(np.add, cells), overall.survey, params.seed)
        raw.tidy()
        by_size = dict(zip(sizes, raw.mapper(sliding.joined, zip(*parts, strict=True)), strict=True))
        del parts
        raw.tidy()
    comparison.facts["recommended_size"] = sliding.recommended(by_size)
    if windows:
        add_windows(comparison, by_size, params, raw.mapper)
        raw.tidy()
    return comparison


def why_undefined(a: Attribute, b: Attribute, pair: Pair) -> str | None:
    observer, whole, noun = pair.observer, pair.survey.whole, pair.observer.noun
    if whole.n[0] == 0:
        controls = " in every control too" if observer.controls else ""
        remedy = "" if a.is_of_sites or b.is_of_sites else " or read gaps as zero"
        return (
            f"{a.name} and {b.name} share no {'bases' if noun == 'piece' else noun + 's'} with data{controls}. Check "
            f"their chromosome names and any masks; for sparse tracks, choose a bin size{remedy}."
        )
    for attribute, other, spread in ((a, b, whole.xx[0]), (b, a, whole.yy[0])):
        if not np.isfinite(spread):
            return too_large(attribute.name)
        if not spread > 0:
            explained = ", or is wholly explained by the controls" if observer.controls else ""
            return (
                f"{attribute.name} is constant wherever {other.name} has data too{explained}, "
                "so their correlation is undefined."
            )
    if whole.n[0] < 3 + len(observer.controls):
        return f"{a.name} and {b.name} share only {whole.n[0]:.0f} data points, too few for a correlation."
    return None


def equal_cells(observed: Observed, pair: Pair) -> Floats:
    """A part's share of the sums over consecutive cells of all the pair's data, which weigh alike."""
    before = int(pair.survey.weights[: observed.number].sum())
    return uncertainty.in_equal_cells(observed.observations, pair.observer.by_length, before, pair.survey.whole)


def certainty(sums: Floats, survey: Survey, seed: int) -> PairFacts:
    low, high = uncertainty.interval(sums, survey.n, seed) or (None, None)
    p, floor = uncertainty.shift_p(sums)
    loci, without = uncertainty.carrying_loci(sums, survey.bases) or (None, None)
    return {"ci_low": low, "ci_high": high, "p_shift": p, "p_floor": floor, "loci": loci, "r_without_loci": without}


def add_windows(comparison: Comparison, by_size: dict[int, Windows], params: WindowParams, mapper: Mapper) -> None:
    """Add the tables of windows and regions. It empties `by_size`, so that no genome's windows are held twice."""

    def tested_windows(size: int) -> Columns:
        sized = by_size.pop(size, sliding.NONE)
        sized = sized.where(np.isfinite(sized.r))
        counts = counts_from(comparison.observer.origins[:-1], sized.starts)
        return (
            {"size": np.full(len(sized.r), size), "chrom": np.repeat(np.arange(len(counts)), counts)}
            | {"start": sized.starts, "end": sized.ends, "r": sized.r, "n": sized.n}
            | select.tested(sized, params.overlap)
        )

    parts = mapper(tested_windows, list(by_size) or [0])
    names = list(parts[0])
    columns = mapper(lambda name: np.concatenate([part.pop(name) for part in parts]), names)
    windows: Columns = dict(zip(names, columns, strict=True))
    distributions, groups, windows["z"] = described(windows)
    regions = select.deviating_regions(windows, groups, params)
    tested = int(np.isfinite(windows["score"]).sum())
    extremes = select.most_extreme(windows, windows["score" if tested else "z"])
    comparison.facts |= {"tested": tested, "regions": len(regions["r"])}
    comparison.arrays |= {
        "distributions": distributions,
        "windows": windows,
        "regions": regions,
        "extreme_windows": extremes,
    }


def described(windows: Columns) -> tuple[Columns, Ints, Floats]:
    """The distribution of r for each size and chromosome; each window's row in that, and its z."""
    r, sizes, chroms = windows["r"], windows["size"], windows["chrom"]
    opens = np.ones(len(r), bool)
    opens[1:] = (sizes[1:] != sizes[:-1]) | (chroms[1:] != chroms[:-1])
    firsts = np.flatnonzero(opens)
    count = np.diff(firsts, append=len(r))
    mean = np.add.reduceat(r, firsts) / count
    deviation = r - np.repeat(mean, count)
    square = deviation * deviation
    second, third, fourth = (np.add.reduceat(square * factor, firsts) / count for factor in (1, deviation, square))
    sd = np.sqrt(second * count / np.where(count > 1, count - 1, np.nan))
    second[second < 1e-24] = np.nan  # All alike, but for rounding.
    columns = {"size": sizes[firsts], "chrom": chroms[firsts], "count": count, "mean": mean, "sd": sd}
    columns |= {"skewness": third / second**1.5, "kurtosis": fourth / second**2 - 3}
    z = deviation / np.repeat(np.where(np.isnan(second), np.nan, sd), count)
    return columns, np.repeat(np.arange(len(count)), count), z
