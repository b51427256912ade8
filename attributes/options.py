"""How to read a file: the keys of `PATH::key=value`, of the upload form and of the API."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from attributes import limits
from attributes.errors import InputError, shown
from attributes.validation import Strict, validated

Format = Literal[
    "bed", "bedgraph", "narrowpeak", "broadpeak", "gappedpeak", "macs", "homer", "seacr", "bedmethyl", "modkit",
    "bismark", "methyldackel", "cytosine", "methylkit", "methylkit_table", "dss", "illumina", "gff", "genepred",
    "cpgislands", "saf", "seg", "states", "statebyline", "binary", "table", "wig", "bigwig", "bigbed", "fasta", "2bit",
    "diffbind", "bam", "cram", "sam", "tagalign", "bedreads", "bedpe", "fragments", "pbcpg", "bissnp",
]  # fmt: skip
SignalType = Literal["coverage", "counts", "methylation", "signal"]
OTHER_NAMES = {"gtf": "gff", "gff3": "gff", "csv": "table", "tsv": "table", "xlsx": "table", "chromhmm": "states"}
MEASURE = re.compile(rf"gc|cpg_oe|repeats|kmers:[1-4]|pattern:[ACGTURYSWKMBDHVN]{{1,{limits.PATTERN_LENGTH}}}", re.I)

OPTION = re.compile(r'([^=,]*)=(?:"((?:[^"]|"")*)"|(.*?))(?:,\s*(?=(?:field\.)?\w+=)|\Z)', re.S)
LIGHT = ("name", "gaps", "type", "unit", "average", "measure", "sample", "fields")
"""The read options that apply to an attribute once it is read, and so also to a stored one."""
FIELD = "field."
"""What the key of a field begins with, as in field.mark=H3K27ac."""
Fields = Annotated[
    dict[Annotated[str, Field(pattern=r"^\w{1,40}$")], Annotated[str, Field(min_length=1, max_length=200)]],
    Field(max_length=limits.FIELDS),
]


class ReadOptions(Strict):
    name: str | None = Field(None, max_length=200, description="Default: the file's name without its endings.")
    column: str | None = Field(
        None,
        description="The measurement, by header or 1-based number. * gives one track per measurement; "
        "none reads the rows as plain regions.",
    )
    gaps: Literal["missing", "zero"] | None = Field(
        None, title="Gaps mean", description="What a base without a row means."
    )
    type: SignalType | None = Field(None, description="What the numbers measure. Default: by the format or the values.")
    unit: Literal["fraction", "percent"] | None = Field(
        None, description="Methylation: whether full methylation is 1 or 100. Default: by the highest value."
    )
    base: int | None = Field(
        None,
        ge=0,
        le=1,
        title="Coordinates start at",
        description="Coordinates: 0 (half-open, as in BED) or 1 (closed).",
    )
    format: Format | None = Field(None, description="Overrides the recognised format.")
    chrom_column: str | None = Field(
        None, title="Chromosome column", description="The column of chromosomes, by header or number."
    )
    start_column: str | None = Field(None, description="The column of starts or single positions.")
    end_column: str | None = Field(None, description="The column of ends.")
    feature: str | None = Field(None, description="Part of an annotation: gene, exon, tss, summit, or a GFF type.")
    average: int | None = Field(
        None, ge=1, le=10**9, title="Rows to average", description="Average each N consecutive rows."
    )
    min_coverage: int = Field(
        1, ge=1, le=10**9, title="Least coverage", description="Methylation: sites with fewer reads are missing."
    )
    modification: str | None = Field(None, description="bedMethyl: the modification code. Default: 5mC.")
    context: Literal["CG", "CHG", "CHH", "all"] | None = Field(
        None, description="Methylation: the sequence context. Default: CG where there are several."
    )
    strands: Literal["apart", "merged"] = Field(
        "apart", description="Methylation: keep a CpG's two strands apart, or add up their reads."
    )
    min_quality: int = Field(
        0, ge=0, le=255, title="Least mapping quality", description="Reads: leave out those of a lower mapping quality."
    )
    keep: Literal["duplicates", "all"] | None = Field(
        None, description="Reads: count duplicates too; or all, with secondary, supplementary and QC-failed ones."
    )
    cover: Literal["fragments", "reads"] = Field(
        "fragments", description="Reads: a proper pair is one fragment; or each read covers just its aligned bases."
    )
    extend: int | None = Field(
        None, ge=1, le=100_000, description="Reads: lengthen single, unspliced reads to this many bases, downstream."
    )
    scale: Literal["million"] | None = Field(None, description="Reads: give coverage per million fragments.")
    measure: str | None = Field(None, description="DNA: gc (default), cpg_oe, repeats, pattern:TATAWA or kmers:2.")
    sample: str | None = Field(
        None, max_length=200, description="The sample or cell type. It groups marks for discover."
    )
    track: int | None = Field(None, ge=1, description="Which track of a file with several track lines, from 1.")
    sheet: str | None = Field(None, description="Which sheet of a workbook, by name.")
    decimal: Literal["point", "comma"] | None = Field(None, description="The decimal mark, where it is ambiguous.")
    step: int = Field(
        200,
        ge=1,
        le=10**9,
        title="Bases per line",
        description="ChromHMM binary and state-by-line files: bases per line.",
    )

    fields: Fields = Field(
        default_factory=dict, description="What is known of the sample, each as field.NAME, such as field.mark=H3K27ac."
    )

    @model_validator(mode="before")
    @classmethod
    def gather_fields(cls, values: Any) -> Any:
        if not isinstance(values, dict) or not (keys := [key for key in values if str(key).startswith(FIELD)]):
            return values
        fields = {key.removeprefix(FIELD).lower(): values[key] for key in keys}
        return {key: value for key, value in values.items() if key not in keys} | {"fields": fields}

    @field_validator("format", mode="before")
    @classmethod
    def any_spelling(cls, value: object) -> object:
        return OTHER_NAMES.get(value.lower(), value.lower()) if isinstance(value, str) else value

    @field_validator("measure")
    @classmethod
    def known_measure(cls, value: str | None) -> str | None:
        if value is None:
            return None
        if not MEASURE.fullmatch(value):
            raise ValueError("use gc, cpg_oe, repeats, kmers:1 to kmers:4, or pattern: and IUPAC letters")
        kind, colon, rest = value.partition(":")
        return kind.lower() + colon + rest.upper()


class SomeColumns(ReadOptions):
    """With these, `column=*` gives just the columns of `headers`, in their order."""

    headers: list[str] = Field(exclude=True)


def split_reference(reference: str) -> tuple[str, ReadOptions]:
    """Split `PATH::key=value,key=value`. A value may hold commas, and in double quotes anything."""
    path, _, rest = reference.partition("::")
    values = {}
    while rest:
        if not (pair := OPTION.match(rest)):
            raise InputError(f"{path}: write the read option {shown(rest.partition(',')[0])} as key=value.")
        key, quoted, bare = pair.groups()
        values[key.strip()], rest = bare if quoted is None else quoted.replace('""', '"'), rest[pair.end() :]
    return path, validated(ReadOptions, values)


def path_in(reference: str) -> str:
    """A reference without its read options."""
    return reference.partition("::")[0]


def with_path(reference: str, path: object) -> str:
    """The same read options for another file."""
    return f"{path}{reference.removeprefix(path_in(reference))}"


def overlaid(options: dict[str, Any], newer: dict[str, Any]) -> dict[str, Any]:
    """Read options with some changed. Fields are changed one by one, and only methylation keeps a unit."""
    merged = options | newer
    if "fields" in options and "fields" in newer:
        merged["fields"] = options["fields"] | newer["fields"]
    if newer.get("type") not in (None, "methylation") and "unit" not in newer:
        merged.pop("unit", None)
    return merged


def join_reference(path: str, options: dict[str, Any]) -> str:
    """What `split_reference` takes apart again."""

    def written(value: object) -> str:
        return '"' + text.replace('"', '""') + '"' if re.search('[,"]', text := str(value)) else text

    fields = {FIELD + name: value for name, value in options.get("fields", {}).items()}
    pairs = ",".join(f"{key}={written(value)}" for key, value in (options | fields).items() if key != "fields")
    return f"{path}::{pairs}" if pairs else path


def without_fields(reference: str) -> str:
    """Without what it says of its sample."""
    path, _, rest = reference.partition("::")
    private = (FIELD, "sample")
    if not any(key in rest for key in private):
        return reference
    kept = [pair[0].rstrip(", ") for pair in OPTION.finditer(rest) if not pair[1].strip().startswith(private)]
    return f"{path}::{','.join(kept)}" if kept else path
