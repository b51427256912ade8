"""What is known of each observation, from regions or from a gene annotation."""

from itertools import product

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.work import Work
from analysis.kinds.segment import Params
from analysis.methods.series import Series
from analysis.methods.verdicts import ALL_ALIKE, verdict_column
from analysis.text import words
from attributes import intervals, kernels
from attributes.attribute import Attribute
from attributes.errors import InputError, counted, listed, shown
from attributes.features import select_feature
from attributes.track import Ints, Track

UNKNOWN, INACTIVE, ACTIVE = -1, 0, 1
GENE_MARGIN = 1_000
"""Bases around a gene's two ends that are not its interior."""
LEAST_OF_A_CLASS = 3


def labels_of(series: Series, params: Params, inputs: Inputs, work: Work) -> np.ndarray:
    labels = np.full(len(series), UNKNOWN, np.int8)
    positives, labelled, negatives = map(inputs.many, (params.positive, params.labelled, params.negative))
    for regions in positives + negatives:
        if column := verdict_column(regions):
            raise InputError(
                f"{regions.name} says yes and no in its column {shown(column)}, but here all its rows would get one "
                f"label. Save the active rows and the inactive ones as two files. {ALL_ALIKE}"
            )
    if genes := inputs.optional(params.genes):
        label_from_genes(labels, series, genes, params.assay == "transcription")
    active = within(series, positives)
    examined = np.full(len(series), params.all_labelled or not params.labelled)
    for regions in labelled:
        here = within(series, [regions])
        examined |= here
        # Otherwise a round whose answers were forgotten would count as wholly inactive.
        if len(labelled) > 1 and not (here & active).any():
            raise InputError(
                f"labelled: {regions.name} holds none of the positives. Add its active parts to positive; or if none "
                "of it is active, give it as negative."
            )
    if params.labelled:
        labels[examined] = INACTIVE
    labels[active & examined] = ACTIVE
    if outside := int((active & ~examined).sum()):
        work.notes.append(f"Positives outside the labelled regions are not used: {counted(outside, 'data point')}.")
    bare = [chrom for chrom in series.axis.chroms if not any(chrom in regions.spans for regions in positives)]
    if params.all_labelled and bare:
        work.notes.append(
            f"{listed([regions.name for regions in positives])} has no row on {listed(bare, 3)}, which labelled=all "
            "makes wholly inactive. If nothing was examined there, give the examined regions as labelled."
        )
    for positive, negative in product(positives, negatives):
        require_no_overlap(series, positive, negative)
    inactive = within(series, negatives)
    # A bin that is half in each, or holds a narrow region of each, says nothing.
    labels[inactive] = np.where((active & examined)[inactive], UNKNOWN, INACTIVE)
    if not params.trained:
        require_classes(labels, has_positives=bool(positives) or params.assay == "transcription")
    return labels


def rounds_of(series: Series, labels: np.ndarray, params: Params, inputs: Inputs) -> dict[str, np.ndarray]:
    """For each of several labelled sets, the observations known once it was examined. Other labels count as given."""
    examined = {regions.name: within(series, [regions]) for regions in inputs.many(params.labelled)}
    if len(examined) < 2:
        return {}
    so_far = np.logical_or.accumulate(list(examined.values()))
    return dict(zip(examined, (so_far | ~so_far[-1]) & (labels != UNKNOWN), strict=True))


def tally(labels: np.ndarray) -> Ints:
    """The numbers of inactive and of active labels."""
    return np.array([np.count_nonzero(labels == label) for label in (INACTIVE, ACTIVE)])


def inside(series: Series, regions: Track) -> np.ndarray:
    """The observations that lie at least half in the regions, or hold the middle of one."""
    filled = kernels.fill(regions, series.axis.extent, 0.0)
    found = kernels.means(filled, series.starts, series.ends) >= 0.5 - 1e-9
    middles = (regions.starts + regions.ends - 1) // 2
    holder = np.searchsorted(series.starts, middles, "right") - 1
    found[holder[(holder >= 0) & (series.ends[holder] > middles)]] = True
    return found


def within(series: Series, sets: list[Attribute]) -> np.ndarray:
    """The observations inside any of the sets, each of which must hold some."""
    found = np.zeros(len(series), bool)
    for regions in sets:
        found |= require_some(inside(series, series.axis.covered(regions)), series, regions)
    return found


def require_some(found: np.ndarray, series: Series, regions: Attribute) -> np.ndarray:
    if found.any():
        return found
    if not regions.spans.keys() & set(series.axis.chroms):
        raise InputError(
            f"{regions.name} misses the signal: it is on {listed(list(regions.spans), 3)}, and the signal in use on "
            f"{listed(series.axis.chroms, 3)}. Use labels on the same chromosomes."
        )
    raise InputError(
        f"{regions.name} misses the signal: none of its regions holds a data point. Check that both are on one "
        "assembly, and that include and exclude leave them."
    )


def merged(series: Series, starts: Ints, ends: Ints) -> Track:
    return intervals.intersect(intervals.union(starts, ends), series.axis.extent)


def label_from_genes(labels: np.ndarray, series: Series, genes: Attribute, transcription: bool) -> None:
    rows = genes.regions()
    _, starts, ends = series.axis.place(part_of(rows, "gene", genes))
    in_genes = require_some(inside(series, merged(series, starts, ends)), series, genes)
    if transcription:
        labels[in_genes] = INACTIVE
        labels[inside(series, merged(series, *series.axis.place(part_of(rows, "exon", genes))[1:]))] = ACTIVE
        return
    # Any gene's end may be a promoter, also where it lies inside another gene.
    tips = np.concatenate([starts, ends])
    labels[in_genes & ~inside(series, merged(series, tips - GENE_MARGIN, tips + GENE_MARGIN))] = INACTIVE


def part_of(rows: pl.DataFrame, feature: str, genes: Attribute) -> pl.DataFrame:
    try:
        return select_feature(rows, feature, genes.name)
    except InputError as error:
        raise InputError(
            f"genes: {error} Give the whole annotation, without the read option feature; or give exons as positive "
            "and genes as labelled."
        ) from None


def require_no_overlap(series: Series, positive: Attribute, negative: Attribute) -> None:
    both = intervals.intersect(series.axis.covered(positive), series.axis.covered(negative))
    if both.rows:
        first = words.position(*series.axis.frame(both.starts[:1], both.ends[:1]).row(0))
        raise InputError(
            f"The labels contradict each other: {positive.name} (positive) and {negative.name} (negative) overlap in "
            f"{counted(both.rows, 'place')}, first at {first}. Remove those places from one of them."
        )


def require_classes(labels: np.ndarray, *, has_positives: bool) -> None:
    inactive, active = tally(labels).tolist()
    found = f"{active:,} active and {inactive:,} inactive data points"
    if inactive < LEAST_OF_A_CLASS:
        problem = "one class only" if active and not inactive else "too little to learn from"
        raise InputError(f"The labels hold {problem}: {found}. Add regions that are known to be inactive.")
    if has_positives and active < LEAST_OF_A_CLASS:
        raise InputError(
            f"The labels hold {'too little to learn from' if active else 'one class only'}: {found}. Add positives "
            "inside the labelled regions, or give the inactive regions alone, as negative."
        )
