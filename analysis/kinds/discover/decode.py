"""Each bin's most probable state, and what the segmentations are summed up to."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.kinds.discover.binarise import Binarised
from analysis.plots.genome import CELLS
from analysis.stats import hmm
from analysis.stats.baum_welch import MISSING, Parameters
from attributes import kernels
from attributes.attribute import Attribute
from attributes.layout import Block, Layout
from attributes.track import EMPTY, Floats, Track, concatenate, ranges


@dataclass(frozen=True)
class Decoded:
    """One sample on one block."""

    block: Block
    track: Track
    """On the block's axis, with states from 0."""
    cells: pl.DataFrame
    """chrom, start, end, state and bases, in the cells of the genome overview."""
    overlaps: Floats
    """Shape (states, annotations), in bases."""
    log_likelihood: float


def decode(
    part: Binarised, parameters: Parameters, bin_size: int, annotations: list[Attribute], layout: Layout
) -> Decoded:
    piece, block, count = part.piece, part.block, len(parameters.start)
    chains = piece.bin_by_bin()
    model = hmm.Model.of(parameters.start, parameters.transitions, parameters.log_emissions(piece.patterns))
    posterior, log_likelihood = hmm.forward_backward(model, chains)
    states = posterior.argmax(axis=1)
    del posterior
    # A bin without any mark's call carries the chain on, but gets no state.
    known = (piece.patterns != MISSING).any(axis=1)[chains.symbols]
    bins = ranges(part.firsts, np.diff(chains.bounds))[known]
    starts, ends = block.bins(bin_size)
    track = block.masked(Track(starts[bins], ends[bins], states[known].astype(np.float64)).joined())

    def bases_in(regions: Track) -> np.ndarray:
        """Shape (values of `regions`, states)."""
        starts, ends, state, value = kernels.collect(track, regions)
        size = (int(regions.values.max(initial=1)) + 1) * count
        return np.bincount((value * count + state).astype(np.int64), ends - starts, size).reshape(-1, count)

    overlaps = np.array([bases_in(block.covered(annotation))[1] for annotation in annotations]).reshape(-1, count)
    width = bin_size * -(-max(layout.sizes.values()) // (CELLS * bin_size))
    cell_starts, cell_ends = block.bins(width, track)
    bases = bases_in(Track(cell_starts, cell_ends, np.arange(len(cell_starts), dtype=np.float64)))
    cell, state = np.nonzero(bases)
    cells = block.frame(cell_starts[cell], cell_ends[cell], state=state, bases=bases[cell, state].astype(np.int64))
    return Decoded(block, track, cells, overlaps.T, log_likelihood)


def segmentation(sample: str, parts: list[Decoded], labels: list[str], model: int, layout: Layout) -> Attribute:
    """With all of the model's states, used or not, so that their colours are the same in every sample."""
    by_block = {id(part.block): part.track for part in parts}
    tracks, counts = zip(*(block.off_axis(by_block.get(id(block), EMPTY)) for block in layout.blocks), strict=True)
    states = layout.attribute(f"{sample} states", concatenate(tracks), np.concatenate(counts), labels)
    return replace(states, sample=sample, state_model=model)
