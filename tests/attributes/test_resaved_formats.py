"""Another tool's file stays that format after a spreadsheet or pandas has saved it again."""

import json
import re

import polars as pl
import pytest

from attributes.errors import InputError
from attributes.genome import read_sizes

HEADED = {
    "saf": "GeneID Chr Start End Strand\ng1 chr1 1001 1200 +\ng1 chr1 2001 2200 -",
    "homer": "#PeakID chr start end strand Normalized_Tag_Count focus\n"
    "chr1-1 chr1 1001 1200 + 8.5 0.7\nchr1-2 chr1 2001 2200 + 3.5 0.9",
    "seg": "ID chrom loc.start loc.end num.mark seg.mean\na chr1 1001 1200 5 0.5\nb chr1 1001 1200 7 -1.5",
}
OTHERS = {
    "tagalign": "chr1 1000 1036 N 1000 +\nchr1 1010 1046 N 1000 -",
    "bedreads": "chr1 1000 1036 r1/1 42 +\nchr1 1010 1046 r2/1 30 -",
    "fragments": "chr1 1000 1200 AAACGAAAGACTCGGA-1 2\nchr1 1100 1300 AAACGAAAGACTCGGT-1 5",
    "bedmethyl": "chr1 1000 1001 m 10 + 1000 1001 255,0,0 10 30.5\nchr1 1010 1011 m 20 + 1010 1011 255,0,0 20 75.5",
    "modkit": "chr1 1000 1001 0.25 4\nchr1 1010 1011 0.5 10",
    "pbcpg": "chr1 1000 1001 27.5 hap1 4 1 3 25.5\nchr1 1010 1011 52.5 hap1 10 5 5 50.5",
    "bissnp": "chr1 1000 1001 . 125 + 12.5 8\nchr1 1010 1011 . 375 - 37.5 16",
    "table": "seqnames start end width score\nchr1 1001 1200 200 0.5\nchr1 2001 2200 200 1.5",
}


def cells_of(text):
    return [line.split() for line in text.splitlines()]


@pytest.fixture
def save(tmp_path):
    def saved(rows):
        (tmp_path / "a.txt").write_text("".join("\t".join(row) + "\n" for row in rows))
        return f"{tmp_path / 'a.txt'}::" + ("track=1" if "seg.mean" in "".join(rows[0]) else "")

    return saved


@pytest.fixture
def reading(cli, save):
    def read(rows):
        facts = json.loads(cli("inspect", save(rows)))
        return facts["format"], facts["gaps"], cli("extract", save(rows))

    return read


@pytest.mark.parametrize("kind", HEADED)
def test_named_columns_may_be_in_any_order_and_quoted(kind, reading):
    rows = cells_of(HEADED[kind])
    clean = reading(rows)
    assert clean[0] == kind
    assert clean[2].startswith("chr1\t1000\t1200\t")
    assert reading([row[::-1] for row in rows]) == clean
    assert reading([row[1:] + row[:1] for row in rows]) == clean
    assert reading([[f'"{cell}"' for cell in row] for row in rows]) == clean


@pytest.mark.parametrize("text", [*HEADED.values(), HEADED["homer"].lstrip("#")])
def test_names_are_not_taken_for_a_lost_chromosome_column(text, cli, save):
    assert "has no column chr" in cli("inspect", save([row[:1] + row[2:] for row in cells_of(text)]), fails=True)


@pytest.mark.parametrize(
    "text",
    [
        "chr start end GeneID score strand\nchr1 10 20 g 5 +",
        "chr start end peak_id score strand\nchr1 10 20 p 5 +",
        "chrom start end gene_id strand\nchr1 10 20 g +",
        "chr start end gene_id strand\nchr1 10 20 g +\nchr2 0 20 h -",
    ],
)
def test_bed_with_a_header_is_not_taken_for_saf(text, reading):
    assert reading(cells_of(text))[2].startswith("chr1\t10\t20\t")


@pytest.mark.parametrize(
    "text",
    [
        "chr start end gene_id strand\nchr1 10 20 g +",
        "Strand Score End Start Chr GeneID\n+ 5 20 10 chr1 g",
        "peak_id chr start end strand\np chr1 10 20 +",
    ],
)
def test_a_table_that_may_be_saf_or_bed_asks_for_its_base(text, cli, save):
    reference = save(cells_of(text))
    assert "base=1 or base=0" in cli("extract", reference, fails=True)
    assert cli("extract", reference + "base=1").startswith("chr1\t9\t20\t")
    assert cli("extract", reference + "base=0").startswith("chr1\t10\t20\t")


@pytest.mark.parametrize("kind", OTHERS)
def test_the_spelling_of_whole_numbers_makes_no_other_format(kind, reading):
    rows = cells_of(OTHERS[kind])
    clean = reading(rows)
    assert clean[0] == kind
    assert reading([[re.sub(r"^\d+$", r"\g<0>.0", cell) for cell in row] for row in rows]) == clean
    for spelled in (r"\1\2.0", r"\1,\2"):
        places = [[re.sub(r"^(\d)(\d{3})$", spelled, cell) for cell in row[:3]] + row[3:] for row in rows]
        assert reading(places) == clean


def test_a_commented_header_is_found_among_titles_units_and_empty_columns(reading):
    header, *rows = cells_of(HEADED["homer"])
    clean = reading([header, *rows])
    assert reading([["Table S2"], header, *rows]) == clean
    assert reading([header, ["id", "name", "bp", "bp", "sign", "tags", "ratio"], *rows]) == clean
    assert reading([["", *row] for row in (header, *rows)]) == clean
    assert reading([header, *(["", *row[1:]] for row in rows)]) == clean
    assert reading([row[1:] for row in (header, *rows)]) == clean
    assert reading([header, *([re.sub(r"^(\d)(\d{3})$", r"\1 \2", cell) for cell in row] for row in rows)]) == clean
    assert reading([row[:5] for row in (header, *rows)])[2].startswith("chr1\t1000\t1200\t")


def test_modkit_may_have_decimal_commas_and_missing_values(reading):
    text = OTHERS["modkit"]
    assert reading(cells_of(text.replace(".", ",") + "\nchr1 1020 1021 NA 3")) == reading(cells_of(text))


def test_text_among_modkits_fractions_is_named_and_does_not_make_it_a_bed_file(cli, save):
    rows = [["chr1", str(10 * i), str(10 * i + 1), "#VALUE!" if i % 4 == 1 else "0.25", "8"] for i in range(20)]
    message = cli("inspect", save(rows), fails=True)
    assert "line 2" in message
    assert "#VALUE!" in message


def test_the_rest_of_a_cell_with_a_line_break_is_no_chromosome(cli, save):
    rows = [['"chr1\nx"', "0", "10", "1"], ["chr1", "10", "20", "2"], ["chr1", "20", "30", "3"]]
    assert "line 1: a quotation mark is not closed" in cli("extract", save(rows), fails=True)


def test_a_total_is_no_chromosome(tmp_path):
    (path := tmp_path / "a.sizes").write_text("chr1\t100\nchr2\t50\nTotal\t150\n")
    assert read_sizes(path, path.name).sizes == {"chr1": 100, "chr2": 50}
    path.write_text("chr1\t100\nTotal\t150\n")
    with pytest.raises(InputError, match="line 2: 'Total' is not a chromosome"):
        read_sizes(path, path.name)


def test_a_frames_empty_rows_are_passed_over_and_still_counted(cli, tmp_path):
    rows = {"chrom": [None, "chr1", "", "chr1"], "start": [None, 0, None, 9], "end": [None, 9, None, 20]}
    frame = pl.DataFrame(rows | {"value": [None, 2.5, float("nan"), 1]})
    frame.write_parquet(path := tmp_path / "a.parquet")
    assert cli("extract", path).split() == ["chr1", "0", "9", "2.5", "chr1", "9", "20", "1"]
    frame.with_columns(pl.col("end").replace(20, 5)).write_parquet(path)
    assert "line 4" in cli("extract", path, fails=True)
    frame.head(1).write_parquet(path)
    assert "nothing in its first" in cli("extract", path, fails=True)


def test_a_blank_line_in_sam_is_named(cli, tmp_path):
    read = "r\t0\tchr1\t1\t60\t4M\t*\t0\t0\tACGT\t*\n"
    (path := tmp_path / "a.sam").write_text(f"@SQ\tSN:chr1\tLN:100\n{read}\n{read}")
    assert "line 3: SAM allows no blank lines" in cli("inspect", path, fails=True)
