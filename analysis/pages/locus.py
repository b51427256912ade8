"""The locus view under every result: inputs, result tracks and annotation over one stretch."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import polars as pl

from analysis.engine.stored import Stored, Withheld
from analysis.methods import genes
from analysis.pages.paging import around
from analysis.pages.sections import Choices, Figure, Focus, LocusBar, Page, Section, Selection, Text, link
from analysis.plots import figures, lanes
from analysis.plots.curves import Curve, curves
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import InputError, listed, shown
from attributes.genome import Genome

LANES = 12
STAYING = 4
NARROWEST = 20
POSITION = re.compile(r"(.+?)[:\s]\s*([\d,]{1,17})(?:\s*(?:-|–|\.\.|\s)\s*([\d,]{1,17}))?", re.S)


def parse_locus(text: str, result: Stored, annotation: Attribute | None) -> tuple[str, int, int]:
    """`chr1:1,001-2,000` (1-based), a single position, a chromosome, or a name in the annotation."""
    genome = Genome("", result.sizes)
    text = text.strip()
    if chrom := genome.resolve([text]).get(text):
        return chrom, 0, result.sizes[chrom]
    if (match := POSITION.fullmatch(text)) and (chrom := genome.resolve([match[1]]).get(match[1])):
        first, last = sorted(int("0" + part.replace(",", "")) for part in (match[2], match[3] or match[2]))
        if first > result.sizes[chrom]:
            raise InputError(f"{chrom} ends at {result.sizes[chrom]:,} in this result.")
        room = 0 if match[3] else 5_000
        return clipped(result, chrom, first - 1 - room, last + room)
    if annotation and (gene := genes.find(annotation, text)):
        if gene[0] not in result.sizes:
            raise InputError(f"{text} is on {gene[0]}, which this result does not cover.")
        room = (gene[2] - gene[1]) // 4 + 500
        return clipped(result, gene[0], gene[1] - room, gene[2] + room)
    names = f"a name in {annotation.name}" if annotation else "a gene (names need an annotation, under Advanced)"
    raise InputError(f"{shown(text)} is neither a position on {listed(list(result.sizes), 3)}, nor {names}.")


def clipped(result: Stored, chrom: str, start: int, end: int) -> tuple[str, int, int]:
    end = min(max(end, start + NARROWEST, NARROWEST), result.sizes[chrom])
    return chrom, max(0, min(start, end - NARROWEST)), end


def locus_page(result: Stored, selection: Selection, focus_of: Callable[[Stored, Selection], Focus] | None) -> Page:
    focus = Focus()
    with suppress(Withheld):
        focus = focus_of(result, selection) if focus_of else focus
    named = result.parameters["annotation"]
    # Annotation is an input like any other: only those who may see the inputs get its rows.
    annotation = result.open_input(named) if named and result.reveal else None
    try:
        chrom, start, end = parse_locus(selection["locus"], result, annotation)
    except InputError as error:
        bar = LocusBar("Locus", selection["locus"], {})
        return Page("Locus", [bar, Text("", str(error), warning=True)], focus.trail)
    regions = focus.regions
    here = words.position(chrom, start, end)
    sections: list[Section] = [LocusBar("Locus", here, steps(result, selection, regions, chrom, start, end))]
    inputs = focus.inputs
    if inputs is None:
        inputs = [
            row["name"] for row in result.report["provenance"]["inputs"] if row["role"] not in ("annotation", "islands")
        ]
    tracks = [
        name for name in (result.report["tracks"] if focus.tracks is None else focus.tracks) if result.allows(name)
    ]
    openers = [(result.open_input, name) for name in inputs if result.reveal]
    produced = [(result.track, name) for name in tracks]
    # A few tracks of the result stay on every page. Many come first, and are paged like the inputs.
    openers, staying = (openers, produced) if len(produced) <= STAYING else (produced + openers, [])
    if len(openers) > LANES:
        groups = {
            first: f"{first + 1} to {min(first + LANES, len(openers))}" for first in range(0, len(openers), LANES)
        }
        first = next((first for first in groups if str(first) == selection.get("lanes")), 0)
        sections.append(Choices("Tracks", "lanes", groups, first))
        openers = openers[first : first + LANES]
    stretch = lanes.Stretch(chrom, start, end, result.sizes[chrom])
    colours = figures.group_colours(focus.groups.values())
    drawn = [
        stretch.lane(opener(name), colours.get(focus.groups.get(name, "")), focus.factors.get(name, 1))
        for opener, name in openers + staying
    ]
    drawn += [stretch.curve(label, rows) for label, rows in focus.curves.items()]
    if annotation:
        drawn.append(stretch.genes(annotation))
    data, layout = lanes.stacked(drawn, stretch, None if regions is None else stretch.rows_of(regions))
    layout["meta"] = {"link": link(selection, locus=None) + "&" + link(locus=chrom)[1:] + ":{0}-{1}"}
    help_line = "Drag across the tracks to zoom in. Where many rows share a pixel, it shows their mean."
    shading = " The result's regions are shaded." if regions is not None else ""
    sections.append(Figure("Tracks", data, layout, help=help_line + shading))
    if not result.reveal:
        sections.append(Text("", "This link does not reveal the input tracks, so they are not drawn."))
    elif focus.scatter:
        sections += scatter(stretch, *map(result.open_input, focus.scatter))
    if focus.sections:
        sections += focus.sections(chrom, start, end)
    return Page(f"{here} ({words.bases(end - start)})", sections, focus.trail)


def steps(
    result: Stored, selection: Selection, regions: pl.LazyFrame | None, chrom: str, start: int, end: int
) -> dict[str, str | None]:
    def moved(first: int, last: int) -> str | None:
        _, first, last = clipped(result, chrom, first, last)
        return None if (first, last) == (start, end) else link(selection, locus=f"{chrom}:{first + 1}-{last}")

    width = end - start
    left, right = min(width // 2, start), min(width // 2, result.sizes[chrom] - end)
    found = {
        "← Left": moved(start - left, end - left),
        "Right →": moved(start + right, end + right),
        "Zoom in": moved(start + width // 3, end - width // 3),
        "Zoom out": moved(start - width, end + width),
    }
    if regions is not None:
        rank = pl.col("chrom").cast(pl.String).cast(pl.Enum(list(result.sizes))).to_physical().cast(pl.Int64)
        chrom_number = list(result.sizes).index(chrom)
        places = regions.select("chrom", "start", "end", key=rank * 2**42 + pl.col("start") + pl.col("end"))
        middle = chrom_number * 2**42 + start + end
        for label, side, order in (
            ("Previous region", pl.col("key") < middle, True),
            ("Next region", pl.col("key") > middle, False),
        ):
            rows = places.filter(side).sort("key", descending=order).head(2).collect().iter_rows()
            loci = [around(result, *row[:3]) for row in rows]
            # At a chromosome's end a region is off centre, and would otherwise lead to itself.
            others = [locus for locus in loci if locus != f"{chrom}:{start + 1}-{end}"]
            found[label] = link(selection, locus=others[0]) if others else None
    return found


def scatter(stretch: lanes.Stretch, a: Attribute, b: Attribute) -> list[Section]:
    (starts, ends, x), (_, _, y) = stretch.paired(a, b)
    both = np.isfinite(x) & np.isfinite(y)
    if not both.any():
        return []
    places = [f"At {start + 1:,}" for start in starts[both].tolist()]
    points = Curve(x[both], y[both], mode="markers", hover=places, marker={"size": 6, "opacity": 0.55})
    help_line = f"Each point is a piece of this stretch, typically {words.bases(float(np.median(ends - starts)))} long."
    return [curves("One track against the other", [points], a.name, b.name, height=380, help=help_line, half=True)]
