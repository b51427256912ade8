import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats import markov
from attributes.formats.dna import CODES
from attributes.sequence import words
from tests.reference import markov as reference


def stretches(texts):
    dna = np.frombuffer(bytearray("N".join(texts).encode().translate(CODES)), np.uint8)
    return markov.Stretches(dna, np.arange(len(texts)) * (len(texts[0]) + 1), len(texts[0]))


@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(6, 31))
def test_counts_and_scores_match_a_loop_over_strings(seed, length, size):
    rng = np.random.default_rng(seed)
    a, b = (["".join(rng.choice(list(letters), size)) for _ in range(5)] for letters in ("ACGTacgt", "AACGt"))
    ours = [markov.count(stretches(texts), length) for texts in (a, b)]
    seen = [reference.counts(map(str.upper, texts), length) for texts in (a, b)]
    assert ours[0].tolist() == [seen[0][word] for word in words(length)]
    expected = [
        np.subtract(*(reference.log_likelihood(text.upper(), counts, length) for counts in seen)) for text in a + b
    ]
    assert markov.scores(stretches(a + b), markov.log_odds(*ours, length), length) == pytest.approx(expected, abs=1e-9)


def test_n_and_gc_are_found_in_either_case():
    assert markov.free_of_n(stretches(["ACgt", "NCGT", "acgn", "ARGT"])).tolist() == [True, False, False, False]
    assert markov.gc_content(stretches(["ACgt", "gcGC", "ATat"])).tolist() == [0.5, 1, 0]
