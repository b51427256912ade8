"""The genome, each state, the trades between states, the samples and the extreme regions."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.integrate import switch_views
from analysis.kinds.integrate.outputs import Summary
from analysis.kinds.integrate.stretch_views import stretch_sections
from analysis.pages.sections import (
    Choices,
    Facts,
    Figure,
    Focus,
    FollowUp,
    Links,
    Page,
    Section,
    Selection,
    Table,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.bars import Bars, bars, histogram
from analysis.plots.genome import overview
from analysis.plots.heatmap import as_matrix, heatmap
from analysis.plots.states import distinctive
from analysis.text import words
from attributes.states import state_colours
from attributes.track import Floats

MEAN_VARIABILITY = (pl.col("variability") / pl.col("units")).fill_nan(None)
VIEWS = {
    "trades": "Which states replace each other",
    "samples": "Similarity between samples",
    "regions": "Extreme regions",
}
TRADE_MEASURES = {"enrichment": "Against how common the other state is", "share": "Plain shares"}
AGREEMENTS = {"foreground_agreement": "Without the commonest state", "agreement": "All bins"}
MOST_SAMPLES_DRAWN = 150
MOST_COLUMNS_NAMED = 60
MOST_STATES_DRAWN = 100
STATES_IN_REPORT = 30


def page(result: Stored[Summary], selection: Selection) -> Page:
    pages = {
        "genome": genome_page,
        "trades": trades_page,
        "samples": samples_page,
        "regions": regions_page,
        "state": state_page,
    }
    if result.summary.get("sides"):
        pages |= {"switches": switches_page, "switch": switch_views.switch_page}
    return pages[chosen(selection, "view", list(pages))](result, selection)


def switches_page(result: Stored[Summary], selection: Selection) -> Page:
    numbers, _, more = drawn_states(result)
    return switch_views.switches_page(result, numbers, more)


def report_pages(result: Stored[Summary]) -> Iterator[Selection]:
    if result.summary.get("sides"):
        yield {"view": "switches"}
    yield from ({"view": view} for view in VIEWS)
    yield from ({"view": "trades", "measure": measure} for measure in TRADE_MEASURES)
    yield from ({"view": "samples", "measure": measure} for measure in AGREEMENTS)
    yield from (
        {"view": "state", "state": str(state)} for state in range(len(result.summary["states"]))[:STATES_IN_REPORT]
    )


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    view = selection.get("view", "")
    regions = result.table("extremes").with_columns(reason=pl.format("A {} region", "kind"))
    trail = {VIEWS[view]: link(view=view)} if view in VIEWS else {}
    if view == "switch" and result.summary.get("sides"):
        cell = switch_views.cell_of(result, selection)
        back = switch_views.cell_link(result.summary["states"], *cell.values())
        trail = {switch_views.TITLE: link(view="switches"), " to ".join(cell.values()): back}
        regions = result.table("switched").filter(**cell)
        regions = regions.with_columns(reason=pl.format("{} to {}", "from", "to"))
    return Focus(
        inputs=[],
        regions=regions,
        sections=lambda chrom, start, end: stretch_sections(result, selection, chrom, start, end),
        trail=trail,
    )


def state_link(result: Stored[Summary], label: str) -> str:
    return link(view="state", state=result.summary["states"].index(label))


def genome_page(result: Stored[Summary], selection: Selection) -> Page:
    summary, labels = result.summary, result.summary["states"]
    compared = summary.get("compared_units", summary["units"])  # Format version 1 has only the second.
    facts = {
        "Samples": summary["samples"],
        "States": len(labels),
        f"Bins of {words.bases(summary['bin_size'])}": summary["units"],
        "Bins in which all agree": words.percent(summary["unanimous_units"] / compared),
        f"States seen in a bin{how_often(result)}, on average": round(summary["mean_variability"], 2),
    }
    views = {label: link(view=view) for view, label in VIEWS.items() if view != "regions" or result.allows("extremes")}
    if summary.get("sides"):
        views = {switch_views.TITLE: link(view="switches")} | views
    along, by_chromosome = [], []
    if result.allows("_cells"):
        cells = result.table("_cells").select("chrom", "start", "end", value=MEAN_VARIABILITY)
        along.append(spanning_overview(result, cells, "Mean variability", selection))
        by_chromosome.append(chromosomes(result))
    sections: list[Section] = [
        Facts("", facts),
        Links("More of this result", views),
        distribution(result, result.table("variability").collect(), figures.PALETTE[0]),
        by_state(result),
        *along,
        Table("States", result.table("states"), link=lambda row: state_link(result, row["state"]), of="states"),
        *by_chromosome,
        FollowUp("Does DNA predict it?", "Test whether DNA alone predicts stability", {}, "markov", ask=True),
    ]
    return Page("Variability", sections)


def spanning_overview(result: Stored[Summary], cells: pl.LazyFrame, label: str, selection: Selection) -> Figure:
    """An overview whose colours span the values that there are, since means over long stretches differ little."""
    figure = overview(result, cells, label, selection, diverging=False)
    values = figure.data[0]["z"]
    if np.nanmin(values) < np.nanmax(values):
        figure.data[0]["zmin"] = float(np.nanmin(values))
    return figure


def chromosomes(result: Stored[Summary]) -> Table:
    sums = result.table("_cells").group_by(chromosome="chrom", maintain_order=True).agg(pl.sum("units", "variability"))
    rows = sums.select("chromosome", "units", mean_variability=MEAN_VARIABILITY)
    return Table("Chromosomes", rows, link=lambda row: link(locus=row["chromosome"]), of="_cells", folded=True)


def how_often(result: Stored[Summary]) -> str:
    least = result.parameters["min_count"]
    return f" in {least} or more samples" if least > 1 else ""


def variability_axis(result: Stored[Summary]) -> str:
    return f"Variability (states seen{how_often(result)})"


def distribution(result: Stored[Summary], rows: pl.DataFrame, colour: str) -> Figure:
    levels = np.arange(rows["variability"][0], rows["variability"][-1] + 1)
    units = np.bincount(rows["variability"], rows["units"])[levels]
    shares = units / units.sum()
    hover = [
        f"{level}: {count:,.0f} bins, {share:.2%}" for level, count, share in zip(levels, units, shares, strict=True)
    ]
    return histogram(
        "Distribution of variability",
        np.append(levels, levels[-1] + 1) - 0.5,
        [Bars(shares, colour=colour, hover=hover)],
        figures.axis(variability_axis(result), dtick=1 + len(levels) // 25),
        figures.axis("Share of bins", tickformat=".0%"),
        help="The further right, the more states compete for a bin.",
    )


def drawn_states(result: Stored[Summary]) -> tuple[list[int], list[str], str]:
    """The numbers and labels of the states that a matrix has room for, and a sentence about any others."""
    states = result.table("states").with_row_index().collect()
    drawn = states.sort("share", descending=True, maintain_order=True).head(MOST_STATES_DRAWN).sort("index")
    more = f" These are the {drawn.height} commonest states." if drawn.height < states.height else ""
    return drawn["index"].to_list(), drawn["state"].to_list(), more


def percentages(values: Floats) -> list[list[str]]:
    return [[f"{value:.0%}" if value >= 0.005 else "" for value in row] for row in values]


def by_state(result: Stored[Summary]) -> Figure:
    rows = result.table("variability_by_state").with_columns(pl.col("units") / pl.sum("units").over("state")).collect()
    numbers, labels, more = drawn_states(result)
    levels = result.table("variability").collect()["variability"].to_list()
    values = as_matrix(rows, labels, levels)
    ties = ", and tied bins are in none" if result.summary.get("tied_units") else ""
    return heatmap(
        "Variability by commonest state",
        values,
        levels,
        labels,
        "Share of the state's bins",
        diverging=False,
        text=percentages(values),
        link="?state={1}&view=state",
        keys=(levels, numbers),
        titles=(variability_axis(result), "Commonest state"),
        help=f"Each row sums to 100%{ties}. A state whose bins lie to the left is stable. "
        f"Click a row to open it.{more}",
    )


def trades_page(result: Stored[Summary], selection: Selection) -> Page:
    measure = chosen(selection, "measure", list(TRADE_MEASURES))
    numbers, labels, more = drawn_states(result)
    trades = result.table("trades").collect()
    values = as_matrix(trades.select("state", "other", measure), labels, labels)
    if enriched := measure == "enrichment":
        values = np.log2(np.where(values > 0, values, np.nan))
        text = [[f"{value:.1f}" if np.isfinite(value) else "" for value in row] for row in values]
        help_line = "Red: the column's state replaces the row's more often than its abundance explains. Blank: never."
    else:
        text = percentages(values)
        help_line = "Each row sums to 100%: what the other sample has instead."
    reach = float(np.nanmax(np.append(values, 1)))
    figure = heatmap(
        "Replacements",
        values.round(3),
        labels,
        labels,
        "log2 enrichment" if enriched else "Share",
        limits=(-reach, reach) if enriched else (0, 1),
        diverging=enriched,
        text=text,
        link="?state={1}&view=state",
        keys=(numbers, numbers),
        titles=("State in another sample", "State in one sample"),
        help=help_line + more,
    )
    sections: list[Section] = [
        Choices("Show", "measure", TRADE_MEASURES, measure),
        figure,
        Table(
            "Pairs of states",
            trades.filter(pl.col("pairs") > 0).sort(measure, descending=True, maintain_order=True),
            link=lambda row: state_link(result, row["state"]),
            of="trades",
            empty="The samples never differ.",
        ),
    ]
    return Page(VIEWS["trades"], sections, lead="Where two samples differ in a bin, which two states do they have?")


def samples_page(result: Stored[Summary], selection: Selection) -> Page:
    measure = chosen(selection, "measure", list(AGREEMENTS))
    samples, pairs = result.table("samples").collect(), result.table("similarity")
    names = samples["sample"].gather_every(-(-samples.height // MOST_SAMPLES_DRAWN)).to_list()
    values = as_matrix(pairs.select("a", "b", measure).collect(), names, names)
    values = np.fmax(values, values.T).round(4)
    known = values[np.isfinite(values)]
    limits = (float(known.min()), float(known.max())) if len(np.unique(known)) > 1 else (0, 1)
    short = distinctive(names)
    figure = heatmap("Agreement between samples", values, short, short, "Agreement", limits=limits, diverging=False)
    if len(names) > MOST_COLUMNS_NAMED:
        figure.data[0] |= {"hovertext": None, "hovertemplate": "%{y}<br>%{x}<br>%{z:.4g}<extra></extra>"}
        unnamed = figures.categories(short, "The same samples, from left to right", showticklabels=False)
        figure.layout |= {"xaxis": unnamed, "height": 80 + 10 * len(names)}
    commonest = result.summary["commonest_state"]
    without = "" if measure == "agreement" else f", leaving out those in which both are {commonest}"
    figure.help = f"The share of bins in which two samples have the same state{without}. Like samples are neighbours."
    if len(names) < samples.height:
        figure.help += f" These are {len(names)} of the {samples.height:,}, evenly spread."
    odd_first = samples.sort(measure, nulls_last=True, maintain_order=True)
    alike_first = pairs.sort(measure, descending=True, nulls_last=True, maintain_order=True)
    sections: list[Section] = [
        Choices("Compare", "measure", AGREEMENTS, measure),
        figure,
        Table("Samples", odd_first, of="samples", help="Agreement with all the others, the odd ones out first."),
        Table("Pairs of samples", alike_first, of="similarity", folded=True),
    ]
    return Page(VIEWS["samples"], sections, lead="Which samples have like chromatin, and is any an outlier?")


def extreme_tables(rows: pl.LazyFrame) -> list[Section]:
    return [
        Table(
            "Most variable regions",
            rows.filter(kind="variable").drop("kind"),
            help="Stretches in which at least half of the pairs of samples differ, ranked by their length and by how "
            "unlike their states are. Counts are those of the most unlike bin."
            if "score" in rows.collect_schema()
            else "The genome's 1,000 bins with the most states, joined where they touch. Values are the peak's.",
            hidden=("entropy", "unlikeness"),
            empty="None.",
            of="extremes",
        ),
        Table(
            "Most stable regions",
            rows.filter(kind="stable").drop("kind", "variability", "entropy", "unlikeness", "score", strict=False),
            help="For each state, the 20 stretches on which the most samples agree, the longest first.",
            empty="There is no bin in which most samples agree.",
            of="extremes",
        ),
    ]


def regions_page(result: Stored[Summary], selection: Selection) -> Page:
    return Page(
        VIEWS["regions"], extreme_tables(result.table("extremes")), lead="Where do the samples differ most, and least?"
    )


def state_page(result: Stored[Summary], selection: Selection) -> Page:
    labels = result.summary["states"]
    number = chosen(selection, "state", range(len(labels)))
    label = labels[number]
    row = result.table("states").collect().row(number, named=True)
    facts = {
        "Share of the genome": f"{row['share']:.2%}",
        "Bins where it is commonest": row["dominant_units"],
        "Bins in which all have it": row["unanimous_units"],
        "Mean variability": row["mean_variability"],
        "A second sample shares it": None if row["consistency"] is None else f"{row['consistency']:.0%}",
    }
    sections: list[Section] = [Choices("State", "state", dict(enumerate(labels)), number), Facts("", facts)]
    halves = []
    if row["dominant_units"]:
        spread = result.table("variability_by_state").filter(state=label).collect()
        halves.append(distribution(result, spread, state_colours(labels)[number]))
    if row["main_partner"] is not None:
        halves.append(partners(result, label))
    for figure in halves:
        figure.half = len(halves) == 2
    sections += halves
    if result.allows("_cells"):
        calls = pl.sum_horizontal(map(str, range(len(labels))))
        cells = result.table("_cells").select("chrom", "start", "end", value=pl.col(str(number)) / calls)
        tables = extreme_tables(result.table("extremes").filter(dominant=label))
        sections += [spanning_overview(result, cells, "Share of samples", {}), *reversed(tables)]
    return Page(f"State {label}", sections, lead="How stable this state is, what replaces it, and where it lies.")


def partners(result: Stored[Summary], label: str) -> Figure:
    labels = result.summary["states"]
    rows = result.table("trades").filter(pl.col("pairs") > 0, state=label).collect()
    rows = rows.sort("share", descending=True, maintain_order=True).head(10)
    colours = dict(zip(labels, state_colours(labels), strict=True))
    hover = [f"{share:.1%}, {times:.3g} times its abundance" for share, times in rows["share", "enrichment"].rows()]
    return bars(
        "What takes its place",
        rows["other"].to_list(),
        [Bars(rows["share"], colour=[colours[other] for other in rows["other"]], hover=hover)],
        figures.axis("Share of the differing samples", tickformat=".0%"),
        height=300,
        help="Where one sample has this state and another does not, what the other has.",
    )
