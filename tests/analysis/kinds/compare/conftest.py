from functools import partial

import numpy as np
import pytest

from tests.support.experiments import compared


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def compare(tmp_path):
    """Of the groups A and B, unless others are named."""
    return partial(compared, tmp_path)
