"""The locus view: tracks, genes and a result's regions over one stretch."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from analysis.engine.outputs import PLACE, Column
from analysis.engine.stored import Stored, Withheld
from analysis.pages import positions
from analysis.pages.lane_choice import chosen_lanes, label_of, lane_form, settled
from analysis.pages.scene import ISLANDS, Library, Mask, Offer, Scene, of_result
from analysis.pages.sections import Figure, Focus, LocusBar, Page, Section, Selection, Table, Text, link, zoom_link
from analysis.pages.values import values_table
from analysis.plots import figures, lanes
from analysis.plots.curves import Curve, curves
from analysis.plots.gene_lane import gene_lane
from analysis.plots.stretch import Stretch
from analysis.text import words
from attributes import gene_models, intervals
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.track import Track, concatenate

REASON = Column("reason", "Why the result lists this region.")
GROUPING = ("condition", "sample", "mark")
Opened = dict[str, Attribute | pl.LazyFrame]


def locus_page(
    result: Stored, selection: Selection, focus_of: Callable[[Stored, Selection], Focus] | None, library: Library | None
) -> Page:
    focus = Focus()
    with suppress(Withheld):
        focus = focus_of(result, selection) if focus_of else focus

    def more(stretch: Stretch) -> list[Section]:
        sections: list[Section] = []
        if not result.reveal:
            sections.append(Text("", "This link does not reveal the input tracks, so they are not drawn."))
        elif absent := result.absent:
            note = f"Not drawn: {listed(list(absent))}. {next(iter(absent.values()))}"
            return [Text("", note, warning=True), *sections_without_inputs(focus, stretch)]
        elif focus.scatter:
            sections += scatter(stretch, *map(result.open_input, focus.scatter))
        return sections + (focus.sections(stretch.chrom, stretch.start, stretch.end) if focus.sections else [])

    return scene_page(of_result(result, focus, library), selection, more)


def sections_without_inputs(focus: Focus, stretch: Stretch) -> list[Section]:
    with suppress(InputError):
        return focus.sections(stretch.chrom, stretch.start, stretch.end) if focus.sections else []
    return []


def scene_page(scene: Scene, asked: Selection, more: Callable[[Stretch], list[Section]] = lambda _: []) -> Page:
    keys, about_lanes = chosen_lanes(scene, asked)
    selection, focus = settled(asked, keys), scene.focus
    opened = {key: offer.open() for key, offer in scene.offers.items() if key in keys or offer.is_annotation}
    annotations = [each for key, each in attributes_in(opened).items() if is_of_genes(scene.offers[key], each)]
    try:
        place = positions.parse_locus(selection["locus"], scene.sizes, annotations, reveal=scene.reveal)
    except InputError as error:
        bar = LocusBar("Locus", selection["locus"], {}, selection)
        return Page("Locus", [bar, Text("", str(error), warning=True)], focus.trail)
    stretch, here = Stretch(*place, scene.sizes[place[0]]), words.position(*place)
    shown, regions = {key: opened[key] for key in keys}, regions_in(stretch, focus)
    figure = tracks_figure(scene, stretch, shown, regions, selection)
    at = asked.get("at", "").replace(",", "")
    position = int(at) - 1 if at.isdecimal() and len(at) < 18 else -1
    if stretch.start <= position < stretch.end:
        figure.layout["shapes"].append(figures.guide(x=position, colour=figures.INK, dash="dot") | {"name": "cursor"})
    else:
        position = (stretch.start + stretch.end) // 2
    sections = [
        LocusBar("Locus", here, positions.steps(scene, selection, focus.regions, place), selection),
        *about_lanes,
        figure,
        lane_form(scene, selection, keys, is_open="edit" in asked),
    ]
    if regions.height:
        sections.append(Table("Shaded regions", regions, columns=(*PLACE, REASON)))
    tracks = {key: each for key, each in attributes_in(shown).items() if not scene.offers[key].is_annotation}
    if labelled := [
        (label_of(key, selection) or scene.offers[key].name, each, factor_of(key, scene))
        for key, each in tracks.items()
    ]:
        sections.append(values_table(stretch, position, labelled))
    return Page(f"{here} ({words.bases(stretch.width)})", sections + more(stretch), focus.trail)


def factor_of(key: str, scene: Scene) -> float:
    """What the analysis scales an input by."""
    return scene.focus.factors.get(scene.offers[key].name, 1) if key.startswith("i") else 1


def opening(attribute: Attribute) -> str:
    """A place worth a first look: around the highest value of the first chromosome."""
    chrom, size = next(iter(attribute.last_bases.items()))
    rows = attribute.on(chrom)
    middle = int(rows.starts[np.argmax(np.nan_to_num(rows.values, nan=-np.inf))])
    return words.locus(chrom, max(middle - 25_000, 0), min(middle + 25_000, attribute.sizes.get(chrom, size)))


def attributes_in(opened: Opened) -> dict[str, Attribute]:
    return {key: each for key, each in opened.items() if isinstance(each, Attribute)}


def regions_in(stretch: Stretch, focus: Focus) -> pl.DataFrame:
    if focus.regions is None:
        return pl.DataFrame()
    reason = pl.col("reason") if "reason" in focus.regions.collect_schema() else pl.lit(None, pl.String)
    rows = focus.regions.select("chrom", "start", "end", reason=reason.fill_null("A region of this result"))
    return stretch.rows_of(rows).unique().sort("start", "end", "reason")


def groups_of(focus: Focus, tracks: dict[str, Attribute]) -> dict[str, str]:
    """By key: as the analysis says, or else by the first field that tells some of the tracks apart."""
    if focus.groups:
        inputs = {key: each.name for key, each in tracks.items() if key.startswith("i")}
        return {key: focus.groups[name] for key, name in inputs.items() if name in focus.groups}
    for field in GROUPING:
        values = {key: each.sample if field == "sample" else each.fields.get(field) for key, each in tracks.items()}
        groups = {key: value for key, value in values.items() if value and tracks[key].kind != "states"}
        if 1 < len(set(groups.values())) <= len(figures.PALETTE):
            return groups
    return {}


def tracks_figure(scene: Scene, stretch: Stretch, shown: Opened, regions: pl.DataFrame, selection: Selection) -> Figure:
    focus, groups = scene.focus, groups_of(scene.focus, attributes_in(shown))
    colours = figures.group_colours((focus.groups or groups).values())
    drawn, shapes = [], []
    if regions.height:
        drawn.append(lanes.reasons(stretch, regions))
        shapes += lanes.bands(
            intervals.union(regions["start"].to_numpy(), regions["end"].to_numpy()), lanes.SHADE, 0.13
        )
    for key, content in shown.items():
        offer = scene.offers[key]
        if key == ISLANDS and isinstance(content, Attribute) and not stretch.rows(content).rows:
            continue
        factor = factor_of(key, scene)
        colour = colours[groups[key]] if key in groups else figures.PALETTE[6] if groups else None
        lane = lane_of(stretch, offer, content, colour, factor)
        if isinstance(like := shown.get(offer.scaled_like or ""), Attribute):
            lane.scale = lanes.scale_of(like)
        label = label_of(key, selection) or lane.label
        if lane.reach and f"{factor:.3g}" != "1":
            label += f" (× {factor:.3g})"
        drawn.append(replace(lane, label=label, scale=None if selection.get("scale") == "own" else lane.scale))
    masks = {mask.label: rows for mask in scene.masks if (rows := masked_rows(stretch, mask)).rows}
    drawn += [lanes.masked(label, rows) for label, rows in masks.items()]
    shapes += lanes.bands(intervals.union(*concatenate(masks.values())[:2]), lanes.MASK, 0.18)
    legend = [(group, colour) for group, colour in colours.items() if group in groups.values()]
    data, layout = lanes.stacked(drawn, stretch, scene.assembly, shapes, legend)
    layout["meta"] = {
        "link": zoom_link(selection, stretch.chrom),
        "click": {"link": link(selection) + "&at={0}#s-values_at_one_position"},
        "leastWidth": lanes.least_width(data, stretch),
    }
    help_line = "Drag across the tracks to zoom in."
    if selection.get("scale") != "own":
        help_line += " Tracks of one kind share their scale."
    help_line += " Where many rows share a pixel, it shows their highest value, and of methylation their mean."
    return Figure("Tracks", data, layout, help=help_line)


def is_of_genes(offer: Offer, attribute: Attribute) -> bool:
    """Whether it is drawn with its names, and so can be searched for them."""
    return offer.is_annotation or gene_models.has_exons(attribute)


def lane_of(
    stretch: Stretch, offer: Offer, content: Attribute | pl.LazyFrame, colour: str | None, factor: float
) -> lanes.Lane:
    if isinstance(content, pl.LazyFrame):
        return lanes.curve(stretch, offer.name, content)
    if is_of_genes(offer, content):
        return gene_lane(stretch, content)
    lane = lanes.lane(stretch, content, None if content.kind == "regions" and offer.own_scale else colour, factor)
    return replace(lane, scale=None) if offer.own_scale and content.type == "signal" else lane


def masked_rows(stretch: Stretch, mask: Mask) -> Track:
    rows = stretch.covered(mask.regions).joined()
    whole = Track(np.array([stretch.start]), np.array([stretch.end]), np.ones(1))
    return intervals.subtract(whole, rows) if mask.outside else rows


def scatter(stretch: Stretch, a: Attribute, b: Attribute) -> list[Section]:
    (starts, ends, x), (_, _, y) = stretch.paired(a, b)
    both = np.isfinite(x) & np.isfinite(y)
    if not both.any():
        return []
    places = [f"At {start + 1:,}" for start in starts[both].tolist()]
    points = Curve(x[both], y[both], mode="markers", hover=places, marker={"size": 6, "opacity": 0.55})
    help_line = f"Each point is a place here, typically {words.bases(float(np.median(ends - starts)))} long."
    return [curves("One track against the other", [points], a.name, b.name, height=380, help=help_line, half=True)]
