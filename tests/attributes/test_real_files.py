"""Public files of every format, against independent readers."""

import os

import numpy as np
import polars as pl
import pytest

from attributes.errors import InputError
from attributes.options import ReadOptions
from attributes.read import read
from attributes.sequence import bases_of
from tests.reference import readers

NOT_TRACKS = (
    "SOURCES.md",
    "hg18.txt",
    "hg19.txt",
    "hg38.txt.gz",
    "states_",
    "state_annotation",
    "samples.csv",
    "diffbind-",
)
LARGE = 200_000


def check(path):
    attributes = read(path, ReadOptions())
    first = attributes[0]
    if first.kind == "sequence":
        if first.format == "2bit":
            file = pytest.importorskip("py2bit").open(str(path), True)
            expected = {chrom.split()[0]: file.sequence(chrom) for chrom in file.chroms()}
        else:
            expected = readers.fasta(path)
        letters = np.frombuffer(b"ACGTN...acgtn", np.uint8)
        ambiguous = str.maketrans("RYSWKMBDHVryswkmbdhv", "N" * 10 + "n" * 10)
        found = {chrom: letters[bases_of(first, chrom)].tobytes().decode() for chrom in first.spans}
        assert found == {chrom: bases.translate(ambiguous) for chrom, bases in expected.items()}
        return
    rows = readers.rows_of(path, first.format, first.kind != "regions")
    columns = ["chrom", "start", "end", "value"]
    expected = pl.DataFrame(
        rows,
        {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "value": pl.String if first.labels else pl.Float64},
        orient="row",
    )
    chosen = [first] if first.format == "binary" else attributes
    found = pl.concat((a.frame() if a.table is None else a.regions()).select(columns) for a in chosen).drop_nans()
    if first.labels:
        found = found.with_columns(value=pl.Series(first.labels).gather(found["value"].cast(int)))
    assert found.sort(columns).equals(expected.filter(pl.col("end") > pl.col("start")).drop_nans().sort(columns))


def test_real_files_match_independent_readers(data):
    """Of the large files, one per folder; EPIGRAPH_ALL_FILES=1 takes them all."""
    seen, checked = set(), 0
    for path in sorted(data.rglob("*")):
        if not path.is_file() or path.name.startswith(NOT_TRACKS) or path.name == "chromosomes.bedgraph":
            continue
        if path.stat().st_size > LARGE or "statebyline" in path.name:
            if (path.parent in seen or path.stat().st_size > 10 * LARGE) and not os.environ.get("EPIGRAPH_ALL_FILES"):
                continue
            seen.add(path.parent)
        try:
            check(path)
        except Exception as error:
            error.add_note(str(path))
            raise
        checked += 1
    assert checked > 200


def test_a_real_typing_error_and_an_ambiguous_table_are_named(data):
    with pytest.raises(InputError, match="line 16: '=1' is not a number"):
        read(data / "format-tests/igvjs/chromosomes.bedgraph", ReadOptions())
    with pytest.raises(InputError, match="read option column"):
        read(data / "region-tables/CTCF_peaks.txt", ReadOptions())[0].require_decided()
