"""Where to predict: stretches like the target's own observations, in which it has no measurement at all."""

from dataclasses import replace

import numpy as np

from analysis.engine.work import Work
from analysis.methods.observations import choose_sites
from analysis.methods.regression.data import BIN_COST, Data
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import FeatureMatrix, build
from attributes import intervals
from attributes.attribute import Attribute
from attributes.errors import listed
from attributes.layout import Block
from attributes.meaning import POINT
from attributes.track import EMPTY, Track, concatenate


def usual_width(attribute: Attribute) -> int:
    rows = attribute.track.take(slice(None, None, attribute.track.rows // 10_000 + 1))
    return int(np.median(rows.ends - rows.starts)) if rows.rows else 0


class Places:
    def __init__(self, data: Data, work: Work) -> None:
        self.target, self.sites, self.features = data.target, data.sites, data.matrix.columns.features
        self.width = self.sites.bin_size or usual_width(self.target)
        # A feature from the same array or the same sites says where the target's missing rows would be.
        alike = (
            feature
            for feature in self.features.attributes
            if feature.kind == "signal"
            and choose_sites(feature, work.layout).name == "row"
            and max(usual_width(feature), POINT) == max(self.width, POINT)
        )
        self.template = next(alike, None) if self.sites.name == "row" else None
        if not (self.sites.regions or self.template or self.unknown):
            sparsest = min(self.features.attributes, key=lambda feature: (feature.gaps == "zero", feature.track.bases))
            work.layout.require_room([sparsest], self.width, BIN_COST, work.threads)

    @property
    def unknown(self) -> bool:
        """Whether the target is of single sites, and no feature says where its other sites are."""
        return self.sites.name == "row" and self.width <= POINT and not self.template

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
        return Track(starts, ends, measured).take(np.isnan(measured) & (starts < ends))

    def reach(self, block: Block) -> Track:
        """The bases of the feature that has the fewest. No prediction is possible outside them."""
        return min((block.track(feature) for feature in self.features.attributes), key=lambda track: track.bases)

    def rows(self, block: Block) -> Track:
        """The target's own rows without a value, and those of the template or of a grid that lie clear of its rows."""
        stored = block.stored(self.target)
        if self.template:
            others = block.stored(self.template)
        elif self.unknown:
            others = EMPTY
        else:
            starts, ends = block.bins(self.width, self.reach(block))
            others = Track(starts, ends, np.zeros(len(starts)))
        clear = ~intervals.overlaps(others.starts, others.ends, stored)
        rows = concatenate([stored.take(np.isnan(stored.values)), others.take(clear)])
        return rows.take(np.argsort(rows.starts, kind="stable"))


def gaps_of(validation: Validation) -> tuple[FeatureMatrix, list[str], str]:
    """The stretches that have every feature and no measurement; notes on the others; and why, if there are none."""
    data, params, work = validation.data, validation.params, validation.work
    places, names = Places(data, work), work.layout.chroms
    stretches = work.map(places.on, work.layout.blocks)
    notes = []
    allowed = None
    if params.scope == "chromosome" or "chrom" in params.region_features:
        allowed = np.isin(np.arange(len(names)), list(data.matrix.spans))
        if unseen := [name for name, known in zip(names, allowed, strict=True) if not known]:
            notes.append(f"Nothing is predicted on {listed(unseen)}: this model knows only its training chromosomes.")
    gaps, lacking = build(stretches, places.features, work, allowed)
    pairs = zip(places.features.attributes, lacking, strict=True)
    if short := [f"{attribute.name} in {count:,}" for attribute, count in pairs if count]:
        notes.append(f"Where the target is missing, a feature is too, so there is no prediction: {listed(short)}.")
    if places.unknown:
        notes.append(
            f"{data.target.name} is of single sites, and no feature says where its other sites are, so only its rows "
            "without a value are predicted. To predict elsewhere, set bin_size, or give the sites as regions."
        )
    if data.target.gaps == "zero":
        notes.append(
            f"Gaps in {data.target.name} count as measured zeros, and are not predicted. If they were not measured, "
            "read it with gaps=missing."
        )
    name = data.target.name
    if places.unknown:
        obstacle = f"{name} is of single sites, and no feature says where its other sites are. Set a bin size."
    elif lacking.any():
        obstacle = f"wherever {name} is missing, a feature is too."
    elif any(track.rows for track in stretches):
        obstacle = f"{name} is missing only on chromosomes that this model does not know."
    elif data.target.gaps == "zero":
        obstacle = f"the gaps of {name} were read as measured zeros. If they are not, read it with gaps=missing."
    else:
        obstacle = f"wherever the features have data, {name} is measured."
    return replace(gaps, columns=data.matrix.columns), notes, obstacle
