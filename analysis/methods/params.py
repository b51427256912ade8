"""Options that several analyses share. Like every `Params`, they import nothing heavy."""

from typing import Annotated

from pydantic import Field

from analysis.engine.params import AnalysisParams, Bases, Input


class SignalParams(AnalysisParams):
    """For any analysis that reads a signal as chains of observations."""

    signal: Annotated[str, Input("signal")] = Field(description="The measured track.")
    bin_size: Bases | None = Field(
        None, description="Observe means over bins of this many bases. Default: the rows, or bins that suit them."
    )
    max_gap: Bases | None = Field(
        None, description="A wider gap ends a chain. Default: the larger of 1 kb and the 99th-percentile gap."
    )


MOST_SAMPLES = 2_000


class SegmentationParams(AnalysisParams):
    """For any analysis that cuts many segmentations into units."""

    segmentations: Annotated[list[str], Input("states", crowd=MOST_SAMPLES)] = Field(
        min_length=1, max_length=5_000, description="Two or more chromatin-state maps, all from one state model."
    )
    bin_size: Bases = Field(200, description="The length of a unit, in bases.")
    trust_labels: bool = Field(
        False,
        description="Go on although the segmentations look like those of different models. Each label is a state.",
    )
