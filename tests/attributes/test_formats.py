"""Random rows, written in each format by hand or by an outside tool, come back as they were."""

import json
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import psycopg2
import pybigtools
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attributes.formats import bigwig_writer
from attributes.options import ReadOptions
from attributes.read import read
from tests.support.needs import program
from tests.support.running import write_rows

SIGNALS = {
    "bedgraph": ("", "{c}\t{s}\t{e}\t{v}"),
    "bed": ("", "{c}\t{s}\t{e}\ta name\t{v}\t+"),
    "narrowpeak": ("", "{c}\t{s}\t{e}\t.\t0\t.\t{v}\t-1\t3.5\t4"),
    "broadpeak": ("", "{c}\t{s}\t{e}\t.\t0\t.\t{v}\t2.5\t-1"),
    "gappedpeak": ("", "{c}\t{s}\t{e}\tp\t9\t.\t0\t0\t0\t2\t1,1\t0,1\t{v}\t2.5\t1.5"),
    "macs": (
        "# MACS\nchr\tstart\tend\tlength\tabs_summit\tpileup\tfold_enrichment\n",
        "{c}\t{first}\t{e}\t{n}\t{e}\t3\t{v}",
    ),
    "wig": ("track type=wiggle_0\n", "variableStep chrom={c} span={n}\n{first} {v}"),
    "wig ": ("", "fixedStep chrom={c} start={first} step=99 span={n}\n{v}"),
    "table": ("id,chrom,start,end,width,log2FC\n", "x,{c},{first},{e},{n},{v}"),
}
SITES = {
    "bismark": ("", "{c}\t{first}\t{first}\t{v}\t{m}\t{u}"),
    "cytosine": ("", "{c}\t{first}\t+\t{m}\t{u}\tCG\tCGA"),
    "methylkit": (
        "chrBase\tchr\tbase\tstrand\tcoverage\tfreqC\tfreqT\n",
        "{c}.{first}\t{c}\t{first}\tF\t{reads}\t{v}\t0",
    ),
    "bedmethyl": ("", "{c}\t{s}\t{first}\tm\t9\t+\t{s}\t{first}\t0,0,0\t{reads}\t{v}\t{m}\t{u}\t0\t0\t0\t0\t0"),
}
seeds = st.integers(0, 2**32).map(np.random.default_rng)


def random_rows(rng, count=8):
    return [
        (chrom, int(start), int(end), int(rng.integers(1, 4000)) / 8)
        for chrom in ("chr2", "chr10", "chrX")
        for start, end in np.cumsum(rng.integers(4, 10**7, 2 * count)).reshape(-1, 2)
    ]


def only(path, **options):
    (attribute,) = read(path, ReadOptions(**options))
    return attribute


@pytest.mark.parametrize("name", SIGNALS)
@settings(max_examples=8)
@given(rng=seeds)
def test_text_signals(name, tmp_path, rng):
    rows, (header, line) = random_rows(rng), SIGNALS[name]
    lines = [line.format(c=c, s=s, e=e, v=v, first=s + 1, n=e - s) for c, s, e, v in rows]
    (path := tmp_path / "no_hint").write_text(header + "\n".join(rng.permutation(lines)))
    assert (only(path).format, only(path).frame().rows()) == (name.strip(), rows)


@pytest.mark.parametrize("name", SITES)
@settings(max_examples=8)
@given(rng=seeds)
def test_methylation_with_a_minimum_coverage(name, tmp_path, rng):
    header, line = SITES[name]
    sites = [
        (c, s, reads := int(rng.choice([2, 4, 8, 16])), int(rng.integers(reads + 1))) for c, s, *_ in random_rows(rng)
    ]
    lines = [
        line.format(c=c, s=s, first=s + 1, v=100 * m / reads, m=m, u=reads - m, reads=reads) for c, s, reads, m in sites
    ]
    (path := tmp_path / "no_hint").write_text(header + "\n".join(lines))
    attribute = only(path, min_coverage=4)
    assert (attribute.format, attribute.gaps) == (name, "missing")
    assert attribute.frame().drop_nans().rows() == [
        (c, s, s + 1, 100 * m / reads) for c, s, reads, m in sites if reads >= 4
    ]


@settings(max_examples=8)
@given(rng=seeds, count=st.sampled_from([1, 8]))
def test_bigwig_bigbed_and_the_store(tmp_path, cli, rng, count):
    rows = random_rows(rng, count)
    sizes = dict.fromkeys(("chr10", "chr2", "chrX"), 2**31 + 5)
    pybigtools.open(str(tmp_path / "a.bw"), "w").write(sizes, sorted(rows))
    pybigtools.open(str(tmp_path / "a.bb"), "w").write(sizes, [(*row[:3], f"name\t{row[3]}") for row in sorted(rows)])
    cli("import", tmp_path / "a.bw", "--out", tmp_path / "stored")
    cli("extract", tmp_path / "stored", "--out", tmp_path / "b.bw")
    cli("extract", tmp_path / "b.bw", "--out", tmp_path / "c.bedGraph.gz")
    for name in ("a.bw", "a.bb", "stored", "b.bw", "c.bedGraph.gz"):
        assert only(tmp_path / name).frame().rows() == rows
    written = pybigtools.open(str(tmp_path / "b.bw"))
    assert written.chroms() == sizes
    assert [(chrom, *row) for chrom in sizes for row in written.records(chrom)] == sorted(rows)


def test_a_cut_off_bigwig_is_refused(tmp_path, cli):
    pybigtools.open(str(path := tmp_path / "a.bw"), "w").write(
        {"chr1": 10**6}, [("chr1", i, i + 1, i / 7) for i in range(9000)]
    )
    path.write_bytes(path.read_bytes()[:9000])
    assert "cut off" in cli("inspect", path, fails=True)


@settings(max_examples=8)
@given(rng=seeds)
def test_states_and_binary_calls(tmp_path, cli, rng):
    states, calls = rng.integers(1, 13, 40), rng.integers(0, 3, (40, 2))
    (path := tmp_path / "by_line").write_text("cell\tchr1\nMaxState E\n" + "\n".join(map(str, states)))
    expected = "".join(f"chr1\t{i * 200}\t{i * 200 + 200}\t{state}\n" for i, state in enumerate(states))
    assert cli("extract", path, "--bin-size", 200) == expected
    named = "".join(f"{line}_Tx5'\n" for line in expected.splitlines())
    path.write_text(named)
    assert (only(path).kind, cli("extract", path)) == ("states", named)
    path.write_text("cell\tchr1\nA\tB\n" + "\n".join(f"{a}\t{b}" for a, b in calls))
    expected = "".join(f"chr1\t{i * 200}\t{i * 200 + 200}\t{call}\n" for i, call in enumerate(calls[:, 1]) if call < 2)
    assert cli("extract", f"{path}::column=B", "--bin-size", 200) == expected


def test_features_of_annotations(tmp_path):
    (gtf := tmp_path / "a.gtf").write_text(
        "".join(
            f'chr1\tx\t{kind}\t{s}\t{e}\t.\t-\t.\tgene_id "g"; gene_name "ABC";\n'
            for kind, s, e in [("gene", 11, 90), ("exon", 11, 20), ("exon", 71, 90)]
        )
    )
    (bed := tmp_path / "a.bed").write_text("chr1\t10\t90\tABC\t0\t-\t10\t90\t0\t2\t10,20,\t0,60,\n")
    for path in (gtf, bed):
        for feature, places in {"gene": [(10, 90)], "exon": [(10, 20), (70, 90)], "tss": [(89, 90)]}.items():
            assert only(path, feature=feature).regions().select("start", "end", "name").rows() == [
                (*p, "ABC") for p in places
            ]


def test_every_measurement_becomes_an_attribute(tmp_path):
    (path := tmp_path / "a.csv").write_text("chrom,start,end,gene,liver,lung\nchr1,0,10,a,1,2\nchr1,10,20,b,3,5\n")
    found = {a.name: a.track.values.tolist() for a in read(path, ReadOptions(column="*"))}
    assert found == {"liver": [1, 3], "lung": [2, 5]}


def test_gaps_are_zero_only_where_the_file_shows_it(tmp_path):
    path = tmp_path / "a.bedGraph"
    for values, gaps in (
        ([1, 1, 2] * 40, "zero"),
        ([0, 1, 1] * 40, "missing"),
        ([1, 2, 2] * 40, "missing"),
        ([1, 1, 2], "missing"),
    ):
        path.write_text("".join(f"chr1\t{i * 20}\t{i * 20 + 10}\t{value}\n" for i, value in enumerate(values)))
        assert only(path).gaps == gaps


def test_bam_is_read_as_coverage(tmp_path, bedtools, cli):
    reads = [
        f"r{i}\t0\tchr1\t{start}\t60\t{cigar}\t*\t0\t0\t*\t*\n"
        for i, (start, cigar) in enumerate([(11, "10M"), (16, "5M10N5M")])
    ]
    sam = "@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:chr1\tLN:100\n" + "".join(reads)
    subprocess.run([program("samtools"), "view", "-b", "-o", tmp_path / "a.bam", "-"], input=sam.encode(), check=True)
    assert cli("extract", tmp_path / "a.bam") == "chr1\t10\t15\t1\nchr1\t15\t20\t2\nchr1\t30\t35\t1\n"
    assert json.loads(cli("inspect", tmp_path / "a.bam"))["gaps"] == "zero"


def check_database(cli, folder, connection, address):
    with closing(connection):
        cursor = connection.cursor()
        cursor.execute('CREATE TABLE "my peaks" (chrom text, start int, stop int, height real)')
        cursor.execute(
            """INSERT INTO "my peaks" VALUES ('chr1', 0, 10, 1.5), ('chr1', 10, 20, NULL), ('chr2', 5, 9, -2)"""
        )
        connection.commit()
    cli("import", address, "--table", "my peaks", "--out", folder / "table")
    assert cli("extract", folder / "table") == "chr1\t0\t10\t1.5\nchr2\t5\t9\t-2\n"
    cli(
        "import",
        f"{address}::base=1",
        "--query",
        'SELECT * FROM "my peaks" WHERE height < 0',
        "--out",
        folder / "query",
    )
    assert cli("extract", folder / "query") == "chr2\t4\t9\t-2\n"
    assert "refused" in cli("import", address, "--query", 'DROP TABLE "my peaks"', "--out", folder / "none", fails=True)


def test_sqlite_tables_and_queries(tmp_path, cli):
    check_database(cli, tmp_path, sqlite3.connect(tmp_path / "lab.db"), tmp_path / "lab.db")


@pytest.mark.xdist_group("real")
def test_postgresql_tables_and_queries(tmp_path, cli, postgres):
    check_database(cli, tmp_path, psycopg2.connect(postgres.url), postgres.url)


def test_written_bigwigs_have_whole_trees_and_true_zoom_levels(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(bigwig_writer, "NODE_ITEMS", 3)
    monkeypatch.setattr(bigwig_writer, "ROWS_PER_BLOCK", 16)
    rng = np.random.default_rng(0)
    edges = {
        f"scaffold_{number}": np.cumsum(rng.integers(1, 300, 800 if number < 3 else 4)).reshape(-1, 2)
        for number in range(30)
    }
    # Equal bins are written as fixedStep, but not the blocks with a gap, with unequal bins or with the cut last one.
    bins = np.delete(np.column_stack([np.arange(0, 20_000, 50), np.arange(50, 20_050, 50)]), 40, 0)
    bins[100, 1] = bins[101, 0] = bins[101, 0] + 7
    bins[-1, 1] -= 9
    edges["binned"] = bins
    rows = {
        chrom: [(start, end, rng.integers(-99, 99) / 4) for start, end in on_chrom.tolist()]
        for chrom, on_chrom in edges.items()
    }
    path = write_rows(tmp_path / "a.bedGraph", [(chrom, *row) for chrom, on_chrom in rows.items() for row in on_chrom])
    cli("extract", path, "--out", tmp_path / "a.bw")
    assert cli("extract", tmp_path / "a.bw") == cli("extract", path)
    written = pybigtools.open(str(tmp_path / "a.bw"))
    assert len(written.zooms()) > 2
    for chrom, on_chrom in rows.items():
        assert list(written.records(chrom)) == on_chrom
        assert list(written.records(chrom, *on_chrom[-1][:2])) == on_chrom[-1:]
        values = written.values(chrom, 0, on_chrom[-1][1], fillna=None)
        for zoom in written.zooms():
            summaries = list(written.zoom_records(zoom, chrom))
            assert sum(found["bases_covered"] for *_, found in summaries) == np.isfinite(values).sum()
            for start, end, found in summaries:
                expected = [function(values[start:end]) for function in (np.nansum, np.nanmin, np.nanmax)]
                assert [found["sum"], found["min_val"], found["max_val"]] == expected
