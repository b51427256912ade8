"""The 2bit reader, against a plain writer and against py2bit."""

import re
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attributes.errors import InputError
from attributes.formats import two_bit

GENOMES = st.lists(st.text("ACGTNacgt", min_size=1, max_size=40), min_size=1, max_size=3)


def packed(sequences, version=0):
    def runs(pattern, bases):
        found = list(re.finditer(pattern, bases))
        numbers = [len(found), *(run.start() for run in found), *(len(run[0]) for run in found)]
        return struct.pack(f"<{len(numbers)}I", *numbers)

    index, records = b"", b""
    for number, bases in enumerate(sequences):
        index += struct.pack(
            "<B2s" + "IQ"[version], 2, b"c%d" % number, 16 + len(sequences) * (7, 11)[version] + len(records)
        )
        digits = (bases.upper() + "T" * (-len(bases) % 4)).translate(str.maketrans("TCAGN", "01230"))
        records += struct.pack("<I", len(bases)) + runs("[Nn]+", bases) + runs("[a-z]+", bases) + bytes(4)
        records += int(digits, 4).to_bytes(len(digits) // 4)
    return struct.pack("<4I", 0x1A412743, version, len(sequences), 0) + index + records


def letters_in(path):
    found = []
    for name, codes in two_bit.pieces(path, path.name):
        found += [""] * bool(name)
        found[-1] += "".join("ACGTN...acgtn"[code] for code in codes)
    return found


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("two_bit") / "genome.2bit"


@settings(max_examples=40)
@given(GENOMES, st.sampled_from([0, 1]), st.sampled_from([4, 12, 2**22]))
def test_it_gives_back_what_was_written(path, sequences, version, step):
    path.write_bytes(packed(sequences, version))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(two_bit, "STEP", step)
        assert letters_in(path) == sequences


def test_it_agrees_with_py2bit(path):
    py2bit = pytest.importorskip("py2bit", reason="it has wheels only for x86-64 Linux")
    rng = np.random.default_rng(0)
    path.write_bytes(packed(["".join(rng.choice(list("ACGTNacgtn"), size)) for size in (1, 999, 5002)]))
    theirs = py2bit.open(str(path), True)
    assert letters_in(path) == [theirs.sequence(chrom) for chrom in theirs.chroms()]


def test_a_file_that_is_cut_off_or_damaged_is_refused(path):
    whole = packed(["ACgtNNA", "ttNGA"])
    a_run_past_the_end = whole[:42] + b"\xff" + whole[43:]
    for content in [*(whole[:length] for length in range(len(whole))), a_run_past_the_end]:
        path.write_bytes(content)
        with pytest.raises(InputError, match="cut off or damaged"):
            letters_in(path)
