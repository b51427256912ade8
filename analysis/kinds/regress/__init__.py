"""Predict one track from others, and find where the prediction fails (Halachev)."""

from analysis.engine.kind import Have, Kind
from analysis.methods.regression.params import RegressionParams

KIND = Kind(
    name="regress",
    title="Regression",
    question="Can one track be predicted from others?",
    description="Predict a track from others on held-out chromosomes, rank the features, and find where it fails.",
    params=RegressionParams,
    order=2,
    have=Have.TRACKS,
)
