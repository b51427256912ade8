"""From what a user gives, in a command, a parameter file or a Python call, to checked parameters."""

import json
import tomllib
from pathlib import Path
from typing import Any

from analysis.commands.sheets import from_sheet, sheet_names
from analysis.engine.kind import Kind
from analysis.engine.params import AnalysisParams, options_of, sheet_option
from attributes.errors import InputError, shown
from attributes.validation import validated

PARAMS_HELP = "A TOML, YAML or JSON file of options. Those given here replace its own."
FILE_BYTES = 2**24


def parameters_in(path: Path, kind: Kind) -> dict[str, Any]:
    """A parameter file's values by field. Its paths are taken as if they had been typed."""
    import yaml

    # YAML's own guesses would turn the group `no` into False, and the sample 010 into 8.
    readers: dict[str, Any] = dict.fromkeys((".yaml", ".yml"), lambda text: yaml.load(text, yaml.BaseLoader))
    readers |= {".toml": tomllib.loads, ".json": json.loads}
    if path.suffix.lower() not in readers or not path.is_file() or path.stat().st_size > FILE_BYTES:
        raise InputError(f"params: {path} is not a .toml, .yaml or .json file of under {FILE_BYTES >> 20} MB.")
    try:
        found = readers[path.suffix.lower()](path.read_text("utf-8-sig"))
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(found, dict):
        raise InputError(f"{path} holds {shown(found)}. Write one option on each line, by its name.")
    values = {name.replace("-", "_"): value for name, value in found.items() if value not in (None, "", "null", "~")}
    for option in (option for option in options_of(kind.params) if option.name in values):
        value = values[option.name]
        items = value if isinstance(value, list) else [value]
        items = [next((choice for choice in option.choices if str(choice) == item), item) for item in items]
        values[option.name] = items if option.many or isinstance(value, list) else items[0]
    return values


def requested(kind: Kind, given: dict[str, Any]) -> tuple[AnalysisParams, list[str]]:
    """`given` may have `samples` and `counts`. Also gives notes on the sample sheet."""
    values, notes = dict(given), list[str]()
    sheet, table = (values.pop(name, None) if name in sheet_names(kind) else None for name in ("samples", "counts"))
    values |= from_sheet(kind, Path(str(sheet)) if sheet else None, table and str(table), values, notes)
    return validated(kind.params, values), notes


def merged(kind: Kind, given: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """Tracks that are given in one way replace those that the file gives in the other."""
    values = parameters_in(file, kind) if file else {}
    if option := sheet_option(kind.params):
        by_sheet = sheet_names(kind)
        replaced = by_sheet if option.name in given else [option.name] if given.keys() & by_sheet else []
        values = {name: value for name, value in values.items() if name not in replaced}
    return values | given
