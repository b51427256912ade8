"""Columns that say yes or no of each region, as a lab's sheet of test results has."""

import polars as pl

from attributes.attribute import Attribute
from attributes.formats.cells import NOT_AVAILABLE

WORDS = {"1": 1.0, "yes": 1.0, "true": 1.0, "y": 1.0, "0": 0.0, "no": 0.0, "false": 0.0, "n": 0.0}
# A lab writes a dash or "none" for a failed assay as often as for one that was not run, so those are not guessed at.
UNTESTED_WORDS = [word for word in NOT_AVAILABLE if word not in ("-", "none")]
YES = ["pos", "positive", "pass", "passed", "confirmed", "validated", "verified", "bound", "active", "real", "ok", "+"]
NO = ["neg", "negative", "fail", "failed", "refuted", "rejected", "unconfirmed", "unbound", "inactive", "-"]
OTHER_WORDS = dict.fromkeys(YES, 1.0) | dict.fromkeys([*NO, *(f"not {word}" for word in YES)], 0.0)
"""These show that a column holds verdicts, but are not read as labels."""


ALL_ALIKE = "If that column is about something else, set the read option column=none."


def plain_words(cells: pl.Series) -> pl.Series:
    """A spreadsheet or pandas writes a column of ones and zeros with gaps as 1.0 and 0.0."""
    text = cells.cast(pl.String).fill_null("")
    return text.str.strip_chars().str.to_lowercase().str.replace(r"^([01])[.,]0+$", "$1")


def verdict_column(regions: Attribute) -> str | None:
    """A column that says yes of some rows and no of others, so that the rows cannot all have one label."""
    if regions.table is None or regions.picked.get("column") == "none":
        return None
    meanings = WORDS | OTHER_WORDS
    for column in regions.table.drop("chrom", "start", "end", "value", "strand", strict=False).head(100_000).collect():
        cells = plain_words(column)
        said = cells.filter(~cells.is_in(UNTESTED_WORDS)).replace_strict(
            meanings, default=None, return_dtype=pl.Float64
        )
        is_strand = "strand" in column.name.lower() or (column.name.startswith("column_") and "+" in cells)
        if not is_strand and said.drop_nulls().n_unique() == 2 and 2 * said.null_count() < len(said):
            return column.name
    return None
