"""The array store: an attribute as an immutable folder of memory-mapped arrays."""

import json
import mmap
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.genome import BUILT_IN, Genome, built_in
from attributes.track import Track

FORMAT_VERSION = 1
FACTS = "attribute.json"
APART = ("track", "genome", "table", "dna")


def file_name(text: str) -> str:
    """Users' text as part of a file's name."""
    return re.sub(r"[^\w.+-]+", "_", text, flags=re.ASCII).lstrip("._-+")[:120] or "unnamed"


@contextmanager
def new_folder(folder: Path, marker: str) -> Iterator[Path]:
    """Fill a temporary folder, which becomes `folder` only if all went well.

    An earlier output, known by the file `marker`, is replaced file by file. Nothing else is ever deleted.
    """
    folder = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a folder for the output.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder if folder.exists() else folder.parent)) / "new"
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    try:
        draft.mkdir()
        yield draft
        if not folder.exists():
            draft.rename(folder)
            return
        earlier = (
            json.loads((folder / marker).read_text("utf-8")).get("written", []) if (folder / marker).exists() else []
        )
        if foreign := [
            path.name for path in draft.iterdir() if (folder / path.name).exists() and path.name not in earlier
        ]:
            raise InputError(
                f"{folder} already holds a {foreign[0]} that is not from an earlier run. Choose another folder."
            )
        for path in folder.iterdir():
            if path.name in earlier:
                path.rename(draft.parent / f"old-{path.name}")
        for path in sorted(draft.iterdir(), key=lambda path: path.name == marker):
            path.rename(folder / path.name)
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)


def write_marker(folder: Path, marker: str, facts: dict) -> None:
    written = sorted({marker, *os.listdir(folder)})  # noqa: PTH208
    (folder / marker).write_text(json.dumps(facts | {"written": written}, indent=1, allow_nan=False), "utf-8")


def save(attribute: Attribute, folder: Path) -> None:
    with new_folder(folder, FACTS) as draft:
        for name, array in [*attribute.track._asdict().items(), ("dna", attribute.dna)]:
            if array is not None:
                save_array(array, draft / f"{name}.npy")
        if attribute.table is not None:
            attribute.table.sink_parquet(draft / "table.parquet")
        facts = {field.name: getattr(attribute, field.name) for field in fields(attribute) if field.name not in APART}
        write_marker(draft, FACTS, {"format_version": FORMAT_VERSION, "genome": genome_facts(attribute.genome)} | facts)


def save_array(array: np.ndarray, path: Path) -> None:
    """`np.save` would pass over an error in its last write, and so leave a short file on a full disk."""
    array = np.ascontiguousarray(array)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.data)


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
    def array(name: str) -> np.ndarray:
        # Copy-on-write, because numba compiles every kernel a second time for read-only arrays.
        return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c", allow_pickle=False))

    try:
        facts = json.loads((folder / FACTS).read_text("utf-8"))
        if facts["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder.name} was written by a newer version of EpiGRAPH. Upgrade to open it.")
        track = Track(*map(array, Track._fields))
        dna = array("dna") if facts["kind"] == "sequence" else None
    except (OSError, ValueError, KeyError, EOFError):
        raise InputError(
            f"{folder.resolve().name} is not a whole folder written by `epigraph import`. Import it again."
        ) from None
    plain = {field.name: facts[field.name] for field in fields(Attribute) if field.name not in APART}
    plain = {name: tuple(value) if isinstance(value, list) else value for name, value in plain.items()}
    plain["spans"] = {chrom: tuple(span) for chrom, span in facts["spans"].items()}
    table = pl.scan_parquet(folder / "table.parquet", glob=False) if "table.parquet" in facts["written"] else None
    return Attribute(track=track, genome=genome_from(facts["genome"]), table=table, dna=dna, **plain)


def mapping_of(array: object) -> mmap.mmap | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, mmap.mmap) else None


def is_mapped(attribute: Attribute) -> bool:
    return mapping_of(attribute.track.starts) is not None


def drop_pages(attribute: Attribute) -> None:
    """Give back the memory of a loaded attribute's rows. They are read from its files again when they are next used."""
    for mapping in filter(None, map(mapping_of, (*attribute.track, attribute.dna))):
        mapping.madvise(mmap.MADV_DONTNEED)
