"""What `--samples` and `--counts` stand for: the tracks, and their peaks, as a command would otherwise list them."""

import sys
from argparse import Namespace
from pathlib import Path

from analysis.engine.kind import Kind
from analysis.engine.params import sheet_option
from attributes.errors import InputError


def from_sheet(kind: Kind, arguments: Namespace) -> dict[str, list[str]]:
    sheet: Path | None = getattr(arguments, "samples", None)
    table: str | None = getattr(arguments, "counts", None)
    if not ((option := sheet_option(kind.params)) and option.input and (sheet or table)):
        return {}
    from attributes.sample_files import columns_in, peaks_in, references_in

    if table:
        if hasattr(arguments, option.name):
            raise InputError(f"Choose either {option.flag} or --counts, not both.")
        return {option.name: columns_in(table, sheet)}
    assert sheet
    notes: list[str] = []
    values = {option.name: references_in(sheet, notes, controls=option.input.controls)}
    has_sites = any(hasattr(arguments, name) for name in ("peaks", "regions", "bin_size"))
    if "peaks" in kind.params.model_fields and not has_sites and (peaks := peaks_in(sheet)):
        values["peaks"] = peaks
    for note in notes:
        print(note, file=sys.stderr)
    return values
