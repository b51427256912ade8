"""Matched controls, measured again the slow way."""

import numpy as np
import polars as pl
import pytest

from analysis.methods.controls import Matcher
from analysis.methods.land import open_land
from attributes import intervals, sequence
from tests.support.places import World, work_on


def matched_controls(regions, work, each=1, genes=None, dna=None, background=None, witnesses=()):
    return Matcher(regions, work, genes, dna, background).draw(each, open_land(regions, work, dna, witnesses))


def distances(rows, genes):
    sites = genes.regions()
    return np.array(
        [
            np.abs(sites.filter(chrom=chrom)["start"].to_numpy() - (start + end) // 2).min()
            for chrom, start, end in rows.select("chrom", "start", "end").iter_rows()
        ]
    )


def gc_of(rows, dna):
    places = rows.select("chrom", "start", "end").iter_rows()
    return np.array([np.isin(sequence.bases_of(dna, chrom)[start:end], (1, 2)).mean() for chrom, start, end in places])


def test_controls_keep_chromosome_and_length_and_avoid_masks_and_regions(tmp_path):
    world = World(0, 3, 1_000_000)
    rows = world.frame(world.scattered(300), world.rng.integers(1, 3_000, 300))
    include, exclude = world.peaks("in", world.scattered(60), 50_000), world.peaks("out", world.scattered(90), 5_000)
    found = [
        matched_controls(rows, work_on([include], tmp_path, 0, threads, include=include, exclude=exclude), each=3)
        for threads in (1, 2)
    ]
    controls, theirs = found[0], rows[found[0]["of"]]
    assert controls.equals(found[1]) and controls["of"].to_list() == np.repeat(range(300), 3).tolist()
    assert controls["chrom"].equals(theirs["chrom"])
    assert ((controls["end"] - controls["start"]) == (theirs["end"] - theirs["start"])).all()
    assert not intervals.rows_overlapping(controls, pl.concat([rows, exclude.frame().drop("value")])).any()
    for chrom, start, end, _ in controls.iter_rows():
        assert include.on(chrom).joined().touching(start, end).rows == 1
        assert intervals.rows_overlapping(
            pl.DataFrame([(chrom, end - 1, end)], rows.schema, orient="row"), include.frame()
        )


def test_controls_match_the_distance_to_start_sites_and_gc(tmp_path):
    world = World(1, 2, 2_000_000)
    (dna, gc), sites = world.dna(), world.scattered(300)
    genes = world.genes(sites)
    rows = world.frame(np.append(world.near(sites, 100, 500), world.liking(np.exp(12 * gc), 200)))
    controls = matched_controls(rows, work_on([dna], tmp_path), each=2, genes=genes, dna=dna)
    theirs = rows[controls["of"]]
    assert controls["of"].n_unique() > 285
    gaps = gc_of(controls, dna) - gc_of(theirs, dna)
    assert abs(gaps.mean()) < 0.001 and np.abs(gaps).max() <= 0.06
    ratios = np.log((200 + distances(controls, genes)) / (200 + distances(theirs, genes)))
    assert abs(ratios.mean()) < 0.02 and np.abs(ratios).max() <= 0.7


def test_controls_avoid_unknown_bases_and_blanks_that_the_regions_avoid(tmp_path):
    world = World(2, 1, 6_000_000)
    dna, _ = world.dna()
    dna.dna[:1_000_000] = 4
    witness = world.peaks("dense", world.rng.integers(0, 4_000_000, 2_000), 100)
    rows = world.frame(world.rng.integers(1_001_000, 4_000_000, 200))
    controls = matched_controls(rows, work_on([dna], tmp_path), each=3, dna=dna, witnesses=[witness])
    assert controls["start"].min() >= 1_000_000 and controls["end"].max() <= 4_000_100
    everywhere = world.frame(world.scattered(200))
    assert matched_controls(everywhere, work_on([dna], tmp_path), witnesses=[witness])["end"].max() > 5_000_000


@pytest.mark.parametrize("length", [400, 40_000])
def test_a_background_gives_its_rows_or_places_within_them(tmp_path, length):
    world = World(3, 2, 5_000_000)
    background = world.peaks("universe", np.arange(200) * 50_000 + 25_000, length)
    rows = world.frame(np.arange(0, 200, 4) * 50_000 + 25_000)
    controls = matched_controls(rows, work_on([background], tmp_path), each=2, background=background)
    assert controls.height == 100 and not intervals.rows_overlapping(controls, rows).any()
    assert ((controls["start"] % 50_000 - 25_000).abs() <= length // 2).all()
    assert (controls["end"] - controls["start"] == 400).all()
