"""What is special about a set of regions: many features against matched controls (after Bock et al.)."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import AnalysisParams, Basic, Input, Named

MOST_TRACKS = 4_000


class Params(AnalysisParams):
    regions: Annotated[str, Input("regions")] = Field(description="Your peaks, changed sites or other regions.")
    features: Annotated[list[str], Input("features", library=True), Basic] = Field(
        [],
        max_length=MOST_TRACKS,
        title="Features to test",
        description="The tracks to test: peak sets, signals, methylation, states or DNA. On the site, choosing none "
        "means all of the library on the regions' genome. A command also takes folders.",
    )
    background: Annotated[str | None, Input("regions"), Basic] = Field(
        None,
        description="Take the controls from these regions, such as all tested sites or the lost ones. "
        "Default: the whole genome.",
    )
    sequence: Annotated[str | None, Input("sequence", extends=False), Basic] = Field(
        None,
        title="DNA sequence",
        description="The genome's DNA, to match GC content and to test CpG, repeats and k-mers. "
        "Default: any DNA among the features.",
    )
    annotation: Annotated[str | None, Input("regions", extends=False, fallback="@genes"), Basic] = Field(
        None,
        title="Genes",
        description="Genes, to match the distance to start sites and to label the results with. "
        "Default: the installed genes.",
    )
    gaps: Annotated[str | None, Input("regions", extends=False, fallback="@gaps")] = Field(
        None,
        title="Assembly gaps",
        description="Gaps in the assembly, which controls avoid. Default: the installed ones.",
    )
    match: Annotated[
        list[Literal["length", "tss", "gc", "none"]],
        Named(
            {"length": "Length", "tss": "Distance to a gene's start site", "gc": "GC content", "none": "None of these"}
        ),
    ] = Field(
        ["length", "tss", "gc"],
        min_length=1,
        title="Match controls by",
        description="What controls share with their region besides its chromosome. The distance to a start site "
        "(tss) needs genes, and GC content needs DNA. Only a background's rows can differ in length.",
    )
    controls: int | None = Field(
        None,
        ge=1,
        le=20,
        title="Number of control regions",
        description="For each region. Default: 10, and fewer from 8,000 regions on.",
    )
    kmers: int = Field(
        3, ge=0, le=4, title="Length of DNA words", description="The length of the DNA words to test; 0 for none."
    )
    fdr: float = Field(
        0.05,
        gt=0,
        le=0.5,
        title="False discovery rate",
        description="The false discovery rate at which a feature is called.",
    )
    candidates: Annotated[str | None, Input("regions"), Basic] = Field(
        None, title="Candidates to score", description="Other regions, to score by how much they are like yours."
    )

    @model_validator(mode="after")
    def check_choices(self) -> Self:
        if "none" in self.match and len(set(self.match)) > 1:
            raise ValueError("match: choose either none, or some of length, tss and gc")
        if self.background == self.regions:
            raise ValueError("background: these are the regions themselves. Give other regions, or none")
        return self


KIND = Kind(
    name="characterize",
    title="Characterization",
    question="What is special about my regions?",
    description="Test many tracks in your regions against matched controls, and see how well they predict them.",
    params=Params,
    order=12,
    have=Have.REGIONS,
)
