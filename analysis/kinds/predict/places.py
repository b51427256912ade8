"""Where to predict: stretches like the target's own observations, in which it has no measurement at all."""

from dataclasses import replace

import numpy as np

from analysis.engine.work import Work
from analysis.methods.observations import choose_sites
from analysis.methods.regression.data import BIN_COST, Data
from attributes import intervals
from attributes.attribute import POINT, Attribute
from attributes.layout import Block
from attributes.track import EMPTY, Track, concatenate


def usual_width(attribute: Attribute) -> int:
    rows = attribute.track.take(slice(None, None, attribute.track.rows // 10_000 + 1))
    return int(np.median(rows.ends - rows.starts)) if rows.rows else 0


class Places:
    def __init__(self, data: Data, work: Work) -> None:
        self.target, self.unit, self.features = data.target, data.unit, data.design.columns.features
        self.width = self.unit.bin_size or usual_width(self.target)
        # A feature from the same array or the same sites says where the target's missing rows would be.
        alike = (
            feature
            for feature in self.features.attributes
            if feature.kind == "signal"
            and choose_sites(feature, work.layout).name == "row"
            and max(usual_width(feature), POINT) == max(self.width, POINT)
        )
        self.template = next(alike, None) if self.unit.name == "row" else None
        if not (self.unit.regions or self.template or self.unknown):
            sparsest = min(self.features.attributes, key=lambda feature: (feature.gaps == "zero", feature.track.bases))
            work.layout.require_room([sparsest], self.width, BIN_COST, work.threads)

    @property
    def unknown(self) -> bool:
        """Whether the target is of single sites, and no feature says where its other sites are."""
        return self.unit.name == "row" and self.width <= POINT and not self.template

    def on(self, block: Block) -> Track:
        """With NaN for every value."""
        if self.unit.regions:
            starts, ends = self.unit.places(block, self.target)
        elif self.unit.bin_size:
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
        own = block.stored(self.target)
        if self.template:
            others = block.stored(self.template)
        elif self.unknown:
            others = EMPTY
        else:
            starts, ends = block.bins(self.width, self.reach(block))
            others = Track(starts, ends, np.zeros(len(starts)))
        clear = ~intervals.overlaps(others.starts, others.ends, own)
        rows = concatenate([own.take(np.isnan(own.values)), others.take(clear)])
        return rows.take(np.argsort(rows.starts, kind="stable"))
