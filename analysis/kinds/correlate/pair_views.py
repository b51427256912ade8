"""The second and third layers: a pair by chromosome and window size, and one such cell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from analysis import words
from analysis.pages import figures, ideograms
from analysis.pages.sections import Choices, Facts, Figure, Focus, Page, Section, Selection, Table, Text, chosen, link
from analysis.result import Stored

MOST_POINTS = 3000


@dataclass
class PairView:
    """Reads the tables that `compare` makes, so any analysis that stores them gets these pages."""

    result: Stored
    a: str
    b: str
    address: dict[str, str]
    """The selection that leads to this pair."""
    prefix: str = ""
    """Put before the names `pairs` and `chromosomes`, for an analysis that has other tables of those names."""

    def table(self, name: str) -> pl.LazyFrame:
        stored = self.prefix + name if name in ("pairs", "chromosomes") else name
        return self.result.table(stored).filter(a=self.a, b=self.b)

    @cached_property
    def facts(self) -> dict[str, Any]:
        return self.table("pairs").collect().row(0, named=True)

    @cached_property
    def cells(self) -> pl.DataFrame:
        return self.table("distributions").collect()

    @property
    def sizes(self) -> list[int]:
        return self.cells["size"].unique().sort().to_list()

    @cached_property
    def chroms(self) -> list[str]:
        amounts = self.cells.group_by("chrom", maintain_order=True).agg(pl.col("count").sum())
        return figures.main_chromosomes(dict(amounts.iter_rows()), self.result.sizes)

    @property
    def title(self) -> str:
        return f"{self.a} and {self.b}"

    def size_of(self, selection: Selection) -> int:
        return chosen(selection, "size", self.sizes, self.facts["recommended_size"])

    def page(self, selection: Selection) -> Page:
        return self.cell_page(selection) if "chrom" in selection else self.pair_page(selection)

    def report_pages(self) -> Iterator[dict[str, Any]]:
        yield self.address
        cells = self.cells.filter(
            pl.col("size").eq_missing(self.facts["recommended_size"]), pl.col("chrom").is_in(self.chroms)
        )
        ordered = cells.sort("mean")["chrom"].to_list()
        for chrom in dict.fromkeys(ordered[:1] + ordered[-1:]):
            yield self.address | {"chrom": chrom, "size": self.facts["recommended_size"]}

    def focus(self, selection: Selection) -> Focus:
        trail = {self.title: link(self.address)}
        curves = {}
        if self.sizes:
            size = self.size_of(selection)
            curves[f"r in windows of {words.bases(size)}"] = (
                self.table("windows").filter(size=size).rename({"r": "value"})
            )
            if "chrom" in selection:
                trail[f"{selection['chrom']}, {words.bases(size)}"] = link(
                    self.address, chrom=selection["chrom"], size=size
                )
        pair = self.a, self.b
        regions = self.table("regions")
        return Focus(
            pair, curves=curves, curves_reveal=False, regions=regions, regions_reveal=False, scatter=pair, trail=trail
        )

    def pair_page(self, selection: Selection) -> Page:
        facts = self.facts
        if facts["problem"]:
            return Page(self.title, [Text("", facts["problem"], warning=True, reveals=False)])
        numbers = {
            "Genome-wide r": facts["r"],
            "Range over chromosomes": f"{words.number(facts['r_min'])} to {words.number(facts['r_max'])}",
            "Observations": facts["n"],
            "Bases used": words.bases(facts["bases"]),
            "Deviating regions": facts["regions"],
        }
        sections: list[Section] = [Facts("", numbers, reveals=False)]
        if self.sizes:
            size = self.size_of(selection)
            windows = self.table("windows").filter(size=size).rename({"r": "value"})
            label = f"r in {words.bases(size)} windows"
            sections += [
                self.heatmap(),
                ideograms.overview(self.result, windows, label, self.address, limits=(-1, 1), reveals=False),
                self.regions_table(self.table("regions")),
                Table(
                    "Windows by chromosome and size",
                    self.cells.select("chrom", pl.exclude("chrom")),
                    link=lambda row: link(self.address, chrom=row["chrom"], size=row["size"]),
                    hidden=("a", "b"),
                    help="The heatmap's numbers. Kurtosis is 0 for a normal distribution.",
                    reveals=False,
                ),
            ]
        else:
            reason = "No window has 10 observations with variation in both tracks. Try larger windows or smaller bins."
            sections.append(Text("Windows", reason, warning=True, reveals=False))
        sections.append(Table("Chromosomes", self.table("chromosomes"), hidden=("a", "b"), reveals=False))
        return Page(self.title, sections)

    def heatmap(self) -> Figure:
        sizes, chroms, best = self.sizes, self.chroms, self.facts["recommended_size"]
        values = np.full((len(chroms), len(sizes)), np.nan)
        text = [[""] * len(sizes) for _ in chroms]
        for cell in self.cells.filter(pl.col("chrom").is_in(chroms)).iter_rows(named=True):
            row, column = chroms.index(cell["chrom"]), sizes.index(cell["size"])
            spread = "" if cell["sd"] is None else f" ± {cell['sd']:.2f}"
            values[row, column], text[row][column] = cell["mean"], f"{cell['mean']:.2f}{spread} ({cell['count']:,})"
        for column, means in enumerate(values.T):
            if np.isfinite(means).sum() > 1:
                text[np.nanargmax(means)][column] += " ▲"
                text[np.nanargmin(means)][column] += " ▼"
        labels = [words.bases(size) + ("\nrecommended" if size == best else "") for size in sizes]
        data, layout = figures.heatmap(
            values,
            labels,
            chroms,
            "Mean r",
            limits=(-1, 1),
            text=text,
            keys=(sizes, chroms),
            titles=("Window size", ""),
            link=link(self.address) + "&size={0}&chrom={1}",
        )
        layout["shapes"] = [figures.outline(sizes.index(best), 0, 1, len(chroms))]
        help_line = (
            "Mean r ± standard deviation (number of windows). ▲ and ▼ mark each size's highest and lowest chromosome. "
            "The recommended size is the smallest that covers nearly all the data. Click a cell to open it."
        )
        return Figure("Chromosome by window size", data, layout, help=help_line, reveals=False)

    def regions_table(self, regions: pl.LazyFrame) -> Table:
        help_line = (
            "Strongest first. High and low are relative to other windows; size, r and z are the most extreme window's."
        )
        return Table(
            "Deviating regions",
            regions,
            hidden=("a", "b", "q"),
            help=help_line,
            empty="No window deviates.",
            reveals=False,
        )

    def cell_page(self, selection: Selection) -> Page:
        chrom, size = chosen(selection, "chrom", list(self.result.sizes)), self.size_of(selection)
        sections: list[Section] = [
            Choices("Window size", "size", {size: words.bases(size) for size in self.sizes}, size, reveals=False),
            Choices("Chromosome", "chrom", {name: name for name in [*self.chroms, chrom]}, chrom, reveals=False),
        ]
        page = Page(f"{chrom}, windows of {words.bases(size)}", sections, {self.title: link(self.address)})
        cells = self.cells.filter(chrom=chrom, size=size)
        if cells.is_empty():
            sections.append(Text("", "No window of this size has a defined r here.", warning=True, reveals=False))
            return page
        cell = cells.row(0, named=True)
        windows = self.table("windows").filter(size=size, chrom=chrom).select("start", "end", "r").collect()
        regions = self.table("regions").filter(chrom=chrom)
        labels = {
            "Windows": "count",
            "Mean r": "mean",
            "Standard deviation": "sd",
            "Skewness": "skewness",
            "Excess kurtosis": "kurtosis",
        }
        counts = figures.bars(*np.histogram(windows["r"], 40, (-1, 1)))
        axes = {"xaxis": figures.axis("r", range=[-1, 1]), "yaxis": figures.axis("Windows"), "height": 260}
        sections += [
            Facts("", {label: cell[key] for label, key in labels.items()}, reveals=False),
            self.along(windows, cell, selection),
            Figure(
                "Distribution of r",
                [counts],
                axes,
                help="A tail or a second hump is a set of unusual windows.",
                reveals=False,
            ),
            self.regions_table(regions),
        ]
        return page

    def along(self, windows: pl.DataFrame, cell: dict[str, Any], selection: Selection) -> Figure:
        chrom, thinned = cell["chrom"], windows.height > MOST_POINTS
        first, last = windows["start"][0], windows["end"][-1]
        if thinned:
            column = (pl.col("start") - first) * (MOST_POINTS // 2) // (last - first)
            r = pl.col("r")
            windows = windows.filter(
                (r.arg_min() == pl.int_range(pl.len())).over(column)
                | (r.arg_max() == pl.int_range(pl.len())).over(column)
            )
        starts, ends, values = (windows[name].to_numpy() for name in ("start", "end", "r"))
        z = (values - cell["mean"]) / (cell["sd"] or np.inf)
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": (starts + ends) // 2,
            "y": values.round(4),
            "customdata": np.column_stack([np.maximum(starts - cell["size"], 0) + 1, ends + cell["size"]]),
            "marker": {
                "size": 4 if windows.height > 500 else 6,
                "color": np.where(z >= 2, figures.HIGH, np.where(z <= -2, figures.LOW, "#7b8794")).tolist(),
            },
            "hovertemplate": "r = %{y:.3f} at %{x:,}<extra></extra>",
            "meta": {"link": link(selection, locus=None) + "&" + link(locus=chrom)[1:] + ":{0}-{1}"},
        }
        levels = {score: cell["mean"] + score * (cell["sd"] or 0) for score in (range(-3, 4) if cell["sd"] else [0])}
        levels = {score: level for score, level in levels.items() if abs(level) <= 1}
        lines = [
            {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level, "layer": "below"}
            | {"line": {"width": 1, "color": figures.FAINT, "dash": "dot" if score else "solid"}}
            for score, level in levels.items()
        ]
        low, high = min(values.min(), *levels.values()), max(values.max(), *levels.values())
        span = [low - 0.05 * (high - low) - 0.005, high + 0.05 * (high - low) + 0.005]
        ticks = {
            "tickvals": list(levels.values()),
            "ticktext": [f"z = {score:+d}" if score else "mean" for score in levels],
        }
        room = (last - first) // 100
        layout = {
            "xaxis": figures.axis(
                f"Position on {chrom}", anchor="y2", range=[first - room, last + room], showgrid=False
            ),
            "yaxis": figures.axis("r", domain=[0.09, 1], range=span, showgrid=False, fixedrange=True),
            "uniformtext": {"minsize": 9, "mode": "hide"},
            "yaxis2": {"domain": [0, 0.06], "range": [-0.6, 0.6], "visible": False, "fixedrange": True},
            "yaxis3": {
                "overlaying": "y",
                "side": "right",
                "range": span,
                "showgrid": False,
                "fixedrange": True,
                **ticks,
            },
            "shapes": lines,
            "showlegend": False,
            "height": 400,
        }
        data = [
            points,
            ideograms.cytobands(self.result, chrom, "y2"),
            {"type": "scatter", "x": [], "y": [], "yaxis": "y3"},
        ]
        help_line = "Each point is a window, coloured beyond z = ±2, above the cytobands. Click one to see its tracks."
        help_line += " Of neighbouring windows, only the highest and lowest are drawn." * thinned
        return Figure("r along the chromosome", data, layout, help=help_line, reveals=False)
