"""What a form can refuse before a job starts."""

from collections.abc import Mapping

from analysis.kinds.compare import Params
from analysis.kinds.compare.groups import groups_of
from analysis.kinds.compare.replicates import replicates_of
from attributes.attribute import Attribute


def check(params: Params, tracks: Mapping[str, Attribute]) -> None:
    """That the groups, subjects and covariates fit the tracks, which here have their names and fields but no rows."""
    replicates_of(groups_of([tracks[reference] for reference in params.tracks], params), params)
