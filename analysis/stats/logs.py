"""Logarithms of many values, within 1e-13. numpy's take five times as long where it calls the C library for each."""

import math

import numpy as np

from attributes.compiler import kernel
from attributes.track import Floats

ONE, ROOT_OF_HALF, TWO_TO_THE_52 = np.array([1, math.sqrt(0.5), 2.0**52]).view(np.uint64)
"""The bits of these numbers."""
FRACTION_BITS = np.uint64(52)
FRACTION = np.uint64(2**52 - 1)
EXPONENT_BIAS = 1023


@kernel
def log_of(x: float) -> float:
    """Of a finite, positive number. It has no branch, so that a loop over it takes several values at a time."""
    # The bits split x into 2 ** power * near_one.
    bits = np.float64(x).view(np.uint64) + (ONE - ROOT_OF_HALF)
    power = np.uint64(bits >> FRACTION_BITS | TWO_TO_THE_52).view(np.float64) - (2.0**52 + EXPONENT_BIAS)
    near_one = np.uint64((bits & FRACTION) + ROOT_OF_HALF).view(np.float64)
    # log(near_one) = 2 (s + s³/3 + s⁵/5 + …)
    s, series = (near_one - 1) / (near_one + 1), 0.0
    for odd in range(15, 0, -2):
        series = series * (s * s) + 2 / odd
    return power * math.log(2) + s * series


@kernel
def log(values: Floats) -> Floats:
    """Of finite, positive values."""
    out = np.empty(len(values))
    for i in range(len(values)):
        out[i] = log_of(values[i])
    return out


@kernel
def arctanh(values: Floats) -> Floats:
    """Of values between -1 and 1."""
    out = np.empty(len(values))
    for i in range(len(values)):
        out[i] = log_of((1 + values[i]) / (1 - values[i])) / 2
    return out


@kernel
def arcsinh(values: Floats, origin: float, scale: float, less: float) -> Floats:
    """arcsinh((values - origin) / scale) - less, of finite values."""
    out = np.empty(len(values))
    for i in range(len(values)):
        x = (values[i] - origin) * (1 / scale)
        out[i] = np.copysign(log_of(abs(x) + np.sqrt(x * x + 1)), x) - less
    return out
