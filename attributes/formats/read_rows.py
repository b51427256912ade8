"""Reads and fragments as rows of text: tagAlign, `bamtobed`, BEDPE and 10x. Their scores are never values."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from attributes.errors import InputError, counted
from attributes.formats.cells import Cells, is_mostly, is_numeric
from attributes.formats.sheet import Sheet, is_bed
from attributes.intervals import CHROMOSOME_STEP
from attributes.library import Library, Reads
from attributes.options import ReadOptions
from attributes.rows import LINE, Rows

LONGEST_PAIR = 5000
"""BEDPE does not say which pairs are proper. Mates further apart are not taken for one fragment."""
READ_NAME = re.compile(
    r"\S+/[12]|[SED]RR\d+\.\d+\S*|\S+(:\d+){3}\S*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Z]+\d+L\dC\d{3}R\d+"
)
BARCODE = re.compile(r"(\S*[#_:])?[ACGT]{12,}(-\d+|_\S+)?|R1\.\d+,R2\.\S+")
QUALITY = {"tagalign": 4, "bedreads": 4, "bedpe": 7}
WIDTH = {"tagalign": 6, "bedreads": 6, "bedpe": 6, "fragments": 3}


def is_stranded_bed(sheet: Sheet) -> bool:
    return sheet.width == 6 and any(map(is_bed, sheet.sample)) and is_mostly(sheet.column(5), {"+", "-"})


def is_tagalign(sheet: Sheet) -> bool:
    """Column 4 is the read's bases, or just N. Motif hits and guide RNAs have their bases there too, but fewer."""
    if sheet.width == 7:  # chromap adds the number of duplicates; of two mates, to the second only.
        return sheet.matches(3, "N") and sheet.matches(5, "[-+]") and sheet.matches(6, r"\d*")
    if not is_stranded_bed(sheet):
        return False
    has_bases = sheet.matches(3, "[ACGTN]{25,}") and sheet.matches(4, "1000")
    is_named = "tagalign" in sheet.hint and sheet.matches(3, "[ACGTN]+")
    return sheet.matches(3, "N") or has_bases or is_named


def is_bed_of_reads(sheet: Sheet) -> bool:
    """By the names that sequencers give; or by many rows of one read's length, with mapping qualities for scores."""
    if not (is_stranded_bed(sheet) and sheet.matches(4, r"[12]?\d?\d")):
        return False
    ((length, count),) = Counter(int(row[2]) - int(row[1]) for row in sheet.sample if is_bed(row)).most_common(1)
    qualities = sheet.matches(4, r"[1-5]?\d|60|255") and bool({"37", "42", "60", "255"} & set(sheet.column(4)))
    is_even = 25 <= length <= 300 and count >= max(100, len(sheet.sample) / 2)
    return sheet.matches(3, READ_NAME) or (qualities and is_even)


def places_with_lengths(sheet: Sheet) -> list[tuple[str, int, int]]:
    """The sample's rows, if they are many and short, and have nothing but their own lengths in column 4."""
    rows = [row for row in sheet.sample if is_bed(row) and row[3:] == [str(int(row[2]) - int(row[1]))]]
    fits = len(rows) >= max(100, len(sheet.sample)) and max(int(row[3]) for row in rows) <= LONGEST_PAIR
    return [(row[0], int(row[1]), int(row[2])) for row in rows] if fits else []


def is_fragments(sheet: Sheet) -> bool:
    if sheet.width == 4:
        # Overlap tells nothing: pooled peaks, exons and sliding windows have it, and shallow fragments do not.
        places = places_with_lengths(sheet)
        if places and "frag" in sheet.hint:
            return True
        overlap = any(one[0] == other[0] and other[1] < one[2] for one, other in pairwise(sorted(places)))
        if overlap or (places and len(set(sheet.column(3))) > 10):
            raise InputError(
                f"{sheet.source} has each row's length in column 4, so it may hold fragments or regions. Set "
                "format=fragments, or format=bed for regions."
            )
        return False
    if sheet.width not in (5, 6) or not sheet.matches(4, r"\d+"):
        return False
    lengths = {int(row[2]) - int(row[1]) - len(row[3]) for row in sheet.sample if is_bed(row)}
    return (sheet.matches(3, BARCODE) and lengths != {0}) or "fragments.tsv" in sheet.hint


def is_bedpe(sheet: Sheet) -> bool:
    paired = sheet.width >= 6 and all(is_numeric(sheet.column(index)) for index in (1, 2, 4, 5))
    return paired and 2 * sum(row[0] == row[3] for row in sheet.sample) > len(sheet.sample)


def read(sheet: Sheet, kind: str, options: ReadOptions) -> Library:
    sheet.require_width(max(WIDTH[kind], QUALITY[kind] + 1 if options.min_quality else 0), kind)
    if kind == "tagalign" and options.min_quality and "1000" in sheet.column(QUALITY[kind]):
        raise InputError(
            f"{sheet.source} has scores of 1000 and no mapping qualities, so min_quality does not apply. Remove it."
        )
    if kind == "bedpe":
        require_close_mates(sheet.with_plain_positions())
    library = Library(kind)
    library.batches = batches(sheet, library, options)
    return library


def require_close_mates(sheet: Sheet) -> None:
    rows = [row for row in sheet.sample if is_bed(row) and is_bed(row[3:])]
    far = sum(max(int(row[2]), int(row[5])) - min(int(row[1]), int(row[4])) > LONGEST_PAIR for row in rows)
    if 2 * far > len(rows):
        raise InputError(
            f"{sheet.source} is BEDPE whose two ends lie far apart, like loops or rearrangements and unlike reads. To "
            "use the first ends as regions, set format=bed and column=none."
        )


def batches(sheet: Sheet, library: Library, options: ReadOptions) -> Iterator[Reads]:
    kind, numbers = library.format, dict[str, int]()
    positions = (1, 2, 4, 5) if kind == "bedpe" else (1, 2)
    unsure = unpaired = 0
    for frame in sheet.batches(dict.fromkeys(positions, pl.Int64)):
        cells = Cells(frame, sheet.source)
        rows = pl.DataFrame(
            {LINE: frame[LINE], "chrom": cells.names("0"), "start": cells.positions("1"), "end": cells.positions("2")}
        )
        passing = pl.repeat(True, frame.height, eager=True)
        direction = np.zeros(frame.height)
        if kind == "bedpe":
            start, end = (
                pl.min_horizontal("start", cells.positions("4")),
                pl.max_horizontal("end", cells.positions("5")),
            )
            rows = rows.with_columns(start=start, end=end)
            close = rows["end"] - rows["start"] <= LONGEST_PAIR
            passing = (rows["chrom"] == cells.text("3")) & (rows["chrom"] != ".") & close
            unpaired += int((~passing).sum())
        elif kind != "fragments":
            direction = np.where((cells.text("5") == "-").to_numpy(), -1.0, 1.0)
        if options.min_quality:
            sure = cells.numbers(str(QUALITY[kind])) >= options.min_quality
            unsure, passing = unsure + int((passing & ~sure).sum()), passing & sure
        if passing.any():
            yield on_axis(Rows(sheet.source, [rows.with_columns(value=direction).filter(passing)]), numbers)
    library.chroms = list(numbers)
    if unpaired:
        library.notes.append(
            f"{counted(unpaired, 'pair')} were left out: a mate is unmapped, on another sequence, or more than "
            f"{LONGEST_PAIR:,} bases away."
        )
    if unsure:
        library.notes.append(f"{counted(unsure, 'row')} below min_quality were left out.")


def on_axis(rows: Rows, numbers: dict[str, int]) -> Reads:
    """Rows whose value is their direction. `numbers` gains the chromosomes that are new."""
    rows.check(0)
    if (empty := rows.starts == rows.ends).any():
        rows.fail(int(empty.argmax()), "a read that ends where it starts covers no base. Correct or remove the row.")
    shift = CHROMOSOME_STEP * np.array([numbers.setdefault(chrom, len(numbers)) for chrom in rows.chroms])[rows.codes]
    return Reads(rows.starts + shift, rows.ends + shift, rows.values)
