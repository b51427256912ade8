"""Cells of text as numbers, with an error that names the line for any that is not one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import filterfalse

import polars as pl

from attributes.errors import InputError, shown
from attributes.rows import LINE

NOT_AVAILABLE = ["", ".", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "\\n", "#num!", "#div/0!", "<na>"]
STRANDS = {"+", "-", ".", "*", ""}
NUMBER = re.compile(r"[-+−]?(\d[\d,.]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?", re.I)
GROUPED = r"^[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d*)?$"
THOUSANDS = re.compile(r"^[1-9]\d{0,2}([,.' \u00a0\u202f]\d{3})+$")
GROUPED_POSITION = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})+")


def is_number(cell: str) -> bool:
    return cell.isdecimal() or bool(NUMBER.fullmatch(cell))


def is_numeric(cells: list[str]) -> bool:
    """Whether a column is mostly numbers. The rest are then errors to report, and no reason to read it as text."""
    others = list(filterfalse(NUMBER.fullmatch, filterfalse(str.isdecimal, cells)))
    numbers = len(cells) - len(others)
    return numbers > 0 and numbers >= sum(cell.lower() not in NOT_AVAILABLE for cell in others)


def is_mostly(cells: list[str], allowed: set[str]) -> bool:
    """One odd row must not turn a file into another format, whose value is in another column."""
    return 2 * sum(cell in allowed for cell in cells) > len(cells)


def decimal_mark(cells: Iterable[str], separator: str, source: str, positions: Iterable[str] = ()) -> str:
    """`point` or `comma`, as the cells show it. A sign that groups the thousands of `positions` marks no decimals."""
    numbers = list(filter(NUMBER.fullmatch, cells))
    with_comma = [cell for cell in numbers if "," in cell]
    if any(not re.match(GROUPED.format(",", "."), cell) for cell in with_comma):
        return "comma"
    grouping = {match[1] for match in map(GROUPED_POSITION.fullmatch, filterfalse(str.isdecimal, positions)) if match}
    if grouping == {"."} and all(re.match(GROUPED.format(".", ","), cell) for cell in numbers if "." in cell):
        return "comma"
    if not with_comma or grouping == {","} or any("." in cell or cell.count(",") > 1 for cell in with_comma):
        return "point"
    if separator == ";":
        return "comma"
    raise InputError(
        f"{source}: the comma in {shown(with_comma[0])} may mark decimals or thousands. Set the read option "
        "decimal=comma or decimal=point."
    )


@dataclass(frozen=True)
class Cells:
    """A batch of rows. A cell that its row lacks is null; columns that were parsed already are numbers."""

    frame: pl.DataFrame
    source: str
    decimal: str = "point"

    def refuse(self, wrong: pl.Series, cells: pl.Series, problem: str) -> None:
        if wrong.any():
            row = wrong.arg_true()[0]
            where = f"{self.source}, line {self.frame[LINE][row]}" if LINE in self.frame.columns else self.source
            raise InputError(f"{where}: {problem.replace('{}', shown(cells[row]))}")

    def text(self, column: str) -> pl.Series:
        cells = self.frame[column]
        if cells.has_nulls():
            self.refuse(
                cells.is_null(), cells, "the row has too few columns. Is the file cut off? Complete or remove it."
            )
        return cells

    def names(self, column: str) -> pl.Series:
        cells = self.text(column)
        self.refuse(cells == "", cells, "the chromosome is empty. Fill it in, or remove the row.")
        return cells

    def positions(self, column: str) -> pl.Series:
        cells = self.text(column)
        if cells.dtype.is_numeric():
            return cells
        if not (plain := cells.cast(pl.Int64, strict=False)).has_nulls():
            return plain
        self.refuse(
            cells.str.contains(r"^\d[.,]\d+E\+\d+$"),
            cells,
            "a spreadsheet has rounded the position {}. Format the column as whole numbers and save it again.",
        )
        # A position is whole, so groups of three digits can only be thousands.
        grouped = cells.str.contains(THOUSANDS.pattern)
        numbers = cells.str.replace_all(r"\D", "").zip_with(grouped, cells).cast(pl.Float64, strict=False)
        wrong = ((numbers != numbers.floor()) | ~(numbers.abs() < 2**53)).fill_null(True)
        self.refuse(wrong, cells, "{} is not a position. Correct the row, or choose other columns.")
        return numbers.cast(pl.Int64)

    def numbers(self, column: str) -> pl.Series:
        cells = self.text(column)
        if cells.dtype.is_numeric():
            return cells
        if self.decimal == "point" and not (plain := cells.cast(pl.Float64, strict=False)).has_nulls():
            return plain
        group, mark = (",", ".") if self.decimal == "point" else (".", ",")
        written = cells.str.replace("−", "-", literal=True)
        grouped = written.str.contains(GROUPED.format(group, mark))
        written = written.str.replace_all(group, "", literal=True).zip_with(grouped, written)
        numbers = written.str.replace(mark, ".", literal=True).cast(pl.Float64, strict=False)
        wrong = numbers.is_null() | written.str.contains(group, literal=True)
        self.refuse(
            wrong & ~cells.str.to_lowercase().is_in(NOT_AVAILABLE),
            cells,
            f"{{}} is not a number with a decimal {self.decimal}. Correct it, write NA for a missing value, or set the "
            "read option column.",
        )
        return numbers.fill_null(float("nan"))


def as_numbers(column: pl.Series, source: str) -> pl.Series:
    """A kept column of a region table as numbers, NaN where it is empty."""
    if column.dtype.is_numeric():
        return column
    column = column.fill_null("")
    decimal = decimal_mark(column.filter(column.str.contains(",")).head(1000), "\t", source)
    return Cells(column.to_frame(), f"{source}, column {column.name}", decimal).numbers(column.name)
