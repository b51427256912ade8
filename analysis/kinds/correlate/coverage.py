"""What a track leaves out of an analysis, in words."""

from analysis import words
from analysis.context import Context
from attributes.attribute import Attribute
from attributes.errors import listed
from attributes.layout import Block


def coverage_notes(tracks: list[Attribute], context: Context, *, keep_long_zeros: bool) -> list[str]:
    notes = []
    for gaps, meaning in (("zero", "count as zero"), ("missing", "are missing, and left out")):
        if names := [track.name for track in tracks if track.gaps == gaps]:
            notes.append(f"Gaps in {listed(names, 8)} {meaning}.")
    used = [chrom for chrom in context.layout.chroms if any(chrom in track.spans for track in tracks)]
    for track in tracks:
        if absent := [chrom for chrom in used if chrom not in track.spans]:
            notes.append(f"{track.name} has no row on {listed(absent)}: left out wherever it is used.")
        if not keep_long_zeros and (bases := unsequenced_bases(track, context)):
            notes.append(
                f"{track.name} has {words.bases(bases)} in runs of zeros of 1 Mb or more. They count as unsequenced "
                "DNA and are left out; keep_long_zeros keeps them."
            )
    return notes


def unsequenced_bases(track: Attribute, context: Context) -> int:
    def on_block(block: Block) -> int:
        filled = block.filled(track)
        return filled.take(block.unsequenced(track, filled)).bases

    return sum(context.map(on_block, context.layout.blocks)) if track.nature == "coverage" else 0
