"""Two sets of peaks, whose r is small even when they coincide far more than by chance."""

import numpy as np

from analysis.engine.work import Mapper
from analysis.methods.correlation.facts import PairFacts
from analysis.methods.sets import as_ones
from attributes import intervals, kernels
from attributes.attribute import Attribute
from attributes.layout import Block, Layout


def overlap(a: Attribute, b: Attribute, regions: Attribute | None, layout: Layout, mapper: Mapper) -> PairFacts:
    """How many bases the sets share, on the chromosomes that both are on and within the masks and regions."""

    def on_block(whole: Block) -> list[int]:
        block = whole.ending_with(a, b)
        first, second = (block.track(as_ones(peaks)) for peaks in (a, b))
        first = intervals.intersect(first, block.covered(regions)) if regions else first
        starts, ends, x, y = kernels.collect(first, second)
        return [int((ends - starts)[inside > 0].sum()) for inside in (np.ones(len(x)), x, y, x * y)]

    total, in_a, in_b, shared = np.sum(mapper(on_block, layout.blocks), 0).tolist()
    if not (in_a and in_b):
        return {}
    return {
        "shared_bases": shared,
        "share_of_a": shared / in_a,
        "share_of_b": shared / in_b,
        "jaccard": shared / (in_a + in_b - shared),
        "enrichment": shared * total / (in_a * in_b),
    }
