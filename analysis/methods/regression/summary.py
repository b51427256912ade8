"""A regression's main numbers, as report.json holds them."""

from typing import Literal, NotRequired, TypedDict

from analysis.stats.schemes import Scheme


class Leader(TypedDict):
    feature: str
    direction: Literal["higher", "lower", "mixed"]
    """What the target is where the feature is higher, with the other features held still."""
    reversed: bool
    """Whether on its own it correlates with the target the other way."""


class Summary(TypedDict):
    target: str
    unit: Literal["bin", "region", "row"]
    """What the sites are."""
    bin_size: int | None
    n: int
    columns: int
    methods: list[str]
    cv: Scheme
    folds: int
    best_method: str
    """By held-out RSS. The scores, the top feature and the windows are this method's."""
    best_method_by_r: str
    r: float | None
    r2: float
    r2_within: NotRequired[float]
    """With a model for each chromosome, `r2` counts their levels as explained. This does not."""
    rss: float
    beats_mean: bool
    best_feature: str
    """The column that correlates best with the target."""
    top_feature: str | None
    """The one of highest importance, if there are several and it has any."""
    leaders: list[Leader]
    """The features that matter, the most important first. Results of 0.2.0 and earlier lack it."""
    alike: list[str]
    """Features that rival the first leader, but share their importance. Results of 0.3.0 and earlier lack these two."""
    deciding: int | None
    """How many data points hold half of the target's variance, if they are only a few."""
    svr: Literal["exact", "approximate"] | None
    warnings: list[str]
    regions: int
    recommended_size: int | None
    tested: int
    """How many windows could be tested."""
    regions_low: int
    """Of the regions, those where the fit is poor."""
