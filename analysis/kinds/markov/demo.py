"""Three states whose stable units differ from their variable ones: in words of six, in GC content, and not at all."""

import numpy as np
import polars as pl

from analysis.engine.demo import Demo
from analysis.methods.simulation import SIZES, grid, segmentation, text_of
from attributes.track import Floats

PLANTED = {"1_TssA": "words of six bases, at equal GC content", "7_Enh": "GC content", "15_Quies": "nothing"}
SAMPLES = 5
UNIT = 200
BASES = 160_000
"""Of each chromosome."""
SEGMENT_UNITS = 4


def fifth_order_dna(strengths: Floats, rng: np.random.Generator) -> np.ndarray:
    """Shape (units, bases). With its unit's strength as the chance, a base makes the last six sum to 1, modulo 4.

    All words of up to five bases stay equally common, and the other strand follows the same rule.
    """
    dna = rng.integers(4, size=(len(strengths), UNIT))
    for at in range(5, UNIT):
        ruled = rng.random(len(strengths)) < strengths
        dna[ruled, at] = (1 - dna[ruled, at - 5 : at].sum(axis=1)) % 4
    return dna


def fasta(units: pl.DataFrame, dna: np.ndarray) -> str:
    """FASTA text, from a table of units that tile their chromosomes and one row of codes for each."""
    lines = pl.Series([row.tobytes().decode() for row in np.frombuffer(b"ACGTN", np.uint8)[dna]])
    texts = units.with_columns(line=lines).group_by("chrom", maintain_order=True).agg(pl.col("line").str.join("\n"))
    return "".join(f">{chrom}\n{text}\n" for chrom, text in texts.iter_rows())


def demo(rng: np.random.Generator) -> Demo:
    units, labels = grid(UNIT).filter(pl.col("end") <= BASES), list(PLANTED)
    segments = len(SIZES) * BASES // (UNIT * SEGMENT_UNITS)
    states, stable = (np.repeat(rng.integers(choices, size=segments), SEGMENT_UNITS) for choices in (len(labels), 2))
    dna = fifth_order_dna(np.where((states == 0) & (stable == 1), 0.2, 0), rng)
    richer = ((states == 1) & (stable == 1))[:, None] & (rng.random(dna.shape) < 0.12)
    dna[richer] = rng.integers(1, 3, richer.sum())
    files = {}
    for sample in range(SAMPLES):
        # Two samples leave a variable unit's state, each for another, and the other three keep it dominant.
        called = np.where(stable, states, (states + max(sample - 2, 0)) % len(labels))
        files[f"simulated_cell_type_{sample + 1}.bed"] = segmentation(units, labels, called)
    params = {"segmentations": list(files), "sequence": "simulated_cell_dna.fa"}
    truth = pl.DataFrame({"state": labels, "stable bins differ in": PLANTED.values()})
    return Demo(
        "Five cell types and their DNA",
        files | {"simulated_cell_dna.fa": fasta(units, dna)},
        params,
        {"truth_dna_differences.tsv": text_of(truth, header=True)},
    )
