"""Whether a model has too many states or too few, judged without learning another."""

import numpy as np
import polars as pl

from analysis.kinds.discover.wording import NO_MARK
from analysis.stats.baum_welch import MISSING, PRESENT, Runs, commonest
from analysis.stats.ranks import largest
from attributes.errors import listed
from attributes.track import Floats

LISTED, LOOKED_AT = 20, 2_000
ALIKE = 0.1
"""Two states are near twins if no mark's chance differs by this much."""
MISSED_FOLD, MISSED_SHARE = 3, 0.005


def combinations(data: list[Runs], marks: list[str], emissions: Floats, shares: Floats) -> pl.DataFrame:
    """The combinations of marks that are furthest above what the model expects, among bins with every mark's call."""
    patterns, bins = commonest(data)
    complete = (patterns != MISSING).all(axis=1)
    present, bins = patterns[complete] == PRESENT, bins[complete]
    total, marked = bins.sum(), bins[present.any(axis=1)].sum()
    kept = largest(bins, LOOKED_AT)
    present, bins, chances = present[kept], bins[kept], emissions.clip(1e-10, 1 - 1e-10).T
    expected = total * np.exp(present @ np.log(chances) + ~present @ np.log1p(-chances)) @ shares
    names = [" + ".join(np.array(marks)[row]) or NO_MARK for row in present]
    table = pl.DataFrame(
        {"marks": pl.Series(names, dtype=pl.String), "bins": bins.astype(np.int64), "expected": expected.round(1)}
    )
    table = table.with_columns(share=pl.col("bins") / max(marked, 1)).filter(present.any(axis=1))
    surprise = pl.col("bins") * (pl.col("bins") / (pl.col("expected") + 1)).log()
    return table.sort(surprise, descending=True, maintain_order=True).head(LISTED)


def advice(labels: list[str], emissions: Floats, table: pl.DataFrame) -> str:
    distances = np.abs(emissions[:, None] - emissions).max(axis=2)
    twins = [f"{labels[a]} and {labels[b]}" for a, b in np.argwhere(np.triu(distances < ALIKE, 1))]
    missed = table.filter(pl.col("bins") > MISSED_FOLD * (pl.col("expected") + 5), pl.col("share") >= MISSED_SHARE)
    found = []
    if twins:
        found.append(f"Fewer states may do: {listed(twins, 3)} have nearly the same marks.")
    if missed.height:
        found.append(
            f"More states may help: {listed(missed['marks'].to_list(), 3)} is over {MISSED_FOLD} times as common as "
            "this model expects."
        )
    return " ".join(found) or "No two states have the same marks, and no common combination of marks lacks a state."
