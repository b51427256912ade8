"""Every analysis leaves out organelles and unsequenced DNA, and says what it used."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from attributes import kernels
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.layout import Layout
from tests.support.running import analyse, write_rows
from tests.support.strategies import SIZES, attribute_of, signals

GAP = (2_000_000, 4_000_000)


def grid(step=1000, size=6_000_000, chrom="chr1"):
    starts = np.arange(0, size, step)
    return pl.DataFrame({"chrom": chrom, "start": starts, "end": starts + step})


def in_gap(rows):
    return ((rows["start"] >= GAP[0]) & (rows["end"] <= GAP[1])).to_numpy()


def peaks(name, chosen, rows):
    return from_frame(name, rows.filter(chosen & ~in_gap(rows)), None)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("organelle", ["chrM", "MT", "Pt"])
def test_a_deep_organelle_does_not_make_unrelated_tracks_agree(tmp_path, rng, organelle):
    rows, depth = pl.concat([grid(), grid(100, 16_000, organelle)]), rng.uniform(5_000, 9_000, 160)
    tracks = [from_frame(n, rows.with_columns(value=np.append(rng.poisson(5, 6000), depth)), None) for n in "ab"]
    result = analyse(tmp_path, "correlate", tracks=tracks)
    assert abs(result.summary["r"]) < 0.05
    assert organelle in result.report["methods"] and any(organelle in note for note in result.report["notes"])
    named = analyse(tmp_path, "correlate", tracks=tracks, chromosomes=["chr1", organelle])
    assert named.summary["r"] > 0.99 and "rests on one locus" in named.report["headline"]


def test_an_organelle_alone_and_chromosomes_that_go_by_letters_stay(tmp_path, rng):
    for chroms in (["chrM"], ["ChrB", "ChrC", "ChrL", "ChrM"]):
        rows = pl.concat(grid(100, 16_000, chrom) for chrom in chroms)
        tracks = [from_frame(name, rows.with_columns(value=rng.random(rows.height)), None) for name in "ab"]
        assert sorted(analyse(tmp_path, "correlate", tracks=tracks).sizes) == chroms


@pytest.mark.parametrize("name", all_kinds())
def test_the_methods_of_every_analysis_name_its_filters(tmp_path, name):
    _, params = write_demo(all_kinds()[name], tmp_path)
    blacklist = write_rows(tmp_path / "blacklist.bed", [("chr1", 0, 1000)])
    quick = {"regress": {"methods": ["linear"]}, "predict": {"methods": ["linear"]}, "prioritize": {"permutations": 19}}
    params |= {"exclude": blacklist, "chromosomes": ["chr1", "chr2", "chr3"], **quick.get(name, {})}
    methods = analyse(tmp_path, name, **params).report["methods"]
    assert "the regions of blacklist" in methods and "restricted to chr1, chr2, chr3" in methods


@pytest.mark.parametrize("name", all_kinds())
def test_every_analysis_refuses_masks_that_leave_nothing(tmp_path, name):
    _, params = write_demo(all_kinds()[name], tmp_path)
    stretch = write_rows(tmp_path / "stretch.bed", [("chr1", 0, 100_000)])
    with pytest.raises(InputError):
        analyse(tmp_path, name, **params | {"include": stretch, "exclude": stretch})


def test_predict_fills_gaps_but_not_unsequenced_dna(tmp_path, rng):
    rows, present = grid(), rng.random(6000) < 0.3
    hidden = rng.random(6000) < 0.1
    target = rows.with_columns(value=present + rng.normal(0, 0.3, 6000)).filter(~hidden & ~in_gap(rows))
    inputs = {"target": from_frame("y", target, None), "features": [peaks("x", present, rows)], "methods": ["linear"]}
    result = analyse(tmp_path, "predict", **inputs)
    predicted = result.table("predicted").collect()
    assert not in_gap(predicted).any() and predicted.height >= (hidden & ~in_gap(rows)).sum() - 5
    assert "of unsequenced DNA" in result.report["methods"]
    assert (
        in_gap(analyse(tmp_path, "predict", **inputs, keep_long_zeros=True).table("predicted").collect()).sum() == 2000
    )


def test_segment_does_not_count_unsequenced_dna_as_correctly_inactive(tmp_path, rng):
    rows, active = grid(), np.repeat(rng.random(600) < 0.2, 10)
    signal = from_frame("s", rows.with_columns(value=(rng.normal(active, 1)) * ~in_gap(rows)), None)
    result = analyse(tmp_path, "segment", signal=signal, positive=peaks("p", active, rows), labelled="all")
    assert result.summary["labelled_active"] + result.summary["labelled_inactive"] == 4000


def test_discover_and_integrate_give_unsequenced_dna_no_state(tmp_path, rng):
    rows, active = grid(), np.repeat(rng.random(1200) < 0.4, 5)
    marks = [peaks(name, active & (rng.random(6000) < 0.9), rows) for name in ("H3K4me3", "H3K27ac")]
    result = analyse(tmp_path, "discover", tracks=marks, states=2, bin_size=1000)
    assert result.track("sample_segments.bed").track.touching(*GAP).rows == 0
    labels = [np.where(active & ~in_gap(rows) & (rng.random(6000) < 0.9), "1_TssA", "15_Quies") for _ in "ab"]
    samples = [from_frame(n, rows.with_columns(label=states), None) for n, states in zip("ab", labels, strict=True)]
    result = analyse(tmp_path, "integrate", segmentations=samples, bin_size=1000)
    assert not in_gap(units := result.table("units").collect()).any() and units.height > 3950
    assert any("left out as unsequenced" in note for note in result.report["notes"])


def test_the_space_between_a_few_peaks_is_not_unsequenced(tmp_path):
    rows = grid(size=50_000_000)[::2500]
    result = analyse(tmp_path, "correlate", tracks=[from_frame("a", rows, None), from_frame("b", rows[1:], None)])
    assert result.summary["bases"] == rows["end"][-1]


def test_runs_of_n_are_left_out_of_every_pair_unless_they_hold_data(tmp_path, rng):
    letters = rng.choice(list("ACGT"), 60_000)
    letters[10_000:20_000] = letters[40_000:45_000] = "N"
    (dna := tmp_path / "dna.fa").write_text(f">chr1\n{''.join(letters)}\n")
    rows = grid(100, 60_000)
    sequenced = ~rows["start"].is_between(10_000, 19_999).to_numpy()
    tracks = [from_frame(name, rows.with_columns(value=rng.normal(5, 1, 600) * sequenced), None) for name in "ab"]
    pair = (
        analyse(tmp_path, "correlate", tracks=[*tracks, dna], bin_size=100).table("pairs").collect().row(0, named=True)
    )
    assert pair["n"] == 500 and abs(pair["r"]) < 0.15


@given(signals(), st.integers(1, 40))
def test_long_runs_match_a_loop_over_bases(signal, length):
    attribute = attribute_of("a", signal)
    (block,) = Layout([attribute]).blocks
    gap = 0.0 if signal[1] == "zero" else np.nan
    expected, counts = [], []
    for origin, (chrom, size) in zip(block.origins, SIZES.items(), strict=True):
        bases = np.full(size, gap)
        for start, end, value in signal[0][chrom]:
            bases[start:end] = value
        cuts = [at for at in range(size + 1) if at in (0, size) or str(bases[at]) != str(bases[at - 1])]
        counts.append(len(cuts) - 1)
        expected += [(origin + a, origin + b, bases[a]) for a, b in zip(cuts, cuts[1:]) if b - a >= length]  # noqa: B905, RUF007
    runs, found = kernels.long_runs(block.stored(attribute), block.extent, gap, length)
    np.testing.assert_array_equal(np.column_stack(runs), np.reshape(expected, (-1, 3)))
    assert found.tolist() == counts


def test_real_methylation_is_not_predicted_in_the_gaps_of_chr21(tmp_path, data):
    folder = data / "encode-h1-hg19"
    features = [folder / "chr21.CpGi.hg19.bed", *sorted(folder.glob("*Peak.gz"))]
    target = folder / "H1.Bisulfite-Seq.combined.chr21.bedGraph.gz"
    settings = {"bin_size": 1000, "methods": ["linear"], "chromosomes": ["chr21"], "genome": "hg19"}
    starts = (
        analyse(tmp_path, "predict", target=target, features=features, **settings).table("predicted").collect()["start"]
    )
    # One broad peak reaches 3 kb into the centromere's gap.
    assert len(starts) > 500 and not ((starts < 9_411_000) | starts.is_between(11_192_000, 14_337_000)).any()
