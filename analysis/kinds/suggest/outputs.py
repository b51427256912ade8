"""The tables and files of a result."""

from analysis.outputs import Output, always

OUTPUTS = [
    # The stretches of highest entropy are the edges of the signal's peaks.
    Output("suggested", "the suggested stretches", genes=True),
    Output("suggested.bed", "the suggested stretches"),
    Output("_cells", "entropy along the genome"),
    Output("_entropies", "the distribution of entropy", always),
]
