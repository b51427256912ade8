"""What a signal measures: how that is known, corrected, kept and used."""

import json

import numpy as np
import pytest

from tests.support.running import analyse, write_rows

PACBIO = (
    "chr1\t10\t11\t81.5\tTotal\t4\t3\t1\t75.0\nchr1\t11\t12\t3.2\tTotal\t6\t0\t6\t0.0\n"
    "chr1\t150\t151\t33.4\tTotal\t300\t100\t200\t33.3\nchr2\t4\t5\t95.1\tTotal\t1\t1\t0\t100.0\n"
)
COV = "chr1\t11\t11\t75\t3\t1\nchr1\t12\t12\t0\t0\t6\nchr1\t151\t151\t33\t100\t200\nchr2\t5\t5\t100\t1\t0\n"


def sites(values, step=40):
    return [("chr1", step * index, step * index + 1, value) for index, value in enumerate(values)]


def tiles(values):
    return [("chr1", 100 * index, 100 * index + 100, value) for index, value in enumerate(values)]


def type_of(cli, reference):
    facts = json.loads(cli("inspect", reference))
    assert facts["type_reason"]
    return facts["type"], facts["unit"]


@pytest.mark.parametrize(
    "rows, expected",
    [
        (sites([0.8, 0, 1, 0.25]), ("methylation", "fraction")),
        (sites([80, 0, 100, 25]), ("methylation", "percent")),
        (sites([80.5, -1, 92.1, 25]), ("methylation", "percent")),
        (sites([12, 0, 31, 74, 8, 15, 22, 9, 14, 18, 20]), ("coverage", None)),
        (sites([1] * 150 + [100, 3, 2]), ("coverage", None)),
        (sites([0, 3.5] * 200 + [52.5] * 6 + [88.5] * 12), ("methylation", "percent")),
        (sites([0, 3.5] * 200 + [52.5] * 30 + [88.5] * 12), ("coverage", None)),
        (sites([0, 3.5] * 200 + [88.5] * 3), ("coverage", None)),
        (sites([0.8, 0.1, 1, 0.25, 0.3], step=1), ("signal", None)),
        (sites([0.8, -0.3, 1, -1]), ("signal", None)),
        (sites([1, 0, 1, 0]), ("signal", None)),
        (tiles([0, 2.5, 100, 3]), ("coverage", None)),
    ],
)
def test_the_values_show_the_type(rows, expected, cli, tmp_path):
    assert type_of(cli, write_rows(tmp_path / "a.bedGraph", rows)) == expected


def test_a_table_of_whole_numbers_is_counts_and_the_user_can_correct_any_type(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text("chrom,start,end,a\nchr1,0,500,17\nchr1,900,1200,80\n")
    assert type_of(cli, path) == ("counts", None)
    assert type_of(cli, f"{path}::type=methylation") == ("methylation", "percent")
    cli("import", path, "--out", tmp_path / "stored")
    assert type_of(cli, f"{tmp_path / 'stored'}::type=signal") == ("signal", None)
    assert "between 0 and 1" in cli("inspect", f"{path}::type=methylation,unit=fraction", fails=True)
    signed = write_rows(tmp_path / "b.bedGraph", tiles([1.5, -2]))
    assert "negative" in cli("inspect", f"{signed}::type=coverage", fails=True)


@pytest.mark.parametrize(
    "formula, value, meaning",
    [
        ("mean(f, p)", 60, ("methylation", "percent")),
        ("f - p", 40, ("signal", None)),
        ("f * 100 - p", 40, ("signal", None)),
        ("f > p", 1, ("signal", None)),
        ("mean(f, f)", 0.8, ("methylation", "fraction")),
        ("p / 100", 0.4, ("methylation", "fraction")),
        ("where(p > 30, f, 0)", 0.8, ("methylation", "fraction")),
        ("f + f", 1.6, ("signal", None)),
    ],
)
def test_a_formula_keeps_the_type_where_it_holds_and_joins_the_two_units(formula, value, meaning, tmp_path):
    from attributes.derive import compute
    from attributes.options import ReadOptions
    from attributes.read import read

    files = {"f": [0.8, 1, 0.1], "p": [40, 100, 5]}
    tracks = [
        read(write_rows(tmp_path / f"{name}.bg", sites(values)), ReadOptions())[0] for name, values in files.items()
    ]
    made = compute(formula, tracks, "made")
    assert made.track.values[0] == pytest.approx(value) and (made.type, made.meaning.unit) == meaning


def test_one_methylome_gives_the_same_differences_however_it_is_saved(tmp_path):
    rng = np.random.default_rng(0)
    level = np.full(30_000, 0.8)
    reads = [rng.binomial(20, level), rng.binomial(20, np.where(np.arange(30_000) % 5000 < 60, 0.2, level))]

    def saved(form, index):
        rows = [
            {
                "cov": (chrom, end, end, 5 * n, n, 20 - n),
                "percent": (chrom, start, end, 5 * n),
                "fraction": (chrom, start, end, n / 20),
            }[form]
            for chrom, start, end, n in sites(reads[index].tolist())
        ]
        return f"{write_rows(tmp_path / f'{form}{index}.txt', rows)}::name=t{index}"

    first, *others = (
        analyse(tmp_path, "correlate", tracks=[saved(a, 0), saved(b, 1)], checks="no").table("differences").collect()
        for a, b in (("cov", "cov"), ("percent", "percent"), ("fraction", "fraction"), ("fraction", "cov"))
    )
    assert first.height == 6
    for other in others:
        assert other["start"].equals(first["start"])
        np.testing.assert_allclose(other["difference"], first["difference"])


@pytest.mark.parametrize(
    "text",
    [
        COV,
        "chr\tpos\tN\tX\nchr1\t11\t4\t3\nchr1\t12\t6\t0\nchr1\t99\t0\t0\nchr1\t151\t300\t100\nchr2\t5\t1\t1\n",
        "chr,start,end,strand,coverage,numCs,numTs\n"
        "chr1,11,11,+,4,3,1\nchr1,12,12,-,6,0,6\nchr2,5,5,+,1,1,0\nchr1,151,151,+,300,100,200\n",
        "chrBase chr base strand coverage freqC freqT\n"
        "a chr1 11 F 4 75 25\nb chr1 12 R 6 0 100\nc chr1 151 F 300 33.33 66.67\nd chr2 5 F 1 100 0\n",
        "chr1\t10\t11\t0.75\t4\nchr1\t11\t12\t0\t6\nchr1\t150\t151\t0.33333334\t300\nchr2\t4\t5\t1\t1\n",
        "##pb-cpg-tools-version=3.0.0\n##pileup-mode=model\n"
        "#chrom\tbegin\tend\tmod_score\ttype\tcov\test_mod_count\test_unmod_count\tdiscretized_mod_score\n" + PACBIO,
        PACBIO,
        "track name=a.CG.strand.6plus2.bed type=bedDetail\nchr1\t10\t11\t.\t750\t+\t75.00\t4\n"
        "chr1\t11\t12\t.\t0\t-\t0.00\t6\nchr1\t150\t151\t.\t333\t+\t33.33\t300\nchr2\t4\t5\t.\t1000\t+\t100.00\t1\n",
        COV.replace("75\t3\t1", "100\t2\t0") + "chr1\t11\t11\t50\t1\t1\n",
    ],
    ids=["bismark", "dss", "numCs", "freqC", "modkit", "pbcpg 3", "pbcpg 2", "bissnp", "a site twice"],
)
def test_every_format_keeps_its_reads(text, cli, tmp_path):
    (path := tmp_path / "a.txt").write_text(text)
    (sizes := tmp_path / "sizes").write_text("1\t200\n")
    cli("import", path, "--out", tmp_path / "stored")
    for reference in (path, tmp_path / "stored"):
        reads = [line.split("\t")[4:] for line in cli("extract", reference, "--counts").splitlines()]
        assert reads == [["3", "1"], ["0", "6"], ["100", "200"], ["1", "0"]]
        binned = cli("extract", reference, "--counts", "--bin-size", 100, "--genome", sizes)
        assert binned == f"1\t0\t100\t30\t3\t7\n1\t100\t200\t{100 / 3}\t100\t200\n"


@pytest.mark.parametrize("unknown", ["NA", "", "inf", "-1"])
@pytest.mark.parametrize(
    "text",
    [
        "chr,base,coverage,freqC,freqT\nchr1,11,4,{},25\nchr1,21,10,10,90\nchr1,31,4,50,50\n",
        "chr,base,coverage,freqC,freqT\nchr1,11,4,{},0.25\nchr1,21,10,0.1,0.9\nchr1,31,4,0.5,0.5\n",
        "chr,pos,N,X\nchr1,11,4,{}\nchr1,21,10,1\nchr1,31,4,2\n",
    ],
    ids=["percent", "fractions", "dss"],
)
def test_reads_without_their_methylated_share_are_not_unmethylated(text, unknown, cli, tmp_path):
    (path := tmp_path / "a.csv").write_text(text.format(unknown))
    assert cli("extract", path, "--counts") == "chr1\t20\t21\t10\t1\t9\nchr1\t30\t31\t50\t2\t2\n"
    assert cli("extract", path, "--counts", "--bin-size", 100).split()[4:] == ["3", "11"]


def test_methylkits_fractions_are_no_percentages_when_chosen_as_a_column(cli, tmp_path):
    (path := tmp_path / "a.txt").write_text(
        "chrBase chr base strand coverage freqC freqT\na chr1 11 F 4 0.75 0.25\nb chr1 12 R 10 0.1 0.9\n"
    )
    both = f"{path}::name=a", f"{path}::name=b,column=freqC"
    assert cli("compute", "--formula", "a - b", "--tracks", *both).split()[3::4] == ["0", "0"]


def test_a_cpgs_strands_are_added_up_before_the_coverage_is_judged(cli, tmp_path):
    rows = [
        ("chr1", 11, "+", 3, 1, "CG", "CGA"),
        ("chr1", 12, "-", 0, 6, "CG", "CGC"),
        ("chr1", 13, "+", 1, 1, "CG", "CGT"),
    ]
    path = write_rows(
        tmp_path / "report.txt", [*rows, ("chr1", 31, "-", 9, 0, "CG", "CGT"), ("chr1", 40, "+", 1, 9, "CHH", "CTT")]
    )
    assert (
        cli("extract", f"{path}::strands=merged,min_coverage=7", "--counts")
        == "chr1\t10\t12\t30\t3\t7\nchr1\t29\t31\t100\t9\t0\n"
    )
    assert "strands=merged adds them up" in cli("inspect", path)
    assert "Remove the option column" in cli("inspect", f"{path}::strands=merged,column=4", fails=True)
    (path := tmp_path / "a.cov").write_text(COV)
    assert "with their strands" in cli("extract", f"{path}::strands=merged", fails=True)


def test_modbam2beds_reads_without_a_call_are_not_counted(cli, tmp_path):
    row = ("chr1", 10, 12, "5mC", 100, ".", 10, 12, "0,0,0", 370, "75.00", 4, 12, 21)
    assert cli("extract", write_rows(tmp_path / "a.bed", [row]), "--counts") == "chr1\t10\t12\t75\t12\t4\n"
    row = (*row[:10], "60.00", 4, 12, 21, 7, 4)
    assert cli("extract", write_rows(tmp_path / "b.bed", [row]), "--counts") == "chr1\t10\t12\t60\t12\t8\n"


@pytest.mark.parametrize("shares", [("75.00", "25.00"), ("0.75", "0.25")])
def test_methylkit_in_percent_or_in_fractions(cli, tmp_path, shares):
    rows = [
        ("chrBase", "chr", "base", "strand", "coverage", "freqC", "freqT"),
        ("chr1.11", "chr1", 11, "F", 8, *shares),
    ]
    assert cli("extract", write_rows(tmp_path / "a.txt", rows), "--counts") == "chr1\t10\t11\t75\t6\t2\n"


@pytest.mark.parametrize("order", [np.array, np.sort], ids=["unsorted", "sorted"])
@pytest.mark.parametrize("reach", [10**4, 10**8], ids=["overlapping", "apart"])
def test_rows_with_their_lengths_are_never_guessed_at(cli, tmp_path, order, reach):
    rng = np.random.default_rng(0)
    starts, lengths = order(rng.integers(0, reach, 300)), rng.integers(100, 400, 300)
    path = write_rows(tmp_path / "a.bed", zip(["chr1"] * 300, starts, starts + lengths, lengths, strict=True))
    assert "format=fragments" in cli("inspect", path, fails=True)
    assert '"library_size": 300' in cli("inspect", f"{path}::format=fragments")
    assert '"kind": "regions"' in cli("inspect", f"{path}::format=bed")


@pytest.mark.parametrize("start", [10, 11])
def test_bismarks_merged_cpgs_in_either_base(cli, tmp_path, start):
    path = write_rows(tmp_path / "a.CpG_report.merged_CpG_evidence.cov", [("chr1", start, 12, 75, 3, 1)])
    assert cli("extract", path) == "chr1\t10\t12\t75\n"


def test_names_tell_statistics_and_summits_from_methylation(cli, tmp_path):
    (path := tmp_path / "a.txt").write_text("CHR\tBP\tP\n1\t5\t0.01\n1\t905\t0.99\n")
    assert type_of(cli, path) == ("signal", None)
    path.write_text("chr1\t0\t1\ts_peak_1\t42.5\nchr1\t900\t901\ts_peak_2\t88.1\n")
    assert type_of(cli, path) == ("signal", None)
    path.write_text('track description="s CHH methylation fractions"\nchr1\t0\t1\t0\nchr1\t9\t10\t0.02\n')
    assert type_of(cli, path) == ("methylation", "fraction")
