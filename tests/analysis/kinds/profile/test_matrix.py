"""The matrix equals a base-by-base loop and deepTools, and the sites that need a rule get one."""

import gzip
import json
import re
import subprocess

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.engine.work import Work
from analysis.methods.profiles import Bins, matrix_of
from analysis.pages.render import page_of
from attributes import memory
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.export import write_bigwig
from attributes.genome import Genome
from attributes.layout import Layout
from tests.reference import profiles as reference
from tests.reference.bases import per_base
from tests.support import needs, strategies
from tests.support.profiles import PLACES, SIZE, bumps, matrices, signal, sites, table
from tests.support.running import analyse, pages_of, write_rows

ANCHORS = ["start", "end", "center", "summit", "scale"]


def random_sites(rng, sizes, count, longest, shortest=1):
    rows = []
    for number in range(count):
        chrom, length = str(rng.choice(list(sizes))), int(rng.integers(shortest, longest))
        start = int(rng.integers(sizes[chrom] - length + 1))
        rows.append(
            (
                chrom,
                start,
                start + length,
                f"s{number}",
                str(rng.choice(list("+-."))),
                start + int(rng.integers(length)),
            )
        )
    return pl.DataFrame(rows, ["chrom", "start", "end", "name", "strand", "summit"], orient="row")


@given(strategies.signals(), st.sampled_from(ANCHORS), st.integers(0, 2**32), st.booleans())
def test_the_matrix_equals_a_loop_over_bases(track, anchor, seed, masked):
    rng, attribute = np.random.default_rng(seed), strategies.attribute_of("a", track)
    size, upstream, downstream, body = rng.integers([1, 0, 1, 1], [30, 5, 5, 9]).tolist()
    window = (anchor, upstream * size, downstream * size, size, body * size * (anchor == "scale"))
    places = random_sites(rng, strategies.SIZES, 8, rng.choice([4, 150]))
    bases = {chrom: per_base(rows, strategies.SIZES[chrom], track[1]) for chrom, rows in track[0].items()}
    mask = from_frame("mask", pl.DataFrame({"chrom": "chr1", "start": [90], "end": [133]}), strategies.GENOME)
    if masked:
        bases["chr1"][90:133] = np.nan
    work = Work(0, 1, None, None)
    work.layout = Layout([attribute], exclude=mask if masked else None)
    expected = [reference.row(bases[chrom], *site, *window) for chrom, *site in places.drop("name").iter_rows()]
    np.testing.assert_allclose(matrix_of(attribute, places, Bins(*window), work), expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("anchor", ["summit", "scale"])
def test_a_run_on_files_of_every_kind_equals_the_loop(anchor, tmp_path):
    rng, sizes = np.random.default_rng(1), strategies.SIZES
    letters = {chrom: "".join(rng.choice(list("ACGTN"), size, p=[0.24] * 4 + [0.04])) for chrom, size in sizes.items()}
    (dna := tmp_path / "dna.fa").write_text("".join(f">{chrom}\n{text}\n" for chrom, text in letters.items()))
    cpgs = [(chrom, at, at + 1, int(rng.integers(11)) * 10.0) for chrom in sizes for at in range(3, 170, 9)]
    peaks, places = random_sites(rng, sizes, 8, 30)[:, :3].rows(), random_sites(rng, sizes, 30, 60)
    narrow = [(*site[:4], 0, site[4], 5, 1, 1, site[5] - site[1]) for site in places.rows()]
    tracks = [
        f"{write_rows(tmp_path / 'cpgs.bedGraph', cpgs)}::type=methylation",
        write_rows(tmp_path / "peaks.bed", peaks),
        dna,
    ]
    options = {
        "regions": [write_rows(tmp_path / "sites.narrowPeak", narrow)],
        "genome": write_rows(tmp_path / "g.sizes", sizes.items()),
    }
    result = analyse(
        tmp_path, "profile", tracks=tracks, **options, anchor=anchor, upstream=15, downstream=10, bin_size=5
    )
    ordered = table(result, "sites").select("name").join(places, "name", maintain_order="left")
    assert ordered.height == 30

    def bases(name, chrom):
        if name == "dna":
            return [np.nan if letter == "N" else float(letter in "GC") for letter in letters[chrom]]
        rows = [(*row[1:], 1.0)[:3] for row in (cpgs if name == "cpgs" else peaks) if row[0] == chrom]
        return per_base(rows, sizes[chrom], "missing" if name == "cpgs" else "zero")

    window = (anchor, 15, 10, 5, 25 * (anchor == "scale"))
    for name, matrix in matrices(result).items():
        values = {chrom: bases(name, chrom) for chrom in sizes}
        expected = np.array([reference.row(values[chrom], *site, *window) for _, chrom, *site in ordered.iter_rows()])
        np.testing.assert_allclose(matrix, expected, rtol=1e-6)
        curve = table(result, "profile", track=name, group="sites")
        assert curve["position"].to_list() == list(range(-15, 10 + window[-1], 5))
        assert curve["n"].to_list() == np.isfinite(expected).sum(0).tolist()
        np.testing.assert_allclose(curve["mean"], np.nanmean(expected, 0), rtol=1e-6)
    assert list(matrices(result)) == ["cpgs", "peaks", "dna"] and np.isnan(matrices(result)["cpgs"]).mean() > 0.4


def test_a_pattern_is_counted_on_the_site_s_strand(tmp_path):
    (dna := tmp_path / "dna.fa").write_text(">chr1\n" + "C" * 12 + "TATAAG" + "C" * 44 + "CTTATA" + "C" * 12 + "\n")
    genes = write_rows(tmp_path / "genes.bed", [("chr1", 20, 30, "a", 0, "+"), ("chr1", 50, 60, "b", 0, "-")])
    result = analyse(
        tmp_path, "profile", tracks=[f"{dna}::measure=pattern:tatawr"], regions=[genes], flank=20, bin_size=10
    )
    np.testing.assert_allclose(matrices(result)["dna"], [[0, 0.2, 0, 0]] * 2)


@pytest.mark.parametrize("with_genome", [True, False])
def test_odd_sites_are_handled_and_counted(with_genome, tmp_path):
    rows = [("chr1", at, at + 10, 1 + at) for at in range(0, 5000, 10)] + [("chr1", 9990, 10_000, 7)]
    odd = [
        ("chr1", 2000, 2400, "plain", 0, "+"),
        ("chr1", 3000, 3400, "unstranded", 0, "."),
        ("chr1", 30, 430, "at_the_start", 0, "-"),
        ("chr1", 4000, 4003, "short", 0, "+"),
        ("chr1", 7000, 7400, "in_a_gap", 0, "+"),
        ("chr2", 100, 500, "no_track", 0, "+"),
        ("chrUn", 100, 500, "unknown", 0, "+"),
    ]
    files = {"tracks": [write_rows(tmp_path / "a.bedGraph", rows)], "regions": [write_rows(tmp_path / "odd.bed", odd)]}
    if with_genome:
        files["genome"] = write_rows(tmp_path / "g.sizes", [("chr1", 10_000), ("chr2", 1000)])
    result = analyse(tmp_path, "profile", **files, anchor="scale", flank=95, bin_size=10, scaled_length=100)
    counts = {"without_strand": 1, "off_the_end": 1, "shorter_than_bins": 1, "unknown_chromosome": 2, "without_data": 1}
    assert result.summary["counts"] == counts | {"without_cluster": 0} and result.summary["upstream"] == 100
    assert sum(bool(re.search(r": (1 of 5|2) sites\.$", note)) for note in result.report["notes"]) == 5
    assert "the flanks are 100 bases" in " ".join(result.report["notes"])
    by_name = dict(zip(table(result, "sites")["name"], matrices(result)["a"], strict=True))
    assert list(by_name) == ["short", "unstranded", "plain", "at_the_start", "in_a_gap"]
    assert np.isnan(by_name["at_the_start"]).tolist() == [False] * 23 + [True] * 7
    assert (by_name["short"][10:20] == 4001).all() and np.isnan(by_name["in_a_gap"]).all()
    assert "Around 4 sites with data" in result.report["headline"] and "too few places" in result.report["headline"]
    assert any("locus=" in address for address in pages_of(result, 1))


def test_a_whole_gtf_file_gives_its_genes(tmp_path):
    rows = [
        ("chr1", "x", kind, start + 1, end, ".", "-", ".", 'gene_id "g"; transcript_id "t"; gene_name "G1";')
        for kind, start, end in (
            ("gene", 5000, 9000),
            ("transcript", 5000, 9000),
            ("exon", 5000, 5500),
            ("exon", 8000, 9000),
        )
    ]
    path = write_rows(tmp_path / "genes.gtf", rows)
    for option, anchors in (("", [9000]), ("::feature=exon", [5500, 9000])):
        result = analyse(tmp_path, "profile", tracks=[signal("a", 2)], regions=[f"{path}{option}"])
        assert table(result, "sites").select("name", "anchor").rows() == [("G1", anchor) for anchor in anchors]


def test_a_group_or_track_without_data_is_drawn_as_empty(tmp_path):
    values = np.random.default_rng(0).poisson(2 + bumps(9)) * np.where(np.arange(20_000) < 10_000, 1, np.nan)
    tracks = [signal("half", values), signal("edge", np.where(np.arange(20_000) < 9, 2, np.nan))]
    regions = [sites("seen", PLACES[:30]), sites("unseen", PLACES[60:])]
    result = analyse(tmp_path, "profile", tracks=tracks, regions=regions, clusters=2, deeptools=True)
    assert table(result, "sites")["cluster"].null_count() == result.summary["counts"]["without_data"] == 39
    assert "no data around any site in edge" in " ".join(result.report["notes"])
    assert len(read_deeptools(result.file("deeptools_matrix.gz"))[1]) == 30
    assert "No track has data around these sites" in str(page_of(result, {"part": "1"}))
    assert 'class="plot"' in pages_of(result, 1)["?"]


def test_defaults_follow_the_sites(tmp_path):
    def chosen(regions, **options):
        summary = analyse(tmp_path, "profile", tracks=[signal("a", 2)], regions=[regions], **options).summary
        return summary["anchor"], summary["upstream"], summary["bin_size"]

    assert chosen(sites()) == ("start", 3000, 50)
    assert chosen(sites(peak=pl.lit("20")), flank="1kb") == ("summit", 1000, 20)
    assert chosen(sites(places=PLACES[::9], length=40_000, strand=pl.lit("."))) == ("center", 50_000, 1000)


def test_sets_that_want_other_anchors_are_not_put_to_a_vote(tmp_path):
    def chosen(gene_length, peak_length):
        genes, peaks = sites("genes", PLACES[:5], gene_length), sites("peaks", length=peak_length, strand=pl.lit("."))
        return analyse(tmp_path, "profile", tracks=[signal("a", 2)], regions=[genes, peaks]).summary["anchor"]

    assert (chosen(1, 500), chosen(5000, 1)) == ("center", "start")
    with pytest.raises(InputError, match=r"genes have strands .* but those of peaks at their centres"):
        chosen(5000, 500)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"anchor": "summit"}, "sites gives no summit for chr1:10,001-10,200"),
        ({"flank": 0}, "nothing to draw"),
        ({"flank": "1Mb", "bin_size": 1}, "2,000,000 bins, and the limit is 10,000. Choose a bin size of 200 or more"),
        ({"sort_by": "b"}, "no track or column 'b'. Choose from a, length, position, name"),
        ({"split_by": "name"}, "99 different values"),
        ({"split_by": "absent"}, "no column 'absent'"),
        ({"clusters": 2}, "only 1 different pattern"),
        ({"clusters": 2, "cluster_by": ["b"]}, "no track 'b'"),
        ({"factors": ["a=0"]}, "a number above 0"),
        ({"factors": ["b=2"]}, r"none is for a track of coverage here \(a\)"),
        ({"scaled_length": 100}, "for the anchor scale"),
        ({"versus_control": "divide"}, "names its control"),
        ({"average_by": ["condition"]}, "no track has the field 'condition'"),
        ({"regions": [sites(chrom=pl.lit("chr2"))]}, "It has chr2, and a has chr1"),
        ({"exclude": sites("all", PLACES[:1] * 0, SIZE)}, "No track has data"),
        ({"tracks": [signal("a", 1e39)]}, "beyond 1e38"),
    ],
)
def test_bad_input_names_its_cause(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        analyse(tmp_path, "profile", **{"tracks": [signal("a", 2)], "regions": [sites()]} | options)


def test_a_matrix_too_large_is_refused_with_a_bin_size_that_fits(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "job_limit", 10**6)
    inputs = {"tracks": [signal("a", 2)], "regions": [sites()]}
    with pytest.raises(InputError, match=r"99 sites in 6,000 bins .* of memory") as refusal:
        analyse(tmp_path, "profile", **inputs, bin_size=1)
    size = re.search(r"bin size of (\d+)", str(refusal.value))[1]
    assert analyse(tmp_path, "profile", **inputs, bin_size=size).summary["bins"] == 1200


def test_threads_and_waiting_on_disk_change_no_byte(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    tracks = [signal(name, rng.poisson(2 + bumps(rng.exponential(9, 99)))) for name in ("a", "../b")]
    inputs = {"tracks": tracks, "regions": [sites()], "clusters": 3, "deeptools": True}
    first = analyse(tmp_path, "profile", **inputs)
    monkeypatch.setattr("analysis.kinds.profile.matrices.HELD_BYTES", 0)
    monkeypatch.setattr("analysis.kinds.profile.matrices.PART_CELLS", 1000)
    second = analyse(tmp_path, "profile", **inputs, threads=1)
    assert first.file("matrix.npz").read_bytes() == second.file("matrix.npz").read_bytes()
    assert len({gzip.decompress(one.file("deeptools_matrix.gz").read_bytes()) for one in (first, second)}) == 1
    assert table(first, "profile").equals(table(second, "profile")) and list(matrices(first)) == ["a", ".._b"]


def read_deeptools(path):
    header, *lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    cells = [line.split("\t") for line in lines]
    return json.loads(header[1:]), {row[3]: (row[:3], row[5], np.array(row[6:], float)) for row in cells}


@pytest.mark.slow
@pytest.mark.parametrize("anchor", ["start", "end", "center", "scale"])
def test_deeptools_computes_the_same_and_draws_our_export(anchor, tmp_path):
    rng, sizes = np.random.default_rng(2), {"chr1": 30_000, "chr2": 9_000}
    genome, tracks = Genome("g", sizes), [tmp_path / "a.bw", tmp_path / "b.bw"]
    for path in tracks:
        rows = [(chrom, *row) for chrom, size in sizes.items() for row in strategies.random_rows(rng, size, -3, 0, 0)]
        write_bigwig(
            from_frame("a", pl.DataFrame(rows, ["chrom", "start", "end", "value"], orient="row"), genome), path
        )
    places = random_sites(rng, sizes, 300, 2000, shortest=20).select(
        "chrom", "start", "end", "name", score=0, strand="strand"
    )
    regions = [write_rows(tmp_path / "first.bed", places[:200]), write_rows(tmp_path / "second.bed", places[200:])]
    options = {"anchor": anchor, "upstream": 400, "downstream": 200, "bin_size": 20, "deeptools": True}
    point = {"start": "TSS", "end": "TES", "center": "center"}.get(anchor)
    mode = ["reference-point", "--referencePoint", point] if point else ["scale-regions", "-m", "600"]
    window = ["-b", "400", "-a", "200", "--binSize", "20"]
    subprocess.run(
        [needs.peer("computeMatrix"), *mode, "-S", *tracks, "-R", *regions, *window, "-o", tmp_path / "theirs.gz"],
        check=True,
    )
    result = analyse(tmp_path, "profile", tracks=tracks, regions=regions, **options)
    export = result.file("deeptools_matrix.gz")
    (our_header, ours), (their_header, theirs) = read_deeptools(export), read_deeptools(tmp_path / "theirs.gz")
    assert our_header.items() <= their_header.items() and ours.keys() == theirs.keys()
    # deepTools blanks a region with fewer bases than bins.
    blank = {
        name for name, start, end in places.select("name", "start", "end").rows() if not point and end - start < 30
    }
    for name, row in zip(table(result, "sites")["name"], np.hstack(list(matrices(result).values())), strict=True):
        assert ours[name][:2] == theirs[name][:2]
        np.testing.assert_array_equal(ours[name][2].astype(np.float32), row)
        if name not in blank:
            np.testing.assert_allclose(row, theirs[name][2], rtol=1e-5, atol=1e-5)
    for program in {"start": ["plotHeatmap"], "scale": ["plotHeatmap", "plotProfile"]}.get(anchor, []):
        subprocess.run([needs.peer(program), "-m", export, "-o", picture := tmp_path / f"{program}.png"], check=True)
        assert picture.stat().st_size > 20_000
