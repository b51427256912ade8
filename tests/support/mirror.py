"""A mirror of references, in a folder and on loopback. The real sources are never contacted."""

import gzip
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def gene(name, strand, coding, *exons, chrom="chr1"):
    """A row of UCSC's ncbiRefSeqSelect."""
    starts, ends = ("".join(f"{exon[side]}," for exon in exons) for side in (0, 1))
    span = exons[0][0], exons[-1][1]
    frames = "0," * len(exons)
    return 585, f"NM_{name}", chrom, strand, *span, *coding, len(exons), starts, ends, 0, name, "cmpl", "cmpl", frames


TABLES = {
    "ncbiRefSeqSelect.txt.gz": [
        gene("FORWARD1", "+", (10_200, 17_500), (10_000, 10_500), (13_000, 13_400), (17_000, 18_000)),
        gene("REVERSE1", "-", (25_300, 31_800), (25_000, 26_000), (31_000, 32_000)),
        gene("ELSEWHERE", "+", (5_000, 5_000), (5_000, 6_000), chrom="chr2"),
    ],
    "cpgIslandExt.txt.gz": [
        (585, "chr1", start, start + 600, "CpG: 50", 600, 50, 400, 16.7, 66.7, 0.8) for start in (9_800, 31_700)
    ],
    "gap.txt.gz": [
        (585, "chr1", 0, 1_000, 1, "N", 1_000, "telomere", "no"),
        (586, "chr1", 177_417, 227_417, 4, "N", 50_000, "clone", "yes"),
    ],
    "hg19-blacklist.v2.bed.gz": [("chr1", 20_000, 22_000, "High Signal Region"), ("chr2", 0, 900, "Low Mappability")],
}


def packed(rows):
    return gzip.compress("".join("\t".join(map(str, row)) + "\n" for row in rows).encode(), mtime=0)


def write_mirror(folder):
    (folder / "hg19").mkdir(parents=True)
    for name, rows in TABLES.items():
        (folder / "hg19" / name).write_bytes(packed(rows))
    return folder


def real_mirror(folder, data):
    """Ensembl's protein-coding genes, which have no exons here, and ENCODE's blacklist."""
    (folder / "hg19").mkdir(parents=True)
    for ours, theirs in {
        "hg19.protein-coding-genes.bed.gz": "ncbiRefSeqSelect.txt.gz",
        "hg19-blacklist.v2.bed.gz": "hg19-blacklist.v2.bed.gz",
    }.items():
        (folder / "hg19" / theirs).write_bytes((data / "genes-and-blacklists" / ours).read_bytes())
    return folder


@contextmanager
def served(folder, answers=None):
    """Gives the address, and a list of the paths asked for. `answers` has a handler's own answer by a file's name."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            (answers or {}).get(self.path.rpartition("/")[2], SimpleHTTPRequestHandler.do_GET)(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()
