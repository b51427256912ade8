"""The tables and files of a result."""

from analysis.engine.outputs import Output, always
from analysis.methods.regression.outputs import REGRESSION_OUTPUTS

OUTPUTS = [
    Output("predicted", "the values filled in", parquet=True),
    Output("_predicted", "the values filled in"),
    Output("predicted.bw", "the values filled in"),
    Output("predicted_by_r.bw", "the values filled in"),
    Output("coverage", "the width of the intervals"),
    Output("_coverage", "how often the intervals hold", always),
    *REGRESSION_OUTPUTS,
]
