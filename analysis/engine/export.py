"""A result as the files that users take away: in an output folder, or in one zip."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from analysis.engine.result import REPORT
from analysis.engine.stored import Stored
from analysis.pages.report import offline_report
from analysis.text.tables import lines_text, tsv_parts
from attributes.destinations import write_marker


def exported_report(result: Stored) -> dict[str, Any]:
    report = {key: value for key, value in result.report.items() if key not in ("written", "public", "tracks")}
    provenance = dict(report["provenance"])
    provenance["inputs"] = [{key: row[key] for key in row if key != "reference"} for row in provenance["inputs"]]
    return report | {"provenance": provenance, "tables": result.offered("tables"), "files": result.offered("files")}


def contents(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(2**22), b"")


def parquet_parts(result: Stored, name: str) -> Iterable[bytes]:
    if result.reveal:
        return contents(result.path("tables", name))
    result.table(name).sink_parquet(without_private_columns := io.BytesIO(), compression="lz4")
    return [without_private_columns.getvalue()]


def files_of(result: Stored) -> Iterator[tuple[str, Iterable[bytes]]]:
    for name in result.offered("tables"):
        output = result.kind.output(name)
        yield output.file, parquet_parts(result, name) if output.parquet else tsv_parts(result.table(name))
        if output.genes and result.has_genes and result.parameters["annotation"]:
            yield f"{name}.genes.txt", [lines_text(result.gene_list(result.table(name)))]
    for name in result.offered("files"):
        yield name, contents(result.file(name))
    yield "report.html", [offline_report(result).encode()]


def write_folder(result: Stored, folder: Path) -> None:
    """Whatever the folder holds already counts as part of the result."""
    for name, parts in files_of(result):
        with (folder / name).open("wb") as file:
            file.writelines(parts)
    write_marker(folder, REPORT, exported_report(result))


class Pipe(io.RawIOBase):
    """Collects what is written, and cannot seek, so that a zip can be sent while it is being made."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self.parts = b"".join(self.parts), []
        return data


def zip_parts(result: Stored) -> Iterator[bytes]:
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(REPORT, json.dumps(exported_report(result), indent=1))
        for name, parts in files_of(result):
            packed = name.endswith((".parquet", ".bw"))
            archive.compresslevel = 0 if packed else 1
            with archive.open(name, "w", force_zip64=True) as file:
                for part in parts:
                    file.write(part)
                    yield pipe.drain()
    yield pipe.drain()
