"""What `--samples` and `--counts` stand for: the tracks, and their peaks, as a command would otherwise list them."""

from collections.abc import Container
from pathlib import Path

from analysis.engine.kind import Kind
from analysis.engine.params import sheet_option
from attributes.errors import InputError

COUNTS_HELP = "A table of regions with a column of read counts for each sample, which the sheet names."


def sheet_names(kind: Kind) -> list[str]:
    """Which of the two an analysis takes."""
    option = sheet_option(kind.params)
    return [] if not (option and option.input) else ["samples", "counts"] if option.input.counts else ["samples"]


def from_sheet(
    kind: Kind, sheet: Path | None, table: str | None, given: Container[str], notes: list[str]
) -> dict[str, list[str]]:
    """`given` has the names of the other options that were set."""
    if not ((option := sheet_option(kind.params)) and option.input and (sheet or table)):
        return {}
    from attributes.sample_files import columns_in, peaks_in, references_in

    if option.name in given:
        raise InputError(f"Choose either {option.flag} or {'--counts' if table else '--samples'}, not both.")
    if table:
        return {option.name: columns_in(table, sheet)}
    assert sheet
    values = {option.name: references_in(sheet, notes, controls=option.input.controls)}
    has_sites = any(name in given for name in ("peaks", "regions", "bin_size"))
    if "peaks" in kind.params.model_fields and not has_sites and (peaks := peaks_in(sheet)):
        values["peaks"] = peaks
    return values
