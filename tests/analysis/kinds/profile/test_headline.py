"""The same curve gets the same words, noise gets none, and the page agrees with them."""

import numpy as np
import polars as pl
import pytest

from analysis.pages.render import page_of
from analysis.pages.sections import Figure
from tests.support.profiles import PLACES, SIZE, STARTS, bumps, signal, sites, table
from tests.support.running import analyse, write_rows

LENGTH = 14_000
IN_GENES = np.isin(STARTS, PLACES[:, None] + np.arange(0, LENGTH, 100))


def test_genes_and_their_starts_have_one_background_without_a_genome(tmp_path):
    values = np.random.default_rng(0).poisson(1 + 9 * IN_GENES + bumps(30))
    rows = [("chr1", at, at + 100, value) for at, value in zip(STARTS, values, strict=True)]
    # The last gene reaches beyond the track, and so lengthens the chromosome.
    track, places, found = write_rows(tmp_path / "a.bedGraph", rows), [*PLACES, SIZE - 4000], []
    for length in (LENGTH, 1):
        genes = write_rows(tmp_path / f"{length}.bed", [("chr1", at, at + length, "g", 0, "+") for at in places])
        found.append(table(analyse(tmp_path, "profile", tracks=[track], regions=[genes]), "findings")["background"][0])
    assert found[0] == found[1] == pytest.approx(values.mean(), rel=0.03)


def test_regions_that_cover_most_of_the_genome_are_set_against_its_mean(tmp_path):
    values = 1 + 9 * IN_GENES
    result = analyse(tmp_path, "profile", tracks=[signal("a", values)], regions=[sites(length=LENGTH)], anchor="scale")
    assert table(result, "findings")["background"][0] == pytest.approx(values.mean(), rel=0.1)


def test_replicates_mostly_agree_on_a_rise_between_troughs_as_deep(tmp_path):
    rng = np.random.default_rng(0)
    shape = 30 + bumps(7, width=200) - bumps(4, width=900)
    tracks = [signal(f"r{number}", shape + rng.normal(0, 7, len(STARTS))) for number in range(40)]
    found = table(analyse(tmp_path, "profile", tracks=tracks, regions=[sites()], bin_size=100), "findings")
    assert found.filter(pl.col("position").abs() <= 100, pattern="peak").height >= 32


@pytest.mark.parametrize("count", [60, 2000])
def test_random_sites_show_nothing_in_a_sparse_track(count, tmp_path):
    rng = np.random.default_rng(0)
    tracks = [signal(f"t{number}", np.repeat(rng.random(2000) < 0.01, 10) * 5.0) for number in range(20)]
    regions = sites(places=np.sort(rng.integers(5000, SIZE - 5000, count)))
    result = analyse(tmp_path, "profile", tracks=tracks, regions=[regions])
    assert (table(result, "findings")["pattern"] != "flat").sum() <= 2
    assert count < 100 or not result.summary["made_by_few"]


def test_curves_share_their_axis_across_figures_and_pages(tmp_path):
    tracks = [signal(f"t{number}", 1 + bumps(10 * number + 10)) for number in range(13)]
    result = analyse(tmp_path, "profile", tracks=tracks, regions=[sites()])

    def ranges(**selection):
        figures = [one for one in page_of(result, selection).sections if isinstance(one, Figure)]
        return [tuple(figure.layout["yaxis2"]["range"]) for figure in figures]

    [(low, high)] = set(shared := ranges() + ranges(first="12"))
    assert len(shared) == 3 and low < 1 and table(result, "profile").select(pl.max("high")).item() < high < 150
    assert ranges(colours="own")[0][1] < 15


@pytest.mark.parametrize(("offset", "said"), [(-450, "400–500 bp upstream"), (550, "500–600 bp downstream")])
def test_the_headline_names_the_position_of_the_table(offset, said, tmp_path):
    track = signal("a", 1 + bumps(20, offset=offset, width=60))
    result = analyse(tmp_path, "profile", tracks=[track], regions=[sites()], bin_size=100)
    assert said in result.report["headline"] and abs(table(result, "findings")["position"][0]) == 500
