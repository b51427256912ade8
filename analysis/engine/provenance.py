"""What a result records of how it was made: its parameters, inputs and versions, and its command."""

import platform
import shlex
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from analysis.engine.inputs import Inputs
from analysis.engine.kind import Kind
from analysis.engine.params import AnalysisParams, options_of, references
from analysis.engine.sources import Source
from attributes.attribute import Attribute
from attributes.genome import Genome
from attributes.options import join_reference, path_in, split_reference
from attributes.read import sha256
from attributes.store import genome_facts
from attributes.validation import changed

VERSIONS = {
    name: version(name) for name in ("epigraph-regression", "numpy", "numba", "polars", "scipy", "scikit-learn")
}


def facts_of(
    kind: Kind,
    params: AnalysisParams,
    repeatable: AnalysisParams,
    source: Source,
    inputs: Inputs,
    assembly: Genome | None,
) -> dict[str, Any]:
    if not params.genome and assembly and source.knows_genomes:
        params, repeatable = (each.model_copy(update={"genome": assembly.name}) for each in (params, repeatable))
    parameters = params.model_dump()
    for name in ("genome", "trained"):
        if parameters.get(name):
            parameters[name] = source.spelled(parameters[name])
    rows: dict[str, dict[str, Any]] = {}
    for option, mark, named in references(params):
        attributes = inputs.many(named)
        if named:
            keywords = [word for word in mark.keywords if option.many and word in parameters[option.name]]
            parameters[option.name] = [a.name for a in attributes] + keywords if option.many else attributes[0].name
        for attribute in attributes:
            rows[attribute.name] = {
                key: getattr(attribute, key)
                for key in ("name", "format", "kind", "gaps", "is_set", "has_peaks", "notes")
            } | {
                "rows": attribute.rows,
                "role": rows.get(attribute.name, {}).get("role", option.name),
                "reference": reference_of(attribute, inputs),
                "file": path_in(source.spelled(inputs.origins[attribute.name].reference)),
                "spelled": spelled_alone(attribute, inputs, source),
                "measure": attribute.measure,
                "sha256": attribute.checksum,
            }
    genome = genome_facts(assembly)
    provenance = {
        "command": command_of(kind, repeatable, source),
        "inputs": list(rows.values()),
        "genome": genome and genome["name"],
        "built_in": bool(genome and not genome["sizes"]),
        "seed": params.seed,
        "versions": VERSIONS | {"python": platform.python_version()},
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    others = {"trained": inputs.trained, "genome": source.sizes_file(params.genome) if params.genome else None}
    if checksums := {parameters[name]: sha256(path) for name, path in others.items() if path}:
        provenance["other_files"] = checksums
    if not source.knows_genomes:  # Its paths are relative to this.
        provenance["directory"] = str(Path.cwd())
    return {
        "analysis": kind.name,
        "parameters": parameters,
        "provenance": provenance,
    }


def command_of(kind: Kind, params: AnalysisParams, source: Source, out: str = "result") -> str:
    """The command that gives the same numbers."""
    parts = ["epigraph", kind.name]
    for option in options_of(kind.params):
        value = getattr(params, option.name)
        if value == option.default or value in (None, []) or option.name == "threads":
            continue
        if option.type is bool:
            parts.append(option.flag if value else "--no-" + option.flag[2:])
            continue
        values = [str(item) for item in (value if option.many else [value])]
        if option.input:
            values = [item if item in option.input.keywords else source.spelled(item) for item in values]
        parts += [option.flag, *values]
    return shlex.join([*parts, "--out", out])


def reference_of(attribute: Attribute, inputs: Inputs) -> str:
    """What a stored result opens this input by."""
    origin = inputs.origins[attribute.name]
    return origin.reference if origin.alone else f"{origin.reference} ({attribute.name})"


def spelled_alone(attribute: Attribute, inputs: Inputs, source: Source) -> str:
    """How a command would name this input, without the others of its file."""
    origin = inputs.origins[attribute.name]
    if origin.alone:
        return source.spelled(origin.reference)
    path, options = split_reference(source.spelled(origin.reference))
    return join_reference(path, changed(options) | attribute.picked)
