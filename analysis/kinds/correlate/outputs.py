"""The tables and files of a result."""

from analysis.engine.outputs import Output, always
from analysis.methods.correlation.outputs import WINDOW_OUTPUTS

OUTPUTS = [
    Output("pairs", "each pair's genome-wide r", always),
    Output("chromosomes", "r by chromosome", always),
    *WINDOW_OUTPUTS,
    Output("differences", "the places where one track is higher", genes=True),
    Output("differences.bed", "the places where one track is higher"),
    Output("largest_changes", "the places where one track is higher", genes=True),
    Output("checks", "r under other choices", always),
    Output("contributors", "the loci that contribute most to r", genes=True),
    Output("_density", "the tracks' values against each other"),
    Output("tree", "how the tracks cluster", always),
    Output("components", "how the tracks cluster", always),
]
