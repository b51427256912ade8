"""What a reader needs of figures and tables: labels that stay apart, scales that can be read, and a natural order."""

import re
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from analysis.engine.sources import Paths
from analysis.pages import paper
from analysis.pages.paging import searched
from analysis.pages.render import page_of
from analysis.pages.sections import Table
from analysis.plots.curves import label_sides
from analysis.plots.figures import colour_bar
from analysis.plots.gene_lane import gene_lane
from analysis.plots.stretch import Stretch
from attributes.sorting import by_numbers
from tests.support.browser import drawn, watched_page
from tests.support.running import analyse, write_rows


def bed12(name, start, exons, step):
    sizes, starts = ",".join(["50"] * exons), ",".join(str(step * number) for number in range(exons))
    end = start + step * (exons - 1) + 50
    return "chr1", start, end, name, 0, "-", start, end, 0, exons, sizes, starts


def test_a_gene_whose_exons_leave_no_room_for_an_arrow_has_one_in_its_name(tmp_path):
    rows = [bed12("DENSE", 1_000, 60, 400), bed12("SPARSE", 50_000, 2, 30_000)]
    genes = Paths().attribute(str(write_rows(tmp_path / "genes.bed", rows)), None)
    assert gene_lane(Stretch("chr1", 0, 90_000, 10**6), genes).traces[-1]["text"] == ["← DENSE", "SPARSE"]


def test_an_uploaded_gene_is_found_by_name_and_crowded_names_widen_the_figure(owner, tmp_path):
    rows = [bed12(f"LONGNAME{number}", 10_000 * number, 2, 500) for number in range(1, 9)]
    track = owner.upload(write_rows(tmp_path / "genes.bed", rows))["id"]

    def page(locus):
        return owner.browser.get("/library/locus/", {"show": track, "locus": locus}).text

    alone = page("longname3")
    assert "chr1:29,364-31,187" in alone
    widths = [int(re.search(r'"leastWidth": ?(\d+)', text)[1]) for text in (alone, page("chr1:1-80,000"))]
    assert widths[0] < 300 and 400 < widths[1] < 820


def test_labels_of_points_stay_off_the_axis_and_off_other_points():
    x, y = np.array([0.0, 0, 240]), np.array([0.0, 90, 0])
    assert label_sides(x, y, ["simulated_WT_rep1"] * 3) == ["middle right", "middle right", "middle left"]
    assert label_sides(np.array([0.0, 100, 112, 240]), np.array([0.0, 0, 2, 0]), ["name"] * 4)[1] == "bottom center"
    # Up and to the right, the middle one's label would stand over the third point.
    assert label_sides(np.array([0.0, 14, 44]), np.array([3.0, 0, -1]), ["simulated_WT_rep1"] * 3)[1] != "top right"


def test_a_scale_of_shares_is_in_percentages():
    assert colour_bar("Share of samples")["tickformat"] == "~%" and "tickformat" not in colour_bar("Shared bases")


@pytest.mark.parametrize("texts", [["chr1", "chr2", "chr10", "chrX", None], ["0.25 to 1", "0.5 to 1", "2", "10"], []])
def test_numbers_in_text_sort_as_numbers(texts):
    table = Table("", pl.DataFrame({"name": texts[::-1]}, {"name": pl.String}))
    assert searched(table, {"sort": "name"}).collect()["name"].to_list() == texts
    backwards = list(filter(None, texts[::-1]))
    assert sorted(backwards, key=by_numbers) == backwards[::-1]


def test_a_switchs_locus_leads_back_to_the_switch(tmp_path):
    maps = [
        write_rows(tmp_path / f"{name}.bed", [("chr1", 0, edge, "E1"), ("chr1", edge, 9_000, "E2")])
        for name, edge in (("a", 2_000), ("b", 4_000))
    ]
    selection = {"view": "switch", "from": "1", "to": "0", "locus": "chr1:1-9000"}
    trail = page_of(analyse(tmp_path, "integrate", segmentations=maps), selection).trail
    assert trail["E2 to E1"] == "?from=1&to=0&view=switch" and "Switches between states" in trail


BOXES = """(parts) => parts.map((part) => part.getBoundingClientRect()).map(({left, right}) => [left, right])"""


@pytest.mark.slow
@pytest.mark.xdist_group("site")
def test_scales_can_be_read_on_a_phone(site, browser):
    with watched_page(browser, 390) as page:
        page.goto(site.link)
        page.goto(site.example("correlate")["url"])
        drawn(page)
        plot = page.get_by_role("img", name="All pairs")
        [[left, right]], ticks = (parts.evaluate_all(BOXES) for parts in (plot, plot.locator(".cbaxis text")))
        assert len(ticks) > 2 and all(left <= start and end <= right for start, end in ticks)

        page.goto(site.example("profile")["url"])
        drawn(page)
        plot = page.get_by_role("img", name="Heatmaps")
        ticks = sorted(plot.locator(".xtick text, .x2tick text").evaluate_all(BOXES))
        assert len(ticks) > 3 and all(first[1] <= second[0] for first, second in pairwise(ticks))
        assert all(plot.locator(f".y{axis}tick").count() > 1 for axis in (2, 3))


def test_a_result_without_figures_offers_none_for_download(monkeypatch):
    monkeypatch.setattr(paper, "main_pages", lambda *_: [])
    page = paper.figures_page(None, {})
    assert not page.sections and "no figures" in page.lead
