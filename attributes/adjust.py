"""The read options that apply to an attribute once it is read, and so also to a stored one."""

from dataclasses import replace

import numpy as np

from attributes import zoom
from attributes.attribute import Attribute
from attributes.errors import InputError, counted
from attributes.meaning import CHOSEN, NO_READS, by_values, chosen
from attributes.options import ReadOptions


def with_options(attribute: Attribute, options: ReadOptions) -> Attribute:
    if options.measure and attribute.kind != "sequence":
        raise InputError(f"{attribute.name} is not DNA, so it has no measure. Remove that option.")
    if options.gaps == "zero" and attribute.kind in ("states", "sequence"):
        raise InputError(f"{attribute.name} holds {attribute.kind}, where a gap cannot be zero. Remove that option.")
    attribute = replace(
        with_type(with_gaps(attribute, options), options),
        measure=options.measure or attribute.measure,
        sample=options.sample or attribute.sample,
        fields=attribute.fields | options.fields,
    )
    if options.average and options.average > 1:
        from attributes.transforms import averaged

        return averaged(attribute, options.average)
    return attribute


def with_gaps(attribute: Attribute, options: ReadOptions) -> Attribute:
    if options.gaps in (None, attribute.gaps):
        return replace(attribute, gaps_reason=CHOSEN) if options.gaps and attribute.peaks else attribute
    meaning = attribute.meaning
    if attribute.type not in (None, "counts") and meaning.origin == "values":
        meaning = by_values(attribute.track, zero_gaps=options.gaps == "zero", is_table=False)
    return replace(attribute, gaps=options.gaps or attribute.gaps, gaps_reason=CHOSEN, meaning=meaning)


def with_type(attribute: Attribute, options: ReadOptions) -> Attribute:
    if (options.type or options.unit) and attribute.kind != "signal":
        raise InputError(f"{attribute.name} has no numbers, so it has no type or unit. Remove that option.")
    wanted = options.type or attribute.meaning.type
    if wanted != attribute.meaning.type or options.unit not in (None, attribute.meaning.unit):
        rows = attribute.track
        if wanted == "counts" and attribute.table is not None:  # Where rows overlap, the track has their mean.
            rows = rows._replace(values=attribute.regions()["value"].to_numpy())
        meaning = chosen(wanted, options.unit, rows, attribute.name)
        attribute = replace(attribute, meaning=meaning, peaks=attribute.peaks and wanted != "methylation")
        are_gaps_chosen = options.gaps or attribute.gaps_reason == CHOSEN
        if wanted == "methylation" and attribute.gaps == "zero" and not are_gaps_chosen:
            attribute = replace(attribute, gaps="missing", gaps_reason="a site without reads was not measured")
    return without_placeholders(attribute) if attribute.type == "methylation" else attribute


def without_placeholders(attribute: Attribute) -> Attribute:
    """A methylome in which -1 is missing."""
    if attribute.site_reads or zoom.lowest(attribute) > NO_READS:
        return attribute
    if not (unread := attribute.track.values == NO_READS).any():
        return attribute
    track = attribute.track._replace(values=np.where(unread, np.nan, attribute.track.values))
    remark = f"{counted(int(unread.sum()), 'site')} with the value -1 have no reads, and count as missing."
    return replace(attribute, track=track, remarks=(*attribute.remarks, remark))
