"""BED and its relatives, whose columns are known by position: bedGraph, ENCODE peaks and ChromHMM segments."""

import re
from itertools import takewhile

import numpy as np
import polars as pl

from attributes import limits
from attributes.formats.cells import NOT_AVAILABLE, STRANDS, Cells, is_mostly, is_number, is_numeric
from attributes.formats.plan import Plan
from attributes.formats.sheet import Sheet, is_bed, is_locus, names_columns
from attributes.meaning import Meaning
from attributes.options import ReadOptions

BED = "chrom start end name score strand thickStart thickEnd itemRgb blockCount blockSizes blockStarts".split()  # noqa: SIM905
PEAK = ["signalValue", "pValue", "qValue"]
PEAK_FORMATS = {"narrowpeak": [*BED[:6], *PEAK, "peak"], "broadpeak": BED[:6] + PEAK, "gappedpeak": BED + PEAK}
CHROMOSOME = r"(?i)(chr|scaffold|contig|lg)[\w.]+|[A-Z]{2}_?\d{6,}\.\d+"
BARE_CHROMOSOME = r"\d{1,2}[LRAB]?|[XYZWM]|MT|[IVX]+"
STATE = re.compile(r"[EU]\d{1,3}|\d{1,3}_[A-Za-z]\S*")


def column_names(sheet: Sheet, usual: list[str]) -> list[str]:
    return sheet.header or sheet.padded(usual)[: sheet.width]


def is_positional(sheet: Sheet) -> bool:
    """Whether the first three columns are a chromosome, a start and an end, with no header that names them."""
    if sheet.header and (names_columns(sheet.header) or not sheet.header[0]):
        return False
    # Sequences cut out of a genome may be named like loci, but then two whole numbers follow and no header leads.
    if is_locus(sheet.sample[0][0]) and (sheet.header or not is_bed(sheet.sample[0])):
        return False
    return are_places(sheet, 0)


def are_places(sheet: Sheet, index: int) -> bool:
    """Whether a column holds chromosomes and the next two their starts and ends, and not genes and their counts."""
    names = sheet.column(index)
    if not (is_numeric(sheet.column(index + 1)) and is_numeric(sheet.column(index + 2))):
        return False
    if sheet.matches(index, CHROMOSOME):
        return True
    pairs = [row[index + 1 : index + 3] for row in sheet.sample if is_bed(row[index:])]
    if 5 * sum(int(start) > int(end) for start, end in pairs) > len(pairs) + 4 or is_mostly(names, STRANDS):
        return False
    if is_table_of_counts(sheet):
        return False
    if sheet.matches(index, BARE_CHROMOSOME):
        return index == 0 or (sheet.header is None and not is_numeric(sheet.column(index - 1)))
    # Scaffolds may have any name. Genes under a header have one row each.
    return index == 0 and (sheet.header is None or len(set(names)) < len(names))


def is_table_of_counts(sheet: Sheet) -> bool:
    """Many rows of whole numbers, each with a name of its own. The rows of whole scaffolds would start at 0."""
    names = sheet.column(0)
    is_whole = sheet.width > 3 and all(sheet.matches(index, r"\d+") for index in range(1, sheet.width))
    return is_whole and len(set(names)) == len(names) >= 30 and not sheet.matches(1, "[01]")


def has_peak_columns(sheet: Sheet, kind: str, widths: tuple[int, ...]) -> bool:
    if sheet.width not in widths or not all(
        is_numeric(sheet.column(index)) for index in range(6, min(sheet.width, 10))
    ):
        return False
    is_other = all(map(has_thick_part, sheet.sample)) or all(holds_counts(sheet, index) for index in (6, 7, 8))
    return (kind in sheet.hint or not is_other) and is_mostly(sheet.column(5), STRANDS)


def holds_counts(sheet: Sheet, index: int) -> bool:
    """A peak's signal, p and q are not all whole numbers that vary."""
    return sheet.matches(index, r"\d+") and len(set(sheet.column(index))) >= 5


def is_narrowpeak(sheet: Sheet) -> bool:
    """IDR adds two columns, and four for each replicate. BED12 has lists in the first two."""
    if sheet.width == 12 and (all(map(has_thick_part, sheet.sample)) or all(map(has_blocks, sheet.sample))):
        return False
    return has_peak_columns(sheet, "narrowpeak", (10, 12, 20))


def is_broadpeak(sheet: Sheet) -> bool:
    return has_peak_columns(sheet, "broadpeak", (9, 17))


def is_gappedpeak(sheet: Sheet) -> bool:
    if sheet.width != 15 or not all(is_numeric(sheet.column(index)) for index in (9, 12, 13, 14)):
        return False
    blocks = all(row[10].strip(",").count(",") == row[11].strip(",").count(",") for row in sheet.sample)
    is_counted = "gappedpeak" not in sheet.hint and all(holds_counts(sheet, index) for index in range(10, 15))
    return blocks and not is_counted and is_mostly(sheet.column(5), STRANDS)


def is_seacr(sheet: Sheet) -> bool:
    return sheet.width == 6 and is_numeric(sheet.column(3)) and sheet.matches(5, r"\S+:\d+-\d+")


def is_bedgraph(sheet: Sheet) -> bool:
    cells = sheet.column(3)
    if sheet.width != 4:
        return False
    if is_numeric(cells) or all(cell.lower() in NOT_AVAILABLE[3:] for cell in cells):
        numbered = len(cells) >= 10 and cells == [str(number) for number in range(1, len(cells) + 1)]
        return not (numbered and sheet.hint.split()[0].removesuffix(".gz").endswith(".bed"))
    return bool(re.search(r"bedgraph|\.bdg|\.bg\b", sheet.hint))


def has_thick_part(row: list[str]) -> bool:
    """Whether columns 7 to 9 are BED's thickStart, thickEnd and colour, and not a peak's signal, p and q."""
    if not re.fullmatch(r"[\d,]+", row[8]) and row[8].lower() not in NOT_AVAILABLE:
        return False
    if all(cell.lower() in NOT_AVAILABLE for cell in row[6:8]):  # as some converters write a gene without a CDS
        return True
    if not all(cell.isdecimal() for cell in (row[1], row[2], row[6], row[7])):
        return False
    return int(row[1]) <= int(row[6]) <= int(row[7]) <= int(row[2]) or int(row[6]) == int(row[7]) == 0 or "," in row[8]


def has_blocks(row: list[str]) -> bool:
    """Whether columns 11 and 12 are BED's lists, whose last block ends with the row."""
    last = [cell.rstrip(",").rpartition(",")[2] for cell in row[10:12]]
    return is_bed(row) and all(map(str.isdecimal, last)) and sum(map(int, last)) == int(row[2]) - int(row[1])


def is_segmentation(sheet: Sheet) -> bool:
    labels = set(sheet.column(3))
    if sheet.width < 4 or len(labels) > limits.STATES or len(set(sheet.column(4))) > 1:
        return False
    ends = {(row[0], row[2]) for row in sheet.sample}
    tiled = 2 * sum((row[0], row[1]) in ends for row in sheet.sample) >= len(sheet.sample)
    repeated = 2 * len(labels) <= len(sheet.sample)
    if all(map(STATE.fullmatch, labels)):
        return tiled or repeated or len(labels) <= 25
    return tiled and repeated and len(labels) > 1


def plan(sheet: Sheet, kind: str, options: ReadOptions) -> Plan:
    result = usual_plan(sheet, kind)
    if options.column and result.reading != "states":
        counts = appended_counts(sheet, result)
        # After a name, two such columns may as well be a peak's score and summit.
        is_plain = counts != [4, 5] or options.column == "*" or options.type == "counts"
        result.measured = result.starred = counts if len(counts) > 1 and is_plain else []
        if options.column == "*" and not sheet.header and result.value == 4 and 4 in result.starred:
            result.names[4] = "column_5"
            result.notes.append("Column 5 was taken for a sample's counts. If it is BED's score, leave its track out.")
    return result


def appended_counts(sheet: Sheet, result: Plan) -> list[int]:
    """The last columns that hold whole numbers and are not the format's own, as `bedtools multicov` adds them."""
    first = 9 if result.format in PEAK_FORMATS else 3
    last = takewhile(lambda index: sheet.matches(index, r"\d+"), reversed(range(first, sheet.width)))
    found = [index for index in sorted(last) if result.names[index] not in BED[6:]]
    return found[1:] if found[:1] == [9] and has_summits(sheet) else found


def has_summits(sheet: Sheet) -> bool:
    """Whether column 10 is narrowPeak's, whose offsets lie within their rows and around the middles."""
    rows = [row for row in sheet.sample if is_bed(row) and row[9].isdecimal()]
    shares = [int(row[9]) / max(int(row[2]) - int(row[1]), 1) for row in rows]
    return bool(shares and max(shares) <= 1 and 0.3 < np.median(shares) < 0.7)


def usual_plan(sheet: Sheet, kind: str) -> Plan:
    if kind == "seacr":
        return Plan(kind, "peaks", column_names(sheet, [*BED[:3], "total_signal", "max_signal", "max_region"]), value=3)
    if kind == "bedgraph":
        result = Plan(kind, "signal", column_names(sheet, [*BED[:3], "value"]), value=3, keep=False)
        if "methylation fractions" in sheet.hint:
            result.meaning = Meaning("methylation", "fraction", "MethylDackel's track line says so")
        return result
    if kind == "states":
        names = column_names(sheet, [*BED[:3], "state"])
        return Plan(kind, "states", names, value=3, keep=False, state_model=state_model(sheet))
    if kind in PEAK_FORMATS:
        usual = PEAK_FORMATS[kind]
        return Plan(kind, "peaks", column_names(sheet, usual), value=usual.index(PEAK[0]), refine=not_given)
    fourth, stranded = sheet.column(3), set(sheet.column(5)) & {"+", "-", "."}
    if sheet.width > 4 and is_numeric(fourth) and not stranded and not are_identifiers(fourth):
        bare = Plan(kind, "regions", column_names(sheet, BED[:3]))
        bare.undecided = len(bare.measurements(sheet)) > 1
        return bare if bare.undecided else Plan("bedgraph", "signal", bare.names, value=3)
    fifth = sheet.column(4)
    if fifth and (is_numeric(fifth) or all(cell.lower() in NOT_AVAILABLE for cell in fifth)) and set(fifth) != {"-"}:
        return Plan(kind, "score", column_names(sheet, BED[: own_columns(sheet)]), value=4)
    usual = [*BED[:4], "strand"] if fifth and set(fifth) <= {"+", "-", "."} else BED[:4]
    return Plan(kind, "regions", column_names(sheet, usual))


def own_columns(sheet: Sheet) -> int:
    """How many of a scored file's columns may be BED's. Later numbers are no strands or coding parts."""
    if is_numeric(sheet.column(5)) and len(set(sheet.column(5))) > 3:
        return 5
    if sheet.width < 8:
        return len(BED)
    has_parts = (has_thick_part([*row[:8], "0"]) or (len(row) >= 12 and has_blocks(row)) for row in sheet.sample)
    return len(BED) if 2 * sum(has_parts) >= len(sheet.sample) else 6


def state_model(sheet: Sheet) -> int | None:
    """Our segmentations carry their model's number, 1 to 999, as every row's score. ChromHMM's have 0 there."""
    scores = set(sheet.column(4))
    ours = sheet.width == 9 and len(scores) == 1 and re.fullmatch("[1-9][0-9]{0,2}", min(scores))
    return int(ours[0]) if ours else None


def are_identifiers(cells: list[str]) -> bool:
    return all(cell.isdigit() or not is_number(cell) for cell in cells) and len(set(cells)) == len(cells)


def not_given(cells: Cells, batch: pl.DataFrame) -> pl.DataFrame:
    """ENCODE's peak formats write -1 for a value that is not given."""
    return batch.with_columns(pl.col("value").replace(-1, float("nan")))
