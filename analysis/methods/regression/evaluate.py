"""Cross-validate every method, rank the features, and find where the best prediction fails."""

from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Progress, Work
from analysis.methods.coverage import coverage_notes
from analysis.methods.regression import wording
from analysis.methods.regression.data import gather
from analysis.methods.regression.failures import window_tables
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.importance import coefficient_tables, importance_table
from analysis.methods.regression.names import table_name
from analysis.methods.regression.params import BASELINES, RegressionParams
from analysis.methods.regression.scores import density_table, score_tables
from analysis.methods.regression.tracks import as_attribute, coarse, largest_errors
from analysis.text.tables import bed_text

LEAST_GAIN = 0.01
CHANCE_ROWS = 6
"""To beat the mean, a method must lower its RSS by `LEAST_GAIN`, and by this many rows' share: luck does less."""


def one_thread_each(params: RegressionParams) -> threadpool_limits:
    """The work is spread by `work.map`. BLAS's own threads would compete, and add in an order of their own."""
    if "svr" in params.methods:
        import scipy.linalg  # noqa: F401  It brings a second BLAS, which must be loaded to be limited.
    return threadpool_limits(1, "blas")


def between(report: Progress, first: float, last: float) -> Progress:
    """Reports the progress of a stage that takes this part of the whole."""
    return lambda share, stage: report(first + share * (last - first), stage)


def evaluate(params: RegressionParams, inputs: Inputs, work: Work, report: Progress) -> tuple[Result, Validation]:
    report(0, "Measuring the features")
    data = gather(params, inputs, work)
    validation = Validation(data, params, work)
    design, layout = data.design, work.layout
    for scope in validation.scopes:
        done = between(report, 0.1, 0.7)
        validation.run(scope, between(done, scope.rows.start / design.rows, scope.rows.stop / design.rows))
    scores = score_tables(validation)
    details = [wording.how_it_ran(method, validation) or None for method in scores["methods"]["method"]]
    scores["methods"] = scores["methods"].with_columns(detail=pl.Series(details, dtype=pl.String))
    for baseline in BASELINES:
        del validation.predictions[baseline]
    report(0.7, "Ranking the features")
    importance = importance_table(validation)
    summary = summary_of(validation, scores["methods"], importance)
    best = summary["best_method"]
    windows = window_tables(validation, best, between(report, 0.8, 1))
    summary |= (
        windows[table_name("pairs", best, best)]
        .select("regions", "recommended_size", "tested")
        .collect()
        .row(0, named=True)
    )
    summary["regions_low"] = windows["regions"].filter(direction="low").collect().height
    predicted = validation.predictions[best]
    residual = design.y - predicted
    folds = np.concatenate([scope.folds.of.astype(np.int16) for scope in validation.scopes]) + 1
    tables: dict[str, pl.DataFrame | pl.LazyFrame] = {
        **scores,
        "importance": importance,
        **coefficient_tables(validation),
        "features": data.features,
        "predictions": design.frame(layout.chroms, fold=folds, observed=design.y, **validation.predictions),
        "extremes": largest_errors(design, predicted, layout.chroms),
        **windows,
        "_density": density_table(design.y, validation.predictions),
        "_overview": coarse(design, residual, layout),
    }
    name = data.target.name
    used = [data.target, *design.columns.features.attributes]
    result = Result(
        headline=wording.headline(summary, params.select),
        methods=wording.methods_paragraph(validation),
        summary=summary,
        tables=tables,
        tracks={
            "held_out.bw": as_attribute(f"{name} (held-out prediction)", design, predicted, layout),
            "residual.bw": as_attribute(f"{name} (residual)", design, residual, layout),
        },
        files={"regions.bed": bed_text(windows["regions"], pl.col("direction"))},
        notes=[
            *summary["warnings"],
            *wording.notes_of(validation),
            *coverage_notes(used, work),
        ],
    )
    return result, validation


def summary_of(validation: Validation, methods: pl.DataFrame, importance: pl.DataFrame) -> dict[str, Any]:
    data, params = validation.data, validation.params
    tried = methods.filter(~pl.col("method").is_in(BASELINES))
    # Rounding must not decide between methods that found the same model.
    best = tried.filter(pl.col("rss") <= pl.col("rss").min() * (1 + 1e-9)).row(0, named=True)
    by_r = tried.filter(pl.col("r") >= pl.col("r").max() - 1e-9)["method"].to_list()
    baseline = min(methods.filter(method="mean")["rss"].item(), validation.whole.scatter[-1, -1])
    single = [name for name, columns in data.design.columns.groups().items() if len(columns) == 1 or name == "chrom"]
    ranked = importance.filter(pl.col("feature").is_in(single), method=best["method"])
    line = validation.whole_problem.with_target
    return {
        "target": data.target.name,
        "unit": data.unit.name,
        "bin_size": data.unit.bin_size,
        "n": data.design.rows,
        "columns": len(data.design.columns.names),
        "methods": params.chosen_methods,
        "cv": validation.scopes[0].folds.scheme,
        "folds": max(scope.folds.count for scope in validation.scopes),
        "best_method": best["method"],
        "best_method_by_r": by_r[0] if by_r and best["method"] not in by_r else best["method"],
        "r": best["r"],
        "r2": best["r2"],
        "rss": best["rss"],
        "beats_mean": best["rss"] < (1 - max(LEAST_GAIN, CHANCE_ROWS / data.design.rows)) * baseline,
        "best_feature": data.design.columns.names[np.abs(line).argmax()],
        "top_feature": ranked["feature"][0] if len(single) > 1 and ranked["importance"][0] > 0 else None,
        "svr": None if "svr" not in params.methods else "approximate" if validation.effort.landmarks else "exact",
        "warnings": wording.warnings_of(validation),
    }
