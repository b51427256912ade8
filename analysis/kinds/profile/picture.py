"""The figures: the stored matrices pooled to a screenful, under their curves."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.profile.matrices import Matrices, row_parts
from analysis.kinds.profile.outputs import BACKGROUND, MATRIX, Summary
from analysis.kinds.profile.wording import ANCHORS
from analysis.pages.sections import Figure, Selection, link
from analysis.plots import figures
from analysis.plots.curves import Curve
from analysis.plots.site_heatmaps import Column, Rows, Scale, site_heatmaps
from analysis.stats.pooling import add_rows, pooled_columns
from analysis.text import words
from attributes.states import state_colours

SIDE_BY_SIDE = 6
MOST_ROWS, LEAST_ROWS = 400, 14
"""Of the picture, and of a part in it that has so many sites."""
MOST_COLUMNS = 120
MOST_CELLS = 190_000
MOST_POINTS = 9_000
"""Of all curves of a page. With the cells, that keeps it under 2 MB."""
MOST_BACKGROUNDS = 4
GREY = "#555555"
"""For the control sites."""
SHADES = {
    "signal": [[0, "#ffffff"], [0.25, "#bdd7e7"], [0.5, "#6baed6"], [0.75, "#2171b5"], [1, "#08306b"]],
    "signed": figures.DIVERGING,
    "methylation": [[0, "#2166ac"], [0.5, "#fff5c0"], [1, "#b2182b"]],
    "regions": [[0, "#ffffff"], [1, "#00592d"]],
    "dna": [[0, "#ffffff"], [1, "#4a1486"]],
}


@dataclass(frozen=True)
class Shown:
    """A group or cluster, or some rows of one."""

    label: str
    colour: str
    sites: pl.DataFrame
    """In order, with `row`, their row in the matrix."""
    is_group: bool


def colours_for(count: int) -> list[str]:
    palette = [colour for colour in figures.PALETTE if colour != GREY]
    return palette[:count] if count <= len(palette) else list(state_colours([str(n) for n in range(count)]))


def locus_of(site: dict, result: Stored[Summary]) -> str:
    """A stretch around a site, as a URL names it. With the longer flank on both sides, it holds the site's row."""
    summary = result.summary
    low, high = (site["start"], site["end"]) if summary["anchor"] == "scale" else (site["anchor"], site["anchor"])
    reach = max(summary["upstream"], summary["downstream"])
    return words.locus(site["chrom"], max(low - reach, 0), min(high + reach, result.sizes[site["chrom"]]))


def position_axis(summary: Summary) -> figures.Spec:
    upstream, body, downstream = summary["upstream"], summary["scaled_length"], summary["downstream"]
    ticks = {-upstream: f"−{words.bases(upstream)}", body + downstream: f"+{words.bases(downstream)}"}
    ticks |= {0: "start", body: "end"} if body else {0: ANCHORS[summary["anchor"]]}
    return {"range": [-upstream, body + downstream], "tickvals": list(ticks), "ticktext": list(ticks.values())}


def curve_of(rows: pl.DataFrame, summary: Summary, name: str, colour: str, most: int, *, dotted: bool = False) -> Curve:
    """A stored curve at its bins' middles, with neighbouring bins averaged if they are more than `most`."""
    values = rows.select(pl.col("position") + summary["bin_size"] / 2, "mean", "low", "high").to_numpy().T
    x, mean, low, high = pooled_columns(values, -(-rows.height // max(most, 10)) or 1)
    return Curve(x, mean, name, colour, line={"width": 1.5} | ({"dash": "dot"} if dotted else {}), band=(low, high))


def lines_of(summary: Summary, parts: list[Shown]) -> list[tuple[str, str, str, bool]]:
    """The curve of each part, and those of their control sites: its group, name and colour, and if it is dotted."""
    wanted = [(part.label, f"{part.label} ({part.sites.height:,})", part.colour, False) for part in parts]
    if parts[0].is_group and summary["groups"] > 1 and len(parts) <= MOST_BACKGROUNDS:
        wanted += [
            (f"{BACKGROUND} of {part.label}", f"control sites of {part.label}", part.colour, True) for part in parts
        ]
    else:
        wanted.append((BACKGROUND, "control sites", GREY, True))
    return wanted


def curves_of(profile: pl.DataFrame, summary: Summary, parts: list[Shown], most: int) -> list[Curve]:
    """One track's curves. Together they have at most `most` points."""
    wanted, stored = lines_of(summary, parts), profile.partition_by("group", as_dict=True)
    return [
        curve_of(stored[group,], summary, name, colour, most // len(wanted), dotted=dotted)
        for group, name, colour, dotted in wanted
        if (group,) in stored
    ]


def scales_of(result: Stored[Summary], colours: str) -> list[Scale]:
    """Each track's colour scale. They share one for each unit, unless `colours` is own."""
    tracks, limits = result.summary["tracks"], result.table("_limits").collect()
    ends = limits.select(("least", "most") if colours == "full" else ("low", "high")).to_numpy()
    scales = []
    for number, track in enumerate(tracks):
        alike = (
            [number] if colours == "own" else [n for n, other in enumerate(tracks) if other["unit"] == track["unit"]]
        )
        low, high = np.nan_to_num([np.fmin.reduce(ends[alike, 0]), np.fmax.reduce(ends[alike, 1])])
        if track["family"] == "signed":
            low, high = -max(-low, high), max(-low, high)
        elif track["family"] == "methylation" and colours != "own":
            low, high = 0, 100 if track["unit"].startswith("%") else 1
        elif low < high / 3 or low == high:
            low = 0
        digits = 2 - int(np.floor(np.log10((high - low) or 1)))
        label = f"{track['name']}, {track['unit']}" if colours == "own" else track["unit"]
        limit = (round(float(low), digits), round(float(high), digits) if high > low else float(low) + 1)
        scales.append(Scale(label, track["unit"], limit, SHADES[track["family"]]))
    return scales


def with_reach(scales: list[Scale], profile: pl.DataFrame, summary: Summary, parts: list[Shown]) -> list[Scale]:
    """Tracks of one scale may be in different figures or pages, so their curves' axis is set from all of them."""
    drawn = profile.filter(pl.col("group").is_in([group for group, *_ in lines_of(summary, parts)]))
    reaching = {}
    for label, scale in {scale.label: scale for scale in scales}.items():
        names = [track["name"] for track, its in zip(summary["tracks"], scales, strict=True) if its.label == label]
        values = drawn.filter(pl.col("track").is_in(names)).select("mean", "low", "high").to_numpy()
        low, high = (float(extreme.reduce(values, None, initial=np.nan)) for extreme in (np.fmin, np.fmax))
        reaching[label] = replace(scale, reach=(low, high) if low < high else None)
    return [reaching[scale.label] for scale in scales]


def pooled_rows(parts: list[Shown], most: int) -> list[np.ndarray]:
    """For each part, its first site in each row of the picture, and then its number of sites."""
    total = sum(part.sites.height for part in parts)
    counts = [min(part.sites.height, max(most * part.sites.height // total, LEAST_ROWS)) for part in parts]
    return [np.arange(count + 1) * part.sites.height // count for part, count in zip(parts, counts, strict=True)]


def rows_of(
    result: Stored[Summary], selection: Selection, parts: list[Shown], cuts: list[np.ndarray], skipped: int
) -> Rows:
    """A row of one site leads to its locus, and one of several to those sites. `skipped` sites precede the first."""
    texts, keys, single, heights = [], [], [], []
    total = sum(part.sites.height for part in parts)
    for part, bounds in zip(parts, cuts, strict=True):
        share = max(part.sites.height / total, min(LEAST_ROWS, part.sites.height) / MOST_ROWS)
        heights.append(np.diff(bounds) / part.sites.height * share)
        for site, first, stop in zip(
            part.sites[bounds[:-1]].iter_rows(named=True), bounds.tolist(), bounds[1:].tolist(), strict=False
        ):
            names = [
                figures.shortened(name)
                for name in dict.fromkeys([site["name"], site.get("gene") or site.get("nearest")])
                if name
            ]
            place = " near ".join(names) or words.position(site["chrom"], site["start"], site["end"])
            single.append(stop - first == 1)
            texts.append(place if single[-1] else f"{place} and {stop - first - 1:,} more")
            keys.append(locus_of(site, result) if single[-1] else f"{skipped + first + 1}-{skipped + stop}")
        skipped += part.sites.height
    links = [link(selection, **{key: None}) + f"&{key}={{0}}" for key in ("rows", "locus")]
    return Rows(
        heights,
        [part.label for part in parts],
        [part.colour for part in parts],
        texts,
        keys,
        [links[one] for one in single],
    )


def heatmaps(
    result: Stored[Summary], selection: Selection, parts: list[Shown], tracks: range, colours: str, skipped: int | None
) -> list[Figure]:
    """With `skipped`, these are only some rows of their parts, and are drawn without curves."""
    summary, matrices = result.summary, Matrices(result.file(MATRIX))
    cuts = pooled_rows(parts, MOST_ROWS if len(tracks) <= SIDE_BY_SIDE else 3 * MOST_ROWS // 4)
    labels, count = np.full(matrices.sites, -1), 0
    for part, bounds in zip(parts, cuts, strict=True):
        labels[part.sites["row"].to_numpy()] = count + np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        count += len(bounds) - 1
    step = -(-matrices.bins // min(MOST_COLUMNS, MOST_CELLS // (count * len(tracks))))
    edges = np.append(np.arange(0, matrices.bins, step), matrices.bins) * summary["bin_size"] - summary["upstream"]
    stored = result.table("profile").collect()
    profile = stored.partition_by("track", as_dict=True)
    scales = with_reach(scales_of(result, colours), stored, summary, parts)
    columns = []
    for number in tracks:
        sums, counts = np.zeros((2, count, matrices.bins))
        for part_rows in row_parts(matrices.sites, matrices.bins):
            if (labels[part_rows] >= 0).any():
                add_rows(matrices.rows(number, part_rows), labels[part_rows], sums, counts)
        name = summary["tracks"][number]["name"]
        curves = curves_of(profile[name,], summary, parts, MOST_POINTS // len(tracks)) if skipped is None else []
        columns.append(Column(name, pooled_columns(sums, step, counts), scales[number], curves))
    rows = rows_of(result, selection, parts, cuts, skipped or 0)
    sites = sum(part.sites.height for part in parts)
    leads = (
        "Each row is a site. Click it to see its locus."
        if count == sites
        else f"A row is the mean of about {max(round(sites / count), 2):,} sites. Click it to see them."
    )
    help_line = ("Curves are means with 95% bands. " if skipped is None else "") + f"{leads} Grey is no data."
    size = -(-len(columns) // -(-len(columns) // SIDE_BY_SIDE))
    return [
        site_heatmaps(
            "Heatmaps"
            if size == len(columns)
            else f"Heatmaps {tracks[first] + 1} to {tracks[first : first + size][-1] + 1}",
            columns[first : first + size],
            rows,
            edges,
            position_axis(summary),
            help="" if first else help_line,
        )
        for first in range(0, len(columns), size)
    ]
