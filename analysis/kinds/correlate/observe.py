"""What counts as one observation of a pair: a piece of its collection, a bin or a region."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from analysis.stats.correlation import Observations
from attributes import kernels, sequence
from attributes.attribute import Attribute
from attributes.errors import InputError
from attributes.layout import Block, Layout
from attributes.track import Floats, Track, union


@dataclass(frozen=True)
class Observed:
    """A pair's observations on one block."""

    block: Block
    observations: Observations
    """Bins and regions stand as single bases at their middles, so that each is in a window wholly or not at all."""
    bases: int


@dataclass
class Observer:
    layout: Layout
    bin_size: int | None = None
    regions: Attribute | None = None
    by_piece: bool = False
    keep_long_zeros: bool = False
    binned: dict[tuple[Attribute, int, bytes], Track] = field(default_factory=dict)
    region_means: dict[tuple[Attribute, int, bytes], Floats] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.region_rows = self.regions.regions().select("chrom", "start", "end") if self.regions else pl.DataFrame()

    @property
    def by_length(self) -> bool:
        return not (self.by_piece or self.bin_size or self.regions)

    @property
    def unit(self) -> str:
        return "bin" if self.bin_size else "region" if self.regions else "piece"

    def require_fit(self, attribute: Attribute) -> None:
        if attribute.kind == "sequence":
            sequence.require_single(attribute)
            if self.unit == "piece":
                raise InputError(
                    f"{attribute.name} is DNA, which is measured over bins or regions. Set bin_size or regions."
                )

    def observe(self, a: Attribute, b: Attribute, index: int) -> Observed:
        block = self.layout.blocks[index].ending_with(*filter(None, (a, b, self.regions)))
        if self.regions:
            return self.over_regions(a, b, index, block)
        starts, ends, x, y = kernels.collect(self.track(a, index, block), self.track(b, index, block))
        bases = int(ends.sum() - starts.sum())
        if self.bin_size:
            starts = (starts + ends) // 2
            ends = starts + 1
        return Observed(block, Observations(starts, ends, x, y), bases)

    def track(self, attribute: Attribute, index: int, block: Block) -> Track:
        if not self.bin_size:
            return block.track(attribute, keep_long_zeros=self.keep_long_zeros)
        key = attribute, index, block.sizes.tobytes()
        if key not in self.binned:
            self.binned[key] = block.binned(attribute, self.bin_size, keep_long_zeros=self.keep_long_zeros)
        return self.binned[key]

    def over_regions(self, a: Attribute, b: Attribute, index: int, block: Block) -> Observed:
        _, starts, ends = block.place(self.region_rows)
        keys = [(attribute, index, block.sizes.tobytes()) for attribute in (a, b)]
        for key in keys:
            if key not in self.region_means:
                self.region_means[key] = block.means(key[0], starts, ends, keep_long_zeros=self.keep_long_zeros)
        x, y = (self.region_means[key] for key in keys)
        used = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        bases = union(starts[used], ends[used]).bases
        middles = (starts + ends) // 2
        used = used[np.argsort(middles[used], kind="stable")]
        return Observed(block, Observations(middles[used], middles[used] + 1, x[used], y[used]), bases)
