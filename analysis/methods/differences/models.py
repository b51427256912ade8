"""What the models of counts and of levels share."""

from typing import NamedTuple

from analysis.methods.differences.design import Design
from analysis.stats import moderation
from analysis.stats.moderation import Prior
from analysis.stats.site_fits import Fits
from attributes.track import Floats


class Tests(NamedTuple):
    """One number for each site; NaN where it could not be tested."""

    effect: Floats
    p: Floats


def prior_of(design: Design, fits: Fits, covariates: list[Floats]) -> Prior:
    has_replicates = design.freedom > 0 and fits.freedom.any()
    return (moderation.from_replicates if has_replicates else moderation.from_one_pair)(fits, covariates)
