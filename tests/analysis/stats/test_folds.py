import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats.folds import make_folds
from attributes.errors import InputError


def folds_of(sizes, scheme, count, width=100, step=100):
    chroms = np.repeat(np.arange(len(sizes)), sizes)
    starts = np.concatenate([np.arange(size) * step for size in sizes])
    return make_folds(chroms, starts, starts + width, scheme, count, np.random.default_rng(0)), chroms, starts


@given(
    st.lists(st.integers(1, 60), min_size=1, max_size=8).filter(lambda sizes: sum(sizes) > 1),
    st.sampled_from(["chromosome", "block", "random"]),
    st.integers(2, 12),
    st.sampled_from([100, 350]),
)
def test_no_fold_is_empty_and_none_trains_on_bases_that_it_holds_out(sizes, scheme, count, width):
    folds, chroms, starts = folds_of(sizes, scheme, count, width)
    assert 2 <= folds.count <= count
    assert set(folds.of) == set(range(folds.count))
    for fold in range(folds.count):
        held, training = folds.held_out(fold), folds.training(fold)
        assert sorted([*held, *training, *folds.buffers[fold]]) == list(range(len(chroms)))
        together = chroms[held, None] == chroms[training]
        if folds.scheme == "chromosome":
            assert not together.any()
        if folds.scheme == "block":
            assert (np.abs(starts[held, None] - starts[training])[together] >= width).all()


def test_chromosomes_are_balanced_over_folds():
    folds, _, _ = folds_of([50, 40, 30, 30, 20, 10], "chromosome", 3)
    assert np.bincount(folds.of).tolist() == [60, 60, 60]


@pytest.mark.parametrize("sizes", [[1000], [500, 500], [900, 50, 50]])
def test_blocks_stand_in_where_chromosomes_cannot_be_held_out(sizes):
    folds, _, _ = folds_of(sizes, "chromosome", 5)
    assert (folds.scheme, folds.count) == ("block", 5)


@pytest.mark.parametrize(("step", "rows"), [(100, 50), (100_000, 10)])
def test_the_buffer_is_a_quarter_of_a_block_and_at_most_a_megabase(step, rows):
    folds, _, _ = folds_of([1000], "block", 5, step, step)
    assert folds.buffers[2].tolist() == [*range(400 - rows, 400), *range(600, 600 + rows)]
    assert folds.training(2).tolist() == [*range(400 - rows), *range(600 + rows, 1000)]
    some = np.arange(0, 1000, 7)
    assert some[folds.take(some).training(2)].tolist() == [row for row in folds.training(2) if row % 7 == 0]


def test_one_row_is_refused():
    with pytest.raises(InputError, match="at least two"):
        folds_of([1], "random", 5)


def test_blocks_for_filling_gaps_are_ten_gaps_long_with_half_a_gap_on_each_side():
    rows, rng = np.arange(6000), np.random.default_rng(0)
    folds = make_folds(0 * rows, rows, rows + 1, "block", 3, rng, gap=40)
    assert folds.of.tolist() == (rows // 400 % 3).tolist()
    assert folds.buffers[1][:40].tolist() == [*range(380, 400), *range(800, 820)]
    whole, plain = (make_folds(0 * rows, rows, rows + 1, "block", 3, rng, gap) for gap in (2**40, None))
    assert np.array_equal(whole.of, plain.of) and np.array_equal(whole.training(1), plain.training(1))
