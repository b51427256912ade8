"""Every feature's effect, before and after matching."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from analysis.engine.work import Work, in_batches
from analysis.kinds.characterize.features import Places, Source
from analysis.kinds.characterize.outputs import COVERAGE, EXPLAINED, LESS, MORE, NO_DIFFERENCE
from analysis.kinds.characterize.sample import Sample
from analysis.stats import association, roc
from analysis.stats.association import Contrast, Effect
from analysis.stats.false_discovery import benjamini_hochberg
from attributes.errors import InputError
from attributes.track import Ints, packed

LEAST_WITH_DATA = 10
BATCH_ROWS = 1_000_000
MOST_CELLS = 400_000_000
NO_DATA, CONSTANT = f"fewer than {LEAST_WITH_DATA} regions and their controls have data", "the same everywhere"


@dataclass(frozen=True)
class Feature:
    source: Source
    column: int
    found: Contrast | None = None
    before: Contrast | None = None
    """Against the controls that are not matched."""
    means: tuple[float, float] = (np.nan, np.nan)
    """Of the regions and the controls, in the track's own units."""
    auc: float = np.nan
    knee: float = 0
    """If not 0, values were tested as the inverse hyperbolic sine of their ratio to this, which is like a log."""
    unit: float = 1
    """Of coverage: the share that counts as one overlap. In this unit, shares vary as much as overlaps do."""
    problem: str | None = None

    @property
    def name(self) -> str:
        return self.source.names[self.column]

    @property
    def weakness(self) -> tuple[float, float]:
        return (self.found.p, -abs(self.found.z)) if self.found else (np.inf, 0)

    def effect(self, found: Contrast | None) -> Effect:
        if found is None:
            return Effect(np.nan, np.nan, np.nan)
        if self.source.is_coverage:
            sizes = {name: getattr(found, name) / self.unit for name in ("mean", "control_mean", "error", "terms")}
            return association.log2_fold(found._replace(**sizes))
        return association.log2_fold(found) if self.source.is_overlap else association.standardised(found)


def scaled(values: np.ndarray, knee: float) -> np.ndarray:
    return np.arcsinh(values / np.float32(knee)) if knee else values


def compare_all(sources: list[Source], sample: Sample, kept: Ints, work: Work) -> tuple[list[Feature], np.ndarray]:
    """The features from the strongest down, and their values at the places `kept` of `sample.matched`."""
    matched, plain = sample.matched, sample.plain
    groups = [(matched.starts, matched.ends), *([] if plain is matched else [(plain.starts, plain.ends)])]
    starts, ends = (
        np.concatenate([*side[:-1], side[-1].ravel()]) for side in zip(*groups, sample.shifted, strict=True)
    )
    places = Places(starts, ends, work.layout)
    if too_many := [source for source in sources if len(source.names) * len(starts) > MOST_CELLS]:
        raise InputError(
            f"{too_many[0].attribute.name} gives {len(too_many[0].names)} features, too many for so many regions and "
            "controls. Use shorter k-mers, fewer controls or fewer regions."
        )

    def on_batch(batch: list[Source]) -> list[tuple[Feature, np.ndarray]]:
        return [
            (compare(source, column, values, sample), values[kept])
            for source in batch
            for column, values in enumerate(source.measure(places))
        ]

    def progress(share: float) -> None:
        work.progress(0.15 + 0.6 * share, "Testing the features")

    results = list(chain.from_iterable(in_batches(on_batch, batches_of(sources), work, 8 * work.threads, progress)))
    results.sort(key=lambda result: result[0].weakness)
    return [tested for tested, _ in results], np.array([values for _, values in results])


def batches_of(sources: list[Source]) -> list[list[Source]]:
    """Small sets of regions go to a thread together."""

    def rows_of(source: Source) -> int:
        return max(source.attribute.track.rows, BATCH_ROWS // 20) if source.family == "regions" else BATCH_ROWS

    return packed(sources, rows_of, BATCH_ROWS)


def compare(source: Source, column: int, values: np.ndarray, sample: Sample) -> Feature:
    """`values` are those at the matched places, then at the plain ones, and last at the shifted ones."""
    matched, plain = sample.matched, sample.plain
    count, shifts = len(matched.starts), sample.shifted[0]
    raw, weights = values[:count], matched.weights_for(values[:count])
    if weights.counts[1] < LEAST_WITH_DATA:
        return Feature(source, column, problem=NO_DATA)
    knee = 0.0
    if source.family == "signal" and source.attribute.has_peaks and len(heights := np.abs(raw[np.abs(raw) > 0])):
        # A few towering peaks, or artefacts, would otherwise decide both the mean and the spread.
        knee = float(np.median(heights))
    values = scaled(values, knee)
    inflation = association.inflation(
        values[-shifts.size :].reshape(shifts.shape), matched.weights.of_places, matched.bounds
    )
    found = before = association.contrast(values[:count], weights, inflation)
    if not found.error:
        return Feature(source, column, problem=CONSTANT)
    if source.is_overlap:
        auc, own = 0.5 + (found.mean - found.control_mean) / 2, found
    else:
        auc = roc.auc(raw, weights.of_places > 0, np.abs(weights.of_places))
        own = association.contrast(raw, weights)
    unit = float(np.nansum(raw**2) / np.nansum(raw)) if source.is_coverage else 1
    if plain is not matched:
        others = values[count : -shifts.size]
        if (weights := plain.weights_for(others)).squares:
            before = association.contrast(others, weights, inflation)
            found = association.doubted(found, before)
    return Feature(source, column, found, before, (own.mean, own.control_mean), auc, knee, unit)


def features_table(tested: list[Feature], fdr: float) -> pl.DataFrame:
    """In the order of `tested`, without what `redundancy` adds."""

    def row_of(one: Feature) -> dict[str, object]:
        found, counts = one.found, one.found if one.source.is_overlap else None
        return {
            "feature": one.name,
            "type": COVERAGE if one.source.is_coverage else one.source.family,
            **one.effect(found)._asdict(),
            "auc": one.auc,
            "p": found and found.p,
            "in_regions": one.means[0],
            "in_controls": one.means[1],
            "effect_unmatched": one.effect(one.before).effect,
            "q_unmatched": one.before and one.before.p,
            "regions": found.regions if found else 0,
            "controls": found.controls if found else 0,
            "regions_overlapping": counts and round(counts.total),
            "controls_overlapping": counts and round(counts.control_total),
            "track": one.source.attribute.name,
            "problem": one.problem,
        }

    types = {"problem": pl.String, "p": pl.Float64, "q_unmatched": pl.Float64}
    types |= {"regions_overlapping": pl.Int64, "controls_overlapping": pl.Int64}
    table = pl.DataFrame([row_of(one) for one in tested], schema_overrides=types, infer_schema_length=None)
    q, q_unmatched = (benjamini_hochberg(table[name].to_numpy()) for name in ("p", "q_unmatched"))
    table = table.with_columns(q=q, q_unmatched=q_unmatched).fill_nan(None)
    effect, before = pl.col("effect"), pl.col("effect_unmatched")
    verdict = (
        pl.when(pl.col("q") <= fdr)
        .then(pl.when(effect > 0).then(pl.lit(MORE)).otherwise(pl.lit(LESS)))
        .when((pl.col("q_unmatched") <= fdr) & (effect * before.sign() < before.abs() / 2))
        .then(pl.lit(EXPLAINED))
        .when(pl.col("q").is_not_null())
        .then(pl.lit(NO_DIFFERENCE))
    )
    first = ["feature", "effect", "low", "high", "auc", "p", "q"]
    return table.select(*first, verdict.alias("verdict"), pl.exclude(first))
