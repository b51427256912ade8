"""The locus view: its positions, its lanes, and what stays visible when it is zoomed out."""

import json
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.engine.sources import Paths
from analysis.pages.locus import scene_page
from analysis.pages.render import page_of
from analysis.pages.report import offline_report
from analysis.pages.scene import Mask, Offer, Scene
from analysis.pages.sections import Figure, Focus, LaneForm, Table
from analysis.plots import lanes
from analysis.plots.encoding import as_json
from analysis.plots.gene_lane import gene_lane
from analysis.plots.stretch import Stretch
from attributes import store, zoom
from attributes.build import from_frame
from attributes.meaning import Meaning
from attributes.options import ReadOptions
from attributes.read import read
from attributes.track import Track
from tests.support.mirror import TABLES
from tests.support.running import analyse, write_rows


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locus")
    tracks = [
        write_rows(folder / f"{k}.bedGraph", [("chr1", i * 100, i * 100 + 100, i * k % 7) for i in range(900)])
        for k in (2, 3)
    ]
    genes = write_rows(folder / "genes.bed", [("1", 20_000, 24_000, "ABC1", 0, "+")])
    return analyse(folder, "correlate", tracks=tracks, annotation=genes)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("chr1:1,001-2,000", "chr1:1,001-2,000"),
        (" 1 1001 2000", "chr1:1,001-2,000"),
        ("CHR1", "chr1:1-90,000"),
        ("chr1:80001-999999", "chr1:80,001-90,000"),
        ("abc1", "chr1:18,501-25,500"),
    ],
)
def test_positions_and_genes_as_people_type_them(result, typed, shown):
    assert page_of(result, {"locus": typed}).title.startswith(shown)


def test_an_unknown_place_is_explained(result):
    assert "neither a position" in page_of(result, {"locus": "XYZ"}).sections[-1].text
    assert "These begin so: ABC1" in page_of(result, {"locus": "ab"}).sections[-1].text


def track(name, rows, **changes):
    columns = ["chrom", "start", "end", "value"][: len(rows[0]) + 1]
    frame = pl.DataFrame([("chr1", *row) for row in rows], columns, orient="row")
    return replace(from_frame(name, frame, None), **changes)


@pytest.fixture
def scene():
    tracks = [
        track("peak", [(0, 400, 0.0), (400, 500, 29.5)], sample="K562"),
        track("noise", [(0, 300, 1.5), (600, 900, 0.0)], sample="H1"),
        track("ratio", [(0, 500, -2.0), (500, 900, 1.0)], sample="H1"),
        track("CpGs", [(100, 102, 0.25), (452, 454, 0.9)], meaning=Meaning("methylation", "fraction", "")),
    ]
    offers = {f"i{n}": Offer(each.name, lambda each=each: each) for n, each in enumerate(tracks)}
    return Scene({"chr1": 1_000}, None, None, offers=offers, paged=list(offers))


def part(page, kind, title=""):
    return next(each for each in page.sections if isinstance(each, kind) and each.title.startswith(title))


def drawn(scene, **query):
    """By label, each lane's axis and first trace; and the whole layout."""
    spec = json.loads(as_json(part(scene_page(scene, {"locus": "chr1", **query}), Figure)))
    found = {}
    for trace in spec["data"]:
        axis = spec["layout"].get("yaxis" + trace.get("yaxis", "y0")[1:])
        for note in spec["layout"]["annotations"][1:] if axis else ():
            if note["y"] == axis["domain"][1]:
                found.setdefault(note["text"], (axis, trace))
    return found, spec


def test_tracks_of_one_kind_share_a_scale_and_groups_a_colour(scene):
    found, spec = drawn(scene)
    assert [axis["range"] for axis, _ in found.values()] == [[0, 30], [0, 30], [-2, 1], [-7, 107]]
    assert found["CpGs"][1]["mode"] == "markers" and found["CpGs"][1]["y"] == [25, 90]
    colours = [found[name][1]["fillcolor"] for name in ("peak", "noise", "ratio")]
    assert colours[0] != colours[1] == colours[2]
    assert {each["name"]: each["marker"]["color"] for each in spec["data"][-2:]} == {
        "K562": colours[0],
        "H1": colours[1],
    }
    assert drawn(scene, scale="own")[0]["noise"][0]["range"] == [0, 1.5]
    assert None in found["noise"][1]["y"][:-1], "a gap is no zero"


def test_factors_scale_the_picture_and_say_so_but_not_the_table(scene):
    scene.focus = Focus(factors={"noise": 40}, groups={"peak": "A", "noise": "A"})
    found, _ = drawn(scene)
    assert (
        found["peak"][0]["range"] == [0, 60] and found["noise (× 40)"][1]["fillcolor"] == found["peak"][1]["fillcolor"]
    )
    assert part(scene_page(scene, {"locus": "chr1", "at": "1"}), Table).rows["value"][1] == 1.5


def test_the_url_orders_hides_adds_and_labels_lanes(scene):
    assert list(drawn(scene, show="i2,i0", add="i3", label_i0="H3K27ac <b>")[0]) == [
        "ratio",
        "H3K27ac &lt;b&gt;",
        "CpGs",
    ]
    page = scene_page(scene, {"locus": "chr1:1-500", "show": "i2,i0,gone", "add": "i3", "label_i0": "x"})
    assert "Not shown: 1 track" in page.sections[1].text
    assert part(page, LaneForm).rows[1].moves == {"Up": "i0,i2,i3", "Down": "i2,i3,i0", "Hide": "i2,i3"}
    assert page.sections[0].steps["Zoom out"] == "?label_i0=x&locus=chr1%3A1-1000&show=i2%2Ci0%2Ci3"
    assert drawn(scene, show="none")[0] == {}


@pytest.mark.parametrize(
    ("at", "values"), [("400", [0, None, -2, None]), ("401", [29.5, None, -2, None]), ("450", [29.5, None, -2, 90])]
)
def test_the_values_at_a_position(scene, at, values):
    assert part(scene_page(scene, {"locus": "chr1", "at": at}), Table).rows["value"].to_list() == values


def test_masks_are_marked_and_regions_say_why(scene):
    scene.masks = [Mask("Excluded", track("x", [(100, 200)])), Mask("Outside", track("y", [(0, 800)]), outside=True)]
    scene.focus = Focus(regions=pl.LazyFrame({"chrom": "chr1", "start": 400, "end": 500, "reason": "Higher in K562"}))
    found, spec = drawn(scene)
    assert [found[label][1]["base"] for label in ("Excluded", "Outside")] == [[100], [800]]
    bands = [(each["x0"], each["x1"], each["fillcolor"]) for each in spec["layout"]["shapes"] if each["type"] == "rect"]
    assert bands == [(400, 500, lanes.SHADE), (100, 200, lanes.MASK), (800, 1_000, lanes.MASK)]
    assert spec["data"][1]["text"] == ["Higher in K562"]


def test_genes_have_exons_coding_parts_and_arrows(tmp_path):
    genes = Paths().attribute(str(write_rows(tmp_path / "genes.txt", TABLES["ncbiRefSeqSelect.txt.gz"])), None)
    _, exons, coding, arrows, names = gene_lane(Stretch("chr1", 5_000, 35_000, 10**6), genes).traces
    assert exons["base"].tolist() == [10_000, 13_000, 17_000, 25_000, 31_000] and exons["width"] < coding["width"]
    assert (coding["base"] + coding["x"]).tolist() == [10_500, 13_400, 17_500, 26_000, 31_800]
    sides = {(x > 20_000, symbol) for x, symbol in zip(arrows["x"], arrows["marker"]["symbol"], strict=True)}
    assert sides == {(False, "triangle-right"), (True, "triangle-left")} and names["text"] == ["FORWARD1", "REVERSE1"]


@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(1, 9), st.sampled_from([np.nan, -2, 0, 1, 5])), max_size=15),
    st.lists(st.integers(0, 120), min_size=2, max_size=12, unique=True),
)
def test_extremes_match_a_loop(rows, edges):
    gaps, lengths, values = np.array(rows, float).reshape(-1, 3).T
    ends, edges = np.cumsum(gaps + lengths).astype(int), np.sort(edges)
    rows, bases = Track(ends - lengths.astype(int), ends, values), np.full(400, np.nan)
    for start, end, value in zip(*rows, strict=True):
        bases[start:end] = value
    for found, pick in zip(zoom.extremes(rows, edges), (np.fmin, np.fmax), strict=True):
        np.testing.assert_array_equal(found, [pick.reduce(bases[a:b]) for a, b in pairwise(edges)])


@pytest.mark.parametrize("gaps", ["zero", "missing"])
def test_stored_bins_give_the_same_picture_and_keep_a_single_base_peak(gaps, tmp_path):
    rng = np.random.default_rng(0)
    starts = np.sort(rng.choice(np.r_[0:150_000, 200_000:300_000], 40_000, replace=False)) * 40
    values = np.where(np.arange(len(starts)) == 777, 90, rng.normal(size=len(starts)).round(2))
    lengths = np.where(values == 90, 1, 33)
    rows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + lengths, "value": values})
    store.save(plain := from_frame("signal", rows, None, gaps), tmp_path / "stored")
    zoom.write(plain, tmp_path / "stored")
    stored = store.load(tmp_path / "stored")
    for start, end in ((0, 20_000_000), (123_457, 9_000_001)):
        stretch = Stretch("chr1", start, end, 20_000_000)
        assert zoom.between(stored, "chr1", stretch.edges) and not zoom.between(plain, "chr1", stretch.edges)
        np.testing.assert_allclose(stretch.extremes(stored), stretch.extremes(plain), rtol=1e-6)
        np.testing.assert_allclose(stretch.means(stored), stretch.means(plain), atol=1e-5)
        assert lanes.lane(stretch, stored).reach == pytest.approx((values[starts < end].min(), 90))
    assert not zoom.stored(read(tmp_path / "stored", ReadOptions(average=2))[0], "chr1"), "its values are others"


def test_the_offline_report_holds_the_loci_that_its_tables_link_to(result):
    pages = offline_report(result).decode().partition("</main>")[0].split("<div data-address=")[1:]
    loci = {address: page for page in pages if "locus=" in (address := page.split('"')[1])}
    assert loci and all('aria-label="Tracks"' in page and "<form" not in page for page in loci.values())
    assert set(loci) <= set(re.findall(r'<td[^>]*><a href="([^"]*)"', "".join(pages[: -len(loci)])))


def test_states_have_a_legend_and_a_prediction_its_targets_scale(scene):
    labelled = pl.DataFrame(
        {"chrom": "chr1", "start": [0, 400, 900], "end": [400, 900, 950], "label": ["E1", "E2", "E3"]}
    )
    scene.offers |= {
        "t0": Offer("states", lambda: from_frame("states", labelled, None), own_scale=True),
        "t1": Offer("guess", lambda: track("guess", [(0, 500, -0.5), (500, 900, 9.5)]), True, scaled_like="i0"),
    }
    found, spec = drawn(scene, show="t0,i0,t1", locus="chr1:1-800")
    legend = [(each["name"], each["marker"]["color"]) for each in spec["data"] if "name" in each]
    assert legend == list(zip(["E1", "E2"], found["states"][1]["marker"]["color"], strict=True))
    assert found["guess"][0]["range"] == found["peak"][0]["range"] == [-0.5, 30]
