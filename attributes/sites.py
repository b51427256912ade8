"""Where a track is measured: in bins, over regions, or at its own rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from attributes import kernels, sequence
from attributes.attribute import Attribute
from attributes.layout import Block
from attributes.track import Floats, Ints, Track, as_ints


@dataclass(frozen=True)
class Sites:
    """With neither a bin size nor regions, the sites are each track's own rows."""

    bin_size: int | None = None
    regions: Attribute | None = None

    @property
    def name(self) -> Literal["bin", "region", "row"]:
        return "bin" if self.bin_size else "region" if self.regions else "row"

    @cached_property
    def region_rows(self) -> pl.DataFrame:
        return self.regions.regions().select("chrom", "start", "end") if self.regions else pl.DataFrame()

    @cached_property
    def region_spans(self) -> dict[str, tuple[int, int]]:
        """Each chromosome's first row in `region_rows`, and one past its last."""
        lengths, chroms = self.region_rows["chrom"].rle().struct.unnest()
        stops = lengths.cum_sum()
        return dict(zip(chroms, zip(stops - lengths, stops, strict=True), strict=True))

    def places(self, block: Block, attribute: Attribute, track: Track | None = None) -> tuple[Ints, Ints]:
        """The starts and ends on a block's axis, by start: all regions, or the attribute's bins with data or its rows.

        `track` is `block.track(attribute)`, if the caller has that already. Only regions may overlap.
        """
        if self.bin_size:
            return block.bins(self.bin_size, block.track(attribute) if track is None else track)
        if not self.regions:
            return block.stored(attribute)[:2]
        spans = [self.region_spans[chrom] for chrom in block.chroms if chrom in self.region_spans] or [(0, 0)]
        _, starts, ends = block.place(self.region_rows[min(spans)[0] : max(spans)[1]])
        order = np.argsort(starts, kind="stable")
        return starts[order], ends[order]

    def counted_means(self, block: Block, attribute: Attribute) -> tuple[Track, Floats]:
        """The attribute's mean at each of `places`, NaN without data; and its bases with data there."""
        track = block.track(attribute)
        starts, ends = map(as_ints, self.places(block, attribute, track))
        if attribute.kind == "sequence":
            sequence.require_single(attribute)
            return Track(starts, ends, block.measures(attribute, starts, ends)[:, 0]), (ends - starts) * 1.0
        bases = np.empty(len(starts))
        return Track(starts, ends, kernels.counted_means(track, starts, ends, bases)), bases

    def means(self, block: Block, attribute: Attribute) -> Track:
        """The attribute's means at the sites where it has data."""
        return self.counted_means(block, attribute)[0].defined()
