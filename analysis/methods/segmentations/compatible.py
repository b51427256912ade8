"""Whether segmentations can be combined: one state model, and one assembly."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.genome import BUILT_IN, Genome, built_in, spelling
from attributes.sorting import by_numbers
from attributes.track import Ints

NUMBERED = re.compile(r"([EU]?)0*(\d{1,4})(?:_(.+))?", re.S | re.A)
EXPECTED_ROWS = 30
"""A sample that should have had this many rows of some states, and has none, did not miss them by chance."""
SHORT_OF_END = 200
"""ChromHMM stops at a chromosome's last whole bin."""
TELLING_LENGTH = 1_000_000

SEPARATE_MODELS = (
    "in which one number means different states. Segment all samples with one model: give them to discover together, "
    "or apply one's model to the others. If they do share a model, set trust_labels."
)
Usage = Counter[str]
"""Rows by label."""


def in_order(labels: set[str]) -> list[str]:
    return sorted(labels, key=by_numbers)


def require_one_model(samples: dict[str, Usage]) -> None:
    """Refuse labels of different models. A sample may lack a rare state, so a mere difference proves nothing."""
    alike: dict[frozenset[str], tuple[str, Usage]] = {}
    for name, usage in samples.items():
        alike.setdefault(frozenset(usage), (name, Counter()))[1].update(usage)
    for (first, a), (second, b) in combinations(alike.values(), 2):
        if reason := next(conflicts(a, b, list(alike)), None):
            sides = [(first, a.keys() - b.keys()), (second, b.keys() - a.keys())]
            differences = "; ".join(
                f"only {name} has {listed(in_order(labels), 12)}" for name, labels in sides if labels
            )
            raise InputError(
                f"{first} and {second} come from different state models ({reason}): {differences}. Integrate each "
                "model's samples apart, or relabel them. If they do share a model, set trust_labels."
            )


def require_same_origin(segmentations: list[Attribute]) -> None:
    """Refuse segmentations that name different models, as those of `discover` can."""
    models = {attribute.state_model: attribute.name for attribute in segmentations if attribute.state_model}
    if len(models) > 1:
        first, second, *_ = models.values()
        raise InputError(f"{first} and {second} come from separately learned models, {SEPARATE_MODELS}")


def are_bare_numbers(labels: list[str]) -> bool:
    """Whether labels are such as E7, which mean something else in every model."""
    return all((match := NUMBERED.fullmatch(label)) and not match[3] for label in labels)


def require_same_meanings(states: Ints, names: list[str], labels: list[str]) -> None:
    """Refuse a sample whose states coincide with other states of the first sample, and not with themselves.

    `states` has shape (samples, places), with -1 for none.
    """
    for name, other in zip(names[1:], states[1:], strict=True):
        both = (states[0] >= 0) & (other >= 0)
        counts = np.bincount(states[0][both].astype(np.int64) * len(labels) + other[both], minlength=len(labels) ** 2)
        counts = counts.reshape(len(labels), -1)
        chance = np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
        columns = ((counts - chance) / np.sqrt(chance + 1)).argmax(1)
        rows = np.arange(len(labels))
        matched, expected = counts[rows, columns], chance[rows, columns]
        # Like states trade places within one model too, but each still meets itself more often than by chance.
        moved = (counts.diagonal() <= chance.diagonal()) & (chance.diagonal() > 0) & (matched >= EXPECTED_ROWS)
        moved &= (matched - expected > 6 * np.sqrt(expected)) & (matched > 1.5 * expected)
        if moved.sum() >= 2:
            state = int(moved.argmax())
            raise InputError(
                f"Where {names[0]} has {labels[state]}, {name} tends to have {labels[columns[state]]}, and other "
                f"states are swapped too. They seem to come from separately learned models, {SEPARATE_MODELS}"
            )


def conflicts(a: Usage, b: Usage, everyone: list[frozenset[str]]) -> Iterator[str]:
    """The reasons to think that two sets of labels belong to different models."""

    def bridged(left: set[str], right: set[str]) -> bool:
        return any(labels & left and labels & right for labels in everyone)

    only_a, only_b = a.keys() - b.keys(), b.keys() - a.keys()
    for part, reason in ((2, "one number has two labels"), (3, "one name has two numbers")):
        left, right = by_part(only_a, part), by_part(only_b, part)
        if any(not bridged(left[key], right[key]) for key in left.keys() & right.keys()):
            yield reason
    numbered = all(map(NUMBERED.fullmatch, [*a, *b]))
    if not bridged(set(a), set(b)) and (styles(a).isdisjoint(styles(b)) or (not numbered and min(len(a), len(b)) > 1)):
        yield "they share no label"
    if not numbered and should_have(a, b) and should_have(b, a):
        yield "each lacks states that the other often uses"
    for fewer, more in ((a, b), (b, a)) if numbered else ():
        numbers = [sorted(map(int, by_part(set(usage), 2))) for usage in (fewer, more)]
        whole = all(used == list(range(used[0], used[0] + len(used))) and used[0] <= 1 for used in numbers)
        if whole and 2 < numbers[0][-1] < numbers[1][-1] and should_have(fewer, more):
            yield f"one has {len(fewer)} states and the other {len(more)}"


def by_part(labels: set[str], part: int) -> dict[str, set[str]]:
    """Labels by their number (part 2) or their name (part 3)."""
    groups: dict[str, set[str]] = {}
    for label in labels:
        if (match := NUMBERED.fullmatch(label)) and match[part]:
            groups.setdefault(match[part], set()).add(label)
    return groups


def styles(usage: Usage) -> set[tuple[str, bool] | None]:
    """How labels are written: E7, 7, 7_Enh and Enh all differ."""
    return {match and (match[1], bool(match[3])) for match in map(NUMBERED.fullmatch, usage)}


def should_have(sample: Usage, other: Usage) -> bool:
    lacking = sum(rows for label, rows in other.items() if label not in sample)
    return min(lacking, lacking * sample.total() / other.total()) >= EXPECTED_ROWS


def require_one_assembly(attributes: list[Attribute], genome: Genome | None) -> None:
    """Refuse inputs whose chromosomes end as different assemblies' do. Segmentations and DNA run to those ends."""
    lengths: dict[str, list[tuple[str, int]]] = {}
    for assembly in filter(None, map(built_in, BUILT_IN)):
        for chrom, size in assembly.sizes.items():
            if size >= TELLING_LENGTH:
                lengths.setdefault(spelling(chrom), []).append((assembly.name, size))
    possible, witness = set(BUILT_IN), ""
    if genome and genome.name in BUILT_IN:
        possible, witness = {genome.name}, f"the genome is {genome.name}"
    for attribute in attributes:
        for chrom, last in attribute.last_bases.items():
            fitting = {name for name, size in lengths.get(spelling(chrom), ()) if abs(size - last) < SHORT_OF_END}
            if not fitting or fitting >= possible:
                continue
            evidence = f"{attribute.name} ends {chrom} at {last:,}, as {' or '.join(sorted(fitting))} does"
            if not fitting & possible:
                raise InputError(
                    f"The inputs are on different assemblies: {evidence}, but {witness}. Lift one over first, or "
                    "choose the right genome."
                )
            possible, witness = possible & fitting, evidence
