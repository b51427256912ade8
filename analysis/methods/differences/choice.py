"""Which model serves which assay."""

import polars as pl
from numpy.random import Generator

from analysis.engine.work import Mapper
from analysis.methods.differences.amounts import Amounts, amounts_of
from analysis.methods.differences.design import Design
from analysis.methods.differences.facts import Assay
from analysis.methods.differences.methylomes import methylation_study
from analysis.methods.differences.peak_scaling import by_peaks
from analysis.methods.differences.signed import signed_study
from analysis.methods.differences.study import Study
from analysis.methods.differences.survey import Surveyor
from attributes.attribute import Attribute


def modelled(
    tracks: list[Attribute],
    assay: Assay,
    given: pl.DataFrame | None,
    design: Design,
    surveyor: Surveyor,
    rng: Generator,
    mapper: Mapper,
    bin_size: int | None,
    *,
    keep_windows: bool = False,
) -> Study | Amounts:
    """The study of the `given` sites, or of those that suit the assay. Amounts are one only once they are scaled."""
    if assay == "methylation":
        return methylation_study(tracks, given, bin_size, design, surveyor.grid.layout, rng, mapper)
    if assay == "signed":
        return signed_study(tracks, given, surveyor.grid, design, mapper)
    amounts = amounts_of(tracks, assay, given, surveyor, design, mapper, keep_windows=keep_windows)
    return by_peaks(amounts, tracks, surveyor, design.freedom > 0, mapper)


def given_sites(regions: Attribute) -> pl.DataFrame:
    """Each place once, however many rows name it."""
    return regions.regions().select(pl.col("chrom").cast(pl.String), "start", "end").unique(maintain_order=True)
