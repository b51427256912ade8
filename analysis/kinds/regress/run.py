"""The regression, and nothing more."""

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work
from analysis.methods.regression.evaluate import evaluate, one_thread_each
from analysis.methods.regression.params import RegressionParams


def run(params: RegressionParams, inputs: Inputs, work: Work) -> Result:
    with one_thread_each(params):
        return evaluate(params, inputs, work, work.progress)[0]
