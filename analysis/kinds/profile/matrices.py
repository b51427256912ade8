"""The matrices on disk: NumPy's .npz, written and read a part at a time, and deepTools' text format."""

import json
import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from analysis.engine.work import Work
from analysis.methods.profiles import Bins
from analysis.text import words
from attributes import mapped, memory
from attributes.errors import InputError, counted
from attributes.track import Ints, slices

PART_CELLS = 2**19
HELD_BYTES = 2**28
MOST_BYTES = 20 * 2**30
WORKING_COPIES = 7
"""Of one track's matrix, when replicates with several controls are averaged."""
LOCAL_HEADER = struct.Struct("<26xHH")
"""What precedes a zip's member: it ends with the lengths of the name and the extra field that follow."""


def require_room(sites: int, bins: Bins, tracks: int, *, combined: bool) -> None:
    each, room = 4 * sites * bins.count, memory.budget()
    needed = each * (WORKING_COPIES if combined else 2)
    if needed <= room and each * tracks <= MOST_BYTES:
        return
    amount, limit, of = (needed, room, "memory") if needed > room else (each * tracks, MOST_BYTES, "disk")
    size = int(np.ceil(bins.size * max(needed / room, each * tracks / MOST_BYTES)))
    raise InputError(
        f"bin_size: {sites:,} sites in {bins.count:,} bins for {counted(tracks, 'track')} need about "
        f"{amount / 2**30:,.1f} GB of {of}, and the limit here is {limit / 2**30:,.1f} GB. Choose a bin size of "
        f"{size:,} or more, a shorter flank, or fewer sites."
    )


def held(matrix: np.ndarray, number: int, work: Work) -> np.ndarray:
    """The same matrix until the order of its rows is known; mapped from disk once there are many."""
    if (number + 1) * matrix.nbytes <= HELD_BYTES:
        return matrix
    mapped.save(matrix.ravel(), path := work.scratch / f"matrix-{number}.npy")
    return mapped.load(path).reshape(matrix.shape)


def row_parts(rows: int, columns: int) -> Iterator[slice]:
    return slices(rows, PART_CELLS // columns + 1)


def write_npz(path: Path, matrices: dict[str, np.ndarray], order: Ints) -> None:
    """Uncompressed, so that `Matrices` can read any rows, and without dates, so that equal results have equal bytes."""
    names: list[str] = []
    with zipfile.ZipFile(path, "w") as archive:
        for name, matrix in matrices.items():
            # A slash would make a folder for whoever unpacks it.
            names.append(words.unused(name.replace("/", "_").replace("\\", "_"), names))
            with archive.open(zipfile.ZipInfo(f"{names[-1]}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(matrix))
                for part in row_parts(*matrix.shape):
                    file.write(matrix[order[part]].data.cast("B"))
            mapped.drop_pages(matrix)


class Matrices:
    """The arrays of `write_npz`, by number. `np.load` could only read each one whole."""

    def __init__(self, path: Path) -> None:
        self.path, self.offsets = path, []
        with zipfile.ZipFile(path) as archive, path.open("rb") as file:
            for member in archive.infolist():
                file.seek(member.header_offset)
                file.seek(sum(LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))), 1)
                np.lib.format.read_magic(file)
                (self.sites, self.bins), _, _ = np.lib.format.read_array_header_1_0(file)
                self.offsets.append(file.tell())

    def rows(self, number: int, part: slice) -> np.ndarray:
        first, stop, _ = part.indices(self.sites)
        offset = self.offsets[number] + 4 * first * self.bins
        return np.fromfile(self.path, np.float32, (stop - first) * self.bins, offset=offset).reshape(-1, self.bins)


def write_deeptools(
    path: Path, matrices: Matrices, names: Sequence[str], sites: pl.DataFrame, groups: pl.Series, bins: Bins
) -> None:
    """As `computeMatrix` writes it. Each group's rows are together, and those with none, at the end, are left out."""
    sizes, labels = groups.drop_nulls().rle().struct.unnest()
    point = {"start": "TSS", "end": "TES", "scale": None}.get(bins.anchor, "center")
    for_each = {"upstream": bins.upstream, "downstream": bins.downstream, "body": bins.body, "bin size": bins.size}
    for_each |= {"unscaled 5 prime": 0, "unscaled 3 prime": 0}
    header = {key: [value] * len(names) for key, value in (for_each | {"ref point": point}).items()} | {
        "verbose": False,
        "bin avg type": "mean",
        "missing data as zero": False,
        "min threshold": None,
        "max threshold": None,
        "scale": 1,
        "skip zeros": False,
        "nan after end": False,
        "proc number": 1,
        "sort regions": "keep",
        "sort using": "mean",
        "group_labels": labels.to_list(),
        "group_boundaries": [0, *sizes.cum_sum()],
        "sample_labels": list(names),
        "sample_boundaries": [number * bins.count for number in range(len(names) + 1)],
    }
    places = as_bed(sites.head(int(sizes.sum())))

    def lines() -> Iterable[bytes]:
        # deepTools takes every @ out of the header's line.
        yield b"@" + json.dumps(header, separators=(",", ":")).replace("@", "\\u0040").encode() + b"\n"
        for part in row_parts(places.height, bins.count * len(names)):
            part = slice(part.start, min(part.stop, places.height))
            values = pl.from_numpy(np.hstack([matrices.rows(n, part) for n in range(len(names))]), orient="row")
            rows = places[part].hstack(values.fill_nan(None))
            yield rows.write_csv(separator="\t", include_header=False, null_value="nan", quote_style="never").encode()

    with igzip.IGzipFile(path, "wb", 1, mtime=0) as file:
        file.writelines(lines())


def as_bed(sites: pl.DataFrame) -> pl.DataFrame:
    """The six columns of BED. A site without a name is called after its place."""
    name = pl.col("name").fill_null(pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end"))
    return sites.select("chrom", "start", "end", name.str.replace_all(r"\s", "_"), score=0, strand="strand")
