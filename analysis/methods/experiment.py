"""The simulated experiment that the tutorial and the site's example follow: H3K27ac in a knock-out and its wild type.

The knock-out gains peaks far from promoters, most of them at factor A's sites, and loses peaks at promoters.
Factor B binds promoters whether or not they change, and factor C binds anywhere.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from analysis.methods.simulation import SIZES, chip_replicates, grid, sizes_text, text_of

FOLDER = "experiment"
SHEET, GENOME, GENES = "samples.csv", "simulated_experiment.sizes", "tracks/simulated_genes.bed"
FACTORS = [f"tracks/library/simulated_factor_{name}.bed" for name in "ABC"]
GROUPS = ["KO", "WT"]
CALLS = ["gained.bed", "lost.bed", "unchanged.bed"]
"""The comparison's tracks, from which the later steps start."""

STEP, PLOT = 250, 48
"""A row's bases, and the rows of a plot. A plot holds one gene, or else at most one distal peak."""
SHAPE = np.array([0.1, 0.45, 1, 1, 0.45, 0.1])
GENE_COUNT, DISTAL, GAINED, LOST = 220, 260, 80, 50


@dataclass
class Step:
    title: str
    kind: str
    params: dict[str, Any]
    """With the experiment's files and `CALLS` in place of attributes."""
    of_samples: bool = True
    """Whether its tracks are those of the sheet."""

    @property
    def follows_comparison(self) -> bool:
        return "regions" in self.params

    def located(self, folder: Path, compared: Path) -> dict[str, Any]:
        """The parameters with paths, given the experiment's folder and that of the comparison's result."""
        paths = {name: str(folder / name) for name in (GENES, *FACTORS)}
        paths |= {name: str(compared / name) for name in CALLS}
        return {
            name: [paths.get(item, item) for item in value] if isinstance(value, list) else paths.get(value, value)
            for name, value in self.params.items()
        }


STEPS = [
    Step("Check the samples", "correlate", {"bin_size": 1000, "windows": "no"}),
    Step("Compare KO with WT", "compare", {"contrast": ["condition", *GROUPS], "annotation": GENES}),
    Step("Profile the changed sites", "profile", {"regions": CALLS[:2], "average_by": ["condition"], "depth": "equal"}),
    Step(
        "Characterize the gained sites",
        "characterize",
        {"regions": CALLS[0], "background": CALLS[2], "features": FACTORS, "annotation": GENES},
        of_samples=False,
    ),
]


def write_experiment(folder: Path, seed: int = 0) -> None:
    for name, text in experiment(np.random.default_rng(seed)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def experiment(rng: np.random.Generator) -> dict[str, str]:
    """Text by file name."""
    rows = grid(STEP)
    is_plot = (pl.col("start") % (STEP * PLOT) == 0) & (
        pl.col("start") + STEP * PLOT <= pl.col("chrom").replace_strict(SIZES)
    )
    plots = rng.permutation(np.flatnonzero(rows.select(is_plot).to_series()))[: GENE_COUNT + DISTAL]
    # Each peak's first row. The first peaks are promoters', and the others distal.
    firsts = plots + rng.integers(PLOT // 2 - 6, PLOT // 2, len(plots))
    peaks = rows[firsts].with_columns(end=pl.col("start") + STEP * len(SHAPE))
    lost, gained = slice(LOST), slice(-GAINED, None)
    effects = np.zeros(len(firsts))
    effects[lost], effects[gained] = -rng.uniform(2, 3, LOST), rng.uniform(2, 3, GAINED)

    def sites_at(places: pl.DataFrame, share: float) -> pl.DataFrame:
        middle = (pl.col("start") + pl.col("end")) // 2
        return places.filter(rng.random(places.height) < share).select("chrom", start=middle - 100, end=middle + 100)

    promoters, anywhere = peaks[:GENE_COUNT], 1 / PLOT
    factors = [
        pl.concat([sites_at(peaks[gained], 0.8), sites_at(rows, 0.3 * anywhere)]),
        pl.concat([sites_at(promoters, 0.8), sites_at(rows, 0.1 * anywhere)]),
        sites_at(rows, anywhere),
    ]
    beds = dict(zip(FACTORS, factors, strict=True)) | {GENES: genes_at(promoters, rng)}
    beds |= {"truth_gained.bed": peaks[gained], "truth_lost.bed": peaks[lost]}
    files = {name: text_of(bed.sort("chrom", "start")) for name, bed in beds.items()}

    sheet = ["sample,file,mark,condition,replicate"]
    heights = rng.lognormal(3.3, 0.5, len(firsts))
    for group, replicate, reads in chip_replicates(rng, rows.height, firsts, SHAPE, heights, effects, GROUPS):
        sample = f"simulated_{group}_rep{replicate}"
        files[f"tracks/{sample}.bedGraph"] = text_of(rows.with_columns(value=reads))
        sheet.append(f"{sample},tracks/{sample}.bedGraph,H3K27ac,{group},{replicate}")
    return files | {SHEET: "\n".join(sheet) + "\n", GENOME: sizes_text()}


def genes_at(promoters: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Each begins in the middle of its promoter's peak."""
    site = (pl.col("start") + pl.col("end")) // 2
    lengths = pl.Series(rng.integers(2_000, 4_500, promoters.height))
    forward = pl.lit(pl.Series(rng.random(promoters.height) < 0.5))
    genes = promoters.select(
        "chrom",
        start=pl.when(forward).then(site).otherwise(site - lengths),
        end=pl.when(forward).then(site + lengths).otherwise(site),
        strand=pl.when(forward).then(pl.lit("+")).otherwise(pl.lit("-")),
    ).sort("chrom", "start")
    name = pl.format("sim{}", pl.int_range(1, pl.len() + 1))
    return genes.select("chrom", "start", "end", name=name, score=0, strand="strand")
