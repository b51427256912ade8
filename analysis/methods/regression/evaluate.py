"""Cross-validate every method, rank the features, and find where the best prediction fails."""

import polars as pl
from threadpoolctl import threadpool_limits

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Progress, Work, between
from analysis.methods.coverage import coverage_notes
from analysis.methods.regression import wording
from analysis.methods.regression.data import Widen, gather
from analysis.methods.regression.failures import largest_errors, window_tables
from analysis.methods.regression.findings import Tables, summary_of
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.importance import coefficient_tables, importance_table
from analysis.methods.regression.overlooked import overlooked
from analysis.methods.regression.params import BASELINES, RegressionParams
from analysis.methods.regression.scores import density_table, score_tables
from analysis.methods.regression.summary import Summary
from analysis.methods.regression.tracks import as_attribute, coarse
from analysis.text.tables import bed_text


def one_thread_each(params: RegressionParams) -> threadpool_limits:
    """A context in which BLAS has one thread. More would compete with `work.map`, and add in another order."""
    if "svr" in params.methods:
        import scipy.linalg  # noqa: F401  It brings a second BLAS, which must be loaded to be limited.
    return threadpool_limits(1, "blas")


def evaluate(
    params: RegressionParams, inputs: Inputs, work: Work, report: Progress, widen: Widen | None = None
) -> tuple[Result, Summary, Validation]:
    """The result, its typed summary, and the fitted models."""
    report(0, "Measuring the features")
    data = gather(params, inputs, work, widen)
    validation = Validation(data, params, work)
    matrix, layout = data.matrix, work.layout
    for stratum in validation.strata:
        done = between(report, 0.1, 0.7)
        validation.run(stratum, between(done, stratum.rows.start / matrix.rows, stratum.rows.stop / matrix.rows))
    scores = score_tables(validation)
    details = [wording.how_it_ran(method, validation) or None for method in scores["methods"]["method"]]
    scores["methods"] = scores["methods"].with_columns(detail=pl.Series(details, dtype=pl.String))
    for baseline in BASELINES:
        del validation.predictions[baseline]
    report(0.7, "Ranking the features")
    importance = importance_table(validation)
    best = best_method(scores["methods"])
    windows = window_tables(validation, best, between(report, 0.8, 1))
    predicted = validation.predictions[best]
    residual = matrix.y - predicted
    tables: Tables = {
        **scores,
        "importance": importance,
        **coefficient_tables(validation),
        "features": data.features,
        "predictions": matrix.frame(
            layout.chroms, fold=validation.fold_of + 1, observed=matrix.y, **validation.predictions
        ),
        "extremes": largest_errors(matrix, predicted, layout.chroms),
        **windows,
        "_density": density_table(matrix.y, validation.predictions, work),
        "_overview": coarse(matrix, residual, layout),
    }
    summary = summary_of(validation, tables, best)
    name = data.target.name
    used = [data.target, *matrix.columns.features.attributes]
    doubt = "" if summary["beats_mean"] else overlooked(validation)
    result = Result(
        headline=f"{wording.headline(summary, params.select)} {doubt}".strip(),
        methods=wording.methods_paragraph(validation),
        summary=summary,
        tables=tables,
        tracks={
            "held_out.bw": as_attribute(f"{name} (held-out prediction)", matrix, predicted, layout),
            "residual.bw": as_attribute(f"{name} (observed minus predicted)", matrix, residual, layout),
        },
        files={"regions.bed": bed_text(windows["regions"], pl.col("direction"))},
        notes=[*summary["warnings"], *wording.notes_of(validation), *coverage_notes(used, work)],
    )
    return result, summary, validation


def best_method(methods: pl.DataFrame) -> str:
    """The one with the lowest RSS. Rounding must not decide between methods that found the same model."""
    tried = methods.filter(~pl.col("method").is_in(BASELINES))
    return tried.filter(pl.col("rss") <= pl.col("rss").min() * (1 + 1e-9))["method"][0]
