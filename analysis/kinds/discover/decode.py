"""Each bin's most probable state, and what the segmentations are summed up to."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from analysis.engine.work import Work
from analysis.kinds.discover.binarise import Binarised, high_bins
from analysis.kinds.discover.model_file import Binarising, ModelFile
from analysis.plots.genome import CELLS
from analysis.stats import hmm
from analysis.stats.baum_welch import MISSING, Parameters
from attributes import kernels, store
from attributes.attribute import Attribute
from attributes.destinations import file_name
from attributes.layout import Block, Layout
from attributes.track import EMPTY, Floats, Track, concatenate, ranges

FLANK_BINS = 20
"""On each side of a start site."""


@dataclass(frozen=True)
class Landmarks:
    """What states are compared with."""

    annotations: list[Attribute]
    start_sites: pl.DataFrame | None
    controls: dict[str, list[Attribute]]
    """By sample."""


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
    in_control: Floats
    """By state, the bases at which the control is high."""
    around: Floats
    """Shape (bins from upstream to downstream, states): the start sites that have this state there."""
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
    in_control: Floats
    """Shape (samples, states)."""
    around: Floats
    log_likelihood: float


def segment_all(
    by_sample: dict[str, list[Binarised]],
    model: ModelFile,
    labels: list[str],
    landmarks: Landmarks,
    settings: Binarising,
    work: Work,
) -> Segmented:
    tracks: dict[str, Attribute] = {}
    cells, bases = [], np.zeros((len(by_sample), len(labels)))
    overlaps, log_likelihood = np.zeros((len(labels), len(landmarks.annotations))), 0.0
    in_control, around = np.zeros_like(bases), np.zeros((2 * FLANK_BINS + 1, len(labels)))
    for number, (sample, parts) in enumerate(by_sample.items()):
        work.progress(0.85 + 0.15 * number / len(by_sample), f"Segmenting {sample}")
        controls = landmarks.controls.get(sample)
        high = high_bins(controls, settings, work) if controls else {}
        decoded = work.map(partial(decode, model.parameters, settings.bin_size, landmarks, high, work.layout), parts)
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
            in_control[number] += part.in_control
            around += part.around
            log_likelihood += part.log_likelihood
    return Segmented(tracks, pl.concat(cells), bases, overlaps, in_control, around, log_likelihood)


def decode(
    parameters: Parameters, bin_size: int, landmarks: Landmarks, high: dict[str, Track], layout: Layout, part: Binarised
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

    overlaps = np.array([bases_in(block.covered(annotation))[1] for annotation in landmarks.annotations])
    in_control = bases_in(high.get(block.chroms[0], EMPTY))[1]
    around = states_around(landmarks.start_sites, block, track, bin_size, count)
    width = bin_size * -(-max(layout.sizes.values()) // (CELLS * bin_size))
    cell_starts, cell_ends = block.bins(width, track)
    bases = bases_in(Track(cell_starts, cell_ends, np.arange(len(cell_starts), dtype=np.float64)))
    cell, state = np.nonzero(bases)
    cells = block.frame(cell_starts[cell], cell_ends[cell], state=state, bases=bases[cell, state].astype(np.int64))
    return Decoded(block, track, cells, overlaps.reshape(-1, count).T, in_control, around, log_likelihood)


def states_around(sites: pl.DataFrame | None, block: Block, track: Track, bin_size: int, count: int) -> Floats:
    found = np.zeros((2 * FLANK_BINS + 1, count))
    if sites is None or not track.rows:
        return found
    here, starts, ends = block.place(sites)
    here, starts = here[starts < ends], starts[starts < ends]  # Those beyond a chromosome's end are cut to nothing.
    steps, chroms = np.where(sites["strand"].gather(here) == "-", -bin_size, bin_size), block.chrom_of(starts)
    for row, offset in zip(found, range(-FLANK_BINS, FLANK_BINS + 1), strict=True):
        places = starts + offset * steps
        places = places[(places >= block.extent.starts[chroms]) & (places < block.extent.ends[chroms])]
        holders = np.searchsorted(track.starts, places, "right") - 1
        holders = holders[(holders >= 0) & (track.ends[holders] > places)]
        row[:] = np.bincount(track.values[holders].astype(np.int64), minlength=count)
    return found


def segmentation(sample: str, parts: list[Decoded], labels: list[str], model: int, layout: Layout) -> Attribute:
    """A sample's track of states. It names the unused ones too, so that colours are the same in every sample."""
    by_block = {id(part.block): part.track for part in parts}
    tracks, counts = zip(*(block.off_axis(by_block.get(id(block), EMPTY)) for block in layout.blocks), strict=True)
    states = layout.attribute(f"{sample} states", concatenate(tracks), np.concatenate(counts), labels)
    return replace(states, sample=sample, state_model=model)
