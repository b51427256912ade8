"""The part of the genome that an analysis uses, and how its notes and methods paragraph say so."""

from dataclasses import dataclass

from analysis.engine.inputs import Inputs
from analysis.engine.params import AnalysisParams, references
from analysis.engine.work import Work
from analysis.text import words
from attributes import intervals, unsequenced
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.layout import Layout


@dataclass(frozen=True)
class Scope:
    genome: str | None
    chromosomes: list[str]
    """Those that the user chose, if any."""
    organelles: list[str]
    spike_ins: list[str]
    guessed: list[str]
    """Chromosomes of unknown length."""
    include: str | None
    exclude: str | None
    excludes_nothing: bool
    unsequenced: int
    """Bases."""
    long_zeros: dict[str, int]
    """By coverage track: the bases of further zeros that count as missing."""
    gaps: dict[str, str]
    """By signal: zero or missing."""

    def notes(self) -> list[str]:
        notes = []
        if self.excludes_nothing:
            notes.append(f"{self.exclude} has no row on the chromosomes in use, so it excludes nothing.")
        if self.guessed:
            notes.append(f"Without a genome, chromosomes end where their data do: {listed(self.guessed, 3)}.")
        if self.organelles:
            notes.append(
                f"{listed(self.organelles)} left out: an organelle's many copies would outweigh the rest of the "
                "genome. To use it, name it in chromosomes."
            )
        if self.spike_ins:
            notes.append(
                f"{listed(self.spike_ins)} left out as a spike-in or a virus. To use it, name it in chromosomes."
            )
        if self.unsequenced:
            notes.append(
                f"{words.bases(self.unsequenced)} are left out as unsequenced DNA: runs of N, or long stretches in "
                "which no input shows anything. keep_long_zeros keeps them."
            )
        if self.long_zeros:
            amounts = listed([f"{words.bases(bases)} in {name}" for name, bases in self.long_zeros.items()])
            notes.append(
                f"Runs of zeros of 1 Mb or more count as unsequenced DNA, and are left out: {amounts}. "
                "keep_long_zeros keeps them."
            )
        return notes

    def methods(self) -> list[str]:
        sentences = [f"Positions are on {self.genome}."] if self.genome else []
        if self.chromosomes:
            sentences.append(f"The analysis was restricted to {listed(self.chromosomes, 30)}.")
        if self.include:
            sentences.append(f"Only bases in the regions of {self.include} were used.")
        left_out = [f"the regions of {self.exclude}"] if self.exclude else []
        if self.organelles:
            left_out.append(f"organellar DNA ({listed(self.organelles)})")
        if self.spike_ins:
            left_out.append(f"spike-in or viral DNA ({listed(self.spike_ins)})")
        if self.unsequenced:
            left_out.append(
                f"{words.bases(self.unsequenced)} of unsequenced DNA (runs of N, or stretches of 1 Mb or more in which "
                "no input showed anything)"
            )
        if self.long_zeros:
            left_out.append("runs of zero coverage of 1 Mb or more")
        if left_out:
            sentences.append(f"Excluded were {'; '.join(left_out)}.")
        for meaning in ("zero", "missing"):
            if names := [name for name, choice in self.gaps.items() if choice == meaning]:
                sentences.append(f"Bases without a row were taken as {meaning} in {listed(names, 8)}.")
        return sentences


def lay_out(params: AnalysisParams, inputs: Inputs, work: Work) -> tuple[Layout, Scope]:
    """The blocks to work on, and what they leave out."""
    fields = [named for _, mark, named in references(params) if mark.extends]
    tracks = list(dict.fromkeys(attribute for named in fields for attribute in inputs.many(named)))
    include, exclude = inputs.optional(params.include), inputs.optional(params.exclude)
    layout = Layout(tracks, params.chromosomes, include, exclude, organelles=False)
    if include and not include.spans.keys() & layout.sizes.keys():
        raise InputError(f"include: {include.name} has no row on {listed(layout.chroms)}, so nothing is left.")
    if not params.keep_long_zeros:
        # Given regions are the places to look at, so there is nothing to infer about the rest.
        witnesses = [] if getattr(params, "regions", None) else tracks
        layout = layout.with_masks(unsequenced=unsequenced.find(layout, witnesses, work.map))

    def long_zeros(track: Attribute) -> int:
        return sum(block.masked(block.long_zeros(track)).bases for block in layout.blocks)

    holes = (
        block.holes if block.mask is None else intervals.intersect(block.holes, block.mask) for block in layout.blocks
    )
    coverages = [track for track in tracks if track.is_of_reads]
    zeros = zip(coverages, work.map(long_zeros, coverages), strict=True)
    return layout, Scope(
        genome=layout.genome.name if layout.genome else None,
        chromosomes=layout.chroms if params.chromosomes else [],
        organelles=layout.organelles,
        spike_ins=layout.spike_ins,
        guessed=layout.guessed,
        include=include.name if include else None,
        exclude=exclude.name if exclude else None,
        excludes_nothing=exclude is not None and not exclude.spans.keys() & layout.sizes.keys(),
        unsequenced=sum(track.bases for track in holes),
        long_zeros={track.name: bases for track, bases in zeros if bases},
        gaps={track.name: track.gaps for track in tracks if track.kind == "signal"},
    )
