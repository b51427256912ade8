"""A pair's r and its windows, in sentences."""

import math
from collections.abc import Mapping
from typing import Any

from analysis.methods.correlation.facts import PairFacts
from analysis.methods.correlation.params import WindowParams
from analysis.text import words
from attributes.errors import counted

FEW = 10
FAR = 0.15


def rule(params: WindowParams) -> str:
    """The rule that picks windows, in words that follow "selected by" or "stand out by"."""
    if params.select == "fdr":
        return f"a test against windows with as much signal, at a false discovery rate of {100 * params.threshold:g}%"
    if params.select == "z":
        return f"a window's |z| ≥ {params.threshold:g}, which describes and does not test"
    return f"being in the outer {params.threshold:.1%} of either tail, which describes and does not test"


def name_of_r(method: str, controls: bool) -> str:
    return ("partial " if controls else "") + ("Spearman's r" if method == "spearman" else "r")


def effect(pair: PairFacts, name: str, parameters: Mapping[str, Any]) -> str:
    """The size of the agreement, which for two sets of peaks is their overlap."""
    if pair.get("enrichment") is not None:
        return f"{pair['a']} and {pair['b']} {sharing(pair)}; {name} = {pair['r']:.2f}."
    interval = "" if pair["ci_low"] is None else f" (95% interval {pair['ci_low']:.2f} to {pair['ci_high']:.2f})"
    extent = words.bases(pair["bases"])
    if size := parameters.get("bin_size"):
        extent += f" of data in {counted(pair['n'], 'bin')} of {words.bases(size)}"
    elif parameters.get("regions"):
        extent += f" of data in {counted(pair['n'], 'region')}"
    found = f"{pair['a']} and {pair['b']} correlate with {name} = {pair['r']:.2f}{interval} over {extent}."
    if pair["n"] < FEW:
        return f"{found} That is only {pair['n']} points, which can give any r by chance."
    return f"{found} {resting(pair)}".strip()


def sharing(pair: PairFacts) -> str:
    if not pair["shared_bases"]:
        return "share no base"
    times = f"{pair['enrichment']:,.1f}" if pair["enrichment"] >= 1 else f"{pair['enrichment']:.2g}"
    return (
        f"share {words.bases(pair['shared_bases'])}, {times} times what chance would give "
        f"(Jaccard index {pair['jaccard']:.2g})"
    )


def resting(pair: PairFacts) -> str:
    """That a few loci decide r, or nothing if they do not."""
    if not (loci := pair.get("loci")):
        return ""
    without = pair["r_without_loci"]
    outcome = "one track is constant" if without is None or math.isnan(without) else f"it is {without:z.2f}"
    if loci == 1:
        return f"That r rests on one locus: without it, {outcome}."
    return f"That r rests on {loci} loci: without them, {outcome}."


def local_against_overall(local: float, size: int, overall: float) -> str:
    """Why the windows' mean r is far from the overall one, or nothing if it is not."""
    if abs(local - overall) < FAR:
        return ""
    found = f"Within windows of {words.bases(size)}, r averages {local:z.2f}; overall it is {overall:z.2f}."
    if local * overall > 0 and abs(local) > abs(overall):
        return (
            f"{found} The two follow each other closely over short distances, while their broad levels, or a few "
            "strong peaks, do not. Those weigh most in the overall r, and every window counts the same here."
        )
    return (
        f"{found} Both are right. The overall r is mostly set by strong peaks and broad domains. A window sees only "
        "the ups and downs inside it, and one without a peak holds little but noise; yet every window counts the same "
        "here. So compare the cells with each other, and not with the overall r."
    )


def findings(pair: PairFacts, select: str) -> str:
    """What the windows showed, or nothing if there were none to look at."""
    if pair["regions"] is None:
        return ""
    if select != "fdr":
        found = f"The {select} rule, which describes and does not test, picks {counted(pair['regions'], 'region')}"
    elif not pair["tested"]:
        found = "There are too few windows to tell whether their agreement is unusual anywhere"
    elif pair["regions"]:
        found = f"Their agreement is unusual in {counted(pair['regions'], 'region')}"
    else:
        found = "Nowhere is their agreement significantly unusual"
    if differences := pair.get("differences"):
        found += f"; in {counted(differences, 'candidate place')} one is much higher than the other"
    if ratio := pair.get("enrichment_ratio"):
        found += f". That is after scaling: {typical_peak(pair['a'], pair['b'], ratio)}"
    return found + "."


def typical_peak(a: str, b: str, enrichment_ratio: float) -> str:
    higher, lower = (a, b) if enrichment_ratio > 1 else (b, a)
    times = max(enrichment_ratio, 1 / enrichment_ratio)
    return f"the typical peak stands {times:.2g} times as far above the background in {higher} as in {lower}"


def scaled_away(a: str, b: str, enrichment_ratio: float) -> str:
    return (
        f"Overall, {typical_peak(a, b, enrichment_ratio)}. A better IP does that, and so does a gain at most peaks: "
        "only a spike-in can tell. Differences in level are counted beyond that ratio."
    )
