"""Feed our parsers damaged input. Anything but an answer or an InputError is a fault.

`python -m tests.attributes.fuzz files 600` or `… formulas 600` runs for that many seconds; test_fuzz.py takes a sample.
"""

import gzip
import json
import random
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import get_args

import polars as pl
import pybigtools

from analysis.engine.glance import profile
from attributes import derive, formula
from attributes.build import from_frame
from attributes.errors import InputError
from attributes.genome import built_in, read_sizes
from attributes.options import Format, ReadOptions
from attributes.read import read
from tests.attributes import test_formats, test_saved_files

PIECES = [
    "\t",
    " ",
    "\n",
    "\r",
    ",",
    ";",
    '"',
    "#",
    "-",
    ".",
    ":",
    "=",
    ">",
    "0",
    "1",
    "2",
    "1e400",
    "9" * 25,
    "NA",
    "inf",
    "chr1",
    "track name=x\n",
    "fixedStep chrom=c start=1\n",
    "start",
    "chrom",
    "value",
    "^a$",
    "*",
    "é",
    "²",
    "٣",
    "\ufeff",
]
OPTIONS = {
    "column": ["*", "none", "1", "4", "5", "value"],
    "base": [0, 1],
    "format": get_args(Format),
    "feature": ["gene", "exon", "tss"],
    "gaps": ["zero", "missing"],
    "average": [2],
    "chrom_column": ["1", "2"],
    "start_column": ["1", "3"],
    "end_column": ["2", "4"],
    "track": [1, 2],
    "decimal": ["comma"],
    "min_coverage": [5],
}
WORDS = [
    "a",
    "b",
    "`a`",
    "1",
    "0",
    "1e308",
    ".5",
    "(",
    ")",
    ",",
    "+",
    "-",
    "*",
    "/",
    "^",
    "<",
    "==",
    "!",
    "&",
    " or ",
    "=",
    "`",
    " ",
    "_0",
    "j",
    *(f"{name}(" for name in [*formula.FUNCTIONS, *formula.WHOLE]),
]


def samples(folder):
    texts = [*test_saved_files.SAME.values(), *test_saved_files.WRONG.values()]
    for header, line in (test_formats.SIGNALS | test_formats.SITES).values():
        values = [
            {"c": "chr1", "s": s, "first": s + 1, "e": s + 5, "n": 5, "v": s, "m": s, "u": 100 - s, "reads": 100}
            for s in (10, 20, 50)
        ]
        texts.append(header + "".join(line.format(**row) + "\n" for row in values))
    texts += [
        "##gff-version 3\nchr1\tx\tgene\t1\t90\t.\t+\t.\tID=g;Name=A\nchr1\tx\texon\t5\t9\t.\t+\t.\tParent=g\n",
        "chr1\t10\t90\tABC\t0\t-\t10\t90\t0\t2\t10,20,\t0,60,\n",
        "chr1\t0\t200\tE1\nchr1\t200\t400\tE2\n",
        "cell\tchr1\nA\tB\n0\t1\n2\t0\n",
        "cell\tchr1\nMaxState E\n1\n2\n",
        ">chr1\nACGTn\n>chr2\nacgt\n",
        "chr1\t1000\nchr2\t500\n",
    ]
    pybigtools.open(str(folder / "a.bw"), "w").write({"chr1": 99}, [("chr1", 0, 5, 1.0), ("chr1", 7, 9, 2.0)])
    return [*(text.encode() for text in texts), (folder / "a.bw").read_bytes()]


def damaged(content, rng):
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        place, length = rng.randrange(len(content) + 1), rng.choice([0, 1, 1, 3, 20, 9999])
        piece = rng.choice([b"", rng.choice(PIECES).encode(), rng.randbytes(min(length, 4)), content[:place][-30:]])
        content = content[:place] + piece + content[place + length :]
    return gzip.compress(content)[: rng.choice([None, -3])] if rng.random() < 0.03 else content


def try_file(seed, contents, folder):
    rng = random.Random(seed)
    (path := folder / "input").write_bytes(content := damaged(rng.choice(contents), rng))
    options = {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.06}
    try:
        with suppress(InputError):
            read_sizes(path, "sizes")
        for attribute in read(path, ReadOptions(**options), built_in("hg19") if rng.random() < 0.2 else None):
            json.dumps([attribute.describe(), profile(attribute)], allow_nan=False)
    except InputError:
        return False
    except BaseException as error:
        error.add_note(f"seed {seed}: {content[:400]!r} {options}")
        raise
    return True


def try_formula(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices(WORDS, k=rng.randint(0, 3))) + "a" + "".join(rng.choices(WORDS, k=rng.randint(0, 3)))
    text += rng.choice(["", "b", "1"]) + ")" * max(text.count("(") - text.count(")"), 0)
    rows = pl.DataFrame(
        {"chrom": ["chr1", "chr1", "chr2"], "start": [0, 20, 0], "end": [9, 30, 5], "value": [0.0, -2.5, 1e300]}
    )
    try:
        derive.compute(
            text,
            [from_frame("a", rows, None), from_frame("b", rows[1:].drop("value"), None)],
            "c",
            bin_size=rng.choice([None, 7]),
        )
    except InputError:
        return False
    except BaseException as error:
        error.add_note(f"seed {seed}: {text!r}")
        raise
    return True


if __name__ == "__main__":
    faults, deadline = {}, time.monotonic() + float(sys.argv[2])
    with tempfile.TemporaryDirectory() as name:
        contents = samples(Path(name))
        for seed in count(int(sys.argv[3]) if sys.argv[3:] else 0):
            if time.monotonic() > deadline:
                break
            try:
                try_file(seed, contents, Path(name)) if sys.argv[1] == "files" else try_formula(seed)
            except BaseException as error:
                if isinstance(error, KeyboardInterrupt):
                    raise
                if faults.setdefault(repr(error)[:50], seed) == seed:
                    print(repr(error)[:300], *error.__notes__, sep="\n  ", flush=True)
    sys.exit(f"{len(faults)} kinds of fault up to seed {seed:,}" if faults else print(f"No fault up to seed {seed:,}"))
