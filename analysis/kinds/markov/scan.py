"""Score all the DNA with one state's chains, and smooth the scores with the two-state HMM that they form."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.kinds.markov.examples import sequenced_units
from analysis.methods.segmentations.cohort import Cohort
from analysis.methods.segmentations.tracks import Runs
from analysis.stats import hmm, markov
from attributes.attribute import Attribute
from attributes.layout import Block
from attributes.track import Floats, Ints


@dataclass
class Scanner:
    cohort: Cohort
    sequence: Attribute
    examples: pl.DataFrame
    """chrom, start, end and fold of the state's training units."""
    weights: Floats
    """As in `Fit`."""
    order: int
    change: float
    """The chance that a stable unit is followed by a variable one, and the reverse."""

    def scan(self, block: Block) -> tuple[Runs, Runs, pl.DataFrame]:
        """The log-odds and the posterior of every unit that is free of N, and the mean log-odds in cells."""
        units, dna = sequenced_units(block, self.sequence, self.cohort.size)
        clean = markov.free_of_n(dna)
        units, dna = units[clean], dna.take(clean)
        starts = units * self.cohort.size
        models, log_odds = self.models_for(block, starts), np.empty(len(units))
        for model in np.unique(models):
            log_odds[models == model] = markov.scores(dna.take(models == model), self.weights[model], self.order + 1)
        posterior = self.posterior(units, log_odds) if len(units) else log_odds
        cells = (
            block.frame(starts, starts + self.cohort.size, value=log_odds)
            .group_by("chrom", cell=pl.col("start") // self.cohort.cell_size, maintain_order=True)
            .agg(pl.first("start"), pl.last("end"), pl.mean("value"), units=pl.len())
        )
        scores = Runs(block, units.astype(np.int32), units.astype(np.int32) + 1, log_odds)
        return scores, scores._replace(values=posterior), cells.drop("cell")

    def models_for(self, block: Block, starts: Ints) -> Ints:
        """Each unit's model: the one that held out its nearest training unit, so no score is of DNA that was seen.

        A chromosome without training units gets the model from all of them.
        """
        rows, known, _ = block.place(self.examples)
        whole = len(self.weights) - 1
        if not len(rows):
            return np.full(len(starts), whole)
        # With chromosomes far apart, the nearest unit is on the same one wherever there is any.
        chroms, known_chroms = block.chrom_of(starts), block.chrom_of(known)
        gap = int(block.extent.ends[-1])
        places, known = starts + gap * chroms, known + gap * known_chroms
        nearest = np.searchsorted((known[1:] + known[:-1]) // 2, places, "right")
        return np.where(known_chroms[nearest] == chroms, self.examples["fold"].to_numpy()[rows[nearest]], whole)

    def posterior(self, units: Ints, log_odds: Floats) -> Floats:
        transitions = [[1 - self.change, self.change], [self.change, 1 - self.change]]
        model = hmm.Model.of([0.5, 0.5], transitions, np.column_stack([log_odds * np.log(2), np.zeros(len(units))]))
        bounds = np.concatenate([[0], np.flatnonzero(np.diff(units) > 1) + 1, [len(units)]])
        return hmm.forward_backward(model, hmm.Chains.of(np.arange(len(units)), bounds))[0][:, 0].copy()
