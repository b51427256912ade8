"""Sizes that people like."""

from collections.abc import Iterator
from itertools import count


def one_two_five(smallest: float, digits: tuple[int, ...] = (1, 2, 5)) -> Iterator[int]:
    """1, 2, 5, 10, 20 and so on, from the first that is at least this large."""
    return (size for power in count() for digit in digits if (size := digit * 10**power) >= smallest)
