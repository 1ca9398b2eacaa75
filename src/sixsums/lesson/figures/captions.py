"""The equations that a figure states."""

import re
from collections.abc import Mapping
from fractions import Fraction

from ...design.expression import Expression, label
from ...estimators.estimate import Estimate
from ...exact.sums.by_cell import Cell
from ...inference.lines import columns_in_cell
from ...wording import printable, share, short_number
from ..equation import equation, factor_name, line_equation, name_of, natural_equation, needed_digits, written
from ..scene import Scene
from .view import View

_LONGEST = 110
_DIGITS = 4


def _tidied(text: str | None) -> str:
    if not text or len(text) >= _LONGEST:
        return ""
    text = re.sub(r"\^([23])(?![\w.])", lambda power: "²³"[int(power[1]) - 2], text.replace("`", ""))
    return re.sub(r" ×(?= x\d*(?![^\W²³]))", "", text).replace(" -", " −").replace("(-", "(−")


def fit_equation(scene: Scene, view: View) -> str:
    """Return the equation of the whole fit, or "" if it is too long to read."""
    if scene.covariance is None:
        assert scene.line
        return line_equation(scene.line, scene.line.best)
    e = scene.covariance.estimate
    natural = natural_equation(e) if view.y_back else None
    return _tidied(natural or equation(e, least=_DIGITS, times=" × ", called=view.called))


def cell_equation(e: Estimate, cell: Cell, called: Mapping[Expression, str]) -> str:
    """Return the equation of one cell's own line, or "" if it is too long to read."""
    total, terms = e.moments.total_weight, []
    tolerance = max(Fraction(*e.rss), Fraction(*e.tss) / 10**8) / total / 10**_DIGITS
    for product, columns in columns_in_cell(e, cell).items():
        value = Fraction(sum(sign * (e.exact[column] or 0) for column, sign in columns.items()))
        mean_square = max(e.moments.product(column, column) for column in columns) / total
        number = short_number(value, needed_digits(value, mean_square, tolerance, _DIGITS))
        terms.append((number, " × ".join(factor_name(node, called) for node in product)))
    return _tidied(written(name_of(e.design.regressed, called), terms, " × "))


def goodness(scene: Scene, is_back_transformed: bool) -> str:
    """Return R², with the scale that it is on if the figure has another."""
    if scene.result is None or scene.result.model["r2"] is None:
        return ""
    name = "R²" if scene.result.model["centred"] else "uncentred R²"
    if is_back_transformed and scene.covariance:
        name += f" of {printable(label(scene.covariance.estimate.design.formula.response))}"
    return f"{name} = {share(scene.result.model['r2'], 3)}"
