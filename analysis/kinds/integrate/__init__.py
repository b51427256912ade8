"""Many chromatin-state maps as one: counts, variability and consensus per unit (Park)."""

from typing import Annotated

from pydantic import Field

from analysis.kinds import Kind
from analysis.params import AnalysisParams, Bases, Basic, Input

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


class Params(SegmentationParams):
    min_count: Annotated[int, Basic] = Field(
        1, ge=1, le=MOST_SAMPLES, description="A state adds to a unit's variability if this many samples have it there."
    )


KIND = Kind(
    name="integrate",
    title="State integration",
    question="Where does chromatin state differ between my samples?",
    description="Combine many chromatin-state maps into a consensus, and find what is stable and what varies.",
    params=Params,
    order=8,
)
