"""How alike the samples are, and which states trade places."""

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import leaves_list

from analysis.stats.clustering import linked
from analysis.stats.units import Agreement
from attributes.track import Floats, Ints

MOST_ORDERED_BEST = 300


def ratio(part: np.ndarray, whole: np.ndarray) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(whole > 0, part / whole, np.nan)


def foreground(sums: Agreement) -> Floats:
    """Agreement without the units in which both are in the commonest state, which would swamp all else."""
    return ratio(sums.same - sums.background, sums.shared - sums.background)


def similarity_table(sums: Agreement, names: list[str]) -> pl.DataFrame:
    a, b = pairs = np.triu_indices(len(names), 1)
    return pl.DataFrame(
        {
            "a": pl.Series(names).gather(a),
            "b": pl.Series(names).gather(b),
            "units": sums.shared[pairs],
            "agreement": ratio(sums.same, sums.shared)[pairs],
            "foreground_agreement": foreground(sums)[pairs],
        }
    )


def clustered(sums: Agreement) -> Ints:
    """An order of the samples in which like ones are neighbours, by average linkage."""
    distances = np.nan_to_num(1 - foreground(sums), nan=1)
    return leaves_list(linked(distances, optimal_order=len(sums.same) <= MOST_ORDERED_BEST))


def sample_table(sums: Agreement, names: list[str], off_grid: Ints) -> pl.DataFrame:
    """Each sample's agreement pooled over all the others, in clustered order."""
    others = Agreement(*(matrix.sum(axis=1) - matrix.diagonal() for matrix in sums))
    likeness = np.nan_to_num(foreground(sums), nan=-1)
    np.fill_diagonal(likeness, -1)
    table = pl.DataFrame(
        {
            "sample": names,
            "units": sums.shared.diagonal(),
            "agreement": ratio(others.same, others.shared),
            "foreground_agreement": foreground(others),
            "closest": pl.Series(
                [
                    min(names[i] for i in np.flatnonzero(row == row.max())) if row.max() >= 0 else None
                    for row in likeness
                ],
                dtype=pl.String,
            ),
            "off_grid": off_grid,
        }
    )
    return table[clustered(sums)]


def trade_table(pairs: Ints, shares: Floats, labels: list[str]) -> pl.DataFrame:
    """A row for each ordered pair of different states."""
    differing = pairs.sum(axis=1) - pairs.diagonal()
    state, other = cells = np.nonzero(~np.eye(len(labels), dtype=bool))
    share = ratio(pairs[cells], differing[state])
    return pl.DataFrame(
        {
            "state": pl.Series(labels).gather(state),
            "other": pl.Series(labels).gather(other),
            "pairs": pairs[cells],
            "share": share,
            "enrichment": ratio(share * (1 - shares[state]), shares[other]),
        }
    )
