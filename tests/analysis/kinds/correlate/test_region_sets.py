"""Three or more sets of regions lead with their overlap."""

from dataclasses import replace

import numpy as np

from analysis.pages.render import page_of
from analysis.pages.sections import Figure, Table
from tests.support.places import World
from tests.support.running import analyse, pages_of


def test_the_most_enriched_pair_leads_although_its_r_is_small(tmp_path):
    world = World(0, 2, 2_000_000)
    middles, wide = np.arange(100) * 40_000 + 500, world.scattered(40)
    tracks = [world.peaks("sites", middles, 1), world.peaks("islands", middles, 500)]
    tracks += [world.peaks("domains", wide, 30_000), world.peaks("moved", wide + 5_000, 30_000)]
    result = analyse(tmp_path, "correlate", tracks=tracks, windows="no")
    assert result.report["headline"].startswith("Of 4 sets of regions, sites and islands coincide most")
    assert "80.0 times what chance would give (Jaccard index 0.002)" in result.report["headline"]
    for query, first in (({}, "sites"), ({"measure": "jaccard"}, "domains"), ({"measure": "r"}, "domains")):
        sections = page_of(result, query).sections
        assert next(part for part in sections if isinstance(part, Table)).rows["a"][0] == first
    figure = next(part for part in page_of(result, {}).sections if isinstance(part, Figure))
    assert "80×\nJ 0.002" in np.ravel(figure.data[0]["text"]) and any("measure=" in link for link in pages_of(result))


def test_sparse_peaks_are_no_outliers_and_untested_pairs_show_no_count(tmp_path):
    world = World(0, 2, 20_000_000)
    middles, scores = np.arange(100) * 300_000 + 500, np.arange(100.0) + 1
    tracks = [world.peaks(name, middles + shift, 220) for name, shift in (("a", 0), ("b", 50), ("c", 100))]
    tracks = [replace(one, kind="signal", peaks=True, track=one.track._replace(values=scores)) for one in tracks]
    result = analyse(tmp_path, "correlate", tracks=tracks, checks="yes")
    assert "no_top" not in result.table("checks").collect()["check"]
    table = next(part for part in page_of(result, {}).sections if isinstance(part, Table))
    assert table.rows["tested"].sum() == 0 and table.rows["regions"].is_null().all()


def test_within_regions_chance_is_that_of_the_regions(tmp_path):
    world, middles = World(0, 2, 2_000_000), np.arange(100) * 40_000 + 500
    tracks = [world.peaks("even", middles[::2], 400), world.peaks("pairs", middles[np.arange(100) % 4 < 2], 400)]
    result = analyse(tmp_path, "correlate", tracks=tracks, regions=world.peaks("promoters", middles, 400))
    assert result.summary["enrichment"] == 1
