"""Each bin's most probable state, and what the segmentations are summed up to."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.discover.binarise import Binarised
from analysis.kinds.discover.model_file import ModelFile
from analysis.plots.genome import CELLS
from analysis.stats import hmm
from analysis.stats.baum_welch import MISSING, Parameters
from attributes import kernels, store
from attributes.attribute import Attribute
from attributes.destinations import file_name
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


@dataclass(frozen=True)
class Segmented:
    """All samples."""

    tracks: dict[str, Attribute]
    """By file name."""
    cells: pl.DataFrame
    """As in `Decoded`, with each sample's number."""
    bases: np.ndarray
    """Shape (samples, states)."""
    overlaps: Floats
    log_likelihood: float


def segment_all(
    by_sample: dict[str, list[Binarised]],
    model: ModelFile,
    labels: list[str],
    annotations: list[Attribute],
    bin_size: int,
    work: Work,
) -> Segmented:
    tracks: dict[str, Attribute] = {}
    cells, bases = [], np.zeros((len(by_sample), len(labels)))
    overlaps, log_likelihood = np.zeros((len(labels), len(annotations))), 0.0
    for number, (sample, parts) in enumerate(by_sample.items()):
        work.progress(0.85 + 0.15 * number / len(by_sample), f"Segmenting {sample}")
        decoded = work.map(lambda part: decode(part, model.parameters, bin_size, annotations, work.layout), parts)
        name = f"{file_name(sample)[:100]}_segments.bed"
        while name.lower() in map(str.lower, tracks):
            name = f"{number + 1}_{name}"
        # On disk, so that memory does not grow with the samples.
        folder = work.scratch / f"states-{number}"
        store.save(segmentation(sample, decoded, labels, model.number, work.layout), folder)
        tracks[name] = store.load(folder)
        for part in decoded:
            cells.append(part.cells.with_columns(sample=number))
            bases[number] += np.bincount(part.cells["state"], part.cells["bases"], len(labels))
            overlaps += part.overlaps
            log_likelihood += part.log_likelihood
    return Segmented(tracks, pl.concat(cells), bases, overlaps, log_likelihood)


def decode(
    part: Binarised, parameters: Parameters, bin_size: int, annotations: list[Attribute], layout: Layout
) -> Decoded:
    runs, block, count = part.runs, part.block, len(parameters.start)
    chains = runs.bin_by_bin()
    model = hmm.Model.of(parameters.start, parameters.transitions, parameters.log_emissions(runs.patterns))
    posterior, log_likelihood = hmm.forward_backward(model, chains)
    states = posterior.argmax(axis=1)
    del posterior
    # A bin without any mark's call carries the chain on, but gets no state.
    known = (runs.patterns != MISSING).any(axis=1)[chains.symbols]
    bins = ranges(part.firsts, np.diff(chains.bounds))[known]
    starts, ends = block.bins(bin_size)
    track = block.masked(Track(starts[bins], ends[bins], states[known].astype(np.float64)).joined())

    def bases_in(regions: Track) -> np.ndarray:
        """The bases of each state in the regions of each value. Shape (values, states)."""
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
    """A sample's track of states. It names the unused ones too, so that colours are the same in every sample."""
    by_block = {id(part.block): part.track for part in parts}
    tracks, counts = zip(*(block.off_axis(by_block.get(id(block), EMPTY)) for block in layout.blocks), strict=True)
    states = layout.attribute(f"{sample} states", concatenate(tracks), np.concatenate(counts), labels)
    return replace(states, sample=sample, state_model=model)
