"""Features that are the regions themselves, or that they were taken from, and so would tell nothing but that."""

from analysis.kinds.characterize.features import Source
from attributes import intervals
from attributes.attribute import Attribute
from attributes.errors import listed
from attributes.layout import Block
from attributes.track import Track

NEARLY_ALL = 0.95


def without_copies(sources: list[Source], own: list[Attribute], axis: Block, notes: list[str]) -> list[Source]:
    """The sources that are none of `own`: the regions, and any background. They may have been saved another way."""
    sets, counts = [axis.covered(one) for one in own], [one.track.rows for one in own]
    # A look at one chromosome rules out nearly all others.
    probes = [max(((chrom, one.on(chrom)) for chrom in one.spans), key=lambda part: part[1].rows) for one in own]
    probes = [(chrom, some_of(rows)) for chrom, rows in probes]
    kept, copies, parents = [], [], []
    for source in sources:
        track, is_copy = source.attribute, source.attribute in own
        is_like = source.family == "regions" or (source.family == "signal" and track.track.rows in counts)
        if (
            not is_copy
            and is_like
            and any(intervals.overlaps(*rows[:2], track.on(chrom)).mean() > 0.5 for chrom, rows in probes)
        ):
            theirs = axis.covered(track)
            is_copy = any(coincide(ours, theirs) for ours in sets)
            if not is_copy and len(own) == 1 and are_rows_of(sets[0], theirs):
                parents.append(track.name)
                continue
        if is_copy:
            copies.append(track.name)
        else:
            kept.append(source)
    if copies:
        what = "the regions themselves" + (" or the background" if len(own) > 1 else "")
        notes.append(f"Not tested, for being the same as {what}: {listed(copies)}.")
    if parents:
        notes.append(
            f"Not tested, since the regions seem to be taken from it: {listed(parents)}. To ask what sets them apart "
            "from the rest of it, give it as the background."
        )
    return kept


def some_of(rows: Track) -> Track:
    return rows.take(slice(None, None, rows.rows // 100 + 1))


def coincide(ours: Track, theirs: Track) -> bool:
    least = NEARLY_ALL * max(ours.bases, theirs.bases, 1)
    return min(ours.bases, theirs.bases) >= least and intervals.intersect(ours, theirs).bases >= least


def are_rows_of(ours: Track, theirs: Track) -> bool:
    if not theirs.rows:
        return False
    some = some_of(ours)
    same = theirs.take(theirs.starts.searchsorted(some.starts).clip(None, theirs.rows - 1))
    return bool(((same.starts == some.starts) & (same.ends == some.ends)).mean() >= NEARLY_ALL)
