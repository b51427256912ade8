"""Timing, and the table that `make bench` prints."""

import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BIN = Path(sys.executable).parent
PEERS = BIN.parent / "peers" / "bin"
SCRIPTS = Path(__file__).parent / "peers"
# A child's peak memory starts at its parent's, so a tiny process stands in between.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(["bash", "-o", "pipefail", "-c", sys.argv[1]], check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


@dataclass
class Timing:
    seconds: float
    peak: int | None = None
    """Bytes resident in the largest process."""
    answer: Any = None
    """A command's output, or a function's return value."""

    def __str__(self) -> str:
        seconds = f"{self.seconds:.2f}" if self.seconds < 10 else f"{self.seconds:.0f}"
        return f"{seconds} s" + (f", {self.peak / 2**20:,.0f} MB" if self.peak else "")


@dataclass
class Bench:
    folder: Path
    scale: float
    peers: bool

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def input(self, name: str, write: Callable[[Path], object]) -> Path:
        """A generated file, kept for the next run."""
        path = self.folder / name
        if not path.exists():
            write(draft := self.folder / f"draft-{name}")
            draft.rename(path)
        return path

    def command(self, words: str | list, repeats: int = 1) -> Timing:
        """The median run of a shell line or a list of words, from process start to exit."""
        line = words if isinstance(words, str) else shlex.join(map(str, words))
        runs = []
        for _ in range(repeats):
            output = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, line], text=True, cwd=self.folder)
            printed, _, last = output.rstrip().rpartition("\n")
            runs.append(Timing(float(last.split()[0]), int(last.split()[1]), printed))
        return median(runs)

    def epigraph(self, *words: object, repeats: int = 3) -> Timing:
        return self.command([BIN / "epigraph", *words], repeats)

    def report_parsing(self, paths: list[Path], theirs: Timing | None, *, checksums: bool = True) -> None:
        """A row with the floor under any work on these files."""
        words = [sys.executable, SCRIPTS / "parse_alone.py", "checksums" if checksums else "plain", *paths]
        work = "… its floor: starting polars, and parsing" + " with checksums" * checksums
        self.report(work, self.command(words, 3), "", "the same", theirs)

    def call(self, work: Callable[[], Any], repeats: int = 3) -> Timing:
        """The median run of a function in this process."""
        runs = []
        for _ in range(repeats):
            began = time.perf_counter()
            answer = work()
            runs.append(Timing(time.perf_counter() - began, None, answer))
        return median(runs)

    def report(self, work: str, ours: Timing | str, target: str, peer: str = "", theirs: Timing | None = None) -> None:
        """Print a row. Check that the answers agree before calling this."""
        ratio = f"{theirs.seconds / ours.seconds:.1f}×" if theirs and isinstance(ours, Timing) else ""
        print(f"| {work} | {ours} | {peer} | {theirs or ''} | {ratio} | {target} |", flush=True)


def median(runs: list[Timing]) -> Timing:
    return sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2]
