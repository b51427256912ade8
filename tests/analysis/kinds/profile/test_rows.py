"""Rows are sorted, split and clustered as asked, and the pages draw what the files hold."""

import re

import numpy as np
import polars as pl
import pytest

from analysis.engine.demo import write_demo
from analysis.engine.export import exported_report
from analysis.engine.kind import all_kinds
from analysis.engine.stored import Stored
from analysis.pages.render import page_html, page_of
from attributes.errors import InputError
from tests.support.profiles import PLACES, SIZE, bumps, heatmaps, matrices, signal, sites, table
from tests.support.running import analyse, pages_of


@pytest.fixture(scope="module")
def inputs():
    rng = np.random.default_rng(0)
    tracks = [signal(name, 1 + bumps(rng.exponential(scale, 99))) for name, scale in (("a", 5), ("b", 50))]
    columns = {"score": rng.permutation(99).astype(str), "kind": rng.choice(["x", "background", ""], 99)}
    regions = sites(length=100 + rng.permutation(99), **{name: pl.Series(values) for name, values in columns.items()})
    return {"tracks": [*tracks, signal("signed", rng.standard_normal(20_000))], "regions": [regions]}


@pytest.fixture(scope="module")
def result(inputs, tmp_path_factory):
    return analyse(tmp_path_factory.mktemp("rows"), "profile", **inputs)


def test_files_and_pages_sort_alike_by_any_track_column_or_length(inputs, result, tmp_path):
    rows = table(result, "sites").join(inputs["regions"][0].regions()["name", "score"], "name", maintain_order="left")
    a, b, _ = matrices(result).values()
    assert (np.diff((a + b).mean(1)) <= 0).all()
    keys = {
        ("b", "track1"): -b.mean(1),
        ("length", "length"): rows["start"] - rows["end"],
        ("Score", "column1"): -rows["score"].cast(int),
        ("position", "position"): rows["start"],
    }
    for (option, key), values in keys.items():
        order = np.argsort(np.asarray(values))
        np.testing.assert_array_equal(heatmaps(result, by=key)[1][0], a[order])
        np.testing.assert_array_equal(heatmaps(result, by=key, direction="reversed")[1][1], b[order[::-1]])
        again = analyse(tmp_path, "profile", **inputs, sort_by=option)
        np.testing.assert_array_equal(matrices(again)["a"], a[order])
        assert table(again, "sites")["name"].equals(rows["name"][order])


def test_tracks_of_one_kind_share_their_colours(result):
    def limits(**selection):
        figure, _ = heatmaps(result, **selection)
        axes = [figure.layout[trace["coloraxis"]] for trace in figure.data if trace["type"] == "heatmap"]
        return [(axis["cmin"], axis["cmax"]) for axis in axes]

    a, b, signed = limits()
    assert a == b and a[0] == 0 and signed[0] == -signed[1]
    assert limits(colours="own")[0][1] < a[1] / 4
    assert limits(colours="full")[0][1] == pytest.approx(matrices(result)["b"].max(), rel=0.01)


def test_a_set_whose_name_is_several_words_is_quoted(inputs, tmp_path):
    report = analyse(tmp_path, "profile", **inputs | {"regions": [sites("Higher in KO", PLACES[:40])]}).report
    assert all("40 sites of the set “Higher in KO”" in report[part] for part in ("headline", "methods"))


def test_sites_split_by_set_by_value_and_into_quarters(inputs, tmp_path):
    two = [sites("first", PLACES[:40]), sites("second", PLACES[40:])]
    result = analyse(tmp_path, "profile", **inputs | {"regions": two})
    assert table(result, "sites")["group"].to_list() == ["first"] * 40 + ["second"] * 59
    counts = dict(table(result, "profile", track="a", position=0).select("group", "n").rows())
    assert counts == {
        "first": 40,
        "second": 59,
        "background": 5000,
        "background of first": 2500,
        "background of second": 2500,
    }
    assert re.findall(r"Around (\d+) sites of (\w+)", result.report["headline"]) == [("40", "first"), ("59", "second")]
    np.testing.assert_allclose(
        table(result, "profile", track="a", group="second")["mean"], matrices(result)["a"][40:].mean(0), 1e-5
    )

    result = analyse(tmp_path, "profile", **inputs, split_by="kind")
    assert table(result, "sites")["group"].unique(maintain_order=True).to_list() == ["background (2)", "x", "no value"]
    result = analyse(tmp_path, "profile", **inputs, split_by="score")
    sizes = dict(table(result, "findings", track="a").select("group", "sites").rows())
    assert sizes == {"score 74 to 98": 25, "score 49 to 73": 25, "score 24 to 48": 25, "score 0 to 23": 24}
    hidden = Stored(result.folder, result.open_reference, reveal=False)
    assert "score 74" not in str(exported_report(hidden)) + pages_of(hidden)["?"]


def test_clusters_find_the_planted_kinds(tmp_path):
    kinds, rng = np.arange(99) % 3, np.random.default_rng(0)
    heights = rng.lognormal(3, 0.8, 99)
    values = rng.poisson(1 + bumps(heights * (kinds == 0), offset=-900) + bumps(heights * (kinds == 1), offset=900))
    loud = signal("loud noise", rng.poisson(5000, len(values)))
    result = analyse(tmp_path, "profile", tracks=[signal("a", values), loud], regions=[sites()], clusters=3)
    found = table(result, "sites").sort("start")["cluster"].to_numpy()
    # A peak that is lost in the noise rightly goes with the sites that have none.
    assert len(set(zip(found[heights > 6], kinds[heights > 6], strict=True))) == 3 and (heights > 6).sum() > 85
    assert table(result, "sites")["cluster"].is_sorted()
    for cluster in (1, 2, 3):
        rows = (table(result, "sites")["cluster"] == cluster).to_numpy()
        curve = table(result, "profile", track="a", group=f"cluster {cluster}")
        np.testing.assert_allclose(curve["mean"], matrices(result)["a"][rows].mean(0), 1e-5)
        assert [line.split()[1] for line in result.file(f"cluster_{cluster}.bed").open()] == list(
            map(str, PLACES[found == cluster])
        )
        np.testing.assert_array_equal(heatmaps(result, part=cluster)[1][0], matrices(result)["a"][rows])


def test_the_demo_s_first_cluster_is_its_active_genes(tmp_path):
    result = analyse(tmp_path, "profile", **write_demo(all_kinds()["profile"], tmp_path)[1])
    assert result.file("cluster_1.bed").read_text() == (tmp_path / "truth_promoter_active.bed").read_text()


def test_a_row_of_many_sites_is_their_mean_and_leads_to_them(tmp_path):
    values = np.random.default_rng(0).exponential(1, 20_000)
    values[::7] = np.nan
    regions = sites(places=np.arange(2000) * 900 + 5000)
    result = analyse(tmp_path, "profile", tracks=[signal("a", values)], regions=[regions], bin_size=25)
    (figure, [cells]), matrix = heatmaps(result), matrices(result)["a"]
    np.testing.assert_allclose(cells, np.nanmean(matrix.reshape(400, 5, 120, 2), (1, 3)), 1e-6)
    assert figure.data[-1]["customdata"][3] == "16-20" and figure.data[-1]["meta"]["link"].endswith("rows={0}")
    figure, [cells] = heatmaps(result, rows="16-20")
    np.testing.assert_array_equal(cells, matrix[15:20, ::2])
    start = table(result, "sites")["start"][15]
    assert figure.data[-1]["customdata"][0] == f"chr1:{start - 2999}-{start + 3000}"
    for selection in ({"rows": "0-5"}, {"rows": "1-2001"}, {"part": "1"}, {"by": "x"}, {"split": "cluster"}):
        with pytest.raises(InputError, match="This result has no"):
            page_of(result, selection)


@pytest.mark.slow
def test_the_page_of_many_tracks_and_clusters_is_small(tmp_path):
    rng = np.random.default_rng(0)
    tracks = [signal(f"track {number}", rng.exponential(1, 20_000)) for number in range(13)]
    regions = sites(places=np.arange(5000, SIZE - 5000, 400))
    result = analyse(tmp_path, "profile", tracks=tracks, regions=[regions], bin_size=25, clusters=20)
    for query in ({}, {"split": "number"}, {"view": "curves"}):
        assert len(page_html(result, page_of(result, query), query).encode()) < 1_900_000
    assert len(heatmaps(result, first=12)[1]) == 1


def test_sites_that_the_clustered_track_lacks_are_counted(inputs, tmp_path):
    values = 1 + bumps(np.arange(99) % 2 * 5)
    values[: len(values) // 5] = np.nan
    tracks = [signal("patchy", values), inputs["tracks"][1]]
    result = analyse(tmp_path, "profile", tracks=tracks, regions=inputs["regions"], clusters=2, cluster_by=["patchy"])
    lacking = table(result, "sites")["cluster"].null_count()
    assert lacking > 5 and f"in no cluster: {lacking} of 99 sites" in " ".join(result.report["notes"])
