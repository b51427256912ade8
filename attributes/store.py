"""The array store: an attribute as an immutable folder of memory-mapped arrays."""

import json
from dataclasses import fields
from pathlib import Path

import polars as pl

from attributes import mapped
from attributes.attribute import Attribute
from attributes.destinations import new_folder, write_marker
from attributes.errors import InputError
from attributes.genome import BUILT_IN, Genome, built_in
from attributes.track import Track

FORMAT_VERSION = 1
FACTS = "attribute.json"
FILES = ("starts.npy", "ends.npy", "values.npy", "dna.npy", "table.parquet")
APART = ("track", "genome", "table", "dna")


def save(attribute: Attribute, folder: Path) -> None:
    with new_folder(folder, FACTS) as draft:
        write(attribute, draft)


def write(attribute: Attribute, folder: Path) -> None:
    """Fill an empty folder."""
    for name, array in [*attribute.track._asdict().items(), ("dna", attribute.dna)]:
        if array is not None:
            mapped.save(array, folder / f"{name}.npy")
    if attribute.table is not None:
        attribute.table.sink_parquet(folder / "table.parquet")
    facts = {field.name: getattr(attribute, field.name) for field in fields(attribute) if field.name not in APART}
    write_marker(folder, FACTS, {"format_version": FORMAT_VERSION, "genome": genome_facts(attribute.genome)} | facts)


def genome_facts(genome: Genome | None) -> dict | None:
    if genome is None:
        return None
    ours = genome.name in BUILT_IN and genome is built_in(genome.name)
    return {"name": genome.name, "sizes": None if ours else genome.sizes}


def genome_from(facts: dict | None) -> Genome | None:
    if facts is None:
        return None
    return Genome(facts["name"], facts["sizes"]) if facts["sizes"] else built_in(facts["name"])


def load(folder: Path) -> Attribute:
    try:
        facts = json.loads((folder / FACTS).read_text("utf-8"))
        if facts["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder.name} was written by a newer version of EpiGRAPH. Upgrade to open it.")
        track = Track(*(mapped.load(folder / f"{name}.npy") for name in Track._fields))
        dna = mapped.load(folder / "dna.npy") if facts["kind"] == "sequence" else None
    except (FileNotFoundError, ValueError, KeyError, EOFError):
        raise InputError(
            f"{folder.resolve().name} is not a whole folder written by `epigraph import`. Import it again."
        ) from None
    plain = {name: facts[name] for name in {field.name for field in fields(Attribute)} & facts.keys() - {*APART}}
    plain = {name: tuple(value) if isinstance(value, list) else value for name, value in plain.items()}
    plain["spans"] = {chrom: tuple(span) for chrom, span in facts["spans"].items()}
    table = pl.scan_parquet(folder / "table.parquet", glob=False) if "table.parquet" in facts["written"] else None
    return Attribute(track=track, genome=genome_from(facts["genome"]), table=table, dna=dna, **plain)


def is_mapped(attribute: Attribute) -> bool:
    return mapped.mapping_of(attribute.track.starts) is not None


def drop_pages(attribute: Attribute) -> None:
    """Give back the memory of a loaded attribute's rows. They are read from its files again when they are next used."""
    for array in (*attribute.track, attribute.dna):
        mapped.drop_pages(array)
