from tests.attributes import fuzz


def test_damaged_files_are_read_or_clearly_refused(tmp_path):
    contents = fuzz.samples(tmp_path)
    assert {fuzz.try_file(seed, contents, tmp_path) for seed in range(500)} == {True, False}


def test_random_formulas_are_computed_or_clearly_refused():
    assert {fuzz.try_formula(seed) for seed in range(500)} == {True, False}
