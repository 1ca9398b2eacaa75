"""A fit in a line of text, and in a sentence."""

from collections.abc import Sequence
from fractions import Fraction

from ..design.expression import Chain, label
from ..estimators.estimate import Estimate
from ..wording import printable, short_number, square_root, to_decimal
from .six_sums import SixSums

_MOST_TERMS = 12


def needed_digits(value: Fraction, mean_square: Fraction, tolerance: Fraction, least: int) -> int:
    """Return the digits at which rounding a coefficient moves the fit by less than √tolerance.

    `mean_square` is that of the coefficient's column.
    """
    if not value or not mean_square or not tolerance:
        return least
    return min(max(least, to_decimal(square_root(value**2 * mean_square / tolerance), 3).adjusted() + 2), 40)


def written(response: str, terms: Sequence[tuple[str, str]], times: str) -> str:
    """Return an equation as text from each term's coefficient and name, where the intercept's name is empty."""
    text = ""
    for number, name in terms:
        signed = f" - {number[1:]}" if number.startswith("-") else f" + {number}"
        text += (signed if text else number) + (times + name if name else "")
    return f"{response} = {text or 0}"


def coefficient_texts(e: Estimate, least: int = 6) -> list[str]:
    """Return each kept coefficient as text, with digits enough to predict from, however far x lies from zero."""
    total = e.moments.total_weight
    spread = Fraction(*e.tss) / total
    tolerance = max(Fraction(*e.rss) / total, spread / 10**8) / 100 ** (least // 2)
    return [
        short_number(value, needed_digits(value, e.moments.product(column, column) / total, tolerance, least))
        for column in e.kept
        if (value := e.exact[column]) is not None
    ]


def equation(e: Estimate, least: int = 6, times: str = " * ") -> str | None:
    """Return the fitted equation as text, or None if it has too many terms to read."""
    if e.rank > _MOST_TERMS:
        return None
    names = []
    for column in e.kept:
        block = e.columns.items[column].block
        term = e.design.formula.terms[block - 1] if block else ()
        is_compound = len(term) == 1 and isinstance(term[0], Chain) and term[0].operators != ("^",)
        name = printable(e.names[column]) if block else ""
        names.append(f"({name})" if is_compound else name)
    return written(
        printable(label(e.design.formula.response)), list(zip(coefficient_texts(e, least), names, strict=True)), times
    )


def line_equation(sums: SixSums, point: tuple[Fraction, Fraction], exactly: bool = False) -> str:
    slope, intercept = (short_number(value, 15 if exactly else 6) for value in point)
    return written("y", [(slope, "x"), *[(intercept, "")] * sums.has_intercept], " ").replace("-", "−")


def slope_sentence(e: Estimate) -> str | None:
    design, slope = e.design, e.exact[-1] if e.exact else None
    if not design.line or slope is None:
        return None
    x, y = printable(label(design.line)), printable(label(design.formula.response))
    x_unit, y_unit = (printable(design.unit(node)) for node in (design.line, design.formula.response))
    if not slope:
        return f"On average, {y} does not change with {x}."
    amount = f"{short_number(abs(slope), 4)} {y_unit}".strip()
    change = f"On average, {y} {'rises' if slope > 0 else 'falls'} by {amount}"
    if design.is_date(design.line):
        singular = x_unit.removesuffix("s") if len(x_unit) > 3 else x_unit
        return f"{change} per {singular}. The intercept is its value on 1970-01-01."
    return f"{change} for each {f'1 {x_unit}' if x_unit else 'unit'} that {x} rises."
