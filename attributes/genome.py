"""Assemblies: chromosome names, their other spellings, their lengths and their bands."""

import gzip
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path

from attributes import limits
from attributes.errors import InputError, shown
from attributes.sorting import by_numbers

DIGITS = re.compile(r"\d+")
BUILT_IN = ("hg18", "hg19", "hg38", "T2T", "mm9", "mm10", "mm39", "dm6", "ce11", "sacCer3", "danRer11")
OTHER_NAMES = {"grch37": "hg19", "grch38": "hg38", "hs1": "T2T", "chm13": "T2T", "grcm38": "mm10", "grcm39": "mm39"}

ORGANELLE = re.compile(r"mt(dna)?|mito.*|m_.*|dmel_mito.*|pt|cp|pltd|plastid|chloro.*|nc_(012920|001807|005089)(\.\d)?")
CHROMOSOME = re.compile(r"(chr)?(\d+[LR]?|[IVX]+|[WYZ])", re.I)
SPIKE_IN = re.compile(
    r"(.*[^a-z])?(e[-_.]?coli|lambda|phage|puc19|phix|spike|u00096|nc_(000913|001416|001422)|j02459|l09137|m77789).*"
    r"|ercc-\d+|{0}[-_].+|.+[-_]{0}".format("(dm[36]?|dmel|drosophila|fly|saccer3|yeast|pombe)")
)
TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "mean", "average", "median"}
"""What a spreadsheet's last row may have in the place of a chromosome."""
Band = tuple[str, int, int, str, str]


@dataclass(frozen=True)
class Genome:
    name: str
    sizes: dict[str, int]
    aliases: dict[str, str] = field(default_factory=dict)
    bands: tuple[Band, ...] = ()

    @cached_property
    def spellings(self) -> dict[str, str]:
        return {spelling(other): name for other, name in [*self.aliases.items(), *((n, n) for n in self.sizes)]}

    def resolve(self, names: Iterable[str]) -> dict[str, str]:
        """Map a file's names to ours, leaving out those that we lack.

        Two spellings of one chromosome in one file may be two organisms (a spike-in), so only one is kept: the exact
        name, or else the first in alphabetical order.
        """
        owners: dict[str, str] = {}
        for name in sorted(names, key=lambda name: (name not in self.sizes, name)):
            if ours := name if name in self.sizes else self.spellings.get(spelling(name)):
                owners.setdefault(ours, name)
        return {name: ours for ours, name in owners.items()}


def spelling(name: str) -> str:
    """What `chr1`, `Chr1` and `1` have in common."""
    return name.lower().removeprefix("chr")


def go_by_letters(chroms: Iterable[str]) -> bool:
    """A chrL alone does not show it: bisulfite pipelines call lambda so."""
    return not {"b", "k"}.isdisjoint(map(spelling, chroms))


def organelles_among(chroms: list[str], others: Iterable[str] = ()) -> list[str]:
    """The mitochondrial and plastid sequences. Where chromosomes go by letters, as in Candida, M and C are nuclear."""
    known = set(map(spelling, [*chroms, *others]))
    letters = {letter for letter, before in ("ml", "cb") if before not in known or not go_by_letters(known)}
    return [chrom for chrom in chroms if spelling(chrom) in letters or ORGANELLE.fullmatch(spelling(chrom))]


def spike_ins_among(lengths: dict[str, int], rows_on: Callable[[str], int]) -> list[str]:
    """The sequences that are named as spike-ins usually are, unless they have most of the bases or of the rows."""
    letter = None if go_by_letters(lengths) else "l"
    found = [chrom for chrom in lengths if spelling(chrom) == letter or SPIKE_IN.fullmatch(spelling(chrom))]
    if not found:
        return []
    is_minor = all(2 * sum(map(size, found)) < sum(map(size, lengths)) for size in (lengths.__getitem__, rows_on))
    return found if is_minor else []


def is_mitochondrial(name: str) -> bool:
    """Pipelines disagree about this sequence, and so about its length, within one assembly."""
    return spelling(name) in ("m", "mt")


@lru_cache(2**17)
def natural_order(name: str) -> tuple:
    """Sort chr2 before chr10, the sex chromosomes after those, and scaffolds last."""
    bare = spelling(name)
    group = 0 if bare[:1].isdigit() and "_" not in bare else {"x": 1, "y": 2, "m": 3, "mt": 3}.get(bare, 4)
    return group, by_numbers(bare, DIGITS), name


def built_in(name: str) -> Genome | None:
    known = {assembly.lower(): assembly for assembly in BUILT_IN} | OTHER_NAMES
    return assembly_named(known[name.lower()]) if name.lower() in known else None


def is_built_in(genome: Genome) -> bool:
    return genome.name in BUILT_IN and genome == assembly_named(genome.name)


@cache
def assembly_named(name: str) -> Genome:
    facts = json.loads(gzip.decompress((Path(__file__).parent / "assemblies" / f"{name}.json.gz").read_bytes()))
    sizes = {chrom: size for chrom, size, _ in facts["sequences"]}
    aliases = {other: chrom for chrom, _, others in facts["sequences"] for other in others}
    return Genome(name, sizes, aliases, tuple(map(tuple, facts["bands"])))


@cache
def built_in_lengths() -> frozenset[tuple[str, int]]:
    genomes = filter(None, map(built_in, BUILT_IN))
    return frozenset((spelling(chrom), size) for genome in genomes for chrom, size in genome.sizes.items())


def read_sizes(path: Path, name: str) -> Genome:
    """Read a chromosome-sizes file or a FASTA index: a name and a length on each line."""
    from attributes.formats.text import lines_of

    sizes: dict[str, int] = {}
    for number, line in lines_of(path, name):
        cells = re.split(r"[\s,;]+", line.replace('"', "").strip(" \t,;"))
        if cells == [""] or line.startswith("#") or (not sizes and not any(cell.isdigit() for cell in cells)):
            continue
        if not re.fullmatch(r"[1-9][0-9]{0,11}", "".join(cells[1:2])) or len(cells) not in (2, 3, 5, 6):
            raise InputError(f"{name}, line {number}: expected a chromosome and its length, not {shown(line)}.")
        is_grouped = "," in line or re.search(r"\d[^\S\t]\d{3}\s*$", line)
        if any(len(cell) == 3 and cell.isdigit() for cell in cells[2:3]) and len(cells[1]) <= 3 and is_grouped:
            raise InputError(f"{name}, line {number}: write the length without separators, not as {shown(line)}.")
        if cells[0].lower().rstrip(":") in TOTALS:
            if int(cells[1]) == sum(sizes.values()):
                continue
            raise InputError(f"{name}, line {number}: {shown(cells[0])} is not a chromosome. Remove the row.")
        if sizes.setdefault(cells[0], int(cells[1])) != int(cells[1]):
            raise InputError(f"{name}, line {number}: {cells[0]} has two lengths. Keep one.")
        if len(sizes) > limits.SEQUENCES:
            raise InputError(f"{name} has more than {limits.SEQUENCES:,} sequences. Leave out the smallest.")
    if not sizes:
        raise InputError(f"{name} names no chromosome. A sizes file has a name and a length on each line.")
    return Genome(name, sizes)


def load_genome(reference: str) -> Genome:
    """A built-in assembly by name, or else a sizes file by path."""
    if genome := built_in(reference):
        return genome
    if not Path(reference).is_file():
        raise InputError(f"The genome {shown(reference)} is neither a sizes file nor one of {', '.join(BUILT_IN)}.")
    return read_sizes(Path(reference), Path(reference).name)
