"""What is read or exported is the file's own number."""

import openpyxl
import pybigtools

from tests.support.running import write_rows


def test_a_workbook_s_numbers_keep_all_their_digits(cli, tmp_path):
    book, values = openpyxl.Workbook(), [1e-12, 0.1234567890123, 3.5e-300, 7, 2.5e20]
    book.active.append(["chrom", "start", "end", "p"])
    for number, value in enumerate(values):
        book.active.append([1, 10 * number, 10 * number + 5, value])
    book.save(tmp_path / "a.xlsx")
    rows = [line.split("\t") for line in cli("extract", tmp_path / "a.xlsx").splitlines()]
    assert [(chrom, float(value)) for chrom, _, _, value in rows] == [("1", value) for value in values]


def test_a_bigbed_s_names_may_hold_spaces(cli, tmp_path):
    for names in (["peak 1", "peak 2"], ["CpG: 31", "plain"]):
        rows = [("chr1", 100 * n, 100 * n + 60, f"{name}\t{107 + n}\t+") for n, name in enumerate(names)]
        pybigtools.open(str(path := tmp_path / "a.bb"), "w").write({"chr1": 1000}, rows)
        assert cli("extract", path) == "chr1\t0\t60\t107\nchr1\t100\t160\t108\n"


def test_means_over_regions_are_the_same_as_bigwig_or_are_refused(cli, tmp_path):
    signal = write_rows(tmp_path / "a.bedGraph", [("chr1", 0, 100, 1), ("chr1", 100, 200, 3)])
    words = ["extract", signal, "--regions", regions := tmp_path / "r.bed"]
    write_rows(regions, [("chr1", 0, 50), ("chr1", 50, 150)])
    cli(*words, "--out", tmp_path / "a.bw")
    assert cli("extract", tmp_path / "a.bw") == cli(*words) == "chr1\t0\t50\t1\nchr1\t50\t150\t2\n"
    write_rows(regions, [("chr1", 0, 100), ("chr1", 50, 150)])
    assert "overlap, first at chr1:51" in cli(*words, "--out", tmp_path / "b.bw", fails=True)


def test_regions_without_any_data_are_an_error(cli, tmp_path):
    signal = write_rows(tmp_path / "a.bedGraph", [("chr1", 0, 100, 1), ("chr1", 100, 200, 3)])
    for row, message in ((("chr2", 0, 50), "share no chromosome"), (("chr1", 500, 550), "no data in those regions")):
        regions = write_rows(tmp_path / "r.bed", [row])
        assert message in cli("extract", signal, "--regions", regions, "--out", tmp_path / "out", fails=True)
        assert not (tmp_path / "out").exists()
