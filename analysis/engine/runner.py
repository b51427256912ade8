"""The one engine behind the browser, the API and the command line."""

import tempfile
from dataclasses import replace
from pathlib import Path

from analysis.engine import result as results
from analysis.engine.inputs import Inputs, read_inputs
from analysis.engine.installed import genome_of, with_references
from analysis.engine.kind import Kind
from analysis.engine.params import AnalysisParams, references
from analysis.engine.provenance import facts_of, reference_of
from analysis.engine.shared_rows import take_as_measured
from analysis.engine.sources import Source
from analysis.engine.stored import UNSEQUENCED, Stored
from analysis.engine.work import Progress, Work
from analysis.methods import genes
from analysis.text import words
from attributes import gene_models, store
from attributes.attribute import Attribute
from attributes.references import is_reference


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
        work.notes += take_as_measured(params, inputs)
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


def load(kind: Kind) -> None:
    """Import an analysis and start the compiler, which takes a second that can pass while the inputs are read."""
    from attributes.kernels import warm_up

    kind.module("run")
    warm_up()
