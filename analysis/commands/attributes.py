"""The commands that read, store, convert and combine attributes."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from analysis.commands import AddCommand
from analysis.engine.params import COUNTS, Bases
from attributes.destinations import drafting, file_name, new_file, new_folder, write_marker
from attributes.genome import Genome, load_genome
from attributes.options import path_in, split_reference

ATTRIBUTE = "A file or an imported folder, as PATH or PATH::key=value,key=value."
SEVERAL = "attributes.json"
"""Marks a folder with one subfolder for each attribute of a file."""
OUT = "A bedGraph file, a gzipped one if it ends in .gz, or a bigWig if it ends in .bw."


def length(text: str) -> int:
    return TypeAdapter(Bases).validate_python(text)


def add_commands(add: AddCommand) -> None:
    inspecting = add("inspect", "Print how a file is read, as JSON.")
    importing = add("import", "Store a file, or a table or query of a database, for fast reuse.")
    extracting = add("extract", "Write a track's values, or its means over bins or regions.")
    computing = add("compute", "Derive a track from others by a formula.")
    for parser in (inspecting, extracting):
        parser.add_argument("attribute", metavar="A", help=ATTRIBUTE)
    importing.add_argument(
        "attribute",
        metavar="A",
        help=f"{ATTRIBUTE} With --table or --query, PATH is an SQLite file or a postgresql:// URL.",
    )
    importing.add_argument(
        "--out", type=Path, metavar="DIR", help="The folder to store it in; one subfolder each for several tracks."
    )
    importing.add_argument("--table", help="The database table to read.")
    importing.add_argument("--query", metavar="SQL", help="The query to read. It runs read-only.")
    importing.set_defaults(run=store)
    over = extracting.add_mutually_exclusive_group()
    over.add_argument("--bin-size", type=length, metavar="N", help="One mean per bin that has data.")
    over.add_argument("--regions", metavar="R", help="One mean per region that has data.")
    extracting.add_argument("--counts", action="store_true", help=COUNTS)
    extracting.add_argument("--out", type=Path, metavar="FILE", help=f"{OUT} Default: standard output.")
    extracting.set_defaults(run=extract)
    computing.add_argument(
        "--formula", required=True, help="Such as 'log2(chip + 1) - log2(input + 1)', with the tracks' names."
    )
    computing.add_argument(
        "--tracks", required=True, nargs="+", action="extend", metavar="A", help="The tracks that the formula names."
    )
    computing.add_argument(
        "--bin-size", type=length, metavar="N", help="Evaluate on means in bins. DNA and distance() need it."
    )
    computing.add_argument("--out", type=Path, metavar="FILE", help=f"{OUT} Default: standard output.")
    computing.set_defaults(run=compute)
    inspecting.set_defaults(run=inspect)
    proposing = add("samples", "Print a sample sheet to check and complete, proposed from files' names.")
    proposing.add_argument("files", nargs="+", metavar="FILE", help="As seen from the folder where the sheet will lie.")
    proposing.set_defaults(run=propose_sheet)
    for parser in (inspecting, importing, extracting, computing):
        parser.add_argument("--genome", help="An assembly's name or a chromosome-sizes file.")


def genome_of(arguments: Namespace) -> Genome | None:
    return load_genome(arguments.genome) if arguments.genome else None


def inspect(arguments: Namespace) -> None:
    from analysis.engine.sources import Paths

    found = [
        attribute.describe()
        for attribute in Paths(checksums=False).attributes(arguments.attribute, genome_of(arguments))
    ]
    print(json.dumps(found if len(found) > 1 else found[0], indent=1))


@contextmanager
def file_to_import(arguments: Namespace) -> Iterator[Path]:
    """The file that the arguments name, or a temporary copy of their table or query."""
    from attributes.formats.database import dump

    path, _ = split_reference(arguments.attribute)
    if not (arguments.table or arguments.query or "://" in path):
        yield Path(path)
        return
    with drafting() as folder:
        copy = folder / f"{file_name(arguments.table or 'query')}.csv"
        dump(path, arguments.table, arguments.query, copy)
        yield copy


def inputs_of(arguments: Namespace, *references: str | None) -> list[Path]:
    return [Path(path_in(reference)) for reference in (arguments.genome, *references) if reference]


def store(arguments: Namespace) -> None:
    from attributes import store
    from attributes.read import read

    inputs = inputs_of(arguments, arguments.attribute.removeprefix("sqlite:///"))
    with new_folder(arguments.out, store.FACTS, SEVERAL, names=store.FILES, inputs=inputs) as draft:
        with file_to_import(arguments) as path:
            found = read(path, split_reference(arguments.attribute)[1], genome_of(arguments))
        if len(found) == 1:
            store.write(found[0], draft)
            return
        for number, attribute in enumerate(found, 1):
            name = file_name(attribute.name)
            store.save(attribute, draft / (f"{name}_{number}" if (draft / name).exists() else name))
        write_marker(draft, SEVERAL, {})


@contextmanager
def output_of(arguments: Namespace, *references: str | None) -> Iterator[Path | None]:
    from attributes.extract import require_replaceable

    if not arguments.out:
        yield None
        return
    with new_file(arguments.out, inputs_of(arguments, *references)) as draft:
        require_replaceable(arguments.out)
        yield draft


def extract(arguments: Namespace) -> None:
    from analysis.engine.sources import Paths
    from attributes.attribute import Attribute
    from attributes.extract import extract

    def prepare() -> Attribute | None:
        if arguments.bin_size or arguments.regions:
            from attributes.kernels import warm_up

            warm_up()
        return Paths(checksums=False).attribute(arguments.regions, genome) if arguments.regions else None

    genome = genome_of(arguments)
    with output_of(arguments, arguments.attribute, arguments.regions) as out, ThreadPoolExecutor(1) as pool:
        regions = pool.submit(prepare)
        extract(
            Paths(checksums=False).attribute(arguments.attribute, genome),
            out,
            arguments.bin_size,
            regions.result(),
            arguments.counts,
        )


def compute(arguments: Namespace) -> None:
    from analysis.engine.sources import Paths
    from attributes import derive
    from attributes.extract import extract

    genome = genome_of(arguments)
    with output_of(arguments, *arguments.tracks) as out:
        tracks = [
            attribute
            for reference in arguments.tracks
            for attribute in Paths(checksums=False).attributes(reference, genome)
        ]
        extract(derive.compute(arguments.formula, tracks, "The result", genome, arguments.bin_size), out)


def propose_sheet(arguments: Namespace) -> None:
    import polars as pl

    from analysis.text.tables import tsv_parts
    from attributes.read import stem_of
    from attributes.sample_names import proposed
    from attributes.sample_sheet import USUAL_FIELDS

    stems = [stem_of(Path(file).name) for file in arguments.files]
    rows = zip(stems, arguments.files, proposed(stems), strict=True)
    sheet = [{"sample": stem, "file": file} | fields for stem, file, fields in rows]
    columns = dict.fromkeys(("sample", "file", *USUAL_FIELDS), pl.String)
    sys.stdout.buffer.writelines(tsv_parts(pl.LazyFrame(sheet, columns)))
