"""What a command takes to start, and the first analysis after installing."""

import shlex
import sys
import tempfile

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from benchmarks.harness import BIN, Bench

LIBRARIES = "import gc, os; gc.disable(); import numba, numpy, polars; from pydantic import BaseModel; os._exit(0)"


def run(bench: Bench) -> None:
    (folder := bench.folder / "demo_correlate").mkdir(exist_ok=True)
    a, b, _ = write_demo(all_kinds()["correlate"], folder)[1]["tracks"]
    correlate = ["correlate", "--tracks", a, b, "--out", "small"]
    floor = bench.command(["env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", LIBRARIES], 9)
    bench.report("The floor: importing numpy, polars, pydantic and numba", floor, "")
    bench.report("`epigraph --help`", bench.epigraph("--help", repeats=9), "under 0.4 s")
    for words in (["inspect", a], ["extract", a, "--bin-size", "10000", "--out", "small.bedGraph"], correlate):
        bench.report(f"A small `{words[0]}`, of 36,000 rows", bench.epigraph(*words, repeats=9), "0.6 s")

    def with_cache(cache: str, words: list[str]) -> str:
        return shlex.join(["env", f"NUMBA_CACHE_DIR={cache}", str(BIN / "epigraph"), *words])

    with tempfile.TemporaryDirectory() as unprepared, tempfile.TemporaryDirectory() as prepared:
        bench.report("`epigraph compile`", bench.command(with_cache(prepared, ["compile"])), "")
        after = bench.command(with_cache(prepared, correlate))
        before = bench.command(with_cache(unprepared, correlate))
        bench.report("The first small `correlate` after it", after, "no wait", "without it", before)
