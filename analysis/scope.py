"""What part of the genome an analysis used, in the notes and in the methods paragraph."""

from dataclasses import dataclass

from analysis import words
from attributes.errors import listed


@dataclass(frozen=True)
class Scope:
    genome: str | None
    chromosomes: list[str]
    """Those that the user chose, if any."""
    organelles: list[str]
    include: str | None
    exclude: str | None
    unsequenced: int
    """Bases."""
    long_zeros: dict[str, int]
    """By coverage track: the bases of further zeros that count as missing."""
    gaps: dict[str, str]
    """By signal: zero or missing."""

    def notes(self) -> list[str]:
        notes = []
        if self.organelles:
            notes.append(
                f"{listed(self.organelles)} left out: an organelle's many copies would outweigh the rest of the "
                "genome. To use it, name it in chromosomes."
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
