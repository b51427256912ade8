"""Is this difference real? The calls under other scalings, with each replicate left out, and with labels swapped."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.compare.replicates import Replicates
from analysis.kinds.compare.wording import SCALED_BY
from analysis.methods.differences.count_model import Counts
from analysis.methods.differences.design import Design
from analysis.methods.differences.study import Calls, Study
from analysis.stats.moderation import strata

MOST_LEFT_OUT, MOST_SWAPS = 24, 3
HOPELESS = 0.15
"""In a large table, a site with a higher p is not tried again with one replicate less."""
LEAST_TILT = 0.6
COLUMNS = {
    "change": pl.String,
    "detail": pl.String,
    "regions": pl.Float64,
    **dict.fromkeys(("higher_in_first", "higher_in_second"), pl.Int64),
    **dict.fromkeys(("first_still_called", "second_still_called", "half_effect"), pl.Float64),
}


class Trial(NamedTuple):
    change: Literal["scaled by", "without", "labels swapped"]
    detail: str
    study: Study
    design: Design


@dataclass(frozen=True)
class Stability:
    trials: pl.DataFrame
    doubts: list[str | None]
    """For each region, the first change that takes away half of its effect."""


def trials_of(
    study: Study, calls: Calls, others: dict[str, Study], replicates: Replicates, odd_first: np.ndarray, work: Work
) -> list[Trial]:
    """`odd_first` orders the replicates, in case they are too many to leave out each."""
    design = replicates.design
    trials = [Trial("scaled by", SCALED_BY[way], other, design) for way, other in others.items()]
    hopeful = study
    if isinstance(study.model, Counts):
        hopeful = replace(study, model=replace(study.model, only=calls.tests.p < HOPELESS))
    for number in sorted(odd_first[:MOST_LEFT_OUT].tolist()):
        if (rest := design.without(number)).is_estimable and rest.freedom:
            trials.append(Trial("without", replicates.names[number], hopeful, rest))
    if design.freedom and not study.chance:
        for swap in design.swaps(MOST_SWAPS, work.rng):
            moved = [
                name for name, moves in zip(replicates.names, swap.in_first != design.in_first, strict=True) if moves
            ]
            trials.append(Trial("labels swapped", ", ".join(moved), study, swap))
    return trials


def least_typical(replicates: Replicates, odd_first: np.ndarray) -> list[str]:
    """One replicate of each group. Without any other, that one's oddities would pass the more for its group's."""
    in_first = replicates.design.in_first[odd_first]
    return [replicates.names[odd_first[side][0]] for side in (in_first, ~in_first)]


def stability(
    study: Study, design: Design, calls: Calls, regions: pl.DataFrame, trials: list[Trial], rate: float, work: Work
) -> Stability:
    best = regions["best"].to_numpy()
    effects = calls.tests.effect[best]

    def attempt(trial: Trial) -> tuple[tuple, np.ndarray]:
        again = trial.study.calls(trial.design, rate, besides=best)
        rising = again.tests.effect[trial.study.regions(again, rate)["best"].to_numpy()] > 0
        ratios = again.tests.effect[best] / effects
        counts = trial.change, trial.detail, len(rising), int(rising.sum()), int((~rising).sum())
        if trial.change == "labels swapped" or not len(best):
            return (*counts, None, None, None), np.ones(len(best), bool)
        holds, kept = ratios >= 0.5, (again.q[best] <= rate) & (ratios > 0)
        shares = [float(kept[side].mean()) if side.any() else None for side in (effects > 0, effects < 0)]
        return (*counts, *shares, float(holds.mean())), holds

    outcomes = work.map(attempt, trials)
    rows = [row for row, _ in outcomes]
    if study.chance and study.chance.swaps and len(best):
        weakest = study.model.test(design).p[calls.q <= rate].max(keepdims=True)
        mean = float(study.chance.counted(weakest)[0])
        rows.append(
            (
                "labels swapped",
                f"runs of CpGs as strong as the weakest call, on average over {study.chance.swaps}",
                mean,
                *[None] * 5,
            )
        )
    doubts = np.full(len(best), None)
    for trial, (_, holds) in reversed(list(zip(trials, outcomes, strict=True))):
        doubts[~holds] = f"{trial.change} {trial.detail}"
    return Stability(pl.DataFrame(rows, COLUMNS, orient="row"), doubts.tolist())


def is_tilted(study: Study, calls: Calls) -> bool:
    """Whether the strong sites lean one way and the weak ones another, which no single factor per sample mends."""
    if not isinstance(study.model, Counts) or len(calls.q) < 500:
        return False
    fifths = strata(study.model.abundance, len(calls.q) // 5)
    weak, strong = (np.median(calls.tests.effect[fifth]) for fifth in (fifths[0], fifths[-1]))
    return bool(
        weak * strong < 0 and min(abs(weak), abs(strong)) >= LEAST_TILT / 4 and abs(weak - strong) >= LEAST_TILT
    )
