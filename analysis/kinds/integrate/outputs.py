"""The tables and files of a result."""

from analysis.engine.outputs import Output, always

OUTPUTS = [
    Output("variability", "how variable each state is", always),
    Output("variability_by_state", "how variable each state is", always),
    Output("states", "how variable each state is", always),
    Output("trades", "which states trade places", always),
    Output("similarity", "the agreement between samples", always),
    Output("samples", "the agreement between samples", always),
    Output("units", "the states along the genome", parquet=True),
    Output("consensus.bed", "the states along the genome"),
    Output("_cells", "the states along the genome"),
    Output("_inputs", "the states along the genome"),
    # Whoever has one of the samples would learn the others' states wherever nothing varies.
    Output("variability.bw", "where the samples agree and differ"),
    Output("extremes", "where the samples agree and differ", genes=True),
]
