import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

import attributes.compiler  # noqa: F401


def test_starting_the_compiler_does_not_load_scipy_s_linear_algebra():
    code = "import sys; from attributes.kernels import warm_up; warm_up(); print('scipy.linalg' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_compiled_linear_algebra_still_works():
    assert njit(lambda a: a @ a)(np.arange(3.0)) == 5


def run_kernel(folder, argument):
    (folder / "doubling.py").exists() or (folder / "doubling.py").write_text(
        "from attributes.compiler import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )
    code = f"from doubling import double; print(double({argument}), sum(double.stats.cache_hits.values()))"
    paths = os.pathsep.join([str(folder), *sys.path])
    environment = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": str(folder / "compiled")}
    return subprocess.check_output([sys.executable, "-c", code], text=True, env=environment).split()


def test_a_kernel_is_loaded_from_disk_unless_that_holds_code_for_other_types(tmp_path):
    assert [run_kernel(tmp_path, x) for x in (2, 2, 1.25)] == [["4", "0"], ["4", "1"], ["2.5", "0"]]
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert run_kernel(tmp_path, 1.25) == ["2.5", "0"]


@pytest.mark.slow
def test_after_compile_an_analysis_of_other_data_compiles_nothing(tmp_path):
    def epigraph(*words):
        code = "from epigraph_web.cli import console; console()"
        environment = os.environ | {"NUMBA_DEBUG_CACHE": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.check_output([sys.executable, "-c", code, *words], text=True, cwd=tmp_path, env=environment)

    epigraph("compile")
    epigraph("simulate", "--out", "demo", "--seed", "7")
    tracks = [f"demo/simulated_mark_{name}.bedGraph" for name in "ab"]
    said = epigraph("correlate", "--tracks", *tracks, "--out", "result")
    assert "data loaded from" in said and "data saved to" not in said
