"""numba, as all our kernels use it. This is the only place that touches one of its private parts."""

from numba import njit
from numba.np import linalg

# To check that SciPy is installed, numba imports much of it, a quarter of a second for every command. We require it.
linalg.ensure_blas = lambda: None

kernel = njit(nogil=True, cache=True, error_model="numpy")
