"""The tables and files of a result."""

from analysis.engine.outputs import Output, always

OUTPUTS = [
    Output("states", "each state's marks and share of the genome", always),
    Output("emissions", "each state's marks and share of the genome", always),
    Output("shares", "each state's marks and share of the genome", always),
    Output("enrichment", "the states' enrichment in annotations", always),
    Output("transitions", "the model and its training", always),
    Output("training", "the model and its training", always),
    Output("model.txt", "the model and its training", always),
    # With the emissions, a segmentation gives back each mark's peaks.
    Output("*_segments.bed", "where each state lies"),
    Output("_cells", "where each state lies"),
    Output("_inputs", "where each state lies"),
    Output("marks", "each track's cutoff"),
]
