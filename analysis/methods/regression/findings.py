"""What a regression found: its summary, with the features that lead."""

import numpy as np
import polars as pl

from analysis.methods.regression import wording
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import NEIGHBOURS
from analysis.methods.regression.names import table_name
from analysis.methods.regression.params import BASELINES
from analysis.methods.regression.summary import Leader, Summary
from analysis.stats.linear import Problem
from analysis.stats.ranks import largest
from attributes.track import Floats

Tables = dict[str, pl.DataFrame | pl.LazyFrame]

LEAST_GAIN = 0.01
CHANCE_ROWS = 6
"""To beat the mean, a method must lower its RSS by `LEAST_GAIN`, and by this many rows' share: luck does less."""
LEAST_IMPORTANCE, MOST_LEADERS = 0.01, 5
ONE_WAY = 0.5
"""A feature has a direction if three quarters of its effect go that way."""
CLEAR_R = 0.05
ALIKE_R = 0.8
FEW_ROWS, MOST_FEW_ROWS = 5, 100
"""A few rows are a thousandth of all, within these bounds, and never over a hundredth."""


def leaders(ranked: pl.DataFrame, alone: dict[str, float]) -> list[Leader]:
    """The first rows of `importance`, if they matter. `alone` has each column's correlation with the target."""
    found: list[Leader] = []
    rows = ranked.filter(pl.col("importance") >= LEAST_IMPORTANCE).head(MOST_LEADERS)
    for feature, direction in rows.select("feature", pl.col("direction").fill_null(0)).iter_rows():
        sign = np.sign(direction) if abs(direction) >= ONE_WAY else 0
        found.append(
            {
                "feature": feature,
                "direction": "higher" if sign > 0 else "lower" if sign < 0 else "mixed",
                "reversed": bool(sign * alone.get(feature, 0) < -CLEAR_R),
            }
        )
    return found


def alike(leading: list[str], names: list[str], problem: Problem) -> list[str]:
    """The first set of near copies that may matter more than the first leader, since each stands in for the others."""
    best = int(np.abs(problem.with_target).argmax())
    for column in [best, *(names.index(name) for name in leading if name in names)]:
        copies = [names[other] for other in np.flatnonzero(np.abs(problem.between[column]) >= ALIKE_R)]
        if leading and len(copies) > 1 and leading[0] not in copies:
            return copies
    return []


def deciding_rows(y: Floats) -> int | None:
    few = min(max(len(y) // 1000, FEW_ROWS), MOST_FEW_ROWS, len(y) // 100)
    squares = np.square(y - y.mean())
    count = int(np.searchsorted(np.cumsum(squares[largest(squares, few)]), squares.sum() / 2)) + 1
    return count if count <= few else None


def summary_of(validation: Validation, tables: Tables, method: str) -> Summary:
    data, params = validation.data, validation.params
    names = "methods", "importance", table_name("pairs", method, method)
    methods, importance, pairs = (tables[name].lazy().collect() for name in names)
    best, pair = methods.filter(method=method).row(0, named=True), pairs.row(0, named=True)
    tried = methods.filter(~pl.col("method").is_in(BASELINES))
    by_r = tried.filter(pl.col("r") >= pl.col("r").max() - 1e-9)["method"].to_list()
    baseline = min(methods.filter(method="mean")["rss"].item(), validation.whole.scatter[-1, -1])
    single = [
        name
        for name, members in data.matrix.columns.groups().items()
        if len(members) == 1 or name in ("chrom", NEIGHBOURS)
    ]
    ranked = importance.filter(pl.col("feature").is_in(single), method=method)
    line, columns = validation.whole_problem.with_target, data.matrix.columns.names
    leading = leaders(ranked, dict(zip(columns, line.tolist(), strict=True)))
    summary: Summary = {
        "target": data.target.name,
        "unit": data.sites.name,
        "bin_size": data.sites.bin_size,
        "n": data.matrix.rows,
        "columns": len(columns),
        "methods": params.chosen_methods,
        "cv": validation.strata[0].folds.scheme,
        "folds": max(stratum.folds.count for stratum in validation.strata),
        "best_method": method,
        "best_method_by_r": by_r[0] if by_r and method not in by_r else method,
        "r": best["r"],
        "r2": best["r2"],
        "rss": best["rss"],
        "beats_mean": best["rss"] < (1 - max(LEAST_GAIN, CHANCE_ROWS / data.matrix.rows)) * baseline,
        "best_feature": columns[np.abs(line).argmax()],
        "top_feature": ranked["feature"][0] if len(single) > 1 and ranked["importance"][0] > 0 else None,
        "leaders": leading,
        "alike": alike([leader["feature"] for leader in leading], columns, validation.whole_problem),
        "deciding": deciding_rows(data.matrix.y),
        "svr": None if "svr" not in params.methods else "approximate" if validation.effort.landmarks else "exact",
        "warnings": wording.warnings_of(validation),
        "regions": pair["regions"],
        "recommended_size": pair["recommended_size"],
        "tested": pair["tested"],
        "regions_low": tables["regions"].lazy().filter(direction="low").collect().height,
    }
    if params.scope == "chromosome" and baseline:
        summary["r2_within"] = 1 - best["rss"] / baseline
    return summary
