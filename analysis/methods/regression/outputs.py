"""The tables and files of a result."""

from dataclasses import replace

from analysis.engine.outputs import Output, always
from analysis.methods.correlation.outputs import WINDOW_OUTPUTS

REGRESSION_OUTPUTS = [
    Output("methods", "each method's held-out scores", always),
    Output("chromosomes", "each method's held-out scores", always),
    Output("folds", "each method's held-out scores", always),
    Output("importance", "which features matter", always),
    Output("features", "which features matter", always),
    Output("lasso_path", "standardised coefficients", always),
    Output("_coefficients", "standardised coefficients", always),
    Output("coefficients", "coefficients in the tracks' own units"),
    Output("predictions", "observed and predicted values", parquet=True),
    Output("_density", "observed and predicted values"),
    Output("held_out.bw", "observed and predicted values"),
    Output("extremes", "the errors along the genome", genes=True),
    Output("_overview", "the errors along the genome"),
    Output("residual.bw", "the errors along the genome"),
    *WINDOW_OUTPUTS,
    # Every method has correlate's tables, for its pages.
    Output("_*_pairs", "each method's held-out scores", always),
    Output("_*_chromosomes", "each method's held-out scores", always),
    *(replace(output, name=f"_*_{output.name}", genes=False) for output in WINDOW_OUTPUTS if "." not in output.name),
]
