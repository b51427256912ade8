"""The table of what each track holds at one position."""

import numpy as np
import polars as pl

from analysis.engine.outputs import Column
from analysis.pages.sections import Table
from analysis.plots.stretch import LEAST_BASES_OF_DNA, Stretch, single
from analysis.text import words
from attributes.attribute import Attribute

COLUMNS = (
    Column("track", "Its label in the figure."),
    Column("value", "As it was read, before any scaling; methylation in percent."),
    Column("scaled", "Times the factor that the figure draws it with.", "scaled as in the figure"),
    Column("detail", "A state's name, a site's reads, or why there is no value."),
    Column("row", "The row that the value is from, 1-based.", "from"),
)
NEAR = 100
"""A methylome's site counts if it is within one such part of the view, since a click rarely hits its base."""
Cells = tuple[float | None, str, str]


def values_table(stretch: Stretch, position: int, tracks: list[tuple[str, Attribute, float]]) -> Table:
    """Each track comes with its label and its factor."""
    cells = [(label, *value_at(attribute, stretch, position)) for label, attribute, _ in tracks]
    schema = {"track": pl.String, "value": pl.Float64, "detail": pl.String, "row": pl.String}
    rows, factors = pl.DataFrame(cells, schema, orient="row"), pl.Series([float(factor) for *_, factor in tracks])
    if (factors != 1).any():
        rows.insert_column(2, (rows["value"] * factors).alias("scaled"))
    help_line = f"At {stretch.chrom}:{position + 1:,}. Click the figure to choose another."
    return Table("Values at one position", rows, columns=COLUMNS, help=help_line)


def value_at(attribute: Attribute, stretch: Stretch, position: int) -> Cells:
    chrom = stretch.chrom
    if attribute.kind == "sequence":
        end = min(position + LEAST_BASES_OF_DNA, stretch.size)
        mean = Stretch(chrom, position, position + 1, stretch.size).means(attribute)[0]
        return float(mean), single(attribute).measure or "", words.position(chrom, position, end)
    rows, reach = attribute.on(chrom), stretch.width // NEAR if attribute.type == "methylation" else 0
    after = int(np.searchsorted(rows.ends, position, "right"))
    sides = [at for at in (after, after - 1) if 0 <= at < rows.rows]
    distances = {at: max(rows.starts[at] - position, position + 1 - rows.ends[at], 0) for at in sides}
    at = min(sides, key=distances.__getitem__, default=None)
    if at is None or distances[at] > reach:
        if attribute.kind == "regions":
            return None, "outside its regions", ""
        return (0.0, "between its rows", "") if stretch.has_zero_gaps(attribute) else (None, "no data", "")
    value, place = float(rows.values[at]), words.position(chrom, int(rows.starts[at]), int(rows.ends[at]))
    if np.isnan(value):
        return None, "no data", place
    if attribute.kind != "signal":
        return None, attribute.labels[int(value)] if attribute.labels else "in a region", place
    details = ["the nearest site"] if distances[at] else []
    if attribute.site_reads:
        methylated, total = (part[attribute.spans[chrom][0] + at] for part in attribute.site_reads)
        details.append(f"{methylated:g} of {total:g} reads")
    return value * attribute.to_percent, "; ".join(details), place
