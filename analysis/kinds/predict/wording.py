"""The headline and the methods paragraph."""

import math

from analysis.kinds.predict import Params
from analysis.kinds.predict.summary import Doubt, PredictionSummary
from analysis.methods.regression import wording
from analysis.methods.regression.params import LABELS
from analysis.stats.intervals import LEVEL
from analysis.text import words
from attributes.errors import counted

DOUBTS: dict[Doubt, str] = {
    "other chromosomes": "most lie on chromosomes without any measurement, and no whole chromosome was held out.",
    "sparser": "most lie where sites are sparser than at nearly any measured one, as outside CpG islands.",
    "extreme": "the gaps lie where the track or a feature is unusually high, or low. Values may be missing for that "
    "reason, as with masked peaks, dropped zeros or blacklisted regions, so the predictions have no intervals.",
    "beyond": "in some, a feature lies far beyond its range at the measured places, as where misplaced reads pile up. "
    "Do not trust the values that are marked as extrapolated.",
    "unseen": "the neighbours say little about gaps this long, so the predictions are little more than the mean, and "
    "nothing shows whether the gaps share it. Add features that have data there.",
}
WIDE = 0.2
"""A wider range of R² is given without its middle."""


def headline(summary: PredictionSummary) -> str:
    target, count = summary["target"], counted(summary["predicted"], summary["unit"])
    count += f" of {words.bases(summary['bin_size'])}" if summary["bin_size"] else ""
    held_out: PredictionSummary = {**summary, "r2": summary["r2_held_out"]}
    finding, filled = wording.finding(held_out), f"{target} was predicted in {count} where it was not measured."
    if not summary["predicted"]:
        nothing = f"Nothing was predicted: {summary['obstacle']}"
        parts = [nothing, finding]
        return " ".join(parts if summary["beats_mean"] else parts[::-1])
    doubt = f" How well is not known, and R² may be below 0: {DOUBTS[summary['doubt']]}" if summary["doubt"] else ""
    if not summary["beats_mean"]:
        useless = f"No method beats the mean at predicting {target}." if doubt else finding
        return f"{useless} Its predictions for {count} therefore say no more than the mean would.{doubt}"
    if doubt:
        return filled + doubt
    if math.isnan(summary["r2"]):
        return (
            f"{filled} Their R² cannot be foretold: they are too few, or the gaps too long beside what was measured. "
            f"Go by their intervals, which held {summary['coverage']:.0%} of the values on "
            f"{wording.HELD_OUT[summary['cv']]}."
        )
    return f"{filled} {expectation(summary, span) if (span := summary['r2_range']) else finding}"


def expectation(summary: PredictionSummary, span: list[float]) -> str:
    basis = f"Judged on {wording.HELD_OUT[summary['cv']]} with gaps like these"
    method, (low, high) = LABELS[summary["best_method"]], (f"{end:z.2f}" for end in span)
    if span[1] - span[0] > WIDE:
        worse = " Below 0, they are further off than the gaps' own mean." if span[0] < 0 else ""
        return (
            f"{basis}, the R² of these values, by {method}, may be anywhere from {low} to {high} ({LEVEL:.0%} range): "
            f"it depends on what the gaps happen to hold.{worse}"
        )
    shown = f" ({LEVEL:.0%} range {low} to {high})" if low != high else ""
    return (
        f"{basis}, {method} should reach R² = {summary['r2']:z.2f}{shown}, and the mean of four neighbours "
        f"{summary['r2_neighbours']:z.2f}."
    )


def methods_paragraph(summary: PredictionSummary, params: Params) -> str:
    where, gaps = "all features had data and the target had none", ""
    if not params.features_only:
        where = "the target had no data"
        gaps = (
            "In training and testing, each site had as many neighbouring sites hidden as a randomly drawn missing site "
            "has, and features were hidden until they were missing as often as in the gaps. A missing feature took "
            "its mean and was marked. "
        )
    if summary["r2_range"]:
        gaps += (
            "For the R² expected in the gaps, held-out sites were weighted to match the distribution of the "
            "predictions there. Its median and range came from runs of held-out sites as long as the gaps. "
        )
    elif summary["doubt"]:
        gaps += "The scores of the held-out sites could not be taken to apply to the gaps. "
    intervals = (
        f"The {LEVEL:.0%} intervals are conformal quantiles of the held-out errors within groups of similar "
        "predictions. Values and intervals"
    )
    return (
        f"{gaps}The best method, {LABELS[summary['best_method']]}, was refitted without holding out a fold, and "
        f"applied wherever {where}. {'Values' if summary['doubt'] == 'extreme' else intervals} were kept within the "
        "target's possible range."
    )
