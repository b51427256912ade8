"""A large upload through a cut connection and a restart; and pages beside many clients that are in no hurry."""

import hashlib
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from benchmarks import inputs
from benchmarks.harness import Bench
from tests.support.services import Site, begun, signed_in, status_on

PART = 2**23
CLIENTS = 50


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        site = Site(folder, "--no-worker")
        try:
            large_upload(bench, site)
            site.add_worker()
            slow_clients(bench, site)
        finally:
            site.close()


def large_upload(bench: Bench, site: Site) -> None:
    """Its bytes are noise, and no worker reads them. The time is without that of making them, and of the restart."""
    count, noise = max(bench.scaled(5 * 2**30) // PART, 3), np.random.default_rng(0).bytes(PART - 8)

    def part(number: int) -> bytes:
        return number.to_bytes(8) + noise

    whole = hashlib.sha256()
    for number in range(count):
        whole.update(part(number))
    about = {"file": "large.bam", "size": count * PART, "sha256": whole.hexdigest()}
    began, away = time.perf_counter(), 0.0
    site.call("POST", "uploads", json=about)
    for number in range(count):
        address = f"uploads/{about['sha256']}?offset={number * PART}"
        if number in (count // 3, 2 * count // 3):
            with begun(site, "PUT", f"/api/{address}", {"Content-Length": PART}, part(number)[: PART // 2]):
                if number > count // 3:
                    away = bench.call(lambda: (site.kill(), site.start()), 1).seconds
            assert site.call("POST", "uploads", json=about)["received"] == number * PART
        site.call("PUT", address, data=part(number))
    made = site.call("POST", "uploads", json=about)["id"]
    seconds = time.perf_counter() - began - away
    (stored,) = (site.data / "uploads").iterdir()
    with Path(stored).open("rb") as file:
        assert hashlib.file_digest(file, "sha256").hexdigest() == about["sha256"]
    site.call("DELETE", f"attributes/{made}")
    bench.report(
        f"An upload of {about['size'] / 2**30:.2g} GB through a cut connection and a killed server",
        f"{seconds:.0f} s, {about['size'] / 2**20 / seconds:.0f} MB/s; the same SHA-256",
        "the right checksum",
    )


def slow_clients(bench: Bench, site: Site) -> None:
    """The downloads are of tracks, tables and zips, each too large for the system's buffers."""
    rows = max(bench.scaled(5_000_000), 500_000)
    tracks = [site.upload(inputs.bedgraph(bench, rows, seed), genome="hg38") for seed in range(2)]
    job = site.analyse("correlate", tracks=tracks, window_sizes=[10_000])
    base = f"/api/jobs/{job['id']}"
    downloads = [f"/api/attributes/{tracks[0]}/values.bedGraph", f"{base}/tables/windows.tsv", f"{base}/result.zip"]
    pages = [site.url + path for path in ("/", "/library/", "/jobs/", "/new/correlate/")]
    pages += [job["url"], job["url"] + "?a=0&b=1&locus=chr1:1-1000000"]
    visitor, stop = signed_in(site), threading.Event()

    def latency() -> str:
        seconds = [
            bench.call(lambda p=page: visitor.get(p, timeout=60).raise_for_status(), 1).seconds for page in pages * 15
        ]
        return f"median {np.median(seconds) * 1000:.0f} ms, p95 {np.quantile(seconds, 0.95) * 1000:.0f} ms"

    def trickle() -> None:
        while not stop.wait(0.1):
            for connection in uploads:
                connection.sendall(bytes(2000))

    latency()
    bench.report("Pages of an idle site", latency(), "under 200 ms")
    server = psutil.Process(site.process.pid)
    with ExitStack() as stack:
        for number in range(CLIENTS):
            assert status_on(stack.enter_context(begun(site, "GET", downloads[number % 3]))) == 200
        headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": 10**8}
        uploads = [
            stack.enter_context(begun(site, "POST", "/api/attributes", headers, bytes(2**21))) for _ in range(CLIENTS)
        ]
        threading.Thread(target=trickle).start()
        stack.callback(stop.set)
        while server.cpu_percent(0.5) > 30:  # until the downloads have filled their buffers
            pass
        found = f"{latency()}; the site holds {server.memory_info().rss / 2**20:,.0f} MB"
    bench.report(f"Pages beside {CLIENTS} paused downloads and {CLIENTS} slow uploads", found, "under 200 ms")
