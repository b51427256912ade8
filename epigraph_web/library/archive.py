"""Many tracks in one zip, which is sent while it is made. A table in it says what the files cannot."""

from collections.abc import Iterable, Iterator
from itertools import chain, count

import polars as pl
from django.contrib.auth.models import User

from analysis.engine.zips import contents, zipped
from analysis.text.tables import tsv_parts
from attributes.destinations import file_name
from attributes.export import bedgraph_parts
from attributes.options import FIELD
from epigraph_web.library.models import Entry

TABLE = "tracks.tsv"


def has_values(entry: Entry) -> bool:
    return entry.version is not None and entry.version.kind != "sequence" and not entry.version.undecided


def has_file(entry: Entry, user: User) -> bool:
    """Only for its owner: a file may hold more than the track that was shared."""
    return entry.owner_id == user.pk and entry.upload is not None and not entry.upload.origin


def of_values(entries: list[Entry]) -> Iterator[bytes]:
    names = unused_names(f"{file_name(entry.name)}.bedGraph" for entry in entries)
    files = ((name, bedgraph_parts(entry.opened())) for name, entry in zip(names, entries, strict=True))
    return zipped(chain([(TABLE, table_of(entries, names))], files))


def of_files(entries: list[Entry]) -> Iterator[bytes]:
    uploads = {entry.upload.id: entry.upload for entry in entries if entry.upload}
    names = dict(zip(uploads, unused_names(file_name(upload.name) for upload in uploads.values()), strict=True))
    table = table_of(entries, [names[entry.upload_id] for entry in entries if entry.upload_id])
    return zipped(chain([(TABLE, table)], ((names[key], contents(upload.path)) for key, upload in uploads.items())))


def unused_names(wanted: Iterable[str]) -> list[str]:
    """A second file of a name goes into the folder 2, and so on. Some disks ignore case."""
    taken = {TABLE: TABLE}
    for name in wanted:
        paths = chain([name], (f"{number}/{name}" for number in count(2)))
        path = next(path for path in paths if path.casefold() not in taken)
        taken[path.casefold()] = path
    return list(taken.values())[1:]


def table_of(entries: list[Entry], files: list[str]) -> Iterable[bytes]:
    rows = []
    for entry, file in zip(entries, files, strict=True):
        kind, genome = (entry.version.kind, entry.version.genome) if entry.version else ("", "")
        row = {"file": file, "name": entry.name, "type": entry.type or kind, "gaps": entry.gaps, "genome": genome}
        rows.append(row | {FIELD + name if name in row else name: value for name, value in entry.fields.items()})
    return tsv_parts(pl.LazyFrame(rows, infer_schema_length=None).select(pl.all().replace("", None)))
