"""The figures of a comparison: of its samples, its sites and its strongest regions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.compare.outputs import Summary, is_of_amounts
from analysis.kinds.compare.wording import SITE_WORDS
from analysis.methods.correlation.matrix import pair_matrix
from analysis.methods.genes import PROMOTER
from analysis.pages.paging import around
from analysis.pages.sections import Figure
from analysis.plots import figures
from analysis.plots.bars import Bars, bars
from analysis.plots.curves import Curve, curves, point_labels
from analysis.plots.genome import overview
from analysis.plots.heatmap import heatmap
from analysis.text import words

TOP_REGIONS = 40


def effect_label(summary: Summary) -> str:
    first, second = summary["groups"]
    units = {"methylation": f"{first} − {second} (points)", "signed": f"{first} − {second}"}
    return units.get(summary["assay"], f"log2({first} / {second})")


def level_label(summary: Summary) -> str:
    labels = {"methylation": "Methylation (%)", "signed": "Centred signal", "coverage": "Scaled coverage"}
    return labels.get(summary["assay"], "Scaled reads")


def correlated(summary: Summary) -> str:
    """What the samples' r is taken of."""
    if summary["sites"] == "runs":
        return "the mean levels of stretches at random places, and not of single CpGs"
    if is_of_amounts(summary):
        return "log counts at the stronger half of the tested sites"
    return "the levels at the tested sites"


def sample_figures(result: Stored[Summary]) -> Iterator[Figure]:
    samples, colours = result.table("samples").collect(), figures.group_colours(result.summary["groups"])
    names, pairs = samples["sample"].to_list(), result.table("correlations").collect()
    if len(names) > 2:
        x, y = (samples[column].to_numpy() for column in ("pc1", "pc2"))
        drawn = [Curve(x, y, mode="markers+text", hover=names, marker={"size": 8, "opacity": 0})]
        for group in result.summary["groups"]:
            rows = samples.filter(group=group)
            marker = {"size": 12, "symbol": ["x" if warning else "circle" for warning in rows["warning"]]}
            hover = rows["sample"].to_list()
            drawn.append(Curve(rows["pc1"], rows["pc2"], group, colours[group], "markers", hover, marker=marker))
        shares = result.summary["components"]
        x_axis, y_axis = (f"PC{number} ({share:.0%} of the variance)" for number, share in enumerate(shares, 1))
        help_line = "Samples that are alike lie together. A cross marks one with a warning."
        # On one scale, or a slight second component would look as large as the first.
        upright = figures.axis(y_axis, scaleanchor="x")
        figure = curves("Principal components", drawn, x_axis, upright, height=380, help=help_line, half=True)
        pixels = 240 / max(np.ptp(x), np.ptp(y), 1e-9)
        figure.data[0] |= point_labels(pixels * x, pixels * y, names)
        yield figure
    r = pair_matrix(names, pairs)
    lowest = float(np.fmin.reduce(r.ravel(), initial=1)) - 0.01
    help_line = f"{' comes first, then '.join(result.summary['groups'])}. Replicates should be darkest with each other."
    help_line += f" r is of {correlated(result.summary)}."
    figure = heatmap(
        "Correlation", r, names, names, "r", limits=(lowest, 1), diverging=False, help=help_line, half=True
    )
    figure.layout["height"] = 380
    figure.layout["xaxis"]["tickangle"] = -45
    if len(names) > 8:
        figure.data[0].pop("texttemplate", None)
    yield figure


def site_figures(result: Stored[Summary]) -> Iterator[Figure]:
    summary, points = result.summary, result.table("_points").collect()
    (first, second), colours = summary["groups"], figures.group_colours(summary["groups"])
    called = pl.col("q") <= result.parameters["fdr"]
    tested = result.table("tested").select("q", "effect").collect()

    def part(name: str, colour: str, which: pl.Expr) -> tuple[str, str, pl.DataFrame]:
        """The legend says how many are left out, since the share of coloured points is not that of called sites."""
        rows, count = points.filter(which), tested.select(which.sum()).item()
        if rows.height < count:
            name = f"{figures.shortened(name, 26)} ({words.percent(rows.height / count)} drawn)"
        return name, colour, rows

    parts = [
        part("Not called", figures.FAINT, ~called),
        part(f"Higher in {first}", colours[first], called & (pl.col("effect") > 0)),
        part(f"Higher in {second}", colours[second], called & (pl.col("effect") < 0)),
    ]

    def scatter(title: str, x: pl.Expr, y: pl.Expr, axes: tuple, guide: figures.Spec, help_line: str) -> Figure:
        drawn = [
            Curve(
                rows.select(x.round_sig_figs(4)).to_series(),
                rows.select(y.round_sig_figs(4)).to_series(),
                name,
                colour,
                "markers",
                link="?locus={0}",
                keys=[around(result, *place) for place in rows.select("chrom", "start", "end").iter_rows()],
                marker={"size": 5, "opacity": 0.6},
            )
            for name, colour, rows in parts
            if rows.height
        ]
        help_line += f" Each point is a {SITE_WORDS[summary['sites']]}. Click a point to see its locus."
        return curves(title, drawn, *axes, guides=[guide], height=400, help=help_line, half=True)

    effect, label = pl.col("effect"), effect_label(summary)
    level_axis = figures.axis(level_label(summary))
    if is_of_amounts(summary):
        # Plotly's own labels between the powers of ten would read 2, 5, 100, 2, 5.
        ticks = [float(f"{digit}e{power}") for power in range(-9, 10) for digit in (1, 3)]
        level_axis |= {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,.10g}" for tick in ticks]}
    help_line = "The difference against the mean level."
    yield scatter("MA plot", pl.col("mean"), effect, (level_axis, label), figures.guide(y=0), help_line)
    help_line = "The evidence against the difference."
    yield scatter("Volcano plot", effect, -pl.col("p").log10(), (label, "−log10 p"), figures.guide(x=0), help_line)


def top_regions(result: Stored[Summary]) -> Figure:
    """The strongest regions of each direction by sample, each relative to its own mean."""
    names = result.table("samples").collect()["sample"].to_list()
    ranked = result.table("regions").with_row_index("number").with_columns(rank=pl.int_range(pl.len()).over("higher"))
    regions = ranked.sort("rank", "number").head(TOP_REGIONS).sort("number").collect()
    is_shown = (pl.int_range(pl.len()) // len(names)).is_in(regions["number"].to_list())
    levels = result.table("levels").filter(is_shown).collect()["level"].to_numpy()
    levels, label = levels.reshape(regions.height, -1), "Against the region's mean"
    if is_of_amounts(result.summary):
        levels, label = np.log2(levels + levels.mean(1, keepdims=True) / 20), "log2 against the mean"
    is_percent = result.summary["assay"] == "methylation"
    order = np.argsort(-np.sign(regions["effect"].to_numpy()), kind="stable")
    places = list(regions[order].select("chrom", "start", "end").iter_rows())
    figure = heatmap(
        "The strongest regions",
        (levels if is_percent else levels - np.nanmean(levels, 1, keepdims=True))[order],
        names,
        [region_label(region) for region in regions[order].iter_rows(named=True)],
        level_label(result.summary) if is_percent else label,
        limits=(0, 100) if is_percent else None,
        link="?locus={1}",
        keys=(range(len(names)), [around(result, *place) for place in places]),
        help=f"{result.summary['groups'][0]} is left of the line. The rows are the strongest in each direction. "
        "Click a cell to see its locus.",
    )
    figure.data[0].pop("texttemplate", None)
    figure.layout["height"] = 160 + 15 * len(places)
    figure.layout["shapes"] = [figures.guide(x=result.summary["samples"][0] - 0.5, colour=figures.INK, dash="solid")]
    return figure


def region_label(region: dict[str, Any]) -> str:
    """Its gene, with the distance unless it is at the promoter; or else its position."""
    if not region.get("gene"):
        extent = f" ({words.bases(region['end'] - region['start'])})" if region["kind"] == "domain" else ""
        return f"{region['chrom']}:{region['start'] + 1:,}{extent}"
    distance = region["tss_distance"]
    return region["gene"] if abs(distance) <= PROMOTER else f"{region['gene']} {distance / 1000:+,.0f} kb"


def chromosomes(result: Stored[Summary]) -> Figure:
    rows = result.table("regions").select("chrom", "start", "end", value="effect")
    reach = float(np.quantile(np.abs(rows.collect()["value"].to_numpy()), 0.9))
    figure = overview(result, rows, effect_label(result.summary), {}, limits=(-reach, reach), strongest=True)
    first, second = map(figures.group_colours(result.summary["groups"]).get, result.summary["groups"])
    figure.data[0]["colorscale"] = [[0, second], [0.5, "#f7f7f7"], [1, first]]
    figure.title = "Where they lie"
    return figure


def levels_in(result: Stored[Summary], rows: pl.DataFrame) -> Figure:
    """One region's rows of `levels`."""
    colours = figures.group_colours(result.summary["groups"])
    drawn = Bars(rows["level"], colour=[colours[group] for group in rows["group"]])
    title = f"Each sample in {words.position(*rows.row(0)[:3])}"
    return bars(title, rows["sample"].to_list(), [drawn], figures.axis(level_label(result.summary)), half=True)
