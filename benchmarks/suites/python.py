"""The Python interface: its import, a second small analysis in one process, and large frames."""

import sys

import numpy as np

import epigraph
from benchmarks import inputs
from benchmarks.harness import Bench
from epigraph.frames import as_pandas
from tests.support.results import two_frames

ROWS = 10_000_000


def run(bench: Bench) -> None:
    started = bench.command([sys.executable, "-c", "import epigraph"], 5)
    bench.report("Starting Python and `import epigraph`", started, "under 0.5 s")

    small = dict(zip("ab", two_frames(2000), strict=True))
    epigraph.correlate(small, progress=False)
    second = bench.call(lambda: epigraph.correlate(small, progress=False), 9)
    assert np.isclose(
        second.answer.tables["pairs"]["r"][0], np.corrcoef(small["a"]["value"], small["b"]["value"])[0, 1]
    )
    bench.report("A second `correlate` in one process, of two frames of 2,000 rows", second, "under 0.1 s")

    frame, path = inputs.signal(bench.scaled(ROWS), 0), inputs.bedgraph(bench, ROWS, 0)
    text = bench.call(lambda: epigraph.read(path))
    for library, given in (("polars", frame), ("pandas", as_pandas(frame))):
        ours = bench.call(lambda given=given: epigraph.read(given))
        assert ours.answer.to_polars().equals(text.answer.to_polars())
        work = f"Reading a {library} frame of {frame.height:,} rows"
        bench.report(work, ours, "no trip through text", "the same rows as bedGraph", text)
