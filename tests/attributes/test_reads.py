"""Reads give the coverage and counts that samtools and bedtools give under the same filters."""

import gzip
import json
import random
import re
import subprocess
from collections import Counter

import pytest

from attributes import site_means
from attributes.formats import text
from tests.reference import fragments as reference
from tests.support.needs import program
from tests.support.running import write_rows

SIZES = {"chr1": 3000, "chr2": 2000, "empty": 500}
HEADER = "".join(f"@SQ\tSN:{chrom}\tLN:{size}\n" for chrom, size in SIZES.items())
LEFT_OUT = "0xF04"


def tool(*command, given=None):
    return subprocess.run(
        [program(command[0]), *map(str, command[1:])], input=given, capture_output=True, check=True
    ).stdout


def a_cigar(rng, spliced):
    middles = ["", "", "2I", "3D", "1X", *([f"{rng.randint(5, 120)}N"] * 3 if spliced else [])]
    body = "".join(f"{rng.randint(3, 20)}{rng.choice('MM=')}{rng.choice(middles)}" for _ in range(2))
    return f"{rng.choice(['', '4S', '3H'])}{body}{rng.randint(3, 20)}M{rng.choice(['', '5S'])}"


def record(name, flag, chrom, start, quality, cigar, mate=None):
    bases = "A" * sum(int(length) for length in re.findall(r"(\d+)[MIS=X]", cigar))
    of_mate = ["*", 0] if mate is None else ["=", mate + 1]
    return "\t".join(map(str, [name, flag, chrom, start + 1, quality, cigar, *of_mate, 0, bases, "*"])) + "\n"


def simulate(seed, spliced=False, kinds=("pair", "pair", "single", "improper", "orphan")):
    rng, lines = random.Random(seed), []
    for number in range(250):
        chrom, kind = rng.choice(["chr1", "chr2"]), rng.choice(kinds)
        first = rng.randrange(SIZES[chrom] - 600)
        second = first + rng.choice([0, rng.randrange(200)])
        shared = rng.choice([0] * 8 + [1024, 1024, 512, 256, 2048])
        qualities = [rng.choice([0, 20, 60, 60]) for _ in "12"]
        if kind == "single":
            flag = shared | rng.choice([0, 16, 16, 0, 4])
            lines.append(record(f"r{number}", flag, chrom, first, qualities[0], a_cigar(rng, spliced)))
            continue
        flags = [shared | flag & ~(2 * (kind == "improper")) for flag in rng.choice([(99, 147), (163, 83)])]
        mates = list(zip(flags, (first, second), qualities, (second, first), strict=True))
        for flag, start, quality, mate in rng.sample(mates, 1 if kind == "orphan" else 2):
            lines.append(record(f"r{number}", flag, chrom, start, quality, a_cigar(rng, spliced), mate))
    rng.shuffle(lines)
    return HEADER + "".join(lines)


def as_bam(sam, path, *order):
    """In many small blocks, so that mates and records fall into different batches."""
    whole = gzip.decompress(
        tool(
            "samtools",
            "sort" if order != ("as is",) else "view",
            "-O",
            "bam",
            *(word for word in order if word != "as is"),
            "-",
            given=sam.encode(),
        )
    )
    blocks = [tool("bgzip", given=whole[first : first + 9001]) for first in range(0, len(whole), 9001)]
    path.write_bytes(b"".join(block[:-28] for block in blocks) + blocks[0][-28:])
    return path


def per_base(bedgraph):
    rows = [line.split("\t") for line in (bedgraph.decode() if isinstance(bedgraph, bytes) else bedgraph).splitlines()]
    return Counter(
        {(chrom, base): float(value) for chrom, start, end, value in rows for base in range(int(start), int(end))}
    )


def some_regions(seed, path):
    rng = random.Random(seed)
    starts = [(chrom, rng.randrange(1500)) for chrom in ("chr1", "chr2") for _ in range(40)]
    rows = sorted({(chrom, start, start + rng.choice([1, 7, 60, 450])) for chrom, start in starts})
    path.write_text("".join(f"{chrom}\t{start}\t{end}\n" for chrom, start, end in rows))
    return rows


def counts_of(output):
    lines = (output.decode() if isinstance(output, bytes) else output).splitlines()
    return {(chrom, int(start), int(end)): int(count) for chrom, start, end, count in map(str.split, lines)}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(text, "BGZIP_GROUP", 4000)


@pytest.mark.parametrize("seed", range(6))
def test_coverage_and_counts_match_the_reference_in_any_order(seed, cli, tmp_path):
    sam, extend = simulate(seed, spliced=seed % 2), [None, 150][seed > 3]
    kept = tool("samtools", "view", "-F", LEFT_OUT, "-q", 10, "-", given=sam.encode()).decode()
    found = reference.fragments(kept, extend)
    regions = some_regions(seed, tmp_path / "regions.bed")
    for order in ([], ["-n"], ["as is"]):
        reads = f"{as_bam(sam, tmp_path / 'a.bam', *order)}::min_quality=10" + (f",extend={extend}" if extend else "")
        assert per_base(cli("extract", reads)) == reference.coverage(found)
        counts = counts_of(cli("extract", reads, "--regions", tmp_path / "regions.bed", "--counts"))
        assert counts == {region: reference.count(found, *region) for region in regions}
        assert json.loads(cli("inspect", reads))["library_size"] == len(found)


@pytest.mark.parametrize("seed", range(3))
def test_reads_by_themselves_match_samtools_depth_and_bedtools(seed, cli, tmp_path):
    import pybedtools

    path = as_bam(simulate(seed, spliced=True), tmp_path / "a.bam")
    depths = map(str.split, tool("samtools", "depth", "-G", LEFT_OUT, "-Q", 30, path).decode().splitlines())
    expected = Counter({(chrom, int(position) - 1): int(depth) for chrom, position, depth in depths})
    assert per_base(cli("extract", f"{path}::cover=reads,min_quality=30")) == expected
    assert cli("extract", f"{path}::cover=reads,keep=all") == str(
        pybedtools.BedTool(path).genome_coverage(bg=True, split=True)
    )


@pytest.mark.parametrize("seed", range(3))
def test_pairs_match_bedtools_and_so_do_their_text_forms(seed, cli, tmp_path):
    path = as_bam(simulate(seed, kinds=["pair"]), tmp_path / "a.bam", "-n")
    bedpe = tool("bedtools", "bamtobed", "-bedpe", "-i", "-", given=tool("samtools", "view", "-bF", "0xB04", path))
    rows = [
        (row[0], min(map(int, row[1:5:3])), max(map(int, row[2:6:3])))
        for row in map(str.split, bedpe.decode().splitlines())
    ]
    (spans := tmp_path / "cells.tsv").write_text(
        "".join(f"{c}\t{s}\t{e}\tAAACGAAAGACTCGGA-1\t{s % 5 + 1}\n" for c, s, e in sorted(rows))
    )
    (sizes := tmp_path / "sizes").write_text("".join(f"{chrom}\t{size}\n" for chrom, size in SIZES.items()))
    (tmp_path / "a.bedpe").write_bytes(bedpe)
    some_regions(seed, regions := tmp_path / "regions.bed")
    for reads in (f"{path}::keep=duplicates", tmp_path / "a.bedpe", spans):
        assert cli("extract", reads) == tool("bedtools", "genomecov", "-bg", "-i", spans, "-g", sizes).decode()
        counts = cli("extract", reads, "--regions", regions, "--counts", "--genome", sizes)
        assert counts_of(counts) == counts_of(tool("bedtools", "intersect", "-c", "-a", regions, "-b", spans))


def test_single_spliced_reads_are_counted_as_bedtools_counts_them(cli, tmp_path):
    sam = re.sub(r"3D", "", simulate(0, spliced=True, kinds=["single"]))
    path = as_bam(tool("samtools", "view", "-hF", LEFT_OUT, "-", given=sam.encode()).decode(), tmp_path / "a.bam")
    some_regions(0, regions := tmp_path / "regions.bed")
    expected = tool("bedtools", "intersect", "-c", "-split", "-a", regions, "-b", path)
    assert counts_of(cli("extract", path, "--regions", regions, "--counts")) == counts_of(expected)


def test_tagalign_and_bamtobed_give_the_bams_numbers(cli, tmp_path):
    sam = simulate(1, kinds=["single"]).replace("\nr", "\nSRR1.")
    path = as_bam(tool("samtools", "view", "-hF", LEFT_OUT, "-", given=sam.encode()).decode(), tmp_path / "a.bam")
    (bed := tmp_path / "reads.bed").write_bytes(tool("bedtools", "bamtobed", "-i", path))
    (tags := tmp_path / "tags.txt").write_text(re.sub(r"SRR\S+\t\d+", "N\t1000", bed.read_text()))
    for other, options in ((bed, "min_quality=30"), (bed, "scale=million"), (tags, "extend=200")):
        assert cli("extract", f"{other}::{options}") == cli("extract", f"{path}::{options}")


def test_what_is_left_out_is_counted_and_a_stored_library_keeps_its_fragments(cli, tmp_path):
    path = as_bam(simulate(2, spliced=True), tmp_path / "a.bam")
    facts = json.loads(cli("inspect", path))
    duplicates = int(tool("samtools", "view", "-c", "-f", 1024, "-F", "0xB04", path))
    assert f"{duplicates} duplicate" in " ".join(facts["notes"]) and facts["type"] == "coverage"
    scaled = per_base(cli("extract", f"{path}::scale=million"))
    assert scaled == pytest.approx(
        {base: depth * 1e6 / facts["library_size"] for base, depth in per_base(cli("extract", path)).items()}
    )
    cli("import", path, "--out", tmp_path / "stored")
    (sizes := tmp_path / "sizes").write_text("2\t2000\n")
    for genome in ([], ["--genome", sizes]):
        stored, direct = (
            cli("extract", reads, "--bin-size", 100, "--counts", *genome) for reads in (tmp_path / "stored", path)
        )
        assert stored == direct and stored.startswith("2\t" if genome else "chr1\t")


def test_cram_needs_no_reference_and_sam_reads_too(cli, tmp_path):
    sam = simulate(3, spliced=True)
    (fasta := tmp_path / "genome.fa").write_text(
        "".join(f">{chrom}\n{'ACGT' * (size // 4)}\n" for chrom, size in SIZES.items())
    )
    path = as_bam(sam, tmp_path / "a.bam")
    tool("samtools", "view", "-C", "-T", fasta, "-o", tmp_path / "a.cram", path)
    fasta.unlink()
    (tmp_path / "a.sam").write_text(sam)
    assert cli("extract", tmp_path / "a.cram") == cli("extract", tmp_path / "a.sam") == cli("extract", path)
    (tmp_path / "a.cram").write_bytes((tmp_path / "a.cram").read_bytes()[:-38])
    assert "CRAM file that is cut off" in cli("extract", tmp_path / "a.cram", fails=True)


def test_a_cut_off_bam_is_refused_wherever_it_is_cut(cli, tmp_path):
    whole = as_bam(simulate(4), path := tmp_path / "a.bam").read_bytes()
    inner = gzip.decompress(whole)
    for cut in (
        whole[:-28],
        whole[:3000],
        whole[:3000] + whole[-28:],
        tool("bgzip", given=inner[:-9]),
        tool("bgzip", given=inner[:20]),
    ):
        path.write_bytes(cut)
        assert "cut off" in cli("extract", path, fails=True)


def test_reads_of_another_assembly_and_options_that_cannot_apply_are_refused(cli, tmp_path):
    path = as_bam(simulate(5), tmp_path / "a.bam")
    assert "another assembly" in cli("extract", path, "--genome", "hg19", fails=True)
    assert "does not apply" in cli("extract", f"{path}::column=4", fails=True)
    assert "below min_quality" in cli("extract", f"{path}::min_quality=99", fails=True)
    assert "bins or regions" in cli("extract", path, "--counts", fails=True)


@pytest.mark.parametrize("counts", [[], ["--counts"]])
@pytest.mark.parametrize("at_once", [1, 37, site_means.BINS_AT_ONCE])
def test_a_binned_bigwig_holds_the_bedgraphs_values(at_once, counts, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(site_means, "BINS_AT_ONCE", at_once)
    command = ["extract", as_bam(simulate(6, spliced=True), tmp_path / "a.bam"), "--bin-size", 7, *counts]
    cli(*command, "--out", tmp_path / "a.bw")
    assert per_base(cli("extract", tmp_path / "a.bw")) == pytest.approx(per_base(cli(*command)), rel=1e-6)


@pytest.mark.parametrize("rest", ["N\t60\t+\t1", "150", "V300012345L1C001R0010000001\t40\t-"])
def test_fragments_as_other_pipelines_write_them(cli, tmp_path, rest):
    path = tmp_path / ("a.fragments.bed" if rest == "150" else "a.bed")
    path.write_text("".join(f"chr1\t{at}\t{at + 150}\t{rest}\n" for at in range(0, 10_000, 50)))
    assert counts_of(cli("extract", path, "--bin-size", 20_000, "--counts")) == {("chr1", 0, 10_100): 200}


def test_peaks_with_their_widths_are_no_fragments(cli, tmp_path):
    path = write_rows(tmp_path / "a.bed", [("chr1", at, at + 150, 150) for at in range(0, 100_000, 500)])
    assert "no reads to count" in cli("extract", path, "--bin-size", 20_000, "--counts", fails=True)


def test_regions_on_a_chromosome_without_reads_count_zero_on_a_genome_too(cli, tmp_path):
    header = "@SQ\tSN:chr1\tLN:1000\n@SQ\tSN:chrY\tLN:1000\n"
    (path := tmp_path / "a.sam").write_text(header + "r\t0\tchr1\t11\t42\t50M\t*\t0\t0\t*\t*\n")
    sizes = write_rows(tmp_path / "a.sizes", [("chr1", 1000), ("chrY", 1000)])
    regions = write_rows(tmp_path / "regions.bed", [("chr1", 0, 100), ("chrY", 0, 100)])
    assert counts_of(cli("extract", path, "--regions", regions, "--counts", "--genome", sizes)) == {
        ("chr1", 0, 100): 1,
        ("chrY", 0, 100): 0,
    }


@pytest.mark.parametrize("duplicates", [((), ()), ((1,), (1,)), ((), (1,))], ids=["old", "BED", "paired TagAlign"])
def test_chromaps_rows_are_reads_with_a_mapping_quality(cli, tmp_path, duplicates):
    rows = [("chr1", 100 * n, 100 * n + 50, "N", 60 if n < 6 else 3, "+-"[n % 2], *duplicates[n % 2]) for n in range(8)]
    path = write_rows(tmp_path / "a.bed", rows)
    assert json.loads(cli("inspect", path))["library_size"] == 8
    facts = json.loads(cli("inspect", f"{path}::min_quality=30"))
    assert facts["library_size"] == 6 and "2 rows below min_quality were left out." in facts["notes"]


def test_encodes_tagalign_has_no_mapping_quality(cli, tmp_path):
    path = write_rows(tmp_path / "a.tagAlign", [("chr1", 0, 50, "N", 1000, "+")])
    assert "min_quality does not apply" in cli("extract", f"{path}::min_quality=30", fails=True)
