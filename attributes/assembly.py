"""What is checked and said when a file's sequences meet a genome's."""

import re

from attributes import limits
from attributes.errors import InputError, listed, shown
from attributes.genome import Genome, is_built_in, is_mitochondrial, natural_order, spelling

Spans = dict[str, tuple[int, int]]
ALTERNATE = re.compile(r"_(hap\d+|alt|fix|patch)$", re.I)


def in_order(spans: Spans, genome: Genome | None) -> Spans:
    order = genome.sizes if genome else sorted(spans, key=natural_order)
    return {chrom: spans[chrom] for chrom in order if chrom in spans}


def require_sequence_name(name: str, source: str) -> None:
    if len(name) > limits.SEQUENCE_NAME or not name.isprintable():
        raise InputError(f"{source}: {shown(name)} cannot be a chromosome's name. Is the file damaged?")


def require_lengths(stated: dict[str, int], genome: Genome, source: str) -> None:
    """Refuse a header that gives a chromosome another length than the genome does."""
    require_same_lengths(source, stated, genome.name, genome.sizes, genome.resolve(stated))


def require_same_lengths(
    source: str, stated: dict[str, int], other: str, sizes: dict[str, int], names: dict[str, str]
) -> None:
    """`names` are what the `other` calls the chromosomes."""
    for chrom, theirs in names.items():
        if theirs in sizes and stated[chrom] != sizes[theirs] and not is_mitochondrial(chrom):
            raise InputError(
                f"{source} gives {chrom} {stated[chrom]:,} bases, but {other} gives it {sizes[theirs]:,}. Is this "
                "another assembly? Tracks of different assemblies cannot be combined."
            )


def beyond_the_end(chrom: str, start: int, genome: Genome) -> str:
    length = f"{chrom} ends at {genome.sizes[chrom]:,} in {genome.name}"
    return f"{length}, but a row starts at {start + 1:,}. Is this another assembly?"


def placement_notes(source: str, genome: Genome, chroms: list[str], names: dict[str, str], lost: str) -> list[str]:
    """`names` has the genome's name for those of `chroms` that it knows, and `lost` says what lay on the others."""
    unknown = [chrom for chrom in chroms if chrom not in names]
    if not names:
        raise InputError(
            f"{source}: none of its sequences ({listed(unknown)}) is in {genome.name}. Is this another assembly? "
            "Choose the right genome, a sizes file, or none."
        )
    reason = f"not in {genome.name}"
    if unknown and is_built_in(genome):
        reason = f"not among the {len(genome.sizes):,} sequences that are built in for {genome.name}"
        if any(map(ALTERNATE.search, unknown)):
            reason += ". To keep alternate haplotypes and patches, choose a sizes file that has them"
    notes = [f"Left out {lost} on {listed(unknown)}: {reason}."] if unknown else []
    if twins := [chrom for chrom in unknown if spelling(chrom) in genome.spellings]:
        notes.append(f"{listed(twins)}: a second spelling of a chromosome, which may be another organism's.")
    return notes
