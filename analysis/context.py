"""What a running analysis is given: its inputs on one genome, threads, randomness and a way to report progress."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import numpy as np
import polars as pl

from analysis import words
from analysis.params import FITTING_KINDS, AnalysisParams, Input, Option, references
from analysis.scope import Scope
from analysis.sources import Source
from attributes import store
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.placement import harmonise
from attributes.states import as_states

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Progress = Callable[[float, str], None]
"""Takes the share that is done, from 0 to 1, and what is being done."""

HELD_BYTES = 2**27
HELD_ROWS = 25_000_000
KIND_WORDS = {"signal": "a signal", "regions": "plain regions", "states": "states", "sequence": "DNA"}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Context:
    def __init__(
        self,
        params: AnalysisParams,
        source: Source,
        scratch: Path,
        progress: Progress,
        meanwhile: Callable[[], object] = tuple,
    ) -> None:
        """`meanwhile` runs while the inputs are being read."""
        self.scratch = scratch
        """A folder for large intermediate files. It lasts until the result is stored."""
        self.progress = progress
        self.threads = min(params.threads or cores(), cores())
        self.rng = np.random.default_rng(params.seed)
        self.trained = source.trained(name) if (name := getattr(params, "trained", None)) else None
        self.fields: dict[str, list[Attribute]] = {}
        self.origins: dict[str, str] = {}
        """The reference that each attribute's name stands for."""
        self.references: dict[str, str] = {}
        """The same without the attribute's name, which tells those of one file apart."""
        self.notes: list[str] = []
        self.held = 0.0
        # Very many inputs will pass the limit in any case, so none of them need wait for it.
        self.rows = HELD_ROWS * 4 // 5 if sum(len(named) for _, _, named in references(params)) > 30 else 0
        self.mapped: list[Attribute] = []
        self.read(params, source, meanwhile)

        from attributes.layout import Layout  # It loads the compiler, which can wait until the reading has begun.

        extending = [a for option, mark, _ in references(params) if mark.extends for a in self.fields[option.name]]
        self.layout = Layout(
            extending, params.chromosomes, self.optional("include"), self.optional("exclude"), organelles=False
        )
        for mask in filter(None, map(self.optional, ("include", "exclude"))):
            if not mask.spans.keys() & self.layout.sizes.keys():
                if mask is self.optional("include"):
                    raise InputError(
                        f"include: {mask.name} has no row on {listed(self.layout.chroms)}, so nothing is left."
                    )
                self.notes.append(f"{mask.name} has no row on the chromosomes in use, so it excludes nothing.")
        if guessed := self.layout.guessed:
            self.notes.append(f"Without a genome, {listed(guessed, 3)} end at the last base that the inputs name.")
        self.scope = self.leave_out_unsequenced(params, list(dict.fromkeys(extending)))

    def leave_out_unsequenced(self, params: AnalysisParams, inputs: list[Attribute]) -> Scope:
        from attributes import kernels, unsequenced

        if not params.keep_long_zeros:
            # Given regions are the places to look at, so there is nothing to infer about the rest.
            witnesses = [] if self.fields.get("regions") else inputs
            self.layout = self.layout.with_masks(unsequenced=unsequenced.find(self.layout, witnesses, self.map))
        blocks = self.layout.blocks

        def long_zeros(track: Attribute) -> int:
            return sum(block.masked(block.long_zeros(track)).bases for block in blocks)

        holes = (block.holes if block.mask is None else kernels.restrict(block.holes, block.mask) for block in blocks)
        zeros = zip(inputs, self.map(long_zeros, inputs), strict=True)
        include, exclude = map(self.optional, ("include", "exclude"))
        return Scope(
            genome=self.layout.genome.name if self.layout.genome else None,
            chromosomes=self.layout.chroms if params.chromosomes else [],
            organelles=self.layout.organelles,
            include=include.name if include else None,
            exclude=exclude.name if exclude else None,
            unsequenced=sum(track.bases for track in holes),
            long_zeros={track.name: bases for track, bases in zeros if bases},
            gaps={track.name: track.gaps for track in inputs if track.kind == "signal"},
        )

    def read(self, params: AnalysisParams, source: Source, meanwhile: Callable[[], object]) -> None:
        genome = source.genome(params.genome) if params.genome else None
        # A reference that one field repeats is two inputs; one that two fields share is the same input.
        keys = {option.name: numbered(named) for option, _, named in references(params)}
        wanted = list(dict.fromkeys(reference for named in keys.values() for reference, _ in named))
        opened: dict[str, list[Attribute]] = {}
        as_numbers = {
            reference for _, mark, named in references(params) if mark.role != "states" for reference in named
        }

        def open_one(reference: str) -> list[Attribute]:
            found = source.attributes(reference, genome)
            return [self.kept(a if reference in as_numbers or a.kind == "sequence" else as_states(a)) for a in found]

        pool = ThreadPoolExecutor(self.threads)
        try:
            reading = pool.map(open_one, wanted)
            meanwhile()
            for reference in wanted:
                self.progress(0, f"Reading input {len(opened) + 1} of {len(wanted)}")
                opened[reference] = next(reading)
        finally:
            pool.shutdown(cancel_futures=True)
        placed = iter(harmonise([attribute for group in opened.values() for attribute in group], genome))
        opened = {reference: [next(placed) for _ in group] for reference, group in opened.items()}
        unique = dict.fromkeys(key for named in keys.values() for key in named)
        groups = {
            key: [self.with_own_name(attribute, key[0], len(opened[key[0]]) == 1) for attribute in opened[key[0]]]
            for key in unique
        }
        for option, mark, _ in references(params):
            found = [attribute for key in keys[option.name] for attribute in groups[key]]
            if len(found) > 1 and not option.many:
                raise InputError(
                    f"{option.name} takes one attribute, but that file holds {listed([a.name for a in found])}. "
                    "Choose one with the read option column or track."
                )
            self.fields[option.name] = [fit_for(attribute, option, mark) for attribute in found]

    def kept(self, attribute: Attribute) -> Attribute:
        """Once the inputs have many rows, further ones are mapped from disk, so that memory stays bounded."""
        self.rows += attribute.track.rows
        if self.rows <= HELD_ROWS:
            return attribute
        if not store.is_mapped(attribute):
            store.save(replace(attribute, table=None), folder := self.scratch / str(uuid4()))
            attribute = replace(store.load(folder), table=attribute.table, genome=attribute.genome)
        self.mapped.append(attribute)
        return attribute

    def release(self) -> None:
        """Give back the memory of the mapped inputs' rows that have been read. `map` does so after each item."""
        for attribute in self.mapped:
            store.drop_pages(attribute)

    def with_own_name(self, attribute: Attribute, reference: str, alone: bool) -> Attribute:
        name = words.unused(attribute.name, self.origins)
        self.origins[name] = reference if alone else f"{reference} ({name})"
        self.references[name] = reference
        if name == attribute.name:
            return attribute
        self.notes.append(f"Several inputs are named {attribute.name}; the later one is called {name} here.")
        return replace(attribute, name=name)

    def many(self, field: str) -> list[Attribute]:
        return self.fields[field]

    def one(self, field: str) -> Attribute:
        return self.fields[field][0]

    def optional(self, field: str) -> Attribute | None:
        return next(iter(self.fields[field]), None)

    def set_aside(self, table: pl.DataFrame) -> pl.LazyFrame:
        """Hold part of a result until it is written: in memory at first, and on disk once there is much."""
        self.held += table.estimated_size()
        if self.held < HELD_BYTES or table.height < 10_000:
            return table.lazy()
        path = self.scratch / f"{uuid4()}.arrow"
        table.write_ipc(path, compression="lz4")
        return pl.scan_ipc(path, glob=False)

    def map(self, work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """Run on threads, keeping the order. Draw random numbers beforehand, or give each item `rng.spawn`."""

        def step(item: Item) -> Answer:
            answer = work(item)
            self.release()
            return answer

        items = list(items)
        if len(items) < 2 or self.threads == 1:
            return list(map(step, items))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(step, items))


def numbered(named: list[str]) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for reference in named:
        keys.append((reference, seen[reference]))
        seen[reference] += 1
    return keys


def fit_for(attribute: Attribute, option: Option, mark: Input) -> Attribute:
    if attribute.kind not in FITTING_KINDS[mark.role]:
        wanted = " or ".join(KIND_WORDS[kind] for kind in FITTING_KINDS[mark.role])
        raise InputError(f"{option.name} takes {wanted}, but {attribute.name} holds {KIND_WORDS[attribute.kind]}.")
    if mark.role in ("signal", "values", "features"):
        attribute.require_decided()
    return as_states(attribute) if mark.role == "states" else attribute
