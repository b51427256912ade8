"""Nearest genes, distances and contexts, against bedtools and a loop; and gene models from every format."""

import subprocess
from collections import defaultdict

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.engine.sources import Paths
from analysis.methods import genes
from attributes import gene_models
from attributes.build import from_frame
from tests.reference import genes as reference
from tests.support.mirror import gene
from tests.support.running import write_rows

stretches = st.lists(
    st.tuples(st.sampled_from(["chr1", "chr2"]), st.integers(0, 200), st.integers(1, 60)), min_size=1, max_size=12
)


def table(rows):
    return pl.DataFrame([(c, s, s + n) for c, s, n in rows], ["chrom", "start", "end"], orient="row")


def opened(path):
    return Paths().attribute(str(path), None)


def annotated(regions, annotation, islands=None):
    return genes.annotated(regions, gene_models.of(annotation).collect(), islands)


@given(stretches, stretches)
def test_the_nearest_row_matches_a_loop(regions, rows):
    rows = table(rows).with_columns(name=pl.format("gene{}", pl.int_range(pl.len())))
    for chrom, start, end, name, distance in annotated(table(regions), from_frame("genes", rows, None)).iter_rows():
        gaps = {gene: max(s - end, start - e, 0) for c, s, e, gene in rows.iter_rows() if c == chrom}
        assert distance == gaps.get(name) == min(gaps.values(), default=None)


def require_as_bedtools(regions, genes_file, bedtools, folder):
    """Gives the rows. bedtools gets start sites that awk has made."""
    sites = r"""awk -v OFS='\t' '{p = $6 == "-" ? $3 - 1 : $2; print $1, p, p + 1, $4, 0, $6}'"""
    regions = regions.select("chrom", "start", "end").unique().sort(pl.all())
    line = f"zcat -f {genes_file} | {sites} | sort -k1,1 -k2,2n | {bedtools} closest -D b -t all -a $0 -b stdin"
    printed = subprocess.check_output(["sh", "-c", line, write_rows(folder / "regions.bed", regions)], text=True)
    theirs = defaultdict(set)
    for cells in map(str.split, printed.splitlines()):
        theirs[cells[0], int(cells[1]), int(cells[2])].add(
            (None, None) if cells[3] == "." else (cells[6], int(cells[9]))
        )
    ours = annotated(regions, opened(genes_file))
    for *place, name, distance, others in ours.select(*regions.columns, "gene", "tss_distance", "other_genes").rows():
        assert (name, distance) in theirs[*place], place
        assert {name, *(others.split(", ") if others else ())} == {name for name, _ in theirs[*place]}, place
    return ours


def test_start_sites_and_ties_are_those_of_bedtools_closest(bedtools, tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        (f"chr{n % 2 + 1}", start := rng.integers(1000), start + rng.integers(1, 300), f"g{n}", 0, rng.choice([*"+-"]))
        for n in range(300)
    ]
    regions = table(
        [(f"chr{rng.integers(1, 4)}", int(rng.integers(1500)), int(rng.integers(1, 25))) for _ in range(3000)]
    )
    ours = require_as_bedtools(regions, write_rows(tmp_path / "genes.bed", rows), bedtools, tmp_path)
    tied = ours.drop_nulls("other_genes")["tss_distance"].sign()
    assert min((tied == side).sum() for side in (-1, 0, 1)) > 20 and ours["gene"].null_count() > 500


def test_real_peaks_get_the_genes_of_bedtools_closest(bedtools, data, tmp_path):
    peaks = opened(data / "encode-h1-hg19/wgEncodeSydhTfbsH1hescZnf143IggrabPk.narrowPeak.gz").regions()
    ours = require_as_bedtools(
        peaks, data / "genes-and-blacklists/hg19.protein-coding-genes.bed.gz", bedtools, tmp_path
    )
    assert ours.height > 80_000 and ours["other_genes"].count() > 100
    assert set(ours["context"]) == {"promoter", "gene body", "intergenic"}, "these genes have no exons"


EXONS = {"+": [(2_000, 2_300), (4_000, 4_200), (7_000, 7_900)], "-": [(10_000, 10_400), (13_000, 13_500)]}
CODING = {"+": (2_100, 7_500), "-": (10_200, 13_300)}
NAMES = {"+": "ABC1", "-": "XYZ2"}


def as_format(form):
    for strand, exons in EXONS.items():
        name, (low, high), start, end = NAMES[strand], CODING[strand], exons[0][0], exons[-1][1]
        parts = [("exon", *exon) for exon in exons] + [("CDS", max(a, low), min(b, high)) for a, b in exons]
        if form == "txt":
            yield gene(name, strand, (low, high), *exons)
        elif form == "bed":
            blocks = (",".join(str(b - a) for a, b in exons), ",".join(str(a - start) for a, _ in exons))
            yield "chr1", start, end, name, 0, strand, low, high, 0, len(exons), *blocks
        else:
            tags = {"gene": f"ID=g{name};Name={name}", "mRNA": f"ID=t{name};Name={name}-201;Parent=g{name}"}
            for kind, first, last in [("gene", start, end), ("mRNA", start, end), *parts]:
                gtf = f'gene_id "g{name}"; transcript_id "t{name}"; gene_name "{name}";'
                text = gtf if form == "gtf" else tags.get(kind, f"Parent=t{name};Name=part{first}")
                yield "chr1", "test", kind, first + 1, last, ".", strand, ".", text


@pytest.mark.parametrize("form", ["txt", "bed", "gtf", "gff3"])
def test_every_format_gives_the_same_models(form, tmp_path):
    models = gene_models.of(opened(write_rows(tmp_path / f"genes.{form}", list(as_format(form))))).collect()
    assert models.rows() == [
        (
            "chr1",
            exons[0][0],
            exons[-1][1],
            NAMES[strand],
            strand,
            *CODING[strand],
            *map(list, zip(*exons, strict=True)),
        )
        for strand, exons in EXONS.items()
    ]


def test_contexts_match_a_loop_at_every_edge(tmp_path):
    annotation = opened(write_rows(tmp_path / "genes.txt", list(as_format("txt"))))
    edges = [1_000, 3_001, 12_499, 14_500, *(edge for exons in EXONS.values() for exon in exons for edge in exon)]
    regions = table([("chr1", edge + shift, length) for edge in edges for shift in range(-3, 2) for length in (1, 2)])
    models = [(exons[0][0], exons[-1][1], strand, exons) for strand, exons in EXONS.items()]
    expected = [reference.context(row[1:], models) for row in regions.rows()]
    assert genes.context(regions, annotation).to_list() == expected and len(set(expected)) == 4
    assert genes.start_sites(annotation)["start"].to_list() == [2_000, 13_499]


def test_shores_reach_two_kilobases():
    regions = table([("chr1", start, 1) for start in (2_999, 3_000, 5_000, 5_499, 5_500, 7_499, 7_500)])
    found = genes.island_context(regions, from_frame("islands", table([("chr1", 5_000, 500)]), None))
    assert found.to_list() == ["open sea", "shore", "island", "island", "shore", "shore", "open sea"]


def test_a_gene_list_has_every_tie_and_no_column_of_the_user(tmp_path):
    annotation = opened(write_rows(tmp_path / "genes.txt", list(as_format("txt"))))
    regions = table([("chr1", 0, 20_000), ("chr1", 0, 5), ("chr9", 0, 5)]).with_columns(gene=pl.lit("mine"))
    rows = annotated(regions, annotation)
    assert rows["gene"].to_list() == ["mine"] * 3 and rows["annotation_gene"].to_list() == ["XYZ2", "ABC1", None]
    assert genes.gene_list(rows.lazy(), annotation).to_list() == ["XYZ2", "ABC1"]


def models_in(folder, rows):
    """From each row's type, start, end and tags."""
    path = write_rows(folder / "genes.gff", [("chr1", "lab", *row[:3], ".", "+", ".", row[3]) for row in rows])
    return gene_models.of(opened(path)).select("name", "start", "end").collect().rows()


@pytest.mark.parametrize("has_own_row", [False, True])
def test_a_transcript_without_exons_starts_before_its_start_codon(tmp_path, has_own_row):
    rows = [("gene", 101, 900, "ID=g;Name=ABC"), ("CDS", 301, 900, "Parent=t;gene=ABC")]
    rows += [("mRNA", 101, 900, "ID=t;Parent=g") if has_own_row else ("five_prime_UTR", 101, 300, "Parent=t;gene=ABC")]
    assert models_in(tmp_path, rows) == [("ABC", 100, 900)]


def test_genes_with_one_transcript_id_stay_apart(tmp_path):
    tags = 'gene_id "{}"; transcript_id "unknown_transcript_1";'
    rows = [("CDS", 101, 200, tags.format("A")), ("CDS", 901, 1000, tags.format("B"))]
    assert models_in(tmp_path, rows) == [("A", 100, 200), ("B", 900, 1000)]


def test_a_mirna_has_its_genes_name(tmp_path):
    rows = [("gene", 1, 70, "ID=g;Name=MIR1"), ("primary_transcript", 1, 70, "ID=p;Parent=g;Name=NR_1")]
    rows += [("miRNA", 41, 63, "ID=m;Parent=p"), ("exon", 1, 70, "Parent=p"), ("exon", 41, 63, "Parent=m")]
    assert models_in(tmp_path, rows) == [("MIR1", 0, 70), ("MIR1", 40, 63)]


@pytest.mark.parametrize(
    "text",
    [
        "chromosome_name,start_position,end_position,strand,external_gene_name\n1,101,900,-1,ABC\n",
        "Gene stable ID,Chromosome/scaffold name,Gene start (bp),Gene end (bp),Strand,Gene name\nG1,1,101,900,-1,ABC\n",
        "#geneName\tname\tchrom\tstrand\ttxStart\ttxEnd\nABC\tNM_1\tchr1\t-\t100\t900\n",
    ],
)
def test_the_gene_tables_of_biomart_and_ucsc(tmp_path, text):
    (path := tmp_path / "genes.txt").write_text(text)
    assert gene_models.of(opened(path)).select("name", "start", "end", "strand").collect().rows() == [
        ("ABC", 100, 900, "-")
    ]


def test_a_protein_is_no_transcript(tmp_path):
    rows = [("gene", 101, 900, "ID=g;Name=ABC"), ("mRNA", 101, 900, "ID=t;Parent=g"), ("protein", 301, 900, "ID=p")]
    rows += [("exon", 101, 900, "Parent=t"), ("CDS", 301, 900, "Parent=t,p")]
    assert models_in(tmp_path, rows) == [("ABC", 100, 900)]


@pytest.mark.parametrize("with_genes", [True, False])
def test_every_bacterial_gene_has_a_start_site(tmp_path, with_genes):
    rows = [("CDS", 101, 400, "ID=c;Parent=a"), ("tRNA", 501, 570, "ID=t;Parent=b")]
    genes = [("gene", 101, 400, "ID=a"), ("gene", 501, 570, "ID=b")]
    models_in(tmp_path, genes + rows if with_genes else [(*row[:3], row[3].partition(";")[0]) for row in rows])
    assert opened(f"{tmp_path}/genes.gff::feature=tss").regions()["start"].to_list() == [100, 500]


@pytest.mark.parametrize("with_exons", [True, False])
def test_the_gene_models_start_where_feature_tss_does(tmp_path, with_exons):
    rows = [
        ("gene", 101, 900, "ID=g;Name=ABC"),
        ("mRNA", 101, 900, "ID=a;Parent=g"),
        ("mRNA", 301, 900, "ID=b;Parent=g"),
    ]
    rows += [("tRNA", 1001, 1070, "ID=t;Name=TRN")] + with_exons * [("exon", 101, 900, "Parent=a")]
    assert models_in(tmp_path, rows) == [("ABC", 100, 900), ("ABC", 300, 900), ("TRN", 1000, 1070)]
    assert opened(f"{tmp_path}/genes.gff::feature=tss").regions()["start"].to_list() == [100, 300, 1000]


def test_a_row_belongs_to_each_of_its_parents(tmp_path):
    rows = [("gene", 101, 900, "ID=G1;Name=ABC"), ("gene", 51, 900, "ID=G2;Name=XYZ")]
    rows += [("mRNA", 201, 900, "ID=a;Parent=G1,G2"), ("mRNA", 301, 900, "ID=b;Parent=G1")]
    rows += [("exon", 201, 250, "Parent=a"), ("exon", 301, 350, "Parent=b"), ("exon", 801, 900, "Parent=a,b")]
    models_in(tmp_path, rows)
    assert opened(f"{tmp_path}/genes.gff::feature=tss").regions()["start"].to_list() == [200, 300]
    models = gene_models.of(opened(tmp_path / "genes.gff")).drop_nulls("exon_starts").collect()
    assert models["exon_starts"].to_list() == [[200, 800], [300, 800]]
