"""One decoding of a two-state chain, in a process of its own so that its memory can be measured.

    hmm_decode.py ours|log|scaling viterbi|posterior OBSERVATIONS

`log` and `scaling` are hmmlearn's two modes. It gets the same table of emissions, which is its quickest kind of model.
Prints the seconds that the call took, its log-probability, and the sum of the path or of state 1's posterior.
"""

import json
import sys
import time

import numpy as np

side, task, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
start, transitions = np.full(2, 0.5), np.array([[0.99, 0.01], [0.05, 0.95]])
emissions = np.exp(-0.5 * ((np.arange(512) - np.array([[200], [290]])) / 47) ** 2)
emissions /= emissions.sum(axis=1, keepdims=True)
rng = np.random.default_rng(0)
symbols = np.empty(count, np.int32)
for first in range(0, count, 100_000):
    size = min(100_000, count - first)
    states = np.searchsorted(np.cumsum(rng.geometric([0.01, 0.05], (size // 20 + 9, 2))), np.arange(size)) % 2
    symbols[first : first + size] = rng.normal(200 + 90 * states, 47).clip(0, 511)

if side == "ours":
    from analysis.stats import hmm

    def decode(symbols):
        method = hmm.viterbi if task == "viterbi" else hmm.forward_backward
        return method(hmm.Model.of(start, transitions, np.log(emissions.T)), hmm.Chains.of(symbols))[::-1]
else:
    from hmmlearn.hmm import CategoricalHMM

    model = CategoricalHMM(2, n_features=512, implementation=side)
    model.startprob_, model.transmat_, model.emissionprob_ = start, transitions, emissions

    def decode(symbols):
        return (model.decode if task == "viterbi" else model.score_samples)(symbols[:, None])


decode(symbols[:100])
began = time.perf_counter()
score, answer = decode(symbols)
seconds = time.perf_counter() - began
print(json.dumps([seconds, score, float((answer if task == "viterbi" else answer[:, 1]).sum())]))
