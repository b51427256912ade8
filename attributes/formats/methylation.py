"""The formats that give a site's methylation with its reads. Values are percentages, but for modkit's bedGraph."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from attributes.counts import READ_COLUMNS
from attributes.errors import InputError, counted, listed
from attributes.formats.bed import BED, column_names
from attributes.formats.cells import STRANDS, Cells, is_mostly, is_number, is_numeric
from attributes.formats.plan import Plan
from attributes.formats.sheet import CHROM, POSITION, START, Sheet, is_bed, plain
from attributes.meaning import NO_READS, WHOLE, Meaning
from attributes.options import ReadOptions

METHYL_CYTOSINE = ["m", "5mC", "27551"]
METHYLKIT = ["chrBase", "chr", "base", "strand", "coverage", "freqC", "freqT"]
METHYLKIT_COUNTS = ["chr", "start", "end", "strand", "coverage", "numCs", "numTs"]
MODBAM2BED = {14: (11, 12), 16: (11, 12, 15)}
"""By its width, the columns of the reads that have a call: unmodified, modified, and otherwise modified."""
FRACTION = re.compile(r"0([.,]\d+)?|1([.,]0+)?|\d([.,]\d+)?[eE]-\d+")
METHYLATED, TOTAL = READ_COLUMNS


@dataclass(frozen=True)
class Columns:
    """Where a format has what goes with its value. They are counted from 0."""

    total: tuple[int, ...]
    """Those that add up to a site's reads."""
    methylated: int | None = None
    """Without it, the methylated reads follow from the value."""
    strand: int | None = None
    context: int | None = None
    code: int | None = None
    """bedMethyl's modification, to which modkit may add the motif, as in "m,CG,0"."""


def are_sites(sheet: Sheet) -> bool:
    return 2 * sum(is_bed(row) and int(row[2]) - int(row[1]) <= 3 for row in sheet.sample) > len(sheet.sample)


def is_methylkit(sheet: Sheet) -> bool:
    if sheet.header:
        return sheet.has("chr", "base", "freqc", "coverage") or sheet.has("chr", "start", "end", "numcs", "numts")
    if sheet.width != 7 or not sheet.matches(3, "[-+*]"):
        return False
    given = [row[4:] for row in sheet.sample if all(map(str.isdecimal, row[4:]))]  # other cells are missing, or errors
    return 2 * len(given) >= len(sheet.sample) and all(int(total) == int(c) + int(t) for total, c, t in given)


def has_fractions(sheet: Sheet) -> bool:
    """Whether methylKit's shares of C and T add up to 1, where they should add up to 100."""
    columns = [sheet.keys.index(key) for key in ("freqc", "freqt")] if sheet.has("freqc", "freqt") else [5, 6]
    shares = zip(*map(sheet.column, columns), strict=True)
    given = [pair for pair in shares if all(map(is_number, pair))]
    sums = [sum(float(share.replace(",", ".")) for share in pair) for pair in given]
    return 2 * sum(abs(total - 1) < 0.02 for total in sums) > len(sums)


def is_dss(sheet: Sheet) -> bool:
    return sheet.has("n", "x") and any(map(sheet.has, CHROM)) and any(map(sheet.has, POSITION))


def is_cytosine_report(sheet: Sheet) -> bool:
    if sheet.width not in (6, 7) or not (is_mostly(sheet.column(2), {"+", "-"}) and is_numeric(sheet.column(3))):
        return False
    return bool({cell.upper() for cell in sheet.column(5)} & {"CG", "CHG", "CHH", "CPG"})


def is_bismark(sheet: Sheet) -> bool:
    """R writes the CpGs that a sample does not cover as NaN 0 0, or after a merge as NA NA NA."""
    if sheet.width != 6:
        return False
    given = [row for row in sheet.sample if row[3:] != ["NA"] * 3]
    fitting = sum(adds_up(row) or (row[3].lower() in ("na", "nan") and row[4:] == ["0", "0"]) for row in given)
    return 10 * fitting >= 9 * len(given) > 0


def is_methyldackel(sheet: Sheet) -> bool:
    """Bismark's columns, but a bedGraph."""
    return "bedgraph" in sheet.hint and sheet.column(1) != sheet.column(2) and is_bismark(sheet)


def is_bedmethyl(sheet: Sheet) -> bool:
    # BED12 has a list of block sizes in column 11, where bedMethyl has a percentage.
    shaped = sheet.width >= 11 and sheet.width not in (12, 15) and is_numeric(sheet.column(9))
    return shaped and is_mostly(sheet.column(5), STRANDS) and are_sites(sheet)


def is_modbam2bed(sheet: Sheet) -> bool:
    """A bedMethyl whose percentage is followed by the unmethylated and the methylated reads."""
    if sheet.width not in MODBAM2BED or not all(sheet.matches(index, r"\d+") for index in MODBAM2BED[sheet.width]):
        return False
    counts = MODBAM2BED[sheet.width]
    rows = (row for row in sheet.sample if len(row) == sheet.width and all(row[index].isdecimal() for index in counts))
    called = ((row, sum(int(row[index]) for index in counts)) for row in rows)
    as_bismark = ([*row[:3], row[10], row[12], str(reads - int(row[12]))] for row, reads in called)
    return 2 * sum(map(adds_up, as_bismark)) > len(sheet.sample)


def is_modkit_bedgraph(sheet: Sheet) -> bool:
    """Sites with a fraction, and a number of reads of which that fraction is a whole number."""
    if sheet.width != 5 or not (are_sites(sheet) and sheet.matches(4, r"[1-9]\d*")):
        return False
    given = [row for row in sheet.sample if is_number(row[3])]  # other cells are missing, or errors to report
    rows = [row for row in given if FRACTION.fullmatch(row[3]) and row[4].isdecimal()]
    reads = [float(row[3].replace(",", ".")) * int(row[4]) for row in rows]
    is_mostly_given = 2 * len(given) >= len(sheet.sample)
    return is_mostly_given and 10 * sum(abs(count - round(count)) < 0.01 for count in reads) >= 9 * len(given)


def is_pacbio(sheet: Sheet) -> bool:
    """pb-CpG-tools: a percentage, a haplotype, and the reads: all, methylated and unmethylated."""
    is_named = sheet.keys[3:6] == ["modscore", "type", "cov"] or sheet.matches(4, r"Total|hap\d")
    return is_named and all(sheet.matches(index, r"\d+(\.0)?") for index in (5, 6, 7)) and are_sites(sheet)


def is_bis_snp(sheet: Sheet) -> bool:
    """BED6 with a percentage, of which the score is ten times, and the reads."""
    if sheet.width != 8 or not (are_sites(sheet) and is_mostly(sheet.column(5), STRANDS)):
        return False
    rows = [row for row in sheet.sample if row[4].isdecimal() and is_number(row[6])]
    fitting = sum(abs(int(row[4]) - 10 * float(row[6].replace(",", "."))) < 1.5 for row in rows)
    return sheet.matches(7, r"[1-9]\d*") and 2 * fitting > len(sheet.sample)


def adds_up(row: list[str]) -> bool:
    """Whether columns 4 to 6 are a percentage and the two counts that give it."""
    counts = [cell.removesuffix(".0") for cell in row[4:6]]  # as pandas writes them after a merge
    if not (re.fullmatch(r"\d+([.,]\d+)?(e-\d+)?", row[3]) and all(map(str.isdecimal, counts))):
        return False
    reads = sum(map(int, counts))
    return abs(float(row[3].replace(",", ".")) * reads - 100 * int(counts[0])) <= reads


def plan(sheet: Sheet, kind: str, options: ReadOptions) -> Plan:
    result = Plan(kind, "methylation", [], keep=False, base=0)
    columns = (by_header if kind in ("methylkit", "dss") else by_position)(sheet, result)
    assert result.value is not None
    sheet.require_width(max(*columns.total, result.value, columns.context or 0) + 1, kind)
    if options.strands == "merged" and (columns.strand is None or options.context not in (None, "CG")):
        raise InputError(f"{sheet.source}: strands=merged needs CpGs with their strands. Remove that option.")
    if options.strands == "merged" and options.column:
        raise InputError(
            f"{sheet.source}: strands=merged gives the share of methylated reads. Remove the option column."
        )
    unit = "fraction" if kind == "modkit" else "percent"
    result.meaning = Meaning("methylation", unit, "the format gives each site's methylated and total reads")
    # Where the format has only counts, its value is their share, unless the user has asked for a column as it stands.
    is_share = columns.methylated == result.value
    if is_share and options.column:
        result.reading, result.value = "measured", None
    if kind == "methylkit" and not is_share and has_fractions(sheet):
        is_share, unit = True, "fraction"
        if options.column:
            result.meaning = replace(result.meaning, unit="fraction")
    result.refine = partial(with_reads, columns=columns, whole=WHOLE[unit], is_share=is_share and not options.column)
    result.finish = partial(finished, source=sheet.source, result=result, options=options)
    return result


def by_position(sheet: Sheet, result: Plan) -> Columns:
    """Complete the plan of a format without a header."""
    if result.format == "bedmethyl":
        result.names, result.value = column_names(sheet, [*BED[:9], "coverage", "percent"]), 10
        if is_modbam2bed(sheet):  # Its coverage also counts the reads without a call.
            return Columns(MODBAM2BED[sheet.width], methylated=12, strand=5, code=3)
        return Columns((9,), methylated=11 if sheet.width == 18 else None, strand=5, code=3)
    if result.format == "modkit":
        result.names, result.value = column_names(sheet, [*BED[:3], "fraction", "coverage"]), 3
        return Columns((4,))
    if result.format == "pbcpg":
        names = [*BED[:3], "percent", "haplotype", "coverage", "methylated", "unmethylated"]
        result.names, result.value = column_names(sheet, names), 3
        return Columns((5,), methylated=6)
    if result.format == "bissnp":
        result.names, result.value = column_names(sheet, [*BED[:6], "percent", "coverage"]), 6
        return Columns((7,), strand=5)
    if result.format == "cytosine":
        result.names = column_names(sheet, ["chrom", "position", "strand", "methylated", "unmethylated", "context"])
        result.end, result.value, result.base = None, 3, 1
        return Columns((3, 4), methylated=3, strand=2, context=5)
    result.names, result.value = column_names(sheet, [*BED[:3], "percent", "methylated", "unmethylated"]), 3
    if result.format == "bismark":
        # Bismark's merged CpGs span two 1-based positions, which looks just like one 0-based position.
        are_two_long = all(is_bed(row) and int(row[2]) - int(row[1]) == 2 for row in sheet.sample)
        merged = "merged_cpg" in sheet.hint and "zero" not in sheet.hint and not are_two_long
        result.base = int(merged or sheet.column(1) == sheet.column(2))
    return Columns((4, 5), methylated=4)


def by_header(sheet: Sheet, result: Plan) -> Columns:
    """Complete the plan of methylKit or DSS, whose columns may be in any order."""
    of_methylkit = METHYLKIT_COUNTS if sheet.matches(1, r"\d+") and sheet.matches(3, "[-+*]") else METHYLKIT
    fits, usual = (is_dss, ["chr", "pos", "N", "X"]) if result.format == "dss" else (is_methylkit, of_methylkit)
    result.names = column_names(sheet, usual)
    keys = list(map(plain, result.names if fits(sheet) else usual))

    def first(*wanted: str) -> int:
        return next(keys.index(key) for key in wanted if key in keys)

    result.chrom, result.start, result.base = first(*CHROM), first(*POSITION, *START), 1
    result.end = keys.index("end") if "numcs" in keys else None
    result.value = first("freqc", "numcs", "x")
    strand = keys.index("strand") if "strand" in keys else None
    if "freqc" in keys:
        return Columns((first("coverage"),), strand=strand)
    return Columns((first("n"),) if result.format == "dss" else (result.value, first("numts")), result.value, strand)


def with_reads(cells: Cells, batch: pl.DataFrame, columns: Columns, whole: float, is_share: bool) -> pl.DataFrame:
    """The batch with each site's reads, and with those of strand, context and code that the format has."""
    total = pl.select(pl.sum_horizontal(cells.numbers(str(index)) for index in columns.total)).to_series()
    given = batch["value"] if columns.methylated is None else cells.numbers(str(columns.methylated)).cast(pl.Float64)
    # Without the methylated share, a site's reads say nothing. They must not count as unmethylated.
    if not (are_known := (given + total).is_finite() & (given != NO_READS)).all():
        given, total = (column.set(~are_known, 0) for column in (given, total))
    methylated = (given * total / whole).round().clip(0, total) if columns.methylated is None else given
    wrong = (methylated < 0) | (methylated > total) | (total >= 2**31)
    cells.refuse(wrong, total, "{} reads in all do not fit the methylated reads. Correct the row, or check the format.")
    texts = {"strand": columns.strand, "context": columns.context, "code": columns.code}
    batch = batch.with_columns(
        methylated.cast(pl.UInt32).alias(METHYLATED),
        total.round().cast(pl.UInt32).alias(TOTAL),
        *(cells.text(str(index)).alias(name) for name, index in texts.items() if index is not None),
    )
    if columns.code is not None:
        # ENCODE has a free name in the place of the code.
        code = pl.col("code").str.extract(r"^([a-zA-Z]|\d+[a-zA-Z]*)(?:,|$)").fill_null("m")
        batch = batch.with_columns(code=code, context=pl.col("code").str.extract(r"^\w+,(\w+),").fill_null(""))
    return batch.with_columns(value=100 * methylated / total) if is_share else batch


def finished(
    batches: Iterator[pl.DataFrame], source: str, result: Plan, options: ReadOptions
) -> Iterator[pl.DataFrame]:
    """One modification and one context, never their mean. Sites with too few reads are missing."""
    if result.format == "bedmethyl":
        batches = one_group(batches, "code", options.modification, source, result.notes)
    if result.format in ("bedmethyl", "cytosine") and options.context != "all":
        batches = one_group(batches, "context", options.context, source, result.notes)
    if options.strands == "merged":
        batches = merged_strands(batches, source, result, options)
    thin, has_minus = 0, False
    for batch in batches:
        has_minus = has_minus or ("strand" in batch.columns and batch["strand"].is_in(["-", "R"]).any())
        enough = pl.col(TOTAL) >= options.min_coverage
        batch = batch.with_columns(pl.when(enough).then("value"), pl.col(READ_COLUMNS) * enough)
        thin += batch["value"].null_count()
        yield batch.drop("strand", "context", "code", strict=False)
    if has_minus and options.context is None:
        result.notes.append("Each strand of a CpG is a site of its own. The read option strands=merged adds them up.")
    if thin:
        reads = f"fewer than {options.min_coverage:,} reads" if options.min_coverage > 1 else "no reads"
        result.notes.append(f"There are {reads} at {counted(thin, 'site')}.")


def one_group(
    batches: Iterator[pl.DataFrame], column: str, wanted: str | None, source: str, notes: list[str]
) -> Iterator[pl.DataFrame]:
    """The rows of the wanted modification or context. By default 5mC or CG, or else the file's only one."""
    option, usual = ("modification", METHYL_CYTOSINE) if column == "code" else ("context", ["CG", "CPG"])
    chosen = usual if wanted is None or wanted in usual else [wanted]
    seen: set[str] = set()
    held: list[pl.DataFrame] = []  # rows of another group, for as long as it may prove the only one
    total = kept = 0
    for batch in batches:
        groups = batch[column] if column == "code" else batch[column].str.to_uppercase()
        if column == "context" and wanted is None:
            groups = groups.replace("", usual[0])  # bedMethyl without motifs
        seen.update(groups.unique().to_list())
        held = [*held, batch] if wanted is None and len(seen) == 1 and not seen & set(chosen) else []
        yield (matching := batch.filter(groups.is_in(chosen)))
        total, kept = total + batch.height, kept + matching.height
    yield from held
    if total and not kept and not held:
        found = listed(sorted(seen - {""})) or f"no stated {option}"
        raise InputError(f"{source} has rows for {found}. Choose one with the read option {option}.")
    if kept < total and not held:
        notes.append(f"Only {chosen[0]} is read; {counted(total - kept, 'row')} of another {option} are not.")


def merged_strands(
    batches: Iterator[pl.DataFrame], source: str, result: Plan, options: ReadOptions
) -> Iterator[pl.DataFrame]:
    """One row of two bases for each CpG, whose cytosine on the minus strand lies a base after the other."""
    base = (result.base if options.base is None else options.base) or 0
    strand = pl.col("strand").replace({"F": "+", "R": "-"})
    parts = []
    for batch in batches:
        is_cpg = pl.col("context").str.to_uppercase().is_in(["CG", "CPG", ""]) if "context" in batch.columns else True
        if not batch.select(
            (strand.is_in(["+", "-"]) & (pl.col("end") - pl.col("start") + base == 1) & is_cpg).all()
        ).item():
            raise InputError(
                f"{source}: strands=merged needs single CpG cytosines, each with its strand. Remove that option."
            )
        parts.append(batch.select("chrom", (pl.col("start") - (strand == "-")).clip(base), *READ_COLUMNS))
    if parts:
        sites = pl.concat(parts).group_by("chrom", "start", maintain_order=True).sum()
        yield sites.with_columns(end=pl.col("start") + 2 - base, value=100 * (pl.col(METHYLATED) / pl.col(TOTAL)))
    result.notes.append("The reads of each CpG's two strands are added up.")
