"""The headline and the methods paragraph."""

from analysis.kinds.predict import Params
from analysis.kinds.predict.summary import PredictionSummary
from analysis.methods.regression import wording
from analysis.methods.regression.params import LABELS
from analysis.stats.intervals import LEVEL
from analysis.text import words
from attributes.errors import counted

UNTESTED = (
    "But most of those lie on chromosomes without any measurement, and no whole chromosome was held out, so the real "
    "R² may be far lower."
)
EXTREME = (
    "But most of those are predicted higher, or lower, than nearly any measured place. If they are missing for that "
    "reason, as with masked peaks or dropped zeros, the real R² may be far lower, and the intervals do not hold."
)
UNLIKE = (
    "But most of those lie where sites are sparser than at nearly any measured one, as outside CpG islands, so the "
    "real R² may be far lower, and even below 0."
)


def headline(summary: PredictionSummary) -> str:
    target, count = summary["target"], counted(summary["predicted"], summary["unit"])
    count += f" of {words.bases(summary['bin_size'])}" if summary["bin_size"] else ""
    held_out: PredictionSummary = {**summary, "r2": summary["r2_held_out"]}
    finding = wording.finding(held_out)
    if not summary["predicted"]:
        nothing = f"Nothing was predicted: {summary['obstacle']}"
        parts = [nothing, finding]
        return " ".join(parts if summary["beats_mean"] else parts[::-1])
    if not summary["beats_mean"]:
        return f"{finding} Its predictions for {count} therefore say no more than the mean would."
    if (baseline := summary["r2_neighbours"]) is not None:
        low, high = (f"{end:z.2f}" for end in summary["r2_range"] or (0, 0))
        span = f" ({LEVEL:.0%} range {low} to {high})" if low != high else ""
        finding = (
            f"Judged on {wording.HELD_OUT[summary['cv']]} with gaps like these, {LABELS[summary['best_method']]} "
            f"should reach R² = {summary['r2']:z.2f}{span}, and the mean of four neighbours {baseline:z.2f}."
        )
    return f"{target} was predicted in {count} where it was not measured. {finding}"


def methods_paragraph(best: str, params: Params) -> str:
    where, gaps = "all features had data and the target had none", ""
    if not params.features_only:
        where = "the target had no data"
        gaps = (
            "In training and testing, each site had as many neighbouring sites hidden as a randomly drawn missing site "
            "has, and features were hidden until they were missing as often as in the gaps. A missing feature took "
            "its mean and was marked. For the R² expected in the gaps, held-out sites were weighted to match the "
            "distribution of the predictions there. Its range came from runs of held-out sites as long as the gaps. "
        )
    return (
        f"{gaps}The best method, {LABELS[best]}, was refitted without holding out a fold, and applied wherever "
        f"{where}. The {LEVEL:.0%} intervals are conformal quantiles of the held-out errors within groups of similar "
        "predictions. Values and intervals were kept within the target's possible range."
    )
