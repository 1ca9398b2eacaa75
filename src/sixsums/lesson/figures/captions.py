"""The equations that a figure states."""

import re
from fractions import Fraction

from ...design.expression import Chain, Expression, label
from ...estimators.estimate import Estimate
from ...exact.sums.by_cell import Cell
from ...inference.lines import columns_in_cell
from ...wording import printable, share, short_number
from ..curve_equation import curve_equation
from ..equation import equation, line_equation, needed_digits, written
from ..scene import Scene

_LONGEST = 110
_DIGITS = 4


def _tidied(text: str | None) -> str:
    if not text or len(text) >= _LONGEST:
        return ""
    text = re.sub(r"\^([23])(?![\d.])", lambda power: "²³"[int(power[1]) - 2], text.replace("`", ""))
    return re.sub(r" ×(?= x\d*(?![^\W²³]))", "", text).replace(" -", " −").replace("(-", "(−")


def fit_equation(scene: Scene) -> str:
    """Return the equation of the whole fit, or "" if it is too long to read."""
    if scene.covariance is None:
        assert scene.line
        return line_equation(scene.line, scene.line.best)
    e = scene.covariance.estimate
    return _tidied((curve_equation if e.design.is_curve else equation)(e, least=_DIGITS, times=" × "))


def cell_equation(e: Estimate, cell: Cell) -> str:
    """Return the equation of one cell's own line, or "" if it is too long to read."""
    total, terms = e.moments.total_weight, []
    tolerance = max(Fraction(*e.rss), Fraction(*e.tss) / 10**8) / total / 10**_DIGITS
    for product, columns in columns_in_cell(e, cell).items():
        value = Fraction(sum(sign * (e.exact[column] or 0) for column, sign in columns.items()))
        mean_square = max(e.moments.product(column, column) for column in columns) / total
        number = short_number(value, needed_digits(value, mean_square, tolerance, _DIGITS))
        terms.append((number, " × ".join(map(_factor, product))))
    return _tidied(written(printable(label(e.design.formula.response)), terms, " × "))


def _factor(node: Expression) -> str:
    name = printable(label(node))
    return f"({name})" if isinstance(node, Chain) and node.operators != ("^",) else name


def goodness(scene: Scene) -> str:
    r2 = scene.result.model["r2"] if scene.result else None
    if r2 is None or scene.result is None:
        return ""
    return f"{'R²' if scene.result.model['centred'] else 'uncentred R²'} = {share(r2, 3)}"
