"""`import epigraph`: what goes in, what comes out, and what is refused."""

import gc
import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epigraph
from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from tests.support.results import assert_same, two_frames
from tests.support.running import write_rows

A, B = two_frames()
QUICK = {"windows": "no", "checks": "no"}


def pandas_of(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


def pyranges_of(frame):
    rows = pandas_of(frame).set_axis(["Chromosome", "Start", "End", "Score"], axis=1)
    return rows.astype({"Chromosome": "category", "Start": "int32", "End": "Int64"}).sample(frac=1, random_state=0)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_rows(Path("a.bedGraph"), A), write_rows(Path("b.bedGraph"), B)


@pytest.mark.parametrize(
    "made",
    [
        pl.DataFrame.clone,
        pl.DataFrame.lazy,
        pandas_of,
        pyranges_of,
        lambda frame: pandas_of(frame).set_index(["chrom", "start", "end"]),
        lambda frame: frame.select("value", "end", "chrom", "start").cast({"start": pl.Float64}),
    ],
)
def test_a_frame_gives_the_numbers_of_its_file(made):
    assert_frame_equal(epigraph.extract(made(A)), A, check_exact=True)
    result = epigraph.correlate({"a": made(A), "b": "b.bedGraph"}, genome="hg19", **QUICK)
    assert result.tables["pairs"]["r"][0] == pytest.approx(np.corrcoef(A["value"], B["value"])[0, 1], abs=1e-12)


def test_a_frame_is_taken_for_what_its_file_is():
    rng, places = np.random.default_rng(1), A.drop("value")
    apart = places.with_columns(end=pl.col("start") + 50)
    peak = {"name": pl.lit("."), "score": 0, "strand": pl.lit("."), "fc": rng.random(400) + 2}
    frames = [
        apart.with_columns(value=rng.integers(1, 30, 400)),
        apart.with_columns(end=pl.col("start") + 1, value=rng.random(400)),
        apart,
        apart.with_columns(name=pl.format("peak{}", "start"), score=0, strand=pl.lit("-")),
        apart.with_columns(**peak, **{"-log10p": 3.5, "-log10q": 2.5, "relSummit": 20}),
        places.with_columns(name=pl.Series(rng.choice(["E1", "E2", "E3"], 400))),
    ]
    for frame in frames:
        ours, theirs = epigraph.read(pandas_of(frame)), epigraph.read(write_rows(Path("x"), frame))
        assert all(ours.facts[key] == theirs.facts[key] for key in ("kind", "type", "gaps", "bases", "labels")), frame
        assert_frame_equal(epigraph.extract(ours), epigraph.extract(theirs))
        assert_frame_equal(ours.to_polars()[:, :3], epigraph.read(ours.to_pandas()).to_polars()[:, :3])


def test_the_order_of_columns_does_not_decide_what_gaps_mean():
    coverage = A.with_columns(end=pl.col("start") + 50, value=pl.col("start") % 7 + 1)
    assert [epigraph.read(frame).facts["gaps"] for frame in (coverage, coverage[:, ::-1])] == ["zero", "zero"]


def test_a_parquet_file_that_lacks_its_middle_is_refused():
    pl.DataFrame({"chrom": "chr1", "start": range(5000), "end": range(1, 5001)}).write_parquet(
        path := Path("a.parquet")
    )
    whole = path.read_bytes()
    footer = 8 + int.from_bytes(whole[-8:-4], "little")
    path.write_bytes(whole[:20] + whole[-footer:])
    with pytest.raises(epigraph.InputError, match="not a readable Parquet file"):
        epigraph.read(path)


def test_a_cut_off_parquet_file_is_refused():
    A.write_parquet(path := Path("a.parquet"))
    assert_frame_equal(epigraph.extract(path), A)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(epigraph.InputError, match="not a readable Parquet file"):
        epigraph.read(path)


def test_the_genes_of_pyranges_are_zero_based():
    columns = ["Chromosome", "Source", "Feature", "Start", "End", "Score", "Strand", "Frame", "gene_id"]
    genes = pd.DataFrame([["1", "havana", "gene", 100, 200, ".", "+", ".", "g1"]], columns=columns)
    assert epigraph.read(genes).to_polars().select("start", "end", "strand").row(0) == (100, 200, "+")


def test_missing_values_stay_missing():
    for values in (pd.array([1, None, 3], "Int64"), [1.0, np.nan, 3.0], [1, None, 3], ["1", None, "3"]):
        frame = pd.DataFrame({"chrom": 1, "start": [0, 10, 20], "end": [10, 20, 30], "value": values})
        assert epigraph.extract(frame, bin_size=30).rows() == [("1", 0, 30, 2.0)]


def test_extract_and_compute_give_what_their_commands_print(cli):
    def printed(*words):
        return pl.read_csv(cli(*words).encode(), separator="\t", has_header=False, new_columns=A.columns)

    assert_frame_equal(epigraph.extract(A, bin_size="1kb"), printed("extract", "a.bedGraph", "--bin-size", 1000))
    assert epigraph.extract(A, regions=A[1:2, :3])["value"].to_list() == [A["value"][1]]
    words = "compute", "--formula", "a - b", "--tracks", "a.bedGraph", "b.bedGraph"
    assert_frame_equal(epigraph.compute("a - b", {"a": A, "b": pandas_of(B)}), printed(*words))


def test_a_track_keeps_its_options_and_genome_and_is_read_once():
    track = epigraph.read("a.bedGraph", genome="hg19", gaps="zero")
    Path("a.bedGraph").unlink()
    provenance = epigraph.correlate({"first": track, "b": B}, **QUICK).report["provenance"]
    assert provenance["genome"] == "hg19"
    assert [(row["name"], row["gaps"]) for row in provenance["inputs"]] == [("first", "zero"), ("b", "missing")]


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["--tracks", "a.bedGraph", "c.bw"], {"tracks": ["a.bedGraph", "c.bw"]}),
        (["--tracks", "a.bedGraph", "b.bedGraph", "--seed=-1"], {"tracks": ["a.bedGraph", "b.bedGraph"], "seed": -1}),
        (["--samples", "none.csv"], {"samples": "none.csv"}),
    ],
)
def test_errors_have_the_commands_message(cli, words, values):
    with pytest.raises(epigraph.InputError) as error:
        epigraph.correlate(**values)
    assert cli("correlate", *words, "--out", "out", fails=True) == f"epigraph: {error.value}\n"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: epigraph.correlate([A, B], binsize=5), "binsize: there is no such option"),
        (lambda: epigraph.correlate(A, B), "Put several tracks in a list"),
        (lambda: epigraph.correlate([A, 3]), "tracks: give a path or a data frame, and not int"),
        (lambda: epigraph.correlate([A, B], samples="s.csv"), "either --tracks or --samples"),
        (lambda: epigraph.suggest([A, B]), "signal takes one input, and not 2"),
        (lambda: epigraph.run("correlat"), "no analysis 'correlat'"),
        (lambda: epigraph.read(A.rename({"chrom": "x"})), "Name those of its places"),
        (lambda: epigraph.read(A.head(0)), "has 0 rows"),
        (lambda: epigraph.read(A.with_columns(more=[1, 2])), "neither numbers nor text in more"),
        (lambda: epigraph.read(A.with_columns(pl.col("start").replace(200, None))), "line 3: '' is not a position"),
        (lambda: epigraph.read(A.with_columns(pl.col("start") + 0.5)), "line 1: '0.5' is not a position"),
        (lambda: epigraph.read(A.with_columns(chrom=pl.lit(None, pl.String))), "the chromosome is empty"),
        (lambda: epigraph.open_result("a.bedGraph"), "neither a folder nor a whole zip"),
        (lambda: epigraph.open_result("."), "has no report.json"),
        (lambda: epigraph.connect("lab.example.org", "token"), "begins with https://"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(epigraph.InputError, match=message):
        call()


def test_each_function_has_the_signature_and_help_of_its_parameters():
    for name, kind in all_kinds().items():
        function = getattr(epigraph, name)
        parameters = inspect.signature(function).parameters
        assert name in epigraph.__all__ and parameters.keys() >= kind.params.model_fields.keys()
        assert all(f"\n    {parameter}: " in function.__doc__ for parameter in parameters)
    assert inspect.signature(epigraph.compare).parameters["fdr"].default == 0.05


def test_a_saved_result_of_frames_opens_and_repeats_anywhere(cli):
    stages = []
    result = epigraph.correlate({"a": A, "<b>": B}, genome="hg19", progress=lambda *told: stages.append(told), **QUICK)
    assert stages[0] == (0, "Reading input 1 of 2") and stages[-1][0] == 1
    assert "<b>" not in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
    drawn = result.locus("chr1", 1000, 5000)
    assert drawn == result.locus("chr1:1,001-5,000")
    with pytest.raises(epigraph.InputError, match="nowhere"):
        result.locus("nowhere")
    with pytest.raises(epigraph.InputError, match=r"no table 'pair'. It has pairs"):
        result.tables["pair"]
    result.save("out").rename("moved")
    summary = result.summary
    del result
    gc.collect()
    assert epigraph.open_result("moved").locus("chr1", 1000, 5000) == drawn
    assert epigraph.open_result(shutil.make_archive("whole", "zip", ".", "moved")).locus("chr1", 1000, 5000) == drawn
    assert "checksums match, and the summary has the same numbers" in cli("rerun", "moved")
    assert json.loads(Path("moved_rerun/report.json").read_text())["summary"] == summary


def test_a_changed_input_is_neither_drawn_nor_used(cli):
    cli("correlate", "--tracks", "a.bedGraph::gaps=zero", "b.bedGraph", "--seed=3", "--out", "out")
    Path("elsewhere").mkdir()
    Path("b.bedGraph").rename("elsewhere/b.bedGraph")
    assert "b.bedGraph was not found" in cli("rerun", "out", fails=True)
    write_rows(Path("b.bedGraph"), A)
    assert "b.bedGraph has changed" in cli("rerun", "out", fails=True)
    with pytest.warns(UserWarning, match="Not drawn: b. .*has changed"):
        epigraph.open_result("out").locus("chr1:1-5000")
    assert "would be lost" in cli("rerun", "out", "--inputs", "elsewhere", "--out", "out", fails=True)
    again = epigraph.rerun("out", inputs="elsewhere")
    assert_same(again, epigraph.open_result("out"))
    assert again.report["parameters"] == epigraph.open_result("out").report["parameters"]


def test_a_report_alone_repeats_and_other_numbers_are_pointed_out(cli):
    report = epigraph.correlate(["a.bedGraph", "b.bedGraph"], **QUICK).report
    first = next(iter(report["summary"]))
    Path("old").mkdir()
    Path("old/report.json").write_text(json.dumps(report | {"summary": report["summary"] | {first: "other"}}))
    assert f"but the summary differs in {first}" in cli("rerun", "old")
    with pytest.raises(epigraph.InputError, match="`epigraph rerun` makes it anew"):
        epigraph.open_result("old")

    for row in report["provenance"]["inputs"]:
        row["file"] = "a.bedGraph"
    Path("old/report.json").write_text(json.dumps(report))
    assert "names different files alike" in cli("rerun", "old", fails=True)
    for row in report["provenance"]["inputs"]:  # as in version 0.1
        del row["file"]
    Path("old/report.json").write_text(json.dumps(report))
    assert "same numbers" in cli("rerun", "old")
    write_rows(Path("b.bedGraph"), B[1:])
    assert "b.bedGraph has changed" in cli("rerun", "old", fails=True)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("p.toml", 'tracks = ["a.bedGraph", "b.bedGraph"]\nbin-size = "1kb"\nwindows = "no"\nseed = 1'),
        (
            "p.yaml",
            "tracks: [a.bedGraph, b.bedGraph]\nbin_size: 1kb\nwindows: no\nseed: 1\nregions:\nchromosomes: chr1",
        ),
        ("p.json", '{"tracks": ["a.bedGraph", "b.bedGraph"], "bin_size": 1000, "windows": "no", "seed": 1}'),
    ],
)
def test_parameters_come_from_a_file_and_yield_to_those_given(cli, file, text):
    Path(file).write_text(text)
    cli("correlate", "--params", file, "--seed", 2, "--out", "out")
    for result in (epigraph.open_result("out"), epigraph.run("correlate", file, seed=2)):
        assert result.report["parameters"].items() >= {"bin_size": 1000, "windows": "no", "seed": 2}.items()
    assert "no such option" in cli("suggest", "--params", file, "--out", "other", fails=True)
    Path(file).write_text("[" + text)
    assert "cannot be read" in cli("correlate", "--params", file, "--out", "out", fails=True)


def test_sheets_counts_and_folders_work_as_in_commands(cli):
    rng, names = np.random.default_rng(2), [f"s{number}" for number in range(6)]
    counts = A.drop("value").with_columns(**{name: rng.poisson(60, 400) for name in names})
    sheet = pl.DataFrame({"sample": names, "condition": ["KO"] * 3 + ["WT"] * 3})
    counts.write_csv("counts.csv")
    sheet.write_csv("sheet.csv")
    cli("compare", "--samples", "sheet.csv", "--counts", "counts.csv", "--out", "out")
    from_frames = epigraph.compare(samples=pandas_of(sheet), counts=pandas_of(counts))
    assert_same(from_frames, epigraph.open_result("out"))
    assert_same(epigraph.compare(samples=Path("sheet.csv"), counts="counts.csv"), from_frames)

    files = pl.DataFrame({"sample": ["x", "y"], "file": ["a.bedGraph", "b.bedGraph"]})
    assert epigraph.correlate(samples=files, **QUICK).report["parameters"]["tracks"] == ["x", "y"]
    Path("tracks").mkdir()
    for name in ("a.bedGraph", "b.bedGraph", "sheet.csv"):
        shutil.copy(name, "tracks")
    with pytest.warns(UserWarning, match="passed over: sheet.csv"):
        found = epigraph.characterize(A[:200:4, :3], features="tracks", background=A[2::4, :3])
    assert set(found.tables["features"]["feature"]) >= {"a", "b"}


@pytest.mark.slow
def test_a_results_files_serve_as_inputs_and_are_kept_with_what_uses_them(tmp_path):
    values = write_demo(all_kinds()["segment"], tmp_path)[1]
    files = epigraph.segment(**values).files
    gc.collect()
    bed = next(path for name, path in files.items() if name.endswith(".bed"))
    epigraph.segment(values["signal"], trained=files["model.json"], include=bed, genome=values["genome"]).save("out")
    assert {"input.model.json", f"input.{bed.name}"} <= {path.name for path in Path("out").iterdir()}
    assert_same(epigraph.rerun("out"), epigraph.open_result("out"))
    Path("out/input.model.json").write_text("{}")
    with pytest.raises(epigraph.InputError, match=r"model\.json has changed"):
        epigraph.rerun("out")


@pytest.mark.parametrize(
    "numbered",
    [
        lambda frame: frame.with_row_index(),
        lambda frame: pandas_of(frame).reset_index(),
        lambda frame: pandas_of(frame).rename_axis("peak"),
        lambda frame: pandas_of(frame).rename_axis("anything"),
        lambda frame: pd.concat({"rep1": pandas_of(frame)}),
    ],
)
def test_row_numbers_are_no_signal(numbered):
    assert "regions" in repr(epigraph.read(numbered(A.drop("value").gather_every(3)), name="peaks"))


def test_a_track_stays_as_it_was_read_on_any_genome(here):
    track = epigraph.read(here[0])
    write_rows(here[0], B)
    with_genome, without = (epigraph.correlate([track, B], **QUICK, genome=name) for name in ("hg38", None))
    assert with_genome.summary["r"] == without.summary["r"] < 0.999


def test_a_rerun_notices_other_chromosome_lengths(here):
    sizes = write_rows(Path("my.sizes"), [(chrom, 10**8) for chrom in A["chrom"].unique()])
    epigraph.correlate(list(here), genome=sizes, **QUICK).save("result")
    write_rows(sizes, [(chrom, 2 * 10**8) for chrom in A["chrom"].unique()])
    with pytest.raises(epigraph.InputError, match=r"my\.sizes has changed since"):
        epigraph.rerun("result")


def test_a_notebook_shows_tables_as_the_pages_do_and_no_caption_without_its_figure():
    sites = pl.DataFrame({"chrom": "chr1", "start": np.arange(12) * 500 + 1_000}).with_columns(end=pl.col("start") + 50)
    result = epigraph.profile({"a": A}, regions=[sites], flank=200, genome="hg19")
    html = result._repr_html_()
    assert "<th>position</th>" in html and "01-" in html and "the first 10 of 12 rows" in html
    assert not [word for word in ("Heatmaps", "Click", "UCSC") if word in html]
