"""BED and its relatives, whose columns are known by position: bedGraph, ENCODE peaks and ChromHMM segments."""

import re

import polars as pl

from attributes import limits
from attributes.formats.cells import NOT_AVAILABLE, STRANDS, Cells, is_mostly, is_number, is_numeric
from attributes.formats.plan import Plan
from attributes.formats.sheet import Sheet

BED = "chrom start end name score strand thickStart thickEnd itemRgb blockCount blockSizes blockStarts".split()  # noqa: SIM905
PEAK = ["signalValue", "pValue", "qValue"]
PEAK_FORMATS = {"narrowpeak": [*BED[:6], *PEAK, "peak"], "broadpeak": BED[:6] + PEAK, "gappedpeak": BED + PEAK}
STATE = re.compile(r"[EU]\d{1,3}|\d{1,3}_[A-Za-z]\S*")


def column_names(sheet: Sheet, usual: list[str]) -> list[str]:
    return sheet.header or (usual + [f"column_{index + 1}" for index in range(len(usual), sheet.width)])[: sheet.width]


def recognise(sheet: Sheet, hint: str) -> str:
    """Which relative of BED a sheet is. `hint` is the file's name and its track line, and only breaks ties."""
    width, names = sheet.width, sheet.column(3)
    if width in (9, 10) and all(is_numeric(sheet.column(index)) for index in range(6, width)):
        kind = "narrowpeak" if width == 10 else "broadpeak"
        if not any(map(has_thick_part, sheet.sample[:1])) or not all(map(has_thick_part, sheet.sample)) or kind in hint:
            return kind if is_mostly(sheet.column(5), STRANDS) else "bed"
    if width == 15 and all(is_numeric(sheet.column(index)) for index in (9, 12, 13, 14)):
        blocks = all(row[10].strip(",").count(",") == row[11].strip(",").count(",") for row in sheet.sample)
        if blocks and is_mostly(sheet.column(5), STRANDS):
            return "gappedpeak"
    if width == 4 and (is_numeric(names) or all(name.lower() in NOT_AVAILABLE[3:] for name in names)):
        numbered = len(names) >= 10 and names == [str(number) for number in range(1, len(names) + 1)]
        return "bed" if numbered and hint.split()[0].removesuffix(".gz").endswith(".bed") else "bedgraph"
    if width == 4 and re.search(r"bedgraph|\.bdg|\.bg\b", hint):
        return "bedgraph"
    return "states" if width >= 4 and is_segmentation(sheet) else "bed"


def has_thick_part(row: list[str]) -> bool:
    """Whether columns 7 to 9 are BED's thickStart, thickEnd and colour, and not a peak's signal, p and q."""
    if not all(cell.isdecimal() for cell in (row[1], row[2], row[6], row[7])) or not re.fullmatch(r"[\d,]+", row[8]):
        return False
    return int(row[1]) <= int(row[6]) <= int(row[7]) <= int(row[2]) or int(row[6]) == int(row[7]) == 0 or "," in row[8]


def is_segmentation(sheet: Sheet) -> bool:
    labels = set(sheet.column(3))
    if len(labels) > limits.STATES or len(set(sheet.column(4))) > 1:
        return False
    ends = {(row[0], row[2]) for row in sheet.sample}
    tiled = 2 * sum((row[0], row[1]) in ends for row in sheet.sample) >= len(sheet.sample)
    repeated = 2 * len(labels) <= len(sheet.sample)
    if all(map(STATE.fullmatch, labels)):
        return tiled or repeated or len(labels) <= 25
    return tiled and repeated and len(labels) > 1


def plan(sheet: Sheet, kind: str) -> Plan:
    if kind == "bedgraph":
        return Plan(kind, "signal", column_names(sheet, [*BED[:3], "value"]), value=3, keep=False)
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
        return Plan(kind, "score", column_names(sheet, BED), value=4)
    usual = [*BED[:4], "strand"] if fifth and set(fifth) <= {"+", "-", "."} else BED[:4]
    return Plan(kind, "regions", column_names(sheet, usual))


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
