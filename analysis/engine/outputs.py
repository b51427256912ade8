"""What an analysis declares about each table and file that it writes.

Table headers and their tooltips, BED downloads, gene columns, docs/tables.md and share links all follow from this.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

Report = Mapping[str, Any]
"""The content of report.json."""


def never(report: Report) -> bool:
    return False


def always(report: Report) -> bool:
    """For summaries over the genome or whole chromosomes."""
    return True


def for_signals(report: Report) -> bool:
    """For statistics of places, such as r in a window. Of peaks or states, these would say where they are."""

    def tells_places(row: Mapping[str, Any]) -> bool:
        # Results of version 0.1.0 do not say which of their inputs are sets.
        is_set = row.get("is_set", row["gaps"] == "zero" or row["format"] in ("binary", "derived"))
        return is_set or row["kind"] == "states" or row["role"] in ("include", "regions")

    return not any(tells_places(row) for row in report["provenance"]["inputs"] if row["role"] not in BACKGROUND)


LABELLING = ("annotation", "islands")
"""The inputs that only label results."""
BACKGROUND = (*LABELLING, "exclude")


@dataclass(frozen=True)
class Column:
    name: str
    """`*` stands for any text, as in columns that are named after states or tracks."""
    help: str
    """A sentence for the tooltip and the manual."""
    label: str = ""
    """Its header on pages. Default: the name, with spaces for underscores."""
    private: bool = False
    """Whether it tells of the inputs' values although its table is safe. Share links then lack it."""
    from_input: str | None = None
    """The field whose input a private column tells of. Share links have the column if that is a public reference."""
    shown_as: Callable[[Any], str] | None = None
    """How pages write a value that is not empty, such as 0.5 as 50%. Downloads keep the value."""


PLACE = (Column("chrom", "The chromosome."), Column("start", "From 0."), Column("end", "One past the last base."))


def labelling(name: str, help: str, label: str = "", field: str = "annotation") -> Column:
    return Column(name, help, label, private=True, from_input=field)


GENE = (
    labelling("nearest", "The closest row of the annotation: its name, or else its position."),
    labelling("distance", "The bases between the two; 0 if they touch."),
    labelling("gene", "The gene whose start site is nearest. The region may lie within another, longer gene."),
    labelling(
        "tss_distance",
        "Bases from that start site to the region: negative upstream of the gene, and 0 if the region holds it.",
        "bases from its start",
    ),
    labelling("other_genes", "Genes whose start sites are just as near, such as all others within the region."),
    labelling(
        "context",
        "The first that the region overlaps: promoter (within 1 kb of a start site), exon, intron, gene body (of a "
        "gene whose exons are unknown), or else intergenic. This gene need not be that of the nearest start site.",
    ),
    labelling("island", "Island, shore (within 2 kb of one), or else open sea.", "CpG island", "islands"),
)


@dataclass(frozen=True)
class Output:
    name: str
    """A table's name, or a file's with its ending. `*` stands for any text. A leading _ means for pages only."""
    about: str
    """What it holds, as the share dialog lists it."""
    safe: Callable[[Report], bool] = never
    """Whether a link that hides the inputs' values may show it. Nothing that it does show may give them back."""
    columns: Sequence[Column] = ()
    """Those of a table that users get. With `PLACE` among them, its rows link to their loci and download as BED."""
    parquet: bool = False
    """Whether it is too large for text."""
    genes: bool = False
    """Whether it lists places worth a look, which get the `GENE` columns."""

    def column(self, name: str) -> Column | None:
        """A column's declaration; an exact name comes before a pattern."""
        declared = [*self.columns, *GENE] if self.genes else self.columns
        if self.genes and name.startswith("annotation_"):  # The table has a column of the plain name already.
            declared = [*declared, *(replace(column, name=f"annotation_{column.name}") for column in GENE)]
        matching = (column for column in declared if fnmatchcase(name, column.name))
        return min(matching, key=lambda column: column.name != name, default=None)

    @property
    def file(self) -> str:
        return self.name if "." in self.name else self.name + (".parquet" if self.parquet else ".tsv")
