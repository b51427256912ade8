"""Other tools' files are recognised by one table, and an unknown one is not guessed at."""

import json
from pathlib import Path
from typing import get_args

import polars as pl
import pytest

from attributes.errors import InputError
from attributes.formats import known
from attributes.genome import read_sizes
from attributes.options import Format, ReadOptions

GENE = "chr1\t-\t1000\t2000\t1100\t1900\t2\t1000,1800,\t1200,2000,"
IDR = "chr1\t100\t400\t.\t1000\t.\t55.5\t-1\t-1\t150\t3.2\t3.5"
READ = {
    "genePred": (f"NM_1\t{GENE}\n", "feature=exon", "genepred", "chr1 1000 1200 1,chr1 1800 2000 1"),
    "refFlat": (f"TP53\tNM_1\t{GENE}\n", "feature=tss", "genepred", "chr1 1999 2000 1"),
    "refGene": (f"585\tNM_1\t{GENE}\t0\tTP53\tcmpl\tcmpl\t0,1,\n", "", "genepred", "chr1 1000 2000 1"),
    "gaps": ("585\tchr1\t0\t10000\t1\tN\t10000\ttelomere\tno\n", "column=none", "table", "chr1 0 10000 1"),
    "islands": ("chr1\t10\t40\tCpG:_31\t30\t31\t25\t15.5\t62.5\t0.8\n", "", "cpgislands", "chr1 10 40 1"),
    "IDR": (IDR + "\t90\t400\t30.1\t160\t100\t390\t25.4\t140\n", "", "narrowpeak", "chr1 100 400 55.5"),
    "a summit": (IDR + "\n", "feature=summit", "narrowpeak", "chr1 250 251 1"),
    "start sites as positions": ("chr1\t11\t11\ta\t0\t-\n", "feature=tss", "bed", "chr1 10 11 1"),
    "SEACR's summit": ("chr1\t100\t600\t52.5\t2\tchr1:200-260\n", "feature=summit", "seacr", "chr1 230 231 1"),
    "SAF": ("GeneID\tChr\tStart\tEnd\tStrand\n497097\t1\t101\t200\t-\n", "", "saf", "1 100 200 1"),
    "Bismark from pandas": ("chr1\t101\t101\t30.0\t3.0\t7.0\n", "", "bismark", "chr1 100 101 30"),
    "Bismark from R": (
        "chr1\t11\t11\tNaN\t0\t0\nchr1\t21\t21\tNA\tNA\tNA\nchr1\t101\t101\t30\t3\t7\n",
        "", "bismark", "chr1 100 101 30",
    ),
    "… that begins without reads": (
        "".join(f"chr1\t{at}\t{at}\tNaN\t0\t0\n" for at in range(1, 3000)) + "chr1\t5001\t5001\t30\t3\t7\n",
        "", "bismark", "chr1 5000 5001 30",
    ),
    "featureCounts": (
        "# Program:featureCounts\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta.bam\np1\tchr1\t101\t200\t+\t100\t7\n",
        "", "saf", "chr1 100 200 7",
    ),
    "HOMER's annotation": (
        "PeakID (cmd=annotatePeaks.pl a.txt hg19)\tChr\tStart\tEnd\tStrand\tPeak Score\tDistance to TSS\n"
        "7\tchr1\t101\t200\t+\t8.5\t-30\n",
        "", "homer", "chr1 100 200 8.5",
    ),
    "methylKit's tiles": (
        "chr,start,end,strand,pvalue,qvalue,meth.diff\nchr1,1001,2000,*,0.01,0.04,-31.5\n",
        "", "methylkit_table", "chr1 1000 2000 -31.5",
    ),
    "a second sample's segments": (
        "Sample\tChromosome\tStart\tEnd\tNum_Probes\tSegment_Mean\nb\t1\t1\t90\t5\t-1\na\t1\t1\t50\t5\t0.5\n",
        "track=2", "seg", "1 0 90 -1",
    ),
    "row names": ("peak,lfc\nchr1_KI270706v1_random_101_200,1.5\n", "", "table", "chr1_KI270706v1_random 100 200 1.5"),
    "thousands": ("chrom;start;end;value\nchr1;1.500;2.500;1.000\n", "", "table", "chr1 1500 2500 1000"),
    "motifs": ("chr1\t10\t18\tTATAAAAG\t7\t+\nchr1\t30\t38\tTATAAAAG\t9\t-\n", "", "bed", "chr1 10 18 7,chr1 30 38 9"),
    "SAF without a header": ("1\t1\t1001\t1200\t+\n2\tX\t31\t40\t-\n", "", "saf", "1 1000 1200 1,X 30 40 1"),
    "mergePeaks": (
        "#name (cmd = x)\tchr\tstart\tend\tstrand\tStat\nm1\tchr1\t11\t20\t+\t2.5\n", "", "homer", "chr1 10 20 2.5",
    ),
    "DiffBind": (",Chr,Start,End,Conc,Fold\n7,chr1,11,20,5,-2\n", "column=Fold", "diffbind", "chr1 10 20 -2"),
    "other segments": (
        "Sample\tChromosome\tStart\tEnd\tNum_Probes\tlog2\nA\t1\t11\t20\t9\t-1\nB\t1\t11\t20\t9\t0.5\n",
        "track=1", "seg", "1 10 20 -1",
    ),
    "GDC": (
        "Composite Element REF\tBeta_value\tChromosome\tStart\tEnd\ncg1\t0.5\tchr1\t11\t12\ncg2\t0.1\t*\t-1\t-1\n",
        "", "illumina", "chr1 10 12 0.5",
    ),
    "minfi": (",chr,pos,S1\ncg1,chr1,11,0.5\ncg2,NA,NA,0.9\n", "", "illumina", "chr1 10 11 0.5"),
    "methylKit without a header": ("chr1\t101\t101\t+\t10\t3\t7\n", "", "methylkit", "chr1 100 101 30"),
    "… and a missing count": (
        "chr1\t101\t101\t+\t10\t3\t7\nchr1\t201\t201\t+\t8\tNA\t7\n", "", "methylkit", "chr1 100 101 30",
    ),
    "modbam2bed with a missing count": (
        "".join(f"chr1\t0\t2\t5mC\t9\t.\t0\t0\t0,0,0\t5\t25\t3\t{m}\t1\n" for m in ['NA', *[1] * 10]),
        "", "bedmethyl", "chr1 0 2 25",
    ),
    "a gene without a CDS": (
        "chr1\t10\t90\ta\t0\t+\t20\t80\t0\t1\t80\t0\nchr1\t100\t190\tb\t0\t-\t.\t.\t.\t1\t90\t0\n",
        "", "bed", "chr1 10 90 1,chr1 100 190 1",
    ),
    "a CDS beyond its gene": ("chr1\t10\t90\ta\t0\t+\t91\t90\t0\t2\t5,10,\t0,70,\n", "", "bed", "chr1 10 90 1"),
    "write.table": (
        "mean\tlfc\nchr1:11-20\t5\t-2\nchr1:31-40\t6\t1\n", "column=lfc", "table", "chr1 10 20 -2,chr1 30 40 1",
    ),
    "reads of any name": (
        "".join(f"chr1\t0\t50\t{n}\t{(42, 1)[n % 2]}\t+\n" for n in range(120)), "", "bedreads", "chr1 0 50 120",
    ),
    "scaffolds": ("where\tfrom\tto\tx\ntig7\t0\t9\t2.5\ntig7\t9\t20\t1\n", "", "bedgraph", "tig7 0 9 2.5,tig7 9 20 1"),
}  # fmt: skip
REFUSED = {
    "gene\ta\tb\nTP53\t10\t25\nMYC\t3\t40\n": "no chromosome, start and end in 'TP53 10 25'",
    "TP53\t30\t25\t1\nMYC\t93\t40\t5\nFOS\t7\t2\t9\n": "no chromosome",
    "id,patient,visit,age,weight\nx,1,2,40,70\ny,2,3,45,80\n": "no chromosome",
    "name\tstrand\tfirst\tsecond\nx\t+\t10\t20\ny\t+\t30\t50\n": "no chromosome",
    "chr1\t0\t5000\tchr1\t90000\t95000\tloop\t7\n": "like loops",
    "".join(f"{n + 100}\t{n + 5}\t{n + 70}\t9\n" for n in range(40)): "no chromosome",
    "chr1\t0\t10\t1\nchr1\t10\t20\t2\n" * 10 + "chr1\t20\t3²\t3\n": "is not a position",
    "@r1\nACGT\n+\nIIII\n": "FASTQ",
    "\x88\x8f\xfc\x26\0\4": "big-endian bigWig",
    "BAI\1\0\0": "an index",
}


@pytest.mark.parametrize("name", READ)
def test_a_file_of_another_tool_is_read(name, cli, tmp_path):
    text, options, kind, rows = READ[name]
    (path := tmp_path / "file.txt").write_text(text)
    assert json.loads(cli("inspect", f"{path}::{options}"))["format"] == kind
    assert cli("extract", f"{path}::{options}").replace("\t", " ").splitlines() == rows.split(",")


@pytest.mark.parametrize("text", REFUSED)
def test_what_is_no_track_is_told_what_it_is(text, cli, tmp_path):
    (path := tmp_path / "file.txt").write_bytes(text.encode("latin-1"))
    assert REFUSED[text] in cli("inspect", path, fails=True)


@pytest.mark.parametrize(
    "option", ["context=CG", "step=50", "extend=200", "min_coverage=5", "sheet=a", "strands=merged"]
)
def test_an_option_that_does_not_apply_is_refused(option, cli, tmp_path):
    (path := tmp_path / "a.bedGraph").write_text("chr1\t0\t10\t1.5\n")
    assert f"{option.partition('=')[0]} does not apply" in cli("inspect", f"{path}::{option}", fails=True)


def test_the_table_the_options_and_the_manual_agree():
    assert sorted(get_args(Format)) == sorted(entry.name for entry in known.TABLE)
    assert {*known.ALWAYS, *(name for entry in known.TABLE for name in entry.options)} == set(ReadOptions.model_fields)
    assert all(entry.title in Path("docs/formats.md").read_text() for entry in known.TABLE)


def test_spaces_around_a_frames_cells_make_no_other_chromosome(cli, tmp_path):
    rows = {"chrom": ["chr1 ", "chr1"], "start": [" 0", "9"], "end": [9, 20], "value": ["2.5 ", "1"]}
    pl.DataFrame(rows).write_parquet(tmp_path / "a.parquet")
    assert cli("extract", tmp_path / "a.parquet").split() == ["chr1", "0", "9", "2.5", "chr1", "9", "20", "1"]


@pytest.mark.parametrize("length", ["248,956,422", "248 956 422", "248\u202f956"])
def test_a_length_in_groups_is_not_cut_to_its_first(length, tmp_path):
    (path := tmp_path / "a.sizes").write_text(f"chr1\t{length}\n", "utf-8")
    with pytest.raises(InputError, match="line 1"):
        read_sizes(path, path.name)
    path.write_text("scaffold\t248\t956\t60\t61\n")
    assert read_sizes(path, path.name).sizes == {"scaffold": 248}
