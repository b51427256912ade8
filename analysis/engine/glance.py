"""What the library keeps of an attribute to show it at a glance: its first rows, its values and where it lies."""

from typing import Any

import numpy as np

from analysis.plots import figures
from analysis.plots.genome import CELLS
from attributes.attribute import Attribute
from attributes.export import first_rows
from attributes.track import Track

SAMPLE = 500_000


def profile(attribute: Attribute) -> dict[str, Any]:
    """Plain data, made once at import."""
    rows = {chrom: stop - first for chrom, (first, stop) in attribute.spans.items()}
    chroms = figures.main_chromosomes(rows, rows)
    sizes = {chrom: attribute.length_of(chrom) for chrom in chroms}
    cell = -(-max(sizes.values(), default=1) // CELLS)
    shares = [covered_shares(attribute.on(chrom).defined(), size, cell) for chrom, size in sizes.items()]
    return {
        "sizes": list(sizes.items()),
        "cell": cell,
        "shares": shares,
        "rows": first_rows(attribute),
        **spread(attribute),
    }


def covered_shares(track: Track, size: int, cell: int) -> list[float]:
    edges = np.append(np.arange(0, size, cell), size)
    passed = np.searchsorted(track.ends, edges, "right")
    whole = np.append(0, np.cumsum(track.ends - track.starts))[passed]
    begun = np.maximum(edges - np.append(track.starts, size)[passed], 0)
    return [float(f"{share:.3g}") for share in np.diff(whole + begun) / np.diff(edges)]


def spread(attribute: Attribute) -> dict[str, Any]:
    track = attribute.track
    if attribute.kind == "states":
        track = track.defined()
        return {
            "counts": np.bincount(track.values.astype(int), track.ends - track.starts, len(attribute.labels)).tolist()
        }
    if track.rows > SAMPLE:
        track = track.take(np.random.default_rng(0).integers(track.rows, size=SAMPLE))
    track = track.defined()
    if attribute.kind == "sequence" or not track.rows:
        return {}
    values = track.values if attribute.kind == "signal" else track.ends - track.starts
    low, high = np.quantile(values, [0.001, 0.999], method="nearest").astype(float)
    if not (abs(low) < 1e300 and abs(high) < 1e300):
        return {}
    whole = high - low <= 60 and abs(high) < 1e12 and (values == values.round()).all()
    edges = np.arange(low - 0.5, high + 1) if whole else np.linspace(low, max(high, low + abs(low) * 1e-6 + 1e-300), 61)
    return {"counts": np.histogram(values.clip(low, high), edges)[0].tolist(), "edges": edges.tolist()}
