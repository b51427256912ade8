"""The second and third layers: a pair by chromosome and window size, and one such cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.methods.correlation import wording
from analysis.pages.sections import Choices, Facts, Figure, Focus, Page, Section, Selection, Table, Text, chosen, link
from analysis.plots import figures
from analysis.plots.bars import Bars, histogram
from analysis.plots.genome import cytobands, overview
from analysis.plots.heatmap import untitled_heatmap
from analysis.text import words

MOST_POINTS = 3000
PLAIN = "#b4bcc6"
TESTED = ("tested_r", "expected_r", "score")


@dataclass
class PairView:
    """Reads the tables that `compare` makes, so any analysis that stores them gets these pages."""

    result: Stored
    a: str
    b: str
    address: dict[str, str]
    """The selection that leads to this pair."""
    more: Sequence[Section] = ()
    """Shown under the pair's numbers."""

    def table(self, name: str) -> pl.LazyFrame:
        return self.result.table(name).filter(a=self.a, b=self.b)

    def has(self, name: str) -> bool:
        """Whether the result has this table, and this reader may see it."""
        return name in self.result.report["tables"] and self.result.allows(name)

    @property
    def select(self) -> str:
        return self.result.parameters["select"]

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
        if self.sizes and self.has("windows"):
            size = self.size_of(selection)
            curves[f"r in windows of {words.bases(size)}"] = (
                self.table("windows").filter(size=size).rename({"r": "value"})
            )
            if "chrom" in selection:
                trail[f"{selection['chrom']}, {words.bases(size)}"] = link(
                    self.address, chrom=selection["chrom"], size=size
                )
        pair = self.a, self.b
        places = [
            self.table(name).select("chrom", "start", "end") for name in ("regions", "differences") if self.has(name)
        ]
        regions = pl.concat(places) if places else None
        return Focus(pair, curves=curves, regions=regions, scatter=pair, trail=trail)

    def pair_page(self, selection: Selection) -> Page:
        facts = self.facts
        if facts["problem"]:
            return Page(self.title, [Text("", facts["problem"], warning=True)])
        sections: list[Section] = [*self.numbers(), *self.more]
        if self.sizes:
            sections += [
                self.heatmap(),
                *self.overview(self.size_of(selection)),
                *self.findings(),
                Table(
                    "Windows by chromosome and size",
                    self.cells.select("chrom", pl.exclude("chrom")),
                    link=lambda row: link(self.address, chrom=row["chrom"], size=row["size"]),
                    hidden=("a", "b"),
                    help="The heatmap's numbers. Kurtosis is 0 for a normal distribution.",
                ),
            ]
        elif facts["regions"] is not None:
            reason = "No window has 10 observations with variation in both tracks. Try larger windows or smaller bins."
            sections.append(Text("Windows", reason, warning=True))
        sections.append(Table("Chromosomes", self.table("chromosomes"), hidden=("a", "b")))
        parameters = self.result.parameters
        name = wording.name_of_r(parameters.get("method", ""), bool(parameters.get("control")))
        effect = wording.effect(facts, name, parameters)
        return Page(self.title, sections, lead=f"{effect} {wording.findings(facts, self.select)}")

    def overview(self, size: int) -> Iterator[Figure]:
        if self.has("windows"):
            windows = self.table("windows").filter(size=size).rename({"r": "value"})
            yield overview(self.result, windows, f"r in {words.bases(size)} windows", self.address, limits=(-1, 1))

    def numbers(self) -> Iterator[Section]:
        facts = self.facts
        if facts.get("enrichment") is not None:
            overlap = {
                "Fold enrichment": facts["enrichment"],
                "Jaccard index": facts["jaccard"],
                "In both sets": words.bases(facts["shared_bases"]),
                "Share of the first set": f"{facts['share_of_a']:.1%}",
                "Share of the second set": f"{facts['share_of_b']:.1%}",
            }
            help_line = "In bases. Chance is an even spread over the chromosomes in use, or over what include leaves."
            yield Facts("Overlap", overlap, help=help_line)
        at_floor = facts["p_shift"] <= facts["p_floor"]
        numbers = {
            "Genome-wide r": f"{facts['r']:.3f}",
            "95% interval": between(facts["ci_low"], facts["ci_high"]),
            "Range over chromosomes": between(facts["r_min"], facts["r_max"]),
            "p, by circular shifts": f"{facts['p_shift']:.2g} "
            + ("(its floor)" if at_floor else f"(floor {facts['p_floor']:.2g})"),
            "Observations": facts["n"],
            "Bases used": words.bases(facts["bases"]),
        }
        yield Facts("", numbers)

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
        data, layout = untitled_heatmap(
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
        return Figure("Chromosome by window size", data, layout, help=help_line)

    def regions_table(self, regions: pl.LazyFrame) -> Table:
        if self.select == "fdr":
            hidden: tuple[str, ...] = ("a", "b", "z", "score", "windows")
            help_line = (
                "Strongest first, with the numbers of each region's best window. The test tames outliers (tested r) "
                "and compares with windows that have as much signal (expected r); q is the false discovery rate."
            )
            empty = "No region is significant." if self.facts["tested"] else "There are too few windows to tell."
        else:
            hidden, empty = ("a", "b", "q", *TESTED), "No window deviates."
            help_line = "Strongest first, with the numbers of each region's most extreme window. This rule is no test."
        return Table("Deviating regions", regions, hidden=hidden, help=help_line, empty=empty)

    def findings(self, chrom: str | None = None) -> Iterator[Section]:
        """Regions and differences. Where none is significant, the most extreme windows follow as a description."""

        def rows(name: str) -> pl.LazyFrame:
            return self.table(name).filter(chrom=chrom) if chrom else self.table(name)

        if not self.has("regions"):
            return
        yield self.regions_table(rows("regions"))
        if not (chrom or self.facts["regions"]):
            help_line = "A description only: some windows are always the most extreme, even if nothing departs."
            hidden = ("a", "b", *(("z", "score") if self.facts["tested"] else TESTED))
            yield Table("Most extreme windows", rows("extreme_windows"), hidden=hidden, help=help_line)
        if self.has("differences"):
            help_line = (
                f"Where one track is high and the other is not; high means higher in {self.a}. These are candidates: "
                "without replicates, nothing shows that they would recur. They suit tracks of one kind of measurement."
            )
            empty = "Too few windows to tell." if self.facts["differences"] is None else "No difference is significant."
            yield self.levels("Differences in level", rows("differences"), help_line, empty)
            if not chrom:
                help_line = (
                    "A description only, without the quantile normalisation that can hide one track's extra peaks."
                )
                yield self.levels("Largest plain changes", rows("largest_changes"), help_line, "Nothing differs.")

    def levels(self, title: str, rows: pl.LazyFrame, help_line: str, empty: str) -> Table:
        unused = "difference" if self.facts["difference_scale"] == "ratio" else "log2_ratio"
        return Table(title, rows, hidden=("a", "b", unused), help=help_line, empty=empty)

    def cell_page(self, selection: Selection) -> Page:
        chrom, size = chosen(selection, "chrom", list(self.result.sizes)), self.size_of(selection)
        sections: list[Section] = [
            Choices("Window size", "size", {size: words.bases(size) for size in self.sizes}, size),
            Choices("Chromosome", "chrom", {name: name for name in [*self.chroms, chrom]}, chrom),
        ]
        page = Page(f"{chrom}, windows of {words.bases(size)}", sections, {self.title: link(self.address)})
        cells = self.cells.filter(chrom=chrom, size=size)
        if cells.is_empty():
            sections.append(Text("", "No window of this size has a defined r here.", warning=True))
            return page
        cell = cells.row(0, named=True)
        labels = {
            "Windows": "count",
            "Mean r": "mean",
            "Standard deviation": "sd",
            "Skewness": "skewness",
            "Excess kurtosis": "kurtosis",
        }
        sections.append(Facts("", {label: cell[key] for label, key in labels.items()}))
        if self.has("windows"):
            windows = self.table("windows").filter(size=size, chrom=chrom).select("start", "end", "r").collect()
            regions = self.table("regions").filter(chrom=chrom).select("start", "end", "direction").sort("start")
            counts, edges = np.histogram(windows["r"], 40, (-1, 1))
            sections += [
                self.along(windows, regions.collect(), cell, selection),
                histogram(
                    "Distribution of r",
                    edges,
                    [Bars(counts)],
                    "r",
                    "Windows",
                    help="A tail or a second hump is a set of unusual windows.",
                ),
            ]
        sections += self.findings(chrom)
        return page

    def along(self, windows: pl.DataFrame, regions: pl.DataFrame, cell: dict[str, Any], selection: Selection) -> Figure:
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
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": (starts + ends) // 2,
            "y": values.round(4),
            "customdata": np.column_stack([np.maximum(starts - cell["size"], 0) + 1, ends + cell["size"]]),
            "marker": {
                "size": 4 if windows.height > 500 else 6,
                "color": colours((starts + ends) // 2, regions),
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
            cytobands(self.result, chrom, "y2"),
            {"type": "scatter", "x": [], "y": [], "yaxis": "y3"},
        ]
        help_line = (
            "Each point is a window, above the cytobands: blue in a region of low correlation, red in one of high. "
            "Click one to see its tracks."
        )
        help_line += " Of neighbouring windows, only the highest and lowest are drawn." * thinned
        return Figure("r along the chromosome", data, layout, help=help_line)


def between(low: float | None, high: float | None) -> str | None:
    return None if low is None else f"{low:.3f} to {high:.3f}"


def colours(places: np.ndarray, regions: pl.DataFrame) -> list[str]:
    """By the direction of the region that each place is in. Regions are sorted by start."""
    found = np.full(len(places), PLAIN)
    for direction, colour in (("high", figures.HIGH), ("low", figures.LOW)):
        own = regions.filter(direction=direction)
        begun, ended = (np.searchsorted(own[edge].to_numpy(), places, "right") for edge in ("start", "end"))
        found[begun > ended] = colour
    return found.tolist()
