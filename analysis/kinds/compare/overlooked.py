"""A column of the sample sheet by which the samples differ, although the model does not allow for it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from analysis.kinds.compare.groups import Groups
from analysis.kinds.compare.replicates import allowing_for, categories, names_pairs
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
    is_subject: bool
    """Whether it pairs the samples, or cannot be a covariate because each of its values is of one group only."""

    @property
    def sentence(self) -> str:
        found = f"The samples also differ by {self.field.replace('_', ' ')}, which explains {self.share:.0%} of what is"
        if self.is_subject:
            return f"{found} taken for noise. If it names donors or cell lines, give it as subject."
        return f"{found} taken for noise. Add it to covariates, or it may hide differences or make them up."


def overlooked(groups: Groups, design: Design, products: Floats) -> Overlooked | None:
    """The column that explains most, if any does far more than chance. `products` are those of `Likeness`."""
    means = design.members / design.members.sum(0)
    products = means.T @ products @ means

    def left_by(model: Design) -> Floats:
        """The matrix that turns the replicates' values into the model's residuals."""
        return np.eye(len(products)) - model.matrix @ np.linalg.pinv(model.matrix, 1e-10)

    usual, found = left_by(design), []
    for field in fields_of(groups.tracks[0]):
        values = [fields_of(track).get(field, "") for track in groups.tracks]
        after = left_by(wider := allowing_for(design, *categories(values)))
        # A column fits a replicate that it singles out exactly, and gets no credit for whatever is odd about that one.
        alone = (np.diag(after) < ROUNDING) & (np.diag(usual) > ROUNDING)
        before = left_by(replace(design, covariates=np.column_stack([design.covariates, np.diag(alone)[:, alone]])))
        noise, rest = (float(np.trace(left @ products)) for left in (before, after))
        kept, used = round(np.trace(after)), round(np.trace(before - after))
        if all(values) and used and (noise - rest) * kept > LEAST_RATIO * max(rest, ROUNDING) * used:
            found.append(Overlooked(1 - rest / noise, field, names_pairs(values, groups) or not wider.is_estimable))
    return max(found, default=None)
