"""Chromatin states without labels, as ChromHMM learns them (Ernst and Kellis)."""

from typing import Annotated, Literal

from pydantic import Field

from analysis.engine.kind import Have, Kind
from analysis.engine.params import AnalysisParams, Bases, Basic, Input, Named, Spaced

MOST_STATES = 100
MOST_MARKS = 200
StateName = Annotated[str, Field(min_length=1, max_length=60)]


class Params(AnalysisParams):
    tracks: Annotated[list[str], Input("values", controls=True, crowd=MOST_MARKS)] = Field(
        min_length=1,
        max_length=10_000,
        description="The marks, as peaks, signals, reads or ChromHMM's binary files, and any controls. Their samples "
        "and marks, or names such as K562_H3K4me3, group them.",
    )
    states: Annotated[int | None, Basic] = Field(
        None,
        ge=2,
        le=MOST_STATES,
        title="Number of states",
        description="How many to learn. Default: 10, or fewer with few marks.",
    )
    annotations: Annotated[list[str] | None, Input("regions", extends=False), Basic] = Field(
        None,
        max_length=200,
        title="Regions to interpret the states with",
        description="Such as exons, CpG islands or enhancers. The result shows how enriched each state is in each.",
    )
    bin_size: Bases | None = Field(None, description="In bases. Default: a saved model's own, or else 200.")
    threshold: float | None = Field(
        None,
        title="Threshold for signals",
        description="Signals other than read counts are present in bins whose mean is at least this. Default: for "
        "each, a level that its noise hardly reaches; or a saved model's own.",
    )
    p_value: float | None = Field(
        None,
        ge=1e-15,
        le=0.5,
        title="Threshold for read counts",
        description="A mark is present where so many reads have at most this p-value (Poisson). Default: a saved "
        "model's own, or else 0.0001.",
    )
    background: Annotated[
        Literal["auto", "mean", "domains"] | None,
        Named({"auto": "Automatic", "mean": "The track's mean, as in ChromHMM", "domains": "Between domains"}),
    ] = Field(
        None,
        title="Background of a mark",
        description="What reads and signals are called against. mean: the track's mean, as in ChromHMM. auto: the "
        "same, but lower where a known broad mark covers much of the genome. domains: lower for any track with two "
        "levels, unless it is a known mark of peaks. Default: a saved model's own, or else auto.",
    )
    equal_depth: bool = Field(
        True,
        title="Even out sequencing depth",
        description="Thin each mark's read counts at random to one depth, so that samples compare. On by default. "
        "Without it every read counts, as in ChromHMM, and a shallower sample shows less of the weak states.",
    )
    thin_to_shallowest: bool = Field(
        False,
        title="Thin to the shallowest sample",
        description="Even where a few samples have under half the reads of all others, which are otherwise spared "
        "that loss.",
    )
    allow_missing_marks: bool = Field(
        False,
        title="Allow missing marks",
        description="Accept samples that lack some marks. Their states rest on the marks that they have.",
    )
    starts: int = Field(
        12,
        ge=1,
        le=100,
        title="Starting points",
        description="Starting points to try. The most promising is carried on.",
    )
    max_iterations: int = Field(
        300,
        ge=1,
        le=10_000,
        title="Most rounds of learning",
        description="The most passes over the data for the most promising starting point.",
    )
    trained: Annotated[str | None, Input("trained")] = Field(
        None, title="Saved model", description="Apply this model, ours or ChromHMM's, instead of learning one."
    )
    state_names: Annotated[list[StateName] | None, Spaced] = Field(
        None,
        max_length=MOST_STATES,
        title="State names",
        description="One name for each state, in order. Default: proposed from its marks.",
    )
    numbered: bool = Field(
        False,
        title="Number the states",
        description="Label the states E1, E2 and so on, as ChromHMM does, without names.",
    )
    controls_as_marks: bool = Field(
        False,
        title="Treat controls as marks",
        description="Model tracks named Input, IgG or WCE as marks, and not as their sample's control.",
    )


KIND = Kind(
    name="discover",
    title="Chromatin states",
    question="Which chromatin states do my marks form?",
    description="Learn chromatin states from several marks and samples without labels, or apply a ChromHMM model.",
    params=Params,
    order=6,
    have=Have.STATES,
    repeats_names=True,
    model_file="model.txt",
)
