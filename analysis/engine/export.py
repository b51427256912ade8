"""A result as the files that users take away: in an output folder, or in one zip."""

import io
import json
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import Any

from analysis.engine.kind import Kind
from analysis.engine.layers import LAYERS, layer_files, layer_report
from analysis.engine.result import REPORT
from analysis.engine.stored import Stored
from analysis.engine.zips import Content, zipped
from analysis.pages.report import offline_report
from analysis.text.tables import lines_text, tsv_parts
from attributes.destinations import new_folder, write_marker

INTERNAL = ("written", "public", "tracks", "absent", "directory", "reference", "spelled")


def exported_report(result: Stored) -> dict[str, Any]:
    report = {key: value for key, value in result.report.items() if key not in INTERNAL}
    provenance = {key: value for key, value in report["provenance"].items() if key not in INTERNAL}
    provenance["inputs"] = [{key: row[key] for key in row if key not in INTERNAL} for row in provenance["inputs"]]
    return report | {"provenance": provenance, "tables": result.offered("tables"), "files": result.offered("files")}


def parquet_of(result: Stored, name: str) -> Content:
    if result.reveal:
        return result.path("tables", name)
    result.table(name).sink_parquet(without_private_columns := io.BytesIO(), compression="snappy")
    return [without_private_columns.getvalue()]


def files_of(result: Stored) -> Iterator[tuple[str, Content]]:
    for name in result.offered("tables"):
        output = result.kind.output(name)
        yield output.file, parquet_of(result, name) if output.parquet else tsv_parts(result.table(name), is_stored=True)
        if output.genes and result.has_genes and result.parameters["annotation"]:
            yield f"{name}.genes.txt", [lines_text(result.gene_list(result.table(name)))]
    for name in result.offered("files"):
        yield name, result.file(name)
    yield "report.html", [offline_report(result)]
    if result.reveal:
        yield LAYERS, layer_parts(result)


def layer_parts(result: Stored) -> Iterator[bytes]:
    report = json.dumps(layer_report(result)).encode()
    return zipped(chain([(REPORT, [report])], layer_files(result)), zipfile.ZIP_STORED)


def new_result_folder(
    out: Path, kind: Kind, inputs: Sequence[Path], more: Sequence[str] = ()
) -> AbstractContextManager[Path]:
    """A draft of `out`, which may replace only an earlier result of this kind. `more` names further files."""
    names = ["report.html", LAYERS, *more, *(each.file for each in kind.outputs if not each.name.startswith("_"))]
    return new_folder(out, REPORT, names=names, inputs=inputs, purpose={"analysis": kind.name})


def write_folder(result: Stored, folder: Path, *, using_up: bool = False) -> None:
    """Whatever the folder holds already counts as part of the result.

    `using_up` moves the large files out of a result that is on the same disk and is not needed afterwards.
    """

    def write(name: str, content: Content) -> None:
        if not isinstance(content, Path):
            with (folder / name).open("wb") as file:
                file.writelines(content)
        elif using_up:
            to_move[name] = content
        else:
            shutil.copyfile(content, folder / name)

    to_move: dict[str, Path] = {}
    with ThreadPoolExecutor(1) as pool:  # The tables are written while the report is drawn.
        for writing in [pool.submit(write, *file) for file in files_of(result)]:
            writing.result()
    for name, path in to_move.items():
        path.rename(folder / name)
    write_marker(folder, REPORT, exported_report(result), indent=1)


def zip_parts(result: Stored) -> Iterator[bytes]:
    return zipped(chain([(REPORT, [json.dumps(exported_report(result), indent=1).encode()])], files_of(result)))
