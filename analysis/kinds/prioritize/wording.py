"""The headline, the notes and the methods paragraph."""

import numpy as np

from analysis.kinds.prioritize import LEVEL, SCORE, TSS_SCORE
from analysis.kinds.prioritize.candidates import Described
from analysis.kinds.prioritize.chance import MOVES, REACH
from analysis.kinds.prioritize.labels import Labels
from analysis.kinds.prioritize.verdict import Verdict
from analysis.methods.classification.held_out import FEW, Plan, are_many
from analysis.stats.roc import RUNS
from analysis.text import words
from attributes.errors import listed

LEAST_RUNS = 12
"""With fewer runs of one label, even a feature that parts the classes perfectly is often no signal."""
SWAYED = 0.6
"""From this AUC of chance overlap on, it shapes the ranking."""


def headline(verdict: Verdict, labelled: int) -> str:
    if not verdict.overlap or verdict.overlap.auc < SWAYED:
        return answers(verdict, labelled)
    return (
        f"{answers(verdict, labelled)} A candidate's length sways what it overlaps by chance. That alone gives an AUC "
        f"of {verdict.overlap.auc:.2f}, and it shapes the ranking too."
    )


def answers(verdict: Verdict, labelled: int) -> str:
    # Near the level, rounding must not put p on its other side.
    p = f"p = {verdict.p:.{3 if abs(verdict.p - LEVEL) < 0.005 else 2}g}"
    if verdict.test.p > LEVEL and (runs := verdict.test.runs) and runs < LEAST_RUNS:
        areas = f"The model's held-out AUC is {verdict.auc:.2f}"
        areas += "" if verdict.gain is None else f", and the enrichment score's {verdict.score_auc:.2f}"
        return (
            f"The {labelled:,} labelled regions cannot tell whether there is a signal ({p}): along the genome they "
            f"form only {runs} runs of one label, and neighbours may be alike for other reasons. {areas}."
        )
    if not verdict.has_signal:
        rival = "" if verdict.gain is None else " or than ranking by the enrichment score"
        return (
            f"No signal was found in the {labelled:,} labelled regions ({p}), so this ranking is not known to be any "
            f"better than chance{rival}."
        )
    signal = f"The {labelled:,} labelled regions show a signal ({p})"
    if verdict.gain is None:
        return f"{signal}; the model's held-out AUC is {verdict.auc:.2f}, and there is no score to compare it with."
    score = "ranking by the enrichment score"
    if verdict.direction == "low":
        score += ", lowest first"
    areas = f"held-out AUC {verdict.auc:.2f} against {verdict.score_auc:.2f}"
    if verdict.beats_score:
        return f"{signal}, and the model beats {score} ({areas})."
    if verdict.gain.upper < 0:
        return f"{signal}, but the model does worse than {score} ({areas}), so go by the score."
    if verdict.gain.lower > 0:
        return f"{signal}, but the model's lead over {score} ({areas}) may come from chance overlaps."
    return f"{signal}, but the model is not shown to beat {score} ({areas})."


def cautions(verdict: Verdict, plan: Plan, y: np.ndarray) -> list[str]:
    found = []
    if LEVEL / 2 <= verdict.p <= 2 * LEVEL:
        found.append(f"The p-value is close to {LEVEL}, and another seed could put it on the other side.")
    if verdict.test.runs and verdict.test.p > LEVEL:
        found.append(
            f"Neighbouring regions tend to share their label, so the {len(y):,} labels count as {verdict.test.runs:,} "
            "runs in the test for a signal. Labels from more places would tell more."
        )
    if len(y) <= FEW:
        found.append(
            f"With {len(y)} labels only a strong effect can be found, and probabilities are rough. They hold for "
            "untested regions only if the tested ones were typical of them."
        )
    elif not plan.by_place:
        found.append(
            "One class is too rare, or lies in too few places, to hold out whole chromosomes or blocks. The figures "
            "here are optimistic if neighbouring regions share their label."
        )
    return found


def methods(verdict: Verdict, labels: Labels, features: Described, plan: Plan, trees: int) -> str:
    ours = ["histone coverage ((length mod 147) / 147)", "length"]
    if TSS_SCORE in features.names:
        ours.insert(0, "a TSS score (min(5, floor(log10(1 + distance to the nearest start site))))")
    if SCORE in features.names:
        ours.insert(0, f"the enrichment score ({features.score_source})")
    held_out = f"Probabilities of labelled regions, accuracy and AUC were held out in {plan.description}."
    if plan.scheme == "leave-one-out":
        held_out = (
            "Probabilities of labelled regions and accuracy are from leave-one-out cross-validation, and AUC from "
            f"pairs held out together in {plan.description}."
        )
    statistic, interval = "the best AUC of any one feature or of refitted bagged trees out of bag", "DeLong interval"
    if verdict.test.by_spread:
        statistic = (
            "the best rank sum of any one feature or of refitted, held-out bagged trees, standardised by its spread "
            f"over {RUNS} runs of neighbouring regions"
        )
    if are_many(labels.y):
        interval = "interval (DeLong's, or that over those runs if wider)"
    comparison = (
        f" The bagged trees were taken to beat the score if that test found a signal and the paired 95% {interval} "
        "for the difference in AUC lay above 0, with the score in its better direction."
    )
    paragraph = (
        f"{len(labels.values):,} regions were ranked after Iacucci et al. (2012), learning from {labels.y.sum():,} "
        f"positive and {(~labels.y).sum():,} negative ones, with labels from {labels.source}. The features were "
        f"{listed([*ours, *features.names[len(ours) :]], 15)}. A decision tree and {trees} bagged trees "
        "(Breiman 1996) were fitted, with the leaf size tuned out of bag inside each training set, and the bagged "
        f"trees gave the ranking. {held_out} Signal was tested at the {LEVEL:.0%} level with {verdict.test.shuffles:,} "
        f"permutations of the labels (Besag and Clifford's sequential test); the statistic was {statistic}."
    )
    if verdict.test.runs:
        paragraph += f" Labels clustered, so each of the {verdict.test.runs:,} runs of one label counted once in it."
    if verdict.overlap:
        paragraph += (
            f" The chance of overlap at each length was found by moving the labelling regions {MOVES} times by up to "
            f"{words.bases(REACH)}. The labels less those chances were tested against the ranks of each feature and of "
            f"the held-out probabilities, by flipping the signs of up to {RUNS} runs of neighbouring regions, and the "
            "larger of the two p-values is given."
        )
        comparison += " The gain also had to hold with the positives expected by chance taken out."
    return paragraph if verdict.gain is None else paragraph + comparison
