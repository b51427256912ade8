"""Fill in a track where it was not measured (Halachev)."""

from analysis.engine.kind import Kind
from analysis.methods.regression.params import RegressionParams

KIND = Kind(
    name="predict",
    title="Prediction",
    question="What would a track be where it was not measured?",
    description="Fill a track's gaps from other tracks, with the best held-out method and a 90% interval.",
    params=RegressionParams,
    order=3,
)
