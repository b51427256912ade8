"""Du et al.'s sampling experiment (their section 4.2): python -m benchmarks.sampling_schemes [CHAINS]

Each chain has a million observations from a random two-state HMM. Each scheme picks stretches of 50, an oracle labels
them with some mistakes, and segment's plain model learns from them. The tables hold the error rate, in percent,
of its Viterbi path over the whole chain.
"""

import sys

import numpy as np
import polars as pl

from analysis.kinds.segment import Params
from analysis.kinds.segment.learn import Examples, Learner
from analysis.kinds.suggest.wording import RULES
from analysis.methods.series import Series
from analysis.stats import densities, sampling
from attributes.errors import InputError
from attributes.layout import Block

OBSERVATIONS, LENGTH = 1_000_000, 50
COUNTS = (4, 16, 64, 256)
TABLES = {
    "error": "Mean error rate (%)",
    "uncertainty": "Standard error of its gap to random",
    "median": "Median error rate",
    "worst": "Worst error rate",
}
MISTAKES = (0, 0.05, 0.1)


def random_chain(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Active runs average 10 to 100 observations, cover 2 to 30%, and lie 1 to 3 standard deviations higher."""
    length, share = np.exp(rng.uniform(np.log([10, 0.02]), np.log([100, 0.3])))
    runs = rng.geometric([share / (1 - share) / length, 1 / length], (OBSERVATIONS // 10, 2)).ravel()
    states = np.searchsorted(np.cumsum(runs), np.arange(OBSERVATIONS), "right") % 2
    return rng.normal(rng.uniform(1, 3) * states, 1 + rng.uniform(0, 0.5) * states), states.astype(np.int8)


def trials(seed: int) -> list[dict]:
    rng = np.random.default_rng(seed)
    values, states = random_chain(rng)
    places = np.arange(OBSERVATIONS)
    axis = Block(["chain"], np.zeros(1, np.int64), np.array([OBSERVATIONS]), np.ones(1, bool))
    series = Series(axis, places, places + 1, values, places == 0, 1)
    # This fixes only the grid of values; each model below sees no label but the oracle's.
    learner, examples = Learner.of(series, states, Params(signal="-", positive="-", labelled="all"), None, False)
    stretches = sampling.measure(densities.cells_of(values, densities.cell_edges(values, 16)), series.bounds, LENGTH)
    found = []
    for scheme in RULES:
        for count in COUNTS:
            firsts = np.sort(stretches.firsts[sampling.pick(stretches, scheme, count, rng)])
            sample = examples.take((firsts[:, None] + np.arange(LENGTH)).ravel())
            for mistakes in MISTAKES:
                answers = sample.labels ^ (rng.random(len(sample.labels)) < mistakes)
                try:
                    calls = learner.fit(Examples(sample.series, sample.symbols, answers)).path(series, examples.symbols)
                except InputError:
                    calls = np.zeros(OBSERVATIONS, bool)  # Labels of one class give no model.
                error = 100 * np.mean(calls != states)
                found.append({"chain": seed, "wrong": mistakes, "count": count, "scheme": scheme, "error": error})
    return found


def main(chains: int) -> None:
    results = pl.DataFrame([row for seed in range(chains) for row in trials(seed)])
    setting = ["wrong", "count"]
    against = results.join(results.filter(scheme="random"), ["chain", *setting], suffix="_random")
    gain = pl.col("error") - pl.col("error_random")
    errors = against.group_by(*setting, "scheme", maintain_order=True).agg(
        pl.col("error").mean(),
        median=pl.col("error").median(),
        worst=pl.col("error").max(),
        uncertainty=gain.std() / np.sqrt(chains),
    )
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_width_chars=200, float_precision=2):
        for column, title in TABLES.items():
            print(title, errors.pivot("scheme", index=setting, values=column).sort(setting), sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 40)
