"""What was found and how, in sentences."""

from analysis.kinds.correlate import Params
from analysis.methods.correlation.facts import PairFacts
from analysis.methods.correlation.observe import Observer
from analysis.methods.correlation.wording import FEW, effect, findings, name_of_r, resting, rule, sharing
from analysis.methods.differences import amounts, methylomes
from analysis.text import words
from attributes.errors import counted, listed


def headline(pairs: list[PairFacts], tracks: int, params: Params) -> str:
    name = name_of_r(params.method, bool(params.control))
    best, worst = max(pairs, key=lambda pair: pair["r"]), min(pairs, key=lambda pair: pair["r"])
    if tracks == 2 or len(pairs) == 1:
        return f"{effect(best, name, params.model_dump())} {findings(best, params.select)}".strip()
    sets = [pair for pair in pairs if pair.get("enrichment") is not None]
    if len(sets) == len(pairs):
        most, least = max(sets, key=lambda pair: pair["enrichment"]), min(sets, key=lambda pair: pair["enrichment"])
        return (
            f"Of {tracks} sets of regions, {most['a']} and {most['b']} coincide most: they {sharing(most)}. "
            f"{least['a']} and {least['b']} coincide least: they {sharing(least)}."
        )
    parts = [
        f"Of {tracks} tracks, {best['a']} and {best['b']} agree most ({name} = {best['r']:.2f}).",
        resting(best),
        f"{worst['a']} and {worst['b']} agree least ({worst['r']:.2f}).",
    ]
    if sets:
        most = max(sets, key=lambda pair: pair["enrichment"])
        parts.append(f"Of the sets of regions, {most['a']} and {most['b']} coincide most: they {sharing(most)}.")
    if others := sum(bool(pair["loci"]) for pair in pairs if pair is not best):
        parts.append(f"In {counted(others, 'other pair' if best['loci'] else 'pair')}, r rests on a few loci.")
    if (fewest := min(pair["n"] for pair in pairs)) < FEW:
        parts.append(f"Some pairs have only {fewest} points, which can give any r by chance.")
    return " ".join(filter(None, parts))


def methods(params: Params, observer: Observer, windows: bool, tracks: int, has_sets: bool) -> str:
    regions = observer.regions.name if observer.regions else None
    controls = [control.name for control in observer.controls]
    weighted = "weighted by their length" if params.weighting == "base" else "each counted once"
    observations = {
        "piece": f"the stretches in which both tracks are constant, {weighted}",
        "bin": f"base-weighted means in bins of {words.bases(params.bin_size or 0)}",
        "region": f"base-weighted means over the regions of {regions}",
    }[observer.noun]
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
            f"Sliding windows overlapped by {params.overlap:.0%} and held at least 10 data points. They were selected "
            f"by {rule(params)}, and those that overlap and deviate in one direction were merged into regions."
        )
        sentences.append(
            "The test compares Fisher's z of variance-stabilised values with a running median over local variance, "
            "in units of a robust local spread, and corrects within each pair over all sizes and both directions."
            if params.select == "fdr"
            else "Each window was compared with those of its size on its chromosome."
        )
        sentences.append(
            "Between tracks of one mark and type, candidate differences are places that, after scaling, differ more "
            "than the usual variation between the two allows, and at least "
            f"{2**amounts.PEAK_PAIR_LEAST:g}-fold at peaks (other "
            f"signal: {2**amounts.PAIR_LEAST:g}-fold; tracks with negative values: by a standard deviation; "
            f"methylation: by {methylomes.PAIR_LEAST:g} points over a run of CpGs)."
        )
    if has_sets:
        sentences.append(
            "For sets of regions, enrichment is their shared bases over those expected if both were spread evenly"
            f"{f' over {regions}' if regions else ''}, and the Jaccard index their shared bases over those in either."
        )
    if tracks > 2:
        sentences.append(
            "Tracks were clustered by average linkage on 1 − r, and principal components taken of the matrix of r."
        )
    return " ".join(sentences)
