"""Small and odd pairs, under every option, give pages or an explanation, and never a warning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.pages.render import page_html, page_of
from attributes.errors import InputError
from tests.support.running import analyse
from tests.support.strategies import attribute_of, signals

OPTIONS = {
    "method": st.sampled_from(["pearson", "spearman"]),
    "weighting": st.sampled_from(["base", "piece"]),
    "select": st.sampled_from(["fdr", "z", "quantile"]),
    "bin_size": st.sampled_from([None, None, 1, 7, 200]),
    "window_sizes": st.sampled_from([None, [20], [20, 33, 10**9]]),
    "overlap": st.sampled_from([0, 0.5, 0.95]),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=30)
@given(
    st.lists(signals(), min_size=3, max_size=3),
    st.sampled_from(["two", "three", "control"]),
    st.fixed_dictionaries(OPTIONS),
)
def test_any_small_input_gives_pages_or_an_explanation(tmp_path, drawn, shape, options):
    tracks = [attribute_of(name, signal) for name, signal in zip(("<script>", "^.*$", "start"), drawn, strict=True)]
    control = [tracks.pop()] if shape == "control" else None
    try:
        result = analyse(
            tmp_path, "correlate", tracks=tracks[: 3 if shape == "three" else 2], control=control, **options
        )
    except InputError as error:
        assert any(reason in str(error) for reason in ("constant", "share no", "too few"))
        return
    first = result.table("pairs").collect().row(0, named=True)
    assert (first["r"] is None) == bool(first["problem"])
    pair = {"a": "0", "b": "1"}
    for query in [{}, pair, *[pair | {"view": "checks"}] * (first["r"] is not None)]:
        page = str(page_html(result, page_of(result, query), query))
        assert "<script>" not in page and "nan" not in page.split()
