"""Tracks drawn over one stretch of a chromosome, with no more detail than a screen can show."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from analysis.plots import figures
from attributes import gene_models, kernels
from attributes.attribute import Attribute
from attributes.layout import Block
from attributes.states import state_colours
from attributes.track import Floats, Ints, Track

PIXELS = 1000
MOST_GENES = 60
LEAST_BASES_OF_DNA = 50
MOST_BASES_OF_DNA = 5_000_000


@dataclass
class Lane:
    label: str
    traces: list[dict[str, Any]]
    height: int = 70
    axis: dict[str, Any] = field(default_factory=dict)
    scale: str | None = None
    """Lanes with the same one share their axis."""


BARE = {"visible": False, "range": [-0.6, 0.6]}


@dataclass(frozen=True)
class Stretch:
    chrom: str
    start: int
    end: int
    size: int
    """Of the whole chromosome."""

    def pixels(self) -> tuple[Ints, Ints]:
        edges = np.unique(np.linspace(self.start, self.end, PIXELS + 1).astype(np.int64))
        return edges[:-1].copy(), edges[1:].copy()

    def track(self, attribute: Attribute) -> Track:
        """The attribute's bases with data in and around the stretch."""
        rows = attribute.on(self.chrom).touching(self.start, self.end)
        if attribute.gaps == "zero" and self.chrom in attribute.spans:
            reach = min(self.start, rows.starts[:1].min(initial=self.start)), rows.ends[-1:].max(initial=self.end)
            rows = kernels.fill(rows, Track(np.array([reach[0]]), np.array([reach[1]]), np.ones(1)), 0.0)
        return rows.defined()

    def means(self, attribute: Attribute, starts: Ints, ends: Ints) -> Floats:
        if attribute.kind != "sequence":
            return kernels.means(self.track(attribute), starts, ends)
        # A pixel shows the bases from its start on: enough to mean something, and over a long stretch only a sample.
        ends = np.clip(ends, np.minimum(starts + LEAST_BASES_OF_DNA, self.size), starts + MOST_BASES_OF_DNA // PIXELS)
        block = Block([self.chrom], np.zeros(1, np.int64), np.array([self.size]), np.ones(1, bool))
        return block.means(single(attribute), starts, ends)

    def summary(self, attribute: Attribute) -> Track:
        if attribute.kind != "sequence" and (rows := self.track(attribute)).rows <= PIXELS:
            return rows
        starts, ends = self.pixels()
        return Track(starts, ends, self.means(attribute, starts, ends)).defined().joined()

    def paired(self, a: Attribute, b: Attribute) -> tuple[Track, Track]:
        """Two attributes on the same pieces: those of their collection, or pixels where that has too many."""
        if "sequence" not in (a.kind, b.kind) and (x := self.track(a)).rows + (y := self.track(b)).rows <= 3 * PIXELS:
            starts, ends, left, right = kernels.collect(x, y)
            return Track(starts, ends, left), Track(starts, ends, right)
        starts, ends = self.pixels()
        return Track(starts, ends, self.means(a, starts, ends)), Track(starts, ends, self.means(b, starts, ends))

    def lane(self, attribute: Attribute, colour: str | None = None, factor: float = 1) -> Lane:
        if attribute.kind == "states":
            return self.states(attribute)
        rows = self.summary(attribute)
        if attribute.kind == "regions":
            rows = rows.take(rows.values > 0)
            return Lane(attribute.name, [blocks(rows.starts, rows.ends, figures.PALETTE[2])], 18, BARE)
        label = f"{attribute.name} ({single(attribute).measure})" if attribute.kind == "sequence" else attribute.name
        trace = steps(rows._replace(values=rows.values * factor), colour or figures.PALETTE[0])
        return Lane(label, [trace], scale=attribute.type)

    def states(self, attribute: Attribute) -> Lane:
        rows = self.track(attribute)
        if rows.rows > PIXELS:
            starts, ends = self.pixels()
            middles = (starts + ends) // 2
            rows = Track(starts, ends, kernels.means(rows, middles, middles + 1)).defined().joined()
        states = rows.values.astype(np.int64)
        trace = blocks(rows.starts, rows.ends, np.array(state_colours(attribute.labels))[states].tolist())
        trace |= {"hovertext": [attribute.labels[state] for state in states], "hoverinfo": "text"}
        trace["marker"]["line"] = {"width": 0}
        return Lane(attribute.name, [trace], 22, BARE)

    def rows_of(self, table: pl.LazyFrame) -> pl.DataFrame:
        here = (pl.col("chrom") == self.chrom) & (pl.col("start") < self.end) & (pl.col("end") > self.start)
        return table.filter(here).collect()

    def curve(self, label: str, table: pl.LazyFrame) -> Lane:
        middle = (pl.col("start") + pl.col("end")) // 2
        pixel = (middle - self.start) * PIXELS // (self.end - self.start)
        points = (
            self.rows_of(table).group_by(pixel.alias("pixel")).agg(x=middle.mean(), y=pl.col("value").mean()).sort("x")
        )
        style = {"mode": "markers", "marker": {"size": 6 if points.height < 100 else 3, "color": figures.PALETTE[1]}}
        return Lane(label, [{"type": "scatter", "x": points["x"], "y": points["y"], "name": "", **style}])

    def genes(self, annotation: Attribute) -> Lane:
        rows = self.rows_of(gene_models.of(annotation, self.chrom))
        if rows["name"].null_count() == 0:
            rows = rows.group_by("name", "strand").agg(pl.col("start").min(), pl.col("end").max()).sort("start", "name")
        if not 0 < rows.height <= MOST_GENES:
            starts, ends = self.pixels()
            cover = (
                Track(starts, ends, self.means(replace(annotation, gaps="missing"), starts, ends) * 0)
                .defined()
                .joined()
            )
            return Lane(annotation.name, [blocks(cover.starts, cover.ends, "#52606d")], 18, BARE)
        width = self.end - self.start
        reaches: list[float] = []
        levels, places, labels = [], [], []
        for row in rows.iter_rows(named=True):
            label = figures.shortened(row["name"] or "", 20) + {"+": " →", "-": " ←"}.get(row["strand"], "")
            room = len(label) * width / 180  # half the label's width, on a narrow screen
            first, last = max(row["start"], self.start), min(row["end"], self.end)
            place = min(max((first + last) / 2, self.start + room), self.end - room)
            level = next(
                (level for level, reach in enumerate(reaches) if reach < min(first, place - room)), len(reaches)
            )
            reaches[level : level + 1] = [max(last, place + room)]
            levels.append(-level)
            places.append(place)
            labels.append(label)
        bodies = blocks(rows["start"].to_numpy(), rows["end"].to_numpy(), "#52606d") | {"y": levels, "width": 0.2}
        names = {
            "type": "scatter",
            "mode": "text",
            "x": places,
            "y": np.add(levels, -0.4),
            "text": labels,
            "hoverinfo": "skip",
        }
        axis = BARE | {"range": [0.2 - len(reaches), 0.2]}
        return Lane(annotation.name, [bodies, names | {"textfont": {"size": 11}}], 28 * len(reaches), axis)


def single(dna: Attribute) -> Attribute:
    """A group of k-mers is drawn as GC content."""
    return replace(dna, measure="gc") if (dna.measure or "").startswith("kmers") else dna


def blocks(starts: Ints, ends: Ints, colour: str | list[str]) -> dict[str, Any]:
    shape = {"type": "bar", "orientation": "h", "base": starts, "x": ends - starts, "y": np.zeros(len(starts), int)}
    return shape | {"width": 1, "marker": {"color": colour, "line": {"color": colour, "width": 1}}, "hoverinfo": "skip"}


def steps(rows: Track, colour: str) -> dict[str, Any]:
    """Bars from zero, so that a gap stays blank."""
    return {
        "type": "bar",
        "x": rows.starts,
        "offset": 0,
        "width": rows.ends - rows.starts,
        "y": rows.values,
        "marker": {"color": colour, "line": {"color": colour, "width": 0.6}},
        "hovertemplate": "%{y:.4g}<extra></extra>",
    }


def stacked(lanes: list[Lane], stretch: Stretch, shaded: pl.DataFrame | None) -> tuple[list[dict], dict[str, Any]]:
    """A figure's data and layout: the lanes one above the other, each under its label."""
    gap = 26
    total = sum(lane.height + gap for lane in lanes) or 1
    data: list[dict] = []
    along = figures.axis(stretch.chrom, range=[stretch.start, stretch.end], tickformat=",d", showgrid=False, nticks=7)
    layout: dict[str, Any] = {
        "xaxis": along | {"anchor": f"y{len(lanes)}" if len(lanes) > 1 else "y"},
        "annotations": [],
    }
    top = total
    for number, lane in enumerate(lanes, 1):
        name, top = "" if number == 1 else str(number), top - gap
        data += [trace | {"yaxis": f"y{name}"} for trace in lane.traces]
        domain = [(top - lane.height) / total, top / total]
        layout[f"yaxis{name}"] = {"domain": domain, "fixedrange": True, "nticks": 4, "showgrid": False} | lane.axis
        first = next(at for at, other in enumerate(lanes, 1) if other.scale == lane.scale)
        if lane.scale and first < number:
            layout[f"yaxis{name}"]["matches"] = f"y{first}" if first > 1 else "y"
        place = {"xref": "paper", "yref": "paper", "x": 0, "y": domain[1], "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(place | {"text": figures.shortened(lane.label, 90), "showarrow": False})
        top -= lane.height
    shade = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": "#e69f00",
        "opacity": 0.14,
        "layer": "below",
    }
    rows = [] if shaded is None or shaded.height > 200 else shaded.select("start", "end").iter_rows()
    layout["shapes"] = [shade | {"x0": start, "x1": end, "line": {"width": 0}} for start, end in rows]
    return data, layout | {
        "height": total + 70,
        "showlegend": False,
        "barmode": "overlay",
        "margin": {"l": 55, "r": 35, "t": 6, "b": 55},
    }
