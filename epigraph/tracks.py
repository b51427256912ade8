"""Single tracks: how one is read, its values, and formulas."""

from typing import Any, Self

import polars as pl
from pydantic import model_validator

from analysis.engine.params import Bases, require_bins_or_regions
from attributes import export
from attributes.attribute import Attribute
from attributes.extract import require_counts
from attributes.genome import Genome, load_genome
from attributes.validation import Strict, validated
from epigraph.calls import plain_errors
from epigraph.frames import as_pandas
from epigraph.hints import File, Input, Inputs, One
from epigraph.staging import Staging, plain


class Binning(Strict):
    bin_size: Bases | None
    has_regions: bool = False

    @model_validator(mode="after")
    def check_one_way(self) -> Self:
        require_bins_or_regions(self.bin_size, self.has_regions)
        return self


class Track:
    """An input that has been read. Any function takes it in place of its path, and does not read it again."""

    def __init__(self, staging: Staging, reference: str) -> None:
        self._staging, self._attribute = staging, staging.held[reference]
        self.reference = reference
        """As a command would name it."""
        self.name: str = self._attribute.name

    @property
    def facts(self) -> dict[str, Any]:
        """How it was read, as `epigraph inspect` prints it: its format, kind, type, gaps, notes and more."""
        return self._attribute.describe()

    def to_polars(self) -> pl.DataFrame:
        """Its rows, sorted and 0-based: chrom, start, end, any value, and the file's other columns as text."""
        attribute = self._attribute
        if attribute.kind == "sequence":
            export.require_values(attribute)
        rows = attribute.regions(every=True)
        return rows.drop("value") if attribute.kind == "regions" else labelled(rows, attribute)

    def to_pandas(self) -> Any:
        """The same for pandas, with the columns that bioframe expects."""
        return as_pandas(self.to_polars())

    def __repr__(self) -> str:
        attribute = self._attribute
        what = attribute.type or attribute.kind
        return f"<Track {self.name}: {what}, {attribute.rows:,} rows, gaps are {attribute.gaps}>"


def assembly_for(staging: Staging, genome: File | None) -> Genome | None:
    """The genome that was chosen, or on which the tracks were read. The staging remembers it."""
    chosen = staging.genome_for(genome)
    staging.genomes = [chosen] if chosen else []
    return load_genome(chosen) if chosen else None


def labelled(rows: pl.DataFrame, attribute: Attribute) -> pl.DataFrame:
    """States have their labels, in a column that is read back as such."""
    rows = rows.with_columns(pl.col("chrom").cast(pl.String))
    if not attribute.labels:
        return rows
    labels = attribute.labels_of(rows["value"])
    return rows.drop("state", strict=False).with_columns(value=labels).rename({"value": "state"})


@plain_errors()
def read(source: One, *, genome: File | None = None, name: str | None = None, **options: Any) -> Track:
    """Read a file or a frame.

    Args:
        source: A path, or a frame with the columns chrom, start and end, or Chromosome, Start and End.
        genome: An assembly or a sizes file, which its rows are checked against.
        name: Default: the file's name without its endings.
        options: Read options, such as column="score", gaps="zero", base=1 or fields={"condition": "KO"}.
    """
    staging = Staging()
    reference = staging.one(source, "track", name, **{key: plain(value) for key, value in options.items()})
    assembly = assembly_for(staging, genome)
    staging.held[reference] = staging.attribute(reference, assembly)
    return Track(staging, reference)


@plain_errors()
def extract(
    track: Input,
    *,
    bin_size: int | str | None = None,
    regions: Input | None = None,
    counts: bool = False,
    genome: File | None = None,
) -> pl.DataFrame:
    """A track's values as chrom, start, end and value, or its means over bins or regions.

    Args:
        track: A path, a frame, or what `read` gave.
        bin_size: One mean per bin that has data, in bases or as "10kb".
        regions: One mean per region that has data, in genome order.
        counts: Counts in place of means: of fragments, or of a methylome's methylated and unmethylated reads.
        genome: An assembly or a sizes file.
    """
    from attributes import site_means

    size = validated(Binning, {"bin_size": plain(bin_size), "has_regions": regions is not None}).bin_size
    staging = Staging(checksums=False)
    references = [staging.single(track, "track"), *([] if regions is None else [staging.single(regions, "regions")])]
    assembly = assembly_for(staging, genome)
    attribute, *over = (staging.attribute(reference, assembly) for reference in references)
    if counts:
        require_counts(attribute, bool(size or over), is_bigwig=False)
    if size or over:
        parts = list(site_means.means_over(attribute, size, over[0] if over else None, kept=40, counts=counts))
    else:
        parts = list(export.value_tables(attribute, reads=counts))
    return labelled(pl.concat(parts) if parts else attribute.frame(), attribute)


@plain_errors()
def compute(
    formula: str, tracks: Inputs, *, bin_size: int | str | None = None, genome: File | None = None
) -> pl.DataFrame:
    """Derive a track from others, as chrom, start, end and value.

    Args:
        formula: Such as "log2(chip + 1) - log2(input + 1)", with the tracks' names.
        tracks: Those that the formula names, such as {"chip": frame, "input": "input.bw"}.
        bin_size: Evaluate on means in bins. DNA and distance() need it.
        genome: An assembly or a sizes file.
    """
    from attributes import derive

    size, staging = validated(Binning, {"bin_size": plain(bin_size)}).bin_size, Staging(checksums=False)
    references = staging.many(tracks, "tracks")
    assembly = assembly_for(staging, genome)
    attributes = [attribute for reference in references for attribute in staging.attributes(reference, assembly)]
    return derive.compute(formula, attributes, "The result", assembly, size).frame().drop_nans("value")
