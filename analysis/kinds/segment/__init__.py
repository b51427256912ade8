"""Supervised segmentation with a hidden Markov model (Du et al.)."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Kind
from analysis.engine.params import Bases, Basic, Input, Several
from analysis.methods.params import SignalParams


class Params(SignalParams):
    positive: Annotated[Several, Input("regions", extends=False), Basic] = Field(
        None, description="Regions known to be active. Needs labelled or negative."
    )
    labelled: Annotated[Several, Input("regions", keywords=("all",), extends=False), Basic] = Field(
        None, description="The regions that were examined, or all. What is not positive in them is inactive."
    )
    negative: Annotated[Several, Input("regions", extends=False), Basic] = Field(
        None, description="Regions known to be inactive. They are enough on their own."
    )
    genes: Annotated[str | None, Input("regions", extends=False), Basic] = Field(
        None, description="Take the labels from this gene annotation (GTF, GFF or BED12). Needs assay."
    )
    assay: Annotated[Literal["transcription", "binding"] | None, Basic] = Field(
        None, description="With genes. transcription: exons are active, introns not. binding: interiors are inactive."
    )
    model: Literal["kde", "discrete", "duration"] = Field(
        "kde", description="A kernel density, a discrete table, or a kernel density with explicit run lengths."
    )
    states: Literal[2, 4] = Field(2, description="4 adds a state for entering an active region and one for leaving it.")
    spacing: Literal["auto", "transitions", "evidence", "ignore"] = Field(
        "auto",
        description="How the distance between uneven rows is used: to set the chance of a switch, also as evidence "
        "of the state (as dense CpGs are of an island), or not at all. auto takes evidence if the labels favour it.",
    )
    cutoff: float | None = Field(
        None,
        ge=1e-11,
        le=1 - 1e-11,
        description="Call posteriors of at least this active. Default: the labels choose between viterbi and tuned.",
    )
    viterbi: bool = Field(False, description="Call segments from the Viterbi path, for the fewest errors overall.")
    tuned: bool = Field(
        False, description="Call segments as hmm_tuned does, for the highest Youden's J: more found, more of it false."
    )
    region_length: Bases | None = Field(
        None,
        description="The expected length of an active region, if the labels show no boundaries. Default: that of the "
        "positives, or else 1 kb and at least 5 observations.",
    )
    trained: Annotated[str | None, Input("trained")] = Field(
        None, description="Apply this saved model instead of learning one. Labels, if given, only test it."
    )
    trust_scale: bool = Field(
        False, description="Apply the saved model although the signal's values or spacing look unlike its training's."
    )

    @model_validator(mode="after")
    def check_labels(self) -> Self:
        if bool(self.genes) != bool(self.assay):
            raise ValueError("genes and assay go together: give an annotation, and transcription or binding")
        if self.assay == "transcription" and self.positive and not self.labelled:
            raise ValueError(
                "With assay=transcription the genes are the labels. To add to them, give positive with labelled"
            )
        if self.positive and not (self.labelled or self.negative or self.genes):
            raise ValueError(
                "positive needs labelled or negative, to say what is known to be inactive. If everything outside the "
                "positives is, set labelled to all"
            )
        if self.labelled and not self.positive:
            raise ValueError("labelled needs positive, its active parts. If none is active, give it as negative")
        if self.tuned + self.viterbi + bool(self.cutoff) > 1:
            raise ValueError("Choose only one of viterbi, tuned and cutoff")
        if not (self.has_labels or self.trained):
            raise ValueError("Give labels to learn from (positive with labelled, negative, or genes), or trained")
        return self

    @property
    def all_labelled(self) -> bool:
        return "all" in (self.labelled or ())

    @property
    def has_labels(self) -> bool:
        return bool(self.positive or self.negative or self.genes)


KIND = Kind(
    name="segment",
    title="Supervised segmentation",
    question="Which regions are active, given some that I know?",
    description="Learn a hidden Markov model from labelled regions, test it on held-out ones, and segment a signal.",
    params=Params,
    order=4,
    model_file="model.json",
)
