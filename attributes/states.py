"""Chromatin states: reading other attributes as states, and the colours that states are known by."""

import re
from colorsys import hls_to_rgb
from dataclasses import replace

import numpy as np
import polars as pl

from attributes import limits
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.track import Floats, Ints, Track, as_ints

# The Roadmap Epigenomics Consortium's colours for its 15-, 18- and 25-state models.
ROADMAP = {
    "#ff0000": "TssA",
    "#ff4500": "TssAFlnk TssFlnk TssFlnkU TssFlnkD PromU PromD1 PromD2",
    "#32cd32": "TxFlnk",
    "#008000": "Tx Tx5' Tx3'",
    "#006400": "TxWk",
    "#c2e105": "EnhG EnhG1 EnhG2 TxReg TxEnh5' TxEnh3' TxEnhW",
    "#ffc34d": "EnhA1 EnhA2 EnhAF",
    "#ffff00": "Enh EnhWk EnhW1 EnhW2 EnhAc",
    "#ffff66": "DNase",
    "#66cdaa": "ZNF/Rpts",
    "#8a91d0": "Het",
    "#cd5c5c": "TssBiv",
    "#e6b8b7": "PromP",
    "#7030a0": "PromBiv",
    "#e9967a": "BivFlnk",
    "#bdb76b": "EnhBiv",
    "#808080": "ReprPC",
    "#c0c0c0": "ReprPCWk",
    "#ffffff": "Quies",
}
COLOURS = {state: colour for colour, states in ROADMAP.items() for state in states.split()}
TIE = "Tie"
"""In a consensus: no one state is the commonest."""
COLOURS[TIE] = "#bfe0f2"


WORDS = {
    "bivalent|poised": COLOURS["TssBiv"],
    "promoter": COLOURS["TssA"],
    "weak.?enhancer": COLOURS["EnhWk"],
    "enhancer": COLOURS["EnhA1"],
    "transcri": COLOURS["Tx"],
    "heterochrom": COLOURS["Het"],
    "polycomb": COLOURS["ReprPC"],
    "quiescent": COLOURS["Quies"],
    "insulator": "#0abefe",
    "^open": COLOURS["DNase"],
}
"""The same colours for states that are named in plain words."""


def state_colours(labels: list[str] | tuple[str, ...]) -> list[str]:
    """The usual colours where most labels have one, and otherwise hues spread around the circle."""
    bare = [re.sub(r"^\d+_", "", label) for label in labels]
    usual = [
        COLOURS.get(name) or next((colour for word, colour in WORDS.items() if re.search(word, name, re.I)), "")
        for name in bare
    ]
    shades = [hls_to_rgb(i * 0.382 % 1, (0.42, 0.62, 0.52)[i % 3], (0.65, 0.5)[i % 2]) for i in range(len(bare))]
    hues = ["#" + bytes(round(255 * part) for part in shade).hex() for shade in shades]
    if 2 * sum(map(bool, usual)) <= len(usual):
        return hues
    return [colour or hue for colour, hue in zip(usual, hues, strict=True)]


def state_numbers(labels: tuple[str, ...]) -> Floats:
    """The labels' own numbers, as in E7 or 7_Enh, if each has another. Otherwise their places, from 1."""
    own = [int(found[1]) for label in labels if (found := re.match(r"[A-Za-z]?(\d{1,6})(?!\d)", label))]
    return np.array(own if len(set(own)) == len(labels) else range(1, len(labels) + 1), float)


def as_states(attribute: Attribute) -> Attribute:
    """Wherever states are asked for, a bare 7 is a state, and so is a region's name."""
    if attribute.kind == "states":
        return attribute
    rows = attribute.frame() if attribute.table is None else attribute.regions()
    if "name" in rows.columns:
        labels = rows["name"]
    else:
        values = rows["value"].fill_nan(None)
        if attribute.kind != "signal" or (values != values.floor()).any() or values.n_unique() > limits.STATES:
            raise InputError(f"{attribute.name} is not a segmentation: it needs a state's label or number in column 4.")
        if holds_counts(attribute):
            raise InputError(
                f"{attribute.name} is not a segmentation: its numbers grow rarer as they rise, as read counts do. To "
                "find states in read counts, use discover. If these are states, set the read option format=states."
            )
        labels = values.cast(pl.Int64, strict=False)
    states = from_frame(attribute.name, rows.select("chrom", "start", "end", label=labels), attribute.genome)
    return replace(
        attribute,
        kind="states",
        gaps="missing",
        gaps_reason="",
        peaks=False,
        site_reads=None,
        track=states.track,
        spans=states.spans,
        labels=states.labels,
        table=None,
        undecided=(),
    )


def holds_counts(attribute: Attribute) -> bool:
    """Of a signal of whole numbers: whether they are reads, and so no states."""
    return bool(attribute.fragments) or are_counts(attribute.track.defined().values)


def are_counts(values: Floats) -> bool:
    """Whether whole numbers thin out steadily into a rare tail. The states of a model are all in use."""
    if len(values) < 50 or (reach := np.ptp(values)) < 2:
        return False
    shares = np.histogram(values, min(int(reach) + 1, 5))[0] / len(values)
    falling = shares[shares.argmax() :]
    return bool(shares[-1] < 0.04 and (np.diff(falling) <= 0.01).all())


def state_shares(track: Track, count: int, starts: Ints, ends: Ints) -> Floats:
    """Shape (stretches, states): the share of each stretch's labelled bases in each state; NaN where it has none."""
    from attributes.kernels import means

    starts, ends = as_ints(starts), as_ints(ends)
    shares = [means(track._replace(values=(track.values == state) * 1.0), starts, ends) for state in range(count)]
    return np.column_stack(shares)
