"""What was found and how, in sentences."""

import math
from collections.abc import Mapping
from typing import Any

from analysis import words
from analysis.kinds.correlate import Params, WindowParams
from attributes.errors import counted, listed

Facts = Mapping[str, Any]

ROBUST = "No single choice changes"
FEW = 10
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


def choice(check: str, bases: int = 0) -> str:
    """A row of the table checks, in words."""
    return CHOICES[check].format("−" * (bases < 0) + words.bases(abs(bases)))


def rule(params: WindowParams) -> str:
    """Follows "selected by" or "stand out by"."""
    if params.select == "fdr":
        return f"a test against windows with as much signal, at a false discovery rate of {100 * params.threshold:g}%"
    if params.select == "z":
        return f"a window's |z| ≥ {params.threshold:g}, which describes and does not test"
    return f"being in the outer {params.threshold:.1%} of either tail, which describes and does not test"


def name_of_r(method: str, controls: bool) -> str:
    return ("partial " if controls else "") + ("Spearman's r" if method == "spearman" else "r")


def effect(pair: Facts, name: str, parameters: Facts) -> str:
    """The size of the agreement, which for two sets of peaks is their overlap."""
    if pair.get("enrichment") is not None:
        return (
            f"{pair['a']} and {pair['b']} share {words.bases(pair['shared_bases'])}, {pair['enrichment']:,.1f} times "
            f"what chance would give (Jaccard index {pair['jaccard']:.2g}, {name} = {pair['r']:.2f})."
        )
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


def resting(pair: Facts) -> str:
    """That a few loci decide r, or nothing if they do not."""
    if not (loci := pair.get("loci")):
        return ""
    without = pair["r_without_loci"]
    outcome = "one track is constant" if without is None or math.isnan(without) else f"it is {without:z.2f}"
    if loci == 1:
        return f"That r rests on one locus: without it, {outcome}."
    return f"That r rests on {loci} loci: without them, {outcome}."


def findings(pair: Facts, select: str) -> str:
    """What the windows showed, or nothing if there were none to look at."""
    if pair["regions"] is None:
        return ""
    if select != "fdr":
        found = f"The {select} rule, which describes and does not test, picks {counted(pair['regions'], 'region')}"
    elif not pair["tested"]:
        found = "There are too few windows to tell whether their correlation departs from the trend anywhere"
    elif pair["regions"]:
        found = f"Their correlation departs from the trend in {counted(pair['regions'], 'region')}"
    else:
        found = "Nowhere does their correlation depart significantly from the trend"
    if differences := pair.get("differences"):
        return f"{found}; in {counted(differences, 'place')} one is high and the other is not."
    return found + "."


def headline(pairs: list[dict[str, Any]], tracks: int, params: Params) -> str:
    name = name_of_r(params.method, bool(params.control))
    best, worst = max(pairs, key=lambda pair: pair["r"]), min(pairs, key=lambda pair: pair["r"])
    if tracks == 2 or len(pairs) == 1:
        return f"{effect(best, name, params.model_dump())} {findings(best, params.select)}".strip()
    parts = [
        f"Of {tracks} tracks, {best['a']} and {best['b']} agree most ({name} = {best['r']:.2f}).",
        resting(best),
        f"{worst['a']} and {worst['b']} agree least ({worst['r']:.2f}).",
    ]
    if others := sum(bool(pair["loci"]) for pair in pairs if pair is not best):
        parts.append(f"In {counted(others, 'other pair' if best['loci'] else 'pair')}, r rests on a few loci.")
    if (fewest := min(pair["n"] for pair in pairs)) < FEW:
        parts.append(f"Some pairs have only {fewest} points, which can give any r by chance.")
    return " ".join(filter(None, parts))


def methods(params: Params, regions: str | None, controls: list[str], windows: bool, tracks: int) -> str:
    weighted = "weighted by their length" if params.weighting == "base" else "each counted once"
    observations = {
        "piece": f"the pieces on which both tracks are constant, {weighted}",
        "bin": f"base-weighted means in bins of {words.bases(params.bin_size or 0)}",
        "region": f"base-weighted means over the regions of {regions}",
    }["bin" if params.bin_size else "region" if regions else "piece"]
    sentences = [
        f"For each pair of tracks, {params.method.title()}'s r was computed over {observations}, for the genome and "
        "for each chromosome."
    ]
    if controls:
        sentences.append(
            f"The correlation is partial: both tracks were first replaced by their residuals from a genome-wide "
            f"least-squares fit on {listed(controls, 20)}"
            + (", all as genome-wide ranks." if params.method == "spearman" else ".")
        )
    sentences.append(
        "Its 95% interval is from 1,000 bootstrap resamples of up to 100 contiguous blocks, and its p-value from all "
        "circular shifts of one track's means in up to 4,096 consecutive stretches."
    )
    if windows:
        sentences.append(
            f"Sliding windows overlapped by {params.overlap:.0%} and held at least 10 observations. They were selected "
            f"by {rule(params)}, and those that overlap and deviate in one direction were merged into regions."
        )
        sentences.append(
            "The test compares Fisher's z of variance-stabilised values with a running median over local variance, "
            "in units of a robust local spread, and corrects within each pair over all sizes and both directions."
            if params.select == "fdr"
            else "Each window was compared with those of its size on its chromosome."
        )
        sentences.append(
            "Differences in level are windows whose quantile-normalised means differ at least twofold (signed tracks: "
            "by a standard deviation; methylation: by 20 points, not normalised) and are outliers among all windows."
        )
    if tracks > 2:
        sentences.append(
            "Tracks were clustered by average linkage on 1 − r, and principal components taken of the matrix of r."
        )
    return " ".join(sentences)
