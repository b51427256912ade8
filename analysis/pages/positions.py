"""Places as people type them, and the steps from one place to the next."""

import re
from urllib.parse import urlencode

import polars as pl

from analysis.methods import genes
from analysis.pages.sections import Selection, link
from analysis.plots.genome import Chromosomes
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import InputError, listed, shown
from attributes.genome import Genome
from attributes.references.download import UCSC_NAMES

NARROWEST = 20
POSITION = re.compile(r"(.+?)[:\s]\s*([\d,]{1,17})(?:\s*(?:-|–|\.\.|\s)\s*([\d,]{1,17}))?", re.S)
Sizes = dict[str, int]
Place = tuple[str, int, int]


def parse_locus(text: str, sizes: Sizes, annotations: list[Attribute], *, reveal: bool = True) -> Place:
    """`chr1:1,001-2,000` (1-based), a single position, a chromosome, or a name in one of the annotations."""
    genome = Genome("", sizes)
    text = text.strip()
    if chrom := genome.resolve([text]).get(text):
        return chrom, 0, sizes[chrom]
    if (match := POSITION.fullmatch(text)) and (chrom := genome.resolve([match[1]]).get(match[1])):
        first, last = sorted(int("0" + part.replace(",", "")) for part in (match[2], match[3] or match[2]))
        if first > sizes[chrom]:
            raise InputError(f"{chrom} ends at {sizes[chrom]:,} here.")
        room = 0 if match[3] else 5_000
        return clipped(sizes, chrom, first - 1 - room, last + room)
    for chrom, start, end in filter(None, (genes.find(annotation, text) for annotation in annotations)):
        if chrom not in sizes:
            raise InputError(f"{text} is on {chrom}, which these tracks do not cover.")
        room = (end - start) // 4 + 500
        return clipped(sizes, chrom, start - room, end + room)
    neither = f"{shown(text)} is neither a position on {listed(list(sizes), 3)}, nor"
    if not annotations and not reveal:
        raise InputError(f"{neither} a name that is shared with you. Give a position.")
    if not annotations:
        raise InputError(f"{neither} a gene: none are installed for this genome (see References in the library).")
    alike = [name for annotation in annotations for name in genes.starting_with(annotation, text)]
    hint = f" These begin so: {listed(alike, 8)}." if alike else ""
    raise InputError(f"{neither} a name in {' or '.join(each.name for each in annotations)}.{hint}")


def clipped(sizes: Sizes, chrom: str, start: int, end: int) -> Place:
    end = min(max(end, start + NARROWEST, NARROWEST), sizes[chrom])
    return chrom, max(0, min(start, end - NARROWEST)), end


def with_room(extent: Chromosomes, chrom: str, start: int, end: int) -> tuple[int, int]:
    room = max((end - start) // 2, 2_500)
    return max(start - room, 0), min(end + room, extent.sizes.get(chrom, end))


def around(extent: Chromosomes, chrom: str, start: int, end: int) -> str:
    """A region with some room on both sides, as a URL names it."""
    return words.locus(chrom, *with_room(extent, chrom, start, end))


def ucsc_name(genome: Genome | None) -> str | None:
    return UCSC_NAMES.get(genome.name, genome.name) if genome else None


def ucsc_link(genome: Genome, **query: str) -> str:
    return "https://genome.ucsc.edu/cgi-bin/hgTracks?" + urlencode({"db": ucsc_name(genome), **query})


def steps(
    extent: Chromosomes, selection: Selection, regions: pl.LazyFrame | None, place: Place
) -> dict[str, str | None]:
    (chrom, start, end), sizes = place, extent.sizes

    def moved(first: int, last: int) -> str | None:
        _, first, last = clipped(sizes, chrom, first, last)
        return None if (first, last) == (start, end) else link(selection, locus=words.locus(chrom, first, last))

    width = end - start
    left, right = min(width // 2, start), min(width // 2, sizes[chrom] - end)
    found = {
        "← Left": moved(start - left, end - left),
        "Right →": moved(start + right, end + right),
        "Zoom in": moved(start + width // 3, end - width // 3),
        "Zoom out": moved(start - width, end + width),
    }
    if regions is not None:
        rank = pl.col("chrom").cast(pl.String).cast(pl.Enum(list(sizes)), strict=False).to_physical().cast(pl.Int64)
        places = regions.select("chrom", "start", "end", key=rank * 2**42 + pl.col("start") + pl.col("end"))
        middle = list(sizes).index(chrom) * 2**42 + start + end
        for label, side, order in (
            ("Previous region", pl.col("key") < middle, True),
            ("Next region", pl.col("key") > middle, False),
        ):
            rows = places.filter(side).sort("key", descending=order).head(2).collect().iter_rows()
            loci = [around(extent, *row[:3]) for row in rows]
            # At a chromosome's end a region is off centre, and would otherwise lead to itself.
            others = [locus for locus in loci if locus != words.locus(*place)]
            found[label] = link(selection, locus=others[0]) if others else None
    return found
