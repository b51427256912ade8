"""A running site: a small job, drill-down requests on a whole genome, and a load of queued jobs with readers."""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from attributes.errors import counted
from benchmarks import inputs
from benchmarks.harness import Bench
from tests.support.running import crawl
from tests.support.services import Postgres, Redis, Site, signed_in

READERS = 20


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        try:
            tracks = small_tracks(site)
            small = bench.call(lambda: site.analyse("correlate", tracks=tracks), 15)
            bench.report("A small job (2 tracks of 36,000 rows), from submit to result", small, "0.1 s")
            drill_down(bench, site)
        finally:
            site.close()
    for workers in (1, 2):
        load(bench, workers)


def small_tracks(site: Site) -> list[str]:
    _, params = write_demo(all_kinds()["correlate"], site.folder)
    return [site.upload(path) for path in params["tracks"][:2]]


def drill_down(bench: Bench, site: Site) -> None:
    tracks = [site.upload(inputs.bedgraph(bench, 10_000_000, seed), genome="hg38") for seed in range(2)]
    url, visitor = site.analyse("correlate", tracks=tracks)["url"], signed_in(site)
    seconds, sizes = [], []

    def fetch(address: str) -> str:
        if "download=" in address:
            return ""
        began = time.perf_counter()
        response = visitor.get(url + address)
        response.raise_for_status()
        seconds.append(time.perf_counter() - began)
        sizes.append(len(response.content))
        return response.text

    list(crawl(fetch, 12))
    for width in (10**3, 10**5, 10**7, 10**9):
        for chrom in ("chr1", "chr7", "chrX"):
            fetch(f"?a=0&b=1&locus={chrom}:1-{width}")
    found = f"p95 {np.quantile(seconds, 0.95) * 1000:.0f} ms, at most {max(sizes) / 1e6:.2f} MB"
    bench.report(
        f"{len(seconds)} drill-down and locus pages of 2 tracks of 10 million rows",
        found,
        "p95 under 200 ms, under 1 MB",
    )


def load(bench: Bench, workers: int) -> None:
    """Jobs are queued first. Then the workers start, while each reader opens a page a second."""
    postgres, redis, count = Postgres(), Redis(), bench.scaled(200)
    with tempfile.TemporaryDirectory() as folder:
        site = Site(
            Path(folder), "--no-worker", DATABASE_URL=postgres.url, REDIS_URL=redis.url, EPIGRAPH_WORKER_SLOTS="1"
        )
        try:
            first = site.add_worker()
            tracks = small_tracks(site)
            done = site.analyse("correlate", tracks=tracks)
            first.terminate()
            first.wait()
            jobs = [site.submit("correlate", tracks=tracks) for _ in range(count)]
            statuses, stop = [], threading.Event()

            def read(number: int) -> None:
                visitor = signed_in(site)
                pages = [done["url"], done["url"] + "?a=0&b=1", site.url + "/jobs/", site.url + "/library/"]
                while not stop.wait(1):
                    statuses.append(visitor.get(pages[(number + len(statuses)) % len(pages)]).status_code)

            readers = [threading.Thread(target=read, args=[number]) for number in range(READERS)]
            for reader in readers:
                reader.start()
            began = time.perf_counter()
            site.workers += [site.spawn("worker") for _ in range(workers)]
            try:
                for job in jobs:
                    while site.call("GET", f"jobs/{job}")["status"] in ("queued", "running"):
                        time.sleep(0.3)
                seconds = time.perf_counter() - began
            finally:
                stop.set()
                for reader in readers:
                    reader.join()
            assert [job["summary"] for job in site.call("GET", "jobs")] == [done["summary"]] * (count + 1)
            assert set(statuses) == {200}
            found = f"{count / seconds * 60:.0f} jobs a minute; {len(statuses):,} pages, all 200"
            bench.report(
                f"{count} small jobs and {READERS} readers on PostgreSQL and Redis, {counted(workers, 'worker')}",
                found,
                "nothing lost, no 5xx",
            )
        finally:
            site.close()
            postgres.close()
            redis.stop()
