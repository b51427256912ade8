"""The flanks and bins that suit some sites."""

import math

import numpy as np
import polars as pl

from analysis.kinds.profile import Params
from analysis.methods.params import Anchor
from analysis.methods.profiles import Bins, are_turned, cores_of
from analysis.stats.rounding import one_two_five
from analysis.text import words
from attributes.errors import InputError, counted

USUAL_FLANK = 3_000
USUAL_BINS = 120
MOST_BINS = 10_000


def choose_bins(params: Params, sites: pl.DataFrame, anchor: Anchor, notes: list[str]) -> Bins:
    if params.anchor == "auto" and anchor != "summit" and sites["summit"].count():
        notes.append("Only some of the sites have a summit, so none is lined up at it. Profile them apart for that.")
    typical = float(np.median((sites["end"] - sites["start"]).to_numpy()))
    wanted = typical * {"center": 1, "summit": 1, "scale": 0.2}.get(anchor, 0)
    usual = next(one_two_five(max(USUAL_FLANK, wanted, 10 * (params.bin_size or 0)), (1, 2, 3, 5)))
    given = [params.flank if side is None else side for side in (params.upstream, params.downstream)]
    upstream, downstream = (usual if side is None else side for side in given)
    body = (params.scaled_length or upstream + downstream or 2 * usual) if anchor == "scale" else 0
    if not (width := upstream + downstream + body):
        raise InputError("flank: with no flank on either side there is nothing to draw. Give one, or choose scale.")
    size = params.bin_size or size_for(width, math.gcd(upstream, downstream, body))
    upstream, downstream, body = (-(-length // size) * size for length in (upstream, downstream, body))
    bins = Bins(anchor, upstream, downstream, size, body)
    if bins.width != width:
        notes.append(
            f"To hold whole bins of {words.bases(size)}, the flanks are {bins.upstream:,} bases upstream and "
            f"{bins.downstream:,} downstream" + (f", and the scaled length is {bins.body:,}." if body else ".")
        )
    if bins.count > MOST_BINS:
        raise InputError(
            f"bin_size: {words.bases(width)} in bins of {counted(size, 'base')} are {bins.count:,} bins, and the limit "
            f"is {MOST_BINS:,}. Choose a bin size of {next(one_two_five(width / MOST_BINS)):,} or more, or a shorter "
            "flank."
        )
    return bins


def size_for(width: int, common: int) -> int:
    """A bin size near the usual one; if there is one, a size that divides `common` and so all the lengths."""
    ideal = width / USUAL_BINS
    sizes = [step * 10**power for power in range(12) for step in (1, 2, 5, 25)]
    near = [size for size in sizes if ideal / 2 <= size <= 2 * ideal] or [1]
    return min(near, key=lambda size: (common % size != 0, abs(math.log(size / ideal))))


def windows_of(sites: pl.DataFrame, bins: Bins) -> pl.DataFrame:
    """chrom, start and end of what each site's row shows, which may reach past its chromosome."""
    (lows, highs), turned = cores_of(sites, bins.anchor), are_turned(sites)
    left, right = np.where(turned, bins.downstream, bins.upstream), np.where(turned, bins.upstream, bins.downstream)
    return pl.DataFrame({"chrom": sites["chrom"], "start": lows - left, "end": highs + right})
