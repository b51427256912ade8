"""Tracks as lanes, one above the other, over one stretch of a chromosome."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from analysis.plots import figures
from analysis.plots.figures import Spec
from analysis.plots.names import distinct
from analysis.plots.stretch import PIXELS, Stretch, single
from analysis.text import words
from attributes import intervals
from attributes.attribute import Attribute
from attributes.meaning import UNKNOWN
from attributes.states import state_colours
from attributes.track import Floats, Ints, Track

BARE = {"visible": False, "range": [-0.6, 0.6]}
SHADE, MASK = "#e69f00", "#7b8794"
LETTERS = 110
"""About as many as fit across a printed figure."""
MOST_SHADED = 200
MOST_IN_LEGEND = 40
LABEL_HEIGHT = 21
LETTER_WIDTH, LEFT_MARGIN, RIGHT_MARGIN = 6.5, 48, 36
"""In pixels."""


@dataclass
class Lane:
    label: str
    traces: list[Spec]
    height: int = 52
    axis: Spec = field(default_factory=dict)
    reach: tuple[float, float] | None = None
    """The lowest and highest value to show, for a lane whose axis follows its values."""
    scale: Hashable = None
    """Lanes with the same one share their axis."""
    padding: float = 0
    """Room for points at both ends of the axis, as a share of it."""
    legend: Sequence[tuple[str, str]] = ()
    """Names and their colours."""


def scale_of(attribute: Attribute) -> Hashable:
    """What tracks must have in common to be compared by height."""
    if attribute.kind == "sequence":
        return single(attribute).measure
    if attribute.is_set:
        return "ones" if attribute.is_indicator else "peaks"
    # Fold enrichment without a zero is no other kind of number than the same with one.
    return ("coverage", None) if attribute.meaning == UNKNOWN else (attribute.type, attribute.meaning.unit)


def lane(stretch: Stretch, attribute: Attribute, colour: str | None = None, factor: float = 1) -> Lane:
    if attribute.kind == "states":
        return states(stretch, attribute)
    if attribute.kind == "regions":
        rows = stretch.covered(attribute)
        return Lane(attribute.name, [blocks(rows.starts, rows.ends, colour or figures.PALETTE[2])], 12, BARE)
    colour = colour or figures.PALETTE[0]
    if attribute.methylation_scale:
        return methylation(stretch, attribute, colour)
    label = f"{attribute.name} ({single(attribute).measure})" if attribute.kind == "sequence" else attribute.name
    parts = [rows._replace(values=rows.values * factor) for rows in outlines(stretch, attribute)]
    reach = reach_of(np.concatenate([rows.values for rows in parts]))
    return Lane(label, [area(stretch, rows, colour) for rows in parts], reach=reach, scale=scale_of(attribute))


def outlines(stretch: Stretch, attribute: Attribute) -> list[Track]:
    """A signal's rows; or each pixel's highest value, and its lowest if negative, so that no peak is averaged away."""
    if attribute.kind == "sequence":
        return [stretch.by_pixel(stretch.means(attribute)).defined()]
    if stretch.is_detailed(attribute):
        return [stretch.track(attribute).touching(stretch.start, stretch.end)]
    low, high = stretch.extremes(attribute)
    above = stretch.by_pixel(np.maximum(np.nan_to_num(high) if stretch.has_zero_gaps(attribute) else high, 0))
    return [above.defined(), stretch.by_pixel(low).take(low < 0)] if (low < 0).any() else [above.defined()]


def reach_of(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values, initial=0)), float(np.fmax.reduce(values, initial=0))


def area(stretch: Stretch, rows: Track, colour: str) -> Spec:
    """One filled outline, which is broken where there is no data."""
    rows = rows.joined()
    opens = np.append(True, rows.starts[1:] != rows.ends[:-1])[: rows.rows]
    closes, always, zeros = np.roll(opens, -1), np.ones(rows.rows, bool), np.zeros(rows.rows)
    kept = np.column_stack([opens, always, closes, closes])
    x = np.column_stack([rows.starts, rows.starts, rows.ends, rows.ends]).clip(stretch.start, stretch.end)
    y = np.column_stack([zeros, rows.values, zeros, zeros + np.nan])
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x[kept],
        "y": y[kept],
        "line": {"color": colour, "width": 0.6, "shape": "hv", "simplify": False},
        "fill": "tozeroy",
        "fillcolor": colour,
        "hovertemplate": "%{y:.4g}<extra></extra>",
    }


def points(x: Floats, y: Floats, colour: str, unit: str = "") -> Spec:
    marker = {"size": 6 if len(x) < 100 else 3.5, "color": colour, "opacity": 0.8}
    hover = f"%{{y:.4g}}{unit}<extra></extra>"
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "hovertemplate": hover}


def methylation(stretch: Stretch, attribute: Attribute, colour: str) -> Lane:
    rows = stretch.rows(attribute) if stretch.is_detailed(attribute) else stretch.by_pixel(stretch.means(attribute))
    rows = rows.defined()
    middles = (rows.starts.clip(stretch.start) + rows.ends.clip(None, stretch.end)) // 2
    trace = points(middles, rows.values * attribute.to_percent, colour, "%")
    axis = {"range": [-7, 107], "tickvals": [0, 50, 100], "ticksuffix": "%", "showgrid": True}
    return Lane(attribute.name, [trace], axis=axis)


def states(stretch: Stretch, attribute: Attribute) -> Lane:
    rows = stretch.rows(attribute)
    if not stretch.is_detailed(attribute):
        middles = (stretch.edges[:-1] + stretch.edges[1:]) // 2
        at = np.searchsorted(rows.ends, middles, "right").clip(None, rows.rows - 1)
        inside = (rows.starts[at] <= middles) & (middles < rows.ends[at])
        rows = stretch.by_pixel(np.where(inside, rows.values[at], np.nan)).joined()
    rows = rows.defined()
    numbers = rows.values.astype(np.int64)
    colours = state_colours(attribute.labels)
    trace = blocks(rows.starts, rows.ends, [colours[number] for number in numbers])
    trace |= {"hovertext": [attribute.labels[number] for number in numbers], "hoverinfo": "text"}
    trace["marker"]["line"] = {"width": 0}
    legend = [(attribute.labels[number], colours[number]) for number in np.unique(numbers)]
    return Lane(attribute.name, [trace], 20, BARE, legend=legend)


def curve(stretch: Stretch, label: str, table: pl.LazyFrame) -> Lane:
    """Each row's value at its middle. If no middle is in view, the nearest row's value holds for all of it."""
    rows = stretch.rows_of(table).select("value", x=(pl.col("start") + pl.col("end")) // 2)
    if (inside := rows.filter(pl.col("x").is_between(stretch.start, stretch.end))).is_empty():
        centre = (stretch.start + stretch.end) // 2
        inside = rows.sort((pl.col("x") - centre).abs(), maintain_order=True).head(1).with_columns(x=centre)
    pixel = (pl.col("x") - stretch.start) * PIXELS // stretch.width
    rows = inside.group_by(pixel.alias("pixel")).agg(pl.col("x").mean(), y=pl.col("value").mean())
    x, y = rows.sort("x").select("x", pl.col("y").cast(pl.Float64)).to_numpy().T
    return Lane(label, [points(x, y, figures.PALETTE[6])], reach=reach_of(y), padding=0.08)


def blocks(starts: Ints, ends: Ints, colour: str | list[str]) -> Spec:
    shape = {"type": "bar", "orientation": "h", "base": starts, "x": ends - starts, "y": np.zeros(len(starts), int)}
    marker = {"color": colour, "line": {"color": colour, "width": 0.6}}
    return shape | {"width": 1, "marker": marker, "hoverinfo": "skip"}


def captions(stretch: Stretch, starts: Ints, ends: Ints, texts: Sequence[str], below: float) -> tuple[list[int], Spec]:
    """A level for each block, from 0 downwards, on which it and its text meet no other; and the trace of the texts."""
    reaches: list[float] = []
    levels, places = [], []
    for start, end, text in zip(starts.clip(stretch.start), ends.clip(None, stretch.end), texts, strict=True):
        room = min((len(text) + 2) * stretch.width / LETTERS, stretch.width) / 2
        place = min(max((start + end) / 2, stretch.start + room), stretch.end - room)
        level = next((level for level, reach in enumerate(reaches) if reach < min(start, place - room)), len(reaches))
        reaches[level : level + 1] = [max(end, place + room) + stretch.width / 200]
        levels.append(-level)
        places.append(float(place))
    trace = {"type": "scatter", "mode": "text", "x": places, "y": np.subtract(levels, below), "text": list(texts)}
    return levels, trace | {"hoverinfo": "skip", "textfont": {"size": 11}, "cliponaxis": False}


def least_width(data: list[Spec], stretch: Stretch) -> int:
    """The pixels that a figure needs to keep its `captions` apart. On a narrower screen it scrolls."""
    needs = [
        (len(text) + len(following) + 2) / 2 * LETTER_WIDTH * stretch.width / (next_x - x)
        for trace in data
        if trace.get("mode") == "text"
        for (y, x, text), (next_y, next_x, following) in pairwise(
            sorted(zip(trace["y"], trace["x"], trace["text"], strict=True))
        )
        if y == next_y
    ]
    return round(max(needs, default=0)) + LEFT_MARGIN + RIGHT_MARGIN


def levelled(label: str, traces: list[Spec], levels: list[int]) -> Lane:
    depth = 1 - min(levels)
    return Lane(label, traces, 30 * depth, BARE | {"range": [0.25 - depth, 0.25]})


def reasons(stretch: Stretch, regions: pl.DataFrame) -> Lane:
    """The shaded regions, each with its `reason` if there are few."""
    starts, ends = regions["start"].to_numpy(), regions["end"].to_numpy()
    if regions.height > 4:
        return Lane("Regions of this result", [blocks(*merged(stretch, starts, ends)[:2], SHADE)], 8, BARE)
    levels, texts = captions(stretch, starts, ends, distinct(regions["reason"].to_list(), 80), 0.38)
    return levelled("", [blocks(starts, ends, SHADE) | {"y": levels, "width": 0.18}, texts], levels)


def merged(stretch: Stretch, starts: Ints, ends: Ints) -> Track:
    """Intervals as at most one block for each pixel."""
    step = max(stretch.width // PIXELS, 1) if len(starts) > PIXELS else 1
    return intervals.union(starts - starts % step, ends + -ends % step).joined()


def masked(label: str, rows: Track) -> Lane:
    return Lane(label, [blocks(rows.starts, rows.ends, MASK)], 8, BARE)


def rounded_up(value: float) -> float:
    """To two significant digits, away from zero."""
    if not 1e-300 < abs(value) < 1e300:
        return 0 if abs(value) < 1 else value
    unit = 10.0 ** (math.floor(math.log10(abs(value))) - 1)
    return math.copysign(math.ceil(abs(value) / unit - 1e-6) * unit, value)


def y_axis(lane: Lane, lanes: Sequence[Lane]) -> Spec:
    plain = {"fixedrange": True, "showgrid": False, "tickfont": {"size": 10}, "ticklen": 3, "anchor": "free"}
    if not lane.reach:
        return plain | lane.axis
    alike = [other.reach for other in lanes if other.reach and lane.scale and other.scale == lane.scale]
    low, high = map(rounded_up, reach_of(np.ravel(alike or lane.reach)))
    high = high if low or high else 1
    room, labels = lane.padding * (high - low), [words.number(float(at)) for at in (low, high)]
    return plain | {"range": [low - room, high + room], "tickvals": [low, high], "ticktext": labels}


def scale_bar(stretch: Stretch) -> tuple[Spec, Spec]:
    """A shape and its annotation, under the lanes."""
    power = 10 ** math.floor(math.log10(max(stretch.width / 5, 1)))
    length = power * max(digit for digit in (1, 2, 5) if digit * power <= max(stretch.width / 5, 1))
    line = {"type": "line", "x0": stretch.end - length, "x1": stretch.end, "line": {"color": figures.INK, "width": 2}}
    below = {"yref": "paper", "ysizemode": "pixel", "yanchor": 0, "y0": -14, "y1": -14}
    place = {"x": stretch.end - length, "xanchor": "right", "xshift": -3, "yref": "paper", "y": 0, "yshift": -14}
    return line | below, place | {"text": words.bases(length), "yanchor": "middle", "showarrow": False}


def bands(rows: Track, colour: str, opacity: float) -> list[Spec]:
    """Shapes behind all lanes."""
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "fillcolor": colour, "opacity": opacity}
    places = zip(rows.starts.tolist(), rows.ends.tolist(), strict=True) if rows.rows <= MOST_SHADED else ()
    return [band | {"x0": start, "x1": end, "layer": "below", "line": {"width": 0}} for start, end in places]


def stacked(
    lanes: list[Lane], stretch: Stretch, assembly: str | None, shapes: list[Spec], groups: list[tuple[str, str]]
) -> tuple[list[Spec], Spec]:
    """A figure's data and layout: each lane under its label. `groups` are names and colours for the legend."""
    lanes = lanes or [Lane("", [blocks(np.zeros(0, int), np.zeros(0, int), MASK)], 8, BARE)]
    total = sum(lane.height + (LABEL_HEIGHT if lane.label else 6) for lane in lanes)
    title = f"{stretch.chrom} ({assembly})" if assembly else stretch.chrom
    along = figures.axis(title, range=[stretch.start, stretch.end], tickformat=",d", showgrid=False, tickangle=0)
    bar, length = scale_bar(stretch)
    layout: Spec = {"xaxis": along | {"side": "top", "anchor": "free", "position": 1}, "annotations": [length]}
    data: list[Spec] = []
    top = total
    for number, (lane, label) in enumerate(zip(lanes, distinct([lane.label for lane in lanes], 90), strict=True), 1):
        name, top = "" if number == 1 else str(number), top - (LABEL_HEIGHT if label else 6)
        data += [trace | {"yaxis": f"y{name}", "showlegend": False} for trace in lane.traces]
        domain = [(top - lane.height) / total, top / total]
        layout[f"yaxis{name}"] = y_axis(lane, lanes) | {"domain": domain, "position": 0}
        if label:
            place = {"xref": "paper", "yref": "paper", "x": 0, "y": domain[1], "xanchor": "left", "yanchor": "bottom"}
            layout["annotations"].append(place | {"text": label, "showarrow": False, "xshift": 2, "yshift": -1})
        top -= lane.height
    edge = {"color": figures.FAINT, "width": 0.5}  # Some states are white.
    key = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
    legend = list(dict.fromkeys([*groups, *(entry for lane in lanes for entry in lane.legend)]))
    legend = groups if len(legend) > MOST_IN_LEGEND else legend
    for group, colour in legend:
        data.append(
            key
            | {
                "name": figures.shortened(group),
                "marker": {"color": colour, "symbol": "square", "size": 9, "line": edge},
            }
        )
    legend_rows = -(-len(legend) // max(LETTERS // (8 + max((len(name[:32]) for name, _ in legend), default=0)), 1))
    margin = {"l": LEFT_MARGIN, "r": RIGHT_MARGIN, "t": 50, "b": 30 + 20 * legend_rows}
    return data, layout | {
        "height": total + margin["t"] + margin["b"],
        "margin": margin,
        "shapes": [*shapes, bar],
        "showlegend": bool(legend),
        "legend": {"y": -20 / total, "yanchor": "top", "itemclick": False, "itemdoubleclick": False},
        "barmode": "overlay",
    }
