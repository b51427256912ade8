"""Options that several analyses share. Like every `Params`, they import nothing heavy."""

from typing import Annotated, Literal

from pydantic import Field

from analysis.engine.params import AnalysisParams, Bases, Input

Anchor = Literal["start", "end", "center", "summit", "scale"]
"""Where a profile lines its sites up."""


class SignalParams(AnalysisParams):
    """For any analysis that reads a signal as chains of observations."""

    signal: Annotated[str, Input("signal")] = Field(description="The measured track.")
    bin_size: Bases | None = Field(
        None, description="Use means over bins of this many bases. Default: the rows, or bins that suit them."
    )
    max_gap: Bases | None = Field(
        None,
        title="Widest gap",
        description="A wider gap between measurements breaks the signal in two. Default: 1 kb, or more if 1% of the "
        "gaps are wider.",
    )


MOST_SAMPLES = 2_000


class SegmentationParams(AnalysisParams):
    """For any analysis that cuts many segmentations into units."""

    segmentations: Annotated[list[str], Input("states", crowd=MOST_SAMPLES, least=2)] = Field(
        min_length=1,
        max_length=5_000,
        title="Chromatin-state maps",
        description="Two or more chromatin-state maps, all from one state model.",
    )
    bin_size: Bases = Field(200, description="The length of the bins in which states are compared, in bases.")
    trust_labels: bool = Field(
        False,
        title="Trust the states' labels",
        description="Go on although the maps look like those of different models. Each label is a state.",
    )
