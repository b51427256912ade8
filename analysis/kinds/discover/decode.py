"""Each bin's most probable state, and what the segmentations are summed up to."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.kinds.discover.binarise import Binarised
from analysis.pages.ideograms import CELLS
from analysis.stats import hmm
from analysis.stats.baum_welch import MISSING, Parameters
from attributes import kernels
from attributes.attribute import Attribute
from attributes.layout import Layout
from attributes.track import Floats, Track, ranges


@dataclass(frozen=True)
class Decoded:
    """One sample on one block."""

    rows: pl.DataFrame
    """chrom, start, end and value, the state from 0."""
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
    return Decoded(block.frame(track.starts, track.ends, value=track.values), cells, overlaps.T, log_likelihood)


def segmentation(sample: str, parts: list[Decoded], labels: list[str], model: int, layout: Layout) -> Attribute:
    """With all of the model's states, used or not, so that their colours are the same in every sample."""
    rows = pl.concat(part.rows for part in parts)
    runs = rows["chrom"].rle().struct.unnest()
    stops = np.cumsum(runs["len"].to_numpy(), dtype=np.int64).tolist()
    spans = dict(zip(runs["value"], zip([0, *stops], stops, strict=False), strict=True))
    track = Track(*(rows[name].to_numpy(writable=True) for name in ("start", "end", "value")))
    return Attribute(
        f"{sample} states",
        "states",
        "missing",
        track,
        spans,
        layout.genome,
        labels=tuple(labels),
        sample=sample,
        state_model=model,
    )
