"""Genes as a lane: thick coding exons, thin untranslated ones, and arrows along the introns."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.plots import lanes
from analysis.plots.figures import Spec
from analysis.plots.names import distinct
from analysis.plots.stretch import Stretch
from attributes import gene_models, intervals
from attributes.attribute import Attribute
from attributes.track import Track

MOST_GENES = 60
MOST_TRANSCRIPTS = 1_500
ARROWS = 45
"""Across the whole figure."""
COLOUR = "#1f3a5f"


@dataclass
class Gene:
    name: str
    strand: str | None
    start: int
    end: int
    exons: Track
    coding: Track


def genes_in(models: pl.DataFrame) -> list[Gene]:
    """The overlapping transcripts of one name and strand are one gene, with all their exons."""
    groups: list[list[dict]] = []
    latest: dict[tuple, list[dict]] = {}
    for row in models.sort("start", "end", "name").iter_rows(named=True):
        group = latest.get(key := (row["name"], row["strand"]))
        if not (row["name"] and group and row["start"] < max(other["end"] for other in group)):
            groups.append(group := [])
            latest[key] = group
        group.append(row)
    return [joined(group) for group in groups]


def joined(transcripts: list[dict]) -> Gene:
    parts = [
        (start, end, row["coding_start"] or 0, row["end"] if row["coding_end"] is None else row["coding_end"])
        for row in transcripts
        for start, end in zip(row["exon_starts"] or (), row["exon_ends"] or (), strict=True)
    ]
    starts, ends, lows, highs = np.array(parts, np.int64).reshape(-1, 4).T
    lows, highs = np.maximum(starts, lows), np.minimum(ends, highs)
    coding = intervals.union(lows[lows < highs], highs[lows < highs])
    first, end = transcripts[0], max(row["end"] for row in transcripts)
    return Gene(first["name"] or "", first["strand"], first["start"], end, intervals.union(starts, ends), coding)


def gene_lane(stretch: Stretch, annotation: Attribute) -> lanes.Lane:
    crowded = stretch.rows(annotation).rows > MOST_TRANSCRIPTS
    models = None if crowded else stretch.rows_of(gene_models.of(annotation, stretch.chrom))
    few = models is not None and models.height <= MOST_TRANSCRIPTS and models["name"].n_unique() <= MOST_GENES
    genes = genes_in(models) if few and models is not None else []
    if not 0 < len(genes) <= MOST_GENES:
        cover = stretch.covered(annotation).joined()
        return lanes.Lane(annotation.name, [lanes.blocks(cover.starts, cover.ends, COLOUR)], 12, lanes.BARE)
    starts, ends = np.array([(gene.start, gene.end) for gene in genes]).T
    names = distinct([gene.name for gene in genes], 24)
    # A gene that is too short for arrows, or whose exons leave no room for one, has one in its label.
    places = [arrow_places(stretch, gene) for gene in genes]
    short = np.minimum(ends, stretch.end) - np.maximum(starts, stretch.start) < 3 * stretch.width / ARROWS
    forms = [{"+": "{} →", "-": "← {}"}.get(gene.strand or "", "{}") for gene in genes]
    unclear = short | np.array([not found for found in places])
    labels = [form.format(name) if needed else name for form, name, needed in zip(forms, names, unclear, strict=True)]
    levels, texts = lanes.captions(stretch, starts, ends, labels, 0.45)
    texts["textfont"] |= {"style": "italic"}
    bodies = lanes.blocks(starts, ends, COLOUR) | {"y": levels, "width": [0.02 if g.exons.rows else 0.3 for g in genes]}
    boxes = [parts(stretch, [gene.exons for gene in genes], levels, 0.2)]
    boxes.append(parts(stretch, [gene.coding for gene in genes], levels, 0.4))
    return lanes.levelled(annotation.name, [bodies, *boxes, arrows(genes, places, levels), texts], levels)


def parts(stretch: Stretch, tracks: list[Track], levels: list[int], width: float) -> Spec:
    shown = [track.touching(stretch.start, stretch.end) for track in tracks]
    starts, ends, _ = map(np.concatenate, zip(*shown, strict=True))
    return lanes.blocks(starts, ends, COLOUR) | {"y": np.repeat(levels, [rows.rows for rows in shown]), "width": width}


def arrow_places(stretch: Stretch, gene: Gene) -> dict[float, str]:
    """With their colours: dark on introns, and white on exons and on genes whose exons are unknown."""
    step = stretch.width / ARROWS
    grid, room = stretch.start + (np.arange(ARROWS) + 0.5) * step, step / 4
    places = {}
    for x in grid[(grid > gene.start + room) & (grid < gene.end - room)].tolist() if gene.strand else ():
        met = gene.exons.touching(int(x - room), int(x + room))
        inside = not gene.exons.rows or (met.rows == 1 and met.starts[0] <= x - room and x + room <= met.ends[0])
        if inside or not met.rows:
            places[x] = "white" if inside else COLOUR
    return places


def arrows(genes: list[Gene], places: list[dict[float, str]], levels: list[int]) -> Spec:
    drawn = [
        (x, level, "right" if gene.strand == "+" else "left", colour)
        for gene, found, level in zip(genes, places, levels, strict=True)
        for x, colour in found.items()
    ]
    x, y, sides, colours = zip(*drawn, strict=True) if drawn else [()] * 4
    marker = {"symbol": [f"triangle-{side}" for side in sides], "color": colours, "size": 5, "line": {"width": 0}}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "hoverinfo": "skip"}
