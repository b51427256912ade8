"""ChromHMM's files without coordinates, in which line i is bin i: binarised marks, and state-by-line."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from attributes import limits
from attributes.build import Parsed
from attributes.errors import InputError, listed, shown
from attributes.formats.cells import Cells
from attributes.formats.text import Chunk
from attributes.options import ReadOptions
from attributes.rows import LINE


def recognise(head: str) -> str | None:
    lines = [line.split() for line in head.split("\n", 12)[:12] if line.strip()]
    if len(lines) < 3 or len(lines[0]) != 2 or lines[0][0].startswith("#"):
        return None
    if lines[1][0] == "MaxState":
        return "statebyline"
    binary = all(len(row) == len(lines[1]) and set(row) <= {"0", "1", "2"} for row in lines[2:])
    return "binary" if binary else None


def read(chunks: Iterator[Chunk], source: str, kind: str, options: ReadOptions) -> Iterator[Parsed]:
    lines = pl.read_lines(
        "".join(chunk.text for chunk in chunks).rstrip().encode(), row_index_name=LINE, row_index_offset=1
    )
    if lines.height < 3 or len(first := re.split(r"\t| (?=\S+$)", lines["line"][0].strip())) != 2:
        raise InputError(f"{source}, line 1: expected a sample and a chromosome, then a header and one line per bin.")
    (sample, chrom), header = first, lines["line"][1].strip()
    # Nearly all lines repeat the one before, so only the first of each run is parsed.
    runs = lines[2:].filter(pl.col("line").ne_missing(pl.col("line").shift()))
    starts = (runs[LINE].to_numpy().astype(np.int64) - 3) * options.step
    ends = np.append(starts[1:], (lines.height - 2) * options.step)
    runs = runs.with_columns(pl.col("line").str.strip_chars(), chrom=pl.lit(chrom), start=starts, end=ends)
    notes = [f"The file does not state its bin size; {options.step:,} bases were taken (read option step)."]
    place = runs.select(LINE, "chrom", "start", "end")
    if kind == "statebyline":
        wrong = ~runs["line"].str.contains(r"^\d{1,3}$")
        Cells(runs, source).refuse(wrong, runs["line"], "{} is not a state's number. Every line is one bin.")
        yield Parsed(kind, [place.with_columns(label=runs["line"])], "states", sample=sample, notes=notes)
        return
    marks = header.split("\t") if "\t" in header else header.split()
    if len(marks) > limits.ATTRIBUTES_PER_FILE:
        raise InputError(f"{source} has more than {limits.ATTRIBUTES_PER_FILE:,} marks.")
    calls = runs["line"].str.extract_all(r"\S+")
    wrong = (calls.list.len() != len(marks)) | ~runs["line"].str.contains(r"^[012](\s+[012])*$")
    Cells(runs, source).refuse(
        wrong, runs["line"], f"{{}} is not {len(marks)} calls of 0, 1 or 2. Is the file cut off?"
    )
    chosen = [index for index, mark in enumerate(marks) if options.column in (None, "*", mark, str(index + 1))]
    if not chosen:
        raise InputError(f"{source} has no mark {shown(options.column)}. It has {listed(marks, 20)}.")
    for index in chosen:
        values = calls.list.get(index).cast(pl.Float64).replace(2, float("nan"))
        batch = place.with_columns(value=values).group_by(pl.col("value").rle_id().alias("run"), maintain_order=True)
        joined = batch.agg(pl.col(LINE, "chrom", "start", "value").first(), pl.col("end").last()).drop("run")
        yield Parsed(
            kind, [joined], "measured", name=marks[index], sample=sample, picked={"column": str(index + 1)}, notes=notes
        )
