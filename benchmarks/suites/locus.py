"""The locus view of 20 whole-genome tracks at every zoom, and the nearest genes of a million regions."""

import shlex
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from analysis.engine.sources import Paths
from analysis.methods import genes
from benchmarks import inputs
from benchmarks.harness import Bench
from tests.support.services import Site, signed_in

ROWS = 10_000_000
WIDTHS = (10**2, 10**3, 10**4, 10**5, 5 * 10**5, 2 * 10**6, 10**7, 5 * 10**7, 10**9)
EACH = 20


def run(bench: Bench) -> None:
    annotation = bench.input("genes.genePred", write_genes)
    nearest(bench, annotation)
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        site = Site(folder, EPIGRAPH_WORKER_SLOTS="1")
        try:
            site.run("reference", "hg38", "--genes", annotation)
            pages(bench, site)
        finally:
            site.close()


def places(count: int, seed: int) -> pl.DataFrame:
    rng, sizes = np.random.default_rng(seed), np.array(list(inputs.HUMAN.values()))
    chroms = rng.choice(len(sizes), count, p=sizes / sizes.sum())
    starts = rng.integers(sizes[chroms] - 100_000)
    return pl.DataFrame({"chrom": np.array(list(inputs.HUMAN))[chroms], "start": starts}).unique().sort(pl.all())


def write_genes(path: Path) -> None:
    """20,000 genes of ten exons."""
    with path.open("w") as file:
        for number, (chrom, start) in enumerate(places(20_000, 0).rows()):
            starts = range(start, start + 50_000, 5_000)
            exons = (",".join(str(at + length) for at in starts) for length in (0, 200))
            span = start, starts[-1] + 200
            print(f"GENE{number}", chrom, "+-"[number % 2], *span, *span, 10, *exons, sep="\t", file=file)


def write_methylome(bench: Bench, path: Path) -> None:
    rows = places(bench.scaled(ROWS), 1)
    values = np.random.default_rng(1).beta(0.6, 0.3, rows.height).round(3)
    inputs.write(rows.with_columns(end=pl.col("start") + 1, value=values), path)


def nearest(bench: Bench, annotation: Path) -> None:
    regions = places(bench.scaled(1_000_000), 2).with_columns(end=pl.col("start") + 500)
    sites = genes.start_sites(Paths().attribute(str(annotation), None))
    ours = bench.call(lambda: genes.nearest_sites(regions, sites))
    theirs = None
    if bench.peers:
        a = bench.input("locus_regions.bed", lambda path: inputs.write(regions, path))
        b = bench.input(
            "locus_sites.bed", lambda path: inputs.write(sites.insert_column(4, pl.lit(0).alias("x")), path)
        )
        theirs = bench.command(
            shlex.join(["bedtools", "closest", "-D", "b", "-t", "first", "-a", str(a), "-b", str(b)])
        )
        distances = [abs(int(line.rpartition("\t")[2])) for line in theirs.answer.splitlines()]
        assert ours.answer["tss_distance"].abs().to_list() == distances
    work = f"Nearest start sites of {regions.height:,} regions (ours from memory, the peer's from files)"
    bench.report(work, ours, "equal distances", "bedtools closest", theirs)


def pages(bench: Bench, site: Site) -> None:
    """Each upload has arrays of its own, so few files make many tracks."""
    methylome = bench.input("locus_methylome.bedGraph", lambda path: write_methylome(bench, path))
    files = [inputs.bedgraph(bench, ROWS, number % 2) for number in range(16)] + [methylome] * 4
    tracks = [site.upload(path, genome="hg38", name=f"track {number}") for number, path in enumerate(files)]
    result = site.analyse("correlate", tracks=tracks[:2], bin_size=10_000)["url"]
    views = {
        "from the library": f"{site.url}/library/locus/?show={','.join(tracks)},genes",
        "under a result": f"{result}?a=0&b=1&show=i0,i1,{','.join(tracks[2:])},c0,genes",
    }
    visitor, rng = signed_in(site), np.random.default_rng(0)
    for name, url in views.items():
        visitor.get(f"{url}&locus=GENE1").raise_for_status()  # The first loads the compiler.
        slowest, largest = {}, 0
        for width in WIDTHS:
            seconds = []
            for chrom in rng.choice(list(inputs.HUMAN), EACH):
                start = rng.integers(max(inputs.HUMAN[chrom] - width, 1))
                began = time.perf_counter()
                response = visitor.get(f"{url}&locus={chrom}:{start + 1}-{start + width}")
                seconds.append(time.perf_counter() - began)
                assert response.text.count('aria-label="Label for track ') == len(tracks)
                largest = max(largest, len(response.content))
            slowest[width] = np.quantile(seconds, 0.95) * 1000
        found = f"p95 {min(slowest.values()):.0f} to {max(slowest.values()):.0f} ms, at most {largest / 1e6:.2f} MB"
        work = f"A locus of 20 tracks of {bench.scaled(ROWS):,} rows {name}, at {len(WIDTHS)} zooms from 100 bp up"
        bench.report(work, found, "p95 under 200 ms at each")
