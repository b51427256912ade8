"""The heatmaps with their controls, one group or cluster of them, and the tracks' curves on top of each other."""

import re
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from analysis.engine.stored import Stored
from analysis.kinds.profile import picture
from analysis.kinds.profile.order import Key, in_order, key_named, keys_of
from analysis.kinds.profile.outputs import BACKGROUND, Summary
from analysis.kinds.profile.picture import Shown
from analysis.pages.sections import (
    Choices,
    Figure,
    Focus,
    FollowUp,
    Links,
    Page,
    Section,
    Selection,
    Table,
    Text,
    chosen,
    link,
)
from analysis.plots import figures
from analysis.plots.curves import Curve, curves
from analysis.text import words
from attributes.errors import InputError, counted, listed, shown

ON_A_PAGE = 12
COLOURS = {"shared": "shared by tracks of one kind", "own": "each track's own", "full": "up to the highest value"}
SPLITS = {"cluster": "clusters", "number": "groups"}
ORDERS = {"usual": "usual", "reversed": "reversed"}
MOST_REDRAWN, MOST_OFFLINE = 5_000_000, 4
"""The cells up to which the offline report holds other views, each a megabyte; and its sort orders and parts."""
MOST_MEANS = 4
"""Columns of the page's table of sites."""


def page(result: Stored[Summary], selection: Selection) -> Page:
    if not result.allows("profile") and not selection:
        return Page("Signal around sites", list(shapes(result)))
    if chosen(selection, "view", ["heatmaps", "curves"]) == "curves":
        return curves_page(result, selection)
    return (rows_page if "rows" in selection else heatmap_page)(result, selection)


@dataclass(frozen=True)
class View:
    """The sites and their order, as an address asks for them."""

    parts: list[dict[str, Any]]
    """All groups, and then all clusters."""
    part: dict[str, Any] | None
    """The only one to show."""
    split: str
    keys: dict[str, Key]
    by: str
    direction: str
    sites: pl.DataFrame

    @property
    def shown_parts(self) -> list[dict[str, Any]]:
        return [self.part] if self.part else [one for one in self.parts if one["split"] == self.split]

    @property
    def drawn(self) -> pl.DataFrame:
        return self.sites.filter("has_data", pl.col(self.split).is_not_null())


def view_of(result: Stored[Summary], selection: Selection) -> View:
    summary, parts = result.summary, result.table("_parts").collect().to_dicts()
    part = parts[chosen(selection, "part", range(len(parts)))] if "part" in selection else None
    split = part["split"] if part else chosen(selection, "split", list(SPLITS) if summary["clusters"] else ["number"])
    sites = result.table("sites").collect().hstack(result.table("_keys").collect()).with_row_index("row")
    keys = keys_of(summary["tracks"], sites.schema)
    by = chosen(selection, "by", list(keys), key_named(keys, result.parameters["sort_by"]))
    direction = chosen(selection, "direction", list(ORDERS))
    sites = sites.filter(pl.col(split) == part["key"]) if part else sites
    return View(parts, part, split, keys, by, direction, in_order(sites, split, keys[by], reverse=direction != "usual"))


def heatmap_page(result: Stored[Summary], selection: Selection) -> Page:
    summary, view = result.summary, view_of(result, selection)
    sections = heatmaps(result, selection, view, view.drawn, None)
    if result.parameters["split_by"] and summary["groups"] > 1 and not view.part:
        key = [f"group {part['key'] + 1} is “{part['label']}”" for part in view.parts if part["split"] == "number"]
        sections.insert(0, Text("", f"Here {listed(key, len(key))}."))
    sections.append(Choices("Sort by", "by", {name: key.label for name, key in view.keys.items()}, view.by))
    sections.append(Choices("Order", "direction", ORDERS, view.direction, half=True))
    if summary["clusters"] and not view.part:
        sections.append(Choices("Split into", "split", SPLITS, view.split, half=True))
    if len(summary["tracks"]) > 1:
        address = link(view="curves", part=selection.get("part"))
        sections.append(Links("", {"Compare the tracks' curves in one figure": address}))
    dominant = result.table("dominant").collect()
    dominant = dominant.filter(pl.col("group") == view.part["label"]) if view.part else dominant
    if dominant.height:
        sections.append(warning(dominant))
    if view.part or len(view.parts) == 1:
        sections += buttons(result, view.part or view.parts[0], view.parts)
    else:
        sections.append(part_links(view))
    sections += [findings_table(result, view), sites_table(result, selection, view.sites)]
    if dominant.height:
        sections.append(Table("The few sites that make a curve", dominant, of="dominant"))
    scaling = result.table("scaling").collect()
    if ((scaling["factor"] != 1) | (scaling["input"] != scaling["track"])).any():
        sections.append(Table("How the tracks were scaled and combined", scaling, of="scaling"))
    title = f"{view.part['label'] if view.part else 'All sites'}, sorted by {view.keys[view.by].label}"
    title += ", each track in its own colours" * (selection.get("colours") == "own")
    return Page(title if selection else "Signal around sites", sections)


def rows_page(result: Stored[Summary], selection: Selection) -> Page:
    view = view_of(result, selection)
    first, stop = row_range(selection["rows"], view.drawn.height)
    sites = view.drawn[first:stop]
    sections = [*heatmaps(result, selection, view, sites, first), sites_table(result, selection, sites)]
    trail = {view.part["label"] if view.part else "All sites": link(selection, rows=None)}
    return Page(f"Rows {first + 1:,} to {stop:,}", sections, trail, f"Sorted by {view.keys[view.by].label}.")


def heatmaps(
    result: Stored[Summary], selection: Selection, view: View, sites: pl.DataFrame, skipped: int | None
) -> list[Section]:
    """With the choice of their colours; and of their tracks, if those are many."""
    alike = [part for part in view.parts if part["split"] == view.split]
    pieces = [
        Shown(part["label"], colour, rows, view.split == "number")
        for part, colour in zip(alike, picture.colours_for(len(alike)), strict=True)
        if (rows := sites.filter(pl.col(view.split) == part["key"])).height
    ]
    if not pieces:
        return [Text("", "No track has data around these sites.")]
    count, colours = len(result.summary["tracks"]), chosen(selection, "colours", list(COLOURS))
    pages = {first: f"{first + 1} to {min(first + ON_A_PAGE, count)}" for first in range(0, count, ON_A_PAGE)}
    first = chosen(selection, "first", list(pages))
    return [
        *picture.heatmaps(result, selection, pieces, range(count)[first : first + ON_A_PAGE], colours, skipped),
        *([Choices("Tracks", "first", pages, first)] if len(pages) > 1 else []),
        Choices("Colours", "colours", COLOURS, colours),
    ]


def row_range(text: str, count: int) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,10})-(\d{1,10})", text)) or not 1 <= int(match[1]) <= int(match[2]) <= count:
        raise InputError(f"This result has no rows {shown(text)}.")
    return int(match[1]) - 1, int(match[2])


def warning(dominant: pl.DataFrame) -> Text:
    sentences = []
    for (track, group), few in dominant.partition_by("track", "group", as_dict=True).items():
        names = [
            words.position(chrom, start, end) + (f" ({name})" if name else "")
            for chrom, start, end, name in few.select("chrom", "start", "end", "name").iter_rows()
        ]
        sites = f"{counted(few.height, 'site')}: {listed(names, 3)}"
        sentences.append(f"Much of the curve of {track} in {group} comes from {sites}.")
    more = ["A table below has the other curves."] if len(sentences) > 3 else []
    advice = "Look at these loci before you trust it. Artefacts can be left out with exclude."
    return Text("", " ".join([*sentences[:3], *more, advice]), warning=True)


def findings_table(result: Stored[Summary], view: View) -> Table:
    rows = result.table("findings").filter(pl.col("group").is_in([part["label"] for part in view.shown_parts]))
    help_line = "Clusters were chosen to differ, so their differences are no evidence by themselves."
    return Table("What the curves show", rows, of="findings", help=help_line if view.split == "cluster" else "")


def part_links(view: View) -> Links:
    items = {
        f"{part['label']} ({(view.sites[view.split] == part['key']).sum():,})": link(part=view.parts.index(part))
        for part in view.shown_parts
    }
    help_line = "Open one to see it alone, to save it to your library, or to find out what is special about it."
    return Links(SPLITS[view.split].capitalize(), items, help=help_line)


def buttons(result: Stored[Summary], part: dict[str, Any], parts: list[dict[str, Any]]) -> list[Section]:
    regions = part["file"] or result.parameters["regions"][parts.index(part)]
    changes = {"regions": regions}
    help_line = (
        "Tests every track in your library against matched controls. Those drawn here may have chosen the sites."
    )
    found: list[Section] = [
        FollowUp(
            "What is special about these sites?",
            "Characterize them",
            changes,
            analysis="characterize",
            help=help_line,
            half=True,
        )
    ]
    if part["file"]:
        help_line = "They become regions that any analysis can use, with their names and strands."
        found.append(
            FollowUp("Keep these sites", "Save to the library", {}, saves=part["file"], help=help_line, half=True)
        )
    return found


def sites_table(result: Stored[Summary], selection: Selection, sites: pl.DataFrame) -> Table:
    summary = result.summary
    hidden = ["anchor", *(f"mean {track['name']}" for track in summary["tracks"][MOST_MEANS:])]
    hidden += [name for name in ("name", "strand", "group", "cluster") if sites[name].n_unique() == 1]
    return Table(
        "Sites",
        sites.select(result.table("sites").collect_schema().names()),
        link=lambda site: link(selection, locus=picture.locus_of(site, result)),
        hidden=hidden,
        of="sites",
        help="In the order of the heatmap.",
    )


def curves_page(result: Stored[Summary], selection: Selection) -> Page:
    summary, labels = result.summary, result.table("_parts").collect()["label"].to_list()
    number = chosen(selection, "part", range(len(labels)))
    rows = result.table("profile").filter(group=labels[number]).collect()
    sections: list[Section] = [Choices("Sites", "part", dict(enumerate(labels)), number)] if len(labels) > 1 else []
    for unit in dict.fromkeys(track["unit"] for track in summary["tracks"]):
        names = [track["name"] for track in summary["tracks"] if track["unit"] == unit]
        most = picture.MOST_POINTS // len(summary["tracks"])
        drawn = [
            picture.curve_of(rows.filter(pl.col("track") == name), summary, name, colour, most)
            for name, colour in zip(names, picture.colours_for(len(names)), strict=True)
        ]
        title = unit[0].upper() + unit[1:] + (f" at {labels[number]}" if len(labels) > 1 else "")
        sections.append(replace(curve_figure(title, drawn, summary, unit), half=False))
    return Page(
        f"The tracks at {labels[number]}",
        sections,
        lead="Mean curves with their 95% bands. Tracks of one kind share a figure.",
    )


def curve_figure(title: str, drawn: list[Curve], summary: Summary, unit: str) -> Figure:
    guides = [figures.guide(x=x) for x in {0, summary["scaled_length"]}]
    return curves(title, drawn, picture.position_axis(summary), unit, guides=guides, half=True)


def shapes(result: Stored[Summary]) -> list[Figure]:
    """What a link that hides the inputs' values shows."""
    found, summary = [], result.summary
    for (track,), rows in result.table("_shapes").collect().partition_by("track", as_dict=True).items():
        most = picture.MOST_POINTS // len(summary["tracks"]) // 2
        drawn = [
            picture.curve_of(curve, summary, "control sites", picture.GREY, most, dotted=True)
            if group == BACKGROUND
            else picture.curve_of(curve, summary, "all sites", figures.PALETTE[0], most)
            for (group,), curve in rows.partition_by("group", as_dict=True).items()
        ]
        found.append(curve_figure(str(track), drawn, summary, "From lowest (0) to highest (1)"))
    return found


def focus(result: Stored[Summary], selection: Selection) -> Focus:
    reason = pl.format("cluster {}", "cluster").fill_null(pl.col("group"))
    factors = result.table("scaling").collect().unique("input", keep="first", maintain_order=True)
    return Focus(
        tracks=[],
        regions=result.table("sites").select("chrom", "start", "end", reason=reason),
        factors=dict(factors.filter(pl.col("factor") != 1).select("input", "factor").iter_rows()),
        trail={"Heatmaps": link(selection, locus=None)} if len(selection) > 1 else {},
    )


def report_pages(result: Stored[Summary]) -> list[dict[str, Any]]:
    if not result.allows("profile"):
        return []
    summary = result.summary
    count, parts = len(summary["tracks"]), summary["groups"] + summary["clusters"]
    pages: list[dict[str, Any]] = [{"first": first} for first in range(ON_A_PAGE, count, ON_A_PAGE)]
    if count > 1:
        pages += [{"view": "curves"}, *({"view": "curves", "part": part} for part in range(1, parts)[:MOST_OFFLINE])]
    if count * summary["sites"] * summary["bins"] <= MOST_REDRAWN:
        pages.append({"by": "length"})
        if count > 1:
            pages += [{"colours": "own"}, *({"by": f"track{number}"} for number in range(min(count, MOST_OFFLINE)))]
        if parts > 1:
            pages += [
                {"part": part} for part in range(summary["groups"] * bool(summary["clusters"]), parts)[:MOST_OFFLINE]
            ]
    return pages
