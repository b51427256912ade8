"""The summary, tables and files of a result."""

from typing import TypedDict

from analysis.engine.outputs import PLACE, Column, Output, always
from analysis.text import words


class Summary(TypedDict):
    states: int
    marks: list[str]
    samples: list[str]
    advice: str
    """On the number of states. Results of 0.2.0 and earlier lack it."""
    bin_size: int
    bins: int
    log_likelihood: float
    converged: bool | None
    iterations: int | None
    """These two are None if a saved model was applied."""


def by_state(name: str, about: str, help: str) -> Output:
    """A table with a row for each state, whose other columns are named after marks, samples or the like."""
    return Output(name, about, always, [STATE, Column("*", help)])


STATE = Column("state", "The state's label, as in the segmentations.")
STATES, MODEL, PLACES = (
    "each state's marks and share of the genome",
    "the model and its training",
    "where each state lies",
)

OUTPUTS = [
    Output(
        "states",
        STATES,
        always,
        [
            STATE,
            Column(
                "marks",
                "Those present in half of its bins or more, strongest first; or else weak ones, in 5 to 10% or more.",
            ),
            Column("share", "Its share of the bases that have a state, over all samples.", shown_as=words.percent),
            Column("proposed", "The name that its marks suggest, if any of them is well known.", "proposed name"),
            Column("evidence", "The marks behind that name, and any enrichment at start sites."),
            Column("artefact", "Why it may be an artefact of mapping or copy number, and no kind of chromatin."),
        ],
    ),
    by_state("emissions", STATES, "For each mark, the chance that it is present in a bin of this state."),
    by_state("shares", STATES, "For each sample, this state's share of the bases that have a state."),
    by_state(
        "enrichment",
        "the states' enrichment in annotations",
        "For each annotation, its share of this state's bases over its share of all bases with a state: 1 is as by "
        "chance. Samples are pooled.",
    ),
    by_state(
        "start_sites",
        "the states' enrichment in annotations",
        "For each distance downstream of a start site, in bases: this state's share there over its share of all bases.",
    ),
    Output(
        "combinations",
        MODEL,
        always,
        [
            Column("marks", "A combination of marks. Those that the model underrates most come first."),
            Column("bins", "The bins that have just these marks."),
            Column("expected", "How many the model expects.", "expected by the model"),
            Column("share", "Their share of the bins with any mark.", shown_as=words.percent),
        ],
    ),
    by_state("transitions", MODEL, "For each state, the chance that it follows a bin of the row's state."),
    Output(
        "training",
        MODEL,
        always,
        [
            Column("iteration", "The accepted steps of training, from 1."),
            Column("log_likelihood", "How well the model fits after the step, in natural logarithms."),
        ],
    ),
    Output("model.txt", MODEL, always),
    # With the emissions, a segmentation gives back each mark's peaks.
    Output("*_segments.bed", PLACES),
    Output(
        "_cells",
        PLACES,
        columns=[
            *PLACE,
            Column("share", "Of its bases with a state, those in the chosen one.", shown_as=words.percent),
        ],
    ),
    Output("_inputs", PLACES),
    Output(
        "marks",
        "each track's cutoff",
        columns=[
            Column("sample", "The sample that the track is of."),
            Column("mark", "The mark that the track measures."),
            Column(
                "rule", "overlap for peaks and calls, Poisson or control for read counts, threshold for other signals."
            ),
            Column("cutoff", "The least mean of a bin at which the mark is present. Empty for overlap and control."),
            Column("depth", "Of read counts: the mean count of a bin, after any thinning.", "reads per bin"),
            Column("present", "The bins in which the mark is present.", "bins with the mark"),
            Column("bins", "The bins in which the track has data.", "bins with data"),
            Column("share", "Of the bins with data, those with the mark.", shown_as=words.percent),
            Column(
                "background",
                "The level that it was called against, as a share of the track's mean: under 100% for a widespread "
                "mark. Empty where the cutoff is not set that way.",
                shown_as=words.percent,
            ),
            Column("kept", "Of read counts: the share that thinning left.", "reads kept", shown_as=words.percent),
        ],
    ),
]
