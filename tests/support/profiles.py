"""Tracks and sites for profiles, and a way into a result's matrices and heatmaps."""

from base64 import b64decode
from dataclasses import replace

import numpy as np
import polars as pl

from analysis.pages.render import page_of
from analysis.pages.sections import Figure
from attributes.build import from_frame
from attributes.genome import Genome

SIZE, STEP = 2_000_000, 100
GENOME = Genome("two", {"chr1": SIZE, "chr2": SIZE})
PLACES = np.arange(10_000, SIZE - 10_000, 20_000)
"""99 of them."""
STARTS = np.arange(0, SIZE, STEP)


def signal(name, values, sample=None, **fields):
    """A value for every `STEP` bases of chr1, or one for all."""
    rows = pl.DataFrame(
        {"chrom": "chr1", "start": STARTS, "end": STARTS + STEP, "value": values + np.zeros(len(STARTS))}
    )
    return replace(from_frame(name, rows, GENOME), sample=sample, fields=fields)


def bumps(heights, places=PLACES, offset=0, width=300):
    values = np.zeros(len(STARTS))
    for place, height in zip(places, np.broadcast_to(heights, len(places)), strict=True):
        near = slice((place - 5000) // STEP, (place + 5000) // STEP)
        values[near] += height * np.exp(-0.5 * ((STARTS[near] + STEP / 2 - place - offset) / width) ** 2)
    return values


def sites(name="sites", places=PLACES, length=200, **columns):
    rows = pl.DataFrame({"chrom": "chr1", "start": places, "end": places + length, "strand": "+"})
    return from_frame(name, rows.with_columns(name=pl.format("s{}", "start")).with_columns(**columns), GENOME)


def matrices(result):
    with np.load(result.file("matrix.npz")) as arrays:
        return dict(arrays)


def table(result, name, **where):
    return result.table(name).filter(True, **where).collect()


def heatmaps(result, **selection):
    """The page's first figure, and the cells of its heatmaps."""
    page = page_of(result, {key: str(value) for key, value in selection.items()})
    figure = next(section for section in page.sections if isinstance(section, Figure))
    cells = [trace["z"] for trace in figure.data if trace["type"] == "heatmap"]
    return figure, [
        np.frombuffer(b64decode(z["bdata"]), "<f4").reshape(*map(int, z["shape"].split(","))) for z in cells
    ]
