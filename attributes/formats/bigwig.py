"""bigWig's rows, straight from its data blocks into arrays (the layout is in Kent et al. 2010).

pybigtools hands rows over one Python tuple at a time, which takes ten times as long. The tests hold this
reader to it. Zoom levels are never read: they are approximate.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from attributes.formats.bbi import Indexed
from attributes.track import ranges

MAGIC = bytes.fromhex("26fc8f88")
BEDGRAPH, FIXED_STEP = 1, 3
"""Two of the types of section. The one between them is variableStep."""
WORDS_PER_ROW = np.array([0, 3, 2, 1])
"""By a section's type."""


class BigWig(Indexed):
    def batches(self) -> Iterator[pl.DataFrame]:
        return map(self.rows, self.groups())

    def rows(self, sections: list[bytes]) -> pl.DataFrame:
        """A section is six words of header, and then its rows, whose last word is the value."""
        if any(len(section) < 24 or len(section) % 4 for section in sections):
            raise self.damaged
        words = np.frombuffer(b"".join(sections), "<u4")
        lengths = np.array([len(section) // 4 for section in sections])
        firsts = np.cumsum(lengths) - lengths
        chrom, origin, _, step, span, last = (words[firsts + word].astype(np.int64) for word in range(6))
        kind, count = last & 0xFF, last >> 16
        if kind.min() < 1 or kind.max() > 3 or (6 + count * WORDS_PER_ROW[kind] > lengths).any():
            raise self.damaged
        if not self.names.keys() >= set(chrom.tolist()):
            raise self.damaged
        if (kind == BEDGRAPH).all() and (6 + 3 * count == lengths).all():
            starts, ends, values = (
                np.frombuffer(b"".join([section[24:] for section in sections]), "<u4").reshape(-1, 3).T
            )
        else:
            number, kinds = ranges(np.zeros_like(count), count), np.repeat(kind, count)
            places = np.repeat(firsts + 6, count) + number * WORDS_PER_ROW[kinds]
            values = words[places + WORDS_PER_ROW[kinds] - 1]
            starts = np.where(
                kinds == FIXED_STEP, np.repeat(origin, count) + number * np.repeat(step, count), words[places]
            )
            ends = np.where(kinds == BEDGRAPH, words[places + (kinds == BEDGRAPH)], starts + np.repeat(span, count))
        present, codes = np.unique(chrom, return_inverse=True)
        names = pl.Series([self.names[number] for number in present.tolist()], dtype=pl.Categorical)
        with np.errstate(invalid="ignore"):  # A signalling NaN is a missing value like any other.
            values = values.view("<f4").astype(np.float64)
        columns = {"start": starts.astype(np.int64), "end": ends.astype(np.int64), "value": values}
        return pl.DataFrame({"chrom": names.gather(np.repeat(codes.astype(np.uint32), count)), **columns})
