"""An attribute: values along a genome, with what is known of their meaning."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from attributes.errors import InputError, listed, shown
from attributes.genome import Genome
from attributes.track import EMPTY, Track, ranges

Content = Literal["signal", "regions", "states", "sequence"]
"""What an attribute holds. Users know it as its kind."""
Gaps = Literal["missing", "zero"]
Scale = Literal["fraction", "percent"]
POINT = 2
"""The widest row that is a single site: a CpG with both its strands."""


@dataclass(frozen=True, eq=False)
class Attribute:
    name: str
    kind: Content
    gaps: Gaps
    track: Track
    """All chromosomes' rows. Regions have the value 1, states their index in `labels`, DNA its offset in `dna`."""
    spans: dict[str, tuple[int, int]]
    """Each chromosome's first row and one past its last, in genome order."""
    genome: Genome | None = None
    header_sizes: dict[str, int] = field(default_factory=dict)
    """Chromosome lengths that the file itself states."""
    table: pl.LazyFrame | None = None
    """The file's own rows, where they say more than `track`: they overlap, or have other columns."""
    columns: tuple[str, ...] = ()
    """The name in `table` of each of the file's columns, in order."""
    labels: tuple[str, ...] = ()
    dna: np.ndarray | None = None
    measure: str | None = None
    sample: str | None = None
    state_model: int | None = None
    """Of states that we segmented: a number that differs between separately learned models."""
    nature: Literal["coverage", "peaks", "methylation", "other"] = "other"
    """`methylation` comes from a format that says so, and is always in percent."""
    undecided: tuple[str, ...] = ()
    """Columns that could each be the measurement. Until one is chosen, the rows serve only as regions."""
    format: str = "derived"
    source_rows: int = 0
    checksum: str = ""
    picked: dict[str, Any] = field(default_factory=dict)
    """The read options that single this attribute out of its file."""
    notes: tuple[str, ...] = ()

    @property
    def sizes(self) -> dict[str, int]:
        """The chromosome lengths that are known."""
        return self.genome.sizes if self.genome else self.header_sizes

    @cached_property
    def last_bases(self) -> dict[str, int]:
        last = self.track.ends[np.array([stop - 1 for _, stop in self.spans.values()], np.int64)]
        return dict(zip(self.spans, last.tolist(), strict=True))

    @cached_property
    def is_indicator(self) -> bool:
        """Whether this is a signal of only ones and zeros, such as `a > 2`."""
        values = self.track.values
        return self.kind == "signal" and all(
            np.isin(part[~np.isnan(part)], (0, 1)).all() for part in (values[:1000], values)
        )

    @property
    def is_set(self) -> bool:
        """Whether what it says is where its rows are, as with peaks."""
        return self.kind == "regions" or self.nature == "peaks" or self.is_indicator

    @cached_property
    def has_peaks(self) -> bool:
        """Whether a signal has tall, rare peaks, as ChIP has: its highest hundredth holds a tenth of its spread."""
        rows = self.track.take(slice(None, None, self.track.rows // 100_000 + 1)).defined()
        if self.kind != "signal" or not rows.rows:
            return False
        if self.gaps == "zero":
            return True
        heights = np.sort(np.abs(rows.values - np.median(rows.values)))
        return bool(heights[-(rows.rows // 100 + 1) :].sum() > 0.1 * heights.sum())

    @cached_property
    def is_of_sites(self) -> bool:
        """Whether this is a signal measured at single sites, such as CpGs, so that its gaps cannot be zeros."""
        rows = self.track.take(slice(None, None, self.track.rows // 100_000 + 1))
        narrow = rows.rows > 0 and np.mean(rows.ends - rows.starts <= POINT) >= 0.95
        return self.kind == "signal" and self.gaps == "missing" and (self.nature == "methylation" or bool(narrow))

    @cached_property
    def methylation_scale(self) -> Scale | None:
        """By the format; or by single sites whose highest value is exactly the whole. None if it is not certain."""
        if self.nature == "methylation":
            return "percent"
        if not self.is_of_sites or np.fmin.reduce(self.track.values) < 0:
            return None
        scales: dict[float, Scale] = {1: "fraction", 100: "percent"}
        return scales.get(np.fmax.reduce(self.track.values))

    def on(self, chrom: str) -> Track:
        """One chromosome's rows as stored: gaps are not filled, and missing values are NaN."""
        return self.track.take(slice(*self.spans[chrom])) if chrom in self.spans else EMPTY

    def frame(self) -> pl.DataFrame:
        """`track` as a table of chrom, start, end and value, in genome order."""
        firsts, stops = np.array(list(self.spans.values()), np.int64).reshape(-1, 2).T
        in_order = np.array_equal(np.append(firsts, self.track.rows), np.append(0, stops))
        track = self.track if in_order else self.track.take(ranges(firsts, stops - firsts))
        chroms = pl.Series(list(self.spans), dtype=pl.String).gather(np.repeat(np.arange(len(firsts)), stops - firsts))
        return pl.DataFrame({"chrom": chroms, "start": track.starts, "end": track.ends, "value": track.values})

    def regions(self, *, every: bool = False) -> pl.DataFrame:
        """The rows as regions, sorted: chrom, start, end, value, and the file's other columns as text.

        Of a signal of ones and zeros, only the ones are regions, unless `every` row is asked for.
        """
        if self.table is not None:
            return self.table.collect()
        return self.frame().filter(pl.col("value") == 1) if self.is_indicator and not every else self.frame()

    def column(self, which: str) -> pl.Series:
        """A column of every row, by its header or its 1-based number in the file."""
        regions = self.regions(every=True)
        by_number = {str(number): name for number, name in enumerate(self.columns, 1) if name in regions.columns}
        if self.table is None and len(self.columns) == 4:
            by_number |= {"4": "value", self.columns[3].lower(): "value"}
        found = ({name.lower(): name for name in regions.columns} | by_number).get(which.strip().lower())
        if found is None:
            raise InputError(f"{self.name} has no column {shown(which)}. It has {listed(regions.columns, 20)}.")
        return regions[which if which in regions.columns else found]

    def require_decided(self) -> None:
        if self.undecided:
            raise InputError(
                f"{self.name} has several columns of numbers: {listed(list(self.undecided), 12)}. Choose one with the "
                "read option column, or set column=* for all of them, or column=none for plain regions."
            )

    def describe(self) -> dict[str, Any]:
        """What `epigraph inspect` prints."""
        missing = self.track.take(np.isnan(self.track.values))
        return {
            "name": self.name,
            "format": self.format,
            "kind": self.kind,
            "rows": self.source_rows or self.track.rows,
            "bases": self.track.bases - missing.bases,
            "gaps": self.gaps,
            "genome": self.genome.name if self.genome else None,
            "chromosomes": list(self.spans),
            "labels": list(self.labels),
            "measure": self.measure,
            "sample": self.sample,
            "picked": self.picked,
            "undecided": list(self.undecided),
            "notes": list(self.notes),
        }
