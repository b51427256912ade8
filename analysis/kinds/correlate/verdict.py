"""The answer to "Is this r real?", from the pair's r under other choices."""

from typing import NamedTuple

import numpy as np

from analysis.methods.correlation.facts import PairFacts
from analysis.stats.uncertainty import NOTABLE
from analysis.text import words

TELLING_BINS = 500
CHOICES = {
    "sample": "as reported, on the sample that the others use",
    "pearson": "on values (Pearson)",
    "spearman": "on ranks (Spearman)",
    "no_shared_zeros": "without the places where both are zero",
    "no_top": "without each track's top 0.1%",
    "gaps_zero": "with gaps read as zero",
    "gaps_missing": "with gaps left out",
    "no_controls": "without the controls",
    "bin_size": "in bins of {}",
    "shift": "with the second track moved by {}",
}


class Check(NamedTuple):
    """A row of the table checks."""

    check: str
    bases: int
    r: float
    n: int


class Change(NamedTuple):
    before: float
    where: str
    after: float
    phrase: str


class Verdict(NamedTuple):
    robust: bool
    """Whether no single choice changes the answer."""
    sentence: str


def choice(check: str, bases: int = 0) -> str:
    """A check in words."""
    return CHOICES[check].format(("−" if bases < 0 else "") + words.bases(abs(bases)))


def verdict(facts: PairFacts, baseline: Check, checks: list[Check], without_top_locus: float) -> Verdict:
    """Whether r survives the one choice that changes it most. `baseline` is r as reported, on the checks' data."""
    r = facts["r"]

    def counts(check: Check) -> bool:
        if check.check == "shift":  # r is meant to fall with a shift. It should not rise.
            return abs(check.r) > abs(baseline.r) and check.n >= baseline.n / 2
        if check.check == "bin_size":
            return check.n >= TELLING_BINS
        return check.check not in ("no_controls", "sample")

    if np.isnan(without_top_locus):
        return Verdict(False, f"r = {r:.2f} rests on a single locus: without it, one track is constant.")
    # A sample has an r of its own, and its distance from the whole's is no choice's doing.
    where = " on a sample of the genome" if checks[0].check == "sample" else ""
    tried = (check for check in checks if np.isfinite(check.r) and counts(check))
    others = [Change(baseline.r, where, check.r, choice(check.check, check.bases)) for check in tried]
    others.append(Change(r, "", without_top_locus, "without the one locus that contributes most"))
    loci, without_loci = facts["loci"] or 0, facts["r_without_loci"]
    if loci > 1 and without_loci is not None and np.isfinite(without_loci):
        others.append(Change(r, "", without_loci, f"without the {loci} loci that vary most"))
    before, where, after, phrase = max(others, key=lambda change: abs(change.after - change.before))
    if abs(after - before) >= NOTABLE:
        return Verdict(
            False,
            f"One choice changes the answer: r is {before:.2f}{where or ' as reported'}, but {after:.2f} {phrase}.",
        )
    furthest = f"It moves furthest, {f'from {before:.2f}{where} ' if where else ''}to {after:.2f}, {phrase}."
    return Verdict(True, f"No single choice changes r = {r:.2f} by as much as {NOTABLE:g}. {furthest}")
