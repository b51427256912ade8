"""Lists, filters, searches, a project and every analysis's form, with 5,000 tracks and 5,000 results."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from analysis.engine.kind import all_kinds
from benchmarks.harness import Bench, Timing
from tests.support.services import Postgres, Site, getter, signed_in

ROOT = Path(__file__).parents[2]
FILL = """
from epigraph_web.accounts.models import local_owner
from tests.support.crowd import PAGES, fill
project = fill(local_owner(), {count})
for name, address in PAGES.items():
    print(name, address.format(project=project.id), sep="\\t")
"""
TARGET = "under 200 ms"


def run(bench: Bench) -> None:
    measure(bench, "SQLite")
    postgres = Postgres()
    try:
        measure(bench, "PostgreSQL", DATABASE_URL=postgres.url)
    finally:
        postgres.close()


def measure(bench: Bench, database: str, **environment: str) -> None:
    count = bench.scaled(5000)
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder, "--no-worker", **environment)
        try:
            words = [sys.executable, ROOT / "manage.py", "shell", "--no-imports", "-c", FILL.format(count=count)]
            printed = subprocess.check_output(words, env=site.environment, text=True, cwd=ROOT)
            fetch = getter(signed_in(site), site.url)

            def report(work: str, timing: Timing) -> None:
                found = f"{timing.seconds * 1000:.0f} ms, {len(timing.answer) / 1000:.0f} kB"
                bench.report(f"{work}: {count:,} tracks and results on {database}", found, TARGET)

            for name, address in (line.split("\t") for line in printed.splitlines()):
                report(name, bench.call(partial(fetch, address), 7))
            forms = {name: bench.call(partial(fetch, f"/new/{name}/"), 5) for name in all_kinds()}
            slowest = max(forms, key=lambda name: forms[name].seconds)
            report(f"The slowest of {len(forms)} forms ({slowest})", forms[slowest])
        finally:
            site.close()
