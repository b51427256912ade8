"""The tables and files of a result."""

from dataclasses import replace

from analysis.engine.outputs import PLACE, Column, Output, Report, always
from analysis.methods.correlation.outputs import WINDOW_OUTPUTS
from analysis.methods.regression.params import LABELS, METHODS, NAMES
from analysis.text import words

METHOD = Column("method", "The way of predicting the target.", shown_as=words.spelt(NAMES))
METHOD_OR_BASELINE = Column(
    "method", f"{METHOD.help} The baselines to beat are mean and best_feature.", shown_as=words.spelt(NAMES)
)
FEATURE = Column("feature", "A track, one of its states or k-mers, or a property of the place, such as its size.")
MODEL_CHROM = Column("chrom", "The model's chromosome; empty if one model serves the whole genome.", "chromosome")
FOLD = Column("fold", "The round of cross-validation in which it was held out, from 1.", "round")
N = Column("n", "The number of data points.", "data points")
R = Column("r", "The Pearson correlation of the observed values with their held-out predictions.")
RSS = Column("rss", "The sum of the held-out predictions' squared errors (RSS). Lower is better.", "squared error")
OBSERVED = Column("observed", "The target's measured value.")
STANDARDISED = Column(
    "standardised",
    "By how many of the target's standard deviations the prediction changes when the feature rises by one of its own.",
)

# A chromosome or a fold may hold only one or two observations. Its RSS is then the square of one value's error, and
# with R² it gives the difference of two. Hiding only the small ones would not do: the total less the others gives them.
METHOD_SCORES = [
    METHOD_OR_BASELINE,
    R,
    RSS,
    Column("r2", "The share of the target's variance that held-out predictions explain. It can be negative.", "R²"),
    N,
    Column("rmse", "The root mean square error of the held-out predictions, in the target's units.", "typical error"),
    Column(
        "training_r2", "R² on the data points that the model learned from, as a mean over the rounds.", "training R²"
    ),
    Column("folds_won", "In how many rounds of testing it does better than the mean.", "rounds that beat the mean"),
    Column("r_min", "The lowest r of a chromosome. Those with few data points count in no range or mean.", "lowest r"),
    Column("r_mean", "The mean of the chromosomes' r.", "mean r"),
    Column("r_max", "The highest r of a chromosome.", "highest r"),
    Column("rss_min", "The lowest sum of squared errors of a chromosome.", "least squared error", private=True),
    Column("rss_mean", "The mean of the chromosomes' sums of squared errors.", "squared error, on average"),
    Column("rss_max", "The highest sum of squared errors of a chromosome.", "most squared error", private=True),
    Column("detail", "What ran, such as an approximation or training on a sample."),
]
CHROMOSOME_SCORES = [
    METHOD_OR_BASELINE,
    Column("chrom", "The chromosome.", "chromosome"),
    replace(R, help=f"{R.help} It needs three data points."),
    replace(RSS, private=True),
    Column("r2", "The share of the variance within this chromosome that is explained, held out.", "R²", private=True),
    N,
]
FOLD_SCORES = [
    METHOD_OR_BASELINE,
    MODEL_CHROM,
    Column("fold", "The round of cross-validation, from 1.", "round"),
    Column("n", "The number of data points held out.", "data points"),
    RSS,
    Column("training_r2", "R² on the data points that this round's model learned from.", "training R²"),
    Column(
        "tuned",
        "The penalty of ridge or lasso, or the kernel's γ of svr, as chosen on the training data.",
        "tuned setting",
    ),
]
IMPORTANCE = [
    METHOD,
    FEATURE,
    Column("importance", "The held-out R² that is lost when this feature is shuffled. It can exceed the R² itself."),
    Column("lowest", "The lowest importance in a round of testing.", private=True),
    Column("highest", "The highest importance in a round of testing.", private=True),
    Column("direction", "From 1, if raising this feature alone always raises the prediction, to −1, if it lowers it."),
]
FEATURES = [
    Column("feature", "A track that the target is predicted from."),
    Column("kind", "Whether it holds a signal, regions, states or DNA sequence."),
    Column("columns", "How many values it gives each data point: one, or one for each state or k-mer."),
    Column("missing", "How many of the target's data points lack it, and are left out.", "data points without it"),
]
LASSO_PATH = [
    MODEL_CHROM,
    FEATURE,
    Column("penalty", "The lasso's penalty, in the model of all data points. A larger one keeps fewer features."),
    STANDARDISED,
    Column("chosen", "Whether cross-validation chose this penalty."),
]
COEFFICIENTS = [
    METHOD,
    MODEL_CHROM,
    replace(FEATURE, help=f"{FEATURE.help} The row (intercept) is the prediction where all features are 0."),
    Column("coefficient", "In units of the target per unit of the feature, in the model of all data points."),
    STANDARDISED,
]
PREDICTIONS = [
    *PLACE,
    FOLD,
    OBSERVED,
    *(Column(method, f"The held-out prediction by {LABELS[method]}, if that was run.") for method in METHODS),
]
EXTREMES = [
    *PLACE,
    OBSERVED,
    Column("predicted", "The best method's held-out prediction."),
    Column("residual", "The observed value minus the predicted one.", "observed − predicted"),
]

ERROR = Column("error", "Marks the chromosomes with the lowest and the highest squared error per data point.")
LOSSES = [
    Column(method, f"The held-out R² lost by {LABELS[method]} when it is shuffled.", NAMES[method])
    for method in METHODS
]
DISTRIBUTIONS = next(output for output in WINDOW_OUTPUTS if output.name == "distributions")

LEAST_PER_COLUMN = 5


def with_many_observations(report: Report) -> bool:
    """A model of few observations, as a scaffold's may be, fits them so closely that it gives them back."""
    summary = report["summary"]
    return report["parameters"]["scope"] == "genome" and summary["n"] >= LEAST_PER_COLUMN * summary["columns"]


REGRESSION_OUTPUTS = [
    Output("methods", "each method's held-out scores", always, METHOD_SCORES),
    Output("chromosomes", "each method's held-out scores", always, CHROMOSOME_SCORES),
    Output("folds", "the errors in each round of testing", columns=FOLD_SCORES),
    Output("importance", "which features matter", always, IMPORTANCE),
    Output("features", "which features matter", always, FEATURES),
    Output("lasso_path", "standardised coefficients", with_many_observations, LASSO_PATH),
    Output("_coefficients", "standardised coefficients", with_many_observations),
    Output("coefficients", "coefficients in the tracks' own units", columns=COEFFICIENTS),
    Output("predictions", "observed and predicted values", columns=PREDICTIONS, parquet=True),
    Output("_density", "observed and predicted values"),
    Output("held_out.bw", "observed and predicted values"),
    Output("extremes", "the errors along the genome", columns=EXTREMES, genes=True),
    Output("_overview", "the errors along the genome"),
    Output("residual.bw", "the errors along the genome"),
    *WINDOW_OUTPUTS,
    # Pages put these together from the tables above.
    Output("_marked_scores", "each method's held-out scores", columns=[*CHROMOSOME_SCORES, ERROR]),
    Output("_importance_by_method", "which features matter", columns=[FEATURE, *LOSSES]),
    Output("_windows_by_method", DISTRIBUTIONS.about, columns=[METHOD, *DISTRIBUTIONS.columns]),
    # Every method has correlate's tables, for its pages.
    Output("_*_pairs", "each method's held-out scores", always),
    Output("_*_chromosomes", "each method's held-out scores", always),
    # The first that fits a name is taken, and _*_windows would fit the extreme ones too.
    *(
        replace(output, name=f"_*_{output.name}")
        for output in sorted(WINDOW_OUTPUTS, key=lambda output: -len(output.name))
        if "." not in output.name
    ),
]
