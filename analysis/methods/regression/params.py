"""A regression's options."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from analysis.engine.params import Bases, Basic, Input, Named, require_bins_or_regions
from analysis.methods.correlation.params import WindowParams
from analysis.stats.schemes import Scheme

Method = Literal["linear", "ridge", "lasso", "svr", "trees"]
METHODS: tuple[Method, ...] = get_args(Method)
BASELINES = ("mean", "best_feature")
LINEAR = ("linear", "ridge", "lasso")
LABELS = {
    "linear": "least squares",
    "ridge": "ridge regression",
    "lasso": "the lasso",
    "svr": "support vector regression",
    "trees": "boosted trees",
    "mean": "the mean",
    "best_feature": "the best single feature",
}
NAMES = {method: label.removeprefix("the ").capitalize() for method, label in LABELS.items()}
"""As headings."""
METHOD_NAMES = Named(NAMES)
HELD_OUT = {"chromosome": "Whole chromosomes", "block": "Blocks of a chromosome", "random": "Random rows"}


class RegressionParams(WindowParams):
    target: Annotated[str, Input("values")] = Field(title="Target", description="The track to predict.")
    features: Annotated[list[str], Input("features")] = Field(
        min_length=1,
        max_length=500,
        title="Features",
        description="The tracks to predict it from: signals, regions, states or DNA.",
    )
    methods: Annotated[list[Method], Basic, METHOD_NAMES] = Field(
        list(METHODS),
        min_length=1,
        max_length=20,
        title="Methods",
        description="Least squares (linear), ridge, lasso, support vector regression (svr) and boosted trees.",
    )
    bin_size: Annotated[Bases | None, Basic] = Field(
        None, description="Use means over bins of this many bases. Default: the target's rows, or bins that suit them."
    )
    regions: Annotated[str | None, Input("regions")] = Field(None, description="Use means over these regions.")
    cv: Annotated[Scheme, Named(HELD_OUT)] = Field(
        "chromosome",
        title="What to hold out for testing",
        description="Blocks stand in where there are fewer than three chromosomes. Random rows are optimistic: their "
        "neighbours stay in training.",
    )
    # At most 50, because linear_folds gives each fold a bit of one whole number.
    folds: int = Field(
        10,
        ge=2,
        le=50,
        title="Rounds of testing",
        description="The most rounds of cross-validation. Each holds out another part of the data.",
    )
    scope: Annotated[
        Literal["genome", "chromosome"],
        Named({"genome": "One for the genome", "chromosome": "One for each chromosome"}),
    ] = Field("genome", title="Models", description="Fit one model, or one per chromosome.")
    region_features: Annotated[
        list[Literal["chrom", "position", "size"]],
        Named({"chrom": "Chromosome", "position": "Position", "size": "Size"}),
    ] = Field(
        [],
        max_length=20,
        title="Also predict from",
        description="Each bin's or region's own chromosome, position or size.",
    )

    @model_validator(mode="after")
    def check_model(self) -> Self:
        require_bins_or_regions(self.bin_size, self.regions)
        if set(self.features) == {self.target}:
            raise ValueError("features: that is the target itself. Choose other tracks to predict it from")
        if self.scope == "chromosome" and "chrom" in self.region_features:
            raise ValueError("region_features: with one model per chromosome, chrom never varies; leave it out")
        return self

    def scheme(self, fills_chromosomes: bool) -> Scheme:
        """What to hold out, if the data allow it."""
        return self.cv

    @property
    def chosen_methods(self) -> list[str]:
        """Each once, simplest first, so that the simplest wins a tie."""
        return [method for method in METHODS if method in self.methods]
