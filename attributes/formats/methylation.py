"""bedMethyl, Bismark's coverage files and cytosine reports, and methylKit. Values are percentages."""

import re
from collections.abc import Iterator
from functools import partial

import polars as pl

from attributes.errors import InputError, counted, listed
from attributes.formats.bed import BED, column_names
from attributes.formats.cells import STRANDS, Cells, is_mostly, is_numeric
from attributes.formats.plan import Plan
from attributes.formats.sheet import Sheet, plain
from attributes.options import ReadOptions

FORMATS = ("bedmethyl", "bismark", "cytosine", "methylkit")
METHYL_CYTOSINE = ["m", "5mC", "27551"]
METHYLKIT = ["chrbase", "chr", "base", "strand", "coverage", "freqc", "freqt"]
METHYLKIT_NEEDS = ("chr", "base", "freqc", "coverage")


def recognise(sheet: Sheet) -> str | None:
    rows = sheet.sample
    if sheet.header and set(map(plain, sheet.header)) >= set(METHYLKIT_NEEDS):
        return "methylkit"
    if sheet.width in (6, 7) and is_mostly(sheet.column(2), {"+", "-"}) and is_numeric(sheet.column(3)):
        return "cytosine" if {cell.upper() for cell in sheet.column(5)} & {"CG", "CHG", "CHH", "CPG"} else None
    if sheet.width == 6 and 10 * sum(map(adds_up, rows)) >= 9 * len(rows):
        return "bismark"
    if sheet.width >= 11 and is_numeric(sheet.column(9)) and is_mostly(sheet.column(5), STRANDS):
        # BED12 has a list of block sizes in column 11, where bedMethyl has a percentage.
        sites = sum(row[1].isdecimal() and row[2].isdecimal() and int(row[2]) - int(row[1]) <= 3 for row in rows)
        return "bedmethyl" if 2 * sites > len(rows) and sheet.width not in (12, 15) else None
    return None


def adds_up(row: list[str]) -> bool:
    """Whether columns 4 to 6 are a percentage and the two counts that give it."""
    if not (re.fullmatch(r"\d+([.,]\d+)?(e-\d+)?", row[3]) and row[4].isdecimal() and row[5].isdecimal()):
        return False
    reads = int(row[4]) + int(row[5])
    return abs(float(row[3].replace(",", ".")) * reads - 100 * int(row[4])) <= reads


def plan(sheet: Sheet, kind: str, hint: str, options: ReadOptions) -> Plan:
    result = Plan(kind, "methylation", [], keep=False)
    reads, group = [4], None
    if kind == "bedmethyl":
        result.names, result.value, result.base = column_names(sheet, [*BED[:9], "coverage", "percent"]), 10, 0
        reads, group = [9], 3
    elif kind == "bismark":
        result.names = column_names(sheet, [*BED[:3], "percent", "methylated", "unmethylated"])
        result.value, reads = 3, [4, 5]
        # Bismark's merged CpGs span two 1-based positions, which looks just like one 0-based position.
        merged = "merged_cpg" in hint and "zero" not in hint
        result.base = int(merged or sheet.column(1) == sheet.column(2))
    elif kind == "cytosine":
        result.names = column_names(sheet, ["chrom", "position", "strand", "methylated", "unmethylated", "context"])
        result.end, result.value, result.base, reads, group = None, 3, 1, [3, 4], 5
    else:
        result.names = column_names(sheet, METHYLKIT)
        keys = list(map(plain, result.names))
        keys = keys if set(keys) >= set(METHYLKIT_NEEDS) else METHYLKIT
        result.chrom, result.start, result.value, *reads = map(keys.index, METHYLKIT_NEEDS)
        result.end, result.base = None, 1
    if sheet.width <= max(*reads, result.value, group or 0):
        raise InputError(f"{sheet.source} has only {sheet.width} columns, too few for {kind}. Check the format.")
    share = kind == "cytosine" and options.column is None
    if kind == "cytosine" and not share:
        result.reading = "measured"  # Its columns are counts.
    result.refine = partial(with_coverage, reads=reads, group=group, share=share)
    wanted = options.modification if kind == "bedmethyl" else options.context
    result.finish = partial(select, source=sheet.source, result=result, least=options.min_coverage, wanted=wanted)
    return result


def with_coverage(cells: Cells, batch: pl.DataFrame, reads: list[int], group: int | None, share: bool) -> pl.DataFrame:
    coverage = pl.sum_horizontal(cells.numbers(str(index)) for index in reads)
    groups = pl.lit("") if group is None else cells.text(str(group))
    batch = batch.with_columns(reads=coverage, group=groups)
    return batch.with_columns(value=100 * pl.col("value") / pl.col("reads")) if share else batch


def select(
    batches: Iterator[pl.DataFrame], source: str, result: Plan, least: int, wanted: str | None
) -> Iterator[pl.DataFrame]:
    """Keep one modification or context, never their mean, and make sites with too few reads missing."""
    modified = result.format == "bedmethyl"
    usual = METHYL_CYTOSINE if modified else ["CG"]
    chosen = usual if wanted is None or wanted in usual else [wanted]
    seen: set[str] = set()
    held: list[pl.DataFrame] = []  # rows of another group, for as long as it may prove the only one
    total = kept = thin = 0
    for batch in batches:
        # modkit may write the motif after the code, as in "m,CG,0". ENCODE has a free name in that column.
        code = pl.col("group").str.split(",").list.first()
        is_code = code.str.contains(r"^([a-zA-Z]|\d+[a-zA-Z]*)$")
        group = pl.when(is_code).then(code).otherwise(pl.lit("m")) if modified else code.str.to_uppercase()
        batch = batch.with_columns(group=group, value=pl.when(pl.col("reads") >= least).then("value"))
        seen.update(batch["group"].unique().to_list())
        total += batch.height
        matching = batch if wanted == "all" and not modified else batch.filter(pl.col("group").is_in(chosen))
        held = [*held, batch] if wanted is None and len(seen) == 1 and not seen & set(chosen) else []
        kept, thin = kept + matching.height, thin + matching["value"].null_count()
        yield matching.drop("reads", "group")
    for batch in held:
        kept, thin = kept + batch.height, thin + batch["value"].null_count()
        yield batch.drop("reads", "group")
    option = "modification" if modified else "context"
    if total and not kept:
        raise InputError(f"{source} has rows for {listed(sorted(seen))}. Choose one with the read option {option}.")
    if kept < total:
        result.notes.append(f"Only {chosen[0]} is read; {counted(total - kept, 'row')} of another {option} are not.")
    if thin:
        result.notes.append(f"{counted(thin, 'site')} have fewer than {counted(least, 'read')}.")
