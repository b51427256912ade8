"""Sample sheets: ours, DiffBind's and nf-core's. A row says which file is which sample, and what is known of it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from attributes import limits
from attributes.errors import InputError, listed, shown
from attributes.formats import workbook
from attributes.formats.cells import is_number
from attributes.formats.sheet import is_row, plain
from attributes.formats.sheet_finding import TITLE_ROWS
from attributes.formats.text import chunks_of
from attributes.genome import TOTALS

ROLES = {
    "sample": ("sample", "sampleid", "samplename", "group"),
    "file": ("file", "path", "filename", "filepath", "bamreads", "bam", "bigwig"),
    "mark": ("mark", "factor", "antibody"),
    "replicate": ("replicate", "rep"),
    "control": ("control", "controlid"),
    "control_file": ("bamcontrol", "controlfile"),
    "peaks": ("peaks",),
    "fastq": ("fastq1",),
}
"""The headers of each column that has a meaning here. The first that a sheet has is taken."""
FOR_PIPELINES = (
    "fastq2",
    "controlreplicate",
    "peakcaller",
    "peakformat",
    "scorecol",
    "lowerbetter",
    "strandedness",
    "singleend",
)
USUAL_FIELDS = ("sample", "mark", "replicate", "condition", "control")
EXCEL_ERRORS = ("#n/a", "#ref!", "#value!", "#div/0!", "#num!", "#name?")
NO_VALUE = ("", "na", "n/a", "nan", *EXCEL_ERRORS)
NO_VALUE_IN_ROLES = (*NO_VALUE, "null", "-")
"""In a column of the user's own, these two may be groups: a null mutant, or no drug."""


@dataclass(frozen=True)
class Row:
    where: str
    """The sheet and the row's number, for messages."""
    sample: str
    fields: dict[str, str]
    file: str = ""
    peaks: str = ""
    control_file: str = ""
    name: str = ""
    """The track's name: the sample's, with what it takes to tell it from the other rows'."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.sample, self.fields.get("mark", ""), self.fields.get("replicate", "")


def read_sample_sheet(path: Path, source: str) -> list[Row]:
    header, lines = table_of(text_of(path, source), source)
    names = column_names(header, source)
    rows: dict[tuple[str, str, str], tuple[int, Row]] = {}
    for number, cells in without_totals(list(lines), names):
        where = f"{source}, row {number}"
        if re.match(r"#+( (?!\d+$)|$)", cells[0]) or (cells[0].startswith("#") and not any(cells[1:])):
            continue  # A comment. "# 12" may be a sample's number.
        if any(cells[len(names) :]):
            raise InputError(f"{where} has more cells than the header. Does a cell hold the separator?")
        if cells[0].startswith("#"):
            raise InputError(f"{where} begins with #. Remove that sign to use the row, or delete it to leave it out.")
        values = {name: cell for name, cell in zip(names, cells, strict=False) if name and is_stated(name, cell)}
        row = row_of(values, where)
        first, earlier = rows.setdefault(row.key, (number, row))
        # nf-core has a row for each lane of a library, and merges them.
        if first != number and not ("fastq" in values and row.fields == earlier.fields and row.file == earlier.file):
            raise InputError(
                f"{where}: the sample {shown(row.sample)} is in row {first} already. Give each row a sample, mark or "
                "replicate of its own. If these are lanes of one library, also set compare's subject to sample, or "
                "they would pass for independent replicates."
            )
    if not 0 < len(rows) <= limits.SAMPLES:
        raise InputError(f"{source} has {len(rows):,} samples; a sheet has 1 to {limits.SAMPLES:,}.")
    found = [row for _, row in rows.values()]
    require_one_spelling(found)
    return named(found)


def without_totals(lines: list[tuple[int, list[str]]], names: list[str]) -> list[tuple[int, list[str]]]:
    """Without the last rows that hold only numbers and a word such as Total. A sample may be called so too."""

    def words_in(cells: list[str]) -> list[str]:
        stated = (cell for cell in cells if cell.lower() not in NO_VALUE_IN_ROLES)
        return [cell.lower().rstrip(":") for cell in stated if not is_number(re.sub("[ %']", "", cell))]

    end = len(lines)
    while end > 1 and (words := words_in(lines[end - 1][1])) and TOTALS.issuperset(words):
        end -= 1
    if end == len(lines):
        return lines
    # Samples have a file or a group. Where the sheet gives them only numbers, it takes a sum to tell the rows apart.
    rows = [dict(zip(names, cells, strict=False)) for _, cells in lines]
    above, first = rows[:end], rows[end]
    described = (words_in([cell for name, cell in row.items() if name and name != "sample"]) for row in [first, *above])
    is_bare = not next(described) and any(described)
    has_sum = any(
        cell.isdecimal() and int(cell) == sum(int(row[name]) for row in above if row.get(name, "").isdecimal()) > 0
        for name, cell in first.items()
        if name != "replicate"
    )
    return lines[:end] if is_bare or has_sum or first.get("sample", "").lower().rstrip(":") not in TOTALS else lines


def is_stated(column: str, cell: str) -> bool:
    return cell.lower() not in (NO_VALUE_IN_ROLES if column in ROLES else NO_VALUE)


def has_samples(path: Path, source: str) -> bool:
    """Whether a file has a sample sheet's header, whatever may be wrong with its rows."""
    try:
        table_of(text_of(path, source), source)
    except InputError:
        return False
    return True


def text_of(path: Path, source: str) -> str:
    if not path.is_file():
        raise InputError(f"{source} is not a file. Check the path of the sample sheet.")
    with path.open("rb") as file:
        is_workbook = file.read(4) in workbook.MAGIC
    text = ""
    for chunk in workbook.workbook_chunks(path, source, None) if is_workbook else chunks_of(path, source):
        if len(text := text + chunk.text) > limits.SHEET_BYTES:
            raise InputError(f"{source} is over {limits.SHEET_BYTES // 2**20} MB, too large for a sample sheet.")
    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"{source}, row {line} is not UTF-8 text. Save the sheet as CSV UTF-8, or as a workbook.")
    return text


def table_of(text: str, source: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header, which is the first row that names a column of samples; and the rows under it with their numbers."""
    lines = text.split("\n")
    for index, line in enumerate(lines[:TITLE_ROWS]):
        for separator in "\t;, ":
            for _, header in cells_of(line.lstrip("#"), separator, index, source, strict=False):
                keys = set(map(plain, header))
                is_titled = sum(not keys.isdisjoint(headers) for headers in ROLES.values()) > (separator == " ")
                if len(header) > 1 and is_titled and not keys.isdisjoint(ROLES["sample"]):
                    return header, cells_of("\n".join(lines[index + 1 :]), separator, index + 1, source, strict=True)
    raise InputError(f"{source} has no header with the column sample. A sample sheet has the columns sample and file.")


def cells_of(text: str, separator: str, before: int, source: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for cells in reader:
            if is_row("\t".join(cells)) or (strict and cells and cells[0].startswith("#")):
                yield before + reader.line_num, [" ".join(cell.strip("\ufeff").split()) for cell in cells]
    except csv.Error as error:
        raise InputError(f"{source}, row {before + reader.line_num}: check its quotation marks ({error}).") from None


def column_names(header: list[str], source: str) -> list[str]:
    """For each column, its role, its name as a field, or nothing if it is not used."""
    keys = list(map(plain, header))
    names = ["" if key in FOR_PIPELINES else field_name(name) for key, name in zip(keys, header, strict=True)]
    for role, headers in ROLES.items():
        if key := next((key for key in headers if key in keys), None):
            names[keys.index(key)] = role
    if repeated := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise InputError(f"{source} has several columns named {listed(repeated)}. Rename or remove one.")
    if len(set(names) - {"", *ROLES}) > limits.FIELDS - 3:
        raise InputError(f"{source} has more than {limits.FIELDS - 3} columns of its own. Remove some.")
    return names


def field_name(header: str) -> str:
    """cell_type for "Cell type"."""
    return re.sub(r"\W+", "_", header.lower()).strip("_")[:40]


def row_of(values: dict[str, str], where: str) -> Row:
    if "sample" not in values:
        raise InputError(f"{where} names no sample. Fill it in, or remove the row.")
    fields = {
        name: value for name, value in values.items() if name not in ROLES or name in ("mark", "replicate", "control")
    }
    if "replicate" in fields:
        fields["replicate"] = fields["replicate"].removesuffix(".0")
    if long := [name for name, value in (fields | {"sample": values["sample"]}).items() if len(value) > 150]:
        raise InputError(f"{where}: its {long[0]} has over 150 characters. Shorten it, or remove that column.")
    files = (values.get(role, "") for role in ("file", "peaks", "control_file"))
    return Row(where, values["sample"], fields, *files)


def require_one_spelling(rows: list[Row]) -> None:
    """WT in one row and wt in another would quietly be two groups."""
    spellings: dict[tuple[str, str], str] = {}
    for row in rows:
        for field, value in ({"sample": row.sample} | row.fields).items():
            if (first := spellings.setdefault((field, value.casefold()), value)) != value:
                raise InputError(
                    f"{row.where}: its {field} is {shown(value)}, but {shown(first)} above. Write them alike."
                )


def named(rows: list[Row]) -> list[Row]:
    samples, marks = Counter(row.sample for row in rows), Counter(row.key[:2] for row in rows)

    def name_of(sample: str, mark: str, replicate: str) -> str:
        has_several_marks = samples[sample] > marks[sample, mark]
        parts = [sample, mark if has_several_marks else "", f"rep{replicate}" if marks[sample, mark] > 1 else ""]
        return "_".join(filter(None, parts))[:200]

    return [replace(row, name=name_of(*row.key)) for row in rows]
