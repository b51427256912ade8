"""Sample sheets, and what files' names say of samples."""

import openpyxl
import pytest

from attributes.errors import InputError
from attributes.options import split_reference, without_fields
from attributes.sample_files import columns_in, peaks_in, references_in
from attributes.sample_names import proposed

CLEAN = 'sample,file,condition,Cell type\nwt1,a.bw,WT,K562\nko1,sub/b.bw,"KO, clone 2",K562\n'
SAVED = {
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";").replace("; clone", ", clone") + ";;;\n",
    "tabs and padding": CLEAN.replace(",", " \t").replace(" \t clone", ", clone").replace('"', ""),
    "a title": "Samples, January\n\n" + CLEAN.replace("sample,file", "Sample ID,File"),
    "a comment": CLEAN.replace("\nko1", "\n# made again, in May\nko1"),
    "totals": CLEAN + "Total,,,\n",
    "counted rows": CLEAN + '\nTOTAL:,2,,"1,200"\n,,Mean,0.5\n',
    "R": "\n".join(f'"{number or ""}",{line}' for number, line in enumerate(CLEAN.splitlines())),
}
WRONG = {
    "row 3: there is no file 'sub/c.bw'": CLEAN.replace("b.bw", "c.bw"),
    "row 3: the sample 'wt1' is in row 2": CLEAN.replace("ko1", "wt1"),
    "row 3: 'a.bw' is the file of 'wt1'": CLEAN.replace("sub/b.bw", "a.bw"),
    "row 2 begins with #": CLEAN.replace("wt1", "# 12"),
    "row 2 names no file": CLEAN.replace("a.bw", ""),
    "row 4 names no file for 'Total'": CLEAN + "Total,,WT,K562\n",
    "row 2 names no sample": CLEAN.replace("wt1", ""),
    "row 3 begins with #": CLEAN.replace("ko1", "#3"),
    "row 3 has more cells": CLEAN.replace('"', ""),
    "row 3: its cell_type is 'k562', but 'K562'": CLEAN.replace('",K562', '",k562'),
    "check its quotation marks": CLEAN.replace('2"', "2"),
    "no header with the column sample": "a,b\n1,2\n",
}


def tracks_in(folder, text, *files, controls=False):
    for name in files or ("a.bw", "sub/b.bw"):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).touch()
    if text is not None:
        (folder / "sheet").write_bytes(text.encode())
    found = map(split_reference, references_in(folder / "sheet", [], controls=controls))
    return [(path.removeprefix(f"{folder}/"), options.name, options.sample, options.fields) for path, options in found]


EXPECTED = [
    ("a.bw", "wt1", "wt1", {"condition": "WT", "cell_type": "K562"}),
    ("sub/b.bw", "ko1", "ko1", {"condition": "KO, clone 2", "cell_type": "K562"}),
]


@pytest.mark.parametrize("how", SAVED)
def test_a_sheet_as_people_save_it_gives_the_same_tracks(how, tmp_path):
    assert tracks_in(tmp_path, SAVED[how]) == tracks_in(tmp_path, CLEAN) == EXPECTED


def test_a_workbook_with_numbers_for_replicates(tmp_path):
    book = openpyxl.Workbook()
    for row in (["sample", "file", "replicate"], ["wt", "a.bw", 1], ["wt", "sub/b.bw", 2]):
        book.active.append(row)
    book.save(tmp_path / "sheet")
    assert [track[1:] for track in tracks_in(tmp_path, None)] == [(f"wt_rep{n}", "wt", {"replicate": n}) for n in "12"]


@pytest.mark.parametrize("message", WRONG)
def test_a_wrong_sheet_names_its_row(message, tmp_path):
    with pytest.raises(InputError, match=message):
        tracks_in(tmp_path, WRONG[message])


def test_read_options_hold_in_every_cell_that_names_a_file(tmp_path):
    sheet = "sample,file,bamControl,Peaks\nm,m.bam::extend=150,input.bam::extend=200,m.bed::base=1\n"
    tracks_in(tmp_path, sheet, "m.bam", "input.bam")
    (tmp_path / "m.bed").write_text("chr1\t1\t10\n")
    reads = references_in(tmp_path / "sheet", [], controls=True)
    assert [split_reference(reference)[1].extend for reference in reads] == [150, 200]
    assert [split_reference(reference)[1].base for reference in peaks_in(tmp_path / "sheet")] == [1]


def test_diffbinds_sheet_gives_reads_and_controls_or_else_peaks(tmp_path):
    header = "SampleID,Factor,Replicate,bamReads,ControlID,bamControl,Peaks,PeakCaller\n"
    sheet = header + "".join(f"M{n},ER,{n},m{n}.bam,Mc,input.bam,m{n}.bed,bed\n" for n in "12")
    fields = {"mark": "ER", "replicate": "1", "control": "Mc"}
    assert tracks_in(tmp_path, sheet, "m1.bed", "m2.bed", controls=True)[0] == ("m1.bed", "M1", "M1", fields)
    with pytest.raises(InputError, match="row 3: there is no file 'm2"):
        tracks_in(tmp_path, sheet, "m1.bam")
    assert [track[0] for track in tracks_in(tmp_path, sheet, "m2.bam")] == ["m1.bam", "m2.bam"]
    assert tracks_in(tmp_path, sheet, "input.bam", controls=True)[2] == ("input.bam", "Mc", "Mc", {"mark": "Input"})


def test_nf_cores_sheet_finds_the_pipelines_results(tmp_path):
    sheet = "sample,fastq_1,fastq_2,replicate,antibody,control,control_replicate\n"
    sheet += "IP,l1.fq.gz,,1,CTCF,IN,1\nIP,l2.fq.gz,,1,CTCF,IN,1\nIP,l3.fq.gz,,2,CTCF,IN,1\nIN,l4.fq.gz,,1,,,\n"
    bams = [f"results/bwa/{name}.mLb.clN.sorted.bam" for name in ("IP_REP1", "IP_REP2", "IN_REP1")]
    found = tracks_in(tmp_path, sheet, *bams, bams[0] + ".bai", "results/IP_REP1.bigWig", "results/IP_REP11.bam")
    assert [track[:2] for track in found] == list(zip(bams, ["IP_rep1", "IP_rep2", "IN"], strict=True))
    assert found[1][3] == {"mark": "CTCF", "replicate": "2", "control": "IN"}


NAMES = {
    "E116-H3K4me3.pval.signal": "E116 H3K4me3 -",
    "wgEncodeBroadHistoneK562H3k27acStdRawRep2": "K562 H3K27ac 2",
    "wgEncodeHaibTfbsH1hescRad21V0416102PkRep1": "H1hesc Rad21 1",
    "ENCFF112BHN_H3K4me3_chr1": "ENCFF112BHN H3K4me3 -",
    "GSM123_HeLa-S3_CTCF_rep03_peaks": "HeLa-S3 CTCF 3",
    "IMR90_r2.bismark": "IMR90 - 2",
    "WT_INPUT_REP1.mLb.clN.sorted": "WT INPUT 1",
    "control1.myCpG": "control - 1",
    "control2.myCpG": "control - 2",
    "H1_H3K9me3": "H1 H3K9me3 -",
    "H9_H3K9me3": "H9 H3K9me3 -",
    "MCF7_CTCF": "MCF7 CTCF -",
}


def test_names_suggest_sample_mark_and_replicate():
    found = [" ".join(row.get(key, "-") for key in ("sample", "mark", "replicate")) for row in proposed(list(NAMES))]
    assert found == list(NAMES.values())


def test_a_proposed_sheet_can_be_read_back(cli, tmp_path):
    files = ["K562_CTCF_rep1.bw", "K562_CTCF_rep2.bw", "K562_H3K27ac_rep1.bw"]
    found = tracks_in(tmp_path, cli("samples", *files), *files)
    assert [name for _, name, *_ in found] == ["K562_CTCF_rep1", "K562_CTCF_rep2", "K562_H3K27ac"]


def test_fields_can_be_taken_out_of_a_reference():
    assert without_fields('a.bw::name="x, y",field.donor="A, field.b=1",gaps=zero') == 'a.bw::name="x, y",gaps=zero'


def test_null_and_a_dash_are_groups_but_no_files(tmp_path):
    found = tracks_in(tmp_path, "sample,file,genotype,dox,control\nwt1,a.bw,WT,+,-\nko1,sub/b.bw,null,-,NULL\n")
    assert [row[3] for row in found] == [{"genotype": "WT", "dox": "+"}, {"genotype": "null", "dox": "-"}]


def test_a_checksum_is_not_a_samples_file(tmp_path):
    assert tracks_in(tmp_path, "sample,condition\nWT,a\n", "WT.bedGraph", "WT.bedGraph.md5")[0][0] == "WT.bedGraph"


def test_a_peak_file_knows_its_sample(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("chr1\t1\t9\n")
    (sheet := tmp_path / "sheet").write_text("sample,replicate,peaks\nKO,1,a\nKO,2,a\nWT,1,b\nOE,1,b\n")
    found = [split_reference(reference)[1] for reference in peaks_in(sheet)]
    assert [(options.sample, options.fields) for options in found] == [("KO", {}), (None, {"replicate": "1"})]


def test_a_sample_is_dropped_with_the_fields():
    assert without_fields("a.bw::sample=P17,gaps=zero") == "a.bw::gaps=zero"


@pytest.mark.parametrize(
    ("text", "samples"),
    [
        ("sample,condition,reads\na,WT,5\nb,KO,7\nTotal,,12\n", ["a", "b"]),
        ("sample,reads\na,5\nb,7\nTotal,12\n", ["a", "b"]),
        ("sample,reads\na,5\nb,7\nTotal,6\n", ["a", "b", "Total"]),
        ("sample,fraction\na,nuclear\nb,cytosol\nTotal,whole\n", ["a", "b", "Total"]),
    ],
)
def test_a_row_of_totals_is_no_sample_of_a_count_table(tmp_path, text, samples):
    (table := tmp_path / "counts.tsv").write_text("chrom\tstart\tend\ta\tb\tTotal\nchr1\t0\t90\t5\t7\t12\n")
    (sheet := tmp_path / "sheet").write_text(text)
    assert [split_reference(column)[1].sample for column in columns_in(str(table), sheet)] == samples
