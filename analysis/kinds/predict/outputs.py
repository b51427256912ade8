"""The tables and files of a result."""

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.methods.regression.outputs import REGRESSION_OUTPUTS
from analysis.text import words

PREDICTED = [
    *PLACE,
    Column("value", "The best method's prediction. The target was not measured here.", "predicted"),
    Column(
        "lower", "The lower end of the 90% interval. Empty if values seem to be missing for their height.", "90% from"
    ),
    Column("upper", "The upper end of the 90% interval.", "90% to"),
    Column("extrapolated", "Whether a feature lies beyond its range in training. The interval may then be too narrow."),
    Column("value_by_r", "The prediction of the method with the highest held-out r, if that is another method."),
]
COVERAGE = [
    Column("tenth", "Of the held-out predictions, from the lowest (1) to the highest (10)."),
    Column("n", "The number of data points checked.", "data points"),
    Column(
        "coverage",
        "The share of measured values within their 90% interval, which is made from the other rounds of testing.",
        "within their interval",
        shown_as=words.percent,
    ),
    Column("mean_prediction", "The mean of the held-out predictions."),
    Column("mean_width", "The mean width of the intervals, in the target's units."),
]

OUTPUTS = [
    Output("predicted", "the values filled in", columns=PREDICTED, parquet=True),
    Output("_predicted", "the values filled in"),
    Output("predicted.bw", "the values filled in"),
    Output("filled.bw", "the values filled in"),
    Output("predicted_by_r.bw", "the values filled in"),
    Output("coverage", "the width of the intervals", columns=COVERAGE),
    Output("_coverage", "how often the intervals hold", always),
    *REGRESSION_OUTPUTS,
]
