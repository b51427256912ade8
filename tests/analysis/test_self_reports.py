"""What a result says of itself is true."""

import numpy as np
import polars as pl
import pytest

from analysis.pages.attribute import Extent
from analysis.plots.genome import overview
from attributes.build import from_frame
from attributes.errors import InputError
from tests.support.running import analyse, pages_of, write_rows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rows_of(count, step, width=None):
    starts = np.arange(count) * step
    return pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + (width or step)})


def bismark(path, methylated, reads=1000, first=1):
    places = first + 50 * np.arange(len(methylated))
    return write_rows(
        path, [("chr1", p, p, 100 * m / reads, m, reads - m) for p, m in zip(places, methylated, strict=True)]
    )


@pytest.mark.parametrize("artefacts", [1, 6])
def test_the_headline_says_when_a_few_loci_carry_r_at_any_size(tmp_path, rng, cli, artefacts):
    rows, (x, y) = rows_of(400_000, 200), rng.poisson(3, (2, 400_000))
    for first in 30_011 + 50_000 * np.arange(artefacts):
        x[first : first + 10] = y[first : first + 10] = 3000
    paths = [write_rows(tmp_path / f"{n}.bedGraph", rows.with_columns(v=v)) for n, v in (("a", x), ("b", y))]
    said = cli("correlate", "--tracks", *paths, "--out", tmp_path / "out")
    assert (
        "rests on one locus: without it" if artefacts == 1 else "rests on 6 loci: without them"
    ) + ", it is 0.00" in said
    checks = pl.read_csv(tmp_path / "out" / "checks.tsv", separator="\t")
    assert "sample" in checks["check"] and abs(checks.filter(check="spearman")["r"].item()) < 0.02
    assert pl.read_csv(tmp_path / "out" / "contributors.tsv", separator="\t")["start"][0] % 10_000_000 // 5000 == 1200


def test_a_large_pair_that_truly_agrees_passes_its_checks(tmp_path, rng):
    rows, shared = rows_of(400_000, 200), np.repeat(rng.gamma(2, 5, 40_000), 10)
    tracks = [from_frame(name, rows.with_columns(value=rng.poisson(shared)), None) for name in "ab"]
    result = analyse(tmp_path, "correlate", tracks=tracks)
    assert "rests on" not in result.report["headline"]
    assert result.table("pairs").collect()["verdict"].item().startswith("No single choice changes")
    on_sample = result.table("checks").filter(check="sample").collect()
    assert (
        on_sample["r"].item() == pytest.approx(result.summary["r"], abs=0.02)
        and 50_000 < on_sample["n"].item() < 200_000
    )


def test_low_methylation_stays_in_percent(tmp_path, rng):
    rates = np.full((2, 20_000), 0.002)
    rates[1, 8000:9000] = 0.007
    paths = [bismark(tmp_path / f"{n}.cov", rng.binomial(1000, rate)) for n, rate in zip("ab", rates, strict=True)]
    result = analyse(tmp_path, "correlate", tracks=paths)
    assert result.table("differences").collect().is_empty()
    assert result.table("largest_changes").collect()["difference"][0] == pytest.approx(-0.5, abs=0.2)
    assert not any("as zero" in page for page in pages_of(result).values())


def test_methylation_is_never_advised_to_read_gaps_as_zero(tmp_path, rng):
    a, b = (bismark(tmp_path / f"{first}.cov", rng.integers(1000, size=200), first=first) for first in (1, 7))
    for kind, inputs in (("correlate", {"tracks": [a, b]}), ("regress", {"target": a, "features": [b]})):
        with pytest.raises(InputError, match="bin size") as refusal:
            analyse(tmp_path, kind, **inputs)
        assert "zero" not in str(refusal.value)


def test_wide_bins_report_their_data_and_their_number(tmp_path, rng):
    rows = pl.concat(rows_of(500, 1000).with_columns(chrom=pl.lit(f"chr{number}")) for number in (1, 2, 3))
    paths = [
        write_rows(tmp_path / f"{n}.bedGraph", rows.with_columns(v=rng.random(1500))[skip:])
        for n, skip in (("a", 0), ("b", 100))
    ]
    result = analyse(tmp_path, "correlate", tracks=paths, bin_size="5Mb", genome="hg19")
    assert result.summary["bases"] == 1_400_000
    assert "over 1.4 Mb of data in 3 bins of 5 Mb. That is only 3 points" in result.report["headline"]


def test_predict_says_that_single_sites_need_a_bin_size(tmp_path, rng):
    target = bismark(tmp_path / "a.cov", rng.integers(1000, size=400))
    feature = from_frame("x", rows_of(300, 100).with_columns(value=rng.random(300)), None)
    result = analyse(tmp_path, "predict", target=target, features=[feature], methods=["linear"])
    assert "Set a bin size" in result.report["headline"] and "is measured" not in pages_of(result, 1)["?"]


def test_the_overview_draws_a_wide_window_at_its_width():
    rows = rows_of(24, 10_000_000).with_columns(value=pl.int_range(24) * 1.0)
    cells = overview(Extent({"chr1": 240_000_000}, None), rows.lazy(), "", None).data[0]["z"][0]
    np.testing.assert_array_equal(cells[:240], np.repeat(np.arange(24), 10))


def test_a_sheet_of_results_is_not_all_positives(tmp_path, rng):
    peaks = rows_of(60, 1000, 300).with_columns(name=pl.lit("p"), score=rng.random(60))
    candidates = write_rows(tmp_path / "peaks.bed", peaks)
    results = peaks[:30, :3].with_columns(qPCR=pl.Series(["yes"] * 12 + ["No"] * 16 + [""] * 2))
    results.write_csv(sheet := tmp_path / "sheet.csv")
    with pytest.raises(InputError, match=r"column 'qPCR'.* name that column as label"):
        analyse(tmp_path, "prioritize", regions=candidates, validated=sheet, refuted="rest")
    for more, negatives in (({}, 16), ({"refuted": "rest"}, 48)):
        summary = analyse(
            tmp_path, "prioritize", regions=candidates, validated=sheet, label="qPCR", permutations=19, **more
        ).summary
        assert (summary["positives"], summary["negatives"]) == (12, negatives)
    signal = from_frame("s", rows_of(600, 100).with_columns(value=rng.random(600)), None)
    with pytest.raises(InputError, match="says yes and no"):
        analyse(tmp_path, "segment", signal=signal, positive=sheet, labelled="all")
    assert (
        analyse(tmp_path, "segment", signal=signal, positive=f"{sheet}::column=none", labelled="all").summary[
            "labelled_active"
        ]
        == 90
    )
    for yes, no in (("confirmed", "failed"), ("validated", "not validated"), ("+", "-")):
        results.with_columns(pl.col("qPCR").replace({"yes": yes, "No": no})).write_csv(sheet)
        with pytest.raises(InputError, match="says yes and no"):
            analyse(tmp_path, "prioritize", regions=candidates, validated=sheet, refuted="rest")


def test_units_that_one_sample_covers_do_not_count_as_changing(tmp_path):
    rows = rows_of(100, 200).with_columns(label=pl.Series(["1_TssA", "7_Enh"] * 50))
    samples = [
        from_frame("a", rows, None),
        from_frame("b", rows[:40].with_columns(label=pl.Series(["7_Enh"] * 40)), None),
    ]
    assert "20 of 40 bins" in analyse(tmp_path, "integrate", segmentations=samples).report["headline"]
