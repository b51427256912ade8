"""What differs between two groups of samples, with replicates."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import AnalysisParams, Bases, Basic, Input, Named

MOST_SAMPLES = 500
Scaling = Literal["sites", "library", "background", "spike-in", "none"]


class Params(AnalysisParams):
    tracks: Annotated[list[str], Input("values", controls=True, counts=True, least=2)] = Field(
        min_length=1,
        max_length=MOST_SAMPLES,
        description="The samples of both groups, all of one type: reads, counts, coverage or methylation.",
    )
    groups: Annotated[list[str] | None, Basic] = Field(
        None,
        min_length=2,
        max_length=MOST_SAMPLES,
        description="Two names, such as KO and WT, that the tracks have in their own names or fields; or one name for "
        "each track, in order. The first is compared with the second.",
    )
    contrast: Annotated[list[str] | None, Basic] = Field(
        None,
        description="In place of groups: a column of the sample sheet and two of its values, such as condition KO WT. "
        "Default: the column condition, if it has two values.",
    )
    covariates: Annotated[list[str] | None, Basic] = Field(
        None,
        max_length=20,
        title="Covariates to allow for",
        description="Columns of the sample sheet to allow for, such as batch, tissue or age.",
    )
    subject: Annotated[str | None, Basic] = Field(
        None,
        title="Subject (donor or animal)",
        description="The column that says which donor, animal or culture a sample is of. A subject's samples in one "
        "group count as one replicate, and subjects in both groups are paired.",
    )
    regions: Annotated[str | None, Input("regions", extends=False), Basic] = Field(
        None,
        title="Regions to test",
        description="Test these regions. Default: a count table's rows, the peaks, or else the whole genome.",
    )
    peaks: Annotated[list[str] | None, Input("regions", extends=False)] = Field(
        None,
        max_length=MOST_SAMPLES,
        description="The samples' peaks, which are merged and tested; with a file for each sample, those that two "
        "have. Default: the sheet's column peaks.",
    )
    bin_size: Bases | None = Field(
        None,
        description="Test the genome in windows of this many bases. Default: 500, or for methylation runs of CpGs.",
    )
    keep_windows: bool = Field(
        False,
        title="Test windows although the peaks differ in shape",
        description="Find peaks that widen or narrow. Only for libraries that were made alike: other fragment sizes "
        "would be called too.",
    )
    controls: Annotated[list[str] | None, Input("signal", extends=False)] = Field(
        None,
        max_length=MOST_SAMPLES,
        title="Control tracks",
        description="Input or IgG tracks, which flag artefacts. Default: those that the sample sheet names.",
    )
    normalise: Annotated[
        Literal["auto", Scaling],
        Named(
            {
                "auto": "Automatic",
                "sites": "The typical site",
                "library": "Library size",
                "background": "The background",
                "spike-in": "Spike-in",
                "none": "Nothing",
            }
        ),
    ] = Field(
        "auto",
        title="Normalise by",
        description="What is taken to be the same in all samples: the typical site, the library's size, the background "
        "or a spike-in. auto: the sheet's spike-in, or else the typical site unless most sites have shifted.",
    )
    fdr: float = Field(
        0.05,
        gt=0,
        lt=0.5,
        title="False discovery rate",
        description="The share of false calls to accept among the regions.",
    )

    @model_validator(mode="after")
    def check_choices(self) -> Self:
        if self.groups and self.contrast:
            raise ValueError("Choose either groups or contrast, not both")
        if self.contrast and len(self.contrast) != 3:
            raise ValueError("contrast: give a column and two of its values, such as condition KO WT")
        if sum(map(bool, (self.regions, self.peaks, self.bin_size))) > 1:
            raise ValueError("Choose one of regions, peaks and bin_size")
        return self


KIND = Kind(
    name="compare",
    title="Comparison",
    question="What differs between my two conditions?",
    description="Find the regions where binding, accessibility or methylation differs between two groups of samples.",
    params=Params,
    order=10,
    have=Have.TRACKS,
    checks_early=True,
)
