"""A prediction's main numbers, as report.json holds them."""

from analysis.methods.regression.summary import Summary


class PredictionSummary(Summary):
    predicted: int
    """At how many sites."""
    r2_neighbours: float | None
    """Of the mean of four neighbours, unless they were left out. Results of 0.2.0 and earlier lack it."""
    obstacle: str | None
    """Why there are none."""
    extrapolated: int
    coverage: float
    """The share of held-out values within their interval."""
