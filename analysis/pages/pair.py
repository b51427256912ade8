"""The second and third layers: a pair by chromosome and window size, and one such cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.methods.correlation import wording
from analysis.methods.correlation.facts import PairFacts
from analysis.methods.correlation.outputs import HIGHER, MEANS
from analysis.methods.correlation.wording import scaled_away
from analysis.pages.sections import Choices, Facts, Figure, Focus, Page, Section, Selection, Table, Text, chosen, link
from analysis.pages.window_figures import along_chromosome, by_chromosome_and_size
from analysis.plots import figures
from analysis.plots.bars import Bars, histogram
from analysis.plots.genome import overview
from analysis.plots.heatmap import spanning
from analysis.text import words

TESTED = ("tested_r", "expected_r", "score")
Rows = pl.LazyFrame | pl.DataFrame
NO_CELLS = pl.DataFrame(schema={"size": pl.Int64, "chrom": pl.String, "count": pl.Int64, "mean": pl.Float64})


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

    def rows(self, name: str, chrom: str | None) -> Rows:
        return self.table(name).filter(chrom=chrom) if chrom else self.table(name)

    def listing(self, title: str, name: str, *hidden: str, chrom: str | None = None, **settings: Any) -> Table:
        """The section that lists the pair's rows of a table, or those on one chromosome."""
        return Table(title, self.rows(name, chrom), hidden=("a", "b", *hidden), of=name, **settings)

    def r_in_windows(self, size: int) -> pl.LazyFrame:
        return self.table("windows").filter(size=size).rename({"r": "value"})

    @property
    def select(self) -> str:
        return self.result.parameters["select"]

    @cached_property
    def facts(self) -> PairFacts:
        return cast(PairFacts, self.table("pairs").collect().row(0, named=True))

    @cached_property
    def cells(self) -> pl.DataFrame:
        return self.table("distributions").collect() if self.has("distributions") else NO_CELLS

    @property
    def sizes(self) -> list[int]:
        return self.cells["size"].unique().sort().to_list()

    @cached_property
    def chroms(self) -> list[str]:
        amounts: Counter[str] = Counter()
        for chrom, count in self.cells["chrom", "count"].iter_rows():
            amounts[chrom] += count
        return figures.main_chromosomes(amounts, self.result.sizes)

    @property
    def title(self) -> str:
        return f"{self.a} and {self.b}"

    def size_of(self, selection: Selection) -> int:
        return chosen(selection, "size", self.sizes, self.facts["recommended_size"])

    def page(self, selection: Selection) -> Page:
        return self.cell_page(selection) if "chrom" in selection else self.pair_page(selection)

    def report_pages(self) -> Iterator[dict[str, Any]]:
        if self.address:
            yield self.address
        cells = self.cells.filter(
            pl.col("size").eq_missing(self.facts["recommended_size"]), pl.col("chrom").is_in(self.chroms)
        )
        ordered = cells.sort("mean")["chrom"].to_list()
        for chrom in dict.fromkeys(ordered[:1] + ordered[-1:]):
            yield self.address | {"chrom": chrom, "size": self.facts["recommended_size"]}

    def focus(self, selection: Selection) -> Focus:
        trail = self.trail
        curves = {}
        if self.sizes and self.has("windows"):
            size = self.size_of(selection)
            curves[f"r in windows of {words.bases(size)}"] = self.r_in_windows(size)
            if "chrom" in selection:
                trail[f"{selection['chrom']}, {words.bases(size)}"] = link(
                    self.address, chrom=selection["chrom"], size=size
                )
        pair = self.a, self.b
        higher = pl.when(direction="high").then(pl.lit(self.a)).otherwise(pl.lit(self.b))
        reasons = {"regions": pl.lit("Unusual agreement"), "differences": "Higher in " + higher}
        places = [
            self.table(name).select("chrom", "start", "end", reason=reason)
            for name, reason in reasons.items()
            if self.has(name)
        ]
        regions = pl.concat(places) if places else None
        return Focus(pair, curves=curves, regions=regions, scatter=pair, trail=trail)

    @property
    def trail(self) -> dict[str, str]:
        """The way back to this pair, unless it is the result's first page."""
        return {self.title: link(self.address)} if self.address else {}

    def pair_page(self, selection: Selection) -> Page:
        if self.facts["problem"]:
            return self.brief_page()
        sections = [*self.numbers(), *self.picture(), *self.more]
        if self.facts["recommended_size"]:
            cells = Table(
                "Windows by chromosome and size",
                self.cells.select("chrom", pl.exclude("chrom")),
                link=lambda row: link(self.address, chrom=row["chrom"], size=row["size"]),
                hidden=("a", "b"),
                of="distributions",
                help="The heatmap's numbers. Kurtosis is 0 for a normal distribution.",
                folded=True,
            )
            sections += [*self.findings(), *self.overview(self.size_of(selection)), cells]
        sections += [self.listing("Chromosomes", "chromosomes", folded=True), self.statistics()]
        return Page(self.title, sections, lead=self.lead())

    def brief_page(self) -> Page:
        """The answer, its picture and the regions, which is what the offline report has room for of every pair."""
        if problem := self.facts["problem"]:
            return Page(self.title, [Text("", problem, warning=True)])
        found = self.findings(described=False) if self.facts["recommended_size"] else ()
        return Page(self.title, [*self.numbers(), *self.picture(), *self.more, *found], lead=self.lead())

    def lead(self) -> str:
        parameters = self.result.parameters
        name = wording.name_of_r(parameters.get("method", ""), bool(parameters.get("control")))
        return f"{wording.effect(self.facts, name, parameters)} {wording.findings(self.facts, self.select)}"

    def picture(self) -> Iterator[Section]:
        if size := self.facts["recommended_size"]:
            yield by_chromosome_and_size(self.cells, self.chroms, size, self.address)
            cells = [row for row in self.cells["size", "mean", "count"].iter_rows() if row[0] == size]
            local = sum(mean * count for _, mean, count in cells) / sum(count for _, _, count in cells)
            if reason := wording.local_against_overall(local, size, self.facts["r"]):
                yield Text("Why do the windows differ from the overall r?", reason)
        elif self.facts["regions"] is not None:
            reason = "No window has 10 data points with variation in both tracks. Try larger windows or smaller bins."
            yield Text("Windows", reason, warning=True)

    def overview(self, size: int) -> Iterator[Figure]:
        if self.has("windows"):
            label = f"r in {words.bases(size)} windows"
            yield spanning(overview(self.result, self.r_in_windows(size), label, self.address))

    def numbers(self) -> Iterator[Section]:
        facts = self.facts
        if facts.get("enrichment") is not None:
            overlap = {
                "Fold enrichment": facts["enrichment"],
                "Jaccard index": facts["jaccard"],
                "In both sets": words.bases(facts["shared_bases"]),
                f"Share of {self.a}": f"{facts['share_of_a']:.1%}",
                f"Share of {self.b}": f"{facts['share_of_b']:.1%}",
            }
            help_line = "In bases. Chance is an even spread over the part of the genome that was used."
            yield Facts("Overlap", overlap, help=help_line)
        numbers = {
            "Overall r": f"{facts['r']:.3f}",
            "95% interval": between(facts["ci_low"], facts["ci_high"]),
            "Range over chromosomes": between(facts["r_min"], facts["r_max"]),
            "Bases used": words.bases(facts["bases"]),
        }
        if facts["r_min"] == facts["r_max"]:
            del numbers["Range over chromosomes"]
        yield Facts("", numbers)

    def statistics(self) -> Facts:
        p, least = self.facts["p_shift"], self.facts["p_floor"]
        items = {
            "p-value": f"{p:.2g}" + (" or less" if p <= least else ""),
            "Least that this test can give": f"{least:.2g}",
            "Data points": self.facts["n"],
        }
        help_line = "One track is slid along the other. The p-value is the share of slides that correlate as strongly."
        return Facts("Could this r be chance?", items, help=help_line, folded=True)

    def regions_table(self, regions: Rows) -> Table:
        if self.select == "fdr":
            hidden: tuple[str, ...] = ("z", "windows", *TESTED)
            help_line = (
                "Where the two agree less, or more, than in windows with as much signal. The clearest come first, each "
                "with the r of its clearest window."
            )
            empty = "No region is significant." if self.facts["tested"] else "There are too few windows to tell."
        else:
            hidden, empty = ("q", *TESTED), "No window stands out."
            help_line = "Strongest first, with the numbers of each region's most extreme window. This rule is no test."
        return Table("Unusual regions", regions, hidden=("a", "b", *hidden), of="regions", help=help_line, empty=empty)

    def findings(self, chrom: str | None = None, *, described: bool = True) -> Iterator[Section]:
        """Regions and differences. With `described`, the most extreme places follow where none is significant."""
        if not self.has("regions"):
            return
        yield self.regions_table(self.rows("regions", chrom))
        if described and not self.facts["regions"] and self.has("extreme_windows"):
            help_line = "A description only: some windows are always the most extreme, even if nothing is unusual."
            hidden = ("z", *TESTED) if self.facts["tested"] else TESTED
            yield self.listing("Most extreme windows", "extreme_windows", *hidden, help=help_line, folded=True)
        if self.has("differences"):
            yield from self.differences(chrom, described)

    def differences(self, chrom: str | None, described: bool) -> Iterator[Section]:
        if not (scale := self.facts["difference_scale"]):
            yield Text("Differences in level", "Levels are compared only between two tracks of one mark and type.")
            return
        hidden = "size", "difference" if scale == "ratio" else "log2_ratio"
        columns = [
            replace(
                HIGHER, help="The track that is higher here.", shown_as={"high": self.a, "low": self.b}.__getitem__
            ),
            *(replace(column, label=f"mean in {name}") for column, name in zip(MEANS, (self.a, self.b), strict=True)),
        ]
        help_line = (
            "Where one track is much higher than the other. These are candidates: without replicates, nothing shows "
            "that they would recur."
        )
        empty = "No place stands out. Without replicates, that does not show that none differs."
        empty = "Too few windows to tell." if self.facts["differences"] is None else empty
        if ratio := self.facts.get("enrichment_ratio"):
            yield Text("Overall level", scaled_away(self.a, self.b, ratio))
        yield self.listing(
            "Candidate differences", "differences", *hidden, chrom=chrom, columns=columns, help=help_line, empty=empty
        )
        if described and not self.facts["differences"]:
            help_line = "A description only: some places always differ most, even if only by chance."
            largest = self.listing("Largest changes", "largest_changes", *hidden, columns=columns, help=help_line)
            yield replace(largest, empty="After scaling, the two are equal.", folded=True)

    def cell_page(self, selection: Selection) -> Page:
        chrom, size = chosen(selection, "chrom", list(self.result.sizes)), self.size_of(selection)
        sections: list[Section] = [
            Choices("Window size", "size", {size: words.bases(size) for size in self.sizes}, size),
            Choices("Chromosome", "chrom", {name: name for name in [*self.chroms, chrom]}, chrom),
        ]
        page = Page(f"{chrom}, windows of {words.bases(size)}", sections, self.trail)
        cells = self.cells.filter(chrom=chrom, size=size)
        if cells.is_empty():
            sections.append(Text("", "No window of this size has a defined r here.", warning=True))
            return page
        cell = cells.row(0, named=True)
        labels = {
            "Windows": "count",
            "Mean r": "mean",
            "Standard deviation": "sd",
        }
        sections.append(Facts("", {label: cell[key] for label, key in labels.items()}))
        if self.has("windows"):
            windows = self.table("windows").filter(size=size, chrom=chrom).select("start", "end", "r").collect()
            regions = self.table("regions").filter(chrom=chrom).select("start", "end", "direction").sort("start")
            counts, edges = np.histogram(windows["r"], 40, (-1, 1))
            sections += [
                along_chromosome(self.result, windows, regions.collect(), cell, selection),
                histogram(
                    "Distribution of r",
                    edges,
                    [Bars(counts)],
                    "r",
                    "Windows",
                    help="A tail or a second hump is a set of unusual windows.",
                ),
            ]
        sections += self.findings(chrom, described=False)
        shape = {"Skewness": cell["skewness"], "Excess kurtosis": cell["kurtosis"]}
        sections.append(Facts("Shape of the distribution", shape, help="Both are 0 for a normal one.", folded=True))
        return page


def between(low: float | None, high: float | None) -> str | None:
    return None if low is None else f"{low:.3f} to {high:.3f}"
