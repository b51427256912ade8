"""The options of any analysis that looks for places where two tracks stop agreeing."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.params import AnalysisParams, Bases, Basic


class WindowParams(AnalysisParams):
    """For any analysis that looks for places where two tracks stop agreeing."""

    window_sizes: Annotated[list[Bases] | None, Basic] = Field(
        None, max_length=20, description="In bases. Default: up to five sizes that suit the data."
    )
    overlap: float = Field(0.5, ge=0, le=0.95, description="Share of a window that the next one repeats.")
    select: Literal["fdr", "z", "quantile"] = Field(
        "fdr", description="The rule that picks deviating windows. Only fdr is a test; z and quantile always pick some."
    )
    cutoff: float | None = Field(
        None,
        gt=0,
        description="For fdr, the largest q (default 0.05); for z, the score (2); for quantile, each tail (0.025).",
    )
    coarse: bool = Field(
        False, description="Test windows on their values only, and not also on their fine detail. It finds less."
    )

    @model_validator(mode="after")
    def check_windows(self) -> Self:
        if self.select != "z" and self.threshold >= 0.5:
            raise ValueError(f"cutoff: with select={self.select} it is a share below 0.5, such as 0.05")
        if self.window_sizes and min(self.window_sizes) * (1 - self.overlap) < 1 - 1e-9:
            raise ValueError("window_sizes: windows must start at least one base apart; choose larger ones")
        return self

    @property
    def threshold(self) -> float:
        return self.cutoff or {"fdr": 0.05, "z": 2.0, "quantile": 0.025}[self.select]
