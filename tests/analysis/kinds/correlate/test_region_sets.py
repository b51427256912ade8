"""Three or more sets of regions lead with their overlap."""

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
