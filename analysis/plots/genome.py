"""Chromosomes as pictures: cytobands under a curve, and the whole genome coloured by a result."""

from typing import Any, Protocol

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.pages.sections import Figure, Selection, link
from analysis.plots import figures
from analysis.plots.heatmap import heatmap
from analysis.text import words
from attributes.genome import Genome

STAINS = {"gneg": "#ffffff", "gpos25": "#c8c8c8", "gpos50": "#969696", "gpos75": "#646464", "acen": "#b2182b"}
STAINS |= {"gpos33": "#b4b4b4", "gpos66": "#787878", "gpos100": "#282828", "gvar": "#dcdcdc", "stalk": "#647fa4"}
CELLS = 240
CANDIDATES = 500


class Chromosomes(Protocol):
    @property
    def sizes(self) -> dict[str, int]: ...

    @property
    def genome(self) -> Genome | None: ...


def cytobands(result: Stored, chrom: str, yaxis: str) -> dict[str, Any]:
    """A trace of the chromosome's bands, or of a plain bar where none are known."""
    bands = [band[1:] for band in result.genome.bands if band[0] == chrom] if result.genome else []
    starts, ends, names, stains = zip(*bands or [(0, result.sizes[chrom], "", "gneg")], strict=True)
    return {
        "type": "bar",
        "orientation": "h",
        "base": starts,
        "x": np.subtract(ends, starts),
        "y": [0] * len(starts),
        "width": 1,
        "yaxis": yaxis,
        "hovertext": [f"{chrom} {name}" for name in names],
        "hoverinfo": "text",
        "text": names,
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 10},
        "marker": {
            "color": [STAINS.get(stain, "#dcdcdc") for stain in stains],
            "line": {"color": "#555", "width": 0.5},
        },
        "showlegend": False,
    }


def cell_width(longest: int) -> int:
    """In the overview of chromosomes of which this is the longest. Rows that are pooled ahead of it use its cells."""
    return -(-longest // CELLS)


def overview(
    result: Chromosomes,
    rows: pl.LazyFrame,
    label: str,
    selection: Selection | None,
    *,
    limits: tuple[float, float] | None = None,
    diverging: bool = True,
    dots: pl.LazyFrame | None = None,
    strongest: bool = False,
) -> Figure:
    """All chromosomes, coloured by the mean `value` of the rows (chrom, start, end, value) in each cell.

    A row is in the cells whose centres it covers, or if it is narrower than a cell, in the one that holds its middle.
    With a selection, a cell leads to the locus view of its rows, keeping that selection. `dots` are places to mark.
    `strongest` takes the value furthest from 0 in place of the mean, in which gains and losses would cancel.
    """
    cell = cell_width(max(result.sizes.values()))
    rows = rows.drop_nulls("value").select(pl.col("chrom").cast(pl.String), "start", "end", "value")
    left, right = pl.col("start"), pl.col("end")
    # Of many scaffolds only a few are drawn, so the others are not cut into cells.
    filled = pl.min_horizontal(((right - left) // cell + 1).sum(), (right.max() - left.min()) // cell + 1)
    ranked = rows.group_by("chrom").agg(filled=filled).sort("filled", "chrom", descending=[True, False]).collect()
    rows = rows.filter(pl.col("chrom").is_in(ranked["chrom"].head(CANDIDATES).implode()))
    narrow = rows.filter(right - left <= cell).with_columns(cell=(left + right) // (2 * cell))
    covered = pl.int_ranges((left + cell // 2) // cell, (right + cell // 2) // cell)
    wide = rows.filter(right - left > cell).with_columns(cell=covered).explode("cell")
    values_here = pl.col("value")
    summed = values_here.sort_by(values_here.abs(), values_here).last() if strongest else values_here.mean()
    cells = (
        pl.concat([narrow, wide], how="vertical_relaxed")
        .group_by("chrom", "cell")
        .agg(summed, pl.col("start").min(), pl.col("end").max())
        .collect()
    )
    amounts = dict(cells.group_by("chrom").len().sort("chrom").iter_rows())
    chroms = figures.main_chromosomes(amounts, result.sizes)
    row_of = {chrom: index for index, chrom in enumerate(chroms)}
    values = np.full((2 * len(chroms), CELLS + 1), np.nan)
    loci: list[list[str | None]] = [[None] * (CELLS + 1) for _ in values]
    for chrom, index, value, start, end in cells.filter(pl.col("chrom").is_in(chroms)).iter_rows():
        values[2 * row_of[chrom], index], loci[2 * row_of[chrom]][index] = value, words.locus(chrom, start, end)
    meta = None if selection is None else {"link": link(selection, locus=None) + "&locus={0}"}
    width = words.bases(float(f"{cell:.2g}"))
    label += f",\nstrongest in {width}" if strongest else ""
    (trace,) = heatmap("", values[::2], [""] * 61, [], label, limits=limits, diverging=diverging).data
    trace |= {
        "z": values[:-1],
        "x": np.arange(CELLS + 2) * cell,
        "y": [index + side for index in range(len(chroms)) for side in (-0.32, 0.32)],
        "ygap": 0,
        "customdata": [row if index % 2 == 0 else [] for index, row in enumerate(loci[:-1])],
        "hovertext": None,
        "hovertemplate": "%{customdata}<br>%{z:.3g}<extra></extra>",
        "meta": meta,
    }
    shapes = [
        figures.outline(0.5, index + 0.18, result.sizes[chrom], 0.64, colour="#52606d", thickness=1)
        for chrom, index in row_of.items()
    ]
    for chrom, _, end, name, stain in result.genome.bands if result.genome else ():
        if stain == "acen" and name.startswith("p") and chrom in row_of:
            ends = {"x0": end, "x1": end, "y0": row_of[chrom] - 0.42, "y1": row_of[chrom] + 0.42}
            shapes.append({"type": "line", **ends, "line": {"color": figures.INK, "width": 2}})
    longest = max((result.sizes[chrom] for chrom in chroms), default=1)
    layout = {
        "xaxis": figures.axis("Position (bases)", range=[-0.003 * longest, 1.003 * longest], showgrid=False),
        "yaxis": figures.categories(chroms, range=[len(chroms) - 0.4, -0.6]),
        "shapes": shapes,
        "height": max(230, 90 + 24 * len(chroms)),
    }
    help_line = "Each bar is a chromosome, blank where there is no result; a tick marks a known centromere."
    help_line += f" A colour is the {'strongest value' if strongest else 'mean'} in about {width}."
    if ranked.height > len(chroms):
        help_line += f" These are the {len(chroms)} with the most data, of {ranked.height:,}."
    if meta:
        help_line += " Click a place to see it."
    data = [trace] if dots is None else [trace, dots_trace(dots, row_of) | {"meta": meta}]
    return Figure("Genome overview", data, layout, help=help_line)


def dots_trace(places: pl.LazyFrame, row_of: dict[str, int]) -> figures.Spec:
    shown = [place for place in places.select("chrom", "start", "end").collect().iter_rows() if place[0] in row_of]
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [(start + end) // 2 for _, start, end in shown],
        "y": [row_of[chrom] for chrom, _, _ in shown],
        "customdata": [words.locus(chrom, start, end) for chrom, start, end in shown],
        "marker": {"color": figures.PALETTE[4], "size": 8, "line": {"color": figures.INK, "width": 1}},
        "hovertemplate": "%{customdata}<extra></extra>",
        "showlegend": False,
    }
