"""Many chromatin-state maps as one: counts, variability and consensus per unit (Park)."""

from typing import Annotated, Literal

from pydantic import Field

from analysis.engine.kind import Have, Kind
from analysis.engine.params import Basic, Named
from analysis.methods.params import MOST_SAMPLES, SegmentationParams


class Params(SegmentationParams):
    min_count: Annotated[int, Basic] = Field(
        1,
        ge=1,
        le=MOST_SAMPLES,
        title="Samples that a state needs",
        description="A state adds to a bin's variability if this many samples have it there.",
    )
    groups: Annotated[list[str] | None, Basic] = Field(
        None,
        min_length=2,
        max_length=5_000,
        description="To count switches from one group to another: two names that the maps have in their own "
        "names or fields, or one name for each, in order. Two samples need none.",
    )
    ties: Annotated[
        Literal["mark", "lowest"], Named({"mark": "Mark it as a tie", "lowest": "Take the lowest-numbered state"})
    ] = Field("mark", title="Ties", description="What the consensus says where states are equally common in a bin.")


KIND = Kind(
    name="integrate",
    title="State integration",
    question="Where does chromatin state differ between my samples?",
    description="Combine many chromatin-state maps into a consensus, and find what is stable and what varies.",
    params=Params,
    order=8,
    have=Have.STATES,
)
