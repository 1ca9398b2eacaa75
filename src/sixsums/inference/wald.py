"""The Wald test of L b = r, F = (Lb − r)ᵀ (L V Lᵀ)⁻¹ (Lb − r) / q, with whatever covariance V a fit has."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import flint
import numpy as np

from ..covariance.base import Covariance, Inference
from ..covariance.sandwich import Sandwich
from ..estimators.rowwise.arithmetic import ball, floats_of_balls
from ..estimators.rowwise.forms import MOST_STACKED
from ..exact.algebra.blas import single_threaded
from ..exact.algebra.large import precision, product
from ..exact.sums.plan import Array
from ..wording import counted
from .distributions import defined, f_tail

_NEGLIGIBLE = 1e-16
"""A robust variance that is zero comes out as the rounding of the residuals, below this share of the classical one."""
_NEGLIGIBLE_IN_FLOATS = 1e-12
"""The same for HAC errors and those clustered several ways, whose meats are worked on in float64."""
_NO_RESIDUAL = "The fit leaves no residual to estimate the error of some combination of these terms from."
_balls = np.frompyfunc(ball, 1, 1)


class Wald(NamedTuple):
    f: float | None = None
    p: float | None = None
    reason: str = ""
    """Why F is undefined."""


def negligible_variance(inference: Inference, clusterings: int) -> float:
    """Return the share of a classical variance below which a robust one counts as zero."""
    return _NEGLIGIBLE_IN_FLOATS if inference.se == "HAC" or clusterings > 1 else _NEGLIGIBLE


def wald_test(
    covariance: Covariance, restrictions: Sequence[int] | Sequence[Sequence[Fraction]], targets: Sequence[Fraction] = ()
) -> Wald:
    """Test independent restrictions: the rows of L, or the positions of kept coefficients that are to be zero."""
    e, count = covariance.estimate, len(restrictions)
    if not count or not covariance.is_defined or not covariance.scale[0]:
        return Wald(reason="The fit has no errors to test with." if count else "")
    if covariance.meat.clusters and count > covariance.df:
        clusters = counted(covariance.df + 1, "cluster")
        return Wald(reason=f"{clusters} are too few to test {counted(count, 'coefficient')} together.")
    is_overall = isinstance(restrictions[0], int) and restrictions == list(range(e.centred, e.rank))
    if is_overall and isinstance(covariance, Sandwich) and covariance.lacks_overall_test():
        return Wald(reason=_NO_RESIDUAL)
    negligible = negligible_variance(covariance.inference, len(covariance.meat.clusters))
    for accuracy in (96, 512, 4096):
        (shape, bits), (bread, _) = covariance.shape(accuracy), e.bread(accuracy)
        with precision(bits):
            gaps = _applied(restrictions, _balls(np.array([[e.exact[column]] for column in e.kept], object)))[:, 0]
            gaps = gaps - _balls(np.array(targets or [Fraction(0)], object))
            spread, usual = (_applied(restrictions, _applied(restrictions, matrix).T) for matrix in (shape, bread))
            spread = spread * ball(Fraction(*covariance.scale))
            statistic = _statistic(gaps, spread, usual * ball(Fraction(*covariance.row_variance)), negligible)
        if statistic is not None:
            break
    if statistic is None or math.isnan(statistic):
        return Wald(reason=_NO_RESIDUAL)
    return Wald(defined(statistic / count), float(f_tail(statistic / count, count, float(covariance.df))))


def _applied(restrictions: Any, matrix: Array) -> Array:
    if isinstance(restrictions[0], int):
        return np.asarray(matrix[restrictions])
    return product(_balls(np.array(restrictions, object)), matrix)


def _statistic(gaps: Array, spread: Array, usual: Array, negligible: float) -> float | None:
    """Return gapsᵀ spread⁻¹ gaps; NaN if the spread is as good as singular; None if the balls are too wide to say."""
    shares = [flint.arb(share) for share in spread.diagonal() / usual.diagonal()]
    if any(share < negligible for share in shares):
        return math.nan
    if not all(share.rel_accuracy_bits() > 50 for share in shares):
        return None
    units = np.array([variance.rsqrt() for variance in spread.diagonal()], object)
    correlations, scores = spread * units * units[:, None], gaps * units
    if any(score.rad() > 1e-14 * (1 + abs(score.mid())) for score in scores):
        return None
    # A few restrictions are solved in balls, so that the statistic is rounded once, as in a table of groups.
    if len(gaps) > MOST_STACKED:
        with single_threaded(), np.errstate(all="ignore"):
            values, vectors = np.linalg.eigh(floats_of_balls(correlations))
            if values[0] > 1e-5 * values[-1]:
                return float(np.sum((floats_of_balls(scores) @ vectors) ** 2 / values))
    try:
        solved = flint.arb_mat(spread.tolist()).solve(flint.arb_mat(np.c_[gaps, usual].tolist()))
    except ZeroDivisionError:
        return None
    # The trace of spread⁻¹ usual sums the classical variance over the robust one, in each direction.
    if abs(sum(solved[k, k + 1] for k in range(len(gaps)))) > 1 / negligible:
        return math.nan
    statistic: Any = sum(gap * solved[k, 0] for k, gap in enumerate(gaps))
    return float(statistic) if statistic.rad() < 1e-13 * (1 + abs(statistic.mid())) else None
