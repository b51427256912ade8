"""The nearest gene, and the locus view's positions."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.methods.genes import annotated
from analysis.pages.render import page_of
from attributes import gene_models
from attributes.build import from_frame
from tests.support.running import analyse, write_rows

stretches = st.lists(
    st.tuples(st.sampled_from(["chr1", "chr2"]), st.integers(0, 200), st.integers(1, 60)), min_size=1, max_size=12
)


def table(rows):
    return pl.DataFrame([(c, s, s + n) for c, s, n in rows], ["chrom", "start", "end"], orient="row")


@given(stretches, stretches)
def test_the_nearest_gene_matches_a_loop(regions, genes):
    genes = table(genes).with_columns(name=pl.format("gene{}", pl.int_range(pl.len())))
    models = gene_models.of(from_frame("genes", genes, None)).collect()
    for chrom, start, end, name, distance in annotated(table(regions), models, None).iter_rows():
        gaps = {gene: max(s - end, start - e, 0) for c, s, e, gene in genes.iter_rows() if c == chrom}
        assert distance == gaps.get(name) == min(gaps.values(), default=None)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locus")
    tracks = [
        write_rows(folder / f"{k}.bedGraph", [("chr1", i * 100, i * 100 + 100, i * k % 7) for i in range(900)])
        for k in (2, 3)
    ]
    genes = write_rows(folder / "genes.bed", [("1", 20_000, 24_000, "ABC1", 0, "+")])
    return analyse(folder, "correlate", tracks=tracks, annotation=genes)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("chr1:1,001-2,000", "chr1:1,001-2,000"),
        (" 1 1001 2000", "chr1:1,001-2,000"),
        ("CHR1", "chr1:1-90,000"),
        ("chr1:80001-999999", "chr1:80,001-90,000"),
        ("abc1", "chr1:18,501-25,500"),
    ],
)
def test_positions_and_genes_as_people_type_them(result, typed, shown):
    assert page_of(result, {"locus": typed}).title.startswith(shown)


def test_an_unknown_place_is_explained(result):
    assert "neither a position" in page_of(result, {"locus": "XYZ"}).sections[-1].text
