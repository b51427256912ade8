"""`make bench`, or `make bench ARGS="correlate --scale 0.1"` for one suite on smaller inputs."""

import os
import pkgutil
import platform
import tempfile
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import psutil

from benchmarks import suites
from benchmarks.harness import Bench

names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
parser = ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", help=f"Default: all of {', '.join(names)}.")
parser.add_argument("--scale", type=float, default=1, help="Multiplies the size of the inputs.")
parser.add_argument(
    "--inputs", type=Path, default=Path(tempfile.gettempdir(), "epigraph-bench"), help="Keeps the inputs."
)
parser.add_argument("--no-peers", action="store_true", help="Time only us, where a suite allows it.")
arguments = parser.parse_args()

print(f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB, {platform.machine()}\n")
print("| Work | Ours | Peer | Its time | Ratio | Target |\n|---|---|---|---|---|---|")
for name in arguments.suites or names:
    bench = Bench(arguments.inputs / f"scale-{arguments.scale:g}", arguments.scale, not arguments.no_peers)
    import_module(f"benchmarks.suites.{name}").run(bench)
