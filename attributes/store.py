"""The array store: an attribute as an immutable folder of memory-mapped arrays."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import polars as pl

from attributes import mapped
from attributes.attribute import Attribute
from attributes.counts import Fragments, SiteReads
from attributes.destinations import new_folder, write_marker
from attributes.errors import InputError
from attributes.genome import Genome, built_in, is_built_in
from attributes.meaning import CHOSEN, PEAKS, UNKNOWN, Meaning, by_values
from attributes.track import Track

FORMAT_VERSION = 2
FACTS = "attribute.json"
READ_ARRAYS = [f"fragment_{name}" for name in Fragments.ARRAYS]
FILES = ("table.parquet", *(f"{name}.npy" for name in (*Track._fields, "dna", *SiteReads._fields, *READ_ARRAYS)))
APART = ("track", "genome", "table", "dna", "meaning", "site_reads", "fragments")


def arrays_of(attribute: Attribute) -> dict[str, np.ndarray]:
    """By the names of their files."""
    arrays = attribute.track._asdict()
    if attribute.dna is not None:
        arrays["dna"] = attribute.dna
    if attribute.site_reads:
        arrays |= attribute.site_reads._asdict()
    if attribute.fragments:
        arrays |= {f"fragment_{name}": getattr(attribute.fragments, name) for name in Fragments.ARRAYS}
    return arrays


def save(attribute: Attribute, folder: Path) -> None:
    with new_folder(folder, FACTS) as draft:
        write(attribute, draft)


def write(attribute: Attribute, folder: Path) -> None:
    """Fill an empty folder."""
    arrays = arrays_of(attribute)
    with ThreadPoolExecutor(len(Track._fields)) as pool:
        list(pool.map(mapped.save, arrays.values(), [folder / f"{name}.npy" for name in arrays]))
    if attribute.table is not None:
        attribute.table.sink_parquet(folder / "table.parquet")
    facts = {field.name: getattr(attribute, field.name) for field in fields(attribute) if field.name not in APART}
    library = attribute.fragments and {"origins": attribute.fragments.origins, "size": attribute.fragments.library_size}
    facts |= {"meaning": asdict(attribute.meaning), "library": library}
    write_marker(folder, FACTS, {"format_version": FORMAT_VERSION, "genome": genome_facts(attribute.genome)} | facts)


def genome_facts(genome: Genome | None) -> dict | None:
    if genome is None:
        return None
    return {"name": genome.name, "sizes": None if is_built_in(genome) else genome.sizes}


def genome_from(facts: dict | None) -> Genome | None:
    if facts is None:
        return None
    return Genome(facts["name"], facts["sizes"]) if facts["sizes"] else built_in(facts["name"])


def load(folder: Path) -> Attribute:
    try:
        facts = json.loads((folder / FACTS).read_bytes())
        if facts["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder.name} was written by a newer version of EpiGRAPH. Upgrade to open it.")
        arrays = {
            name.removesuffix(".npy"): mapped.load(folder / name) for name in FILES[1:] if name in facts["written"]
        }
        track = Track(*(arrays[name] for name in Track._fields))
    except (FileNotFoundError, ValueError, KeyError, EOFError):
        raise InputError(
            f"{folder.resolve().name} is not a whole folder written by `epigraph import`. Import it again."
        ) from None
    if facts["format_version"] == 1:
        facts |= upgraded(facts, track)
    plain = {name: facts[name] for name in {field.name for field in fields(Attribute)} & facts.keys() - {*APART}}
    plain = {name: tuple(value) if isinstance(value, list) else value for name, value in plain.items()}
    plain["spans"] = {chrom: tuple(span) for chrom, span in facts["spans"].items()}
    if "table.parquet" in facts["written"]:
        plain["table"] = pl.scan_parquet(folder / "table.parquet", glob=False, credential_provider=None)
    if "total" in arrays:
        plain["site_reads"] = SiteReads(arrays["methylated"], arrays["total"])
    if library := facts["library"]:
        starts, ends, gap_starts, gap_ends = (arrays[name] for name in READ_ARRAYS)
        plain["fragments"] = Fragments(starts, ends, gap_starts, gap_ends, library["origins"], library["size"])
    genome, meaning = genome_from(facts["genome"]), Meaning(**facts["meaning"])
    return Attribute(track=track, genome=genome, dna=arrays.get("dna"), meaning=meaning, **plain)


def upgraded(facts: dict, track: Track) -> dict:
    """What version 1 lacks. It had a `nature` in place of the type, and the reason for its gaps among its notes."""
    nature, is_signal = facts["nature"], facts["kind"] == "signal"
    meaning = UNKNOWN
    if nature == "methylation":
        meaning = Meaning("methylation", "percent", "the format says so")
    elif nature == "peaks":
        meaning = PEAKS
    elif facts["format"] == "bam":
        meaning = Meaning("coverage", "reads per base", "the file holds reads")
    elif is_signal and (nature == "coverage" or facts["format"] != "derived"):
        meaning = by_values(track, zero_gaps=facts["gaps"] == "zero", is_table=facts["format"] == "table")
    about_gaps = [note for note in facts["notes"] if note.startswith("Gaps are")]
    return {
        "meaning": asdict(meaning),
        "peaks": nature == "peaks" and is_signal,
        "library": None,
        "remarks": [note for note in facts["notes"] if note not in about_gaps],
        "gaps_reason": (about_gaps[-1].partition(": ")[2].rstrip(".") or CHOSEN) if about_gaps else "",
    }


def is_mapped(attribute: Attribute) -> bool:
    return mapped.mapping_of(attribute.track.starts) is not None


def drop_pages(attribute: Attribute) -> None:
    """Give back the memory of a loaded attribute's rows. They are read from its files again when they are next used."""
    for array in arrays_of(attribute).values():
        mapped.drop_pages(array)
