"""Many chromatin-state maps as one: counts, variability and consensus per unit (Park)."""

from typing import Annotated, Literal

from pydantic import Field

from analysis.engine.kind import Kind
from analysis.engine.params import Basic
from analysis.methods.params import MOST_SAMPLES, SegmentationParams


class Params(SegmentationParams):
    min_count: Annotated[int, Basic] = Field(
        1, ge=1, le=MOST_SAMPLES, description="A state adds to a unit's variability if this many samples have it there."
    )
    groups: Annotated[list[str] | None, Basic] = Field(
        None,
        min_length=2,
        max_length=5_000,
        description="To count switches from one group to another: two names that the segmentations have in their own "
        "names or fields, or one name for each, in order. Two samples need none.",
    )
    ties: Literal["mark", "lowest"] = Field(
        "mark", description="Where states are equally common in a unit: mark it as a tie, or take the lowest-numbered."
    )


KIND = Kind(
    name="integrate",
    title="State integration",
    question="Where does chromatin state differ between my samples?",
    description="Combine many chromatin-state maps into a consensus, and find what is stable and what varies.",
    params=Params,
    order=8,
)
