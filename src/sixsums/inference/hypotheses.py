"""Questions about the coefficients: their covariance, tests of linear hypotheses, and values derived from them."""

import re
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from ..covariance.base import Covariance
from ..covariance.sandwich import NEGLIGIBLE
from ..design.expression import Expression, Name, Number
from ..design.parser import parse
from ..errors import ModelError, UsageError
from ..estimators.estimate import Estimate
from ..estimators.rowwise.arithmetic import ball, floats_of_balls
from ..exact.algebra.inverse import dot
from ..exact.algebra.large import precision
from ..exact.algebra.rounding import nearest, root
from ..exact.sums.plan import Array
from ..report.answers import Estimated, JointTest
from ..wording import quoted
from .distributions import defined
from .functions import Coefficients, Linearised
from .rational import independent
from .statistics import tested
from .summary import error_df, exact_t
from .wald import Wald, wald_test


def covariance_matrix(covariance: Covariance) -> Array:
    """Return the covariance of all the terms, with NaN for those that were dropped or have no error."""
    e = covariance.estimate
    matrix = np.full((len(e.names), len(e.names)), np.nan)
    if covariance.is_defined and e.rank:
        shape, bits = covariance.shape(128)
        with precision(bits):
            kept = floats_of_balls(shape * ball(Fraction(*covariance.scale)))
        is_undefined = np.isnan(covariance.std_errors())
        kept[is_undefined] = kept[:, is_undefined] = np.nan
        matrix[np.ix_(e.kept, e.kept)] = np.tril(kept) + np.tril(kept, -1).T
    return matrix


def _split(text: str, signs: str) -> list[str]:
    """Split at the signs that stand outside backticks and brackets."""
    parts, depth = [""], 0
    for token in re.findall(r"`[^`]*`|==|.", text, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if not depth and token[0] in signs:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def _why_not_identified(e: Estimate, function: Linearised) -> str:
    """Return the reason, if a function would change with the choice of which terms to drop."""
    slopes: dict[int, Any] = function.gradient
    for column, dependence in e.dependences.items():
        parts = [slopes.get(part, 0) * weight for part, weight in dependence.weights.items()]
        own = slopes.get(column, 0)
        if abs(sum(parts) - own) * 10**9 > abs(own) + sum(map(abs, parts)):
            return f"It depends on {e.names[column]}, which was dropped, or on a term that cannot be told from that."
    return ""


def _over_kept(e: Estimate, function: Linearised) -> list[Fraction]:
    return [function.gradient.get(column, Fraction(0)) for column in e.kept]


def joint_test(covariance: Covariance, text: str) -> tuple[JointTest, str]:
    """Return the test of hypotheses such as "a = b, 2*c = 1", and why it is undefined if it is."""
    e, names = covariance.estimate, Coefficients(covariance.estimate)
    gaps = []
    for hypothesis in _split(names.protected(text), ",;"):
        if len(_split(hypothesis, "<>!")) > 1:
            raise ModelError(f'The hypothesis {quoted(hypothesis)} must be an equation, such as "a = 0".')
        first, *others = _split(hypothesis, "=")
        if others in ([], ["0"]) and (whole := names.names_of(first)):
            gaps += [names.linearised(Name(name)) for name in whole]
            continue
        sides: list[Expression] = [parse(side) for side in (first, *others)]
        for left, right in pairwise(sides if len(sides) > 1 else [*sides, Number(Fraction(0), "0")]):
            try:
                gaps.append(names.linearised(left) + -names.linearised(right))
            except ArithmeticError as error:
                raise ModelError(f"The hypothesis {quoted(hypothesis)} is undefined at the estimate.") from error
            if not gaps[-1].is_linear:
                raise ModelError(
                    f"The hypothesis {quoted(hypothesis)} is not linear. Multiply it out, or use --derive, which "
                    "tests any function against zero."
                )
            if not any(gaps[-1].gradient.values()):
                raise ModelError(f"The hypothesis {quoted(hypothesis)} says nothing of any coefficient.")
    if reason := next(filter(None, (_why_not_identified(e, gap) for gap in gaps)), ""):
        test, count = Wald(reason=reason), len(gaps)
    else:
        coefficients = [e.exact[column] for column in e.kept]
        rows = _consistent([[*(row := _over_kept(e, gap)), dot(row, coefficients) - gap.value] for gap in gaps], text)
        test, count = wald_test(covariance, [row[:-1] for row in rows], [row[-1] for row in rows]), len(rows)
    reason = f"The test of {quoted(text)} is undefined. {test.reason}" if test.reason else ""
    return JointTest(text, test.f, count, error_df(covariance), test.p), reason


def _consistent(equations: list[list[Fraction]], text: str) -> list[list[Fraction]]:
    """Return equations that say the same without repeating each other. Raises ModelError if they cannot all hold."""
    rows = independent(equations)
    if not any(rows[-1][:-1]):
        raise ModelError(f"The hypotheses {quoted(text)} contradict each other.")
    return rows


def derived(covariance: Covariance, text: str) -> tuple[Estimated, str]:
    """Return a function of the coefficients with its error by the delta method, and why any of that is undefined."""
    e, names = covariance.estimate, Coefficients(covariance.estimate)
    *given, formula = _split(names.protected(text), "=")
    if len(given) > 1 or len(_split(formula, ",;")) > 1:
        raise UsageError(f'--derive takes one value at a time, such as "ratio = a/b", not {quoted(text)}.')
    name = given[0].strip("`") if given else text.strip()
    if name in e.names:
        # Two rows of a table never share a name.
        name = text.strip() if given else f"({name})"
    try:
        function = names.linearised(parse(formula))
    except ArithmeticError:
        return Estimated(name), f"{name} is undefined at the estimate, or has no slope there."
    if not function.gradient:
        raise ModelError(f"{quoted(formula)} uses no coefficient.")
    if reason := _why_not_identified(e, function):
        return Estimated(name), f"{name} is undefined. {reason}"
    estimate, gradient = nearest(function.value), _over_kept(e, function)
    if not covariance.is_defined:
        return Estimated(name, defined(estimate)), ""
    variance = covariance.quadratic_form(gradient, gradient)
    usual = Fraction(*covariance.row_variance) * dot(gradient, e.bread_times(gradient))
    if variance < usual * Fraction(NEGLIGIBLE) ** 2:
        return Estimated(name, defined(estimate)), f"The fit leaves no residual to estimate the error of {name} from."
    error, t = root(variance.numerator, variance.denominator), exact_t(function.value, variance)
    row = tested(estimate, error, t, covariance.df, covariance.inference.level)
    return Estimated(name, **{key: defined(value) for key, value in row.items()}), ""
