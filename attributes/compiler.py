"""numba, as all our kernels use it. The patches of its private parts are all here."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from numba import njit
from numba.core import environment
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])
rebuild_environment = environment._rebuild_env


@wraps(rebuild_environment)
def without_import(module: str, *rest: Any) -> Any:
    """Loading a kernel would import numba's large numpy modules, only for globals that machine code ignores."""
    return rebuild_environment("numba" if module.startswith("numba.np.") else module, *rest)


environment._rebuild_env = without_import


def trust_scipy() -> None:
    """To check that SciPy is installed, compiling would import much of it, for a quarter of a second. We require it."""
    from numba.np import linalg

    linalg.ensure_blas = lambda: None


class QuickCache(FunctionCache):
    """Loads machine code without first preparing the whole compiler, which costs every command a tenth of a second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        found = self._load_overload(sig, target_context)
        # Two processes that compile one kernel for different types at once may leave each other's code under its name.
        if found and found.signature.args == sig:
            return found
        trust_scipy()
        return None


def kernel(function: Function) -> Function:
    """The function, compiled at its first call and kept on disk. It releases the GIL, and divides as numpy does."""
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)  # type: ignore[call-overload]
    compiled._cache = QuickCache(function)
    return compiled
