"""Tables whose columns are known by their headers: CSV, TSV, workbooks, R exports and MACS's peaks.xls."""

import re

from attributes.errors import InputError, shown
from attributes.formats.bed import BARE_CHROMOSOME, BED, CHROMOSOME, STATE, are_places, column_names, not_given
from attributes.formats.plan import Plan
from attributes.formats.sheet import CHROM, END, POSITION, START, Sheet, is_locus, plain
from attributes.meaning import Meaning
from attributes.options import ReadOptions

VALUE = ("signalvalue", "value", "datavalue", "signal", "score")
LABELS = 10
STATES = ("state", "chromatinstate", "label")


SAF = ["GeneID", "Chr", "Start", "End", "Strand"]
PEAK_SCORE = re.compile(
    r".*(score|[pq]value|foldchangevs).*|signalvalue|pileup|foldenrichment|focusratio.*|normalizedtagcount|totaltags.*"
)
"""What the peak callers write. Any other column beside a peak, such as a sample's reads, was measured there."""
USUAL_VALUE = {
    "macs": ("foldenrichment",),
    "homer": ("normalizedtagcount", "peakscore"),
    "seg": ("segmean", "segmentmean", "meanlog2copyratio", "log2"),
    "methylkit_table": ("methdiff",),
}
OF_SEGMENTS = ("segmean", "segmentmean", "numprobes", "nummark", "numpointscopyratio")
SAMPLES = ("sample", "sampleid", "samplename", "gdcaliquot", "gdcaliquotid", "id")


def is_macs(sheet: Sheet) -> bool:
    return sheet.has("abssummit", "foldenrichment") or sheet.has("pileup", "foldenrichment")


def has_name(sheet: Sheet, name: str) -> bool:
    """Whether a format's column of names is there as that format spells it, and without the score of BED."""
    return name in (cell.lower().lstrip("#") for cell in sheet.header or []) and not sheet.has("score")


def is_homer(sheet: Sheet) -> bool:
    """Also with a column lost, so that `plan` can say which."""
    is_scored = sheet.has("normalizedtagcount") or sheet.has("peakid", "peakscore", "strand")
    is_bare = has_name(sheet, "peakid") and sheet.has("chr", "strand")
    is_named = is_scored or is_bare or any(key.startswith(("peakidcmd", "namecmd")) for key in sheet.keys)
    return is_named and (sheet.has("start") or sheet.has("end"))


def is_saf(sheet: Sheet) -> bool:
    """Without their header, HOMER's plain peak files have the same five columns."""
    if sheet.header:
        has_chrom = sheet.has("chr") or sheet.width == 4
        is_reordered = has_name(sheet, "geneid") and has_chrom and sheet.has("start", "end", "strand")
        return is_reordered or sheet.keys[:5] == list(map(plain, SAF))
    shape = {1: f"{CHROMOSOME}|{BARE_CHROMOSOME}", 2: r"\d+", 3: r"\d+", 4: "[-+.]"}
    return sheet.width == 5 and all(sheet.matches(index, cells) for index, cells in shape.items())


def is_seg(sheet: Sheet) -> bool:
    is_named = bool(re.search(r"\.seg\b", sheet.hint)) and any(map(sheet.has, CHROM))
    return is_named or (any(map(sheet.has, OF_SEGMENTS)) and any(map(sheet.has, CHROM + START)))


def is_illumina(sheet: Sheet) -> bool:
    """By the manifest's headers, by GDC's, or by probes' names with single positions, as minfi writes them."""
    has_probes = sheet.matches(0, r"(cg|ch\.|rs)[\w.]+") and any(cell.startswith("cg") for cell in sheet.column(0))
    return sheet.has("chr", "mapinfo") or sheet.has("compositeelementref") or (has_probes and sheet.has("chr", "pos"))


def is_methylkit_table(sheet: Sheet) -> bool:
    return sheet.has("start", "end") and (sheet.has("methdiff") or sheet.has("numcs1", "numts1"))


def plan(sheet: Sheet, kind: str, options: ReadOptions) -> Plan:
    sheet = sheet.with_plain_positions()
    names = column_names(sheet, SAF if kind == "saf" else [])
    keys = list(map(plain, names))

    def first(wanted: tuple[str, ...]) -> int | None:
        return next((keys.index(key) for key in wanted if key in keys), None)

    result = Plan(kind, "regions", names, unplaced=kind == "illumina")
    chrom, start, end = (
        result.find(option, sheet.source) if option else first(usual)
        for option, usual in (
            (options.chrom_column, CHROM),
            (options.start_column, START + POSITION),
            (options.end_column, END),
        )
    )
    if kind == "seg":
        result.samples = sample_column(keys)
    if kind in ("homer", "saf", "seg") and sheet.header:
        require_places(sheet, kind, options)
    if kind == "illumina" and chrom is not None and "mapinfo" in keys:
        result.chrom, result.start, result.end = chrom, keys.index("mapinfo"), None
    elif chrom is not None and start is not None:
        result.chrom, result.start, result.end = chrom, start, end
        if end is None and keys[start] not in POSITION and (unnamed := end_after(sheet, start)):
            result.end = unnamed
            result.notes.append(f"The column {shown(names[unnamed])} was taken for the end.")
    else:
        result.chrom, result.start, result.end = by_content(sheet)
    # Each named format counts from 1. A track's own frame keeps that format's other columns, but counts from 0.
    width = first(("width", "length"))
    is_frame = names[:3] == BED[:3] and (names[3:4] == ["value"] or width is not None)
    result.base = base_of(sheet, result, width) if kind == "table" or is_frame else 1
    if result.base is None and options.base is None and not options.format:
        require_known_base(sheet)
    measurements = result.measurements(sheet)
    state = first(STATES)
    if (usual := first(USUAL_VALUE.get(kind, ()))) is not None or kind == "macs":
        result.reading, result.value = "peaks" if kind in ("macs", "homer") else "measured", usual
    elif state is not None and (keys[state] != "label" or all(map(STATE.fullmatch, sheet.column(state)))):
        result.reading, result.value, result.keep = "states", state, sheet.width > 4
    elif "signalvalue" in keys:
        result.reading, result.value, result.refine = "peaks", keys.index("signalvalue"), not_given
    elif len(measurements) == 1 or (keys[3:5] == ["name", "score"] and 4 in measurements):
        result.value = measurements[0]
        scored = keys[result.value] == "score" and ("name" in keys or len(set(sheet.column(result.value))) == 1)
        result.reading = "score" if scored and len(sheet.sample) > 1 else "measured"
    elif len(named := [index for index in measurements if keys[index] in VALUE[:4]]) == 1:
        result.reading, result.value = "measured", named[0]
    else:
        result.undecided = bool(measurements)
    own = ".*state.*" if result.reading == "states" else PEAK_SCORE
    result.measured = [index for index in measurements if index != result.value and not re.fullmatch(own, keys[index])]
    if kind == "illumina" and result.value is not None and keys[result.value] in ("beta", "avgbeta", "betavalue"):
        result.meaning = Meaning("methylation", "fraction", "these are the beta values of an array")
    # A bedGraph with a header has nothing more to keep. Only labels are wanted as their own text.
    if sheet.width == 4 and result.value == 3 and len(set(sheet.column(3))) > LABELS:
        result.keep = False
    return result


def sample_column(keys: list[str]) -> int | None:
    """Of a .seg file: the one that is named so, or else the first, unless that is known to be something else."""
    is_free = keys[0] not in ("", *CHROM, *START, *END, *OF_SEGMENTS, *USUAL_VALUE["seg"])
    return next((keys.index(key) for key in SAMPLES if key in keys), 0 if is_free else None)


def require_places(sheet: Sheet, kind: str, options: ReadOptions) -> None:
    """These formats have a column of names, which must not be taken for a chromosome column that was lost."""
    wanted = {"chr": (CHROM, "chrom_column"), "start": (START + POSITION, "start_column"), "end": (END, "end_column")}
    for name, (keys, option) in wanted.items():
        if not (any(map(sheet.has, keys)) or getattr(options, option) or (kind, name) == ("seg", "end")):
            raise InputError(
                f"{sheet.source} has no column {name}, which the format {kind} needs. Add it, or choose it with the "
                f"read option {option}."
            )


def require_known_base(sheet: Sheet) -> None:
    """Refuse a table that may be SAF or HOMER's, resaved, as well as BED with a header."""
    if not sheet.has("chr", "start", "end", "strand") or "0" in sheet.column(sheet.keys.index("start")):
        return
    for name, title in (("geneid", "SAF"), ("peakid", "HOMER's peaks")):
        if sheet.has(name) and sheet.keys[:6] != ["chr", "start", "end", name, "score", "strand"]:
            raise InputError(
                f"{sheet.source} has the columns of {title}, whose positions count from 1, but could be BED, whose "
                "positions count from 0. Set the read option base=1 or base=0."
            )


def end_after(sheet: Sheet, start: int) -> int | None:
    """The column after that of the starts, if its numbers are ends. Otherwise the rows are single positions."""
    pairs = list(zip(sheet.column(start), sheet.column(start + 1), strict=False))
    are_ends = all(left.isdecimal() and right.isdecimal() and int(left) <= int(right) for left, right in pairs)
    return start + 1 if pairs and are_ends else None


def by_content(sheet: Sheet) -> tuple[int, int | None, int | None]:
    """Without telling headers: a column of chromosomes with two of positions after it, or a column of loci."""
    unnamed = 1 if sheet.header and not sheet.header[0] else 0
    places = [index for index in range(unnamed, sheet.width - 2) if are_places(sheet, index)]
    loci = [index for index in range(sheet.width) if 2 * sum(map(is_locus, sheet.column(index))) > len(sheet.sample)]
    if places and (not loci or (sheet.matches(places[0], CHROMOSOME) and places[0] not in loci)):
        return places[0], places[0] + 1, places[0] + 2
    if loci:
        return loci[0], None, None
    raise InputError(
        f"{sheet.source}, line {sheet.first_line}: found no chromosome, start and end in "
        f"{shown(' '.join(sheet.sample[0]))}. If it has coordinates, name them chrom, start and end in a header."
    )


def base_of(sheet: Sheet, result: Plan, width: int | None) -> int | None:
    if result.start is None or result.end is None:
        return 1
    if sheet.has("chromosomename", "startposition", "endposition") or sheet.has("genestartbp"):
        result.notes.append("These are BioMart's columns, whose coordinates are 1-based.")
        return 1
    if width is not None:
        cells = [(row[result.start], row[result.end], row[width]) for row in sheet.sample]
        numbers = [[float(cell) for cell in row] for row in cells if all(re.fullmatch(WHOLE, cell) for cell in row)]
        closed = sum(end - start + 1 == length for start, end, length in numbers)
        if numbers and 2 * closed > len(numbers):
            result.notes.append(f"{result.names[width]} = end - start + 1 shows that the coordinates are 1-based.")
            return 1
    return None


WHOLE = r"\d+|\d(\.\d+)?e\+\d\d"
