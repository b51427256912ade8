"""Columns that are read together are what they would be if read one by one."""

from dataclasses import replace

import pytest

from analysis.engine.sources import Paths
from attributes import read
from attributes.errors import InputError
from tests.support.running import analyse

TABLE = "chrom,start,end,a,b,note,c\nchr2,5,90,1,NA,x,7\nchr1,10,20,2,5,y,8\nchr1,{},40,3,6,z,0\n"
FILES = {
    "apart": (TABLE.format(30), ["c", "a", "5"]),
    "overlapping": (TABLE.format(15), ["c", "a", "b"]),
    "one column twice": (TABLE.format(30), ["a", "a"]),
    "ChromHMM": ("cell\tchr1\na\tb\n0\t1\n1\t1\n0\t0\n", ["b", "a"]),
    "Bismark": ("chr1\t11\t11\t75\t3\t1\nchr1\t21\t21\t10\t1\t9\n", ["5", "4"]),
}


def named(path, columns):
    return [f"{path}::column={column},name=n{at},sample=s{at},field.day={at}" for at, column in enumerate(columns)]


@pytest.mark.parametrize("name", FILES)
def test_together_they_are_the_same(name, tmp_path):
    text, columns = FILES[name]
    (path := tmp_path / "a.txt").write_text(text)
    together, references = Paths(), named(path, columns)
    together.expect(references)
    for reference in [*reversed(references), references[0]]:
        ours, alone = (source.attribute(reference, None) for source in (together, Paths()))
        assert ours.frame(reads=True).equals(alone.frame(reads=True))
        assert ours.regions(every=True)[:, :4].equals(alone.regions(every=True)[:, :4])
        arrays = {"track": None, "table": None, "site_reads": None}
        assert vars(replace(ours, **arrays)) == vars(replace(alone, **arrays))


def test_a_bad_cell_fails_its_column_and_an_unused_column_is_not_looked_at(tmp_path):
    (path := tmp_path / "a.csv").write_text(TABLE.format(30) + "chr1,50,60,4,7,w,oops\n")
    source = Paths()
    source.expect(references := named(path, ["a", "b"]))
    assert source.attribute(references[0], None).rows == 4
    source.expect(references := named(path, ["a", "c"]))
    with pytest.raises(InputError, match="line 5: 'oops'"):
        source.attribute(references[1], None)


def test_an_analysis_parses_a_table_once_and_its_regions_keep_their_columns(tmp_path, monkeypatch):
    rows = "".join(f"chr1,{at}000,{at}500,{at % 7},{at % 5},{at % 3},p{at}\n" for at in range(1, 60))
    (path := tmp_path / "a.csv").write_text("chrom,start,end,a,b,c,name\n" + rows)
    passes, parse = [], read.parse
    monkeypatch.setattr(read, "parse", lambda *given: passes.append(given) or parse(*given))
    *tracks, regions = named(path, "abca")
    result = analyse(tmp_path, "profile", tracks=tracks, regions=[regions])
    assert len(passes) == 2 and "p1" in result.table("sites").collect()["name"]
