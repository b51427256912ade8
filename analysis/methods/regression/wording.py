"""A regression in words: what was found, how, and what to beware of."""

import numpy as np

from analysis.methods.correlation.wording import rule
from analysis.methods.observations import described
from analysis.methods.regression.fitting import Validation
from analysis.methods.regression.matrix import NEIGHBOURS
from analysis.methods.regression.params import LABELS, LINEAR
from analysis.methods.regression.summary import Summary
from analysis.stats.boosting import LEARNING_RATE, LEAVES, TREES
from analysis.stats.svr import COST, MARGIN
from attributes.errors import counted, listed

HELD_OUT = {
    "chromosome": "held-out chromosomes",
    "block": "held-out blocks",
    "random": "random held-out rows (optimistic)",
}


def finding(summary: Summary) -> str:
    scores = f"R² = {summary['r2']:z.2f}" + ("" if summary["r"] is None else f", r = {summary['r']:z.2f}")
    target, held_out, best = summary["target"], HELD_OUT[summary["cv"]], LABELS[summary["best_method"]]
    share, variance = summary["r2"], f"the variance of {target}"
    if "r2_within" in summary:
        share, variance = summary["r2_within"], f"{variance} within chromosomes,"
        scores = f"counting each chromosome's own level as explained, {scores}"
    found = f"The features explain {share:.0%} of {variance} on {held_out}, with {best}"
    if not summary["beats_mean"]:
        found = f"No method beats the mean at predicting {target}: on {held_out}, {best} came closest"
    if not (few := summary["deciding"]):
        return f"{found} ({scores})."
    return (
        f"{found} ({scores}). Take care: half of the variance of {target} lies in {few} of the "
        f"{counted(summary['n'], summary['unit'])}, so these figures say little of the rest. Exclude any artefacts."
    )


def headline(summary: Summary, select: str) -> str:
    if not summary["beats_mean"]:
        return finding(summary)
    poor = counted(summary["regions_low"], "region")
    if summary["recommended_size"] is None or (select == "fdr" and not summary["tested"]):
        places = "there are too few windows to tell where the prediction fails"
    elif select != "fdr":
        places = f"the {select} rule, which describes and does not test, picks {poor} of poor fit"
    elif summary["regions_low"]:
        places = f"the fit is significantly worse than elsewhere in {poor}"
    else:
        places = "no region fits significantly worse than the others in shape; errors of level are not tested"
    return f"{what_matters(summary)} {finding(summary)} {places.capitalize()}."


def what_matters(summary: Summary) -> str:
    """The leading features by their direction, beginning with the most important one's."""
    target, leaders = summary["target"], summary["leaders"]
    if not leaders:
        return f"No single feature stands out for {target}."
    verbs = {"higher": "rises with", "lower": "falls with", "mixed": "varies in no one direction with"}
    names: dict[str, list[str]] = {}
    for leader in leaders:
        caveat = " (the reverse of its correlation alone)" if leader["reversed"] else ""
        names.setdefault(verbs[leader["direction"]], []).append(leader["feature"] + caveat)
    clauses = ", and ".join(f"{verb} {listed(features, len(leaders))}" for verb, features in names.items())
    if summary["alike"]:
        return f"{target} {clauses}. {listed(summary['alike'])} are much alike, so each seems to matter less."
    first = f"; {leaders[0]['feature']} matters most" if len(leaders) > 1 else ""
    return f"{target} {clauses}{first}."


def how_it_ran(method: str, validation: Validation) -> str:
    """A few words beside a method's scores."""
    effort = validation.effort
    details = []
    if method == "svr":
        details.append(f"Nyström kernel of up to {effort.landmarks:,} landmarks" if effort.landmarks else "exact")
    if most := max(stratum.sampled.get(method, 0) for stratum in validation.strata):
        details.append(f"trained on samples of up to {most:,} {validation.data.sites.name}s")
    return ", ".join(details)


def folds_of(validation: Validation) -> str:
    folds = max((stratum.folds for stratum in validation.strata), key=lambda folds: folds.count).description
    return folds if validation.params.scope == "genome" else f"{folds}, with separate models per chromosome"


def methods_paragraph(validation: Validation) -> str:
    data, params = validation.data, validation.params
    phrases = LABELS | {
        "svr": f"RBF support vector regression (C = {COST:g}, ε = {MARGIN:g}; {how_it_ran('svr', validation)})",
        "trees": f"gradient-boosted trees ({TREES} trees of up to {LEAVES} leaves, learning rate {LEARNING_RATE}"
        + (f"; {ran})" if (ran := how_it_ran("trees", validation)) else ")"),
    }
    own = [NEIGHBOURS] if (data.matrix.columns.features.owners < 0).any() else []
    features = listed([*own, *data.features["feature"], *dict.fromkeys(params.region_features)], 12)
    over = described(data.sites).replace("the signal's", "its")
    return (
        f"{data.target.name} was predicted from {features} over {over} (n = {data.matrix.rows:,}), by "
        f"{', '.join(phrases[method] for method in params.chosen_methods)}. Predictions were held out in "
        f"{folds_of(validation)}. Features were standardised, and any penalty or kernel width was tuned, inside the "
        "training folds. Methods were ranked by their held-out residual sum of squares (RSS), beside the training "
        "mean and a line on the best single feature; R² is 1 − RSS / the total sum of squares. A feature's importance "
        "is the held-out R² lost when its values are permuted. The target was then correlated with the held-out "
        f"prediction in sliding windows that overlap by {params.overlap:.0%}, and windows were selected by "
        f"{rule(params)}."
    )


def warnings_of(validation: Validation) -> list[str]:
    """What changes how the scores must be read."""
    warnings = list(validation.data.warnings)
    if validation.params.cv == "random":
        warnings.append(
            "Random rows are optimistic: a held-out row's neighbours stay in training, so a flexible model can "
            "score well on features that have nothing to do with the target. Use cv=chromosome for a fair figure."
        )
    names = np.array(validation.matrix.columns.names)
    if (perfect := np.abs(validation.whole_problem.with_target) > 1 - 1e-9).any():
        warnings.append(
            f"The target is an exact linear function of {listed(names[perfect].tolist())}. If that is the target "
            "under another name or scale, leave it out of the features."
        )
    return warnings


def notes_of(validation: Validation) -> list[str]:
    params, problem = validation.params, validation.whole_problem
    names = np.array(validation.matrix.columns.names)
    notes = list(validation.data.notes)
    if not (params.bin_size or params.regions) and validation.data.sites.bin_size:
        notes.append(f"The data points are {described(validation.data.sites)}, chosen to suit the target's rows.")
    if params.cv == "chromosome" and params.scope == "genome" and validation.strata[0].folds.scheme == "block":
        reason = "the data are on fewer than three chromosomes, or nearly all on one"
        reason = "the chromosome is a feature" if "chrom" in params.region_features else reason
        notes.append(f"The tests hold out contiguous blocks and not chromosomes, because {reason}.")
    if (constant := problem.spread[:-1] == 0).any():
        notes.append(f"Constant, and so of no use to any model: {listed(names[constant].tolist(), 8)}.")
    fewest = min(stratum.linear.pooled(stratum.linear.training(k)).n for stratum in validation.strata for k in (0, 1))
    if (~constant).sum() >= fewest:
        notes.append(
            f"There are more features ({(~constant).sum():,}) than the training rows ({fewest:,}) can determine. "
            "Least squares then fits them exactly, with the smallest coefficients that do; prefer ridge or lasso."
        )
    elif problem.collinear.any():
        notes.append(
            f"Collinear, each being a linear combination of the others (as duplicates are, and shares that sum to 1): "
            f"{listed(names[problem.collinear].tolist(), 8)}. Predictions are sound, but these features share their "
            "coefficients and importance; least squares takes the smallest coefficients that fit."
        )
    linear = [stratum.models[method] for stratum in validation.strata for method in LINEAR if method in stratum.models]
    if not all(getattr(model, "converged", True) for models in linear for model in models):
        notes.append("The lasso had not fully converged when it was stopped, since features are nearly collinear.")
    if "svr" in params.methods:
        notes.append(f"Support vector regression: {how_it_ran('svr', validation)}.")
    return notes
