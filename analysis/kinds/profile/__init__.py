"""Heatmaps and mean curves of tracks around sites."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import AnalysisParams, Bases, Basic, Input, Named, Spaced, in_bases

MOST_TRACKS = 100
MOST_GROUPS = 20
Flank = Annotated[int, Field(ge=0, le=10**9), BeforeValidator(in_bases)]


def as_factor(text: str) -> str:
    if not re.fullmatch(r".+=\d+(\.\d+)?(e[-+]?\d\d?)?", text, re.A) or not float(text.rpartition("=")[2]):
        raise ValueError("give a track's name and a number above 0, such as KO_1=0.8")
    return text


Factor = Annotated[str, AfterValidator(as_factor)]


class Params(AnalysisParams):
    tracks: Annotated[list[str], Input("values", controls=True)] = Field(
        min_length=1, max_length=MOST_TRACKS, description="What to draw: coverage, methylation, regions or DNA."
    )
    regions: Annotated[list[str], Input("regions")] = Field(
        min_length=1,
        max_length=MOST_GROUPS,
        title="Sites",
        description="The sites, such as peaks or genes. Each set is a group.",
    )
    anchor: Annotated[
        Literal["auto", "start", "end", "center", "summit", "scale"],
        Basic,
        Named(
            {
                "auto": "Automatic",
                "start": "Start (5' end)",
                "end": "End (3' end)",
                "center": "Center",
                "summit": "Summit",
                "scale": "Scale to one length",
            }
        ),
    ] = Field(
        "auto",
        title="Anchor",
        description="Where to line the sites up; scale stretches them to one length. auto: the summit if they have "
        "one, the start (5' end) if they have strands, and otherwise the center.",
    )
    flank: Annotated[Flank | None, Basic] = Field(
        None, title="Flank", description="How far to look on each side. Default: 3 kb, or more for long regions."
    )
    clusters: Annotated[int | None, Basic] = Field(
        None, ge=1, le=MOST_GROUPS, description="Split the sites into this many clusters of similar pattern."
    )
    bin_size: Bases | None = Field(None, description="The bases in a bin. Default: what gives about 120 bins.")
    upstream: Flank | None = Field(None, title="Upstream flank", description="Another flank on the 5' side.")
    downstream: Flank | None = Field(None, title="Downstream flank", description="Another flank on the 3' side.")
    scaled_length: Bases | None = Field(
        None, description="With the anchor scale, the length that regions are stretched to. Default: both flanks'."
    )
    split_by: str | None = Field(
        None, description="Group the sites by this column, by header or number. Many numbers make four quarters."
    )
    sort_by: str | None = Field(
        None,
        description="Order the rows by a track's name, a column, length or position. Default: by the mean signal. "
        "The result's page can sort them again.",
    )
    cluster_by: Annotated[list[str] | None, Spaced] = Field(
        None, title="Cluster by", description="The names of the tracks to cluster by. Default: all."
    )
    average_by: list[str] | None = Field(
        None, description="Average the tracks of one mark that agree in these fields, such as sample or condition."
    )
    versus_control: Annotated[
        Literal["no", "subtract", "divide"],
        Named({"no": "No", "subtract": "Subtract it", "divide": "Divide by it (log2 ratio)"}),
    ] = Field(
        "no",
        title="Compare with the control",
        description="Subtract the track that the field control names, or draw the log2 ratio to it.",
    )
    depth: Annotated[
        Literal["auto", "equal", "as-is"], Named({"auto": "Automatic", "equal": "Equal for all", "as-is": "As it is"})
    ] = Field(
        "auto",
        title="Even out sequencing depth",
        description="equal: divide each coverage track by its mean. auto: do so for several files of reads, "
        "keeping what their spike-in shows, and scale a control to its track. as-is: scale nothing.",
    )
    factors: Annotated[list[Factor] | None, Spaced] = Field(
        None,
        max_length=MOST_TRACKS,
        title="Scaling factors",
        description="What to multiply tracks by, in place of evening out their depth, such as KO_1=0.8. A comparison's "
        "table of samples has them.",
    )
    control_sites: bool = Field(
        True, title="Draw control sites", description="Draw the same curve at random control sites."
    )
    deeptools: bool = Field(
        False,
        title="Write a deepTools matrix",
        description="Also write the matrix for deepTools' plotHeatmap and plotProfile.",
    )

    @model_validator(mode="after")
    def check_choices(self) -> Self:
        if self.scaled_length and self.anchor != "scale":
            raise ValueError("scaled_length is for the anchor scale. Choose that anchor, or leave it out")
        if self.cluster_by and not self.clusters:
            raise ValueError("cluster_by needs a number of clusters")
        return self

    @property
    def factor_of(self) -> dict[str, float]:
        """By the track's name."""
        return {name: float(factor) for name, _, factor in (each.rpartition("=") for each in self.factors or ())}


KIND = Kind(
    name="profile",
    title="Signal around sites",
    question="What do my tracks look like around these peaks or genes?",
    description="Draw heatmaps and mean curves of tracks around sites, against random control sites.",
    params=Params,
    order=11,
    have=Have.REGIONS,
)
