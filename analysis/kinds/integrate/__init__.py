"""Many chromatin-state maps as one: counts, variability and consensus per unit (Park)."""

from typing import Annotated

from pydantic import Field

from analysis.engine.kind import Kind
from analysis.engine.params import Basic
from analysis.methods.params import MOST_SAMPLES, SegmentationParams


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
