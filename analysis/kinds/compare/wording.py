"""The headline, the warnings and the methods paragraph."""

from analysis.kinds.compare import Params
from analysis.kinds.compare.normalise import Scaled
from analysis.kinds.compare.outputs import Summary, is_of_amounts
from analysis.kinds.compare.replicates import Replicates
from analysis.methods.differences import amounts, methylomes
from analysis.text import words
from attributes.errors import counted, listed

SCALED_BY = {
    "sites": "the unchanged sites",
    "library": "library size",
    "background": "the background",
    "spike-in": "the spike-in",
    "none": "nothing",
}
SITE_WORDS = {
    "given": "region",
    "peaks": "peak",
    "windows": "window",
    "whole peaks": "peak",
    "all windows": "window",
    "probes": "probe",
    "runs": "candidate region",
}


def headline(summary: Summary, rate: float, scaled: Scaled | None) -> str:
    (first, second), (gained, lost) = summary["groups"], summary["higher"]
    tested = f"{counted(summary['tested'], SITE_WORDS[summary['sites']])} tested"
    is_relative = scaled is not None and scaled.may_hide
    if not summary["regions"] and is_relative:
        return (
            f"These data cannot tell whether {first} and {second} differ: no region stands out from the others at a "
            f"false discovery rate of {100 * rate:g}% ({tested}), but all may have changed together."
        )
    if not summary["regions"] and summary["candidates"]:
        return (
            f"No region stands out between {first} and {second} ({tested}). Without replicates, that does not show "
            "that none differs."
        )
    if not summary["regions"]:
        return (
            f"No region differs between {first} and {second} at a false discovery rate of {100 * rate:g}% ({tested})."
        )
    more = "more methylated" if summary["assay"] == "methylation" else "higher"
    noun = "candidate region" if summary["candidates"] else "region"
    found = f"{counted(gained, noun)} {'is' if gained == 1 else 'are'} {more} in {first} and {lost:,} in {second}"
    basis = "without replicates" if summary["candidates"] else f"at a false discovery rate of {100 * rate:g}%"
    sentences = [f"{'Relative to the typical site, ' if is_relative else ''}{found}, {basis}."]
    if summary["candidates"]:
        sentences.append("A site that varies much between samples looks the same, so any number of them may be false.")
    if domains := summary["domains"]:
        sentences.append(f"Of these, {domains:,} {'is a broad domain' if domains == 1 else 'are broad domains'}.")
    if summary["artefacts"]:
        sentences.append(f"The controls flag {summary['artefacts']:,} as likely artefacts.")
    return " ".join(sentences)


def shape_sentence(summary: Summary) -> str | None:
    if summary["sites"] != "whole peaks":
        return None
    return (
        "The groups' signals differ in shape, as with other fragment sizes, so whole peaks were tested. If the "
        "libraries were made alike, set keep_windows to find also the peaks that only widen."
    )


def pooling_sentence(summary: Summary, params: Params) -> str | None:
    if summary["replicates"] == summary["samples"]:
        return None
    parts = f"Samples of one {params.subject} in one group" if params.subject else "The lanes of each library"
    first, second = summary["replicates"]
    return f"{parts} were pooled, which left {first} and {second} replicates."


def basis_sentence(replicates: Replicates) -> str | None:
    """Said if the covariates leave some replicates with no counterpart in the other group."""
    having = sorted(name for name, say in zip(replicates.names, replicates.design.say, strict=True) if abs(say) > 1e-8)
    if len(having) == len(replicates.names):
        return None
    return (
        f"The difference rests on {len(having)} of the {len(replicates.names)} replicates ({listed(having)}): the "
        "others have no counterpart in the other group."
    )


def shift_sentence(summary: Summary, scaled: Scaled, share_called: float) -> str | None:
    """What must be said of a global shift, which scaling on the typical site would hide."""
    shift, way, against = scaled.shift, scaled.way, scaled.against
    if shift is None:
        if scaled.may_hide and against == "none":
            return (
                "So few rows cannot show the samples' depths, and what they have in common is normalised away: give "
                "the whole table, or add library_size or spike_in to the sheet."
            )
        gained, lost = summary["higher"]
        if summary["candidates"] or scaled.is_choice or max(gained, lost) < 0.8 * summary["regions"]:
            return None
        if way == "sites" and against == "none" and share_called >= 0.1:
            return (
                "Most calls go one way. After a global shift, the sites that stayed would look just so: add "
                "library_size or spike_in to the sheet, which can tell."
            )
        if share_called < 0.35 or summary["tested"] < amounts.LEAST_SITES:
            return None
        toward = summary["groups"][lost > gained]
        return f"There is a global shift toward {toward}, at {share_called:.0%} of sites; it is not normalised away."
    moved = f"{2 ** abs(shift):.1f} times as high in {summary['groups'][shift < 0]}"
    if way == against == "none":
        return None
    if against == "none":
        return (
            f"The typical site's counts are {moved}. That is normalised away as depth, but could be a global shift: "
            "add library_size or spike_in to the sheet."
        )
    found = f"There is a global shift: against {SCALED_BY[against]}, the typical site is {moved}."
    if way == "sites":
        return f"{found} It is normalised away as a difference between IPs; normalise={against} keeps it."
    if way != against:
        return (
            f"{found} The samples are normalised by {SCALED_BY[way]}, which may hide it; normalise={against} keeps it."
        )
    caution = "" if way == "spike-in" else "; better IPs in one group would look the same"
    return f"{found} The samples are normalised by {SCALED_BY[way]}, which keeps it{caution}."


def methods(summary: Summary, replicates: Replicates, params: Params, size: int) -> str:
    (first, second), assay = summary["groups"], summary["assay"]
    sizes = [counted(count, "sample") for count in summary["samples"]]
    sentences = [f"{first} ({sizes[0]}) was compared with {second} ({sizes[1]}) with EpiGRAPH regression."]
    if pooled := pooling_sentence(summary, params):
        sentences.append(pooled)
    terms = [f"{params.subject} (pairing)"] if replicates.is_paired else []
    terms += [f"{name} (as a number)" if name in replicates.measured else name for name in params.covariates or ()]
    if terms:
        sentences.append(f"The model allowed for {listed(terms, 21)}.")
    sentences.append(what_was_tested(summary, size))
    if way := summary["normalisation"]:
        sentences.append("Samples were not scaled." if way == "none" else f"Samples were scaled by {SCALED_BY[way]}.")
    if assay == "signed":
        sentences.append(
            "The values were compared by their differences, after centring each sample on its usual level."
        )
    is_counted = is_of_amounts(summary)
    model = "a negative binomial model" if is_counted else "a weighted linear model"
    if summary["candidates"]:
        least = {"methylation": f"{methylomes.PAIR_LEAST:g} points", "signed": "a standard deviation"}.get(assay)
        fold = 2 ** (amounts.PEAK_PAIR_LEAST if summary["sites"] == "windows" else amounts.PAIR_LEAST)
        least = least or f"{fold:g}-fold"
        sentences.append(
            f"Without replicates, the variance of {model} was taken from the usual difference between the two "
            f"samples, and the least change was {least}; the calls are candidates."
        )
        if is_counted and summary["sites"] in ("given", "peaks"):
            sentences.append("If the differences showed heavy tails, a t distribution fitted to them was used too.")
            if assay != "table" and way == "sites":
                sentences.append("Any peaks that both samples had set the scale only of what exceeded the background.")
    else:
        test = " and a quasi-likelihood F-test (Lund et al. 2012)" if is_counted else ""
        sentences.append(f"Each was tested with {model}{test}, with variances moderated toward a trend (Smyth 2004).")
        if summary["sites"] != "runs":
            sentences.append("Sites whose replicates scattered far beyond that trend kept their own variance.")
        if not replicates.design.is_balanced:
            sentences.append(
                "If the replicates that weighed most in the difference were the noisier ones, all variances were "
                "raised to match (HC2; MacKinnon and White 1985)."
            )
    rate = f"{100 * params.fdr:g}%"
    if summary["candidates"]:
        merged = "" if summary["sites"] in ("given", "peaks") else "Neighbouring calls of one direction were merged. "
        sentences.append(
            f"{merged}Candidates were selected at a nominal false discovery rate of {rate}; the real one cannot be "
            "known without replicates."
        )
    elif summary["sites"] in ("given", "peaks"):
        sentences.append(
            f"The false discovery rate was held at {rate} by a two-stage Benjamini-Hochberg rule, with hypotheses "
            "weighted by abundance (Ignatiadis et al. 2016)."
        )
    else:
        null = ", against the runs that swapped labels gave" if summary["sites"] == "runs" else ""
        sentences.append(
            f"Neighbouring calls of one direction were merged, and the false discovery rate of the merged regions was "
            f"held at {rate}{null}."
        )
    return " ".join(sentences)


def what_was_tested(summary: Summary, size: int) -> str:
    count, width = f"{summary['tested']:,}", words.bases(size)
    return {
        "given": f"{count} given regions were tested.",
        "peaks": f"The samples' peaks were merged, and {count} consensus peaks were tested.",
        "windows": f"{count} windows of {width}, or up to 20 times that where enrichment was broad, stood above the "
        "background and were tested; they were chosen without regard to the groups.",
        "whole peaks": f"Windows of {width} that stood above the background were chosen without regard to the groups. "
        f"As the groups' signals differed in shape, they were joined from valley to valley, and across shallow "
        f"valleys unless a side changed twofold; {count} were tested.",
        "all windows": f"{count} windows of {width} had data and were tested.",
        "probes": f"{count} probes were tested.",
        "runs": f"{count} runs of three or more CpGs with a smoothed difference of 10 points or more and no gap over "
        "1 kb were candidates (after Korthauer et al. 2019).",
    }[summary["sites"]]
