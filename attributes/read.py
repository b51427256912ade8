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
from attributes.adjust import with_options
from attributes.attribute import Attribute
from attributes.build import Parsed, build
from attributes.errors import InputError, listed
from attributes.features import select_feature
from attributes.formats import (
    bam,
    bigbed,
    bigwig,
    chromhmm,
    dna,
    gff,
    known,
    parquet,
    read_rows,
    two_bit,
    wig,
    workbook,
)
from attributes.formats.plan import Plan, read_sheet
from attributes.formats.sheet import Sheet
from attributes.formats.sheet_finding import find_sheet
from attributes.formats.text import CHUNK, GZIP, Chunk, check_size, chunks_of, tracks_of, unpacked
from attributes.genome import Genome
from attributes.library import Library, build_library
from attributes.options import LIGHT, ReadOptions
from attributes.placement import on_genome
from attributes.rows import implied_base

ENDINGS = re.compile(
    r"(\.(b?gz|gzip|bed|bedgraph|bdg|bg|bw|bigwig|bb|bigbed|wig|(narrow|broad|gapped)peak|xlsx?|ods|[ct]sv|txt|tab|cov"
    r"|gff3?|gtf|fa|fasta|fna|2bit|bam|cram|sam|tagalign|bedpe|bedmethyl|parquet))+$",
    re.I,
)
RANDOM_ACCESS = (bigwig.MAGIC, bigbed.MAGIC, dna.TWO_BIT, bam.CRAM_MAGIC, parquet.MAGIC, *workbook.MAGIC)
"""How the files begin that are read out of order, and so only whole and unpacked."""


def read(
    path: Path, options: ReadOptions, genome: Genome | None = None, source: str | None = None, *, checksum: bool = True
) -> list[Attribute]:
    """All the attributes that the options select. `source` is the file's name as the user knows it."""
    source = source or path.name
    if path.is_dir():
        return [reopened(path, options, genome)]
    try:
        with ThreadPoolExecutor(1) as pool:
            digest = pool.submit(sha256, path) if checksum else None
            found = read_file(path, source, options, genome)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    return [
        with_options(replace(attribute, checksum=digest.result() if digest else ""), options) for attribute in found
    ]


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
    if fixed := sorted(options.model_fields_set - {*LIGHT}):
        raise InputError(f"{folder} is imported already, so {listed(fixed)} cannot change. Import the file again.")
    attribute = store.load(folder)
    attribute = replace(attribute, name=options.name or attribute.name)
    return with_options(on_genome(attribute, genome) if genome else attribute, options)


def read_file(path: Path, source: str, options: ReadOptions, genome: Genome | None) -> list[Attribute]:
    if path.exists() and not path.is_file():
        raise InputError(f"{source} is a pipe or a device, which cannot be read twice. Save it as a file first.")
    with unpacked(path, source) as raw:
        head = raw.read(2**16)
        if head.startswith(RANDOM_ACCESS) and is_packed(path):
            with tempfile.NamedTemporaryFile() as plain:
                plain.write(head)
                while chunk := raw.read(CHUNK):
                    check_size(plain.tell() + plain.write(chunk), source)
                plain.flush()
                return read_file(Path(plain.name), source, options, genome)
    stem = stem_of(source)
    if form := known.by_head(head, source, options):
        form.require_applicable(options, source)
    if options.sheet and not head.startswith(workbook.MAGIC):
        raise InputError(f"{source} is not a workbook, so the read option sheet does not apply. Remove it.")
    kind = form.name if form else None
    if kind in ("2bit", "fasta"):
        return [read_dna(path, source, options.name or stem, kind == "2bit", genome)]
    built = []
    for parsed in islice(parse(path, head, kind, source, options), limits.ATTRIBUTES_PER_FILE + 1):
        if isinstance(parsed, Library):
            built.append((Parsed(parsed.format, (), "signal"), build_library(parsed, source, genome, options)))
            continue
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
    is_titled = parsed.name and (count > 1 or options.track or parsed.format == "binary")
    part = " ".join(filter(None, [parsed.name if is_titled else None, parsed.part]))
    if options.name:
        return f"{options.name} {part}" if count > 1 else options.name
    return part or stem


def parse(path: Path, head: bytes, kind: str | None, source: str, options: ReadOptions) -> Iterator[Parsed | Library]:
    """`kind` is the format, if the file's first bytes have told it."""
    if kind == "bigwig":
        stored = bigwig.BigWig(path, source)
        yield Parsed(kind, stored.batches(), "signal", header_sizes=stored.sizes)
    elif kind == "bigbed":
        regions = bigbed.BigBed(path, source)
        for parsed in parse_text(regions.text(), source, options):
            parsed.format, parsed.header_sizes = kind, regions.sizes
            yield parsed
    elif kind in ("bam", "cram", "sam"):
        yield bam.read(path, source, kind, options)
    elif kind:
        yield from chromhmm.read(chunks_of(path, source), source, kind, options)
    elif head.startswith(parquet.MAGIC):
        frame = parquet.open_frame(path, source)
        for parsed in read_sheet(frame, plan_of(frame, parquet.format_of(frame, options), options), options):
            if options.track in (parsed.picked.setdefault("track", 1), None):
                yield parsed
    elif head.startswith(workbook.MAGIC):
        yield from parse_text(workbook.workbook_chunks(path, source, options.sheet), source, options)
    else:
        yield from parse_text(chunks_of(path, source), source, options)


def parse_text(text: Iterator[Chunk], source: str, options: ReadOptions) -> Iterator[Parsed | Library]:
    number = 0
    for header, chunks in tracks_of(gff.before_fasta(text)):
        if (first := next(chunks, None)) is None:
            continue
        found: Iterator[Parsed]
        if options.format == "wig" or (options.format is None and wig.recognise(first.text[: 2**16])):
            known.BY_NAME["wig"].require_applicable(options, source)
            found = iter([Parsed("wig", wig.batches(chain([first], chunks), source), "signal")])
        elif sheet := find_sheet(chain([first], chunks), source):
            sheet.hint = f"{source} {header}".lower()
            form = known.by_columns(sheet, options)
            form.require_applicable(options, source)
            if not form.plan:
                if number:
                    raise InputError(f"{source} holds reads beside other tracks. Save each as a file of its own.")
                number += 1
                yield read_rows.read(sheet, form.name, options)
                continue
            found = read_sheet(sheet, plan_of(sheet, form, options), options)
        else:
            continue
        number += 1
        named = re.search(r"""\bname=(?:"+([^"]+)"|'([^']+)'|(\S+))""", header)
        for parsed in found:
            if (header or number > 1) and not parsed.name:
                parsed.name = next(filter(None, named.groups())) if named else f"track {number}"
            if options.track in (parsed.picked.setdefault("track", number), None):
                yield parsed


def plan_of(sheet: Sheet, form: known.Known, options: ReadOptions) -> Plan:
    assert form.plan
    plan = form.plan(sheet, form.name, options)
    if not options.start_column:
        sheet.require_width(max(plan.end or 0, plan.value or 0) + 1, plan.format)
    return plan


def take_feature(parsed: Parsed, feature: str, source: str) -> None:
    if parsed.reading in ("states", "methylation") or not (batches := list(parsed.batches)):
        raise InputError(f"{source} is not an annotation, so it has no feature. Remove that option.")
    rows = pl.concat(batch.with_columns(pl.col("chrom").cast(pl.String)) for batch in batches)
    base = parsed.base
    if base is None:
        base = implied_base(rows["start"].to_numpy(), rows["end"].to_numpy(), parsed.notes)
    rows = rows.with_columns(pl.col("start") - base)
    parsed.batches, parsed.base, parsed.reading = [select_feature(rows, feature, source)], 0, "regions"
    parsed.undecided, parsed.meaning = (), None
    parsed.notes.append(f"Only the feature {feature} is read, as regions.")


def read_dna(path: Path, source: str, name: str, is_two_bit: bool, genome: Genome | None) -> Attribute:
    bases = bytearray()
    offsets: dict[str, int] = {}
    for chrom, codes in (two_bit.pieces if is_two_bit else dna.fasta_pieces)(path, source):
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
    attribute = build(Parsed("2bit" if is_two_bit else "fasta", [frame], "measured"), source, None)
    notes = ("Each sequence starts at its chromosome's first base. N, and bases past its end, are missing.",)
    attribute = replace(
        attribute,
        name=name,
        kind="sequence",
        dna=np.frombuffer(bases, np.uint8),
        measure="gc",
        gaps_reason="",
        remarks=notes,
    )
    return on_genome(attribute, genome) if genome else attribute
