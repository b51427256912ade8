"""A trained model: what model.json holds, and decoding with it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from analysis.engine.params import Bases
from analysis.methods.series import GAP_CLASSES, Series
from analysis.stats import densities, durations, hmm
from attributes.errors import InputError
from attributes.meaning import Scale
from attributes.track import Floats
from attributes.validation import Strict

LARGEST_FILE = 2**21
STATE_NAMES = ("inactive", "active", "leaving", "entering")
"""Odd states are active. The last two are the first observation after a switch."""
MOST_AGES = 256
FAR_CELLS = 16
FAR_LOG_ODDS = 60.0
"""Enough for one observation to pay for switching there and back."""

Chance = Annotated[float, Field(ge=0, le=1)]
Possible = Annotated[float, Field(ge=1e-100, le=1)]
Weight = Annotated[float, Field(ge=0.001, le=1)]
Hazard = Annotated[float, Field(ge=1e-15, le=1 - 1e-15)]


class Threshold(Strict):
    direction: Literal["high", "low"]
    cutoff: float
    maxgap: int = Field(ge=0, le=2**40)
    minrun: int = Field(ge=0, le=2**50)


class Trained(Strict):
    format: Literal["epigraph-segment"] = "epigraph-segment"
    format_version: Literal[1] = 1
    model: Literal["kde", "discrete", "duration"]
    bin_size: Bases | None
    """None for the signal's own rows."""
    spacing: Bases
    """The usual distance between the observations that it was learned from."""
    max_gap: Bases
    scale: Scale | None = None
    """Of a model that was learned from methylation."""
    direction: Literal["high", "low"]
    edges: list[Annotated[float, Field(ge=-1e150, le=1e150)]] = Field(min_length=2, max_length=5_000)
    overall: list[Chance]
    """The share of the whole signal in each cell."""
    emissions: list[list[Possible]]
    """By state and cell."""
    transitions: list[list[Chance]]
    gap_transitions: list[list[list[Chance]]] | None = None
    """In place of `transitions`, by the number of binary digits in the gap."""
    gap_emissions: list[list[Possible]] | None = None
    """By state and that number."""
    hazards: list[list[Hazard]] | None = None
    """For the inactive and the active state, as in `stats.durations`."""
    weight: Weight = 1
    """Multiplies the log-likelihood of each value. Below 1, it allows for neighbours that only repeat it."""
    tuned_weight: Weight = 1
    tuned_cutoff: Hazard | None = None
    is_tuned: bool = False
    """Whether it calls at the tuned weight and cutoff, and not from the Viterbi path, unless told otherwise."""
    threshold: Threshold | None = None

    @model_validator(mode="after")
    def check_shapes(self) -> Self:
        states, cells = len(self.emissions), len(self.edges) - 1
        if states not in (2, 4) or (np.diff(self.edges) <= 0).any():
            raise ValueError("it needs 2 or 4 states and rising edges")
        shapes = {
            "overall": (cells,),
            "emissions": (states, cells),
            "transitions": (states, states),
            "gap_transitions": (GAP_CLASSES, states, states),
            "gap_emissions": (states, GAP_CLASSES),
        }
        for name, shape in shapes.items():
            if getattr(self, name) is not None:
                table = np.array(getattr(self, name))
                if table.shape != shape or np.abs(table.sum(axis=-1) - 1).max() > 1e-6:
                    raise ValueError(f"{name} must have the shape {shape}, with rows that sum to 1")
        if self.is_tuned and not self.tuned_cutoff:
            raise ValueError("is_tuned needs tuned_cutoff")
        shapes_of_hazards = [(2, ages) for ages in range(2, MOST_AGES + 1)] if self.model == "duration" else [(0,)]
        if np.shape(self.hazards or []) not in shapes_of_hazards:
            raise ValueError(f"the duration model, and no other, has two rows of 2 to {MOST_AGES} hazards")
        return self

    @property
    def log_emissions(self) -> Floats:
        """The log-likelihoods by cell and state, with `FAR_CELLS` more on each side for values beyond training's.

        Densities say nothing out there, so the evidence grows steadily for the class whose side it is.
        """
        table = self.weight * np.log(self.emissions).T
        is_active = np.arange(table.shape[1]) % 2 == 1
        growth = np.linspace(0, FAR_LOG_ODDS, FAR_CELLS)[:, None]
        above = is_active if self.direction == "high" else ~is_active
        sides = []
        for last, favoured in ((table[0], ~above), (table[-1], above)):
            sides.append(np.where(favoured, last[favoured].max(), np.minimum(last, last[favoured].max()) - growth))
        return np.vstack([sides[0][::-1], table, sides[1]])

    @property
    def use_of_spacing(self) -> str:
        return "evidence" if self.gap_emissions else "transitions" if self.gap_transitions else "ignore"

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def symbols(self, values: Floats) -> np.ndarray:
        return symbols_of(values, np.array(self.edges))

    def prepared(self, series: Series, symbols: np.ndarray) -> tuple[Floats, hmm.Chains]:
        table = self.log_emissions
        if self.gap_emissions:
            # The gap before a chain's first observation is no evidence, and gets a column of its own.
            gaps = np.vstack([np.log(self.gap_emissions).T, np.zeros(table.shape[1])])
            table = (table[:, None] + gaps).reshape(-1, table.shape[1])
            symbols = symbols * len(gaps) + np.where(series.begins, GAP_CLASSES, series.gap_classes)
        if self.hazards and table.shape[1] == 2:
            table = np.tile(table, 2)
        return table, hmm.Chains.of(symbols, series.bounds, series.gap_classes if self.gap_transitions else None)

    def markov(self, table: Floats) -> hmm.Model:
        states = len(self.emissions)
        return hmm.Model.of(np.full(states, 1 / states), self.gap_transitions or self.transitions, table)

    def path(self, series: Series, symbols: np.ndarray) -> np.ndarray:
        """Whether the Viterbi path is active."""
        table, chains = self.prepared(series, symbols)
        if self.hazards:
            return durations.viterbi(table, np.array(self.hazards), chains)[0] == 1
        return hmm.viterbi(self.markov(table), chains)[0] % 2 == 1

    def posterior(self, series: Series, symbols: np.ndarray) -> tuple[Floats, float]:
        """The chance of being active, and the log-likelihood of the observations' cells."""
        table, chains = self.prepared(series, symbols)
        if self.hazards:
            return durations.forward_backward(table, np.array(self.hazards), chains)
        posterior, log_likelihood = hmm.forward_backward(self.markov(table), chains)
        return np.minimum(posterior[:, 1::2].sum(axis=1), 1), log_likelihood

    def caller(self, cutoff: float | None) -> tuple[Self, float | None]:
        """The model and posterior cutoff that make the calls, given the user's cutoff. None is the Viterbi path."""
        if self.is_tuned and not cutoff:
            return self.changed(weight=self.tuned_weight), self.tuned_cutoff
        return self, cutoff

    def calls(self, series: Series, symbols: np.ndarray, cutoff: float | None) -> np.ndarray:
        model, cutoff = self.caller(cutoff)
        return model.posterior(series, symbols)[0] >= cutoff if cutoff else model.path(series, symbols)


def symbols_of(values: Floats, edges: Floats) -> np.ndarray:
    """Each value's row of `log_emissions`. The far cells reach out by the width of the range that was seen."""
    reach = np.linspace(0, edges[-1] - edges[0], FAR_CELLS + 1)
    above = np.nextafter(edges[-1], np.inf) + reach
    return densities.cells_of(values, np.concatenate([edges[0] - reach[::-1], edges[1:-1], above]))


def cell_counts(symbols: np.ndarray, cells: int) -> Floats:
    """The observations in each cell. Values beyond the edges count in the outermost ones."""
    return np.bincount((symbols - FAR_CELLS).clip(0, cells - 1), minlength=cells).astype(np.float64)


def read_model(path: Path) -> Trained:
    remedy = "Use the model.json of a segment result, unchanged."
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"trained: this file is too large to be a model. {remedy}")
    try:
        return Trained.model_validate_json(path.read_bytes())
    except ValidationError as error:
        problems = error.errors()
    first = problems[0]
    if first["loc"] == ("format_version",):
        raise InputError("trained: this model was written by another version of EpiGRAPH. Upgrade, or train it again.")
    if first["type"] in ("json_invalid", "model_type") or len(problems) > 5:
        raise InputError(f"trained: this file is not a segment model. {remedy}")
    where = "".join(f"{part}: " for part in first["loc"][:1] if part in Trained.model_fields)
    raise InputError(f"trained: this model is damaged ({where}{first['msg'].removeprefix('Value error, ')}). {remedy}")
