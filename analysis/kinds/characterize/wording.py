"""What was found and how, in sentences."""

import polars as pl

from analysis.kinds.characterize import Params, prediction
from analysis.kinds.characterize.features import WIDE
from analysis.kinds.characterize.outputs import EXPLAINED, NO_DIFFERENCE, Summary
from analysis.kinds.characterize.phrases import findings, joined
from analysis.kinds.characterize.sample import Sample
from analysis.stats import association
from analysis.text import words
from attributes.errors import counted, listed

NAMED = 3
BALANCED, UNBALANCED = 0.1, 0.25
"""Differences in standard deviations: up to the first a match is good, and from the second it is poor."""
FEW_BLOCKS = 10
LARGE = 0.15
"""An AUC this far from a half, as of shares 30 points apart, is no sign of likeness even if it is not called."""
NO_MODEL = "The regions are too few, or lie too close together, to hold some out, so no model was fitted."


def poorly_matched(balance: pl.DataFrame, limit: float) -> list[str]:
    rows = balance.filter("matched", pl.col("difference").abs() > limit)
    return [name.partition(" (")[0] for name in rows["variable"]]


def headline(
    name: str, sample: Sample, summary: Summary, features: pl.DataFrame, balance: pl.DataFrame, fdr: float
) -> str:
    matcher = sample.matcher
    against = f"controls from {matcher.background.name}" if matcher.background else "matched controls"
    if not (matcher.background or matcher.genes or matcher.dna):
        against = "random places (not matched for genes or GC)"
    ours = f"the {summary['regions']:,} regions of {name}"
    if summary["unmatched"]:
        ours += f" that could be matched ({summary['unmatched']:,} could not)"
    tested, rate = counted(summary["features"], "feature"), f"at a false discovery rate of {100 * fdr:g}%"
    if called := summary["higher"] + summary["lower"]:
        # A leader must not hide what adds to it, nor one group take all the places.
        telling = features.filter(pl.col("adds") | (pl.col("group") == pl.col("feature")))
        found = findings(telling.filter(pl.int_range(pl.len()).over("group") < NAMED - 1).head(NAMED).to_dicts())
        sentences = [
            f"Compared with {against}, {ours} {found}.",
            f"Of {tested}, {called:,} {'differs' if called == 1 else 'differ'} {rate}.",
        ]
    elif len(large := features.filter((pl.col("auc") - 0.5).abs() >= LARGE, verdict=NO_DIFFERENCE).head(1)):
        cause = "lie too close together" if sample.matched.stretches < FEW_BLOCKS else "are too few"
        sentences = [
            f"These data cannot tell whether {ours} differ from {against}. They {findings(large.to_dicts())}, but "
            f"{cause} to rule out chance: of {tested}, none is called {rate}."
        ]
    else:
        sentences = [f"Of {tested}, none differs between {ours} and {against} {rate}."]
    if summary["explained"]:
        explained = listed(features.filter(verdict=EXPLAINED)["feature"].to_list(), 2)
        sentences.append(f"Matching explains away {explained}.")
    if called and (poor := poorly_matched(balance, UNBALANCED)):
        sentences.append(f"The controls still differ in {joined(poor)}, which may be the cause.")
    return " ".join(sentences)


def nothing_tested(features: pl.DataFrame) -> str:
    reasons = [f"{listed(part['feature'].to_list(), 3)}: {why}" for (why,), part in by_problem(features).items()]
    return f"No feature can be tested. {'; '.join(reasons)}. Check that they cover the regions, on the same assembly."


def by_problem(features: pl.DataFrame) -> dict[tuple, pl.DataFrame]:
    return features.drop_nulls("problem").partition_by("problem", as_dict=True)


def cautions(
    params: Params, sample: Sample, summary: Summary, features: pl.DataFrame, balance: pl.DataFrame, ungrouped: int
) -> list[str]:
    notes, paired = [], sample.matched
    if summary["by_bases"]:
        notes.append(
            f"At least half of the regions are {words.bases(WIDE)} or longer, so parts of genes, and the sets and "
            "states that most controls overlap, are measured by the share of each region that they cover."
        )
    if "tss" in params.match and not sample.matcher.genes:
        notes.append(
            "Without genes (annotation), the controls are not matched for distance to start sites. If the regions "
            "lie near genes, whatever else does will look enriched."
        )
    if "gc" in params.match and not sample.matcher.dna:
        notes.append("Without DNA (sequence), the controls are not matched for GC content.")
    if poor := poorly_matched(balance, BALANCED):
        notes.append(f"The controls still differ from the regions in {joined(poor)}. See “The controls”.")
    for name, count in balance.filter("matched", pl.col("unknown") > 0).select("variable", "unknown").iter_rows():
        if (name := name.partition(" (")[0]) in summary["matched_on"]:
            notes.append(
                f"The inputs do not tell the {name} of {counted(count, 'region')}, so it is not matched there."
            )
    controls = paired.rows.filter(~pl.col("is_region"))
    if moved := controls.filter(pl.col("chrom") != sample.regions["chrom"].gather(controls["of"]))["of"].n_unique():
        notes.append(
            f"For {counted(moved, 'region')} the background has no good match on the same chromosome, so the controls "
            "are from others."
        )
    if paired.stretches < FEW_BLOCKS:
        notes.append(
            f"The regions are as crowded as if they lay in fewer than {FEW_BLOCKS} stretches of "
            f"{words.bases(sample.block_bases)}, and neighbours count as little more than one, so only strong effects "
            "can be found. If only part of the genome was searched for regions, give that part as include."
        )
    partial = features.filter(pl.col("problem").is_null(), pl.col("regions") < 0.95 * summary["regions"])
    if partial.height:
        tracks = partial.unique("track", keep="first", maintain_order=True).select("track", "regions")
        notes.append(
            "Tracks that lack data at some regions, or on some chromosomes, were tested on the other regions and their "
            f"controls only: {listed([f'{name} ({count:,} regions)' for name, count in tracks.iter_rows()])}."
        )
    for (problem,), part in by_problem(features).items():
        notes.append(f"Not tested ({problem}): {listed(part['feature'].to_list())}.")
    if ungrouped:
        notes.append(f"Only the strongest features were grouped, and not the other {ungrouped:,} that were called.")
    if summary["auc"] is None:
        notes.append(NO_MODEL)
    return notes


def methods(name: str, sample: Sample, summary: Summary, fdr: float) -> str:
    matcher = sample.matcher
    source = "the sequenced genome"
    if matcher.background:
        source = f"the {'rows' if matcher.takes_rows else 'bases'} of {matcher.background.name}"
    inputs = [track.name for track in (matcher.genes, matcher.dna) if track]
    shares = (
        "shares of places that overlap them (or, if most controls did, of the mean shares of a place that they cover)"
        if summary["by_bases"]
        else "shares of places that overlap them"
    )
    sentences = [
        f"{summary['regions']:,} regions of {name} were compared with {summary['controls']:,} controls, drawn from "
        f"{source} outside the regions and matched on {joined(summary['matched_on'])}"
        + (f" (from {joined(inputs)})." if inputs else ".")
        + (
            " A row could serve as the control of several regions." if matcher.background and matcher.takes_rows else ""
        ),
        f"Of {counted(summary['features'], 'feature')}, region sets and states were compared by the log2 ratio of the "
        f"{shares}, each with the share of half an overlap added, and others by the "
        "standardised difference of their means, after an inverse hyperbolic sine transform for signals with peaks. "
        "Each was tested on the regions and controls where it has data.",
        f"Each difference had the larger standard error of that over blocks of {words.bases(sample.block_bases)} "
        f"and that from {len(sample.shifted[0])} circular shifts of all places along each chromosome. A further "
        f"{association.LEFT_BY_MATCHING:.0%} of any difference that matching removed was added in quadrature. Features "
        f"were called at a false discovery rate of {100 * fdr:g}% (Benjamini and Hochberg).",
        f"Called features were grouped at a correlation of {association.ALIKE}, and those that add to the others were "
        "chosen stepwise by linear adjustment, at a Bonferroni-corrected level.",
    ]
    if summary["cross_validation"]:
        sentences.append(
            f"Up to {prediction.MOST_PAIRS:,} regions and one control of each were classified by {prediction.TREES} "
            f"bagged trees (Breiman 1996), held out in {summary['cross_validation']}, from the matching variables "
            f"and the {prediction.SCREENED} features that differed most within each training set."
        )
    return " ".join(sentences)
