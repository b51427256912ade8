"""From a BAM of paired reads to a binned bigWig."""

import struct
from functools import partial
from pathlib import Path

import numpy as np
import pybigtools
import pysam

from benchmarks import inputs
from benchmarks.harness import PEERS, Bench

BASES = 100
FIELDS = [("size", "<u4"), ("chrom", "<i4"), ("start", "<i4"), ("name_length", "u1"), ("quality", "u1"), ("bin", "<u2")]
FIELDS += [("operations", "<u2"), ("flag", "<u2"), ("length", "<u4"), ("mate_chrom", "<i4"), ("mate_start", "<i4")]
FIELDS += [("span", "<i4"), ("run", "S22"), ("serial", "10u1"), ("end", "u1"), ("cigar", "<u4")]
RECORD = np.dtype([*FIELDS, ("bases", "u1", BASES // 2), ("qualities", "u1", BASES)])
BASE_PAIRS = np.array([16 * a + b for a in (1, 2, 4, 8) for b in (1, 2, 4, 8)], np.uint8)
QUALITIES = np.array([37] * 13 + [25, 25, 11], np.uint8)


def run(bench: Bench) -> None:
    one = {"chr1": inputs.HUMAN["chr1"]}
    for place, sizes in (("the human genome", inputs.HUMAN), ("one chromosome", one)):
        path = bam(bench, 5_000_000, sizes)
        ours, theirs = bench.epigraph("extract", path, "--bin-size", 50, "--out", "ours.bw"), None
        if bench.peers:
            command = [PEERS / "bamCoverage", "-b", path, "-o", "theirs.bw", "-p", 2]
            theirs = bench.command(command, 3)
            # It is timed with its defaults, which do less than ours, and checked with the options that match them.
            bench.command([*command, "--extendReads", "--samFlagExclude", 1024])
            a, b = (
                pybigtools.open(str(bench.folder / name)).values("chr1", 0, 10**7) for name in ("ours.bw", "theirs.bw")
            )
            # deepTools counts the reads that touch a bin, where we take the mean over its bases.
            assert np.corrcoef(a, b)[0, 1] > 0.9
        work = f"`extract`: 5 million paired reads on {place} to a bigWig of 50-base bins"
        bench.report(work, ours, "2×", "deepTools 4 `bamCoverage -p 2`", theirs)
    large = bench.epigraph(
        "extract", bam(bench, 100_000_000, inputs.HUMAN), "--bin-size", 50, "--out", "ours.bw", repeats=1
    )
    bench.report("The same for 100 million reads", large, "2 GB")


def bam(bench: Bench, reads: int, sizes: dict[str, int]) -> Path:
    path = bench.input(f"reads_{reads}_{len(sizes)}.bam", partial(write, reads=bench.scaled(reads), sizes=sizes))
    if bench.peers and reads < 10**8:
        bench.input(f"{path.name}.bai", lambda index: pysam.index(str(path), str(index)))
    return path


def write(path: Path, reads: int, sizes: dict[str, int]) -> None:
    """Sorted pairs, a third of them in peaks and a twentieth marked as duplicates."""
    rng, text = np.random.default_rng(0), b"@HD\tVN:1.6\tSO:coordinate\n"
    # The usual compression, but for the largest file, which would then take half an hour to write.
    with pysam.BGZFile(str(path), "wb" if reads < 10**7 else "wb1", None) as file:
        file.write(b"BAM\1" + struct.pack("<I", len(text)) + text + struct.pack("<I", len(sizes)))
        for chrom, size in sizes.items():
            file.write(struct.pack("<I", len(chrom) + 1) + chrom.encode() + b"\0" + struct.pack("<I", size))
        for number, size in enumerate(sizes.values()):
            pairs = reads * size // sum(sizes.values()) // 2
            peaks = rng.integers(1000, size - 2000, pairs // 150 + 1)
            in_peak = rng.choice(peaks, pairs) + rng.integers(-300, 300, pairs)
            left = np.where(rng.random(pairs) < 1 / 3, in_peak, rng.integers(size - 1000, size=pairs))
            starts = np.column_stack([left, left + rng.integers(20, 300, pairs)])
            is_duplicate = rng.random(pairs) < 0.05
            for part in np.array_split(np.argsort(starts.ravel()), pairs // 100_000 + 1):
                file.write(records(rng, number, starts, is_duplicate, *np.divmod(part, 2)).tobytes())


def records(
    rng: np.random.Generator,
    chrom: int,
    starts: np.ndarray,
    is_duplicate: np.ndarray,
    pair: np.ndarray,
    mate: np.ndarray,
) -> np.ndarray:
    rows = np.zeros(len(pair), RECORD)
    values = {
        "size": RECORD.itemsize - 4,
        "chrom": chrom,
        "start": starts[pair, mate],
        "name_length": 33,
        "quality": 60,
        "operations": 1,
        "flag": np.where(mate, 147, 99) + 1024 * is_duplicate[pair],
        "length": BASES,
        "mate_chrom": chrom,
        "mate_start": starts[pair, 1 - mate],
        "span": (starts[pair, 1] + BASES - starts[pair, 0]) * (1 - 2 * mate),
        "run": b"A00123:45:HXXXXXXX:%02d:" % chrom,
        "serial": ord("0") + pair[:, None] // 10 ** np.arange(10) % 10,
        "cigar": BASES << 4,
        "bases": BASE_PAIRS[rng.integers(16, size=(len(pair), BASES // 2), dtype=np.uint8)],
        "qualities": QUALITIES[rng.integers(16, size=(len(pair), BASES), dtype=np.uint8)],
    }
    for name, value in values.items():
        rows[name] = value
    return rows
