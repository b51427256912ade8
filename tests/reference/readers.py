"""Real files read by plain loops and by outside libraries: rows of (chrom, start, end, value)."""

import gzip

import pybigtools

COLUMNS = {"bedgraph": 3, "states": 3, "bed": 4, "narrowpeak": 6, "broadpeak": 6, "gappedpeak": 12}


def lines_of(path):
    content = path.read_bytes()
    text = (gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content).decode()
    return [line for line in text.splitlines() if line.strip() and not line.startswith(("#", "track", "browser"))]


def number(cell):
    return float("nan") if cell in ("NA", ".") else float(cell)


def rows_of(path, kind, valued):
    """`valued` says whether the rows have a value of their own, and not just 1."""
    if kind in ("bigwig", "bigbed"):
        file = pybigtools.open(str(path))
        rows = [(chrom, *row) for chrom in file.chroms() for row in file.records(chrom)]
        column = 3 if kind == "bigwig" else 6 if len(rows[0]) == 9 and "." in rows[0][6] else 4
        return [(*row[:3], float(row[column]) if valued else 1) for row in rows]
    lines = lines_of(path)
    rows = [line.split() for line in lines]
    if path.suffix == ".wig":
        return list(wig_rows(rows))
    if kind in COLUMNS:
        value = str if kind == "states" else number
        return [(r[0], int(r[1]), int(r[2]), value(r[COLUMNS[kind]]) if valued else 1) for r in rows]
    if kind == "bedmethyl":
        return [(r[0], int(r[1]), int(r[2]), float(r[10])) for r in rows if r[3][:1] != "h" and int(r[9])]
    if kind == "bismark":
        return [(r[0], int(r[1]) - 1, int(r[2]), float(r[3])) for r in rows]
    if kind == "cytosine":
        covered = [(r[0], int(r[1]), int(r[3]), int(r[3]) + int(r[4])) for r in rows if r[5] == "CG"]
        return [(chrom, place - 1, place, 100 * some / reads) for chrom, place, some, reads in covered if reads]
    if kind == "methylkit":
        return [(r[1], int(r[2]) - 1, int(r[2]), float(r[5])) for r in rows[1:]]
    if kind == "gff":
        rows = [line.split("\t") for line in lines if "\t" in line]
        return [
            (r[0], int(r[3]) - 1, int(r[4]), 1)
            for r in rows
            if (r[2], r[3]) not in [("region", "1"), ("chromosome", "1")]
        ]
    if kind == "table":
        shift = rows[0][0] == "seqnames"
        return [(r[0], int(r[1]) - shift, int(r[2]), float(r[-1]) if valued else 1) for r in rows if r[1].isdigit()]
    if kind == "statebyline":
        return list(runs(rows[0][1], [row[0] for row in rows[2:]]))
    assert kind == "binary", kind
    return list(runs(rows[0][1], [float(row[0]) for row in rows[2:]]))


def runs(chrom, values):
    first = 0
    for index, value in enumerate([*values, None]):
        if value != values[first]:
            yield chrom, first * 200, index * 200, values[first]
            first = index


def wig_rows(rows):
    for row in rows:
        if row[0].endswith("Step"):
            section = dict(cell.split("=") for cell in row[1:])
            place = int(section.get("start", 0))
        elif len(row) == 4:
            yield row[0], int(row[1]), int(row[2]), float(row[3])
        else:
            start = (int(row[0]) if len(row) == 2 else place) - 1
            yield section["chrom"], start, start + int(section.get("span", 1)), float(row[-1])
            place += int(section.get("step", 1))


def fasta(path):
    records = "\n".join(lines_of(path)).split(">")[1:]
    return {record.split()[0]: record.partition("\n")[2].replace("\n", "") for record in records}
