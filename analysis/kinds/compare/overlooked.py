"""A column of the sample sheet by which the samples differ, although the model does not allow for it."""

from typing import NamedTuple

import numpy as np

from analysis.kinds.compare.groups import Groups
from analysis.kinds.compare.replicates import allowing_for, categories
from analysis.methods.differences.design import Design
from analysis.methods.sample_groups import fields_of
from attributes.track import Floats

LEAST_RATIO = 3.0
"""Of the variance that a column explains to that which it leaves, each per degree of freedom. By chance it is 1."""
ROUNDING = 1e-9


class Overlooked(NamedTuple):
    share: float
    """Of the variance that the model leaves, over all sites."""
    field: str
    is_nested: bool
    """Whether each of its values is of one group only, so that it cannot be a covariate."""

    @property
    def sentence(self) -> str:
        found = f"The samples also differ by {self.field.replace('_', ' ')}, which explains {self.share:.0%} of what is"
        if self.is_nested:
            return f"{found} taken for noise. If it names donors or cell lines, give it as subject."
        return f"{found} taken for noise. Add it to covariates, or it may hide differences or make them up."


def overlooked(groups: Groups, design: Design, products: Floats) -> Overlooked | None:
    """The column that explains most, if any does far more than chance. `products` are those of `Likeness`."""
    means = design.members / design.members.sum(0)
    products = means.T @ products @ means

    def left_by(model: Design) -> Floats:
        """The matrix that turns the replicates' values into the model's residuals."""
        return np.eye(len(products)) - model.matrix @ np.linalg.pinv(model.matrix, 1e-10)

    before, found = left_by(design), []
    noise = float(np.trace(before @ products))
    for field in fields_of(groups.tracks[0]):
        values = [fields_of(track).get(field, "") for track in groups.tracks]
        after = left_by(wider := allowing_for(design, *categories(values)))
        # A column that singles out a replicate, and so fits it exactly, would explain whatever is odd about it.
        if not all(values) or ((np.diag(after) < ROUNDING) & (np.diag(before) > ROUNDING)).any():
            continue
        rest, kept = float(np.trace(after @ products)), round(np.trace(after))
        used = design.freedom - kept
        if used and (noise - rest) * kept > LEAST_RATIO * max(rest, ROUNDING) * used:
            found.append(Overlooked(1 - rest / noise, field, not wider.is_estimable))
    return max(found, default=None)
