"""Pick the windows that deviate, and merge them into regions."""

import polars as pl

from analysis.kinds.correlate import WindowParams


def deviating_regions(windows: pl.DataFrame, params: WindowParams) -> pl.DataFrame:
    """Strongest first. A region has the size, r and z of its most extreme window."""
    r, z = pl.col("r"), pl.col("z")
    if params.select == "z":
        high, low = z >= params.threshold, z <= -params.threshold
    else:
        shares = (1 - params.threshold, params.threshold)
        upper, lower = (r.quantile(share, "linear").over("size", "chrom") for share in shares)
        high, low = r > upper, r < lower
    direction = pl.when(high).then(pl.lit("high")).when(low).then(pl.lit("low"))
    picked = windows.with_columns(direction=direction, q=pl.lit(None, pl.Float64)).drop_nulls(["direction", "z"])
    return merged(picked, z.abs()).select("size", "chrom", "start", "end", "r", "q", "direction", "z", "windows")


def merged(picked: pl.DataFrame, strength: pl.Expr) -> pl.DataFrame:
    """Join windows that overlap and share a direction. Other columns are those of the strongest window."""
    reach = pl.col("end").cum_max().shift().over("direction", "chrom")
    region = (pl.col("start") >= reach).fill_null(True).cum_sum()
    spans = {"start": pl.col("start").min(), "end": pl.col("end").max(), "windows": pl.len()}
    return (
        picked.sort("direction", "chrom", "start", "size")
        .with_columns(region=region)
        .with_columns(**{name: value.over("region") for name, value in spans.items()})
        .sort(strength, descending=True, maintain_order=True)
        .unique("region", keep="first", maintain_order=True)
        .drop("region")
    )
