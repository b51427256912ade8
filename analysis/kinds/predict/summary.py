"""A prediction's main numbers, as report.json holds them."""

from typing import Literal

from analysis.methods.regression.summary import Summary

Doubt = Literal["other chromosomes", "sparser", "extreme", "beyond", "unseen"]


class PredictionSummary(Summary):
    """Its `r2` is the one to expect in the gaps, unless there are none or the neighbours were left out.

    Where it is not known, it is NaN, which is stored as null.
    """

    r2_range: list[float] | None
    """Where the real R² of the gaps lies with a chance of 90%. Earlier results lack it, and the next."""
    r2_held_out: float
    """Over all measured sites, as in the table of methods."""
    predicted: int
    """At how many sites."""
    r2_neighbours: float | None
    """Of the mean of four neighbours, if `r2` has a range. Results of 0.2.0 and earlier lack it."""
    doubt: Doubt | None
    """Why no held-out score can be taken to apply to the gaps, if so. Earlier results lack it."""
    obstacle: str | None
    """Why there are none."""
    extrapolated: int
    coverage: float
    """The share of held-out values within their interval."""
