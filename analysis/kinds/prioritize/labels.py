"""Which candidates are known to be positive or negative: from a column, or from two sets of regions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.kinds.prioritize import REST, Params
from analysis.methods.verdicts import ALL_ALIKE, UNTESTED_WORDS, WORDS, plain_words, verdict_column
from analysis.text import words
from attributes.attribute import PLACE
from attributes.errors import InputError, counted, listed, shown
from attributes.intervals import rows_overlapping
from attributes.track import Floats, Ints

LEAST_LABELS = 10
LEAST_PER_CLASS = 3
SURELY_MISSED = 15
"""A chromosome without a positive was not examined, if at the others' rate it would have this many."""


@dataclass(frozen=True)
class Labels:
    values: Floats
    """For each candidate 1, 0, or NaN if it is untested."""
    places: pl.DataFrame
    source: str
    """Where they are from, as in "labels from ..."."""
    score: Floats | None = None
    """Of each candidate."""
    validated: pl.DataFrame | None = None
    refuted: pl.DataFrame | None = None
    """The regions whose overlap gave them, if any did."""

    @cached_property
    def known(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def stand_ins(self) -> Ints:
        """For each labelled row: itself, or an earlier row with the same label that it overlaps.

        One assay labels every peak that covers its site. A model that had seen one of them would have seen them all.
        Of rows at one place, as a peak's summits are, the highest score comes first. To choose so among all that
        overlap would raise the scores of the commoner label, whose rows overlap more often.
        """
        found = np.empty(len(self.values), np.int64)
        last: dict[tuple[str, float], tuple[int, int]] = {}
        labelled = self.places[self.known].with_columns(row=self.known, label=self.values[self.known])
        if self.score is not None:
            labelled = labelled.sort(pl.struct(PLACE).rle_id(), -pl.Series(self.score[self.known]), "row")
        for chrom, start, end, row, label in labelled.iter_rows():
            if start >= last.get((chrom, label), (0, 0))[0]:
                last[chrom, label] = end, row
            found[row] = last[chrom, label][1]
        return found[self.known]

    @cached_property
    def counted(self) -> Ints:
        """The rows that models learn from and are judged on."""
        return np.unique(self.stand_ins)

    @property
    def y(self) -> np.ndarray:
        return self.values[self.counted] == 1


def read_labels(params: Params, inputs: Inputs, rows: pl.DataFrame, notes: list[str]) -> Labels:
    places = rows.select(PLACE)
    if params.label and not params.validated:
        regions = inputs.one(params.regions)
        column = regions.column(params.label).name
        labels = Labels(from_column(rows, column, regions.name), places, f"the column {shown(column)}")
    else:
        validated, refuted = label_sets(params, inputs)
        values = from_sets(places, validated, refuted, notes)
        others = f"overlap with {refuted.name}" if refuted else "all other candidates"
        source = f"overlap with {validated.name} (positive) and {others} (negative)"
        labels = Labels(values, places, source, None, validated.rows, refuted.rows if refuted else None)
    if repeats := len(labels.known) - len(labels.counted):
        notes.append(
            f"{counted(repeats, 'labelled region')} overlapping another with the same label did not count again in "
            "training and evaluation. Of rows at one place, the one with the highest score counted."
        )
    require_enough(labels, bool(params.chromosomes or params.include or params.exclude))
    return labels


class LabelSet(NamedTuple):
    name: str
    rows: pl.DataFrame


def label_sets(params: Params, inputs: Inputs) -> tuple[LabelSet, LabelSet | None]:
    """The confirmed regions, and the refuted ones or None for all others."""
    validated, refuted = inputs.many(params.validated)[0], inputs.optional(params.refuted)
    for field, regions in (("validated", None if params.label else validated), ("refuted", refuted)):
        if regions and (column := verdict_column(regions)):
            raise InputError(
                f"{field}: {regions.name} says yes and no in its column {shown(column)}, so its rows cannot all have "
                f"one label. Give it as validated, and name that column as label. {ALL_ALIKE}"
            )
    negatives = [LabelSet(refuted.name, refuted.regions().select(PLACE))] if refuted else []
    positives = LabelSet(validated.name, validated.regions().select(PLACE))
    if params.label:
        rows = validated.regions(every=True)
        said = from_column(rows, validated.column(params.label).name, validated.name)
        positives = LabelSet(f"the confirmed rows of {validated.name}", rows.filter(said == 1).select(PLACE))
        if params.refuted != REST:
            negatives.append(LabelSet(f"the refuted rows of {validated.name}", rows.filter(said == 0).select(PLACE)))
    if not negatives:
        return positives, None
    names, frames = zip(*negatives, strict=True)
    return positives, LabelSet(" or ".join(names), pl.concat(frames))


def from_column(rows: pl.DataFrame, column: str, source: str) -> Floats:
    cells = rows[column].cast(pl.String).fill_null("")
    plain = plain_words(cells)
    if (unknown := ~plain.is_in([*WORDS, *UNTESTED_WORDS])).any():
        found = [shown(word, 30) for word in cells.filter(unknown).unique(maintain_order=True).head(1000)]
        raise InputError(
            f"{source}: the column {shown(column)} has the unknown label {listed(found, 3)}, first at "
            f"{words.position(*rows.select(PLACE).filter(unknown).row(0))}. Write 1/0, yes/no or true/false, and "
            "leave the cell empty where a region is untested."
        )
    return plain.replace_strict(WORDS, default=np.nan, return_dtype=pl.Float64).to_numpy()


def from_sets(places: pl.DataFrame, validated: LabelSet, refuted: LabelSet | None, notes: list[str]) -> Floats:
    positive, is_validated = matches(places, validated, "validated", notes)
    if refuted is None:
        notes.append(
            f"With refuted={REST}, a label says only whether a candidate overlaps {validated.name}. If those are "
            "another factor's peaks, this measures co-binding, not validation."
        )
        return np.where(unexamined(places, positive, validated.name, notes), np.nan, positive)
    negative, is_refuted = matches(places, refuted, "refuted", notes)
    # A candidate that one set lists exactly keeps that label, whatever its neighbours are.
    positive, negative = positive & (is_validated | ~is_refuted), negative & (is_refuted | ~is_validated)
    if both := int((positive & negative).sum()):
        if not (positive ^ negative).any():
            raise InputError(
                f"Every candidate that overlaps {validated.name} or {refuted.name} overlaps both, so none has a "
                "label. Give different regions as validated and refuted."
            )
        notes.append(f"{counted(both, 'candidate')} overlapping both sets of labels counted as untested.")
    return np.where(positive ^ negative, positive, np.nan)


def unexamined(places: pl.DataFrame, positive: np.ndarray, name: str, notes: list[str]) -> np.ndarray:
    """The candidates on chromosomes without a positive, where chance cannot explain that."""
    chroms = places["chrom"]
    bare = ~chroms.is_in(chroms.filter(positive).unique().to_list()).to_numpy()
    largest = chroms.filter(bare).unique_counts().to_numpy().max(initial=0)
    if largest * positive[~bare].mean() < SURELY_MISSED:
        return np.zeros(len(bare), bool)
    notes.append(
        f"{name} confirms nothing on {listed(chroms.filter(bare).unique(maintain_order=True).to_list(), 3)}, so the "
        f"{counted(int(bare.sum()), 'candidate')} there counted as untested."
    )
    return bare


def matches(places: pl.DataFrame, labels: LabelSet, field: str, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Which candidates overlap a set of labels, and which are one of its rows."""
    rows = labels.rows
    if rows.is_empty():
        raise InputError(f"label: both classes are needed, but there are none of {labels.name}.")
    touched = rows_overlapping(places, rows)
    if not touched.any():
        raise InputError(
            f"{field}: no region of {labels.name} overlaps a candidate. They lie on "
            f"{listed(rows['chrom'].unique(maintain_order=True).to_list(), 3)}, "
            f"and the candidates in use on {listed(places['chrom'].unique(maintain_order=True).to_list(), 3)}. Check "
            "that both are on one assembly."
        )
    if lost := int((~rows_overlapping(rows, places)).sum()):
        notes.append(f"{lost:,} of the {rows.height:,} regions of {labels.name} overlap no candidate in use.")
    exact = places.join(rows.unique().with_columns(exact=True), list(PLACE), "left", maintain_order="left")
    return touched, exact["exact"].fill_null(False).to_numpy()


def require_enough(labels: Labels, restricted: bool) -> None:
    positives, negatives = int(labels.y.sum()), int((~labels.y).sum())
    where = " on the chromosomes and bases in use" if restricted else ""
    if not positives + negatives:
        raise InputError(f"No candidate{where} has a label in {labels.source}. Fill in 1/0, yes/no or true/false.")
    if not (positives and negatives):
        has, lacks = ("positive", "negative") if positives else ("negative", "positive")
        raise InputError(
            f"There is one class only: all {positives + negatives:,} labels{where} are {has}. A model needs {lacks} "
            f"ones too, at least {LEAST_PER_CLASS}; an empty cell means untested, not negative."
        )
    if positives + negatives < LEAST_LABELS or min(positives, negatives) < LEAST_PER_CLASS:
        once = ", counting overlapping ones once" if len(labels.known) > len(labels.counted) else ""
        raise InputError(
            f"There are too few labels{where}: {positives:,} positive and {negatives:,} negative{once}. Test more "
            f"regions: it takes at least {LEAST_LABELS} labels, with {LEAST_PER_CLASS} of each class."
        )
