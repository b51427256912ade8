"""A prediction's main numbers, as report.json holds them."""

from analysis.methods.regression.summary import Summary


class PredictionSummary(Summary):
    predicted: int
    """At how many sites."""
    obstacle: str | None
    """Why there are none."""
    extrapolated: int
    coverage: float
    """The share of held-out values within their interval."""
