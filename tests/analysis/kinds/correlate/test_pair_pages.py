"""A pair's page gives its answer first, and the offline report has one for every pair."""

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from analysis.pages.render import page_html, page_of
from analysis.pages.report import offline_report
from analysis.pages.sections import Figure
from analysis.plots.heatmap import heatmap, spanning
from attributes.build import from_frame
from tests.support.browser import click_point, drawn
from tests.support.experiments import coverage
from tests.support.running import analyse

BINS = 3000


def track(name, values):
    starts = np.tile(np.arange(BINS) * 200, 2)
    rows = {"chrom": np.repeat(["chr1", "chr2"], BINS), "start": starts, "end": starts + 200, "value": values}
    return from_frame(name, pl.DataFrame(rows), None, "missing")


def test_two_tracks_open_on_their_pair_and_say_why_windows_agree_less(tmp_path):
    rng = np.random.default_rng(0)
    shared = np.where(np.arange(2 * BINS) % 500 == 7, 300.0, 0)
    a, b = (shared + rng.poisson(5, 2 * BINS) for _ in "ab")
    b[1000:1003] = 900
    result = analyse(tmp_path, "correlate", tracks=[track("K562_H3K27ac", a), track("IMR90_H3K27ac", b)])
    page = page_of(result, {})
    picture = next(section for section in page.sections if isinstance(section, Figure))
    means = result.table("distributions").collect()["mean"]
    assert picture.title == "Chromosome by window size" and result.summary["r"] > 0.5 > means.max()
    assert picture.data[0]["zmax"] == pytest.approx(means.max(), abs=0.1)
    shown = page_html(result, page, {})
    assert f"overall it is {result.summary['r']:.2f}. Both are right." in shown
    assert shown.count("correlate with r") == 1 and ">higher in<" in shown and ">IMR90_H3K27ac</td>" in shown
    assert [section.title for section in page_of(result, {"a": "1", "b": "0"}).sections] == [
        section.title for section in page.sections
    ]


@pytest.mark.parametrize("fold", [1, 3, 1 / 3])
def test_a_shift_of_all_peaks_is_not_scaled_away_in_silence(tmp_path, fold):
    tracks, _ = coverage(np.random.default_rng(0), [4, 4], 600, fold=fold, background=0.3)
    result = analyse(tmp_path, "correlate", tracks=tracks, checks="no")
    higher, lower = (one.name for one in tracks[:: 1 if fold > 1 else -1])
    said = f"times as far above the background in {higher} as in {lower}"
    texts = result.report["headline"], " ".join(result.report["notes"]), page_html(result, page_of(result, {}), {})
    assert [said in text for text in texts] == [fold != 1] * 3
    ratio = result.table("pairs").collect()["enrichment_ratio"][0]
    assert ratio == (None if fold == 1 else pytest.approx(fold, rel=0.25))


@pytest.mark.parametrize(
    ("values", "ends"),
    [
        ([0.07, 0.18], (0.07, 0.18)),
        ([0.800, 0.801], (0.701, 0.801)),
        ([-0.6, -0.2], (-0.6, -0.2)),
        ([-0.1, 0.4], (-0.4, 0.4)),
        ([0, np.nan], (-0.1, 0)),
    ],
)
def test_colours_span_the_values_but_do_not_magnify_noise(values, ends):
    (trace,) = spanning(heatmap("", np.array([values]), "ab", "c", "r")).data
    assert (trace["zmin"], trace["zmax"]) == pytest.approx(ends)


@pytest.mark.slow
def test_the_offline_report_opens_all_153_pairs_from_either_side_of_the_matrix(tmp_path, page):
    rng = np.random.default_rng(1)
    shared = rng.normal(size=2 * BINS)
    tracks = [track(f"t{number:02}", shared + (1 + number / 9) * rng.normal(size=2 * BINS)) for number in range(18)]
    report = offline_report(analyse(tmp_path, "correlate", tracks=tracks, checks="no")).decode()
    assert len(report.partition("</main>")[0]) < 1_500_000
    (path := tmp_path / "report.html").write_text(report, "utf-8")
    page.goto(path.as_uri())
    drawn(page)
    expect(page.get_by_role("group", name="Pairs", exact=True).get_by_role("link")).to_have_count(153)
    names = page.get_by_role("img", name="All pairs").evaluate("(plot) => plot.layout.xaxis.ticktext")
    for column, row in ((0, 17), (17, 0)):
        page.goto(path.as_uri())
        drawn(page)
        click_point(page, "All pairs", column, row)
        expect(page.get_by_role("heading", level=2)).to_have_text(" and ".join(sorted([names[0], names[17]])))
        expect(page.get_by_role("img", name="Chromosome by window size")).to_contain_text("chr2")
