"""An analysis's inputs, read onto one genome. They are asked for by their parameters: `inputs.one(params.signal)`."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from analysis.engine.params import FITTING_KINDS, AnalysisParams, Input, Option, references
from analysis.engine.sources import Source
from analysis.engine.work import Work
from analysis.text import words
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.genome import Genome
from attributes.placement import harmonise
from attributes.references import is_reference
from attributes.states import as_states

KIND_WORDS = {"signal": "a signal", "regions": "plain regions", "states": "states", "sequence": "DNA"}
LOOKED_AT_ROWS = 1_000_000

Key = tuple[str, int]
"""A reference, and how often its field has had it before. One that a field repeats is two inputs; one that two fields
share is the same input."""


@dataclass(frozen=True)
class Origin:
    reference: str
    name: str
    """The attribute's name before it was numbered, as the later of two that share one is."""
    alone: bool
    """Whether it is its file's only attribute."""


@dataclass(frozen=True)
class Inputs:
    groups: dict[Key, list[Attribute]]
    origins: dict[str, Origin]
    """By the attributes' names, of which no two are the same."""
    trained: Path | None
    """The file of a saved model."""

    def many(self, named: Sequence[str] | str | None) -> list[Attribute]:
        """The attributes that a parameter names, in order. A keyword, such as `all`, names none."""
        keys = keys_of([named] if isinstance(named, str) else named or [])
        return [attribute for key in keys for attribute in self.groups.get(key, [])]

    def one(self, reference: str) -> Attribute:
        return self.many(reference)[0]

    def optional(self, reference: str | None) -> Attribute | None:
        return next(iter(self.many(reference)), None)


def keys_of(named: Sequence[str]) -> list[Key]:
    seen: Counter[str] = Counter()
    keys = []
    for reference in named:
        keys.append((reference, seen[reference]))
        seen[reference] += 1
    return keys


def read_inputs(
    params: AnalysisParams, source: Source, genome: Genome | None, work: Work, meanwhile: Callable[[], object]
) -> Inputs:
    """`meanwhile` runs while the files are being read."""
    trained = source.trained(name) if (name := getattr(params, "trained", None)) else None
    inputs = Inputs({}, {}, trained)
    opened = open_all(params, source, genome, work, meanwhile)
    for option, mark, named in references(params):
        for key in (key for key in keys_of(named) if key not in inputs.groups):
            reference, inputs.groups[key] = key[0], []
            for attribute in opened[reference]:
                name = words.unused(attribute.name, inputs.origins)
                inputs.origins[name] = Origin(reference, attribute.name, len(opened[reference]) == 1)
                inputs.groups[key].append(attribute if name == attribute.name else replace(attribute, name=name))
        require_fit(inputs.many(named), option, mark)
    return inputs


def open_all(
    params: AnalysisParams, source: Source, genome: Genome | None, work: Work, meanwhile: Callable[[], object]
) -> dict[str, list[Attribute]]:
    """Each reference's attributes, with one spelling of the chromosomes."""
    wanted = list(dict.fromkeys(reference for _, _, named in references(params) for reference in named))
    as_numbers = {reference for _, mark, named in references(params) if mark.role != "states" for reference in named}
    as_rows = {reference for _, mark, named in references(params) if mark.role == "regions" for reference in named}
    source.expect(reference for reference in wanted if reference not in as_rows)

    def open_one(reference: str) -> list[Attribute]:
        found = source.attributes(reference, genome if params.genome or is_reference(reference) else None)
        if reference not in as_numbers:
            found = [attribute if attribute.kind == "sequence" else as_states(attribute) for attribute in found]
        return [work.hold(attribute, len(wanted)) for attribute in found]

    pool = ThreadPoolExecutor(work.threads)
    try:
        files = [reference for reference in wanted if not source.is_stored(reference)]
        reading = {reference: pool.submit(open_one, reference) for reference in files}
        # Stored inputs have nothing to parse, so threads would only take turns at them.
        stored = {reference: open_one(reference) for reference in wanted if reference not in reading}
        for attribute in chain(*stored.values()):
            if attribute.track.rows > LOOKED_AT_ROWS:
                pool.submit(look_at, attribute)
        meanwhile()
        opened: dict[str, list[Attribute]] = {}
        for reference in wanted:
            if reference in reading:
                work.progress(0, f"Reading input {len(opened) + 1} of {len(wanted)}")
            opened[reference] = reading[reference].result() if reference in reading else stored[reference]
    finally:
        pool.shutdown(cancel_futures=True)
    placed = iter(harmonise([attribute for group in opened.values() for attribute in group], genome))
    return {reference: [next(placed) for _ in group] for reference, group in opened.items()}


def look_at(attribute: Attribute) -> tuple[bool, bool, int]:
    """What most analyses ask of a large track, and it remembers. This uses a core that is idle while they load."""
    return attribute.has_peaks, attribute.has_negatives, attribute.bases


def require_fit(attributes: list[Attribute], option: Option, mark: Input) -> None:
    if len(attributes) > 1 and not option.many:
        raise InputError(
            f"{option.name} takes one track, but that file holds {listed([one.name for one in attributes])}. "
            "Choose one with the read option column or track."
        )
    for attribute in attributes:
        if attribute.kind not in FITTING_KINDS[mark.role]:
            wanted = " or ".join(KIND_WORDS[kind] for kind in FITTING_KINDS[mark.role])
            raise InputError(f"{option.name} takes {wanted}, but {attribute.name} holds {KIND_WORDS[attribute.kind]}.")
        if mark.role in ("signal", "values", "features"):
            attribute.require_decided()
