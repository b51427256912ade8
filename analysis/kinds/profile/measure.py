"""All that is computed from one panel's matrix."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from analysis.kinds.profile.findings import (
    Difference,
    Finding,
    allowing_for,
    difference_of,
    dominant_sites,
    finding_of,
    lifts_of,
    ripple_range,
    stretches_of,
)
from analysis.kinds.profile.outputs import BACKGROUND
from analysis.kinds.profile.panels import Panel
from analysis.methods.profiles import Bins, mean_curves, middles_of
from analysis.stats.pooling import row_facts
from attributes import mapped
from attributes.errors import InputError
from attributes.track import Ints

LEAST_PUBLIC = 10
"""The sites in a bin of a curve whose shape a share link shows."""
SAMPLED_CELLS = 100_000
FINDINGS = pl.Schema(
    {"track": pl.String, "group": pl.String, "sites": pl.Int64, "pattern": pl.String, "position": pl.Int64}
    | dict.fromkeys(["value", "ends", "background"], pl.Float64)
)
DOMINANT = pl.Schema(
    {"rank": pl.UInt32, "track": pl.String, "group": pl.String, "value": pl.Float64, "typical": pl.Float64}
)


@dataclass(frozen=True)
class Places:
    """Sites or their controls, with what their curves need."""

    table: pl.DataFrame
    bins: Bins
    seed: int

    @cached_property
    def middles(self) -> Ints:
        return middles_of(self.table, self.bins)

    @cached_property
    def groups(self) -> Ints:
        return np.array(self.table["number"])

    def means(self, matrix: np.ndarray, parts: Ints) -> list[pl.DataFrame]:
        return mean_curves(matrix, self.middles, parts, self.bins, self.seed)

    def curves(self, matrix: np.ndarray, parts: Ints) -> list[pl.DataFrame]:
        return [rows.insert_column(0, pl.Series("position", self.bins.positions)) for rows in self.means(matrix, parts)]


class Described(NamedTuple):
    """One part of the sites, in one panel."""

    sites: int
    """Those with data."""
    curve: pl.DataFrame
    finding: Finding


class Measured:
    """A panel's curves and findings. Those of the clusters are added once these are known."""

    def __init__(
        self,
        panel: Panel,
        matrix: np.ndarray,
        at_controls: np.ndarray,
        sites: Places,
        controls: Places,
        groups: list[str],
    ) -> None:
        self.panel, self.matrix, self.sites = panel, matrix, sites
        facts = row_facts(matrix)
        self.means, self.extremes = facts[:, 0], facts[:, 1:]
        if np.isinf(self.extremes).any():
            raise InputError(f"{panel.name} has values beyond 1e38, which the matrix cannot hold. Scale it down.")
        self.lifts = lifts_of(matrix, sites.bins)
        cells = matrix[:: matrix.size // SAMPLED_CELLS + 1].ravel()
        self.usual = np.full(2, np.nan) if np.isnan(cells).all() else np.nanquantile(cells, [0.01, 0.98])
        self.parts: dict[str, Described] = {}
        self.dominant: list[tuple] = []
        theirs = controls.curves(at_controls, controls.groups)
        self.add(sites.groups, groups, theirs)
        if len(groups) == 1:
            self.whole, self.backgrounds = self.parts[groups[0]], dict(zip([BACKGROUND], theirs, strict=False))
            return
        pooled = controls.curves(at_controls, 0 * controls.groups)
        [self.whole] = self.described(0 * sites.groups, pooled)
        names = [BACKGROUND, *(f"{BACKGROUND} of {group}" for group in groups)]
        self.backgrounds = dict(zip(names, pooled + theirs, strict=False))

    def add_clusters(self, clusters: Ints, names: list[str]) -> None:
        whole = self.whole.curve["mean"].to_numpy()
        # A cluster of sites without signal has a level curve, whose every ripple comes from a few of them.
        least_range = np.fmax.reduce(whole) - np.fmin.reduce(whole)
        self.add(clusters - 1, names, list(self.backgrounds.values())[:1] * len(names), least_range)
        mapped.drop_pages(self.matrix)

    def add(self, parts: Ints, names: list[str], controls: list[pl.DataFrame], least_range: float = 0) -> None:
        for number, (name, part) in enumerate(zip(names, self.described(parts, controls), strict=True)):
            self.parts[name] = part
            least = max(least_range, ripple_range(part.finding))
            few = dominant_sites(self.matrix, np.flatnonzero(parts == number), self.extremes, part.curve, least)
            self.dominant += [(row, self.panel.name, name, *values) for row, *values in few]

    def described(self, parts: Ints, controls: list[pl.DataFrame]) -> list[Described]:
        """The last parts may have no controls."""
        curves, lifts = self.sites.curves(self.matrix, parts), self.sites.means(self.lifts, parts)
        bins, has_data, found = self.sites.bins, ~np.isnan(self.means), []
        for number, (curve, lift, control) in enumerate(zip_longest(curves, lifts, controls)):
            middles = self.sites.middles[(parts == number) & has_data]
            # The start sites of one gene's transcripts show one peak many times.
            places = len(np.unique(middles // bins.width))
            found.append(Described(len(middles), curve, allowing_for(places, finding_of(curve, lift, control, bins))))
        return found

    @cached_property
    def difference(self) -> Difference:
        """Between the groups."""
        return difference_of(self.sites.means(stretches_of(self.matrix, self.sites.bins), self.sites.groups))

    @property
    def profile(self) -> pl.DataFrame:
        return pl.concat(
            curve.select(pl.lit(self.panel.name).alias("track"), pl.lit(group).alias("group"), pl.all())
            for group, curve in ({name: part.curve for name, part in self.parts.items()} | self.backgrounds).items()
        )

    @property
    def findings(self) -> pl.DataFrame:
        rows = [
            {"track": self.panel.name, "group": group, "sites": sites, **asdict(finding)}
            for group, (sites, _, finding) in self.parts.items()
        ]
        return pl.DataFrame(rows, FINDINGS)

    @property
    def limits(self) -> dict[str, str | float]:
        """For the colours: a range that holds most cells and reaches the curves' bands, and the full one."""
        bands = pl.concat(part.curve for part in self.parts.values())
        low, high = (
            np.fmin.reduce(np.append(bands["high"], self.usual[0])),
            np.fmax.reduce(np.append(bands["low"], self.usual[1])),
        )
        least, most = np.fmin.reduce(self.extremes[:, 0]), np.fmax.reduce(self.extremes[:, 1])
        low, high = (low, high) if low < high else (least, most)
        return {"track": self.panel.name, "low": low, "high": high, "least": least, "most": most}

    @property
    def shape(self) -> pl.DataFrame:
        """The curves of all sites and of their controls, from 0 to 1, and only where many places have data."""
        both = {"all sites": self.whole.curve} | dict(list(self.backgrounds.items())[:1])
        rows = pl.concat(curve.with_columns(group=pl.lit(group)) for group, curve in both.items())
        is_public = (pl.col("n") >= LEAST_PUBLIC) & pl.col("low").is_not_nan()
        values = pl.col("mean", "low", "high")
        bottom, top = pl.col("low").min(), pl.col("high").max()
        rows = rows.with_columns(pl.when(is_public).then(values))
        return rows.select(
            pl.lit(self.panel.name).alias("track"), "group", "position", (values - bottom) / (top - bottom)
        )
