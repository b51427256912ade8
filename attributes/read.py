"""Open a file or a stored folder as attributes. The format is recognised from the content."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from attributes import limits, store
from attributes.attribute import Attribute
from attributes.build import Parsed, build
from attributes.errors import InputError, listed
from attributes.features import select_feature
from attributes.formats import bam, bed, bigbed, bigwig, chromhmm, dna, gff, methylation, table, wig
from attributes.formats.cells import is_numeric
from attributes.formats.plan import Plan, read_sheet
from attributes.formats.sheet import LOCUS, Sheet, find_sheet, is_bed, names_columns
from attributes.formats.text import CHUNK, GZIP, Chunk, check_size, chunks_of, tracks_of, unpacked
from attributes.genome import Genome
from attributes.options import ReadOptions
from attributes.placement import on_genome

ENDINGS = re.compile(
    r"(\.(b?gz|gzip|bed|bedgraph|bdg|bg|bw|bigwig|bb|bigbed|wig|(narrow|broad|gapped)peak|xlsx?|ods|[ct]sv|txt|tab|cov"
    r"|gff3?|gtf|fa|fasta|fna|2bit|bam|bedmethyl))+$",
    re.I,
)
WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
OTHER_PACKINGS = (b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!")


def read(path: Path, options: ReadOptions, genome: Genome | None = None, source: str | None = None) -> list[Attribute]:
    """All the attributes that the options select. `source` is the file's name as the user knows it."""
    source = source or path.name
    if path.is_dir():
        return [reopened(path, options, genome)]
    try:
        with ThreadPoolExecutor(1) as pool:
            checksum = pool.submit(sha256, path)
            found = read_file(path, source, options, genome)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    return [finished(replace(attribute, checksum=checksum.result()), options) for attribute in found]


def glance(path: Path, options: ReadOptions) -> tuple[str, str | None]:
    """A file's name as an attribute and its sample, as far as its first lines tell them."""
    if path.is_dir():
        attribute = store.load(path)
        return options.name or attribute.name, options.sample or attribute.sample
    with unpacked(path, path.name) as raw:
        head = raw.read(2**12).decode("utf-8-sig", "replace")
    return options.name or stem_of(path.name), options.sample or (head.split()[0] if chromhmm.recognise(head) else None)


def stem_of(source: str) -> str:
    return ENDINGS.sub("", source) or source


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def reopened(folder: Path, options: ReadOptions, genome: Genome | None) -> Attribute:
    if fixed := sorted(options.model_fields_set - {"name", "gaps", "average", "measure", "sample"}):
        raise InputError(f"{folder} is imported already, so {listed(fixed)} cannot change. Import the file again.")
    attribute = store.load(folder)
    if options.gaps and options.gaps != attribute.gaps:
        notes = [note for note in attribute.notes if not note.startswith("Gaps are")]
        attribute = replace(attribute, gaps=options.gaps, notes=(*notes, f"Gaps are {options.gaps}, as you chose."))
    attribute = replace(attribute, name=options.name or attribute.name)
    return finished(on_genome(attribute, genome) if genome else attribute, options)


def finished(attribute: Attribute, options: ReadOptions) -> Attribute:
    if options.measure and attribute.kind != "sequence":
        raise InputError(f"{attribute.name} is not DNA, so it has no measure. Remove that option.")
    if attribute.gaps == "zero" and attribute.kind in ("states", "sequence"):
        raise InputError(f"{attribute.name} holds {attribute.kind}, where a gap cannot be zero. Remove that option.")
    attribute = replace(
        attribute, measure=options.measure or attribute.measure, sample=options.sample or attribute.sample
    )
    if options.average and options.average > 1:
        from attributes.transforms import averaged

        return averaged(attribute, options.average)
    return attribute


def read_file(path: Path, source: str, options: ReadOptions, genome: Genome | None) -> list[Attribute]:
    if path.exists() and not path.is_file():
        raise InputError(f"{source} is a pipe or a device, which cannot be read twice. Save it as a file first.")
    with unpacked(path, source) as raw:
        head = raw.read(2**16)
        if head[:4] in (bigwig.MAGIC, bigbed.MAGIC, dna.TWO_BIT, *WORKBOOKS) and is_packed(path):
            # These formats are read out of order, so they need a plain copy.
            with tempfile.NamedTemporaryFile() as plain:
                plain.write(head)
                while chunk := raw.read(CHUNK):
                    check_size(plain.tell() + plain.write(chunk), source)
                plain.flush()
                return read_file(Path(plain.name), source, options, genome)
    stem = stem_of(source)
    if head.startswith(dna.TWO_BIT) or dna.recognise(head):
        return [read_dna(path, source, options.name or stem, head.startswith(dna.TWO_BIT), genome)]
    built = []
    for parsed in islice(parse(path, head, source, options), limits.ATTRIBUTES_PER_FILE + 1):
        if options.feature:
            take_feature(parsed, options.feature, source)
        built.append((parsed, build(parsed, source, genome, options.gaps)))
    if not 0 < len(built) <= limits.ATTRIBUTES_PER_FILE:
        problem = f"more than {limits.ATTRIBUTES_PER_FILE:,} tracks" if built else "no rows"
        raise InputError(
            f"{source} has {problem}{f' in track {options.track}' if options.track else ''}. Is it the right file?"
        )
    return [replace(attribute, name=name_of(parsed, stem, options, len(built))) for parsed, attribute in built]


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == GZIP


def name_of(parsed: Parsed, stem: str, options: ReadOptions, count: int) -> str:
    own = parsed.name and (count > 1 or options.track or parsed.format == "binary")
    part = " ".join(filter(None, [parsed.name if own else None, parsed.part]))
    if options.name:
        return f"{options.name} {part}" if count > 1 else options.name
    return part or stem


def parse(path: Path, head: bytes, source: str, options: ReadOptions) -> Iterator[Parsed]:
    if head.startswith(OTHER_PACKINGS):
        raise InputError(f"{source} is compressed with something other than gzip. Unpack it first.")
    if head.startswith(bigwig.MAGIC):
        if options.column or options.base:
            raise InputError(f"{source} is a bigWig, which has one 0-based measurement. Remove column and base.")
        stored = bigwig.BigWig(path, source)
        yield Parsed("bigwig", stored.batches(), "signal", header_sizes=stored.sizes)
    elif head.startswith(bigbed.MAGIC):
        regions = bigbed.BigBed(path, source)
        for parsed in parse_text(regions.text(), source, options):
            yield replace(parsed, format="bigbed", header_sizes=regions.sizes)
    elif head.startswith(bam.MAGIC):
        sizes = bam.header_sizes(path, source)
        for parsed in parse_text(bam.coverage_chunks(path, source), source, ReadOptions(format="bedgraph")):
            notes = ["Values are reads per base; duplicates and reads of any mapping quality count."]
            yield replace(parsed, format="bam", reading="reads", header_sizes=sizes, notes=notes)
    elif head.startswith(WORKBOOKS):
        yield from parse_text(table.workbook_chunks(path, source, options.sheet), source, options)
    elif options.format in ("bigwig", "bigbed", "bam", "fasta", "2bit"):
        raise InputError(f"{source} does not begin as a {options.format} file does. Leave the format to be recognised.")
    elif kind := options.format or chromhmm.recognise(head.decode("utf-8-sig", "replace")):
        chunks = chunks_of(path, source)
        by_line = kind in ("binary", "statebyline")
        yield from chromhmm.read(chunks, source, kind, options) if by_line else parse_text(chunks, source, options)
    else:
        yield from parse_text(chunks_of(path, source), source, options)


def parse_text(text: Iterator[Chunk], source: str, options: ReadOptions) -> Iterator[Parsed]:
    number = 0
    for header, chunks in tracks_of(gff.before_fasta(text)):
        first = next(chunks, None)
        if first is None:
            continue
        found: Iterator[Parsed]
        if options.format == "wig" or (options.format is None and wig.recognise(first.text[: 2**16])):
            found = iter([Parsed("wig", wig.batches(chain([first], chunks), source), "signal")])
        elif sheet := find_sheet(chain([first], chunks), source):
            found = read_sheet(sheet, plan_for(sheet, f"{source} {header}".lower(), options), options)
        else:
            continue
        number += 1
        named = re.search(r"""\bname=(?:"+([^"]+)"|'([^']+)'|(\S+))""", header)
        for parsed in found if options.track in (None, number) else ():
            if header or number > 1:
                parsed.name = next(filter(None, named.groups())) if named else f"track {number}"
            parsed.picked["track"] = number
            yield parsed


def plan_for(sheet: Sheet, hint: str, options: ReadOptions) -> Plan:
    kind: str | None = options.format or ("gff" if gff.recognise(sheet) else methylation.recognise(sheet))
    if kind == "gff":
        return gff.plan(sheet, options.feature)
    if kind in methylation.FORMATS:
        return methylation.plan(sheet, str(kind), hint, options)
    if options.min_coverage > 1:
        raise InputError(f"{sheet.source} has no read counts of a methylation format, so min_coverage cannot apply.")
    positional = is_numeric(sheet.column(1)) and is_numeric(sheet.column(2))
    titled = sheet.header and (names_columns(sheet.header) or not sheet.header[0])
    # Sequences cut out of a genome may be named like loci, but then two whole numbers follow and no header leads.
    if re.match(LOCUS, sheet.sample[0][0]) and (sheet.header or not is_bed(sheet.sample[0])):
        positional = False
    if kind in ("table", "macs") or (kind is None and (titled or not positional)):
        return table.plan(sheet, kind)
    plan = bed.plan(sheet, kind or bed.recognise(sheet, hint))
    if sheet.width <= max(2, plan.value or 0):
        raise InputError(f"{sheet.source} has only {sheet.width} columns, too few for {plan.format}. Check the format.")
    return plan


def take_feature(parsed: Parsed, feature: str, source: str) -> None:
    if parsed.reading == "states" or not (batches := list(parsed.batches)):
        raise InputError(f"{source} is not an annotation, so it has no feature. Remove that option.")
    rows = pl.concat(batch.with_columns(pl.col("chrom").cast(pl.String)) for batch in batches)
    rows = rows.with_columns(pl.col("start") - (parsed.base or 0))
    parsed.batches, parsed.base, parsed.reading = [select_feature(rows, feature, source)], 0, "regions"
    parsed.undecided = ()
    parsed.notes.append(f"Only the feature {feature} is read, as regions.")


def read_dna(path: Path, source: str, name: str, two_bit: bool, genome: Genome | None) -> Attribute:
    bases = bytearray()
    offsets: dict[str, int] = {}
    for chrom, codes in (dna.two_bit_pieces if two_bit else dna.fasta_pieces)(path, source):
        if chrom in offsets or chrom == "" or len(offsets) > limits.SEQUENCES:
            problem = (
                f"two sequences named {chrom}" if chrom in offsets else "too many sequences, or one without a name"
            )
            raise InputError(f"{source} has {problem}. Each sequence needs a name of its own.")
        if chrom:
            offsets[chrom] = len(bases)
        bases += codes
    if not bases:
        raise InputError(f"{source} has no bases. Is it the right file?")
    firsts = np.array(list(offsets.values()))
    frame = pl.DataFrame(
        {"chrom": list(offsets), "start": 0, "end": np.diff(firsts, append=len(bases)), "value": firsts}
    )
    attribute = build(Parsed("2bit" if two_bit else "fasta", [frame], "measured"), source, None)
    notes = ("Each sequence starts at its chromosome's first base. N, and bases past its end, are missing.",)
    attribute = replace(
        attribute,
        name=name,
        kind="sequence",
        dna=np.frombuffer(bases, np.uint8),
        measure="gc",
        nature="other",
        notes=notes,
    )
    return on_genome(attribute, genome) if genome else attribute
