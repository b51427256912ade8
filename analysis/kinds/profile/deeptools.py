"""The matrix in the text format that deepTools' plotHeatmap and plotProfile read."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from isal import igzip

from analysis.kinds.profile.matrices import Matrices, row_parts
from analysis.methods import genes
from analysis.methods.profiles import Bins


def write_deeptools(
    path: Path, matrices: Matrices, names: Sequence[str], sites: pl.DataFrame, groups: pl.Series, bins: Bins
) -> None:
    """As `computeMatrix` writes it. Each group's rows are together, and those with none, at the end, are left out."""
    sizes, labels = groups.drop_nulls().rle().struct.unnest()
    point = {"start": "TSS", "end": "TES", "scale": None}.get(bins.anchor, "center")
    for_each = {"upstream": bins.upstream, "downstream": bins.downstream, "body": bins.body, "bin size": bins.size}
    for_each |= {"unscaled 5 prime": 0, "unscaled 3 prime": 0}
    header = {key: [value] * len(names) for key, value in (for_each | {"ref point": point}).items()} | {
        "verbose": False,
        "bin avg type": "mean",
        "missing data as zero": False,
        "min threshold": None,
        "max threshold": None,
        "scale": 1,
        "skip zeros": False,
        "nan after end": False,
        "proc number": 1,
        "sort regions": "keep",
        "sort using": "mean",
        "group_labels": labels.to_list(),
        "group_boundaries": [0, *sizes.cum_sum()],
        "sample_labels": list(names),
        "sample_boundaries": [number * bins.count for number in range(len(names) + 1)],
    }
    places = as_bed(sites.head(int(sizes.sum())))

    def lines() -> Iterable[bytes]:
        # deepTools takes every @ out of the header's line.
        yield b"@" + json.dumps(header, separators=(",", ":")).replace("@", "\\u0040").encode() + b"\n"
        for part in row_parts(places.height, bins.count * len(names)):
            part = slice(part.start, min(part.stop, places.height))
            values = pl.from_numpy(np.hstack([matrices.rows(n, part) for n in range(len(names))]), orient="row")
            rows = places[part].hstack(values.fill_nan(None))
            yield rows.write_csv(separator="\t", include_header=False, null_value="nan", quote_style="never").encode()

    with igzip.IGzipFile(path, "wb", 1, mtime=0) as file:
        file.writelines(lines())


def as_bed(sites: pl.DataFrame) -> pl.DataFrame:
    """The six columns of BED. A site without a name is called after its place."""
    name = pl.col("name").str.replace_all(r"\s", "_")
    return genes.named(sites).select("chrom", "start", "end", name, score=0, strand="strand")
