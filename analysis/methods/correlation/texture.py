"""What the tests of windows need to know of a whole pair's values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.methods.correlation.observe import Observed
from analysis.stats import correlation, whitening
from attributes.track import Floats, Ints


class Texture(NamedTuple):
    length: int
    """Of all observations."""
    runs: int
    """Of equal observations."""
    lowest: Floats
    """Of each track."""
    lots: Ints
    sample: Floats
    """Chunks of both tracks' values, one for each of the lots, as `whitening.sampled` gives them."""

    @classmethod
    def of(cls, observed: Observed) -> "Texture":
        (starts, ends, x, y), block = observed.observations, observed.block
        begins = correlation.run_starts(observed.observations, block.extent.ends)
        lots, sample = whitening.sampled(x, y, begins, np.searchsorted(starts, block.origins), block.sizes)
        lowest = np.array([x.min(initial=np.inf), y.min(initial=np.inf)])
        return cls(int(ends.sum() - starts.sum()), int(np.count_nonzero(begins)), lowest, lots, sample)

    @classmethod
    def joined(cls, parts: Sequence["Texture"]) -> "Texture":
        lengths, runs, lowest, lots, samples = zip(*parts, strict=True)
        drawn = np.argsort(all_lots := np.concatenate(lots), kind="stable")[: whitening.CHUNKS]
        return cls(sum(lengths), sum(runs), np.min(lowest, 0), all_lots[drawn], np.hstack(samples)[:, drawn])

    @property
    def run_length(self) -> float:
        return self.length / max(self.runs, 1)
