"""What an analysis writes is what it declares, and its pages follow from that."""

import re
import subprocess

import polars as pl
import pytest

from analysis.engine.demo import write_demo
from analysis.engine.kind import all_kinds
from analysis.pages.render import download, page_of
from tests.support.running import analyse, pages_of, write_rows


def demo_of(name, folder):
    _, params = write_demo(all_kinds()[name], folder)
    genes = write_rows(folder / "genes.bed", [("chr1", 5000, 9000, "my gene")])
    return analyse(folder, name, **({"annotation": genes} | params))


@pytest.mark.parametrize("name", all_kinds())
def test_every_column_is_declared_and_every_header_is_explained(name, tmp_path):
    result = demo_of(name, tmp_path)
    for table in result.offered("tables"):
        output, columns = result.kind.output(table), result.table(table).collect_schema().names()
        assert [column for column in columns if not output.column(column)] == [], table
        assert ("nearest" in columns) == output.genes
    for address, page in pages_of(result, 1).items():
        bare = re.findall(r'<th scope="col"(?![^>]*title=)[^>]*>(.*?)</th>', page, re.S)
        assert set(bare) <= {"browser"}, address


def test_a_table_downloads_as_bed_with_all_its_columns(tmp_path, bedtools):
    result = demo_of("suggest", tmp_path)
    _, parts = download(page_of(result, {}), {"table": "suggested_stretches", "download": "bed"})
    (path := tmp_path / "table.bed").write_bytes(b"".join(parts))
    rows = pl.read_csv(
        subprocess.check_output([bedtools, "sort", "-header", "-i", path]), separator="\t", null_values="."
    )
    expected = (
        result.table("suggested").collect().sort("chrom", "start").with_columns(pl.col("nearest").str.replace(" ", "_"))
    )
    assert rows.rename({"#chrom": "chrom"}).equals(expected)


@pytest.mark.parametrize("kind", all_kinds().values(), ids=all_kinds())
def test_no_declaration_is_hidden_by_an_earlier_pattern(kind):
    assert [output.name for output in kind.outputs if kind.output(output.name.replace("*", "x")) != output] == []
