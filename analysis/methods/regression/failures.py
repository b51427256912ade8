"""Where a prediction fails: its largest errors, and correlate's comparison of it with the target."""

from dataclasses import replace

import numpy as np
import polars as pl

from analysis.engine.work import Progress
from analysis.methods.correlation.compare import PAIR_TYPES, compare
from analysis.methods.correlation.observe import Observer
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import FeatureMatrix
from analysis.methods.regression.names import prediction_name, table_name
from analysis.methods.regression.tracks import as_attribute
from analysis.stats.ranks import largest
from attributes.intervals import union
from attributes.track import Floats

LISTED_ERRORS = 200


def window_tables(validation: Validation, best: str, report: Progress) -> dict[str, pl.LazyFrame]:
    """The best method's tables under correlate's names, and those of each method under `_METHOD_NAME` for the pages."""
    work, matrix, params = validation.work, validation.matrix, validation.params
    target = validation.data.target.name
    # The masks have been applied already, and would now cut observations in two.
    layout = work.layout.with_masks(include=None, exclude=None, unsequenced=None)
    bases = None
    if validation.data.sites.regions:
        # As in correlate, a region stands at its middle, and is in a window wholly or not at all.
        bases = sum(union(matrix.starts[rows], matrix.ends[rows]).bases for rows in matrix.spans.values())
        middles = (matrix.starts + matrix.ends) // 2
        matrix = replace(matrix, starts=middles, ends=middles + 1)
    observed = as_attribute(target, matrix, matrix.y, layout)
    methods = sorted(params.chosen_methods, key=lambda method: method != best)
    tables = {}
    for number, method in enumerate(methods):
        report(number / len(methods), f"Finding where {method} fails")
        predicted = as_attribute(prediction_name(method, target), matrix, validation.predictions[method], layout)
        comparison = compare(observed, predicted, Observer(layout, by_piece=True), params, work)
        facts = comparison.facts | ({"bases": bases} if bases else {})
        for name, table in {"pairs": pl.DataFrame([facts], schema_overrides=PAIR_TYPES), **comparison.tables}.items():
            tables[table_name(name, method, best)] = work.set_aside(table)
        # All methods get the same windows, so that they can be compared.
        if not params.window_sizes and (sizes := comparison.tables["distributions"]["size"].unique().sort().to_list()):
            params = params.model_copy(update={"window_sizes": sizes})
    return tables


def largest_errors(matrix: FeatureMatrix, predicted: Floats, names: list[str]) -> pl.DataFrame:
    rows = largest(np.abs(matrix.y - predicted), LISTED_ERRORS)
    places = {"chrom": [names[number] for number in matrix.chroms[rows]], "start": matrix.starts[rows]}
    values = {"observed": matrix.y[rows], "predicted": predicted[rows], "residual": matrix.y[rows] - predicted[rows]}
    return pl.DataFrame({**places, "end": matrix.ends[rows], **values})
