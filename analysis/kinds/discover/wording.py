"""The result in words. None of them may hold a value of a track."""

import numpy as np
import polars as pl

from analysis.kinds.discover import Params
from analysis.kinds.discover.binarise import Doubts
from analysis.kinds.discover.depths import FAR_DEEPER, NEARLY_ALL
from analysis.kinds.discover.model_file import Binarising
from analysis.kinds.discover.naming import can_name, faintest
from analysis.kinds.discover.outputs import Summary
from analysis.kinds.discover.samples import Panel
from analysis.text import words
from attributes.errors import counted, listed
from attributes.track import Floats

STRONG = 0.5
NO_MARK = "no mark"
FILES = {"overlap": "peaks", "Poisson": "read counts", "control": "read counts", "threshold": "scaled signals"}


def description(marks: list[str], chances: Floats, faint: Floats) -> str:
    """A state's main marks, the strongest first."""
    order = np.argsort(-chances, kind="stable")
    strong, weak = ([marks[index] for index in order if has[index]] for has in (chances >= STRONG, chances >= faint))
    return listed(strong, 4) if strong else f"weak {listed(weak, 2)}" if weak else NO_MARK


def described_inputs(summary: Summary) -> str:
    return f"{counted(len(summary['marks']), 'mark')} in {counted(len(summary['samples']), 'sample')}"


def headline(summary: Summary, states: pl.DataFrame) -> str:
    inputs = described_inputs(summary)
    if summary["converged"] is None:
        found = f"A saved model of {counted(summary['states'], 'state')} was applied to {inputs}."
    else:
        outcome = "converged after" if summary["converged"] else "had not converged after"
        found = (
            f"{summary['states']} states were learned from {inputs}; training {outcome} "
            f"{counted(summary['iterations'] or 0, 'iteration')}."
        )
    label, marks, share, *_ = states.row(int(states["share"].to_numpy().argmax()))
    return f"{found} The commonest is {label} ({marks}), on {share:.1%} of the bases."


def unseen_marks(marks: list[str], emissions: Floats) -> list[str]:
    """A mark in no state would read as absent from the genome, but it may as well be nearly everywhere."""
    unseen = [marks[index] for index in np.flatnonzero(emissions.max(axis=0) < faintest(emissions))]
    if not unseen:
        return []
    return [
        f"Take care: no state has {listed(unseen)}, which does not show absence. A mark may be too rare for these "
        "states, or too weak for these bins, or so widespread that it passes for background. Try a larger bin_size, or "
        "give its domains as a file of regions."
    ]


def of_samples(pairs: list[tuple[str, str]]) -> str:
    return listed([f"{mark} of {sample}" for mark, sample in pairs])


def on_depth(marks: pl.DataFrame, doubts: Doubts, params: Params) -> list[str]:
    """What thinning cost, and where the samples still differ in depth."""
    found = []
    if (thinned := marks.filter(pl.col("kept") < NEARLY_ALL).sort("kept", maintain_order=True)).height:
        mark, sample, kept = thinned["mark", "sample", "kept"].row(0)
        found.append(
            f"So that the samples compare, reads were thinned to equal depth: most of all {mark} of {sample}, to "
            f"{words.percent(kept, 2)}."
        )
        if FAR_DEEPER * kept <= 1:
            found.append(
                "That hides weak states, and any even loss of a mark. For the fullest map of each sample, turn off "
                "equal_depth."
            )
    shallow = marks.filter(pl.col("depth") < NEARLY_ALL * pl.col("depth").max().over("mark"))["mark", "sample"].rows()
    if shallow := [pair for pair in shallow if pair not in doubts.lacking]:
        remedy = "thin_to_shallowest, at the cost of the others' reads" if params.equal_depth else "equal_depth"
        found.append(
            f"Take care: with fewer reads than another sample, {of_samples(shallow)} will show less of the weak "
            f"states. To compare all samples, set {remedy}."
        )
    return found


def cautions(marks: pl.DataFrame, doubts: Doubts, panel: Panel, settings: Binarising) -> list[str]:
    """What makes the samples' maps differ although their chromatin may not."""
    by_mark = marks.group_by("mark", maintain_order=True).agg(
        is_mixed=pl.col("rule").replace("control", "Poisson").n_unique() > 1,
        lacks_control=(pl.col("rule") == "control").any() & (pl.col("rule") == "Poisson").any(),
    )
    found = []
    if doubts.hidden:
        found.append(
            f"Take care: the two levels of {of_samples(doubts.hidden)} may be those of a widespread mark, which calls "
            "against the mean miss. Unmappable DNA, lost copies or an uneven background look the same. If the mark "
            "does come in broad domains, set background=domains."
        )
    if doubts.lacking:
        found.append(
            f"There are few reads and next to no enrichment in {of_samples(doubts.lacking)}, as after a knock-out or a "
            "failed experiment. Depth alone does not explain that."
        )
    if mixed := by_mark.filter("is_mixed")["mark"].to_list():
        found.append(
            f"The samples' files of {listed(mixed)} are of different kinds, which alone makes the maps differ."
        )
    if lacking := by_mark.filter("lacks_control")["mark"].to_list():
        found.append(f"Only some samples have a control for {listed(lacking)}, which alone makes the maps differ.")
    signals = marks.filter(rule="threshold").select("sample", "mark").rows()
    if unchecked := list(dict.fromkeys(mark for sample, mark in signals if panel.backgrounds.get(sample))):
        found.append(
            f"The control corrects nothing in {listed(unchecked)}: only reads or whole counts are set against it."
        )
    learned = {FILES.get(rule) for rule in settings.rules.split("+")} if settings.rules else set(FILES.values())
    if unlike := sorted({FILES[rule] for rule in marks["rule"]} - learned):
        found.append(f"The model was not learned from {' or '.join(unlike)}, whose calls may not fit it.")
    return found


def notes(
    summary: Summary, states: pl.DataFrame, marks: pl.DataFrame, missed: list[str], params: Params, settings: Binarising
) -> list[str]:
    found = []
    if summary["converged"] is False:
        found.append("Training stopped before the likelihood had settled. Raise max_iterations.")
    if flagged := states.drop_nulls("artefact")["state"].to_list():
        found.append(f"Probably an artefact: {listed(flagged)}. The table of states says why. Exclude a blacklist.")
    if unused := states.filter(share=0)["state"].to_list():
        advice = "" if params.trained else " The data may not support this many states: ask for fewer."
        found.append(f"No bin has the state {listed(unused)}.{advice}")
    for where, wrong in (("no bin", pl.col("present") == 0), ("every bin", pl.col("present") == pl.col("bins"))):
        rows = marks.filter(wrong, pl.col("bins") > 0).select("sample", "mark").iter_rows()
        if named := [f"{mark} of {sample}" for sample, mark in rows]:
            found.append(f"Present in {where}: {listed(named)}. If the experiment failed, leave that track out.")
    if lowered := marks.filter(pl.col("background") < 1)["mark", "sample"].rows():
        found.append(
            f"Widespread, and so called against a level below the track's mean: {of_samples(lowered)}. To call as "
            "ChromHMM does, set background=mean."
        )
    guessed = marks.filter(rule="threshold")["mark"].unique(maintain_order=True).to_list()
    if guessed and settings.threshold is None:
        found.append(
            f"These marks are neither peaks nor whole read counts, and got a threshold from their own values: "
            f"{listed(guessed)}. The table of marks has it. Set threshold if your scale has a usual one."
        )
    uneven = marks.filter(pl.col("depth").is_null())["mark"].unique(maintain_order=True).to_list()
    if uneven and params.equal_depth and (params.thin_to_shallowest or len(summary["samples"]) > 1):
        found.append(f"equal_depth can thin only reads or whole counts, and left these as they are: {listed(uneven)}.")
    if params.threshold is not None and "threshold" not in marks["rule"]:
        found.append("threshold is not used, since every mark is peaks, calls or whole read counts.")
    if missed:
        found.append(f"No bin with a state overlaps {listed(missed)}, so there is no enrichment for it.")
    return found


def methods(summary: Summary, marks: pl.DataFrame, panel: Panel, params: Params, settings: Binarising) -> str:
    threshold = f"a threshold that each track's own noise reaches with a chance of about {settings.p_value:g} or less"
    if any(part.type == "methylation" for has in panel.samples.values() for parts in has.values() for part in parts):
        threshold += ", except that methylation counted from 50%, or from less if little of it was so high"
    if settings.threshold is not None:
        threshold = f"a threshold of {settings.threshold:g}"
    rules = {
        "overlap": "peaks and calls by any overlap",
        "Poisson": f"read counts by a Poisson tail of {settings.p_value:g} around each track's mean",
        "control": f"read counts with a control by a Poisson tail of {settings.p_value:g} around the track's mean "
        "times the control's enrichment over the 11 nearest bins, after adding one read to each of its bins",
        "threshold": f"signals by {threshold}",
    }
    used = "; ".join(text for rule, text in rules.items() if rule in marks["rule"])
    if lowered := marks.filter(pl.col("background") < 1)["mark"].unique(maintain_order=True).to_list():
        used += (
            f"; where the domains of {listed(lowered, len(lowered))} covered much of a sample, the track's mean was "
            "replaced by its level between them, or by a quarter of its level in them if that was higher"
        )
    if (marks["kept"] < 1).any():
        used += "; counts were first thinned at random to the shallowest sample that shows each mark"
        if marks.select((pl.col("depth") < pl.col("depth").max().over("mark")).any()).item():
            used += ", apart from any with under half the reads of the rest"
    model = (
        f"{summary['states']}-state hidden Markov model with independent Bernoulli emissions, as in ChromHMM "
        "(Ernst and Kellis, 2012),"
    )
    is_named = can_name(summary["marks"]) and not (params.numbered or params.state_names)
    fitted = (
        f"A previously trained {model} was applied unchanged"
        if params.trained
        else f"One {model} was fitted to all samples by Baum-Welch with SQUAREM acceleration, from the best of "
        f"{counted(params.starts, 'starting point')}"
    )
    return (
        f"{described_inputs(summary)} were binarised in bins of {words.bases(settings.bin_size)} ({used}). "
        f"{fitted} (log-likelihood {summary['log_likelihood']:,.1f}). "
        "Missing marks were left out of the likelihood. Each bin was given the state with the highest posterior."
        + (" States were named by rule from their marks." if is_named else "")
    )
