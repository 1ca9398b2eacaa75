"""The series for large fits, against 60-digit arithmetic and against SciPy."""

import math

import mpmath
import numpy as np
import pytest
from scipy import special

from sixsums.inference.distributions import f_tail, t_quantile, two_sided_p
from sixsums.inference.large_samples import FEWEST_RESIDUAL_DF, MOST_MODEL_DF


def exact_f_tail(f, top, bottom):
    """Return the tail as the finite sum that an even `top` makes of it."""
    with mpmath.workdps(60):
        x = mpmath.mpf(bottom) / (bottom + mpmath.mpf(f) * top)
        terms = (mpmath.binomial(bottom / 2 + k - 1, k) * (1 - x) ** k for k in range(top // 2))
        return float(x ** (bottom / 2) * sum(terms))


@pytest.mark.parametrize("bottom", [FEWEST_RESIDUAL_DF, 9_999_997, 10**13])
@pytest.mark.parametrize("top", [2, 4, 30, MOST_MODEL_DF])
def test_a_tail_of_f_has_twelve_digits_until_it_underflows(top, bottom):
    for chi2 in (1e-9, 0.5, top, 200, 700, 1350, 1350 + 3 * top):
        expected = exact_f_tail(chi2 / top, top, bottom)
        assert f_tail(chi2 / top, top, float(bottom)) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("df", [float(FEWEST_RESIDUAL_DF), 250_001.0])
def test_odd_degrees_and_quantiles_are_scipys(df):
    t = np.array([0, 1e-9, -0.3, 1.96, -8, 20, 37, 1e200, math.inf, math.nan])
    np.testing.assert_allclose(two_sided_p(t, df), 2 * special.stdtr(df, -abs(t)), rtol=1e-11)
    for top in (3, 99):
        f = np.array([0, 0.5, top, 300, 1300, math.inf]) / top
        np.testing.assert_allclose(f_tail(f, top, df), special.fdtrc(top, df, f), rtol=1e-10)
    for level in (0.01, 0.5, 0.95, 0.999999, 1 - 1e-15, 1.0):
        assert t_quantile(level, df) == pytest.approx(abs(special.stdtrit(df, (1 - level) / 2)), rel=1e-13)


def test_a_tail_has_the_same_bits_alone_as_among_others():
    random = np.random.default_rng(0)
    t, top = random.normal(0, 5, 60), random.choice([1, 2, 7, MOST_MODEL_DF + 1], 60)
    df = random.choice([3.0, FEWEST_RESIDUAL_DF - 1, FEWEST_RESIDUAL_DF, 4e6], 60)
    assert two_sided_p(t, df).tolist() == list(map(two_sided_p, t.tolist(), df.tolist()))
    assert f_tail(t * t, top, df).tolist() == list(map(f_tail, (t * t).tolist(), top.tolist(), df.tolist()))


@pytest.mark.parametrize(
    "df", [[7, 7], [3e6, 3e6], [], [1, 0, 5, math.nan, 5, 2.5, -1, math.inf, 99_999, 100_000, 123_456_789]], ids=str
)
def test_a_quantile_has_the_same_bits_alone_as_among_others(df):
    np.testing.assert_array_equal(t_quantile(0.9, np.array(df, float)), [t_quantile(0.9, each) for each in df])
