"""All states at a glance, and each state's chains."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.markov.examples import LEAST_UNITS
from analysis.kinds.markov.outputs import Summary
from analysis.pages.sections import (
    Choices,
    Facts,
    Figure,
    Focus,
    FollowUp,
    Page,
    Section,
    Selection,
    Table,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.bars import Bars, bars, histogram
from analysis.plots.curves import Curve, curves, roc
from analysis.plots.genome import overview
from analysis.plots.heatmap import heatmap
from analysis.plots.states import each_sample

STABLE, VARIABLE, GC = figures.PALETTE[0], figures.PALETTE[1], figures.PALETTE[4]
DETAILS = ("held_out", "stable_variability", "variable_variability", "stable_gc", "variable_gc")
WORDS_DRAWN = 10
STATES_IN_REPORT = 30


def tested(result: Stored[Summary]) -> dict[int, str]:
    """Labels by their numbers, which is how a URL names them."""
    labels = result.table("evaluation").select("state").collect()["state"]
    return {result.summary["states"].index(label): label for label in labels}


def state_of(result: Stored[Summary], selection: Selection) -> tuple[int, str]:
    states = tested(result)
    number = chosen(selection, "state", list(states), result.summary["states"].index(result.summary["scored_state"]))
    return number, states[number]


def page(result: Stored[Summary], selection: Selection) -> Page:
    return state_page(result, selection) if "state" in selection else states_page(result)


def report_pages(result: Stored[Summary]) -> Iterator[Selection]:
    return ({"state": str(number)} for number in list(tested(result))[:STATES_IN_REPORT])


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    number, label = state_of(result, selection)
    units = result.table("predictions").filter(state=label)
    kind = pl.when("stable").then(pl.lit("stable")).otherwise(pl.lit("variable"))
    reason = pl.format("A {} bin with an extreme score", kind)
    return Focus(
        inputs=[result.parameters["sequence"]],
        curves={f"Held-out score of the bins taken from {label}": units.rename({"log_odds": "value"})},
        regions=result.table("extremes").filter(state=label).with_columns(reason=reason),
        sections=lambda *locus: [each_sample(result, selection, *locus)],
        trail={f"State {label}": link(state=number)} if "state" in selection else {},
    )


def states_page(result: Stored[Summary]) -> Page:
    evaluation, order = result.table("evaluation").collect(), result.summary["order"]
    sections: list[Section] = [
        auc_figure(result, evaluation),
        Table(
            "States",
            evaluation,
            link=lambda row: link(state=result.summary["states"].index(row["state"])),
            hidden=DETAILS,
            of="evaluation",
            help=f"On held-out bins, with words of {order + 1} bases. The AUC is the chance that a stable bin scores "
            "above a variable one: 0.5 by guessing, and 1 at best.",
        ),
        orders_matrix(result, evaluation),
        *genome_sections(result),
    ]
    if (skipped := result.table("skipped").collect()).height:
        help_line = (
            f"Usable bins are free of N. A state needs {LEAST_UNITS} stable bins, and as many that are more variable."
        )
        sections.append(Table("Skipped states", skipped, of="skipped", help=help_line))
    return Page("All states", sections)


def genome_sections(result: Stored[Summary]) -> list[Section]:
    if not result.allows("_cells"):
        return []
    cells = result.table("_cells")
    figure = overview(result, cells, "Mean score (bits)", {})
    figure.title = f"The genome, scored for stable {result.summary['scored_state']}"
    figure.help = f"Above 0, the DNA is more like this state's stable bins than its variable ones. {figure.help}"
    chromosomes = cells.group_by(chromosome="chrom", maintain_order=True).agg(
        pl.sum("units"), mean_log_odds=pl.col("value").dot("units") / pl.sum("units")
    )
    return [
        figure,
        Table("Chromosomes", chromosomes, link=lambda row: link(locus=row["chromosome"]), of="_cells", folded=True),
    ]


def auc_figure(result: Stored[Summary], evaluation: pl.DataFrame) -> Figure:
    interval = evaluation["auc_lower"], evaluation["auc_upper"]
    groups = [
        Bars(evaluation["gc_auc"], "GC content alone", GC, marker="diamond"),
        Bars(
            evaluation["auc"],
            f"Words of {result.summary['order'] + 1} bases",
            STABLE,
            whiskers=interval,
            marker="circle",
        ),
    ]
    return bars(
        "How well DNA tells stable from variable",
        evaluation["state"].to_list(),
        groups,
        auc_axis(*evaluation["auc_lower"], *evaluation["gc_auc"]),
        name_axis="State",
        link="?state={0}",
        keys=list(tested(result)),
        guides=[figures.guide(x=0.5)],
        help="A state whose interval crosses the dashed line may be at chance. Intervals hold at 95% for all states "
        "at once. Click a point to open its state.",
    )


def auc_axis(*drawn: float) -> figures.Spec:
    return figures.axis("Held-out AUC", range=[min(0.45, *drawn) - 0.02, 1.02])


def orders_matrix(result: Stored[Summary], evaluation: pl.DataFrame) -> Figure:
    aucs = result.table("orders").collect()["auc"].to_numpy().reshape(evaluation.height, -1)
    columns = ["GC alone", *range(1, aucs.shape[1] + 1)]
    return heatmap(
        "AUC by length of words",
        np.column_stack([evaluation["gc_auc"], aucs]),
        columns,
        evaluation["state"].to_list(),
        "Held-out AUC",
        limits=(0, 1),
        link="?state={1}",
        keys=(range(len(columns)), list(tested(result))),
        titles=("Bases in a word", "State"),
        help="A rise to the right means that longer words matter; a fall, that there is too little DNA to learn them.",
    )


def state_page(result: Stored[Summary], selection: Selection) -> Page:
    number, label = state_of(result, selection)

    def of_state(table: str) -> pl.DataFrame:
        return result.table(table).filter(state=label).drop("state").collect()

    row, kmers = of_state("evaluation").row(0, named=True), of_state("kmers")
    facts = {
        "AUC": f"{row['auc']:.2f} ({row['auc_lower']:.2f} to {row['auc_upper']:.2f})",
        "Stable calls that are right": row["precision"] and f"{row['precision']:.0%}",
        "Stable bins found": f"{row['recall']:.0%}",
        "Bins in each class": row["n"] // 2,
        "Variability: stable, variable": f"{row['stable_variability']:.1f}, {row['variable_variability']:.1f}",
        "GC: stable, variable": f"{row['stable_gc']:.0%}, {row['variable_gc']:.0%}",
    }
    sections: list[Section] = [
        Choices("State", "state", tested(result), number),
        Facts("", facts),
        roc_figure(of_state("_curves"), row["auc"], row["gc_auc"]),
        orders_figure(of_state("orders"), row["gc_auc"]),
        scores_figure(of_state("_histograms")),
        *([kmers_figure(kmers)] if kmers.height else []),
        Table(
            "Most telling words",
            kmers,
            of="kmers",
            help="Counts on either strand, ranked by what they add to the divergence between the classes. "
            "They describe these bins; only the AUC says whether they carry over to others.",
            folded=True,
        ),
    ]
    if result.allows("extremes"):
        help_line = "The held-out bins with the highest and the lowest scores. The column stable is the truth."
        sections.append(Table("Most confident calls", of_state("extremes"), of="extremes", help=help_line))
    if label != result.summary["scored_state"]:
        sections.append(FollowUp("Score the genome", f"Score the genome with the model of {label}", {"state": label}))
    return Page(f"State {label}", sections, lead=f"On held-out DNA, this state's model is {row['verdict']}.")


def roc_figure(points: pl.DataFrame, auc: float, gc_auc: float) -> Figure:
    chains, gc = (points.filter(method=method) for method in ("chains", "gc"))
    drawn = [
        Curve(chains["false_positive_rate"], chains["true_positive_rate"], f"DNA words ({auc:.2f})", STABLE),
        Curve(gc["false_positive_rate"], gc["true_positive_rate"], f"GC content alone ({gc_auc:.2f})", GC),
    ]
    help_line = "The further above the diagonal, the better DNA separates the classes."
    return roc("ROC curve", drawn, "Variable bins called stable", "Stable bins called stable", help=help_line)


def orders_figure(orders: pl.DataFrame, gc_auc: float) -> Figure:
    drawn = [
        Curve(orders["order"] + 1, orders["auc"], "DNA words", STABLE, "lines+markers"),
        Curve(orders["order"] + 1, [gc_auc] * orders.height, "GC content alone", GC),
    ]
    axes = figures.axis("Bases in a word", dtick=1), auc_axis(gc_auc, *orders["auc"])
    help_line = "The dashed line is chance."
    return curves(
        "AUC by length of words", drawn, *axes, guides=[figures.guide(y=0.5)], height=380, help=help_line, half=True
    )


def scores_figure(counts: pl.DataFrame) -> Figure:
    edges = np.append(counts["low"], counts["high"][-1])
    classes = [Bars(counts["stable"], "Stable", STABLE), Bars(counts["variable"], "Variable", VARIABLE)]
    help_line = "A bin above 0 is called stable. Where the colours overlap, DNA cannot tell."
    axes = "Held-out score (bits)", "Bins"
    return histogram("Scores of the two classes", edges, classes, *axes, height=420, help=help_line, half=True)


def kmers_figure(kmers: pl.DataFrame) -> Figure:
    drawn = kmers.filter(pl.int_range(pl.len()).over(pl.col("log2_ratio") > 0) < WORDS_DRAWN)
    kmer, ratios = drawn.sort("log2_ratio", descending=True, maintain_order=True)["kmer", "log2_ratio"]
    figure = bars(
        "The words that differ most",
        kmer.to_list(),
        [Bars(ratios, colour=[STABLE if ratio > 0 else VARIABLE for ratio in ratios])],
        figures.axis("log2 (frequency in stable / in variable bins)"),
        name_axis="Word",
        height=420,
        help="Words to the right are commoner in stable bins.",
        half=True,
    )
    figure.layout["yaxis"]["tickfont"]["family"] = "monospace"
    return figure
