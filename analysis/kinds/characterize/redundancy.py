"""Which of the called features say the same thing, and which add something given the others."""

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.characterize.effects import Feature, batches_of, scaled
from analysis.kinds.characterize.features import Places
from analysis.kinds.characterize.sample import Paired
from analysis.stats import association

MOST_FEATURES, LEAST_FEATURES, MOST_CELLS = 200, 30, 40_000_000


def room_for(paired: Paired) -> int:
    """How many features' values are held at once."""
    return int(np.clip(MOST_CELLS // len(paired.starts), LEAST_FEATURES, MOST_FEATURES))


def values_of(features: list[Feature], places: Places, work: Work) -> np.ndarray:
    """Shape (features, places)."""
    out = np.empty((len(features), places.count), np.float32)
    sources = list({id(one.source): one.source for one in features}.values())

    def on_batch(batch: list) -> None:
        for source in batch:
            values = source.measure(places)
            for row, one in enumerate(features):
                if one.source is source:
                    out[row] = values[one.column]

    work.map(on_batch, batches_of(sources))
    return out


def redundancy_table(called: list[Feature], values: np.ndarray, paired: Paired, level: float) -> pl.DataFrame:
    """The columns on groups and on what adds something, for features from the strongest down."""
    schema = {
        "feature": pl.String,
        "group": pl.String,
        "group_size": pl.Int64,
        "adds": pl.Boolean,
        "p_given_others": pl.Float64,
    }
    if not called:
        return pl.DataFrame(schema=schema)
    centred = np.zeros(values.shape, np.float32)
    for one, row, out in zip(called, values, centred, strict=True):
        used = paired.weights_for(row).of_places != 0
        known = scaled(row, one.knee)[used]
        out[used] = known - known.mean(dtype=np.float64)
    covariance = np.zeros((len(called), len(called)))
    for first in range(0, len(paired.starts), 2**13):
        part = centred[:, first : first + 2**13].astype(np.float64)
        covariance += part @ part.T
    kept, p = association.given_the_others([one.found for one in called if one.found], covariance, level)
    names = pl.Series([one.name for one in called])
    adds = np.isin(np.arange(len(called)), kept)
    leaders = association.leaders_of(covariance)
    groups = {"group": names.gather(leaders), "group_size": np.bincount(leaders)[leaders]}
    table = pl.DataFrame({"feature": names, **groups, "adds": adds, "p_given_others": p})
    # The last digits depend on the order in which a matrix product adds.
    return table.with_columns(pl.col("p_given_others").round_sig_figs(6))
