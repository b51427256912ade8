"""The tables and files of a result."""

from analysis.engine.outputs import Output, always

OUTPUTS = [
    Output("evaluation", "held-out performance", always),
    Output("subsets", "held-out performance", always),
    Output("importance", "which features matter", always),
    Output("ranking", "the candidates with their ranks, labels and features", genes=True),
    Output("ranking.bed", "the candidates with their ranks, labels and features"),
    Output("_numbers", "the candidates with their ranks, labels and features"),
    Output("_points", "the candidates with their ranks, labels and features"),
    # A curve steps through the labels in the order of a feature, which a reader may know, such as length.
    Output("roc", "the ROC curves"),
    Output("_model_roc", "the ROC curves"),
    Output("tree", "the decision tree"),
]
