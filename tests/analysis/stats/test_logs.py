import numpy as np

from analysis.stats import logs


def test_they_equal_numpy_s_at_every_magnitude():
    rng = np.random.default_rng(0)
    sizes = np.append(10 ** rng.uniform(-100, 100, 10_000), [1, 2, 2 + 1e-9])
    signed, r = sizes * rng.choice([-1, 1], len(sizes)), rng.uniform(-0.999, 0.999, 10_000)
    for ours, theirs in (
        (logs.log(sizes), np.log(sizes)),
        (logs.arctanh(r), np.arctanh(r)),
        (logs.arcsinh(signed, 2.0, 0.3, 1.0), np.arcsinh((signed - 2) / 0.3) - 1),
    ):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-13)
