"""UCSC's database dumps, which have no header and may begin with a column of bins: gene tables and CpG islands."""

from attributes.errors import InputError
from attributes.formats.plan import Plan
from attributes.formats.sheet import Sheet
from attributes.options import ReadOptions

GENEPRED = "name chrom strand txStart txEnd cdsStart cdsEnd exonCount exonStarts exonEnds".split()  # noqa: SIM905
EXTENDED = ["score", "name2", "cdsStartStat", "cdsEndStat", "exonFrames"]
ISLANDS = ["chrom", "chromStart", "chromEnd", "name", "length", "cpgNum", "gcNum", "perCpg", "perGc", "obsExp"]


def gene_offset(sheet: Sheet) -> int | None:
    """How many columns come before genePred's own: a bin, or refFlat's name of the gene."""
    shape = {2: "[-+]", 3: r"\d+", 4: r"\d+", 7: r"\d+", 8: r"[\d,]+", 9: r"[\d,]+"}
    fitting = (first for first in (0, 1) if all(sheet.matches(first + at, cells) for at, cells in shape.items()))
    return None if sheet.header else next(fitting, None)


def island_offset(sheet: Sheet) -> int | None:
    fitting = (first for first in (0, 1) if sheet.width == first + 10 and sheet.matches(first + 3, r"CpG:[ _]?\d+"))
    return None if sheet.header else next(fitting, None)


def plan(sheet: Sheet, kind: str, options: ReadOptions) -> Plan:
    sheet = sheet.with_plain_positions()
    if (first := gene_offset(sheet) if kind == "genepred" else island_offset(sheet)) is None:
        raise InputError(f"{sheet.source} lacks the columns of UCSC's {kind} table. Leave the format to be recognised.")
    if kind == "cpgislands":
        return Plan(kind, "regions", ["bin"] * first + ISLANDS, first, first + 1, first + 2)
    leading = ["bin" if sheet.matches(0, r"\d+") else "name2"] * first
    names = leading + GENEPRED + (EXTENDED if sheet.width == first + 15 else [])
    if "name2" in names:  # the gene's symbol, which is what a reader of results knows
        names = [{"name": "transcript", "name2": "name"}.get(name, name) for name in names]
    return Plan(kind, "regions", sheet.padded(names), first + 1, first + 3, first + 4)
