"""A spike-in is known by its name or its depth, unless it is the organism under study."""

import numpy as np
import pytest

from tests.support.running import analyse, write_rows


@pytest.mark.parametrize(("yeast", "human", "kept"), [(100, 1000, ["chr1"]), (1000, 100, ["chr1", "yeast_chrI"])])
def test_the_organism_with_most_rows_stays(tmp_path, yeast, human, kept):
    places = [("yeast_chrI", 100 * row) for row in range(yeast)] + [("chr1", 10_000 * row) for row in range(human)]
    tracks = [
        write_rows(tmp_path / f"{cycle}.bedGraph", [(chrom, at, at + 50, at % cycle / 2) for chrom, at in places])
        for cycle in (7, 11)
    ]
    assert list(analyse(tmp_path, "correlate", tracks=tracks).sizes) == kept


def methylomes(folder, sequences):
    """Two, from each sequence's number of sites and their spacing, level and depth."""
    paths = []
    for seed in range(2):
        rng, rows = np.random.default_rng(seed), []
        for chrom, (sites, step, level, depth) in sequences.items():
            counts = enumerate(rng.binomial(depth, level, sites).tolist(), 1)
            rows += [(chrom, n * step, n * step, 100 * count / depth, count, depth - count) for n, count in counts]
        paths.append(write_rows(folder / f"{seed}.cov", rows))
    return paths


HOST = {"chr1": (3000, 500, 0.8, 10)}


@pytest.mark.parametrize("has_sizes", [False, True])
@pytest.mark.parametrize(("name", "depth"), [("lambda", 10), ("chrL", 10), ("phage_T4", 10), ("control", 200)])
def test_an_unmethylated_control_is_no_part_of_a_methylome(tmp_path, name, depth, has_sizes):
    sequences = HOST | {name: (300, 15, 0.01, depth), "chrM": (100, 15, 0.01, 10)}
    sizes = write_rows(tmp_path / "sizes", [(chrom, sites * step) for chrom, (sites, step, *_) in sequences.items()])
    tracks, genome = methylomes(tmp_path, sequences), sizes if has_sizes else None
    result = analyse(tmp_path, "correlate", tracks=tracks, genome=genome)
    assert list(result.sizes) == ["chr1"] and f"{name} left out" in " ".join(result.report["notes"])
    assert name in analyse(tmp_path, "correlate", tracks=tracks, genome=genome, chromosomes=["chr1", name]).sizes


@pytest.mark.parametrize(
    "sequences",
    [
        HOST | {"scaffold": (300, 15, 0.01, 20)},
        HOST | {"chrY": (300, 15, 0.5, 200)},
        HOST | {"NC_004354.4": (600, 500, 0.5, 200)},
        {f"amplicon_{n}": (30, 10, 0.5, 500 if n == 3 else 20) for n in range(30)},
    ],
)
def test_the_samples_own_sequences_stay(tmp_path, sequences):
    assert set(analyse(tmp_path, "correlate", tracks=methylomes(tmp_path, sequences)).sizes) == set(sequences)


@pytest.mark.parametrize(("covered", "kept"), [(20_000, ["chr1"]), (2_000, ["chr1", "CP001509.3"])])
def test_a_sequence_full_of_reads_is_left_out_but_not_one_with_a_peak(tmp_path, covered, kept):
    rng = np.random.default_rng(0)

    def library(name):
        places = [("chr1", at) for at in rng.integers(1_000_000, size=5000)]
        places += [("CP001509.3", at) for at in 20_000 - rng.integers(covered, size=3000)]
        return write_rows(tmp_path / name, [(chrom, at, at + 50, "N", 1000, "+") for chrom, at in places])

    assert list(analyse(tmp_path, "correlate", tracks=[library("a"), library("b")], bin_size=1000).sizes) == kept


@pytest.mark.parametrize(("depth", "kept"), [(60, ["chr1", "chr2", "virus"]), (600, ["chr1", "chr2"])])
def test_a_deep_sequence_stays_while_it_has_few_of_the_reads(tmp_path, depth, kept):
    sequences = dict.fromkeys(("chr1", "chr2"), (3000, 20_000, 0.8, 10)) | {"virus": (15, 15, 0.5, depth)}
    assert list(analyse(tmp_path, "correlate", tracks=methylomes(tmp_path, sequences)).sizes) == kept
