"""Whether the samples are sound: their depth, how they resemble each other, and what is odd about any."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from analysis.kinds.compare.groups import Groups
from analysis.methods.differences.design import Design
from analysis.methods.differences.study import Study
from analysis.stats import clustering
from attributes.attribute import Attribute
from attributes.genome import spelling
from attributes.meaning import sampled_values
from attributes.track import Floats

LEAST_SITES, MOST_SITES = 50, 20_000
LEAST_SAMPLES = 4
TOO_FEW_SITES = f"It takes {LEAST_SITES} well-measured sites to tell whether a sample is an outlier or swapped."
TOO_FEW_SAMPLES = f"It takes {LEAST_SAMPLES} samples to tell whether one is an outlier."
CLOSER, FURTHER = 0.6, 3.0
"""Ratios of squared distances: a swapped sample's to the other group and its own; an outlier's to the others'."""
SHALLOW, WEAK = 10, 4
"""How many times less than the median sample's a depth, or the signal in peaks over the rest, must be to be named."""
LEAST_Y, Y_RATIO = 30, 5


@dataclass(frozen=True)
class Likeness:
    r: Floats
    products: Floats
    """Samples by samples: the mean product of their departures from each site's mean. Zeros if sites are few."""
    components: Floats
    """Samples by the first two."""
    shares: Floats
    swapped: np.ndarray
    outlying: np.ndarray
    unchecked: str | None = None
    """A sentence, if some of these could not be looked for."""


def why_unchecked(sites: int, samples: int) -> str | None:
    return TOO_FEW_SITES if sites < LEAST_SITES else TOO_FEW_SAMPLES if samples < LEAST_SAMPLES else None


def likeness(study: Study, design: Design, window: int) -> Likeness:
    model = study.model
    values, noise = model.stabilised(MOST_SITES)
    # A broad site has many windows' counts in every sample, which is no agreement.
    if study.kind in ("windows", "whole peaks"):
        windows = np.ceil((study.sites["end"] - study.sites["start"]).to_numpy() / window)
        model = replace(model, counts=model.counts / windows[:, None])
    correlated, samples = model.to_correlate(MOST_SITES), values.shape[1]
    nobody = np.zeros(samples, bool)
    if len(values) < 3:
        unknown = np.zeros((samples, samples)), np.zeros((samples, 2)), np.zeros(2), nobody, nobody
        return Likeness(np.full((samples, samples), np.nan), *unknown, TOO_FEW_SITES)
    with np.errstate(invalid="ignore", divide="ignore"):
        r = np.corrcoef(correlated.T)
    centred = values - values.mean(1, keepdims=True)
    products = centred.T @ centred / len(values)
    shares, components = clustering.components(products + 1e-12 * np.eye(samples), 2)
    unchecked = why_unchecked(len(values), samples)
    if len(values) < LEAST_SITES:
        return Likeness(r, np.zeros_like(products), components, shares, nobody, nobody, unchecked)
    return Likeness(r, products, components, shares, *oddities(products, noise.mean(0), design), unchecked)


def oddities(products: Floats, noise: Floats, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Whether each sample is nearer to the other group than to its own, and whether it is far from all."""
    in_first, count = design.sides[0], len(noise)
    model = design.members @ design.matrix
    adjusting = np.eye(count) - model[:, :-1] @ np.linalg.pinv(model)[:-1]

    def apart(given: Floats) -> Floats:
        adjusted = adjusting @ given @ adjusting.T
        return np.diag(adjusted) + np.diag(adjusted)[:, None] - 2 * adjusted

    # Taking out covariates draws some pairs together by itself, so distances are set against those of pure noise.
    usual = np.maximum(apart(np.eye(count)) / 2, 1e-9)
    distances, counting = apart(products) / usual, apart(np.diag(noise)) / usual
    np.fill_diagonal(distances, np.inf)
    # A shallow sample is far from everything, so what counting explains is taken off, and the usual amount put back.
    counting *= min(1, (distances / np.maximum(counting, 1e-300)).min())
    distances = np.maximum(distances - counting, 0) + np.median(counting) / 2 + 1e-12
    nearest, is_own = distances.min(1), in_first == in_first[:, None]
    outlying = (is_own.sum(1) > 1) & (nearest > FURTHER * np.median(nearest)) & (count >= LEAST_SAMPLES)
    # The mate of a noisy sample is far from its own group through no fault of its own.
    distances = distances - np.maximum(nearest - np.median(nearest), 0)
    own, other = (np.where(side & ~outlying, distances, np.inf).min(1) for side in (is_own, ~is_own))
    return np.isfinite(own) & (other < CLOSER * own) & ~outlying, outlying


def depth_of(track: Attribute) -> float:
    """A methylome's reads per CpG."""
    if not track.site_reads:
        return np.nan
    reads = track.site_reads.total[:: track.track.rows // 100_000 + 1]
    return float(reads.sum() / max(np.count_nonzero(reads), 1))


def mean_methylation(track: Attribute) -> float:
    values = sampled_values(track.track)
    return float(values.mean() * track.to_percent) if len(values) else np.nan


def has_y(tracks: list[Attribute]) -> np.ndarray | None:
    """Whether each sample has a Y chromosome, if some plainly do and others plainly do not."""

    def amount(track: Attribute, rows: slice) -> float:
        if track.site_reads:
            return float(track.site_reads.total[rows].sum())
        starts, ends, values = track.track.take(rows)
        return float(np.isfinite(values).sum() if track.type == "methylation" else np.nansum(values * (ends - starts)))

    spans = [next((at for chrom, at in track.spans.items() if spelling(chrom) == "y"), (0, 0)) for track in tracks]
    if max(stop - first for first, stop in spans) < LEAST_Y:
        return None
    pairs = zip(tracks, spans, strict=True)
    shares = np.array([amount(track, slice(*span)) / (amount(track, slice(None)) or 1) for track, span in pairs])
    present = shares > shares.max() / Y_RATIO**0.5
    is_plain = not present.all() and shares.min() >= 0 and shares[~present].max() * Y_RATIO < np.median(shares[present])
    return present if is_plain else None


def differ_in_sex(groups: Groups, sites: pl.DataFrame, called: np.ndarray) -> bool:
    """By the Y chromosome's signal, or because the calls pile up on X and Y."""
    in_first = np.array(groups.in_first)
    if (present := has_y(groups.tracks)) is not None and abs(
        present[in_first].mean() - present[~in_first].mean()
    ) >= 0.5:
        return True
    is_sex = sites["chrom"].str.contains(r"(?i)^(chr)?[XY]$").to_numpy()
    if is_sex.all() or called[is_sex].sum() < 20:
        return False
    return bool(called[is_sex].mean() > 5 * called[~is_sex].mean())


def problems(alike: Likeness, depths: Floats, shares: Floats, groups: Groups) -> list[str | None]:
    """What is odd about each sample, to follow its name."""
    in_first = np.array(groups.in_first)
    odds = shares / (1.001 - shares)
    usual_odds = np.where(in_first, np.median(odds[in_first]), np.median(odds[~in_first]))
    reasons = {
        "looks more like the other group than its own, as a swapped sample would": alike.swapped,
        "is an outlier, unlike any other sample": alike.outlying,
        "has under a tenth of the usual depth": depths * SHALLOW < np.median(depths),
        "has far less of its signal in peaks than its group, as after a weak IP": odds * WEAK < usual_odds,
    }
    return [
        ", and ".join(reason for reason, holds in reasons.items() if holds[number]) or None
        for number in range(len(depths))
    ]
