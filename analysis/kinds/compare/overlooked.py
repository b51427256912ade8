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

    def left_by(model: Design) -> tuple[float, int]:
        """The variance that a model leaves, and its degrees of freedom."""
        rest = np.eye(len(products)) - model.matrix @ np.linalg.pinv(model.matrix, 1e-10)
        return float(np.trace(rest @ products)), round(np.trace(rest))

    (noise, freedom), found = left_by(design), []
    for field in fields_of(groups.tracks[0]):
        values = [fields_of(track).get(field, "") for track in groups.tracks]
        columns, numbers = categories(values)
        # A value that only one replicate has would explain whatever is odd about that replicate.
        if not all(values) or np.count_nonzero(design.pooled(columns.T), axis=1).min() < 2:
            continue
        wider = allowing_for(design, columns, numbers)
        rest, kept = left_by(wider)
        if 0 < kept < freedom and (noise - rest) * kept > LEAST_RATIO * max(rest, 1e-12) * (freedom - kept):
            found.append(Overlooked(1 - rest / noise, field, not wider.is_estimable))
    return max(found, default=None)
