import pytest

from analysis.kinds.prioritize import run
from analysis.methods.classification import held_out, significance
from analysis.stats import trees


@pytest.fixture
def few_trees(monkeypatch):
    """For tests of what is read and shown, which need no good model."""
    for module, name in [
        (held_out, "TREES"),
        (held_out, "QUICK_TREES"),
        (held_out, "MOST_ROUNDS"),
        (run, "FINAL_TREES"),
        (significance, "TREES"),
    ]:
        monkeypatch.setattr(module, name, 2)
    monkeypatch.setattr(significance, "STOPPING_SHARE", 0)
    monkeypatch.setattr(trees, "leaf_sizes", lambda rows: [2])
    monkeypatch.setattr(trees, "TUNING_TREES", 6)
