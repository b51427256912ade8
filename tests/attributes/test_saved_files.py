"""Files as people really save them give the clean file's rows, or a message that names the cause."""

import gzip
import json
import subprocess

import openpyxl
import pytest

from attributes import limits
from attributes.formats import text
from attributes.formats.cells import is_number
from tests.support.needs import program

CLEAN = "chr1\t1000\t2500\t0.75\nchr1\t3000\t3500\t-1.5\nchr2\t0\t100000\t2\n"
SAME = {
    "unsorted": "chr2\t0\t100000\t2\nchr1\t3000\t3500\t-1.5\nchr1\t1000\t2500\t0.75",
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace("\t", "   "),
    "padded": CLEAN.replace("\t", " \t "),
    "some tabs as spaces": CLEAN.replace("\t-1.5", " -1.5"),
    "comments": f'browser hide all\ntrack type=bedGraph name="a b"\n# made today\n\n{CLEAN}\n\n',
    "header": "Chromosome\tStart\tEnd\tValue\n" + CLEAN,
    "title": "Table S2. Signal in 3 regions\n\nchrom,start,end,value\n" + CLEAN.replace("\t", ",") + ",,,\n",
    "decimal commas": "chrom;start;end;value\n" + CLEAN.replace("\t", ";").replace(".", ","),
    "scientific": CLEAN.replace("100000", "1e+05"),
    "thousands": 'chrom,start,end,value\nchr1,"1,000","2,500",0.75\nchr1,"3,000","3,500",−1.5\nchr2,0,"100,000",2\n',
    "R": '"","seqnames","start","end","width","score"\n"1","chr1",1001,2500,1500,0.75\n'
    '"2","chr1",3001,3500,500,-1.5\n"3","chr2",1,1e+05,1e+05,2\n',
    "loci": "locus\tvalue\nchr1:1,001-2,500\t0.75\nchr1:3001-3500\t-1.5\nchr2:1-100000\t2\n",
    "loci and numbers": "region,value,pval\nchr1:1001-2500,0.75,1\nchr1:3001-3500,-1.5,1\nchr2:1-100000,2,1\n",
    "other order": "value,end,chr,start\n0.75,2500,chr1,1000\n-1.5,3500,chr1,3000\n2,100000,chr2,0\n",
    "missing and empty rows": CLEAN + "chr2\t100000\t100001\tNA\nchr3\t5\t5\t1\n",
}
WRONG = {
    "line 2: the end lies before the start": CLEAN.replace("3500", "2900"),
    "line 3: 'high' is not a number": CLEAN.replace("\t2\n", "\thigh\n"),
    "line 3: the row has too few columns": CLEAN.removesuffix("\t2\n"),
    "line 1: the start is negative": CLEAN.replace("\t1000\t", "\t-5\t"),
    "line 2: '3000.5' is not a position": CLEAN.replace("3000", "3000.5"),
    "spreadsheet has rounded": CLEAN.replace("100000", "1.23E+08"),
    "decimal=comma": "chrom\tstart\tend\tvalue\nchr1\t0\t10\t1,234\n",
    "several columns": "chrom,start,end,a,b\nchr1,0,10,1,2\nchr1,10,20,3,5\n",
    "holds several tracks": f"track name=a\n{CLEAN}track name=b\n{CLEAN}",
    "line 4: 'Total' is a row of totals": CLEAN + "Total\t4000\t106000\t1.25\n",
    "no rows": "# nothing\n",
    "found no chromosome": "Dear colleague,\nhere is the file.\n",
}


@pytest.mark.parametrize("how", SAME)
def test_other_ways_of_saving_give_the_same_rows(how, cli, tmp_path):
    (path := tmp_path / "saved.txt").write_bytes(SAME[how].encode())
    assert cli("extract", path) == CLEAN


@pytest.mark.parametrize("message", WRONG)
def test_a_wrong_file_is_refused_with_its_cause(message, cli, tmp_path):
    (path := tmp_path / "wrong.bedGraph").write_text(WRONG[message])
    complaint = cli("extract", path, "--out", tmp_path / "out.bedGraph", fails=True)
    assert message in complaint and "wrong" in complaint
    assert list(tmp_path.iterdir()) == [path]


def test_a_workbook_gives_the_same_rows(cli, tmp_path):
    book = openpyxl.Workbook()
    rows = [
        [chrom, int(start), int(end), float(value)] for chrom, start, end, value in map(str.split, CLEAN.splitlines())
    ]
    for row in [["My signal"], [], ["Chrom", "Start", "End", "Value"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert cli("extract", tmp_path / "book.xlsx") == CLEAN


def test_block_edges_change_neither_rows_nor_line_numbers(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK", 100)
    lines = [f"chr{index // 90}\t{index * 10}\t{index * 10 + 7}\t{index % 13 - 3}\n" for index in range(300)]
    (path := tmp_path / "long.bedGraph").write_text("".join([*lines[:150], "# a remark\n", *lines[150:]]))
    assert cli("extract", path) == "".join(lines)
    path.write_text("".join([*lines[:250], "chr2\t9\t1\t1\n"]))
    assert "line 251" in cli("extract", path, fails=True)


def test_cut_off_compressed_files_are_refused(cli, tmp_path):
    path = tmp_path / "cut.bedGraph.gz"
    path.write_bytes(gzip.compress(CLEAN.encode())[:-9])
    assert "cut off" in cli("extract", path, fails=True)
    blocks = subprocess.check_output([program("bgzip")], input=CLEAN.encode())
    path.write_bytes(blocks)
    assert cli("extract", path) == CLEAN
    path.write_bytes(blocks[:-28])
    assert "cut off" in cli("extract", path, fails=True)


def test_limits_are_refused(cli, tmp_path, monkeypatch):
    (path := tmp_path / "big.gz").write_bytes(gzip.compress(b"x" * 2**23))
    assert "longer than" in cli("inspect", path, fails=True)
    path.write_bytes(gzip.compress(CLEAN.encode()))
    for limit, message in (("UNPACKED_BYTES", "unpacks to more"), ("SEQUENCES", "sequences"), ("ROWS", "rows")):
        with monkeypatch.context() as patched:
            patched.setattr(limits, limit, 1)
            assert message in cli("inspect", path, fails=True)


def test_a_genome_renames_clips_and_counts(cli, tmp_path):
    (path := tmp_path / "ensembl.bedGraph").write_text(
        "21\t48129800\t48129950\t3\nNC_000001.10\t0\t9\t1\nphage\t0\t9\t2\n"
    )
    assert cli("extract", path, "--genome", "hg19") == "chr1\t0\t9\t1\nchr21\t48129800\t48129895\t3\n"
    notes = " ".join(json.loads(cli("inspect", path, "--genome", "hg19"))["notes"])
    assert "1 row on phage" in notes and "clipped" in notes
    assert "another assembly" in cli("extract", path, "--genome", "hg18", fails=True)


def test_tracks_of_different_assemblies_cannot_be_combined(cli, tmp_path):
    (path := tmp_path / "a.bedGraph").write_text(CLEAN)
    for genome in ("hg19", "hg38"):
        cli("import", path, "--genome", genome, "--out", tmp_path / genome)
    message = cli("correlate", "--tracks", tmp_path / "hg19", tmp_path / "hg38", "--out", tmp_path / "out", fails=True)
    assert "different assemblies" in message
    assert not (tmp_path / "out").exists()


def test_the_collected_cases_hold(data, cli, tmp_path):
    def bases(rows):
        """The cases give numbers to five decimals."""
        return {
            (chrom, base): round(float(value), 5) if is_number(str(value)) else value
            for chrom, start, end, value in rows
            for base in range(int(start), int(end))
        }

    for case in json.loads((data.parent / "input-cases.json").read_text()):
        lines = case["text"].encode().splitlines(keepends=True)
        (path := tmp_path / case["file"]).write_bytes(b"".join(map(gzip.compress, lines) if "save" in case else lines))
        answer = cli("extract", f"{path}::{case.get('options', '')}", *case.get("args", []), fails="error" in case)
        if "error" in case:
            assert any(word in answer for word in case["error"]), case["why"]
        else:
            assert bases(line.split("\t") for line in answer.splitlines()) == bases(case["rows"]), case["why"]


def test_spaces_in_names_odd_strands_and_reordered_columns_do_not_shift_the_value(cli, tmp_path):
    path, spaced = tmp_path / "file.txt", CLEAN.replace("chr", "contig ")
    peaks = "".join(f"chr1\t{n}00\t{n}50\tp\t900\t{strand}\t{n}.5\t3.1\t2.2\t7\n" for n, strand in enumerate(".?.", 1))
    for content, rows in (
        (spaced, spaced),
        (peaks, "chr1\t100\t150\t1.5\nchr1\t200\t250\t2.5\nchr1\t300\t350\t3.5\n"),
        ("freqC,chr,note,base,coverage,freqT\n25,chr1,x,11,8,75\n", "chr1\t10\t11\t25\n"),
    ):
        path.write_text(content)
        assert cli("extract", path) == rows
