"""Fill in a track where it was not measured (Halachev)."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.kind import Have, Kind
from analysis.engine.params import Basic, Input, Named
from analysis.methods.regression.params import HELD_OUT, METHOD_NAMES, Method, RegressionParams
from analysis.stats.schemes import Scheme


class Params(RegressionParams):
    features: Annotated[list[str], Input("features"), Basic] = Field(
        [],
        max_length=500,
        description="Other tracks to predict it from, besides its own neighbours: signals, regions, states or DNA.",
    )
    methods: Annotated[list[Method], Basic, METHOD_NAMES] = Field(
        ["linear", "ridge", "lasso", "trees"],
        min_length=1,
        max_length=20,
        title="Methods",
        description="Least squares (linear), ridge, lasso, boosted trees, and slow support vector regression (svr).",
    )
    cv: Annotated[Literal["auto", Scheme], Named({"auto": "Whatever is like the gaps", **HELD_OUT})] = Field(
        "auto",  # type: ignore[assignment]
        title="What to hold out for testing",
        description="auto: whole chromosomes if most gaps lie on unmeasured ones, and else blocks. Random rows are "
        "optimistic.",
    )
    sequence: Annotated[str | None, Input("sequence", extends=False), Basic] = Field(
        None, title="DNA sequence", description="For methylation: the genome's DNA, all of whose CpGs are then filled."
    )
    features_only: bool = Field(
        False, description="Leave out the target's own neighbours, and predict only where every feature has data."
    )

    @model_validator(mode="after")
    def check_sources(self) -> Self:
        if self.features_only and not self.features:
            raise ValueError("features_only needs features")
        if self.sequence and (self.bin_size or self.regions):
            raise ValueError("sequence finds single CpGs to fill, so leave out bin_size and regions")
        return self

    def scheme(self, fills_chromosomes: bool) -> Scheme:
        return self.cv if self.cv != "auto" else "chromosome" if fills_chromosomes else "block"


KIND = Kind(
    name="predict",
    title="Prediction",
    question="What would a track be where it was not measured?",
    description="Fill a track's gaps from its neighbours and other tracks, with a tested method and a 90% interval.",
    params=Params,
    order=3,
    have=Have.ONE_TRACK,
)
