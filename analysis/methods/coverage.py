"""What a track leaves out of an analysis, in words."""

from analysis.engine.work import Work
from attributes.attribute import Attribute
from attributes.errors import listed


def coverage_notes(tracks: list[Attribute], work: Work) -> list[str]:
    notes = []
    for gaps, meaning in (("zero", "count as zero"), ("missing", "are missing, and left out")):
        if names := [track.name for track in tracks if track.gaps == gaps]:
            notes.append(f"Gaps in {listed(names, 8)} {meaning}.")
    used = [chrom for chrom in work.layout.chroms if any(chrom in track.spans for track in tracks)]
    for track in tracks:
        if absent := [chrom for chrom in used if chrom not in track.spans]:
            notes.append(f"{track.name} has no row on {listed(absent)}: left out wherever it is used.")
    return notes
