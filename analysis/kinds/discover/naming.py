"""A name for each state, from its marks alone, so that one model has the same names in every sample."""

from typing import NamedTuple

import numpy as np

from analysis.methods.sample_fields import CONTROL_MARKS, plain_mark
from attributes.track import Floats

SURE, CLEAR, FAINT = 0.5, 0.3, 0.1
"""A state has the marks that are clear in it; or, since broad marks are called thinly, its one strongest if faint."""
QUIESCENT, OTHER = "Quiescent", "Other"
ACTIVE = ("h3k27ac", "h3k9ac")
RULES: list[tuple[str, list[tuple[str, ...]]]] = [
    ("Bivalent", [("h3k27me3",), ("h3k4me3", "h3k4me2", "h3k4me1")]),
    ("Promoter", [("h3k4me3",)]),
    ("Enhancer", [ACTIVE]),
    ("WeakEnhancer", [("h3k4me1", "h3k4me2")]),
    ("Transcribed", [("h3k36me3", "h3k79me2", "h4k20me1")]),
    ("Heterochromatin", [("h3k9me3",)]),
    ("Polycomb", [("h3k27me3",)]),
    ("Insulator", [("ctcf", "rad21")]),
    ("Open", [("dnase", "atac")]),
]
"""A state gets the first name for which it has a mark of each group."""
KNOWN = {mark for _, groups in RULES for group in groups for mark in group}
IN_CONTROL, OVER_USUAL = 0.25, 10
UNLIKELY_TOGETHER = ("h3k4me3", "h3k27me3", "h3k36me3")


class Proposal(NamedTuple):
    name: str
    evidence: str


def can_name(marks: list[str]) -> bool:
    return any(plain_mark(mark) in KNOWN for mark in marks)


def faintest(emissions: Floats) -> Floats:
    """By mark, the least chance that counts. It is lower if the least marked state hardly has the mark."""
    return np.clip(OVER_USUAL * emissions[emissions.sum(axis=1).argmin()], FAINT / 2, FAINT)


def proposals(marks: list[str], emissions: Floats) -> list[Proposal]:
    plain, spelt = list(map(plain_mark, marks)), {plain_mark(mark): mark for mark in marks}
    found, faint = [], faintest(emissions)
    for chances in emissions:
        least = np.clip(chances.max(), faint[chances.argmax()], CLEAR)
        has = {mark: chance for mark, chance in zip(plain, chances, strict=True) if chance >= least}
        name, telling = named(has)
        evidence = ", ".join(f"{spelt[mark]} in {has[mark]:.0%} of its bins" for mark in telling)
        found.append(Proposal(name, evidence or f"every mark is in under {FAINT:.0%} of its bins"))
    return found


def named(has: dict[str, float]) -> tuple[str, list[str]]:
    """The name for a state with these marks, and the marks that give it."""
    # Strong enhancers carry some H3K4me3 too, but less often than H3K4me1.
    if has.get("h3k4me1", 0) > has.get("h3k4me3", 1) + 0.1:
        has = {mark: chance for mark, chance in has.items() if mark != "h3k4me3"}
    # A state that is more often acetylated than repressed holds active promoters or enhancers.
    if max(has.get(mark, 0) for mark in ACTIVE) > has.get("h3k27me3", 1):
        has = {mark: chance for mark, chance in has.items() if mark != "h3k27me3"}
    for name, groups in RULES:
        present = [[mark for mark in group if mark in has] for group in groups]
        if all(present):
            return name, [mark for group in present for mark in group]
    return OTHER if has else QUIESCENT, list(has)[:3]


def artefacts(marks: list[str], emissions: Floats, in_control: Floats, usual: float) -> list[str | None]:
    """Why each state may be an artefact. `in_control` is its share with a high control, and `usual` the genome's."""
    found: list[str | None] = []
    for chances, share in zip(emissions, in_control, strict=True):
        sure = {plain_mark(mark) for mark, chance in zip(marks, chances, strict=True) if chance >= SURE}
        if share >= max(IN_CONTROL, OVER_USUAL * usual):
            found.append(f"The control is high in {share:.0%} of it.")
        elif sure & set(CONTROL_MARKS):
            found.append("The control is one of its marks.")
        else:
            found.append("It has marks that exclude each other." if sure >= set(UNLIKELY_TOGETHER) else None)
    return found
