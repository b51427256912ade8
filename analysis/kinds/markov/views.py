"""All states at a glance, and each state's chains."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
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
from analysis.plots.bars import Bars, histogram
from analysis.plots.genome import overview
from analysis.plots.heatmap import untitled_heatmap
from analysis.plots.states import each_sample

STABLE, VARIABLE, GC = figures.PALETTE[0], figures.PALETTE[1], figures.PALETTE[4]
CHANCE = {"color": figures.FAINT, "dash": "dash", "width": 1}
DETAILS = ("held_out", "stable_variability", "variable_variability", "stable_gc", "variable_gc")
WORDS_DRAWN = 10
STATES_IN_REPORT = 30


def tested(result: Stored) -> dict[int, str]:
    """Labels by their numbers, which is how a URL names them."""
    labels = result.table("evaluation").select("state").collect()["state"]
    return {result.summary["states"].index(label): label for label in labels}


def state_of(result: Stored, selection: Selection) -> tuple[int, str]:
    states = tested(result)
    number = chosen(selection, "state", list(states), result.summary["states"].index(result.summary["scored_state"]))
    return number, states[number]


def page(result: Stored, selection: Selection) -> Page:
    return state_page(result, selection) if "state" in selection else states_page(result)


def report_pages(result: Stored) -> Iterator[dict[str, Any]]:
    return ({"state": number} for number in list(tested(result))[:STATES_IN_REPORT])


def focus(result: Stored, selection: Selection) -> Focus:
    number, label = state_of(result, selection)
    units = result.table("predictions").filter(state=label)
    return Focus(
        inputs=[result.parameters["sequence"]],
        curves={f"Held-out log-odds of the units taken from {label}": units.rename({"log_odds": "value"})},
        regions=result.table("extremes").filter(state=label),
        sections=lambda *locus: [each_sample(result, selection, *locus)],
        trail={f"State {label}": link(state=number)} if "state" in selection else {},
    )


def states_page(result: Stored) -> Page:
    evaluation, order = result.table("evaluation").collect(), result.summary["order"]
    sections: list[Section] = [
        auc_figure(result, evaluation),
        Table(
            "Precision and recall",
            evaluation,
            link=lambda row: link(state=result.summary["states"].index(row["state"])),
            hidden=DETAILS,
            help=f"On held-out units, at order {order}. Stable is the positive class and half of n, so guessing has a "
            "precision and an AUC of 0.5.",
        ),
        orders_matrix(result, evaluation),
        *genome_sections(result),
    ]
    if (skipped := result.table("skipped").collect()).height:
        help_line = "Usable units are free of N. A state needs 100 stable units, and as many that are more variable."
        sections.append(Table("Skipped states", skipped, help=help_line))
    return Page("All states", sections)


def genome_sections(result: Stored) -> list[Section]:
    if not result.allows("_cells"):
        return []
    cells = result.table("_cells")
    figure = overview(result, cells, "Mean log-odds (bits)", {})
    figure.title = f"The genome, scored for stable {result.summary['scored_state']}"
    figure.help = f"Above 0, the DNA is more like this state's stable units than its variable ones. {figure.help}"
    chromosomes = cells.group_by(chromosome="chrom", maintain_order=True).agg(
        pl.sum("units"), mean_log_odds=pl.col("value").dot("units") / pl.sum("units")
    )
    return [
        figure,
        Table("Chromosomes", chromosomes, link=lambda row: link(locus=row["chromosome"])),
    ]


def auc_figure(result: Stored, evaluation: pl.DataFrame) -> Figure:
    points = {
        "type": "scatter",
        "mode": "markers",
        "y": np.arange(evaluation.height),
        "customdata": list(tested(result)),
        "meta": {"link": "?state={0}"},
        "hovertemplate": "%{y}: %{x:.3f}<extra></extra>",
    }
    auc = evaluation["auc"]
    interval = {"array": evaluation["auc_upper"] - auc, "arrayminus": auc - evaluation["auc_lower"], "thickness": 1.5}
    data = [
        points
        | {
            "name": "GC content alone",
            "x": evaluation["gc_auc"],
            "marker": {"color": GC, "size": 9, "symbol": "diamond"},
        },
        points
        | {"name": f"Chains of order {result.summary['order']}", "x": auc, "marker": {"color": STABLE, "size": 9}}
        | {"error_x": interval | {"color": STABLE, "width": 3}},
    ]
    lowest = min(0.45, *evaluation["auc_lower"], *evaluation["gc_auc"])
    layout = {
        "xaxis": figures.axis("Held-out AUC", range=[lowest - 0.02, 1.02]),
        "yaxis": figures.categories(evaluation["state"].to_list(), "State", range=[evaluation.height - 0.5, -0.5]),
        "shapes": [{"type": "line", "x0": 0.5, "x1": 0.5, "yref": "paper", "y0": 0, "y1": 1, "line": CHANCE}],
        "height": max(220, 100 + 24 * evaluation.height),
    }
    help_line = (
        "A state whose interval crosses the dashed line may be at chance. Intervals hold at 95% for all states at "
        "once. Click a point to open its state."
    )
    return Figure("How well DNA tells stable from variable", data, layout, help=help_line)


def orders_matrix(result: Stored, evaluation: pl.DataFrame) -> Figure:
    aucs = result.table("orders").collect()["auc"].to_numpy().reshape(evaluation.height, -1)
    columns = ["GC alone", *range(aucs.shape[1])]
    data, layout = untitled_heatmap(
        np.column_stack([evaluation["gc_auc"], aucs]),
        columns,
        evaluation["state"].to_list(),
        "Held-out AUC",
        limits=(0, 1),
        link="?state={1}",
        keys=(range(len(columns)), list(tested(result))),
        titles=("Order of the chains", "State"),
    )
    help_line = (
        "A rise to the right means that longer words matter; a fall, that there is too little DNA to learn them."
    )
    return Figure("AUC by order", data, layout, help=help_line)


def state_page(result: Stored, selection: Selection) -> Page:
    number, label = state_of(result, selection)

    def own(table: str) -> pl.DataFrame:
        return result.table(table).filter(state=label).drop("state").collect()

    row, kmers = own("evaluation").row(0, named=True), own("kmers")
    facts = {
        "AUC": f"{row['auc']:.2f} ({row['auc_lower']:.2f} to {row['auc_upper']:.2f})",
        "Precision": row["precision"] and round(row["precision"], 2),
        "Recall": round(row["recall"], 2),
        "Units in each class": row["n"] // 2,
        "Variability: stable, variable": f"{row['stable_variability']:.1f}, {row['variable_variability']:.1f}",
        "GC: stable, variable": f"{row['stable_gc']:.0%}, {row['variable_gc']:.0%}",
    }
    sections: list[Section] = [
        Choices("State", "state", tested(result), number),
        Facts("", facts),
        roc_figure(own("_curves"), row),
        orders_figure(own("orders"), row["gc_auc"]),
        scores_figure(own("_histograms")),
        *([kmers_figure(kmers)] if kmers.height else []),
        Table(
            "Most telling k-mers",
            kmers,
            help="Counts on either strand, ranked by what they add to the divergence between the classes. "
            "They describe these units; only the AUC says whether they carry over to others.",
        ),
    ]
    if result.allows("extremes"):
        help_line = "The held-out units with the highest and the lowest log-odds. The column stable is the truth."
        sections.append(Table("Most confident calls", own("extremes"), help=help_line))
    if label != result.summary["scored_state"]:
        sections.append(FollowUp("Score the genome", f"Score the genome with the model of {label}", {"state": label}))
    return Page(f"State {label}", sections, lead=f"On held-out DNA, this state's chains are {row['verdict']}.")


def roc_figure(curves: pl.DataFrame, row: dict[str, Any]) -> Figure:
    lines = {"chains": (f"Chains ({row['auc']:.2f})", STABLE), "gc": (f"GC content alone ({row['gc_auc']:.2f})", GC)}
    data = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": name,
            "x": curves.filter(method=method)["false_positive_rate"],
            "y": curves.filter(method=method)["true_positive_rate"],
            "line": {"color": colour},
        }
        for method, (name, colour) in lines.items()
    ]
    layout = {
        "xaxis": figures.axis("Variable units called stable", range=[-0.01, 1], tickformat=".0%"),
        "yaxis": figures.axis("Stable units called stable", range=[0, 1.01], tickformat=".0%"),
        "shapes": [{"type": "line", "x0": 0, "x1": 1, "y0": 0, "y1": 1, "line": CHANCE}],
        "height": 340,
    }
    help_line = "The further above the diagonal, the better DNA separates the classes."
    return Figure("ROC curve", data, layout, help=help_line, half=True)


def orders_figure(orders: pl.DataFrame, gc_auc: float) -> Figure:
    line = {"type": "scatter", "x": orders["order"], "hovertemplate": "%{y:.3f}<extra></extra>"}
    data = [
        line | {"name": "Chains", "y": orders["auc"], "mode": "lines+markers", "line": {"color": STABLE}},
        line | {"name": "GC content alone", "y": [gc_auc] * orders.height, "mode": "lines", "line": {"color": GC}},
    ]
    layout = {
        "xaxis": figures.axis("Order of the chains", dtick=1),
        "yaxis": figures.axis("Held-out AUC", range=[min(0.45, gc_auc, *orders["auc"]) - 0.02, 1.02]),
        "shapes": [{"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5, "line": CHANCE}],
        "height": 340,
    }
    help_line = "Order k uses words of k + 1 bases. The dashed line is chance."
    return Figure("AUC by order", data, layout, help=help_line, half=True)


def scores_figure(counts: pl.DataFrame) -> Figure:
    edges = np.append(counts["low"], counts["high"][-1])
    classes = [Bars(counts["stable"], "Stable", STABLE), Bars(counts["variable"], "Variable", VARIABLE)]
    help_line = "A unit above 0 is called stable. Where the colours overlap, DNA cannot tell."
    return histogram(
        "Scores of the two classes",
        edges,
        classes,
        "Held-out log-odds (bits)",
        "Units",
        height=420,
        help=help_line,
        half=True,
    )


def kmers_figure(kmers: pl.DataFrame) -> Figure:
    drawn = kmers.filter(pl.int_range(pl.len()).over(pl.col("log2_ratio") > 0) < WORDS_DRAWN)
    drawn = drawn.sort("log2_ratio", maintain_order=True)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": drawn["log2_ratio"],
        "y": np.arange(drawn.height),
        "marker": {"color": [STABLE if ratio > 0 else VARIABLE for ratio in drawn["log2_ratio"]]},
        "hovertemplate": "%{y}: %{x:.2f}<extra></extra>",
    }
    layout = {
        "xaxis": figures.axis("log2 (frequency in stable / in variable units)"),
        "yaxis": figures.categories(drawn["kmer"].to_list(), "k-mer", tickfont={"family": "monospace"}),
        "height": 420,
    }
    help_line = "Words to the right are commoner in stable units."
    return Figure("The k-mers that differ most", [trace], layout, help=help_line, half=True)
