"""Markov chains on strings."""

import math
from collections import Counter


def other_strand(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


def words_of(text, length):
    strands = (text, other_strand(text))
    return [strand[at : at + length] for strand in strands for at in range(len(text) - length + 1)]


def counts(texts, length):
    return Counter(word for text in texts for word in words_of(text, length))


def log_likelihood(text, seen, length):
    """In bits: the mean over both strands, given each one's first letters."""
    total = 0.0
    for word in words_of(text, length):
        total += math.log2((seen[word] + 1) / sum(seen[word[:-1] + letter] + 1 for letter in "ACGT"))
    return total / 2
