"""Cross-validated linear models and SVR against scikit-learn, and the memory of a whole genome."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LinearRegression, Ridge, lasso_path
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

from analysis.methods.regression.fitting import Effort
from analysis.stats.folds import Folds, make_folds
from analysis.stats.linear import LASSO_SHARES, RIDGE_PENALTIES, LinearModel
from analysis.stats.linear_folds import LinearFolds, grams_by_group, groups_of
from analysis.stats.svr import fit_svr
from attributes import store
from attributes.build import from_frame
from attributes.genome import built_in
from attributes.track import Floats
from benchmarks import inputs
from benchmarks.harness import Bench

FEATURES = 20
RUN = 50_000


def run(bench: Bench) -> None:
    linear(bench)
    svr(bench)
    whole_genome(bench)


def features(rows: int, rng: np.random.Generator) -> Floats:
    """Correlated, as marks are."""
    return rng.standard_normal((rows, FEATURES)) + 0.7 * rng.standard_normal((rows, 1))


def linear(bench: Bench) -> None:
    rng, rows = np.random.default_rng(0), bench.scaled(2_000_000)
    x = features(rows, rng)
    y = x[:, :8] @ rng.standard_normal(8) + 3 * rng.standard_normal(rows)
    places = np.arange(rows)
    folds = make_folds(places * 20 // rows, places, places + 1, "chromosome", 10, rng)

    def from_grams() -> dict[str, list[LinearModel]]:
        groups = groups_of(folds)
        runs = (slice(first, first + RUN) for first in range(0, rows, RUN))
        grams = (grams_by_group(x[run], y[run], groups[run]) for run in runs)
        return LinearFolds(folds.count, grams).fit(["linear", "ridge", "lasso"])

    with threadpool_limits(1):  # As in the product, which gives each fold or run of rows one thread.
        ours, theirs = bench.call(from_grams), None
    if bench.peers:
        theirs = bench.call(lambda: paths_by_scikit_learn(x, y, folds), 1)
        for fold, (scaler, paths) in enumerate(theirs.answer):
            held_out = x[folds.held_out(fold)]
            for method, (penalties, path) in paths.items():
                model = ours.answer[method][fold]
                weights = path[np.abs(penalties - (model.penalty or 0)).argmin()]
                expected = scaler.transform(held_out) @ weights + y[folds.training(fold)].mean()
                np.testing.assert_allclose(model.predict(held_out), expected, atol=1e-4 if method == "lasso" else 1e-6)
    work = "`regress`: 10-fold least squares, ridge path and lasso path, 2 million rows by 20 features"
    bench.report(work, ours, "20×", "scikit-learn, without our inner folds", theirs)


def paths_by_scikit_learn(x: Floats, y: Floats, folds: Folds) -> list:
    """For each fold: its scaler, and by method the penalties and coefficients.

    It does not refit for each penalty: it gets one Gram matrix for the lasso, and one call for all ridge penalties.
    """
    answers = []
    for fold in range(folds.count):
        rows = folds.training(fold)
        scaler = StandardScaler()
        z, centred = scaler.fit_transform(x[rows]), y[rows] - y[rows].mean()
        repeated = np.broadcast_to(centred[:, None], (len(rows), len(RIDGE_PENALTIES)))
        penalties = LASSO_SHARES * np.abs(centred @ z).max() / len(rows)
        paths = {
            "linear": (np.zeros(1), LinearRegression(fit_intercept=False).fit(z, centred).coef_[None]),
            "ridge": (RIDGE_PENALTIES, Ridge(RIDGE_PENALTIES * len(rows), fit_intercept=False).fit(z, repeated).coef_),
            "lasso": (penalties, lasso_path(z, centred, alphas=penalties, precompute=True, tol=1e-10)[1].T),
        }
        answers.append((scaler, paths))
    return answers


def svr(bench: Bench) -> None:
    rng, rows = np.random.default_rng(0), bench.scaled(20_000)
    x = features(rows + 5_000, rng)
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.5 * x[:, 3:8].sum(1) + 0.5 * rng.standard_normal(len(x))
    x, y, held_out, truth = x[:rows], y[:rows], x[rows:], y[rows:]
    landmarks = Effort.suiting(20_000, FEATURES).landmarks

    def exact() -> float:
        scaler = StandardScaler().fit(x)
        fitted = SVR().fit(scaler.transform(x), (y - y.mean()) / y.std())
        return r2_score(truth, y.mean() + y.std() * fitted.predict(scaler.transform(held_out)))

    with threadpool_limits(1):
        ours = bench.call(lambda: r2_score(truth, fit_svr(x, y, np.random.default_rng(0), landmarks).predict(held_out)))
    theirs = bench.call(exact, 1) if bench.peers else None
    assert theirs is None or ours.answer >= theirs.answer - 0.02, (ours.answer, theirs.answer)
    peer = f"scikit-learn's exact SVR (R² {theirs.answer:.3f})" if theirs else ""
    work = f"`regress`: SVR on 20,000 rows by 20 features (R² {ours.answer:.3f})"
    bench.report(work, ours, "5×, R² within 0.02", peer, theirs)


def whole_genome(bench: Bench) -> None:
    """The target is half of the first feature plus noise, which fixes the R² to be found."""
    starts = {chrom: np.arange(0, bench.scaled(size) - 200, 200) for chrom, size in inputs.HUMAN.items()}
    bins = pl.concat(
        pl.DataFrame({"chrom": chrom, "start": firsts, "end": firsts + 200}) for chrom, firsts in starts.items()
    )

    def noise(seed: int) -> Floats:
        return np.random.default_rng(seed).standard_normal(bins.height)

    def imported(seed: int) -> Path:
        def write(folder: Path) -> None:
            values = noise(seed) if seed else (noise(0) + noise(1)) / 2
            store.save(from_frame(f"track {seed}", bins.with_columns(value=values), built_in("hg38")), folder)

        return bench.input(f"regress_{bins.height}_{seed}", write)

    target, *others = map(imported, range(FEATURES + 1))
    for label, methods in ("the linear methods", "linear ridge lasso"), ("all methods", "linear ridge lasso svr trees"):
        words = "--target", target, "--features", *others, "--bin-size", 200, "--methods", *methods.split()
        ours = bench.epigraph("regress", *words, "--out", "regressed", repeats=1)
        summary = json.loads((bench.folder / "regressed/report.json").read_text())["summary"]
        assert summary["n"] == bins.height and abs(summary["r2"] - 0.5) < 0.01, summary
        scores = pl.read_csv(bench.folder / "regressed/methods.tsv", separator="\t")
        assert scores.filter(pl.col("method").is_in(methods.split()))["r2"].min() > 0.48, scores
        target_text = "under 4 GB" + (", in half the time of 0.1.0" if "svr" in methods else "")
        bench.report(f"`regress`: a human genome in 200-bp bins, 20 imported features, {label}", ours, target_text)
