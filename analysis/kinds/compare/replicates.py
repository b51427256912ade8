"""From the sheet's subjects and covariates to the design: what counts as a replicate, and what is allowed for."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.kinds.compare import Params
from analysis.kinds.compare.groups import Groups, column_of
from analysis.methods.differences.design import Design
from attributes.errors import InputError, listed, shown
from attributes.formats.cells import as_numbers
from attributes.sample_sheet import NO_VALUE_IN_ROLES
from attributes.track import Floats, Ints

NUMBER = re.compile(r"[-+]?(\d[\d,]{0,16}(\.\d+)?|\.\d+)(e[-+]?\d\d?)?", re.A)
LANE = re.compile(r"(?<=\d)[_.-]L00[1-8](?![^_.-])", re.A)
"""As in Illumina's KO_S1_L001. Without the number before it, L001 may well be a patient."""


@dataclass(frozen=True)
class Replicates:
    design: Design
    names: list[str]
    """Of each replicate: its first sample's."""
    is_paired: bool
    measured: list[str]
    """The covariates that were taken as numbers, and not as categories."""


def replicates_of(groups: Groups, params: Params) -> Replicates:
    names = [track.name for track in groups.tracks]
    subjects = complete(groups, params.subject, "subject") if params.subject else libraries(names)
    keys = list(zip(subjects, groups.in_first, strict=True))
    units = list(dict.fromkeys(keys))
    members = np.array([[key == unit for unit in units] for key in keys], float)
    design = replace(Design.plain([first for _, first in units]), members=members)
    is_paired = bool(params.subject) and are_paired(units)
    if is_paired:
        design = allowing_for(design, *categories(subjects))
    measured = []
    for column in dict.fromkeys(params.covariates or ()):
        values = complete(groups, column, "covariates")
        if (
            not names_pairs(values, groups)
            and (numbers := measurements_in(values, column, members.argmax(0))) is not None
        ):
            slope = (numbers[:, None] - numbers.mean()) / numbers.std()
            design = allowing_for(design, slope, np.zeros(len(values), np.int64))
            measured.append(column)
        else:
            design = allowing_for(design, *categories(values))
        if not design.is_estimable:
            are_numbered = column not in measured and len(set(values)) > 2 and all(map(NUMBER.fullmatch, values))
            raise InputError(
                f"covariates: {column} is confounded with the groups. It tells {' from '.join(groups.names)} by "
                "itself, or with the covariates before it, so their effects cannot be told apart. Leave it out; if it "
                "names donors or cell lines, give it as subject."
                + " Its numbers were taken for names. If they are amounts, give them in a finer unit."
                * are_numbered
            )
        if not design.freedom:
            raise InputError(f"covariates: with {column}, no replicate is left to show the noise. Leave it out.")
    return Replicates(design, [names[keys.index(unit)] for unit in units], is_paired, measured)


def libraries(names: list[str]) -> list[str]:
    """The lanes of one library differ only by chance, so as replicates they would make any difference seem sure."""
    return [LANE.sub("", name) for name in names]


def are_paired(units: list[tuple[str, bool]]) -> bool:
    """Whether replicates, each a subject in a group, are compared within their subjects.

    With few pairs among many single subjects, pairing would throw the single ones away. Not pairing is cautious.
    """
    in_both = sum(count == 2 for count in Counter(subject for subject, _ in units).values())
    return in_both > 1 and 4 * in_both >= len(units)


def names_pairs(values: list[str], groups: Groups) -> bool:
    """Whether a column looks like patients, most of whom gave one sample to each group."""
    units = list(zip(values, groups.in_first, strict=True))
    return len(set(units)) == len(units) and are_paired(units)


def complete(groups: Groups, column: str, option: str) -> list[str]:
    """Each sample's value, without its letter case."""
    values = [value.casefold() for value in column_of(groups.tracks, column, option)]
    unknown = NO_VALUE_IN_ROLES if option == "subject" else ("",)
    if lacking := [track.name for track, value in zip(groups.tracks, values, strict=True) if value in unknown]:
        raise InputError(f"{option}: there is no {column} for {listed(lacking)}. Fill it in, or leave those out.")
    return values


def measurements_in(values: list[str], column: str, firsts: Ints) -> Floats | None:
    """Ages and doses are; numbers that only name batches are not: they count up by one, or all recur.

    `firsts` has one sample of each replicate, since a value does not recur by being in two lanes.
    """
    written = [value for value in values if NUMBER.fullmatch(value)]
    if 2 * len(written) <= len(values):
        return None
    try:
        numbers = as_numbers(pl.Series(column, written), "covariates").to_numpy()
    except InputError:
        raise InputError(f"covariates: the commas in {column} are unclear. Write its numbers as in 1234.5.") from None
    distinct, counts = np.unique(numbers[firsts] if len(numbers) == len(values) else numbers, return_counts=True)
    are_whole = (distinct == distinct.round()).all()
    if len(distinct) < 3 or (are_whole and (np.ptp(distinct) == len(distinct) - 1 or counts.min() > 1)):
        return None
    if words := [value for value in values if value not in written]:
        raise InputError(
            f"covariates: {column} holds numbers, and also {shown(words[0])}. Make that a number. If they are only "
            "names, put a letter before each."
        )
    return numbers


def categories(values: list[str]) -> tuple[Floats, np.ndarray]:
    """A column for each value, and each sample's number among them."""
    distinct, numbers = np.unique(values, return_inverse=True)
    return np.eye(len(distinct))[numbers], numbers


def allowing_for(design: Design, columns: Floats, strata: np.ndarray) -> Design:
    """With more covariates, given by sample. A replicate of several samples has their mean."""
    means = design.pooled(columns.T).T / design.members.sum(0)[:, None]
    both = np.column_stack([design.strata, strata[design.members.argmax(0)]])
    numbers = np.unique(both, axis=0, return_inverse=True)[1].ravel()
    return replace(design, covariates=np.column_stack([design.covariates, means]), strata=numbers)
