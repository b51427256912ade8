"""An attribute: values along a genome, with what is known of their meaning."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, cast

import numpy as np
import polars as pl

from attributes import mapped
from attributes.counts import READ_COLUMNS, Fragments, SiteReads
from attributes.errors import InputError, listed, shown
from attributes.genome import Genome
from attributes.meaning import UNKNOWN, WHOLE, Meaning, Scale, are_sites, sampled_values
from attributes.options import SignalType
from attributes.track import EMPTY, Ints, Track, ranges

DESCRIBING = (
    "name", "strand", "peak", "abs_summit", "max_region", "thickStart", "thickEnd", "blockSizes", "blockStarts",
    "exonStarts", "exonEnds", "type", "gene_id", "transcript_id",
)  # fmt: skip
"""The columns that name a row or give its parts, and measure nothing."""
PLACE = ("chrom", "start", "end")
"""The columns that say where a row lies."""
STRANDS = {"+": "+", "1": "+", "-": "-", "-1": "-"}
"""As files write them, and as we do."""
Content = Literal["signal", "regions", "states", "sequence"]
"""What an attribute holds. Users know it as its kind."""
Gaps = Literal["missing", "zero"]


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
    fields: dict[str, str] = field(default_factory=dict)
    """What else is known of the sample, such as its mark, condition and replicate."""
    meaning: Meaning = UNKNOWN
    """What a signal's numbers measure."""
    peaks: bool = False
    """Whether a signal's rows are called peaks, and its values their scores."""
    site_reads: SiteReads | None = None
    fragments: Fragments | None = None
    undecided: tuple[str, ...] = ()
    """Columns that could each be the measurement. Until one is chosen, the rows serve only as regions."""
    format: str = "derived"
    source_rows: int = 0
    foreign_rows: int = 0
    """Those that were left out because the genome lacks their chromosome."""
    checksum: str = ""
    picked: dict[str, Any] = field(default_factory=dict)
    """The read options that single this attribute out of its file."""
    remarks: tuple[str, ...] = ()
    """How it was read, and what was left out."""
    gaps_reason: str = ""

    @property
    def notes(self) -> tuple[str, ...]:
        notes = list(self.remarks)
        if self.gaps_reason:
            notes.append(f"Gaps are {self.gaps}: {self.gaps_reason}.")
        if self.type and self.meaning != UNKNOWN:
            notes.append(f"The type is {self.meaning.words}: {self.meaning.reason}.")
        return tuple(notes)

    @property
    def type(self) -> SignalType | None:
        return self.meaning.type if self.kind == "signal" else None

    @property
    def is_of_reads(self) -> bool:
        return self.type in ("coverage", "counts")

    @property
    def sizes(self) -> dict[str, int]:
        """The chromosome lengths that are known."""
        return self.genome.sizes if self.genome else self.header_sizes

    @property
    def rows(self) -> int:
        """As the file has them."""
        return self.source_rows or self.track.rows

    @cached_property
    def bases(self) -> int:
        """Those in its rows."""
        return self.track.bases

    @cached_property
    def has_negatives(self) -> bool:
        return bool(np.fmin.reduce(self.track.values, initial=0) < 0)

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
        return self.kind == "regions" or self.peaks or self.is_indicator

    def in_regions(self, rows: Track) -> Track:
        """Those of its rows that are regions: of a plain signal of ones and zeros the ones, and otherwise all."""
        return rows.take(rows.values == 1) if self.is_indicator and self.table is None else rows

    @cached_property
    def has_peaks(self) -> bool:
        """Whether a signal has tall, rare peaks, as ChIP has: its gaps are zero, or its highest hundredth holds a
        tenth of its spread."""
        if self.kind != "signal":
            return False
        if self.gaps == "zero":
            return any(not np.isnan(part).all() for part in (self.track.values[:1], self.track.values))
        if not len(values := sampled_values(self.track)):
            return False
        heights = np.sort(np.abs(values - np.median(values)))
        return bool(heights[-(len(values) // 100 + 1) :].sum() > 0.1 * heights.sum())

    @cached_property
    def is_of_sites(self) -> bool:
        """Whether this is a signal measured at single sites, such as CpGs, so that its gaps cannot be zeros."""
        measured = self.kind == "signal" and self.gaps == "missing"
        return measured and (self.type == "methylation" or are_sites(self.track))

    @property
    def methylation_scale(self) -> Scale | None:
        return cast(Scale, self.meaning.unit) if self.type == "methylation" else None

    @property
    def to_percent(self) -> float:
        """What turns methylation into percent; 1 for anything else."""
        return 100 / WHOLE.get(self.methylation_scale, 100)

    def rows_in_order(self) -> slice | Ints:
        """Which rows of `track` the chromosomes have, in genome order."""
        firsts, stops = np.array(list(self.spans.values()), np.int64).reshape(-1, 2).T
        in_order = np.array_equal(np.append(firsts, self.track.rows), np.append(0, stops))
        return slice(None) if in_order else ranges(firsts, stops - firsts)

    def on(self, chrom: str) -> Track:
        """One chromosome's rows as stored: gaps are not filled, and missing values are NaN."""
        return self.track.take(slice(*self.spans[chrom])) if chrom in self.spans else EMPTY

    def labels_of(self, values: pl.Series) -> pl.Series:
        """States by their values, which may be missing."""
        return pl.Series(self.labels).gather(values.cast(pl.UInt32, strict=False))

    def frame(self, *, reads: bool = False) -> pl.DataFrame:
        """`track` as a table of chrom, start, end and value, in genome order; with `reads`, any site reads too."""
        rows, counts = self.rows_in_order(), [stop - first for first, stop in self.spans.values()]
        track = self.track.take(rows)
        chroms = pl.Series(list(self.spans), dtype=pl.String).gather(np.repeat(np.arange(len(counts)), counts))
        columns = {"chrom": chroms, "start": track.starts, "end": track.ends, "value": track.values}
        if reads and self.site_reads:
            columns |= {name: amounts[rows] for name, amounts in zip(READ_COLUMNS, self.site_reads, strict=True)}
        return pl.DataFrame(columns)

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

    def length_of(self, chrom: str) -> int:
        """As stated, or as far as its rows reach if that is further."""
        return max(self.sizes.get(chrom, 0), self.last_bases.get(chrom, 0))

    def without_other_columns(self) -> "Attribute":
        """One measurement of a table, with only what places and names its rows."""
        if self.table is None:
            return self
        kept = pl.selectors.by_name(*PLACE, "value", *DESCRIBING, require_all=False)
        return replace(self, table=self.table.select(kept), undecided=())

    def require_decided(self) -> None:
        if self.undecided:
            raise InputError(
                f"{self.name} has several columns of numbers: {listed(list(self.undecided), 12)}. Choose one with the "
                "read option column, or set column=* for all of them, or column=none for plain regions."
            )

    def type_facts(self) -> dict[str, str | None]:
        reason = self.meaning.reason if self.type else None
        return {"type": self.type, "unit": self.meaning.unit if self.type else None, "type_reason": reason}

    def describe(self) -> dict[str, Any]:
        """What `epigraph inspect` prints."""
        bases = sum(part.defined().bases for part in mapped.parts_of(self.track))
        return {
            "name": self.name,
            "format": self.format,
            "kind": self.kind,
            **self.type_facts(),
            "library_size": self.fragments.library_size if self.fragments else None,
            "has_reads": bool(self.fragments or self.site_reads),
            "rows": self.rows,
            "bases": bases,
            "gaps": self.gaps,
            "genome": self.genome.name if self.genome else None,
            "chromosomes": list(self.spans),
            "labels": list(self.labels),
            "measure": self.measure,
            "sample": self.sample,
            "fields": self.fields,
            "picked": self.picked,
            "undecided": list(self.undecided),
            "notes": list(self.notes),
        }
