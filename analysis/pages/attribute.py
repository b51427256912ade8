"""The figures of an attribute at a glance: the spread of its values, and where it lies."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.glance import SAMPLE
from analysis.pages.sections import Section
from analysis.plots import figures
from analysis.plots.bars import Bars, bars, histogram
from analysis.plots.genome import overview
from attributes.genome import Genome, built_in
from attributes.states import state_colours


@dataclass
class Extent:
    sizes: dict[str, int]
    genome: Genome | None


def profile_sections(facts: dict[str, Any], data: dict[str, Any]) -> list[Section]:
    """`facts` are what `Attribute.describe` gave, and `data` what `glance.profile` gave."""
    sections: list[Section] = []
    if labels := facts["labels"]:
        states = Bars(data["counts"], colour=state_colours(labels))
        sections.append(bars("States", labels, [states], figures.axis("Bases"), help="The bases in each state."))
    elif "edges" in data:
        what = "Value" if facts["kind"] == "signal" else "Length"
        help_line = "On a logarithmic scale. The outer bars also hold the 0.1% of rows beyond them."
        if facts["rows"] > SAMPLE:
            help_line += f" From a sample of {SAMPLE:,} rows."
        rows_axis = figures.axis("Rows", type="log", dtick=1)
        sections.append(
            histogram(f"{what}s", np.array(data["edges"]), [Bars(data["counts"])], what, rows_axis, help=help_line)
        )
    cell, sizes = data["cell"], dict(data["sizes"])
    cells = [
        (chrom, index * cell, min((index + 1) * cell, size), share)
        for (chrom, size), shares in zip(sizes.items(), data["shares"], strict=True)
        for index, share in enumerate(shares)
        if share
    ]
    if cells:
        rows = pl.LazyFrame(
            cells, {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "value": pl.Float64}, orient="row"
        )
        extent = Extent(sizes, built_in(facts["genome"] or ""))
        sections.append(overview(extent, rows, "Share of bases in rows", None, diverging=False))
        sections[-1].title, sections[-1].help = (
            "Where it lies",
            "The chromosomes with the most rows; blank where there are none.",
        )
    return sections
