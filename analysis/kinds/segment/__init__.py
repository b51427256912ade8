"""Supervised segmentation with a hidden Markov model (Du et al.)."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import Bases, Basic, Input, Named, Several
from analysis.methods.params import SignalParams


class Params(SignalParams):
    positive: Annotated[Several, Input("regions", extends=False), Basic] = Field(
        None,
        title="Positive regions",
        description="Regions known to be active. Needs labelled or negative regions too.",
    )
    labelled: Annotated[Several, Input("regions", keywords=("all",), extends=False), Basic] = Field(
        None,
        title="Labelled regions",
        description="The regions that were examined, or all. What is not positive in them is inactive.",
    )
    negative: Annotated[Several, Input("regions", extends=False), Basic] = Field(
        None, title="Negative regions", description="Regions known to be inactive. They are enough on their own."
    )
    genes: Annotated[str | None, Input("regions", extends=False), Basic] = Field(
        None,
        title="Genes to learn from",
        description="Take the labels from this gene annotation (GTF, GFF or BED12). Needs assay.",
    )
    assay: Annotated[
        Literal["transcription", "binding"] | None,
        Basic,
        Named({"transcription": "Transcription", "binding": "Binding"}),
    ] = Field(
        None,
        title="Assay",
        description="With genes: what the signal measures. In transcription, exons are active and introns not. In "
        "binding, the genes' interiors are inactive.",
    )
    model: Annotated[
        Literal["kde", "discrete", "duration"],
        Named(
            {
                "kde": "Smooth curve of values",
                "discrete": "Table of values",
                "duration": "Smooth curve, and lengths of regions",
            }
        ),
    ] = Field(
        "kde",
        title="Model",
        description="How a state's values are described: by a kernel density (kde), a discrete table, or a kernel "
        "density with the regions' lengths (duration).",
    )
    states: Literal[2, 4] = Field(
        2, title="Number of states", description="4 adds a state for entering an active region and one for leaving it."
    )
    spacing: Annotated[
        Literal["auto", "transitions", "evidence", "ignore"],
        Named(
            {
                "auto": "Automatic",
                "transitions": "For the chance of a switch",
                "evidence": "Also as evidence of the state",
                "ignore": "Not at all",
            }
        ),
    ] = Field(
        "auto",
        title="Use the spacing of rows",
        description="How the distance between uneven rows is used: to set the chance of a switch, also as evidence "
        "of the state (as dense CpGs are of an island), or not at all. auto: as evidence if the labels favour it.",
    )
    cutoff: float | None = Field(
        None,
        ge=1e-11,
        le=1 - 1e-11,
        title="Probability cutoff",
        description="Call a place active if it is at least this probable. Default: the labels choose between the "
        "fewest errors (viterbi) and finding more (tuned).",
    )
    viterbi: bool = Field(
        False,
        title="Fewest errors (Viterbi)",
        description="Call segments from the most probable path of states, for the fewest errors overall.",
    )
    tuned: bool = Field(
        False,
        title="Find more (tuned)",
        description="Call segments with the cutoff that best balances found and false (Youden's J): more is found, "
        "and more of it is false.",
    )
    region_length: Bases | None = Field(
        None,
        description="The expected length of an active region, if the labels show no boundaries. Default: that of the "
        "positives, or of the signal around them if it lasts longer; without positives, 1 kb and at least 5 "
        "measurements.",
    )
    trained: Annotated[str | None, Input("trained")] = Field(
        None,
        title="Saved model",
        description="Apply this saved model instead of learning one. Labels, if given, only test it.",
    )
    trust_scale: bool = Field(
        False,
        title="Trust the signal's scale",
        description="Apply the saved model although the signal's values or spacing look unlike its training's.",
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
            raise ValueError(
                "Give labels to learn from (positive with labelled, negative, or genes), or a trained model"
            )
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
    description="Learn from regions that you know to be active or inactive, and call the active ones everywhere else.",
    params=Params,
    order=4,
    have=Have.ONE_TRACK,
    model_file="model.json",
)
