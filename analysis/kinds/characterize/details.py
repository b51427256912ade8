"""What lies behind the effects: the controls' balance, the genomic context, and each shown feature's values."""

from collections.abc import Callable
from itertools import chain

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.characterize.effects import Feature, scaled
from analysis.kinds.characterize.features import are_wide
from analysis.kinds.characterize.outputs import ABOUT, EXPLAINED, LESS, MORE
from analysis.kinds.characterize.sample import Paired, Sample
from analysis.methods import genes
from analysis.methods.observations import distinct
from analysis.methods.profiles import Bins, matrix_of, mean_curves, middles_of
from analysis.stats import association, matching
from analysis.stats.rounding import one_two_five
from attributes.attribute import PLACE, Attribute
from attributes.track import Floats

VARIABLES: dict[int, tuple[str, Callable[[float], float]]] = {
    matching.LENGTH: ("length (bp)", np.exp),
    matching.DISTANCE: ("distance to a start site (bp)", lambda mean: np.exp(mean) - matching.NEAR),
    matching.CROWD: ("start sites nearby", np.expm1),
    matching.GC: ("GC content (%)", lambda mean: 100 * mean),
    matching.GC_BESIDE: ("GC content within 400 bp (%)", lambda mean: 100 * mean),
    matching.GC_AROUND: ("GC content 400 bp to 2 kb away (%)", lambda mean: 100 * mean),
}
"""Their names, and how a mean becomes a typical value."""
SHOWN, SHOWN_EXPLAINED = 24, 4
HISTOGRAM_BINS, PROFILE_BINS, PROFILED_REGIONS = 30, 40, 3_000
GROUPS = ("regions", "controls")


def balance_table(sample: Sample, matched: Floats, plain: Floats) -> pl.DataFrame:
    """`matched` and `plain` are the matching variables at the places of the sample's parts of those names."""

    def compared(values: Floats, paired: Paired) -> association.Contrast | None:
        values = values.astype(np.float32)
        weights = paired.weights_for(values)
        return association.contrast(values, weights) if weights.squares else None

    rows = []
    for number, (name, typical) in VARIABLES.items():
        after, before = compared(matched[:, number], sample.matched), compared(plain[:, number], sample.plain)
        if after and before:
            rows.append(
                {
                    "variable": name,
                    "matched": number in sample.matcher.matched,
                    "unknown": sample.regions.height - after.regions,
                    "regions": typical(after.mean),
                    "controls": typical(after.control_mean),
                    "unmatched": typical(before.control_mean),
                    "difference": round(association.standardised(after).effect, 6) + 0.0,
                    "difference_unmatched": round(association.standardised(before).effect, 6) + 0.0,
                }
            )
    return pl.DataFrame(rows)


def context_table(sample: Sample, annotation: Attribute) -> pl.DataFrame:
    """The share of the regions, the controls and the unmatched controls in each part of genes, or of their bases."""

    def shares(paired: Paired) -> pl.DataFrame:
        if are_wide(sample.matcher.regions):
            each = genes.context_shares(paired.rows, annotation) * pl.Series(paired.weights.of_places)
            rows = each.unpivot(variable_name="context", value_name="weight").filter(pl.col("weight") != 0)
        else:
            rows = pl.DataFrame({"context": genes.context(paired.rows, annotation), "weight": paired.weights.of_places})
        parts = {"regions": pl.col("weight").clip(0, None), "controls": (-pl.col("weight")).clip(0, None)}
        total = int(paired.weights.counts[1])
        sums = rows.drop_nulls().group_by("context").agg(**{name: part.sum() / total for name, part in parts.items()})
        return sums.with_columns(pl.col(pl.Float64).round(9), pl.col("context").cast(pl.String))

    unmatched = shares(sample.plain).select("context", unmatched="controls")
    table = shares(sample.matched).join(unmatched, "context", "full", coalesce=True).fill_null(0)
    order = ["promoter", "exon", "intron", "gene body", "intergenic"]
    return table.sort(pl.col("context").replace_strict(order, range(len(order)), default=len(order)), "context")


def to_show(features: pl.DataFrame) -> set[str]:
    """The features for the forest plot: some that matching explained, each group's strongest, and then the next."""
    tested = features.drop_nulls("p")
    explained = tested.filter(verdict=EXPLAINED).sort("q_unmatched", maintain_order=True).head(SHOWN_EXPLAINED)
    leading = tested.filter(pl.col("adds") | (pl.col("group") == pl.col("feature")))
    called = tested.filter(pl.col("verdict").is_in([MORE, LESS]))
    ranked = pl.concat([explained, leading, called, tested.filter(verdict=EXPLAINED), tested])
    return set(ranked["feature"].unique(maintain_order=True).head(SHOWN))


def distributions_table(shown: list[Feature], values: np.ndarray, paired: Paired) -> pl.DataFrame:
    """The share of the regions and of the controls in even bins of each measured feature, as it was tested."""
    schema = {"feature": pl.String} | dict.fromkeys(["low", "high", "regions", "controls"], pl.Float64)
    parts = [pl.DataFrame(schema=schema)]
    for one, row in zip(shown, values, strict=True):
        if one.source.is_overlap:
            continue
        weights = paired.weights_for(row).of_places
        known, weights = scaled(row, one.knee)[weights != 0].astype(np.float64), weights[weights != 0]
        low, high = np.quantile(known, [0.001, 0.999])
        edges = np.histogram_bin_edges(known, HISTOGRAM_BINS, (low, high) if high > low else None)
        known = known.clip(edges[0], edges[-1])
        sides = {"regions": weights.clip(0, None), "controls": (-weights).clip(0, None)}
        shares = {name: np.histogram(known, edges, weights=side / side.sum())[0] for name, side in sides.items()}
        edges = one.knee * np.sinh(edges) if one.knee else edges
        parts.append(pl.DataFrame({"feature": one.name, "low": edges[:-1], "high": edges[1:], **shares}))
    return pl.concat(parts)


def profiled_places(sample: Sample, rng: np.random.Generator) -> pl.DataFrame:
    """Some regions, and a control of each."""
    rows = sample.matched.rows.filter(pl.col("of") % -(-sample.regions.height // PROFILED_REGIONS) == 0)
    rows = rows[rng.permutation(rows.height)].unique(["of", "is_region"], keep="first", maintain_order=True)
    return rows.sort("chrom", "start", "end", "is_region")


def profiles_table(shown: list[Feature], rows: pl.DataFrame, seed: int, work: Work) -> pl.DataFrame:
    """Each feature's mean around the middles of the `profiled_places`."""
    flank = next(one_two_five(max(2_000, 2 * float(np.median(rows["end"] - rows["start"])))))
    bins = Bins("center", flank, flank, 2 * flank // PROFILE_BINS)
    positions = bins.positions + bins.size // 2
    middles, groups = middles_of(rows, bins), np.where(rows["is_region"], 0, 1)

    def curves_of(one: Feature) -> list[pl.DataFrame]:
        curves = mean_curves(matrix_of(one.source.as_signal(one.column), rows, bins, work), middles, groups, bins, seed)
        places = (pl.DataFrame({"feature": one.name, "group": group, "position": positions}) for group in GROUPS)
        return list(map(pl.DataFrame.hstack, places, curves))

    return pl.concat(chain(*work.map(curves_of, shown)))


def regions_table(shown: list[Feature], values: np.ndarray, sample: Sample) -> pl.DataFrame:
    """The regions with each shown feature's value, in the last columns and in the order of `shown`."""
    pairing = sample.matched.pairing
    ours = np.flatnonzero(pairing.is_region)[np.argsort(pairing.of[pairing.is_region])]
    rows = sample.regions.select(*PLACE, *(["name"] if "name" in sample.regions.columns else []))
    names = distinct([*ABOUT, *(one.name for one in shown)])[len(ABOUT) :]
    columns = (
        pl.Series(name, row[ours], nan_to_null=True).cast(pl.Int64 if one.source.is_overlap else pl.Float32)
        for name, one, row in zip(names, shown, values, strict=True)
    )
    return rows.with_columns(columns)
