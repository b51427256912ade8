"""The headline and the methods paragraph."""

from analysis.kinds.suggest import Params
from analysis.kinds.suggest.outputs import Summary
from analysis.methods.observations import described
from analysis.text import words
from attributes.sites import Sites

RULES = {
    "max-entropy": "the highest entropy",
    "unbiased-entropy": "a random draw from each stratum of entropy",
    "max-min-entropy": "the highest entropy for one half and the lowest for the other",
    "least-kl": "the least Kullback-Leibler divergence from the whole signal",
    "random": "a random draw",
}
CHOSEN = {
    "max-entropy": "those whose values vary most",
    "unbiased-entropy": "a draw that runs from plain to varied",
    "max-min-entropy": "half those that vary most, and half those that vary least",
    "least-kl": "those most like the whole signal",
    "random": "a random draw",
}
"""The rules in a headline's words."""


def headline(signal: str, summary: Summary, params: Params) -> str:
    stretches = "1 stretch" if summary["suggested"] == 1 else f"{summary['suggested']:,} stretches"
    return (
        f"Validate {stretches} of {signal}, {words.bases(summary['bases'])} in all: {CHOSEN[params.scheme]}. "
        f"The variety of values is {summary['mean_entropy']:.2f} bits there, against "
        f"{summary['overall_entropy']:.2f} overall."
    )


def methods(signal: str, sites: Sites, summary: Summary, params: Params) -> str:
    return (
        f"{signal} was read as {summary['observations']:,} data points ({described(sites)}) and discretised into "
        f"{params.levels} levels, evenly spaced over the bulk of its values and logarithmically beyond. From all "
        f"stretches of {params.length:,} consecutive data points without a gap over {words.bases(summary['max_gap'])}"
        f", {summary['suggested']:,} that do not overlap were chosen by {RULES[params.scheme]}, after Du et al. "
        "(2006)."
    )
