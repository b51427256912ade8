"""The matrices on disk: NumPy's .npz, written and read a part at a time."""

import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import numpy as np

from analysis.engine.work import Work
from analysis.methods.profiles import Bins
from analysis.text import words
from attributes import mapped, memory
from attributes.ahead import ahead
from attributes.errors import InputError, counted
from attributes.track import Ints, slices

PART_CELLS = 2**19
HELD_BYTES = 2**27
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


def on_disk(matrix: np.ndarray, work: Work) -> np.ndarray:
    """The same matrix, mapped from a scratch file."""
    mapped.save(matrix.ravel(), path := work.scratch / f"{uuid4()}.npy")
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
                for rows in ahead(map(matrix.__getitem__, (order[part] for part in row_parts(*matrix.shape)))):
                    file.write(rows.data.cast("B"))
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
