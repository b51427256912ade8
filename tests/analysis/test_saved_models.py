"""A model knows what it was learned from, and a segmentation knows its model."""

import json

import numpy as np
import polars as pl
import pytest

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.sample_names import from_names
from tests.support.running import analyse, write_rows

MARKS = ("H3K4me3", "H3K27ac", "H3K36me3", "H3K27me3")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_demo(all_kinds()["discover"], made := tmp_path_factory.mktemp("marks"))
    return made


def marks(folder, sample):
    return [f"{folder}/simulated_{sample}_{mark}.bed::name={mark},sample={sample}" for mark in MARKS]


@pytest.fixture(scope="module")
def liver(folder):
    return analyse(folder, "discover", tracks=marks(folder, "liver"), states=4, bin_size=1000)


def test_a_model_of_states_is_applied_at_its_own_bin_size(folder, liver, tmp_path):
    (model := tmp_path / "copy.txt").write_bytes(liver.file("model.txt").read_bytes())
    applied = analyse(folder, "discover", tracks=marks(folder, "liver"), trained=model)
    assert applied.file("liver_segments.bed").read_text() == liver.file("liver_segments.bed").read_text()
    with pytest.raises(InputError, match="learned from bins of 1 kb"):
        analyse(folder, "discover", tracks=marks(folder, "lung"), trained=model, bin_size=200)


def test_a_model_of_format_1_takes_its_bin_size_from_its_report(folder, liver, tmp_path):
    head, _, rest = liver.file("model.txt").read_text().partition("\n")
    (tmp_path / "model.txt").write_text("\t".join(head.split("\t")[:5]) + "\n" + rest)
    parameters = {"bin_size": 1000, "threshold": None, "p_value": 1e-4}
    (tmp_path / "report.json").write_text(json.dumps({"analysis": "discover", "parameters": parameters}))
    assert (
        analyse(folder, "discover", tracks=marks(folder, "lung"), trained=tmp_path / "model.txt").summary["bin_size"]
        == 1000
    )


def test_only_segmentations_of_one_model_are_integrated(folder, liver):
    lung = {"tracks": marks(folder, "lung"), "bin_size": 1000}
    separate = analyse(folder, "discover", **lung, states=4).file("lung_segments.bed")
    applied = analyse(folder, "discover", **lung, trained=liver.file("model.txt")).file("lung_segments.bed")
    for first in (liver.file("liver_segments.bed"), liver.track("liver_segments.bed")):
        with pytest.raises(InputError, match="separately learned models"):
            analyse(folder, "integrate", segmentations=[first, separate])
        assert analyse(folder, "integrate", segmentations=[first, applied]).summary["samples"] == 2


def test_swapped_numbers_are_noticed_in_anyone_s_segmentations(tmp_path, data):
    first, second = sorted((data / "roadmap-18state-hg19-chr22").glob("*.bed.gz"))[:2]
    rows = pl.read_csv(second, separator="\t", has_header=False)
    swapped = write_rows(tmp_path / "swapped.bed", rows.with_columns(pl.nth(3).replace({"E1": "E5", "E5": "E1"})))
    with pytest.raises(InputError, match="has E1, swapped tends to have E"):
        analyse(tmp_path, "integrate", segmentations=[first, swapped])
    assert analyse(tmp_path, "integrate", segmentations=[first, swapped], trust_labels=True).summary["samples"] == 2


@pytest.mark.parametrize("depth", [0.5, 4, 30])
def test_read_counts_are_not_states(tmp_path, depth):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"chrom": "chr1", "start": np.arange(2000) * 200, "end": np.arange(1, 2001) * 200})
    counts = [write_rows(tmp_path / f"{n}.bedGraph", rows.with_columns(n=rng.poisson(depth, 2000))) for n in "ab"]
    with pytest.raises(InputError, match="as read counts do"):
        analyse(tmp_path, "integrate", segmentations=counts)
    assert analyse(
        tmp_path, "integrate", segmentations=[f"{path}::format=states" for path in counts], trust_labels=True
    )


def test_encode_s_file_names_are_read_as_samples_and_marks(folder):
    def named(name):
        return [
            f"{folder}/simulated_{sample}_{mark}.bed::name={name(cell, mark, f'{sample}{mark[-3:]}')}"
            for sample, cell in (("liver", "Gm12878"), ("lung", "K562"))
            for mark in MARKS
        ]

    tracks = named(lambda cell, mark, _: f"wgEncodeBroadHistone{cell}{mark.capitalize()}StdPk")
    summary = analyse(folder, "discover", tracks=tracks, states=4, bin_size=1000).summary
    assert summary["samples"] == ["Gm12878", "K562"] and summary["marks"] == [mark.capitalize() for mark in MARKS]
    with pytest.raises(InputError, match="name the same mark"):
        analyse(folder, "discover", tracks=named(lambda cell, mark, code: f"ENCFF{cell[0]}{MARKS.index(mark)}_{mark}"))


def methylome(whole, seed=0):
    rng = np.random.default_rng(seed)
    starts, low = np.cumsum(rng.integers(2, 200, 6000)), np.repeat(rng.random(300) < 0.2, 20)
    rows = pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + 1})
    levels = rng.binomial(10, np.where(low, 0.1, 0.85)) * whole / 10
    return from_frame("levels", rows.with_columns(value=levels), None), from_frame("islands", rows.filter(low), None)


def test_a_model_of_fractions_reads_percents(tmp_path):
    fractions, islands = methylome(1)
    learned = analyse(tmp_path, "segment", signal=fractions, positive=islands, labelled="all")
    applied = analyse(tmp_path, "segment", signal=methylome(100)[0], trained=learned.file("model.json"))
    assert applied.file("segments.bed").read_text() == learned.file("segments.bed").read_text()
    with pytest.raises(InputError, match="spacing: the saved model was learned with spacing=transitions"):
        analyse(tmp_path, "segment", signal=fractions, trained=learned.file("model.json"), spacing="evidence")


@pytest.mark.parametrize("zeros", [0, 0.9])
def test_a_model_refuses_another_scale_and_bins_a_finer_track(tmp_path, zeros):
    rng = np.random.default_rng(0)
    active = np.repeat(rng.random(400) < 0.05, 20)
    values = rng.gamma(4 + 8 * active) * (active | (rng.random(8000) >= zeros))

    def track(values, step=200):
        starts = np.arange(len(values)) * step
        return from_frame(
            "s", pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + step, "value": values}), None
        )

    learned = analyse(tmp_path, "segment", signal=track(values), positive=track(active * 1.0), labelled="all")
    model = {"trained": learned.file("model.json")}
    for signal, message in ((track(3 * values), "distributed unlike"), (track(values, 1000), "the wrong length")):
        with pytest.raises(InputError, match=message):
            analyse(tmp_path, "segment", signal=signal, **model)
        assert analyse(tmp_path, "segment", signal=signal, **model, trust_scale=True).summary["observations"] == 8000
    finer = analyse(tmp_path, "segment", signal=track(np.repeat(values, 4), 50), **model)
    assert finer.file("segments.bed").read_text() == learned.file("segments.bed").read_text()


def test_a_real_model_takes_another_depth_and_another_chromosome_but_not_another_scale(tmp_path, data):
    path = data / "roadmap-marks-hg19-pilot/E116_H3K4me3.bedGraph.gz"
    labels = {"positive": data / "debian-chromhmm/CpGIsland.hg19.bed.gz", "labelled": "all"}
    model = analyse(tmp_path, "segment", signal=path, **labels).file("model.json")
    rows = pl.read_csv(path, separator="\t", has_header=False, new_columns=["chrom", "start", "end", "value"])

    def applied(factor, **more):
        scaled = from_frame("scaled", rows.with_columns(pl.col("value") * factor), None)
        return analyse(tmp_path, "segment", signal=scaled, trained=model, **more).summary["observations"]

    assert applied(0.7) == applied(1.01) == applied(1.5) == rows.height > applied(1, chromosomes=["chr10"])
    for factor in (0.01, 0.2, 5, 100):
        with pytest.raises(InputError, match="another scale"):
            applied(factor)


def test_a_saved_threshold_is_not_applied_on_another_scale(tmp_path):
    rng = np.random.default_rng(0)
    active = np.repeat(rng.random(300) < 0.1, 10)
    rows = pl.DataFrame({"chrom": "chr1", "start": np.arange(3000) * 200, "end": np.arange(1, 3001) * 200})
    values = rng.gamma(1 + 9 * active, size=(2, 3000))

    def scaled(factor):
        return [
            from_frame(mark, rows.with_columns(value=factor * row), None)
            for mark, row in zip(MARKS, values, strict=False)
        ]

    model = {"trained": analyse(tmp_path, "discover", tracks=scaled(1), states=2, threshold=5).file("model.txt")}
    with pytest.raises(InputError, match="another scale"):
        analyse(tmp_path, "discover", tracks=scaled(100), **model)
    same, rescaled = (
        analyse(tmp_path, "discover", tracks=scaled(f), **model, **more)
        for f, more in ((1, {}), (100, {"threshold": 500}))
    )
    assert same.report["headline"] == rescaled.report["headline"]


def test_a_model_takes_the_marks_of_a_sample_with_another_name(folder):
    def named(sample):
        return [f"{folder}/simulated_{sample}_{mark}.bed" for mark in MARKS]

    model = analyse(folder, "discover", tracks=named("liver"), states=3, bin_size=1000).file("model.txt")
    assert analyse(folder, "discover", tracks=named("lung"), trained=model).summary["states"] == 3


@pytest.mark.parametrize(
    ("names", "samples", "marks"),
    [
        (
            [f"wgEncodeSydhTfbs{cell}{mark}StdSig" for cell in ("Gm12878", "K562") for mark in ("Rad21", "Maz")],
            "Gm12878 K562",
            "Rad21 Maz",
        ),
        ([f"{cell}_{mark}" for cell in ("GM12878", "K562") for mark in ("RAD21", "MAZ")], "GM12878 K562", "RAD21 MAZ"),
        ([f"{cell}_{mark}" for cell in ("WT", "CTCFko") for mark in MARKS[:2]], "WT CTCFko", "H3K4me3 H3K27ac"),
        ([f"{mark}_{cell}_signal" for cell in ("A", "B") for mark in MARKS[:2]], "A B", "H3K4me3 H3K27ac"),
        (
            [f"GSM{i}{j}_{cell}_{mark}" for i, cell in enumerate("AB") for j, mark in enumerate(MARKS[:2])],
            "A B",
            "H3K4me3 H3K27ac",
        ),
        ([f"CTCF_KO_{mark}" for mark in MARKS], "", ""),
    ],
)
def test_samples_and_marks_are_read_from_names(names, samples, marks):
    assert from_names(names) == [(sample, mark) for sample in samples.split() for mark in marks.split()]


def test_a_grid_of_unknown_names_is_not_taken_for_one_sample():
    with pytest.raises(InputError, match="read option sample"):
        from_names([f"{cell}_{mark}" for cell in ("root", "leaf") for mark in ("LHP1", "CLF")])
