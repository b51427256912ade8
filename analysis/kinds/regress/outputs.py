"""The tables and files of a result."""

from analysis.methods.regression.outputs import REGRESSION_OUTPUTS

OUTPUTS = REGRESSION_OUTPUTS
