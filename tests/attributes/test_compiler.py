import subprocess
import sys

import numpy as np
from numba import njit

import attributes.compiler  # noqa: F401


def test_starting_the_compiler_does_not_load_scipy_s_linear_algebra():
    code = "import sys; from attributes.kernels import warm_up; warm_up(); print('scipy.linalg' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_compiled_linear_algebra_still_works():
    assert njit(lambda a: a @ a)(np.arange(3.0)) == 5
