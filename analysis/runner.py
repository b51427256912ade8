"""The one engine behind the browser, the API and the command line."""

import platform
import shlex
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from analysis import result as results
from analysis.context import Context, Progress
from analysis.genes import with_nearest
from analysis.kinds import Kind
from analysis.params import AnalysisParams, options_of, references
from analysis.result import Stored
from analysis.sources import Source
from attributes.store import genome_facts

VERSIONS = {
    name: version(name) for name in ("epigraph-regression", "numpy", "numba", "polars", "scipy", "scikit-learn")
}


def run(kind: Kind, params: AnalysisParams, source: Source, folder: Path, progress: Progress) -> Stored:
    """Run an analysis and keep its result in an empty folder."""
    for _, mark, named in references(params):
        if mark.crowd and len(named) > mark.crowd:
            kind.module("run").check_crowd([source.glance(reference) for reference in named])
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=folder.parent) as scratch:
        context = Context(params, source, Path(scratch), progress, lambda: load(kind))
        result = kind.module("run").run(params, context)
        progress(1, "Writing the result")
        annotation = context.optional("annotation")
        for name, table in result.tables.items():
            if kind.output(name).genes and annotation:
                result.tables[name] = with_nearest(table.lazy().collect(), annotation)
        result.methods = " ".join([result.methods, *context.scope.methods()])
        results.save(result, facts_of(kind, params, source, context), context.layout.sizes, folder)
    inputs = {context.origins[attribute.name]: attribute for group in context.fields.values() for attribute in group}
    return Stored(folder, inputs.__getitem__)


def load(kind: Kind) -> None:
    """Import an analysis and start the compiler, which takes a second that can pass while the inputs are read."""
    from attributes.kernels import warm_up

    kind.module("run")
    warm_up()


def facts_of(kind: Kind, params: AnalysisParams, source: Source, context: Context) -> dict[str, Any]:
    if not params.genome and context.layout.genome and source.knows_genomes:
        params = params.model_copy(update={"genome": context.layout.genome.name})
    parameters = params.model_dump()
    for name in ("genome", "trained"):
        if parameters.get(name):
            parameters[name] = source.spelled(parameters[name])
    inputs: dict[str, dict[str, Any]] = {}
    for option, mark, named in references(params):
        attributes = context.many(option.name)
        if named:
            keywords = [word for word in mark.keywords if option.many and word in parameters[option.name]]
            parameters[option.name] = [a.name for a in attributes] + keywords if option.many else attributes[0].name
        for attribute in attributes:
            inputs[attribute.name] = {
                key: getattr(attribute, key) for key in ("name", "format", "kind", "gaps", "is_set", "notes")
            } | {
                "rows": attribute.source_rows or attribute.track.rows,
                "role": inputs.get(attribute.name, {}).get("role", option.name),
                "reference": context.origins[attribute.name],
                "file": source.spelled(context.references[attribute.name]).partition("::")[0],
                "measure": attribute.measure,
                "sha256": attribute.checksum,
            }
    genome = genome_facts(context.layout.genome)
    provenance = {
        "command": command_of(kind, params, source),
        "inputs": list(inputs.values()),
        "genome": genome and genome["name"],
        "built_in": bool(genome and not genome["sizes"]),
        "seed": params.seed,
        "versions": VERSIONS | {"python": platform.python_version()},
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return {
        "analysis": kind.name,
        "parameters": parameters,
        "provenance": provenance,
        "notes": context.notes + context.scope.notes(),
    }


def command_of(kind: Kind, params: AnalysisParams, source: Source, out: str = "result") -> str:
    """The command that gives the same numbers."""
    words = ["epigraph", kind.name]
    for option in options_of(kind.params):
        value = getattr(params, option.name)
        if value == option.default or value in (None, []) or option.name == "threads":
            continue
        if option.type is bool:
            words.append(option.flag if value else "--no-" + option.flag[2:])
            continue
        values = [str(item) for item in (value if option.many else [value])]
        if option.input:
            values = [item if item in option.input.keywords else source.spelled(item) for item in values]
        words += [option.flag, *values]
    return shlex.join([*words, "--out", out])
