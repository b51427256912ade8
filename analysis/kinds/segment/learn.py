"""Learning a model from labelled observations, by counting."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analysis.kinds.segment import Params
from analysis.kinds.segment.labels import ACTIVE, INACTIVE, UNKNOWN
from analysis.kinds.segment.lengths import persistence
from analysis.kinds.segment.model import MOST_AGES, Trained, cell_counts, symbols_of
from analysis.methods.series import GAP_CLASSES, Series, require_variation
from analysis.stats import densities
from attributes.errors import InputError
from attributes.track import Floats, Ints

CELLS = {"kde": 512, "duration": 512, "discrete": 32}
PRIOR_OBSERVATIONS = 10
"""The weight of what is assumed: wide tails, and that a state at a boundary is like the one it leads to."""
LEAST_EXCESS = 3.5
"""Standard errors by which the whole signal must outdo the negatives in one tail."""
OVERLAP = 0.05
"""Without positives: the share of active observations that are taken to look inactive."""
REGION_BASES, REGION_OBSERVATIONS = 1_000, 5
OUTLASTING = 2
"""Positives are sites within regions, and not whole ones, if the signal around them lasts so many times as long."""


@dataclass(frozen=True)
class Examples:
    """Observations with their symbols and labels."""

    series: Series
    symbols: np.ndarray
    labels: np.ndarray

    def take(self, rows: Ints) -> "Examples":
        return Examples(self.series.take(rows), self.symbols[rows], self.labels[rows])

    def labelled(self) -> "Examples":
        return self.take(np.flatnonzero(self.labels != UNKNOWN))

    @cached_property
    def switches(self) -> np.ndarray:
        """Whether each observation follows one with another label. All must be labelled."""
        return np.append(False, self.labels[1:] != self.labels[:-1]) & ~self.series.begins


@dataclass(frozen=True)
class Learner:
    """What all models of one run share. Only `fit` looks at which observations are active."""

    params: Params
    edges: Floats
    overall: Floats
    """The counts of all observations in the cells."""
    bin_size: int | None
    spacing: int
    max_gap: int
    uneven: bool
    from_negatives: bool
    is_methylation: bool
    sees_boundaries: bool = False
    whole: tuple[Ints, Floats] | None = None
    """Where the length of regions has to be learned from the signal: all starts, and the symbols' running sums."""

    @classmethod
    def of(
        cls, series: Series, labels: np.ndarray, params: Params, bin_size: int | None, is_methylation: bool
    ) -> tuple["Learner", Examples]:
        from_negatives = not (labels == ACTIVE).any()
        seen = series.values if from_negatives else series.values[labels != UNKNOWN]
        require_variation(seen, "The signal" if from_negatives else "Within the labels, the signal")
        edges = densities.cell_edges(seen, CELLS[params.model])
        examples = Examples(series, symbols_of(series.values, edges), labels)
        overall = cell_counts(examples.symbols, len(edges) - 1)
        learner = cls(
            params,
            edges,
            overall,
            bin_size,
            series.spacing,
            series.max_gap,
            series.is_uneven,
            from_negatives,
            is_methylation,
        )
        # Separate positive and negative sites say what each class looks like, but not how often one follows the other.
        known = examples.labelled()
        runs = len(known.series.runs(known.labels == ACTIVE)[0])
        if not from_negatives and 4 * known.switches.sum() >= runs:
            return replace(learner, sees_boundaries=True), examples
        if params.model == "duration" or params.states == 4:
            raise InputError(
                "The duration and four-state models learn from places where active and inactive labels meet, and "
                "these labels have too few. Give positive with labelled, or use model=kde and states=2."
            )
        if not (from_negatives or params.region_length):
            learner = replace(learner, whole=(series.starts, np.append(0.0, np.cumsum(examples.symbols))))
        return learner, examples

    def with_spacing(self, way: str) -> "Learner":
        return replace(self, params=self.params.model_copy(update={"spacing": way}))

    def fit(self, known: Examples) -> Trained:
        """The model for observations that are all labelled. Raises InputError if they cannot support one."""
        labels = known.labels
        if not (labels == INACTIVE).any() or not (self.from_negatives or (labels == ACTIVE).any()):
            raise InputError("The labels hold one class only. Add regions of the other.")
        states = (labels + 2 * known.switches if self.params.states == 4 else labels).astype(np.int64)
        emissions = self.by_subtraction(known) if self.from_negatives else self.counted_emissions(known, states)
        parts = {"emissions": emissions, "edges": self.edges, "overall": normalised(self.overall)}
        if self.sees_boundaries:
            parts |= self.counted_transitions(known, states)
        else:
            parts["transitions"] = self.expected_transitions(known, emissions)
        if self.uneven and self.params.spacing == "evidence" and not self.from_negatives:
            follows = ~known.series.begins
            gaps = table_of((labels[follows], known.series.gap_classes[follows]), (2, GAP_CLASSES))
            gaps = normalised(gaps + PRIOR_OBSERVATIONS * normalised(gaps.sum(axis=0) + 1))
            parts["gap_emissions"] = np.tile(gaps, (self.params.states // 2, 1))
        is_high = densities.mean_cell(emissions[ACTIVE]) >= densities.mean_cell(emissions[INACTIVE])
        return Trained.model_construct(
            model=self.params.model,
            bin_size=self.bin_size,
            spacing=self.spacing,
            max_gap=self.max_gap,
            direction="high" if is_high else "low",
            **{name: part.tolist() for name, part in parts.items()},
        )

    def density(self, counts: Floats, width: float | None = None) -> Floats:
        if self.params.model == "discrete":
            return normalised(counts)
        return densities.kernel_density(counts, width) if width else densities.class_density(counts, self.overall)

    def counted_emissions(self, known: Examples, states: Ints) -> Floats:
        cells, tails = len(self.overall), tail_share(known)
        classes = [cell_counts(known.symbols[known.labels == label], cells) for label in (INACTIVE, ACTIVE)]
        emissions = [densities.with_tails(self.density(counts), tails) for counts in classes]
        if self.params.states == 2:
            return np.array(emissions)
        by_state = []
        for state in range(4):
            counts = cell_counts(known.symbols[states == state], cells)
            seen = counts.sum() * self.density(counts) if counts.any() else 0
            by_state.append(normalised(seen + PRIOR_OBSERVATIONS * emissions[state % 2]))
        # The same tails for all, or an unseen value would always favour the state with the fewest examples.
        return np.array([densities.with_tails(density, tails) for density in by_state])

    def by_subtraction(self, known: Examples) -> Floats:
        counts = cell_counts(known.symbols, len(self.overall))
        low, high = densities.excesses(self.overall, counts)
        # Unmappable and deleted DNA is rare in chosen negatives too, and often commoner than what is bound.
        is_high = self.params.assay == "binding" or high >= (low if self.is_methylation else min(low, LEAST_EXCESS))
        width = densities.bandwidth(counts)
        inactive = self.density(counts, width)
        excess = densities.subtracted(self.density(self.overall, width), inactive, is_high)
        if (high if is_high else low) < LEAST_EXCESS or not excess.any():
            raise InputError(
                "The signal as a whole looks like the signal in the negatives, so no active part can be told from "
                "them. Give more negatives, or ones that avoid the active regions, or add positives."
            )
        active = (1 - OVERLAP) * normalised(excess) + OVERLAP * inactive
        return np.array([densities.with_tails(density, tail_share(known)) for density in (inactive, active)])

    def counted_transitions(self, known: Examples, states: Ints) -> dict[str, Floats]:
        count = self.params.states
        rows = np.flatnonzero(~known.series.begins)
        gaps = known.series.gap_classes[rows] if self.uneven else np.zeros(len(rows), np.int64)
        counts = table_of((gaps, states[rows - 1], states[rows]), (GAP_CLASSES, count, count))
        # With four states, the next is set by whether it is active and whether this one is.
        before, after = np.indices((count, count))
        allowed = after // 2 == (before % 2 != after % 2) if count == 4 else np.ones((2, 2), bool)
        pooled = normalised(counts.sum(axis=0) + 0.5 * allowed)
        parts = {"transitions": pooled}
        if self.params.model == "duration":
            parts["hazards"] = hazards_of(known)
        elif self.uneven and self.params.spacing != "ignore":
            # Each class of gap starts from the pooled rates, with the weight of one switch.
            weight = 1 / np.where(allowed, pooled, 1).min(axis=1, keepdims=True)
            parts["gap_transitions"] = normalised(counts + weight * pooled)
        return parts

    def expected_transitions(self, known: Examples, emissions: Floats) -> Floats:
        share = densities.mixture_share(normalised(self.overall), emissions[INACTIVE], emissions[ACTIVE])
        share = float(np.clip(share, 1e-6, 0.99))
        leave = 1 / max(self.region_length(known, share), 2)
        enter = min(leave * share / (1 - share), 0.5)
        return np.array([[1 - enter, enter], [leave, 1 - leave]])

    def region_length(self, known: Examples, share: float) -> float:
        """In observations, if `share` of them are active."""
        if self.params.region_length:
            return self.params.region_length / self.spacing
        if not self.whole:
            return max(REGION_BASES / self.spacing, REGION_OBSERVATIONS)
        firsts, lasts = known.series.runs(known.labels == ACTIVE)
        labelled = float(np.mean(lasts - firsts + 1))
        starts, sums = self.whole
        rows = np.searchsorted(starts, known.series.starts)
        lasting = persistence(sums, rows[known.labels == ACTIVE], rows[known.labels == INACTIVE])
        return lasting / (1 - share) if lasting > OUTLASTING * labelled else labelled


def normalised(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def table_of(codes: tuple[np.ndarray, ...], shape: tuple[int, ...]) -> Floats:
    return np.bincount(np.ravel_multi_index(codes, shape), minlength=np.prod(shape)).reshape(shape).astype(np.float64)


def tail_share(known: Examples) -> float:
    return PRIOR_OBSERVATIONS / (len(known.labels) + 10 * PRIOR_OBSERVATIONS)


def hazards_of(known: Examples) -> Floats:
    """The chance that a run of each label ends at each age, from a life table.

    A run that reaches the end of its labels counts for as long as it was seen. One that began before them has no known
    age, and counts only once it is old enough for the last hazard.
    """
    begins, switches = known.series.begins, known.switches
    firsts = np.flatnonzero(begins | switches)
    lengths = np.diff(firsts, append=len(begins))
    run_labels = known.labels[firsts]
    ages = int(np.clip(2 * np.quantile(lengths[run_labels == ACTIVE], 0.99), 2, MOST_AGES))
    age = np.minimum(np.arange(len(begins)) - np.repeat(firsts, lengths), ages - 1)
    followed, ended = np.append(~begins[1:], False), np.append(switches[1:], False)
    usable = followed & (np.repeat(switches[firsts], lengths) | (age == ages - 1))
    # Ages are pooled in bands that widen by a tenth, since few runs end at any one late age.
    band = np.unique(np.floor(np.log1p(np.arange(ages)) / np.log(1.1)), return_inverse=True)[1]
    band[-1] = band[-2] + 1
    at_risk, exits = (
        table_of((known.labels[rows], band[age[rows]]), (2, band[-1] + 1)) for rows in (usable, usable & ended)
    )
    totals = [np.bincount(known.labels[rows], minlength=2)[:, None] for rows in (ended, followed)]
    usual = (totals[0] + 0.5) / (totals[1] + 1)
    return ((exits + 0.5) / (at_risk + 0.5 / usual))[:, band]
