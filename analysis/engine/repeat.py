"""The parameters that repeat a result, from its report."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from analysis.engine import layers
from analysis.engine.kind import Kind, all_kinds
from analysis.engine.originals import Originals, changed_since
from analysis.engine.params import FITTING_KINDS, options_of
from attributes.errors import InputError, listed
from attributes.genome import built_in
from attributes.options import path_in, with_path
from attributes.references import NOTHING, is_reference


def settings_of(report: dict[str, Any]) -> dict[str, Any]:
    """The parameters that name no input. One whose default has changed since keeps the value that it had."""
    given = report["parameters"]
    options = (option for option in options_of(all_kinds()[report["analysis"]].params) if not option.input)
    return {o.name: given[o.name] for o in options if o.name != "threads" and given.get(o.name, o.default) != o.default}


def inputs_in(command: str, kind: Kind) -> dict[str, list[str]]:
    """By field, as a result's command names them."""
    options = {option.flag: option for option in options_of(kind.params)}
    flags = {*options, *(f"--no-{flag[2:]}" for flag in options), "--out"}
    found: dict[str, list[str]] = {}
    values: list[str] = []
    for word in shlex.split(command)[2:]:
        if word not in flags:
            values.append(word)
        else:
            values = found.setdefault(options[word].name, []) if word in options and options[word].input else []
    return found


def repeated(result: Path, folders: Sequence[Path] = ()) -> tuple[Kind, dict[str, Any], dict[str, Any]]:
    """A result's kind, its parameters with the inputs as they are found here, and its report."""
    report = layers.read_report(result)
    with layers.refusing_damage(str(result)):
        kind, provenance = all_kinds()[report["analysis"]], report["provenance"]
        originals, named = Originals(report, result, folders), inputs_in(provenance["command"], kind)
        checksums = {row["file"]: row["sha256"] for row in provenance["inputs"] if "file" in row}
        if any(checksums[row["file"]] != row["sha256"] for row in provenance["inputs"] if "file" in row):
            raise InputError(f"{result} names different files alike, so it cannot be repeated. Ask for its own folder.")
        checksums |= provenance.get("other_files", {})
        # The reports of version 0.1 do not say which file has which checksum.
        unnamed = {row["sha256"] for row in provenance["inputs"] if "file" not in row}
        values = settings_of(report)
    problems = []
    for option in (option for option in options_of(kind.params) if option.input):
        assert option.input
        here = []
        for reference in named.get(option.name, []):
            is_assembly = option.input.role == "genome" and built_in(reference)
            if is_assembly or is_reference(reference) or reference in (*option.input.keywords, NOTHING):
                here.append(reference)
                continue
            file = path_in(reference)
            try:
                path = originals.find(file, checksums.get(file))
                if unnamed and option.input.role in FITTING_KINDS and originals.checksum(path) not in unnamed:
                    raise changed_since(path)
                here.append(with_path(reference, path))
            except InputError as error:
                problems.append(str(error))
        if not here and option.input.fallback:
            here = [NOTHING]  # It was not installed then.
        if here:
            values[option.name] = here if option.many else here[0]
    if problems := list(dict.fromkeys(problems)):
        raise InputError(f"{result} cannot be repeated. {listed(problems, 3).replace('., ', '. ')}")
    return kind, values, report


def changed_numbers(earlier: dict[str, Any], later: dict[str, Any]) -> list[str]:
    """The keys of an earlier report's summary that a later one has otherwise. New keys are no change."""
    return [name for name, value in earlier["summary"].items() if later["summary"].get(name) != value]


def agreement(earlier: dict[str, Any], later: dict[str, Any]) -> str:
    """Whether two reports have the same main numbers, in a sentence or two."""
    then, now = (report["provenance"]["versions"] for report in (earlier, later))
    differing = changed_numbers(earlier, later)
    unchecked = [row["name"] for row in earlier["provenance"]["inputs"] if not row["sha256"]]
    checked = f"No checksum was recorded for {listed(unchecked)}" if unchecked else "The inputs' checksums match"
    if not differing:
        return f"{checked}, and the summary has the same numbers."
    versions = [f"{name} {then[name]} is now {now.get(name)}" for name in then if then[name] != now.get(name)]
    cause = f" Versions differ too: {listed(versions, 10)}." if versions else ""
    return f"{checked}, but the summary differs in {listed(differing)}.{cause}"
