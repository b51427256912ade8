"""layers.zip: the part of a result that only its pages need, so that its folder or zip opens again."""

import json
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from analysis.engine.kind import all_kinds
from analysis.engine.result import FORMAT_VERSION, REPORT
from analysis.engine.stored import NEWER, UNSEQUENCED, Stored
from attributes import limits, store
from attributes.errors import InputError, shown

LAYERS = "layers.zip"
NAME = r"\w[\w.+-]{0,200}"
PART = re.compile(rf"{REPORT}|sizes\.json|(tables|files|{UNSEQUENCED})/{NAME}|tracks/{NAME}/{NAME}", re.A)
JSON_BYTES = 2**27
Opener = Callable[[str], IO[bytes]]
Row = dict[str, Any]
"""An input, as the provenance lists it."""


def layer_files(result: Stored) -> Iterator[tuple[str, Path]]:
    """All but the report, and what the result's folder has beside the layers in the same form."""
    beside = {f"tables/{name}.parquet" for name in result.offered("tables") if result.kind.output(name).parquet}
    beside |= {f"files/{name}" for name in result.offered("files")}
    for path in sorted(filter(Path.is_file, result.folder.rglob("*"))):
        name = path.relative_to(result.folder).as_posix()
        if PART.fullmatch(name) and name not in beside and name != REPORT:
            yield name, path


def layer_report(result: Stored) -> dict[str, Any]:
    """Without a site's ids, which mean nothing elsewhere."""
    provenance = result.report["provenance"]
    rows = [row | {"reference": row.get("spelled", "")} for row in provenance["inputs"]]
    return result.report | {"provenance": provenance | {"inputs": rows}, "absent": {}}


@contextmanager
def opened(path: Path, source: str) -> Iterator[tuple[Opener, dict[str, int]]]:
    """A way to open the files of a result's folder or zip, and their sizes."""
    with ExitStack() as stack:
        try:
            if path.is_dir():
                sizes = {file.name: file.stat().st_size for file in path.iterdir() if file.is_file()}
                opener: Opener = lambda name: (path / name).open("rb")  # noqa: E731
            else:
                archive = stack.enter_context(zipfile.ZipFile(path))
                # A folder that was zipped by hand is one level down.
                top = min((name for name in archive.namelist() if Path(name).name == REPORT), key=len, default="")
                top = top.removesuffix(REPORT)
                sizes = {item.filename.removeprefix(top): item.file_size for item in archive.infolist()}
                opener = lambda name: archive.open(top + name)  # noqa: E731
        except FileNotFoundError:
            raise InputError(f"{source} does not exist. Name the folder or zip of a result.") from None
        except zipfile.BadZipFile:
            raise InputError(f"{source} is neither a folder nor a whole zip. Name that of a result.") from None
        if not 0 < sizes.get(REPORT, 0) <= JSON_BYTES:
            raise InputError(f"{source} has no {REPORT}, so it is not a result. Name the folder or zip of one.")
        with refusing_damage(source):
            yield opener, sizes


@contextmanager
def refusing_damage(source: str) -> Iterator[None]:
    import zlib

    damage = (ValueError, LookupError, TypeError, AttributeError, EOFError, RuntimeError, FileNotFoundError)
    try:
        yield
    except (*damage, zipfile.BadZipFile, zlib.error, pl.exceptions.PolarsError) as error:
        raise InputError(f"{source} is damaged or incomplete ({shown(error, 120)}). Copy all of it again.") from None


def report_in(file: IO[bytes]) -> dict[str, Any]:
    with file:
        report = json.load(file)
    if report["format_version"] > FORMAT_VERSION or report["analysis"] not in all_kinds():
        raise InputError(NEWER)
    return report


def read_report(path: Path) -> dict[str, Any]:
    """Of any result, also one that has no layers."""
    with opened(path, str(path)) as (opener, sizes):
        if LAYERS not in sizes:
            return report_in(opener(REPORT))
        with opener(LAYERS) as file, zipfile.ZipFile(file) as layers:
            return report_in(layers.open(REPORT))


def unpack(path: Path, folder: Path, source: str, require_room: Callable[[int], object] = lambda _: None) -> None:
    """Fill an empty folder as the runner would have. The result may come from anyone, so nothing in it is trusted."""

    def copy(file: IO[bytes], name: str) -> None:
        if not PART.fullmatch(name):
            raise ValueError(f"{name} does not belong in it")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with file, (folder / name).open("wb") as copied:
            shutil.copyfileobj(file, copied)

    with opened(path, source) as (opener, sizes):
        if LAYERS not in sizes:
            raise InputError(
                f"{source} has no {LAYERS}: it is from version 0.2 or earlier, or from a link that hides the inputs' "
                "values. Its report.html and tables open as they are, and `epigraph rerun` makes it anew."
            )
        require_room(sum(sizes.values()))
        with opener(LAYERS) as file, zipfile.ZipFile(file) as layers:
            items = layers.infolist()
            if any(item.compress_type != zipfile.ZIP_STORED for item in items):
                raise ValueError(f"{LAYERS} has been packed again")
            if sum(item.file_size for item in items) > sizes[LAYERS]:
                raise ValueError(f"{LAYERS} is cut off")
            if any(item.filename.endswith(".json") and item.file_size > JSON_BYTES for item in items):
                raise ValueError("its report is too large")
            for item in items:
                copy(layers.open(item), item.filename)
        report = report_in((folder / REPORT).open("rb"))
        wanted = [f"tables/{name}.parquet" for name in report["tables"]] + [f"files/{n}" for n in report["files"]]
        for name in wanted:
            if not (PART.fullmatch(name) and (folder / name).is_file()):
                if (beside := name.partition("/")[2]) not in sizes:
                    raise ValueError(f"it lacks {beside}")
                copy(opener(beside), name)
        require_sound(folder, report)


def require_sound(folder: Path, report: dict[str, Any]) -> None:
    kind = all_kinds()[report["analysis"]]
    for name in (*report["tables"], *report["files"], *report["tracks"]):
        if not re.fullmatch(NAME, name, re.A):
            raise ValueError(f"{name} does not belong in it")
        kind.output(name)  # It raises for what the analysis does not write.
    for name in report["tables"]:
        pl.read_parquet_schema(folder / "tables" / f"{name}.parquet")
    sizes = json.loads((folder / "sizes.json").read_bytes())
    if not all(type(size) is int and 0 <= size <= limits.POSITION for size in sizes.values()):
        raise ValueError("its chromosomes have impossible lengths")
    for track in [*(folder / "tracks" / name for name in report["tracks"]), *folder.glob(UNSEQUENCED)]:
        require_sound_track(track)


def require_sound_track(folder: Path) -> None:
    """Kernels do not check their indices."""
    attribute = store.load(folder)
    track, arrays = attribute.track, store.arrays_of(attribute)
    is_sound = (
        {path.name for path in folder.iterdir()} <= {store.FACTS, *store.FILES}
        and attribute.kind in ("signal", "regions", "states")
        and attribute.dna is attribute.fragments is None
        and all(len(array) == track.rows for array in arrays.values())
        and track.starts.dtype == track.ends.dtype == np.int64
        and all(0 <= first < stop <= track.rows for first, stop in attribute.spans.values())
        and all(
            rows.starts[0] >= 0
            and rows.ends[-1] <= limits.POSITION
            and (rows.starts <= rows.ends).all()
            and (rows.ends[:-1] <= rows.starts[1:]).all()
            for rows in map(attribute.on, attribute.spans)
        )
        and (attribute.kind != "states" or np.isin(track.defined().values, range(len(attribute.labels))).all())
    )
    if not is_sound:
        raise ValueError(f"the track {folder.name} is not as it was written")


def link(folder: Path, find: Callable[[Row], str]) -> None:
    """Tell an unpacked result where its inputs are here. `find` gives a reference, or raises why there is none."""
    report = json.loads((folder / REPORT).read_bytes())
    report["absent"] = {}
    for row in report["provenance"]["inputs"]:
        try:
            row["reference"] = find(row)
        except InputError as error:
            row["reference"], report["absent"][row["name"]] = "", str(error)
    (folder / REPORT).write_text(json.dumps(report, allow_nan=False), "utf-8")
