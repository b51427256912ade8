"""One stretch of a chromosome: the states stacked, and each sample's own."""

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.integrate.outputs import Summary
from analysis.pages.sections import Choices, Figure, Section, Selection, Text, chosen
from analysis.plots.figures import Spec, axis
from analysis.plots.states import COLUMNS, MOST_CELLS, along, each_sample, stacked_states
from analysis.text import words
from attributes.track import Floats, Ints

STACKS = {"shares": "Share of samples", "epilogos": "Epilogos score"}


def stretch_sections(result: Stored[Summary], selection: Selection, chrom: str, start: int, end: int) -> list[Section]:
    edges, counts = pooled(result, chrom, start, end)
    if not counts.any():
        return [Text("States", "No sample has a state here.")]
    stack = chosen(selection, "stack", list(STACKS))
    return [
        Choices("Stack", "stack", STACKS, stack),
        stacked(result, edges, counts, stack, along(selection, chrom, start, end)),
        each_sample(result, selection, chrom, start, end),
    ]


def pooled(result: Stored[Summary], chrom: str, start: int, end: int) -> tuple[Ints, Floats]:
    """Columns of whole units, few enough to draw: their edges, and their calls, with shape (states, columns)."""
    states, size, cell = len(result.summary["states"]), result.summary["bin_size"], result.summary["cell_size"]
    width = -(-(end - start) // min(COLUMNS, MOST_CELLS // states))
    table, step, first_count = ("_cells", cell, 6) if width >= cell else ("units", size, 3)
    width = -(-width // step) * step
    edges = np.arange(start // step * step, end + width, width)
    rows = (
        result.table(table)
        .filter(pl.col("chrom") == chrom, pl.col("start") >= int(edges[0]), pl.col("start") < int(edges[-1]))
        .select("start", pl.nth(range(first_count, first_count + states)))
        .collect()
    )
    starts, *calls = (column.to_numpy() for column in rows.get_columns())
    firsts = np.searchsorted(starts, edges)
    filled = np.diff(firsts) > 0
    counts = np.zeros((states, len(filled)))
    if filled.any():
        counts[:, filled] = [np.add.reduceat(row, firsts[:-1][filled], dtype=np.int64) for row in calls]
    return np.minimum(edges, result.sizes[chrom]), counts


def stacked(result: Stored[Summary], edges: Ints, counts: Floats, stack: str, layout: Spec) -> Figure:
    heights = counts / np.maximum(counts.sum(axis=0), 1)
    y_axis = axis(STACKS[stack], range=[0, 1], tickformat=".0%")
    help_line = "A state that fills a column is in all samples. Related states may share a colour."
    if stack == "epilogos":
        shares = result.table("states").collect()["share"].to_numpy()[:, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            heights = np.where(heights > 0, heights * np.log2(heights / shares), 0)
        y_axis = axis(f"{STACKS[stack]} (bits)")
        help_line = "A state rises where it is commoner than over the genome, and dips below 0 where it is rarer."
    help_line += f" A column pools {words.bases(int(edges[1] - edges[0]))}. Drag to zoom in."
    return stacked_states(result.summary["states"], edges, heights, y_axis, layout, help=help_line)
