"""The headline, the notes and the methods paragraph."""

import polars as pl

from analysis.kinds.markov import Params
from analysis.kinds.markov.evaluate import BATCHES, Tested
from analysis.kinds.markov.examples import LEAST_COVERED, LEAST_UNITS, Examples
from analysis.kinds.markov.outputs import AT_CHANCE, Evaluation, Summary
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import counted, listed


def headline(summary: Summary, best: Evaluation) -> str:
    tested, found = counted(summary["tested"], "tested state"), summary["better_than_chance"]
    figures = f"{summary['best_state']}, with a held-out AUC of {best.auc:.2f}"
    chains = f"DNA words of {counted(summary['order'] + 1, 'base')}"
    if not found:
        return (
            f"{chains} were not shown to tell stable bins from variable ones, in {tested}. The highest is {figures}, "
            f"whose interval ({best.auc_lower:.2f} to {best.auc_upper:.2f}) does not rise above chance."
        )
    return (
        f"{chains} tell stable bins from variable ones in {found} of {tested}, and clearly beat GC content in "
        f"{summary['better_than_gc'] or 'none'}. The best is {figures} (GC content alone: {best.gc_auc:.2f})."
    )


def notes(
    parts: list[Examples], skipped: pl.DataFrame, tested: list[Tested], scoring: Tested, dna: Attribute
) -> list[str]:
    reasons = {
        "without_dna": f"lack their whole length of DNA in {dna.name}, or are partly masked",
        "with_n": "hold an N",
        "sparse": f"have a state in only one sample, or in under {LEAST_COVERED:.0%} of them",
    }
    totals = {reason: sum(getattr(part, key) for part in parts) for key, reason in reasons.items()}
    found = [f"Left out: {counted(total, 'bin')} that {reason}." for reason, total in totals.items() if total]
    if skipped.height:
        found.append(
            f"Skipped for having under {LEAST_UNITS} bins in a class: {listed(skipped['state'].to_list(), 25)}."
        )
    if blocked := [one.label for one in tested if one.held_out != "chromosome"]:
        found.append(
            f"The bins of {listed(blocked)} lie on fewer than three chromosomes, or mostly on one, so blocks with a "
            "buffer were held out instead of chromosomes."
        )
    if scoring.evaluation.verdict == AT_CHANCE:
        found.append(f"The tracks come from the model of {scoring.label}, which was not shown to beat chance.")
    return found


def methods(params: Params, summary: Summary, tested: list[Tested]) -> str:
    held_out = "whole chromosomes"
    if any(one.held_out != "chromosome" for one in tested):
        held_out += " (or of buffered blocks, for states on too few chromosomes)"
    return (
        f"Following Park (Genomics & Informatics, 2018), {summary['samples']} segmentations were cut into bins of "
        f"{words.bases(params.bin_size)}. A bin's dominant state is its commonest, with ties drawn at random. "
        "For each dominant state and chromosome, bins free of N were ordered by "
        "their variability (the number of states seen), then by the dominant state's count, then at random. Up to "
        f"{params.units:,} were taken from each end, so that stable bins were strictly less variable than equally "
        f"many variable ones. States with under {LEAST_UNITS} bins in a class were skipped. A Markov chain of order "
        f"{params.order} was fitted to each class, on both strands, with a pseudocount of 1. Bins were classified by "
        f"log-odds, with stable as the positive class, in up to {params.folds} held-out folds of {held_out}. The "
        "baseline was GC content, with its direction learned in training. Intervals are 95% over all tested states "
        f"(Bonferroni), from DeLong's terms summed in {BATCHES} batches along the genome, with the variance doubled "
        "for the dependence between folds."
    )
