"""A finished analysis."""

import json
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from analysis.engine import layers
from analysis.engine.originals import Originals, linked, unlinked
from analysis.engine.result import REPORT
from analysis.engine.stored import Stored
from analysis.text import words
from attributes.errors import InputError, listed, shown
from epigraph.calls import in_notebook, plain_errors
from epigraph.hints import File
from epigraph.staging import KEPT, LENT, Staging

if TYPE_CHECKING:
    from plotly.graph_objects import Figure  # type: ignore[import-untyped,unused-ignore]

    from analysis.pages.sections import Page


class NoSuchTable(InputError, KeyError):
    __str__ = Exception.__str__


class Tables(Mapping[str, pl.DataFrame]):
    """Each is loaded when it is asked for."""

    def __init__(self, stored: Stored, staging: Staging) -> None:
        self._stored, self._staging, self._names = stored, staging, stored.offered("tables")

    def __getitem__(self, name: str) -> pl.DataFrame:
        if name not in self._names:
            raise NoSuchTable(f"This result has no table {shown(name)}. It has {listed(self._names, 30)}.")
        return self._stored.table(name).collect()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(self._names)}>"


class Result:
    """What an analysis found. It is temporary until it is saved."""

    def __init__(
        self, staging: Staging, folders: Sequence[Path], read: Sequence[Path], whole: Stored | None = None
    ) -> None:
        """Unless it is `whole`, drawing looks for its inputs in `folders`. The files in `read` are never replaced."""
        self._staging, self._folders, self._read, self._made = staging, folders, read, whole
        self._stored: Stored = Stored(staging.folder / "result", unlinked)
        report = self._stored.report
        self.analysis: str = report["analysis"]
        self.headline: str = report["headline"]
        """What was found, in a sentence or two."""
        self.methods: str = report["methods"]
        """A paragraph for a paper."""
        self.summary: dict[str, Any] = report["summary"]
        """The main numbers."""
        self.notes: list[str] = report["notes"]
        self.tables: Mapping[str, pl.DataFrame] = Tables(self._stored, staging)
        """As polars frames. Positions are 0-based and half-open."""
        self.url: str | None = None
        """Its page, if it is on a site."""

    @property
    def report(self) -> dict[str, Any]:
        """As in report.json: also the parameters, the command and the inputs' checksums."""
        from analysis.engine.export import exported_report

        return exported_report(self._stored)

    @property
    def files(self) -> dict[str, Path]:
        """Its BED files, bigWigs and models. They serve as inputs, and last until Python ends."""
        files = {name: self._stored.file(name) for name in self._stored.offered("files")}
        LENT.update(dict.fromkeys(files.values(), self._staging))
        return files

    @cached_property
    def _whole(self) -> Stored:
        return self._made or linked(self._stored.folder, self._staging.folder, self._folders)

    def _input_files(self) -> list[str]:
        """Each input as a reference to its file here."""
        found = Originals(self._stored.report, self._staging.folder, self._folders)
        return [found.reference(row, self._staging) for row in self._stored.report["provenance"]["inputs"]]

    def _page(self, **selection: object) -> "Page":
        from analysis.pages.render import page_of

        with plain_errors():
            return page_of(self._whole, {key: str(value) for key, value in selection.items()})

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """By title, the Plotly figures of its main pages and top loci."""
        return self.figures_at(figures="all")

    def figures_at(self, **selection: object) -> dict[str, "Figure"]:
        """Those of any other page, by the query of its address in `epigraph view`, such as a=0, b=1."""
        from epigraph.drawing import figures_in

        return figures_in(self._page(**selection))

    def locus(self, place: str, start: int | None = None, end: int | None = None, **selection: object) -> "Figure":
        """The tracks over one stretch.

        Args:
            place: A position as a genome browser has it ("chr1:1,001-2,000"), or a gene. Or else a chromosome, with:
            start: 0-based, as in the tables.
            end: One past the last base.
            selection: More of the page's address, such as a=0, b=2 for a pair.
        """
        from analysis.pages.sections import Text
        from epigraph.drawing import figures_in

        if (start is None) != (end is None):
            raise InputError("Give both a start and an end, or neither.")
        page = self._page(
            locus=place if start is None or end is None else words.position(place, start, end), **selection
        )
        problems = [section.text for section in page.sections if isinstance(section, Text) and section.warning]
        if not (figures := figures_in(page)):
            raise InputError(" ".join(problems))
        for problem in problems:
            warnings.warn(problem, stacklevel=2)
        return next(iter(figures.values()))

    def save(self, folder: File) -> Path:
        """Write what the command writes to --out, and a copy of each input that was a frame."""
        from analysis.engine.export import new_result_folder, write_folder

        frames = self._staging.kept
        with (
            plain_errors(),
            new_result_folder(Path(folder), self._stored.kind, self._read, [path.name for path in frames]) as draft,
        ):
            for path in frames:
                shutil.copyfile(path, draft / path.name)
            write_folder(self._whole, draft)
        return Path(folder)

    def __repr__(self) -> str:
        return f"<Result of {self.analysis}: {self.headline} Tables: {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        from epigraph.drawing import parts_of

        return "".join(
            part for part in parts_of(self._page(), self._stored, self.headline, self.notes) if isinstance(part, str)
        )

    def _ipython_display_(self) -> None:
        """Its first page. Plotly knows how each kind of notebook takes figures."""
        from IPython.display import HTML, display

        from epigraph.drawing import caption, parts_of, plotly_figure

        if not in_notebook():  # IPython in a terminal
            print(repr(self))
            return
        for part in parts_of(self._page(), self._stored, self.headline, self.notes):
            if isinstance(part, str):
                display(HTML(part))
            else:
                display(HTML(caption(part)), plotly_figure(part))


def as_folders(inputs: File | Sequence[File]) -> list[Path]:
    return [Path(folder).absolute() for folder in ([inputs] if isinstance(inputs, str | PathLike) else inputs)]


def unpacked(path: Path, staging: Staging, folders: list[Path], read: Sequence[Path] = ()) -> Result:
    (folder := staging.folder / "result").mkdir()
    layers.unpack(path, folder, str(path))
    return Result(staging, folders, read)


def open_result(path: File, *, inputs: File | Sequence[File] = ()) -> Result:
    """Open what `save` or a command wrote, or a site's zip.

    Args:
        path: The folder or the zip.
        inputs: Folders that hold its input files, if those have moved. Only the locus view needs them.
    """
    with plain_errors():
        staging = Staging()
        result = unpacked(Path(path), staging, [*as_folders(inputs), *as_folders([path, ".", Path(path).parent])])
        with layers.opened(Path(path), str(path)) as (opener, sizes), opener(REPORT) as report:
            for name in json.load(report).get("written", ()):
                if name.startswith(KEPT) and name in sizes and Path(name).name == name:
                    with opener(name) as kept, (staging.folder / name).open("wb") as copy:
                        shutil.copyfileobj(kept, copy)
        return result
