"""Where to predict: stretches like the target's own observations, in which it has no measurement at all."""

from dataclasses import replace

import numpy as np

from analysis.engine.work import Work
from analysis.kinds.predict.surroundings import Surroundings
from analysis.methods.observations import choose_sites
from analysis.methods.regression.data import BIN_COST
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import FeatureMatrix, build
from attributes import intervals, sequence
from attributes.attribute import Attribute
from attributes.errors import InputError, listed
from attributes.layout import Block
from attributes.meaning import POINT
from attributes.sites import Sites
from attributes.track import Track, concatenate

ON_CPGS = 0.8


def usual_width(attribute: Attribute) -> int:
    rows = attribute.track.take(slice(None, None, attribute.track.rows // 10_000 + 1))
    return int(np.median(rows.ends - rows.starts)) if rows.rows else 0


class Places:
    def __init__(
        self,
        target: Attribute,
        sites: Sites,
        features: list[Attribute],
        dna: Attribute | None,
        complete: bool,
        work: Work,
    ) -> None:
        """`complete` says that only places with every feature will be predicted."""
        self.target, self.sites, self.features, self.dna, self.complete = target, sites, features, dna, complete
        self.width = sites.bin_size or usual_width(target)
        # A feature from the same array or the same sites says where the target's missing rows would be.
        self.templates = [
            feature
            for feature in features
            if sites.name == "row"
            and feature.kind == "signal"
            and choose_sites(feature, work.layout).name == "row"
            and max(usual_width(feature), POINT) == max(self.width, POINT)
        ][: 1 if complete else None]
        self.offsets = cpg_offsets(target, dna, work) if dna else []
        if not (sites.regions or self.templates or dna or self.unknown):
            sparsest = sorted(features, key=lambda feature: (feature.gaps == "zero", feature.track.bases))
            work.layout.require_room(
                sparsest[:1] if complete else self.guides or None, self.width, BIN_COST, work.threads
            )
        self.stretches = work.map(self.on, work.layout.blocks)

    @property
    def unknown(self) -> bool:
        """Whether the target is of single sites, and nothing says where its other sites are."""
        return self.sites.name == "row" and self.width <= POINT and not (self.templates or self.dna)

    @property
    def guides(self) -> list[Attribute]:
        """The features that were measured in some places only, or else all."""
        limited = [feature for feature in self.features if feature.kind == "signal" and feature.gaps == "missing"]
        return limited or self.features

    def on(self, block: Block) -> Track:
        """The stretches without a measurement, with NaN for every value."""
        if self.sites.regions:
            starts, ends = self.sites.places(block, self.target)
        elif self.sites.bin_size:
            starts, ends = block.bins(self.width, self.reach(block))
        else:
            starts, ends, _ = self.rows(block)
        # A measurement that a mask hides is still a measurement.
        unmasked = replace(block, include=None, exclude=None)
        measured = unmasked.means(self.target, starts, ends)
        allowed = intervals.overlaps(starts, ends, block.masked(block.extent))
        return Track(starts, ends, measured).take(np.isnan(measured) & (starts < ends) & allowed)

    def reach(self, block: Block) -> Track:
        """Where bins are worth predicting: with the features, or without any between the target's first and last."""
        if self.complete:
            return min((block.track(feature) for feature in self.features), key=lambda track: track.bases)
        if self.guides:
            return intervals.union(*concatenate(block.track(feature) for feature in self.guides)[:2])
        stored = block.stored(self.target)
        firsts, stops = (np.searchsorted(stored.starts, edges) for edges in block.extent[:2])
        return intervals.union(stored.starts[firsts[firsts < stops]], stored.ends[stops[firsts < stops] - 1])

    def rows(self, block: Block) -> Track:
        """The target's own rows without a value, and those of the DNA, the templates or a grid that lie clear of it."""
        taken = block.stored(self.target)
        found = [taken.take(np.isnan(taken.values))]
        sources = [cpgs(block, self.dna, self.offsets, self.width)] if self.dna else []
        sources += [block.stored(template) for template in self.templates]
        if not (sources or self.unknown):
            starts, ends = block.bins(self.width, self.reach(block))
            sources = [Track(starts, ends, np.zeros(len(starts)))]
        for others in sources:
            found.append(others.take(~intervals.overlaps(others.starts, others.ends, taken)))
            taken = intervals.union(*concatenate([taken, found[-1]])[:2])
        rows = concatenate(found)
        return rows.take(np.argsort(rows.starts, kind="stable"))


def cpgs(block: Block, dna: Attribute, offsets: list[int], width: int) -> Track:
    """Rows of this width that start so many bases after the C of each CpG."""
    found = []
    for chrom, origin in zip(block.chroms, block.origins, strict=True):
        bases = sequence.bases_of(dna, chrom) & 7
        found.append(origin + np.flatnonzero((bases[:-1] == 1) & (bases[1:] == 2)))
    starts = np.add.outer(np.concatenate(found), offsets).ravel()
    return Track(starts, starts + width, np.zeros(len(starts)))


def cpg_offsets(target: Attribute, dna: Attribute, work: Work) -> list[int]:
    """Whether the target's rows start at a CpG's C (0), at its G (1), or at both, as those of two strands do."""

    def on_block(block: Block) -> list[int]:
        starts, at = block.stored(target).starts, cpgs(block, dna, [0], 1).starts
        covered = intervals.overlaps(starts, starts + 1, block.stored(dna))
        return [int(covered.sum()), *(int(np.isin(starts - offset, at).sum()) for offset in (0, 1))]

    rows, *hits = np.sum(work.map(on_block, work.layout.blocks), axis=0).tolist()
    if usual_width(target) > POINT or sum(hits) <= ON_CPGS * rows:
        raise InputError(
            f"sequence: the rows of {target.name} are not single CpGs of {dna.name}. Check that both are of one "
            "assembly, or leave out sequence and choose a bin size."
        )
    offsets = [offset for offset in (0, 1) if hits[offset] > (1 - ON_CPGS) * rows]
    return offsets if usual_width(target) == 1 else offsets[:1]


def gaps_of(validation: Validation, places: Places) -> tuple[FeatureMatrix, list[str], str]:
    """The stretches without a measurement that can be predicted; notes on the others; and why, if there are none."""
    data, params, work = validation.data, validation.params, validation.work
    stretches, features, names = places.stretches, data.matrix.columns.features, work.layout.chroms
    notes = []
    allowed = None
    if params.scope == "chromosome" or "chrom" in params.region_features:
        allowed = np.isin(np.arange(len(names)), list(data.matrix.spans))
        if unseen := [name for name, known in zip(names, allowed, strict=True) if not known]:
            notes.append(f"Nothing is predicted on {listed(unseen)}: this model knows only its training chromosomes.")
    if isinstance(features, Surroundings):
        features = replace(features, in_gaps=True)
        pairs = zip(features.attributes, features.lacking[1], strict=True)
        if partial := [f"{attribute.name} in {share:.0%}" for attribute, share in pairs if share]:
            notes.append(f"Some gaps lack a feature, and are predicted from the rest: {listed(partial)}.")
    gaps, lacking = build(stretches, features, work, allowed)
    counts = zip(features.attributes, lacking, strict=True)
    if short := [f"{attribute.name} in {count:,}" for attribute, count in counts if count]:
        notes.append(f"Where the target is missing, a feature is too, so there is no prediction: {listed(short)}.")
    if places.unknown:
        notes.append(
            f"{data.target.name} is of single sites, and no feature says where its other sites are, so only its rows "
            "without a value are predicted. To predict elsewhere, set bin_size, or give the DNA as sequence."
        )
    if data.target.gaps == "zero":
        notes.append(
            f"Gaps in {data.target.name} count as measured zeros, and are not predicted. If they were not measured, "
            "read it with gaps=missing."
        )
    name = data.target.name
    if places.unknown:
        obstacle = (
            f"{name} is of single sites, and no feature says where its other sites are. Set a bin size, or give DNA."
        )
    elif lacking.any():
        obstacle = f"wherever {name} is missing, a feature is too."
    elif any(track.rows for track in stretches):
        obstacle = f"{name} is missing only on chromosomes that this model does not know."
    elif data.target.gaps == "zero":
        obstacle = f"the gaps of {name} were read as measured zeros. If they are not, read it with gaps=missing."
    else:
        obstacle = (
            f"wherever the features have data, {name} is measured." if features.attributes else f"{name} has no gap."
        )
    return replace(gaps, columns=data.matrix.columns), notes, obstacle
