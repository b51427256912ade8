"""Without a genome, a spike-in is known by its name, unless it is the organism under study."""

import pytest

from tests.support.running import analyse, write_rows


@pytest.mark.parametrize(("yeast", "human", "kept"), [(100, 1000, ["chr1"]), (1000, 100, ["chr1", "yeast_chrI"])])
def test_the_organism_with_most_rows_stays(tmp_path, yeast, human, kept):
    places = [("yeast_chrI", 100 * row) for row in range(yeast)] + [("chr1", 10_000 * row) for row in range(human)]
    tracks = [
        write_rows(tmp_path / f"{cycle}.bedGraph", [(chrom, at, at + 50, at % cycle / 2) for chrom, at in places])
        for cycle in (7, 11)
    ]
    assert list(analyse(tmp_path, "correlate", tracks=tracks).sizes) == kept
