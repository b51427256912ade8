"""Measure each panel around the sites and their controls, cluster and sort the sites, and write the matrices."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from analysis.engine.inputs import Inputs
from analysis.engine.result import Result
from analysis.engine.work import Work, in_batches
from analysis.kinds.profile import Params, matrices, wording
from analysis.kinds.profile.bins import choose_bins, windows_of
from analysis.kinds.profile.clusters import clusters_of, features_of
from analysis.kinds.profile.control_sites import control_sites
from analysis.kinds.profile.deeptools import as_bed, write_deeptools
from analysis.kinds.profile.measure import DOMINANT, Measured, Places
from analysis.kinds.profile.order import COLUMN, in_order, key_named, keys_of
from analysis.kinds.profile.outputs import DEEPTOOLS, MATRIX, Counts, Summary
from analysis.kinds.profile.panels import Panel, panels_of
from analysis.kinds.profile.sites import Gathered, gather, only_genes
from analysis.methods.profiles import Bins, cores_of
from attributes.attribute import Attribute
from attributes.build import from_frame
from attributes.errors import InputError, listed, shown

LISTED = ["chrom", "start", "end", "name", "strand", "group", "cluster", "anchor"]
GEOMETRY = ["chrom", "start", "end", "strand", "summit", "number"]


@dataclass(frozen=True)
class Part:
    """A group or cluster of sites."""

    split: str
    """The column that numbers it."""
    key: int
    label: str
    file: str | None
    """Its track, unless it is a whole input."""


def run(params: Params, inputs: Inputs, work: Work) -> Result:
    tracks = inputs.many(params.tracks)
    sets = [only_genes(regions, work.notes) for regions in inputs.many(params.regions)]
    gathered = gather(params, sets, tracks, work.layout)
    sites, groups = gathered.table, gathered.groups
    bins = choose_bins(params, sites, gathered.anchor, work.notes)
    panels = panels_of(params, tracks, work)
    matrices.require_room(sites.height, bins, len(panels), combined=any(panel.is_combined for panel in panels))
    keys = keys_of([panel.facts for panel in panels], sites.schema)
    key = keys[key_named(keys, params.sort_by)]
    clustered = clustered_panels(params, panels)

    work.progress(0.05, "Choosing control sites")
    controls = control_sites(sites, bins, tracks, work) if params.control_sites else sites.select(GEOMETRY).clear()
    measured = measure_all(panels, Places(sites, bins, params.seed), Places(controls, bins, params.seed), groups, work)
    sites = with_means(sites, measured, bins)

    parts = [
        Part("number", n, group, f"group_{n + 1}.bed" if params.split_by else None) for n, group in enumerate(groups)
    ]
    if params.clusters:
        work.progress(0.8, "Clustering the sites")
        sites, clusters = with_clusters(sites, params, measured, clustered)
        parts += clusters
    work.progress(0.9, "Writing the matrix")
    ordered = in_order(sites, parts[-1].split, key)
    files = matrix_files(ordered, measured, bins, params, work)
    saved = {part.file: part_track(part, ordered, sets, work) for part in parts if part.file}
    dominant = pl.DataFrame([row for one in measured for row in one.dominant], DOMINANT, orient="row")
    summary: Summary = {
        "sites": sites.height,
        "control_sites": controls.height,
        "anchor": bins.anchor,
        "upstream": bins.upstream,
        "downstream": bins.downstream,
        "scaled_length": bins.body,
        "bin_size": bins.size,
        "bins": bins.count,
        "groups": len(groups),
        "clusters": len(parts) - len(groups),
        "tracks": [panel.facts for panel in panels],
        "counts": counts_of(sites, gathered, bins, work),
        "made_by_few": dominant["track"].unique(maintain_order=True).to_list(),
    }
    return Result(
        headline=wording.headline(params, summary, measured, groups, [one.name for one in sets]),
        methods=wording.methods(params, summary, panels, [one.name for one in sets]),
        summary=summary,
        tables={
            "profile": pl.concat(one.profile for one in measured),
            "findings": pl.concat(one.findings for one in measured),
            "sites": ordered.select(*LISTED, pl.selectors.starts_with("mean ")),
            "dominant": sites["chrom", "start", "end", "name"][dominant["rank"]].hstack(dominant.drop("rank")),
            "scaling": pl.concat(panel.scaling for panel in panels),
            "_keys": ordered.select("rank", "number", "has_data", pl.selectors.starts_with(COLUMN)),
            "_parts": pl.DataFrame(parts, schema_overrides={"file": pl.String}),
            "_limits": pl.DataFrame([one.limits for one in measured]),
            "_shapes": pl.concat(one.shape for one in measured),
        },
        tracks={file: track for file, (track, _) in saved.items()},
        files=files | {file: text for file, (_, text) in saved.items()},
        notes=wording.notes(params, summary, measured),
    )


def clustered_panels(params: Params, panels: list[Panel]) -> list[str]:
    names = [panel.name for panel in panels]
    if unknown := [name for name in params.cluster_by or [] if name not in names]:
        raise InputError(f"cluster_by: there is no track {shown(unknown[0])}. Choose from {listed(names, 30)}.")
    return params.cluster_by or names


def measure_all(panels: list[Panel], sites: Places, controls: Places, groups: list[str], work: Work) -> list[Measured]:
    """Small matrices are made side by side and stay in memory. Large ones are made in turn, and wait on disk."""
    places, count = pl.concat(one.table.select(GEOMETRY) for one in (sites, controls)), sites.table.height
    is_small = 4 * places.height * sites.bins.count * len(panels) <= matrices.HELD_BYTES

    def measure(panel: Panel) -> Measured:
        matrix = panel.matrix(places, sites.bins, work)
        measured = Measured(panel, matrix[:count], matrix[count:], sites, controls, groups)
        if not is_small:
            measured.matrix = matrices.on_disk(measured.matrix, work)
        return measured

    def progress(share: float) -> None:
        work.progress(0.1 + 0.7 * share, f"Measuring track {round(share * len(panels)) + 1} of {len(panels)}")

    return list(in_batches(measure, panels, work, work.threads if is_small else 1, progress))


def with_data(measured: list[Measured]) -> np.ndarray:
    return np.logical_or.reduce([~np.isnan(one.means) for one in measured])


def with_means(sites: pl.DataFrame, measured: list[Measured], bins: Bins) -> pl.DataFrame:
    has_data = with_data(measured)
    if not has_data.any():
        raise InputError(
            "No track has data around any of the sites. Check that they are of one assembly, and that include and "
            "exclude leave them."
        )
    lows, _ = cores_of(sites, "start" if bins.anchor == "scale" else bins.anchor)
    means = [pl.Series(f"mean {one.panel.name}", one.means, nan_to_null=True) for one in measured]
    return sites.with_columns(*means, has_data=has_data, anchor=lows, cluster=pl.lit(None, pl.Int64))


def with_clusters(
    sites: pl.DataFrame, params: Params, measured: list[Measured], clustered: list[str]
) -> tuple[pl.DataFrame, list[Part]]:
    """Also adds the clusters' curves to what was measured."""
    assert params.clusters
    used = [one for one in measured if one.panel.name in clustered]
    features = np.hstack([features_of(one.matrix, one.panel.family) for one in used])
    signal = sites.select(next(iter(keys_of([one.panel.facts for one in used], sites.schema).values())).value)
    clusters = clusters_of(features, with_data(used), signal.to_series().to_numpy(), params.clusters, params.seed)
    parts = [Part("cluster", n, f"cluster {n}", f"cluster_{n}.bed") for n in range(1, clusters.max() + 1)]
    for one in measured:
        one.add_clusters(clusters, [part.label for part in parts])
    return sites.with_columns(cluster=pl.Series(clusters).replace(0, None)), parts


def matrix_files(
    ordered: pl.DataFrame, measured: list[Measured], bins: Bins, params: Params, work: Work
) -> dict[str, str | Path]:
    by_name = {one.panel.name: one.matrix for one in measured}
    matrices.write_npz(path := work.scratch / MATRIX, by_name, ordered["rank"].cast(pl.Int64).to_numpy())
    if not params.deeptools:
        return {MATRIX: path}
    labels = ordered.select(pl.format("cluster {}", "cluster") if params.clusters else "group").to_series()
    write_deeptools(work.scratch / DEEPTOOLS, matrices.Matrices(path), list(by_name), ordered, labels, bins)
    return {MATRIX: path, DEEPTOOLS: work.scratch / DEEPTOOLS}


def part_track(part: Part, sites: pl.DataFrame, sets: list[Attribute], work: Work) -> tuple[Attribute, str]:
    """As regions that keep their names, strands and summits for another run; and as BED."""
    rows = sites.filter(pl.col(part.split) == part.key).sort("rank")
    kept = rows.select(
        "chrom", "start", "end", "name", "strand", peak=(pl.col("summit") - pl.col("start")).cast(pl.String)
    )
    name = f"{sets[0].name} {part.label}" if len(sets) == 1 else part.label
    bed = as_bed(rows).write_csv(separator="\t", include_header=False, quote_style="never")
    return from_frame(name, kept, work.layout.genome, "zero"), bed


def counts_of(sites: pl.DataFrame, gathered: Gathered, bins: Bins, work: Work) -> Counts:
    sizes = pl.col("chrom").replace_strict(work.layout.sizes, return_dtype=pl.Int64)
    clusters = sites["cluster"]
    return {
        "without_strand": int((sites["strand"] == ".").sum()),
        "off_the_end": windows_of(sites, bins).filter((pl.col("start") < 0) | (pl.col("end") > sizes)).height,
        "shorter_than_bins": int((sites["end"] - sites["start"] < bins.body // bins.size).sum()),
        "unknown_chromosome": gathered.unknown,
        "without_data": int((~sites["has_data"]).sum()),
        "without_cluster": int((sites["has_data"] & clusters.is_null()).sum()) if clusters.count() else 0,
    }
