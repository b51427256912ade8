"""Whether DNA alone tells a chromatin state's stable units from its variable ones (Park)."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import Basic, Input
from analysis.methods.params import SegmentationParams

USUAL_ORDER = 5


class Params(SegmentationParams):
    sequence: Annotated[str, Input("sequence")] = Field(
        title="DNA sequence", description="The genome's DNA, as FASTA or 2bit."
    )
    order: Annotated[int, Basic] = Field(
        USUAL_ORDER,
        ge=0,
        le=8,
        title="Bases of context",
        description="How many bases before it each base depends on: the order of the Markov chain.",
    )
    units: int = Field(
        1000,
        ge=1,
        le=1_000_000,
        title="Bins to learn from",
        description="The most stable bins to take per state and chromosome; as many variable.",
    )
    folds: int = Field(
        10, ge=2, le=50, title="Rounds of testing", description="The most groups of chromosomes to hold out in turn."
    )
    state: str | None = Field(
        None,
        max_length=1000,
        title="State to scan the genome for",
        description="The state whose model scores the genome. Default: the best predicted.",
    )

    @property
    def orders(self) -> range:
        return range(max(self.order, USUAL_ORDER) + 1)

    @model_validator(mode="after")
    def check_room(self) -> Self:
        if self.bin_size <= self.orders[-1]:
            raise ValueError(f"bin_size: a chain of order {self.orders[-1]} needs longer bins, such as 200")
        return self


KIND = Kind(
    name="markov",
    title="Sequence models",
    question="Does DNA alone predict where a chromatin state is stable?",
    description="Learn how DNA differs between where a state is stable and where it varies, and test that.",
    params=Params,
    order=9,
    have=Have.STATES,
)
