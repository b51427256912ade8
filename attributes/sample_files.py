"""Which file each row of a sample sheet means: in the sheet's folder, or among those that a user has uploaded."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from attributes.companions import INDEX
from attributes.errors import InputError, listed, shown
from attributes.options import ReadOptions, join_reference, overlaid, path_in, split_reference
from attributes.preview import glimpse
from attributes.read import stem_of
from attributes.sample_sheet import Row, read_sample_sheet
from attributes.validation import changed, validated

MOST_SEARCHED = 100_000
PREFERRED = (r"\.(bam|cram)$", r"\.(bw|bigwig)$")
"""Of a sample's several files, the reads tell most, and then their coverage."""
CONTROL_MARK = "Input"


@dataclass(frozen=True)
class Files:
    """Where a sheet's files are looked for."""

    named: Callable[[str], list[str]]
    """The files that a cell could mean."""
    every: Callable[[], Sequence[str]]
    """For rows that name none."""
    place: str
    """In words, such as "in your library"."""


@dataclass(frozen=True)
class Assigned:
    file: str
    options: dict[str, Any]
    """Read options: the name, sample and fields, and any that the sheet's cell has after `::`."""


def assign(rows: list[Row], files: Files, notes: list[str], *, controls: bool | None) -> list[Assigned]:
    """One file for each row; with `controls`, also those that are named only as a row's control.

    With None, those are taken where they are there.
    """
    if all(row.peaks for row in rows) and not any(row.file and files.named(file_in(row.file)) for row in rows):
        notes.append(f"None of the sheet's reads is {files.place}, so its peaks are used.")
        rows, controls = [replace(row, file=row.peaks) for row in rows], False
    has_files, samples = any(row.file for row in rows), {name for row in rows for name in (row.sample, row.name)}
    found: dict[str, tuple[Row, Assigned]] = {}
    extra: dict[str, Assigned] = {}
    for row in rows:
        file = one_file(row.file, row, files) if has_files else by_sample(row, files)
        fields = dict(row.fields)
        is_file = (
            "control" in fields and fields["control"] not in samples and stem_of(fields["control"]) != fields["control"]
        )
        if control := row.control_file or (fields.pop("control") if is_file else ""):
            name = fields.setdefault("control", stem_of(base_name(control)))
            is_wanted = bool(files.named(file_in(control))) if controls is None else controls
            if is_wanted and name not in samples:
                options = {"name": name, "sample": name, "fields": {"mark": CONTROL_MARK}}
                added = Assigned(one_file(control, row, files), overlaid(given_options(control, row), options))
                if extra.setdefault(name, added) != added:
                    raise InputError(f"{row.where}: the control {shown(name)} is another file in an earlier row.")
        options = overlaid(given_options(row.file, row), {"name": row.name, "sample": row.sample, "fields": fields})
        earlier, _ = found.setdefault(f"{file}::{row.file.partition('::')[2]}", (row, Assigned(file, options)))
        if earlier is not row:
            raise InputError(f"{row.where}: {shown(base_name(file))} is the file of {shown(earlier.name)} already.")
    return [*(assigned for _, assigned in found.values()), *extra.values()]


def file_in(cell: str) -> str:
    return path_in(cell).replace("\\", "/")


def base_name(cell: str) -> str:
    return file_in(cell).rpartition("/")[2]


def given_options(cell: str, row: Row) -> dict[str, Any]:
    try:
        return changed(split_reference(cell)[1])
    except InputError as error:
        raise InputError(f"{row.where}: {error}") from None


def one_file(cell: str, row: Row, files: Files) -> str:
    if not cell:
        raise InputError(f"{row.where} names no file for {shown(row.sample)}. Fill it in, or remove the row.")
    if len(found := files.named(file_in(cell))) != 1:
        problem = "there are several files" if found else "there is no file"
        raise InputError(f"{row.where}: {problem} {shown(file_in(cell), 200)} {files.place}.")
    return found[0]


def by_sample(row: Row, files: Files) -> str:
    """The file that is named after a row's sample and replicate, as nf-core names its results."""
    sample, replicate = re.escape(row.sample), re.escape(row.fields.get("replicate", ""))
    stems = [re.escape(row.name), *([f"{sample}_(?:REP|R)?{replicate}"] if replicate else [])]
    pattern = re.compile(rf"(?:{'|'.join(stems)})(?:\.(?!\d)|$)", re.I)
    found = [file for file in files.every() if pattern.match(base_name(file)) and not INDEX.search(file)]
    best = next(
        filter(None, ([file for file in found if re.search(ending, file, re.I)] for ending in PREFERRED)), found
    )
    if len(best) != 1:
        problem = f"several files ({listed(list(map(base_name, best)))}) are" if best else "no file is"
        or_table = "" if best else " If it is a count table's column, give that as counts, or upload it with column=*."
        raise InputError(
            f"{row.where}: {problem} named after {shown(row.name)} {files.place}. Add a column file to the sheet."
            + or_table
        )
    return best[0]


def beside(sheet: Path) -> Files:
    def walked() -> Iterator[str]:
        return (str(Path(folder, name)) for folder, _, names in os.walk(sheet.parent) for name in names)

    return Files(
        named=lambda name: [str(path)] if (path := sheet.parent / name).exists() else [],
        every=cache(lambda: sorted(islice(walked(), MOST_SEARCHED))),
        place="beside the sheet",
    )


def references_in(sheet: Path, notes: list[str], *, controls: bool) -> list[str]:
    """A sheet's tracks as `PATH::key=value`. Its paths are relative to its own folder."""
    assigned = assign(read_sample_sheet(sheet, sheet.name), beside(sheet), notes, controls=controls)
    return [join_reference(track.file, changed(validated(ReadOptions, track.options))) for track in assigned]


def peaks_in(sheet: Path) -> list[str]:
    """The different files of the column peaks, each with what its rows share. A knockout's may be empty."""
    rows_of = defaultdict(list)
    for row in (row for row in read_sample_sheet(sheet, sheet.name) if row.peaks):
        rows_of[one_file(row.peaks, row, beside(sheet))].append(row)
    found = []
    for file, (first, *rest) in rows_of.items():
        fields = {
            name: value for name, value in first.fields.items() if all(row.fields.get(name) == value for row in rest)
        }
        sample = {"sample": first.sample} if all(row.sample == first.sample for row in rest) else {}
        if Path(file).stat().st_size:
            found.append(
                join_reference(file, overlaid(given_options(first.peaks, first), {"fields": fields, **sample}))
            )
    return found


def columns_in(table: str, sheet: Path | None) -> list[str]:
    """A count table's columns as `PATH::key=value`: one for each row of the sheet, or without a sheet all."""
    path, given = split_reference(table)
    options = {"type": "counts"} | changed(given)
    if not sheet:
        return [join_reference(path, {"column": "*"} | options)]
    rows = read_sample_sheet(sheet, sheet.name)
    found = glimpse(Path(path), given.model_copy(update={"column": "*", "name": None}))
    numbers = [track.picked["column"] for track in found]
    headers = {track.columns[int(number) - 1]: number for track, number in zip(found, numbers, strict=True)}
    chosen = [column_of(row, list(headers), Path(path).name) for row in rows]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"Several rows of {sheet.name} name the same column of {Path(path).name}. Give each its own.")
    # A header is looked for before a number, so a number must not be used where it is also a header.
    columns = [header if headers[header] in headers else headers[header] for header in chosen]
    described = ({"name": row.name, "sample": row.sample, "fields": row.fields} for row in rows)
    pairs = zip(columns, described, strict=True)
    return [join_reference(path, overlaid(options, {"column": column} | about)) for column, about in pairs]


def column_of(row: Row, headers: list[str], table: str) -> str:
    """The column that bears a row's name, or that of its file, as featureCounts and deepTools head them."""
    names = [row.name, row.sample, stem_of(base_name(row.file))]
    stems = [stem_of(base_name(header.strip("'"))).casefold() for header in headers]
    for name in filter(None, names):
        if name in headers:
            return name
        if stems.count(name.casefold()) == 1:
            return headers[stems.index(name.casefold())]
    raise InputError(
        f"{row.where}: the sample {shown(row.sample)} is not in {table}, which has numbers for {listed(headers, 20)}."
    )
