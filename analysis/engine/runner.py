"""The one engine behind the browser, the API and the command line."""

import platform
import shlex
import tempfile
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from analysis.engine import result as results
from analysis.engine.inputs import Inputs, read_inputs
from analysis.engine.installed import genome_of, with_references
from analysis.engine.kind import Kind
from analysis.engine.params import AnalysisParams, options_of, references
from analysis.engine.sources import Source
from analysis.engine.stored import UNSEQUENCED, Stored
from analysis.engine.work import Progress, Work
from analysis.methods import genes
from analysis.text import words
from attributes import gene_models, store
from attributes.attribute import Attribute
from attributes.genome import Genome
from attributes.options import changed, join_reference, split_reference
from attributes.read import sha256
from attributes.references import is_reference
from attributes.store import genome_facts

VERSIONS = {
    name: version(name) for name in ("epigraph-regression", "numpy", "numba", "polars", "scipy", "scikit-learn")
}


def run(kind: Kind, params: AnalysisParams, source: Source, folder: Path, progress: Progress) -> Stored:
    """Run an analysis and keep its result in an empty folder."""
    genome = genome_of(params, source)
    params, repeatable = with_references(params, source, genome)
    for _, mark, named in references(params):
        if mark.crowd and len(named) > mark.crowd:
            kind.module("run").check_crowd([source.glance(reference) for reference in named])
    with tempfile.TemporaryDirectory(prefix=".scratch-", dir=folder.parent) as scratch:
        work = Work(params.seed, params.threads, Path(scratch), progress)
        inputs = read_inputs(params, source, genome, work, lambda: load(kind))
        from analysis.engine.scope import lay_out  # It loads the compiler, which `load` has done meanwhile.

        work.layout, scope = lay_out(params, inputs, work)
        result = kind.module("run").run(params, inputs, work)
        progress(1, "Writing the result")
        labelling = add_genes(result, kind, inputs.optional(params.annotation), inputs.optional(params.islands))
        scope = replace(scope, gaps=scope.gaps | result.gaps)
        result.methods = " ".join([result.methods, *scope.methods(), *labelling, *reference_sentences(inputs)])
        result.notes += [*([] if kind.repeats_names else renaming_notes(inputs)), *work.notes, *scope.notes()]
        facts = facts_of(kind, params, repeatable, source, inputs, work.layout.genome)
        results.save(result, facts, work.layout.sizes, folder)
        if (unsequenced := work.layout.blocks[0].unsequenced) and unsequenced.spans:
            store.save(unsequenced, folder / UNSEQUENCED)
    opened = {reference_of(attribute, inputs): attribute for group in inputs.groups.values() for attribute in group}
    return Stored(folder, opened.__getitem__, shelf=source.shelf)


def add_genes(result: results.Result, kind: Kind, annotation: Attribute | None, islands: Attribute | None) -> list[str]:
    """Give the tables of regions their gene columns. Returns the sentences for the methods paragraph."""
    names = [name for name in result.tables if kind.output(name).genes]
    if not names or not (annotation or islands):
        return []
    models = gene_models.of(annotation).collect() if annotation else None
    for name in names:
        result.tables[name] = genes.annotated(result.tables[name].lazy().collect(), models, islands)
    sentences = []
    if annotation and models is not None and models["strand"].is_not_null().any():
        sentences.append(
            f"Regions were assigned to the nearest transcription start site in {annotation.name}; a promoter is "
            f"within {words.bases(genes.PROMOTER)} of one."
        )
    if islands:
        sentences.append(f"Shores are within {words.bases(genes.SHORE)} of an island in {islands.name}.")
    return sentences


def reference_sentences(inputs: Inputs) -> list[str]:
    used = [group[0] for (reference, _), group in inputs.groups.items() if is_reference(reference)]
    origins = dict.fromkeys(f"{each.name} {each.remarks[0].replace('From', 'from', 1)[:-1]}" for each in used)
    return [f"References: {'; '.join(origins)}."] if used else []


def renaming_notes(inputs: Inputs) -> list[str]:
    renamed = {name: origin.name for name, origin in inputs.origins.items() if name != origin.name}
    return [
        f"Several inputs are named {shared}; the later one is called {name} here." for name, shared in renamed.items()
    ]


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


def load(kind: Kind) -> None:
    """Import an analysis and start the compiler, which takes a second that can pass while the inputs are read."""
    from attributes.kernels import warm_up

    kind.module("run")
    warm_up()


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
                "rows": attribute.source_rows or attribute.track.rows,
                "role": rows.get(attribute.name, {}).get("role", option.name),
                "reference": reference_of(attribute, inputs),
                "file": source.spelled(inputs.origins[attribute.name].reference).partition("::")[0],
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
    if inputs.trained:
        provenance["other_files"] = {parameters["trained"]: sha256(inputs.trained)}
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
