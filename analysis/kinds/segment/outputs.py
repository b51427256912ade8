"""The tables and files of a result."""

from analysis.engine.outputs import Output, always

OUTPUTS = [
    Output("evaluation", "how well the labels are called", always),
    Output("folds", "how well the labels are called", always),
    Output("roc", "how well the labels are called", always),
    Output("learning_curve", "how well the labels are called", always),
    Output("transitions", "how long active and inactive runs are", always),
    Output("lengths", "how long active and inactive runs are", always),
    # Segments are the signal's peaks, and within the labelled regions they are the positives.
    Output("segments", "the active segments", genes=True),
    Output("segments.bed", "the active segments"),
    Output("_cells", "the active segments"),
    Output("posterior.bw", "the active segments"),
    Output("emissions", "the model, with the signal's distribution"),
    Output("threshold", "the model, with the signal's distribution"),
    Output("model.json", "the model, with the signal's distribution"),
]
