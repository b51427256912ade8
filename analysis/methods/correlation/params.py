"""The options of any analysis that looks for places where two tracks stop agreeing."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from analysis.engine.params import AnalysisParams, Bases, Basic, Named


class WindowParams(AnalysisParams):
    """For any analysis that looks for places where two tracks stop agreeing."""

    window_sizes: Annotated[list[Bases] | None, Basic] = Field(
        None, max_length=20, description="In bases. Default: up to five sizes that suit the data."
    )
    overlap: float = Field(
        0.5, ge=0, le=0.95, title="Overlap of windows", description="Share of a window that the next one repeats."
    )
    select: Annotated[
        Literal["fdr", "z", "quantile"],
        Named(
            {
                "fdr": "By a test, at a false discovery rate",
                "z": "By distance from the mean (z)",
                "quantile": "The most extreme share (quantile)",
            }
        ),
    ] = Field(
        "fdr",
        title="How to pick unusual windows",
        description="Only the false discovery rate (fdr) is a test; the other two always pick some windows.",
    )
    cutoff: float | None = Field(
        None,
        gt=0,
        title="Cutoff for unusual windows",
        description="The false discovery rate to accept (default 0.05); for z, the standard deviations (2); for "
        "quantile, the share at each end (0.025).",
    )
    coarse: bool = Field(
        False,
        title="Ignore fine detail",
        description="Test windows on their values only, and not also on their fine detail. It finds less.",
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
