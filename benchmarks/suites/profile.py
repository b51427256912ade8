"""From bigWigs and a BED to heatmaps, against deepTools."""

import shlex
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import PEERS, Bench, Timing, median
from tests.support.services import Site, signed_in

ROWS = 5_000_000
ROUNDS = 5
"""We and the peer take turns, since the speed of a virtual machine drifts."""
WINDOW = ["--anchor", "start", "--flank", 3000, "--bin-size", 25]


def run(bench: Bench) -> None:
    tracks, sites = [inputs.bigwig(bench, ROWS, seed) for seed in range(4)], bed(bench, 20_000)
    imported = [bench.input(f"{track.stem}.imported", partial(import_track, bench, track)) for track in tracks]
    compute = [PEERS / "computeMatrix", "reference-point", "-S", *tracks, "-R", sites, "-o", "matrix.gz"]
    compute += ["-a", 3000, "-b", 3000, "--binSize", 25, "-p", 2]
    draw = [PEERS / "plotHeatmap", "-m", "matrix.gz", "-o", "heatmap.png"]
    from_files, from_folders, peers = [], [], []
    for _ in range(ROUNDS):
        for runs, given in (from_files, tracks), (from_folders, imported):
            runs.append(bench.epigraph("profile", "--tracks", *given, "--regions", sites, *WINDOW, "--out", "profile"))
        if bench.peers:
            peers.append(bench.command(" && ".join(shlex.join(map(str, words)) for words in (compute, draw))))
            require_same(bench.folder)
    theirs, peer = median(peers) if peers else None, "deepTools 4 `computeMatrix -p 2` and `plotHeatmap`"
    work = "`profile`: 4 bigWigs of 5 million rows, 20,000 sites, 240 bins"
    bench.report(work, median(from_files), "4×", peer, theirs)
    bench.report("The same, once imported", median(from_folders), "10×", peer, theirs)
    ours = on_a_site(bench, tracks, sites)
    bench.report("… on a running site, from submit to the downloaded report", ours, "10×", peer, theirs)

    many = [inputs.bigwig(bench, ROWS, seed) for seed in range(12)]
    words = ["--tracks", *many, "--regions", bed(bench, 200_000), *WINDOW, "--out", "profile"]
    bench.report("`profile`: 12 such bigWigs, 200,000 sites", bench.epigraph("profile", *words, repeats=1), "2 GB")
    report = (bench.folder / "profile" / "report.html").read_bytes()
    page = report.split(b" data-address=")[1]
    bench.report("Its first page", f"{len(page) / 1e6:.2f} MB", "2 MB")


def on_a_site(bench: Bench, tracks: list[Path], sites: Path) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder)
        try:
            named = {"tracks": list(map(site.upload, tracks)), "regions": [site.upload(sites)]}
            visitor = signed_in(site)

            def report() -> None:
                job = site.analyse("profile", **named, anchor="start", flank=3000, bin_size=25)
                assert job["summary"]["bins"] == 240
                visitor.get(job["url"] + "report.html").raise_for_status()

            return bench.call(report, 5)
        finally:
            site.close()


def import_track(bench: Bench, track: Path, folder: Path) -> None:
    bench.epigraph("import", track, "--out", folder, repeats=1)


def bed(bench: Bench, count: int) -> Path:
    rng, count, sizes = np.random.default_rng(0), bench.scaled(count), np.array([*inputs.scaled_sizes(bench).values()])
    chroms = rng.choice(len(sizes), count, p=sizes / sizes.sum())
    starts = rng.integers(10_000, sizes[chroms] - 10_000)
    rows = pl.DataFrame({"chrom": pl.Series(list(inputs.HUMAN)).gather(chroms), "start": starts, "end": starts + 1000})
    rows = rows.with_columns(
        name=pl.format("site{}", pl.int_range(count)), score=0, strand=rng.choice(["+", "-"], count)
    )
    return bench.input(f"sites_{count}.bed", partial(inputs.write, rows.sort("chrom", "start")))


def require_same(folder: Path) -> None:
    theirs = pl.read_csv(folder / "matrix.gz", separator="\t", has_header=False, skip_lines=1, infer_schema=False)
    names = pl.read_csv(folder / "profile" / "sites.tsv", separator="\t")["name"]
    theirs = theirs.sort(pl.nth(3).cast(pl.Enum(names)))[:, 6:].cast(pl.Float32)
    with np.load(folder / "profile" / "matrix.npz") as ours:
        np.testing.assert_allclose(np.hstack(list(ours.values())), theirs, rtol=1e-4, atol=1e-5)
