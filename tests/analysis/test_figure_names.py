"""Names in figures keep what tells them apart."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from analysis.plots.curves import Curve, curves
from analysis.plots.encoding import as_json, prepared
from analysis.plots.heatmap import heatmap
from analysis.plots.names import distinct

NAMES = [
    f"ENCODE_phase3_human_release_{cell}_{mark}_signal_fold_change_over_control"
    for cell in ("K562", "GM12878")
    for mark in ("H3K27ac", "H3K27me3")
]


def test_ticks_and_legends_keep_the_words_that_differ():
    ticks = json.loads(as_json(heatmap("", np.eye(4), NAMES, NAMES, "r")))["layout"]["yaxis"]["ticktext"]
    legend = [
        each["name"] for each in json.loads(as_json(curves("", [Curve([0], [0], n) for n in NAMES], "", "")))["data"]
    ]
    for name, tick, entry in zip(NAMES, ticks, legend, strict=True):
        assert all("_".join(name.split("_")[4:6]) in text and len(text) <= 40 for text in (tick, entry))


def test_words_that_are_run_together_are_cut_between_them():
    names = [f"wgEncodeBroadHistoneH1hesc{mark}Pk" for mark in ("Suz12051317", "Ezh239875", "H3K27me3")]
    assert all(mark in cut for mark, cut in zip(("Suz12", "Ezh2", "H3K27me3"), distinct(names, 24), strict=True))


@given(st.lists(st.lists(st.sampled_from(["a_", "rep1", "rep2_", "-", "é", "longword" * 3]), max_size=9).map("".join)))
def test_different_names_stay_different(names):
    cut = distinct(names, 12)
    assert len(set(cut)) == len(set(names)) == len(set(zip(names, cut, strict=True)))
    assert all(name == short for name, short in zip(names, cut, strict=True) if len(name) <= 12)


def test_labels_replace_whole_names_once():
    figure = curves(
        "", [Curve([0], [0], name, link="?{0}", keys=[name]) for name in ("a", "b", "a_2")], "Mean of a", ""
    )
    spec = json.loads(as_json(figure, {"a": "b", "b": "<a>"}))
    assert [each["name"] for each in spec["data"]] == ["b", "&lt;a&gt;", "a_2"] and spec["data"][0]["customdata"] == [
        "a"
    ]
    assert spec["layout"]["xaxis"]["title"]["text"] == "Mean of b"


def test_arrays_keep_six_digits_and_whole_positions():
    values = np.array([0, -0.123456789, 1.5e-200, 248_956_422.0, np.nan, np.inf, 5e-324, 1e308])
    assert prepared(values, {}) == [0, -0.123457, 1.5e-200, 248_956_422, None, None, 0, 1e308]
