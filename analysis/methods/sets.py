"""Peaks and other sets of regions, of which only where they are counts."""

from dataclasses import replace

import numpy as np

from attributes.attribute import Attribute


def as_ones(attribute: Attribute) -> Attribute:
    """1 in the set and 0 outside it, whatever a peak's score."""
    if attribute.is_indicator and not attribute.peaks:
        return attribute
    return replace(attribute, gaps="zero", track=attribute.track._replace(values=np.ones(attribute.track.rows)))
