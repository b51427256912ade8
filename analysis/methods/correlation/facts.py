"""What is known of a pair as a whole. correlate's table `pairs` declares what each key means."""

from typing import Literal, TypedDict

Scale = Literal["ratio", "points", "standard"]
"""How levels are compared: as a log2 ratio, in percentage points of methylation, or in standard deviations."""


class PairFacts(TypedDict, total=False):
    """A pair's row in `pairs`."""

    a: str
    b: str
    r: float
    """Undefined if there is a `problem`."""
    n: int
    bases: int
    ci_low: float | None
    ci_high: float | None
    p_shift: float
    p_floor: float
    r_min: float | None
    r_max: float | None
    r_without_loci: float | None
    recommended_size: int | None
    tested: int | None
    regions: int | None
    loci: int | None
    problem: str | None
    # Only where levels were compared:
    differences: int | None
    difference_scale: Scale | None
    enrichment_ratio: float | None
    # Only for two sets of peaks:
    shared_bases: int
    share_of_a: float
    share_of_b: float
    jaccard: float
    enrichment: float
    # Only if r was checked:
    verdict: str
