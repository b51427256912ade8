"""A regression's options."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from analysis.engine.params import Bases, Basic, Input
from analysis.methods.correlation.params import WindowParams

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


class RegressionParams(WindowParams):
    target: Annotated[str, Input("values")] = Field(description="The track to predict.")
    features: Annotated[list[str], Input("features")] = Field(
        min_length=1, max_length=500, description="What to predict it from: signals, regions, states or DNA."
    )
    methods: Annotated[list[Method], Basic] = Field(
        list(METHODS),
        min_length=1,
        max_length=20,
        description="Least squares (linear), ridge, lasso, support vector regression (svr) and boosted trees.",
    )
    bin_size: Annotated[Bases | None, Basic] = Field(
        None, description="Use means over bins of this many bases. Default: the target's rows, or bins that suit them."
    )
    regions: Annotated[str | None, Input("regions")] = Field(None, description="Use means over these regions.")
    cv: Literal["chromosome", "block", "random"] = Field(
        "chromosome",
        description="What a fold holds out. Blocks stand in where there are fewer than three chromosomes. "
        "Random rows are optimistic: their neighbours stay in training.",
    )
    # At most 50, because linear_folds gives each fold a bit of one whole number.
    folds: int = Field(10, ge=2, le=50, description="The most rounds of cross-validation.")
    scope: Literal["genome", "chromosome"] = Field("genome", description="Fit one model, or one per chromosome.")
    region_features: list[Literal["chrom", "position", "size"]] = Field(
        [], max_length=20, description="Also predict from each observation's chromosome, position or size."
    )

    @model_validator(mode="after")
    def check_model(self) -> Self:
        if self.bin_size and self.regions:
            raise ValueError("Choose either bin_size or regions, not both")
        if self.scope == "chromosome" and "chrom" in self.region_features:
            raise ValueError("region_features: with one model per chromosome, chrom never varies; leave it out")
        return self

    @property
    def chosen_methods(self) -> list[str]:
        """Each once, simplest first, so that the simplest wins a tie."""
        return [method for method in METHODS if method in self.methods]
