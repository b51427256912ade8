"""Which stretches of a signal to validate next (Du et al.)."""

from typing import Annotated, Literal

from pydantic import Field

from analysis.engine.kind import Have, Kind
from analysis.engine.params import Basic, Input, Named, Several
from analysis.methods.params import SignalParams

Scheme = Literal["max-entropy", "unbiased-entropy", "max-min-entropy", "least-kl", "random"]


class Params(SignalParams):
    count: Annotated[int, Basic] = Field(
        64, ge=1, le=10_000, title="Number of stretches", description="How many stretches to suggest."
    )
    length: Annotated[int, Basic] = Field(
        50, ge=2, le=10_000, title="Length of a stretch", description="In measurements: rows of the signal, or bins."
    )
    scheme: Annotated[
        Scheme,
        Basic,
        Named(
            {
                "max-entropy": "Most varied values (max-entropy)",
                "unbiased-entropy": "From plain to varied, evenly (unbiased-entropy)",
                "max-min-entropy": "Half the most varied, half the least (max-min-entropy)",
                "least-kl": "Most like the whole signal (least-kl)",
                "random": "At random",
            }
        ),
    ] = Field(
        "max-entropy",
        title="How to choose",
        description="Stretches whose values vary most (max-entropy) are the likeliest to hold a boundary.",
    )
    validated: Annotated[Several, Input("regions", extends=False)] = Field(
        None,
        title="Already examined",
        description="Regions that have been examined already. No suggestion overlaps them.",
    )
    levels: int = Field(
        16, ge=2, le=256, title="Levels of signal", description="Into how many levels the signal is cut."
    )


KIND = Kind(
    name="suggest",
    title="What to validate next",
    question="Which stretches should I validate to train a segmentation?",
    description="Pick the stretches of a signal whose validation would teach a segmentation the most.",
    params=Params,
    order=5,
    have=Have.ONE_TRACK,
)
