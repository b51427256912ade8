"""The summary, tables and files of a result."""

from typing import TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always


class Summary(TypedDict):
    suggested: int
    bases: int
    observations: int
    candidates: int
    unit: str
    bin_size: int | None
    max_gap: int
    mean_entropy: float
    overall_entropy: float


OUTPUTS = [
    # The stretches of highest entropy are the edges of the signal's peaks.
    Output(
        "suggested",
        "the suggested stretches",
        genes=True,
        columns=[
            *PLACE,
            Column("rank", "In the order of picking."),
            Column("entropy", "How much the signal's levels vary in the stretch: their entropy.", "variety (bits)"),
            Column(
                "divergence",
                "How unlike the whole signal the stretch is (Kullback-Leibler), in bits.",
                "unlike the whole (bits)",
            ),
        ],
    ),
    Output("suggested.bed", "the suggested stretches"),
    Output("_cells", "the signal's variety along the genome"),
    Output("_entropies", "the distribution of variety", always),
]
