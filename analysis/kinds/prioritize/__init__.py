"""Ranking candidate regions from a few validated ones (Iacucci et al.)."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import AnalysisParams, Basic, Input, Spaced

REST = "rest"
LEVEL = 0.05
"""The p-value at or below which a result claims a signal."""

SCORE, TSS_SCORE, HISTONE_COVERAGE, LENGTH = "score", "tss_score", "histone_coverage", "length"
POSITIVE, NEGATIVE, UNTESTED = "positive", "negative", "untested"
MATTERS, MODIFIES, CHANCE = "matters", "only with others", "not shown"


class Params(AnalysisParams):
    regions: Annotated[str, Input("regions")] = Field(
        title="Candidates", description="Peaks, or a spreadsheet of regions."
    )
    label: Annotated[str | None, Basic] = Field(
        None,
        max_length=500,
        title="Label column",
        description="The column of results, in validated if that is given and otherwise in the candidates, by header "
        "or number: 1/0, yes/no or true/false, empty where untested.",
    )
    score: Annotated[str | None, Basic] = Field(
        None,
        max_length=500,
        title="Score column",
        description="The candidates' column with the enrichment score. Default: the track's value.",
    )
    validated: Annotated[str | None, Input("regions", extends=False), Basic] = Field(
        None,
        title="Validated regions",
        description="Candidates that overlap these regions are positive; with label, they get that column's result.",
    )
    refuted: Annotated[str | None, Input("regions", keywords=(REST,), extends=False), Basic] = Field(
        None,
        title="Refuted regions",
        description=f"Candidates that overlap these regions are negative; with {REST}, all the others are.",
    )
    tss: Annotated[str | None, Input("regions", extends=False), Basic] = Field(
        None,
        title="Gene start sites (TSS)",
        description="Transcription start sites, or genes with strands, for the TSS score.",
    )
    features: Annotated[list[str], Input("features", extends=False), Basic] = Field(
        [],
        max_length=200,
        title="Features",
        description="More tracks to learn from, each averaged over every candidate.",
    )
    columns: Annotated[list[str], Spaced] = Field(
        [],
        max_length=50,
        title="More columns",
        description="More columns of numbers in the candidates to learn from, by header or number.",
    )
    permutations: int = Field(
        199,
        ge=19,
        le=9_999,
        title="Shuffles",
        description="How often the labels are shuffled to see what chance gives. The least p-value is 1 / (this + 1).",
    )

    @model_validator(mode="after")
    def check_labels(self) -> Self:
        if self.label and self.refuted and not self.validated:
            raise ValueError("Give the labels one way: as label, or as validated and refuted")
        if not self.label and not (self.validated or self.refuted):
            raise ValueError("There are no labels. Name their column as label, or give validated and refuted regions")
        if self.refuted and not self.validated:
            raise ValueError("validated: both classes are needed, so give the regions that were confirmed too")
        if self.validated and not (self.refuted or self.label):
            raise ValueError(
                f"refuted: both classes are needed, so give the regions that failed too, or {REST} if every other "
                "candidate is known to be negative. If validated has a column of results, name it as label"
            )
        return self


KIND = Kind(
    name="prioritize",
    title="Prioritization",
    question="Which of my peaks should I trust, or test next?",
    description="Learn from a few validated regions, rank the others, and see whether that beats their score.",
    params=Params,
    order=7,
    have=Have.REGIONS,
)
