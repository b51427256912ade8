"""How many tracks relate: their tree and their principal components."""

import numpy as np
import polars as pl

from analysis.methods.correlation.matrix import pair_matrix
from analysis.stats import clustering

COMPONENTS = 5


def structure(names: list[str], pairs: pl.DataFrame) -> dict[str, pl.DataFrame]:
    r = pair_matrix(names, pairs)
    np.fill_diagonal(r, 1)
    merges = clustering.average_linkage(1 - np.nan_to_num(r))
    # Components need every r among their tracks, so the tracks that lack most are left out in turn.
    kept = np.arange(len(names))
    while (lacking := np.isnan(r[np.ix_(kept, kept)]).sum(0)).any():
        kept = np.delete(kept, np.argmax(lacking))
    shares, loadings = clustering.components(r[np.ix_(kept, kept)], COMPONENTS)
    components = {
        "track": [names[index] for index in np.tile(kept, len(shares))],
        "component": np.repeat(np.arange(len(shares)) + 1, len(kept)),
        "loading": loadings.T.ravel().round(10),
        "variance_share": np.repeat(shares, len(kept)).round(10),
    }
    tree = pl.DataFrame(merges, ["first", "second", "distance"], orient="row")
    return {"tree": tree, "components": pl.DataFrame(components)}
