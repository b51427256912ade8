"""One state's chains, fitted and tested on folds that keep neighbouring DNA apart."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from analysis.kinds.markov import Params
from analysis.kinds.markov.outputs import AT_CHANCE, BEATS_CHANCE, BEATS_GC, Evaluation
from analysis.methods.classification.held_out import places_of
from analysis.stats import markov, roc
from analysis.stats.folds import Folds, make_folds
from analysis.stats.markov import Stretches
from attributes.sequence import words
from attributes.track import Floats

BATCHES = 20
TELLING = 50
CONFIDENT = 25
HISTOGRAM_BINS = 40


@dataclass
class Tested:
    label: str
    held_out: str
    """The scheme of its folds."""
    evaluation: Evaluation
    weights: Floats
    """As in `Fit`."""
    tables: dict[str, pl.DataFrame]
    """This state's rows of each table."""


@dataclass
class Fit:
    log_odds: Floats
    """Of each unit, in bits, by chains that did not learn from its fold. Above 0 is stable."""
    weights: Floats
    """Shape (folds + 1, words): the model that holds out each fold, and last the one from all units."""
    counts: Floats
    """Shape (2, words): in all the stable units, and in all the variable ones."""


def assess(label: str, rows: pl.DataFrame, genome: np.ndarray, params: Params, tests: int) -> Tested:
    """How one of `tests` states does at every order. `rows` are its examples, with their offsets in `genome`."""
    folds = make_folds(*places_of(rows), "chromosome", params.folds, np.random.default_rng(params.seed))
    dna = Stretches(genome, rows["offset"].to_numpy(writable=True), params.bin_size)
    stable, gc = rows["stable"].to_numpy(), markov.gc_content(dna)
    fits = [fit(dna, stable, folds, order) for order in params.orders]
    fitted, by_gc = fits[params.order], gc_scores(gc, stable, folds)
    evaluation = judged(fitted.log_odds, by_gc, stable, tests)
    classes = {"stable": stable, "variable": ~stable}
    means = {
        f"{side}_{name}": float(values[which].mean())
        for name, values in (("variability", rows["variability"].to_numpy()), ("gc", gc))
        for side, which in classes.items()
    }
    predictions = rows.drop("offset").with_columns(fold=folds.of, gc=gc, log_odds=fitted.log_odds)
    ranked = predictions.sort("log_odds", descending=True, maintain_order=True).drop("fold")
    edges = np.histogram_bin_edges(fitted.log_odds, HISTOGRAM_BINS)
    histogram = {side: np.histogram(fitted.log_odds[which], edges)[0] for side, which in classes.items()}
    curves = [
        roc.curve_table(scores, stable).with_columns(method=pl.lit(method))
        for method, scores in (("chains", fitted.log_odds), ("gc", by_gc))
    ]
    tables = {
        "evaluation": pl.DataFrame([evaluation._asdict() | {"held_out": folds.scheme} | means]),
        "orders": pl.DataFrame({"order": params.orders, "auc": [roc.auc(one.log_odds, stable) for one in fits]}),
        "kmers": telling_words(fitted, params.order + 1),
        "predictions": predictions,
        "extremes": pl.concat([ranked.head(CONFIDENT), ranked.tail(CONFIDENT)]),
        "_histograms": pl.DataFrame({"low": edges[:-1], "high": edges[1:], **histogram}),
        "_curves": pl.concat(curves),
    }
    return Tested(label, folds.scheme, evaluation, fitted.weights, tables)


def fit(dna: Stretches, stable: np.ndarray, folds: Folds, order: int) -> Fit:
    length = order + 1

    def counts(among: np.ndarray) -> Floats:
        return np.array([markov.count(dna.take(among & side), length) for side in (stable, ~stable)])

    everything = counts(np.ones(len(stable), bool))
    log_odds, weights = np.empty(len(stable)), []
    for fold in range(folds.count):
        # Taking off the few units that are left out is quicker than counting the many that remain.
        left_out = np.ones(len(stable), bool)
        left_out[folds.training(fold)] = False
        positive, negative = everything - counts(left_out)
        weights.append(markov.log_odds(positive, negative, length))
        log_odds[folds.held_out(fold)] = markov.scores(dna.take(folds.held_out(fold)), weights[-1], length)
    weights.append(markov.log_odds(everything[0], everything[1], length))
    return Fit(log_odds, np.array(weights), everything)


def gc_scores(gc: Floats, stable: np.ndarray, folds: Folds) -> Floats:
    """GC content, turned so that higher is stable among the training units."""
    scores = np.zeros(len(gc))
    for fold in range(folds.count):
        rows, held_out = folds.training(fold), folds.held_out(fold)
        if stable[rows].any() and not stable[rows].all():
            means = gc[rows][stable[rows]].mean(), gc[rows][~stable[rows]].mean()
            # Centred, since folds may differ in direction and their scores are pooled.
            scores[held_out] = np.sign(means[0] - means[1]) * (gc[held_out] - np.mean(means))
    return scores


def margin(placements: Floats, stable: np.ndarray, tests: int) -> float:
    """Half the width of an AUC's interval, which holds at 95% for all `tests` states at once. Rows are in genome order.

    Two folds each train the other's model, which doubles the variance when there is nothing to learn; it is doubled
    always.
    """
    return 2**0.5 * roc.margin_in_batches(placements, stable, BATCHES, 1 - 0.05 / tests)


def judged(log_odds: Floats, by_gc: Floats, stable: np.ndarray, tests: int) -> Evaluation:
    chains, plain = roc.placements(log_odds, stable), roc.placements(by_gc, stable)
    auc, gc_auc = roc.auc(log_odds, stable), roc.auc(by_gc, stable)
    reach, called = margin(chains, stable, tests), log_odds > 0
    beats_chance = auc - reach > 0.5
    beats_gc = beats_chance and auc - gc_auc > margin(chains - plain, stable, tests)
    return Evaluation(
        precision=float(stable[called].mean()) if called.any() else np.nan,
        recall=float(called[stable].mean()),
        auc=auc,
        gc_auc=gc_auc,
        n=len(stable),
        auc_lower=max(auc - reach, 0.0),
        auc_upper=min(auc + reach, 1.0),
        verdict=BEATS_GC if beats_gc else BEATS_CHANCE if beats_chance else AT_CHANCE,
    )


def telling_words(fitted: Fit, length: int) -> pl.DataFrame:
    """The words that add most to the divergence between the two groups, each with its reverse complement."""
    numbers, others = np.arange(4**length), markov.reverse_complements(length)
    kept = numbers[numbers <= others]
    # Counts of both strands hold a palindrome twice.
    stable, variable = (counts[kept] / np.where(others[kept] == kept, 2, 1) for counts in fitted.counts)
    p, q = ((counts + markov.PSEUDOCOUNT) / (counts + markov.PSEUDOCOUNT).sum() for counts in (stable, variable))
    spelt = pl.Series(words(length))
    table = pl.DataFrame(
        {
            "kmer": spelt.gather(kept),
            "reverse_complement": spelt.gather(others[kept]),
            "stable": stable.astype(np.int64),
            "variable": variable.astype(np.int64),
            "log2_ratio": np.log2(p / q),
            "divergence": (p - q) * np.log2(p / q),
        }
    ).sort("divergence", descending=True, maintain_order=True)
    return table.filter(pl.col("divergence") > 0).filter(
        pl.int_range(pl.len()).over(pl.col("log2_ratio") > 0) < TELLING
    )
