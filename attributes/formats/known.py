"""The one table of known formats. Recognition, the manual's table and the upload page's list all come from it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from attributes.errors import InputError, listed
from attributes.formats import bam, bed, bigbed, bigwig, chromhmm, dna, gff, methylation, read_rows, table, ucsc
from attributes.formats.plan import Plan
from attributes.formats.sheet import Sheet
from attributes.options import LIGHT, ReadOptions
from attributes.validation import changed

ALWAYS = ("format", *LIGHT)
"""Read options that depend on what a file holds, and not on its format."""
COLUMNS = ("column", "base", "chrom_column", "start_column", "end_column", "decimal", "track", "sheet")
REGIONS = (*COLUMNS, "feature")
SITES = (*COLUMNS, "min_coverage", "strands")
ALIGNMENTS = ("min_quality", "keep", "cover", "extend", "scale")


@dataclass(frozen=True)
class Known:
    name: str
    title: str
    coordinates: str
    value: str
    type: str
    gaps: str
    options: tuple[str, ...] = REGIONS
    """The read options that apply, besides ALWAYS."""
    begins: Callable[[bytes], object] | None = None
    """The signature of a format that its first bytes tell."""
    fits: Callable[[Sheet], object] | None = None
    """The signature of a format that its header or the shape of its columns tells."""
    plan: Callable[[Sheet, str, ReadOptions], Plan] | None = None

    def require_applicable(self, options: ReadOptions, source: str) -> None:
        if idle := [name for name in changed(options) if name in ReadOptions.model_fields and not self.takes(name)]:
            raise InputError(
                f"{source} is read as {self.title}, to which the read option {listed(idle)} does not apply. Remove it."
            )

    def takes(self, option: str) -> bool:
        return option in ALWAYS or option in self.options


def starting(*signatures: bytes) -> Callable[[bytes], bool]:
    return lambda head: head.startswith(signatures)


def by_lines(kind: str) -> Callable[[bytes], bool]:
    return lambda head: chromhmm.recognise(head.decode("utf-8-sig", "replace")) == kind


def positional(fits: Callable[[Sheet], bool]) -> Callable[[Sheet], bool]:
    return lambda sheet: fits(sheet) and bed.is_positional(sheet)


def of_reads(name: str, title: str, value: str, options: tuple[str, ...], **signature: Callable) -> Known:
    return Known(name, title, "0-based" if "fits" in signature else "", value, "coverage", "zero", options, **signature)


def of_sites(name: str, title: str, base: str, value: str, fits: Callable[[Sheet], bool], *options: str) -> Known:
    return Known(name, title, base, value, "methylation", "missing", (*SITES, *options), None, fits, methylation.plan)


def of_peaks(name: str, title: str, value: str, fits: Callable[[Sheet], bool]) -> Known:
    return Known(name, title, "0-based", value, "signal", "zero", fits=positional(fits), plan=bed.plan)


def titled(name: str, title: str, value: str, type: str, gaps: str, fits: Callable[[Sheet], bool]) -> Known:
    return Known(name, title, "1-based", value, type, gaps, fits=fits, plan=table.plan)


BY_VALUES = "by the values"
# fmt: off
TABLE = (
    Known("bigwig", "bigWig", "0-based", "the value, never a zoom level", BY_VALUES, BY_VALUES, (),
          starting(bigwig.MAGIC)),
    Known("bigbed", "bigBed", "0-based", "as BED and its relatives", BY_VALUES, BY_VALUES,
          (*SITES, *REGIONS, "modification", "context"), starting(bigbed.MAGIC)),
    of_reads("bam", "BAM", "fragments per base", ALIGNMENTS, begins=starting(bam.MAGIC)),
    of_reads("cram", "CRAM", "as BAM; its reference is not needed", ALIGNMENTS, begins=starting(bam.CRAM_MAGIC)),
    of_reads("sam", "SAM with its header", "as BAM", ALIGNMENTS, begins=bam.SAM_HEADER.match),
    Known("2bit", "2bit", "from the chromosome's start", "DNA", "", "missing", (), starting(dna.TWO_BIT)),
    Known("fasta", "FASTA", "from the chromosome's start", "DNA", "", "missing", (), dna.recognise),
    Known("statebyline", "ChromHMM state-by-line", "line i is bin i", "states", "", "missing", ("step",),
          by_lines("statebyline")),
    Known("binary", "ChromHMM binary", "line i is bin i", "one 0/1 signal per mark", BY_VALUES, "missing",
          ("step", "column"), by_lines("binary")),
    Known("wig", "WIG", "1-based; four-column sections 0-based", "the value", BY_VALUES, BY_VALUES, ("track",)),
    Known("gff", "GFF3 or GTF", "1-based", "regions", "", "zero", fits=gff.is_gff, plan=gff.plan),
    of_sites("methylkit", "methylKit", "1-based", "percent, from `freqC` or from `numCs` and `numTs`",
             methylation.is_methylkit),
    of_sites("dss", "DSS", "1-based", "percent, from `N` and `X`", methylation.is_dss),
    of_sites("cytosine", "Bismark cytosine report", "1-based", "percent, of CG or the chosen `context`",
             methylation.is_cytosine_report, "context"),
    of_sites("methyldackel", "MethylDackel", "0-based", "percent", methylation.is_methyldackel),
    of_sites("bismark", "Bismark coverage", "1-based; `.zero.cov` 0-based", "percent", methylation.is_bismark),
    of_sites("bedmethyl", "bedMethyl", "0-based", "percent, of 5mC in CG or the chosen `modification` and `context`",
             methylation.is_bedmethyl, "modification", "context"),
    of_sites("modkit", "modkit bedGraph", "0-based", "the fraction in column 4",
             positional(methylation.is_modkit_bedgraph)),
    of_sites("pbcpg", "PacBio's pb-CpG-tools", "0-based", "percent, the `mod_score`", methylation.is_pacbio),
    of_sites("bissnp", "Bis-SNP's BED 6+2", "0-based", "percent, in column 7", methylation.is_bis_snp),
    of_reads("tagalign", "tagAlign", "reads per base", ("min_quality", "extend", "scale"), fits=read_rows.is_tagalign),
    of_reads("bedreads", "reads as BED (`bamtobed`)", "reads per base", ("min_quality", "extend", "scale"),
             fits=read_rows.is_bed_of_reads),
    of_reads("bedpe", "BEDPE", "fragments per base", ("min_quality", "scale"), fits=read_rows.is_bedpe),
    of_reads("fragments", "10x fragments", "fragments per base, without duplicates", ("scale",),
             fits=positional(read_rows.is_fragments)),
    titled("macs", "MACS peaks.xls", "`fold_enrichment`", "signal", "zero", table.is_macs),
    titled("homer", "HOMER peaks", "the tag count or peak score", "signal", "zero", table.is_homer),
    titled("saf", "SAF, or featureCounts of single stretches", "regions, or a column", BY_VALUES,
           "missing; zero for regions", table.is_saf),
    titled("seg", "copy-number segments (.seg)", "`seg.mean`; one track per sample", BY_VALUES, "missing",
           table.is_seg),
    titled("methylkit_table", "methylKit's united samples or differences", "`meth.diff`, or a column", BY_VALUES,
           "missing", table.is_methylkit_table),
    titled("illumina", "Illumina array table", "beta; probes without a position are left out", "methylation",
           "missing", table.is_illumina),
    titled("diffbind", "DiffBind report", "a column", BY_VALUES, "missing",
           lambda sheet: sheet.has("start", "end", "conc", "fold")),
    Known("genepred", "UCSC genePred or refFlat", "0-based", "regions, with exons", "", "zero",
          fits=lambda sheet: ucsc.gene_offset(sheet) is not None, plan=ucsc.plan),
    Known("cpgislands", "UCSC cpgIslandExt", "0-based", "regions", "", "zero",
          fits=lambda sheet: ucsc.island_offset(sheet) is not None, plan=ucsc.plan),
    of_peaks("narrowpeak", "narrowPeak or IDR", "column 7; -1 is missing", bed.is_narrowpeak),
    of_peaks("broadpeak", "broadPeak", "column 7; -1 is missing", bed.is_broadpeak),
    of_peaks("gappedpeak", "gappedPeak", "column 13", bed.is_gappedpeak),
    of_peaks("seacr", "SEACR", "the total signal", bed.is_seacr),
    Known("bedgraph", "bedGraph", "0-based", "the value", BY_VALUES, BY_VALUES, fits=positional(bed.is_bedgraph),
          plan=bed.plan),
    Known("states", "ChromHMM segments", "0-based", "states", "", "missing", COLUMNS,
          fits=positional(bed.is_segmentation), plan=bed.plan),
    Known("bed", "BED", "0-based", "regions; or column 5, if that varies", BY_VALUES, BY_VALUES,
          fits=bed.is_positional, plan=bed.plan),
    Known("table", "a table (CSV, TSV, XLSX or Parquet)", "see below", "the one column of numbers, or `column`",
          BY_VALUES, "missing; zero for regions", fits=lambda sheet: True, plan=table.plan),
)
# fmt: on
"""The first whose signature fits is taken."""
BY_NAME = {known.name: known for known in TABLE}

NOT_TRACKS = {
    rb"BZh9|\xfd7zX|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "compressed with something other than gzip. Unpack it first",
    rb"\x88\x8f\xfc\x26": "a big-endian bigWig. Convert it with UCSC's bigWigToBedGraph",
    rb"\x87\x89\xf2\xeb": "a big-endian bigBed. Convert it with UCSC's bigBedToBed",
    rb"BAI\x01|CSI\x01|TBI\x01": "an index. Choose the file that it belongs to, which needs no index here",
    rb"@[^\n]+\n[ACGTN]+\r?\n\+": "FASTQ, whose reads have no positions yet. Align them first",
    rb"\x89HDF": "HDF5, such as a .cool or .h5ad file. Export its values as bedGraph",
    rb"%PDF": "a PDF. Choose the file that holds the data",
}


def by_head(head: bytes, source: str, options: ReadOptions) -> Known | None:
    """The format that a file's first bytes show, or that the user has named and that needs no columns."""
    for signature, advice in NOT_TRACKS.items():
        if re.match(signature, head):
            raise InputError(f"{source} is {advice}.")
    named = BY_NAME[options.format] if options.format else None
    if named and named.name in ("binary", "statebyline"):
        return named
    found = next((known for known in TABLE if known.begins and known.begins(head)), None)
    if named and found and found.name in ("binary", "statebyline"):
        found = None
    # A bigBed holds rows of another format, which the user may name.
    if named and named is not found and (named.begins or (found and found.name != "bigbed")):
        raise InputError(f"{source} does not begin as {named.title} does. Leave the format to be recognised.")
    return found


def by_columns(sheet: Sheet, options: ReadOptions) -> Known:
    if options.format not in (None, "bigbed"):
        return BY_NAME[str(options.format)]
    sheet = sheet.with_plain_positions()
    found = next(known for known in TABLE if known.fits and known.fits(sheet))
    # Single positions and their values look like BED's starts and ends.
    is_table = found.name == "bed" and options.start_column and (sheet.header or sheet.width == 3)
    return BY_NAME["table"] if is_table else found
