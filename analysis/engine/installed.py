"""Installed references among an analysis's parameters."""

from typing import Any, TypeVar

from analysis.engine.params import AnalysisParams, references
from analysis.engine.sources import Source
from attributes.errors import InputError
from attributes.genome import Genome, is_built_in
from attributes.references import NOTHING, is_reference

Params = TypeVar("Params", bound=AnalysisParams)


def genome_of(params: AnalysisParams, source: Source) -> Genome | None:
    """The chosen genome, or else that of the first input that has one."""
    if params.genome:
        return source.genome(params.genome)
    files = (name for _, _, named in references(params) for name in named if not is_reference(name))
    return next(filter(None, map(source.genome_of, files)), None)


def with_references(params: Params, source: Source, genome: Genome | None) -> tuple[Params, Params]:
    """The parameters to run with, and those for the command that reproduces the run.

    In both, each reference has its version, and one fills every empty field that asks for it. In the second, a field
    that stays empty says so if it matters, since the command may run where that reference is installed.
    """
    installed = source.shelf.installed(genome)
    used: dict[str, Any] = {}
    refused: dict[str, Any] = {}
    for option, mark, named in references(params):
        given = getattr(params, option.name)
        values = list(given or []) if option.many else list(filter(None, [given]))
        if NOTHING in values and (option.required or len(values) > 1):
            raise InputError(f"{option.name}: {NOTHING} can only stand alone, for an input that is optional.")
        if not values and mark.fallback in installed:
            values = [installed[mark.fallback]]
        matters = genome and mark.fallback and not mark.only_labels
        if values == [NOTHING] or (not values and matters):
            used[option.name], refused[option.name] = option.default, [NOTHING] if option.many else NOTHING
        elif values and (not named or any(map(is_reference, values))):
            try:
                values = [source.shelf.versioned(name, genome) if is_reference(name) else name for name in values]
            except InputError as error:
                raise type(error)(f"{option.name}: {error}") from None
            used[option.name] = values if option.many else values[0]
    return params.model_copy(update=used), params.model_copy(update=used | refused)


def reference_tips(params: AnalysisParams, source: Source) -> list[str]:
    """What the command line says of references that would have helped."""
    genome = genome_of(params, source)
    installed = source.shelf.installed(genome)
    if genome and "@blacklist" in installed and not params.exclude:
        return [f"The {genome.name} blacklist was not used. Add --exclude @blacklist to leave out its artefacts."]
    if genome and is_built_in(genome) and not installed and not params.annotation:
        return [f"To name the nearest genes in results, run once: epigraph reference {genome.name}"]
    return []
