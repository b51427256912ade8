"""The result in words. None of them may hold a value of the signal."""

import polars as pl

from analysis.kinds.segment import Params
from analysis.kinds.segment.labels import GENE_MARGIN
from analysis.kinds.segment.learn import Learner
from analysis.kinds.segment.model import Trained
from analysis.kinds.segment.outputs import Contest, Summary
from analysis.methods.observations import described
from analysis.text import words
from attributes.errors import counted, listed
from attributes.sites import Sites

NAMES = {
    "hmm": "The model",
    "hmm_tuned": "Tuned to find more",
    "hmm_viterbi": "Tuned for fewest errors",
    "threshold": "A simple threshold",
    "hmm_tuned_ignore": "Spacing ignored",
    "hmm_tuned_transitions": "Spacing in transitions",
    "hmm_tuned_evidence": "Spacing as evidence",
}
VERDICTS = {
    "hmm": "the model wins",
    "hmm_tuned": "the tuned model wins",
    "threshold": "the threshold wins",
    "tie": "a tie",
}
TIE = 0.005
NO_BETTER_THAN_CHANCE = 0.1


def contest(evaluation: pl.DataFrame) -> Contest:
    hmm, tuned, threshold = evaluation["youden"][:3]
    winner, specificity = None, evaluation["specificity"][0]
    if None not in (hmm, tuned, threshold):
        lead = max(hmm, tuned) - threshold
        winner = "tie" if abs(lead) < TIE else "threshold" if lead < 0 else "hmm" if hmm >= tuned else "hmm_tuned"
    return Contest(youden=hmm, youden_tuned=tuned, youden_threshold=threshold, winner=winner, specificity=specificity)


def headline(signal: str, summary: Summary, params: Params, luck: float) -> str:
    """`luck` is the score that calls unrelated to the labels might reach."""
    found = f"No active segment was found in {signal}."
    if summary["segments"]:
        spaced = " or its rows are spaced as in the active labels" if summary["spacing"] == "evidence" else ""
        found = (
            f"{signal} has {counted(summary['segments'], 'active segment')} over "
            f"{words.bases(summary['active_bases'])}, where its values are {summary['direction']}{spaced}."
        )
    labels = "the labels given" if params.trained else "held-out labels"
    hmm, tuned, threshold = summary["youden"], summary["youden_tuned"], summary["youden_threshold"]
    if hmm is None:
        if summary["specificity"] is not None and not summary["labelled_active"]:
            return f"{found} Specificity on {labels} is {summary['specificity']:.3f}; sensitivity needs positives."
        reason = "as labels lie in too few places" if params.has_labels else "for want of labels"
        return f"{found} The calls are untested, {reason}."
    false = 1 - (summary["specificity"] or 0)
    found += f" On {labels}, the model finds {hmm + false:z.0%} of what is active and calls {false:.0%} of what is not."
    if hmm <= luck:
        found = f"These labels do not show that the calls are better than chance. {found}"
    if tuned is None or threshold is None:
        return found
    verdict = VERDICTS[str(summary["winner"])]
    if max(hmm, tuned, threshold) < NO_BETTER_THAN_CHANCE:
        verdict = "neither is much better than chance"
    elif max(hmm, tuned, threshold) <= luck:
        verdict = "labels in more places are needed to tell"
    when_tuned = "" if f"{tuned:.2f}" == f"{hmm:.2f}" else f" ({tuned:.2f} when tuned)"
    return f"{found} From 0 to 1, it scores {hmm:.2f}{when_tuned} and a simple threshold {threshold:.2f}: {verdict}."


def false_share(evaluation: pl.DataFrame, called: float, params: Params) -> float | None:
    """The share of the calls that the test expects to be false. `called` is the share of the signal that is called.

    Where negatives were chosen apart from the positives, precision only tells how many of each were chosen.
    Without positives, all that is active is taken to be found, which gives the highest share.
    """
    tested = evaluation.row(0, named=True)
    if not called or tested["specificity"] is None:
        return None
    false_rate, found = 1 - tested["specificity"], tested["sensitivity"] if tested["active"] else 1
    if tested["active"] and not (params.negative or params.assay == "binding"):
        return None if tested["precision"] is None else float(1 - tested["precision"])
    if found <= false_rate:
        return None if tested["active"] else 1.0
    inactive = min(max((found - called) / (found - false_rate), 0), 1)
    return float(min(false_rate * inactive / called, 1))


def cautions(summary: Summary, false: float | None, drifts: dict[str, int], *, are_apart: bool) -> list[str]:
    """What a good score would otherwise hide. `drifts` are those of `levels.drift`, by chromosome."""
    found = []
    if false is not None and false > 0.5:
        if summary["youden"] is not None:
            found.append(f"To judge by those labels, {false:.0%} of what it calls is not active.")
        elif not summary["labelled_active"]:
            found.append(
                f"Take care: it calls {words.percent(1 - (summary['specificity'] or 0))} of the negatives and "
                f"{words.percent(summary['active_share'])} of the whole signal, so most of what it calls may be "
                "background. Add positives."
            )
    if are_apart:
        found.append(
            "Take care: positives and negatives lie in different parts of the genome, so whatever sets those apart, "
            "such as copy number, can pass for activity. Add negatives between the positives, and positives between "
            "the negatives."
        )
    effects = [
        f"too {amount} may be called on {listed(chroms)}"
        for side, amount in ((1, "much"), (-1, "little"))
        if (chroms := [chrom for chrom in drifts if drifts[chrom] == side])
    ]
    if effects:
        found.append(
            f"Take care: {', and '.join(effects)}, where the background is unlike that of the labels, as with another "
            "copy number. Segment the ratio to a control."
        )
    return found


def notes(
    summary: Summary, evaluation: pl.DataFrame, false: float | None, learner: Learner | None, params: Params
) -> list[str]:
    found = []
    if summary["chains"] > summary["observations"] / 2:
        found.append("Most data points have no neighbour within max_gap, so each is judged alone. Raise max_gap.")
    if summary["active_share"] > 0.5:
        found.append(
            "More than half of the signal is called active. If that is unexpected, check that the labels include "
            "typical inactive stretches."
        )
    if not learner:
        return found
    labelled = summary["labelled_active"] + summary["labelled_inactive"]
    tested = (evaluation["active"][0] or 0) + (evaluation["inactive"][0] or 0)
    if not learner.from_negatives and summary["youden"] is None:
        found.append(
            "No labels of both classes could be held out. To get a test, label active regions in more places, with "
            "inactive ones between them."
        )
    elif 0 < tested < labelled:
        found.append(f"The model learned from all {labelled:,} labelled data points; {tested:,} were tested.")
    if learner.sees_boundaries and params.region_length:
        found.append("region_length is not used, since the labels show how long regions are.")
    if params.spacing == "auto" and summary["spacing"] == "evidence":
        found.append(
            "The spacing of the rows tells the labels apart too, so it was used as evidence. Regions may be called "
            "for their spacing alone, whatever their values. To judge by values only, set spacing=transitions."
        )
    if summary["calls"] == "tuned" and not params.tuned and false is not None and summary["youden"] is not None:
        found.append(
            f"The labels chose calls that miss little, and about {false:.0%} of the calls are false. For "
            "fewer and surer calls, ask for the fewest errors (viterbi)."
        )
    return found


def label_source(params: Params) -> str:
    if params.assay == "transcription":
        return "annotated genes, with exons as active"
    if params.assay == "binding":
        interiors = f"gene interiors (at least {words.bases(GENE_MARGIN)} from any gene's end) as negatives"
        return f"labelled regions, with {interiors}" if params.positive else interiors
    return "labelled regions" if params.positive else "regions known to be inactive"


def methods(
    signal: str, sites: Sites, model: Trained, learner: Learner | None, summary: Summary, params: Params
) -> str:
    emissions = "discrete emissions" if model.model == "discrete" else "Gaussian kernel density emissions"
    distance = "that distance as a second emission" if model.gap_transitions else "distances as emissions"
    extras = [
        (model.hazards, "explicit state durations"),
        (model.gap_transitions, "transitions that depend on the distance between data points"),
        (model.gap_emissions, distance),
    ]
    features = " and ".join([emissions, *(text for used, text in extras if used)])
    parts = [
        f"{signal} was read as {summary['observations']:,} data points ({described(sites)}), in chains that end at "
        f"gaps over {words.bases(summary['max_gap'])}, and segmented with a {summary['states']}-state hidden Markov "
        f"model after Du et al. (2006), with {features}."
    ]
    if not learner:
        parts.append("The model had been trained earlier, and was applied unchanged.")
    else:
        parts.append(
            f"It was learned from {label_source(params)} ({summary['labelled_active']:,} active and "
            f"{summary['labelled_inactive']:,} inactive data points)."
        )
        if learner.from_negatives:
            parts.append("The active density is the overall one less the inactive one's share of it.")
        if not learner.sees_boundaries:
            length = words.bases(model.spacing / model.transitions[1][0])
            parts.append(f"Transitions were set from an expected region length of {length} and the active share.")
    rule = f"posteriors of at least {params.cutoff:.3g}" if params.cutoff else "the Viterbi path"
    if summary["calls"] == "tuned":
        rule = (
            f"posteriors of at least {model.tuned_cutoff:.3g}, with each value given a weight of {model.tuned_weight:g}"
        )
    parts.append(f"Segments were called from {rule}, and ranked by the log-odds of their strongest stretch.")
    if summary["folds"]:
        parts.append(f"Labels were held out in {summary['folds']}.")
        if summary["winner"]:
            parts.append(
                "A threshold's direction, cutoff, maxgap and minrun, and the HMM's posterior cutoff and weight of "
                "values, were tuned for Youden's J on the same training labels. Whether to use that tuning, and "
                "distances as evidence, was decided within each fold's training labels, unless it had been set."
            )
    return " ".join(parts)
