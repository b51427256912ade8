"""Installing references from a mirror, and what goes wrong on the way."""

import gzip
import hashlib
import json
import shlex
import shutil

import numpy as np
import polars as pl
import pytest

from attributes.genome import built_in
from attributes.references import download
from attributes.references.shelf import Shelf
from epigraph_web.cli import main
from tests.support.mirror import TABLES, gene, packed, real_mirror, served, write_mirror
from tests.support.running import write_rows
from tests.support.services import free_port

GENES, BLACKLIST = "ncbiRefSeqSelect.txt.gz", "hg19-blacklist.v2.bed.gz"
ALL = {"@genes", "@tss", "@islands", "@gaps", "@blacklist"}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("EPIGRAPH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv(download.MIRROR, str(tmp_path / "mirror"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return write_mirror(tmp_path / "mirror")


def installed(mirror):
    return Shelf(mirror.parent / "data").installed(built_in("hg19"))


def test_a_download_records_its_source_date_and_checksum(cli, mirror, monkeypatch):
    with served(mirror) as (address, asked):
        monkeypatch.setenv(download.MIRROR, address.replace("//", "//lab:secret@"))
        assert "Installed the genes as @genes: 3 rows" in cli("reference", "GRCh37")
    assert asked == [f"/hg19/{name}" for name in TABLES]
    listed = pl.read_csv(cli("reference").encode(), separator="\t", try_parse_dates=True)
    assert set(listed["input"]) == ALL and listed["date"].dtype == pl.Date
    digest = hashlib.sha256((mirror / "hg19" / GENES).read_bytes()).hexdigest()
    assert listed.select("sha256", "source").row(0) == (digest, f"{address}/hg19/{GENES}")
    assert cli("extract", "@tss", "--genome", "hg19").splitlines()[:2] == [
        "chr1\t10000\t10001\t1",
        "chr1\t31999\t32000\t1",
    ]
    assert cli("extract", "@gaps", "--genome", "hg19").splitlines()[1] == "chr1\t177417\t227417\t1"


def test_what_is_absent_is_reported_and_the_rest_installed(cli, mirror):
    (mirror / "hg19" / GENES).rename(mirror / "hg19" / "refGene.txt.gz")
    (mirror / "hg19" / BLACKLIST).unlink()
    assert f"Not installed: the blacklist. The mirror has no hg19/{BLACKLIST}" in cli("reference", "hg19")
    assert set(installed(mirror)) == ALL - {"@blacklist"}
    assert "Nothing could be installed for mm10" in cli("reference", "mm10", fails=True)


def answer(status, body=b"", **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            handler.send_header(name.replace("_", "-"), str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return send


WHOLE = packed(TABLES[GENES])
FAULTS = {
    "cut off": (GENES, answer(200, WHOLE[:60], Content_Length=len(WHOLE))),
    "cut off|damaged": (GENES, answer(200, WHOLE[:-20])),
    "not a gzip file": (GENES, answer(200, b"<html>Sign in to the proxy</html>")),
    "status 302": (GENES, answer(302, Location="/hg19/gap.txt.gz")),
    "status 500": (GENES, answer(500)),
    "holds no genes": (GENES, answer(200, packed(TABLES[BLACKLIST]))),
    "another assembly": (GENES, answer(200, packed([gene("A", "+", (0, 0), (82_000_000, 82_000_900), chrom="chr17")]))),
    "holds genes": (BLACKLIST, answer(200, WHOLE)),
    "holds CpG islands": (BLACKLIST, answer(200, packed(TABLES["cpgIslandExt.txt.gz"]))),
    "too much": (BLACKLIST, answer(200, packed([(f"chr{n}", 0, 135_000_000) for n in range(1, 11)]))),
    "not the right file": (BLACKLIST, answer(200, bytes(9_000))),
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_cut_off_or_wrong_file_leaves_the_earlier_version(complaint, cli, mirror, monkeypatch):
    cli("reference", "hg19")
    before, (name, send) = installed(mirror), FAULTS[complaint]
    monkeypatch.setattr(download, "MOST_BYTES", 8_000)
    with served(mirror, {name: send}) as (address, asked):
        monkeypatch.setenv(download.MIRROR, address)
        (problem,) = [line for line in cli("reference", "hg19").splitlines() if line.startswith("Not installed")]
    assert any(words in problem for words in complaint.split("|")), problem
    assert installed(mirror) == before and len(asked) == len(TABLES)
    assert not list(mirror.parent.glob("data/references/hg19/.*"))


def test_a_file_that_is_served_as_an_encoding_keeps_its_checksum(cli, mirror, monkeypatch):
    with served(mirror, {GENES: answer(200, WHOLE, Content_Encoding="gzip")}) as (address, _):
        monkeypatch.setenv(download.MIRROR, address)
        cli("reference", "hg19")
    assert installed(mirror)["@genes"] == "@genes:" + hashlib.sha256(WHOLE).hexdigest()[:12]


def test_without_a_network_it_says_what_to_fetch_and_where_to_put_it(mirror, monkeypatch, capfd):
    monkeypatch.setenv(download.MIRROR, f"http://127.0.0.1:{free_port()}")
    assert main(["reference", "hg19"]) == 2
    printed = capfd.readouterr().out
    assert [line.rpartition("/")[2] for line in printed.splitlines() if line.startswith("  https://")] == list(TABLES)
    assert "mirror/hg19/" in printed and "EPIGRAPH_REFERENCE_MIRROR=mirror epigraph reference hg19" in printed


@pytest.fixture
def tracks(tmp_path):
    """Only the first has a peak at FORWARD1's start."""
    noise = np.random.default_rng(0).poisson(5, (2, 6_000)).tolist()
    return [
        write_rows(
            tmp_path / f"{name}.bedGraph",
            [("chr1", i * 100, i * 100 + 100, reads + peak * (70 <= i < 130)) for i, reads in enumerate(counts)],
        )
        for name, counts, peak in zip("ab", noise, (60, 0), strict=True)
    ]


def report(folder):
    return json.loads((folder / "report.json").read_text())


def test_a_run_uses_what_is_installed_and_its_command_outlives_an_update(cli, mirror, tracks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = ("correlate", "--tracks", *tracks, "--genome", "hg19", "--out")
    assert "@blacklist is not installed for hg19" in cli(*run, "none", "--exclude", "@blacklist", fails=True)
    assert "epigraph reference hg19" in cli(*run, "before") and not (tmp_path / "data").exists()
    cli("reference", "hg19")
    printed = cli(*run, "plain")
    assert "differences.tsv: FORWARD1" in printed and "--exclude @blacklist" in printed
    assert report(tmp_path / "plain")["summary"] == report(tmp_path / "before")["summary"]
    assert "--exclude" not in cli(*run, "first", "--exclude", "@blacklist")
    first = report(tmp_path / "first")
    assert {row["role"]: len(row["sha256"]) for row in first["provenance"]["inputs"]} == dict.fromkeys(
        ("tracks", "exclude", "annotation", "islands"), 64
    )
    assert f"from {GENES}, downloaded from a mirror on" in first["methods"] and str(mirror) not in json.dumps(first)
    row = pl.read_csv("first/differences.tsv", separator="\t").row(0, named=True)
    assert (row["gene"], row["tss_distance"], row["context"], row["island"]) == ("FORWARD1", 0, "promoter", "island")
    assert (tmp_path / "first/differences.genes.txt").read_text() == "FORWARD1\n"

    (mirror / "hg19" / GENES).write_bytes(packed([gene("RENAMED", "+", (0, 0), (10_000, 18_000))]))
    (mirror / "hg19" / BLACKLIST).write_bytes(packed([("chr1", 0, 50_000, "High Signal Region")]))
    cli("reference", "hg19")
    assert "RENAMED" in cli(*run, "newer")
    command = shlex.split(first["provenance"]["command"])[1:]
    cli(*command)
    for table in (tmp_path / "first").glob("*.tsv"):
        assert table.read_bytes() == (tmp_path / "result" / table.name).read_bytes()
    assert "FORWARD1" not in cli(*run, "without", "--annotation", "@none")
    assert "--annotation @none" in report(tmp_path / "without")["provenance"]["command"]
    cli("reference", "hg19", "--data", "elsewhere")
    assert "another version of the hg19 blacklist" in cli(*command, "--data", "elsewhere", fails=True)


@pytest.mark.slow
def test_own_genes_belong_to_a_sizes_file_by_its_content(cli, mirror, tracks, tmp_path):
    gtf = [("1", "lab", "exon", 10_001, 11_000, ".", "-", ".", 'gene_id "g"; transcript_id "t"; gene_name "mine";')]
    sizes = write_rows(tmp_path / "fish.sizes", [("chr1", 600_000)])
    assert "Register its files" in cli("reference", sizes, fails=True)
    cli("reference", sizes, "--genes", write_rows(tmp_path / "fish.gtf", gtf))
    run = ("correlate", "--tracks", *tracks, "--out", tmp_path / "out", "--genome")
    assert "differences.tsv: mine" in cli(*run, shutil.copy(sizes, tmp_path / "same.txt"))
    assert "mine" not in cli(*run, write_rows(sizes, [("chr1", 650_000)]))
    assert "needs a genome" in cli(*run[:-1], "--include", "@genes", fails=True)


def test_real_references_name_lsp1_with_no_further_option(cli, data, mirror, tmp_path, monkeypatch):
    monkeypatch.setenv(download.MIRROR, str(real := real_mirror(tmp_path / "real", data)))
    cli("reference", "hg19")
    tracks = sorted(data.glob("roadmap-marks-hg19-pilot/*_H3K4me3.bedGraph.gz"))
    printed = cli("correlate", "--tracks", *tracks, "--genome", "hg19", "--out", tmp_path / "out")
    assert "differences.tsv: LSP1," in printed
    assert pl.read_csv(tmp_path / "out/differences.tsv", separator="\t")["gene"][0] == "LSP1"

    for name in (GENES, BLACKLIST):
        theirs = name.replace("hg19", "hg38").replace(GENES, "hg38.protein-coding-genes.bed.gz")
        shutil.copyfile(data / "genes-and-blacklists" / theirs, real / "hg19" / name)
    (real / "hg19/gap.txt.gz").write_bytes(gzip.compress(b"chr1\t0\t10000\n"))
    printed = cli("reference", "hg19")
    assert "Is this another assembly?" in printed and "is the blacklist of hg38" in printed
