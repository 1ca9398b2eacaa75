"""A fit in a line of text, and in a sentence."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from ..design.expression import Chain, Expression, label
from ..estimators.estimate import Estimate
from ..wording import listed, printable, short_number, square_root, to_decimal
from .meaning import Logarithms, naming, slope_words
from .six_sums import SixSums
from .template.formula import lifted
from .template.slots import filled
from .template.values import Values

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


def equation(e: Estimate, least: int = 6, times: str = " * ", called: Mapping[Expression, str] = {}) -> str | None:
    """Return the fitted equation as text, or None if it has too many terms to read.

    `called` gives other names to the response and to a predictor.
    """
    if e.design.is_curve:
        from .curve_equation import curve_equation

        return curve_equation(e, least, times, called)
    if e.rank > _MOST_TERMS:
        return None
    names = []
    for column in e.kept:
        block = e.columns.items[column].block
        term = e.design.formula.terms[block - 1] if block else ()
        if len(term) == 1 and isinstance(term[0], Expression):
            names.append(factor_name(term[0], called))
        else:
            names.append(printable(e.names[column]) if block else "")
    terms = list(zip(coefficient_texts(e, least), names, strict=True))
    if e.design.effects:
        effects = listed([":".join(columns) for columns in e.design.effects])
        terms.append((f"effects of {printable(effects)}", ""))
    return written(name_of(e.design.regressed, called), terms, times)


def name_of(node: Expression, called: Mapping[Expression, str]) -> str:
    return printable(called.get(node) or label(node))


def factor_name(node: Expression, called: Mapping[Expression, str]) -> str:
    """Return the name of what a coefficient multiplies, in brackets if it needs them."""
    is_compound = isinstance(node, Chain) and node.operators != ("^",) and node not in called
    return f"({name_of(node, called)})" if is_compound else name_of(node, called)


def line_equation(sums: SixSums, point: tuple[Fraction, Fraction], exactly: bool = False) -> str:
    slope, intercept = (short_number(value, 15 if exactly else 6) for value in point)
    terms = [(slope, "x"), (intercept, "")] if sums.has_intercept else [(slope, "x")]
    return written("y", terms, " ").replace("-", "−")


def natural_equation(e: Estimate) -> str | None:
    """Return a line in logarithms as y = a·e^(b·x) or y = a·x^b, or None for any other fit."""
    logarithms = Logarithms.of(e.design)
    if not logarithms or e.exact[-1] is None:
        return None
    slope, intercept = (lifted(value or 0) for value in (e.exact[-1], e.exact[0] if e.centred else 0))
    factor, exponent = map(Values({}), logarithms.coefficients(slope, intercept))
    if factor is None or exponent is None:
        return None
    # Far from x = 0 the exponent needs as many digits as the slope does.
    digits = max(6, len(Decimal(coefficient_texts(e)[-1]).as_tuple().digits))
    b, x = short_number(exponent, digits), logarithms.x_inside
    x = x if x.isidentifier() else f"({x})"
    return f"{logarithms.y_inside} = {short_number(factor)}·{f'{x}^{b}' if logarithms.is_power else f'e^({b}·{x})'}"


def slope_sentence(e: Estimate, x_label: str | None = None, y_label: str | None = None) -> str | None:
    """Return what a line's slope means, and what a line in logarithms is on the response's own scale."""
    if not e.design.line or not e.exact or e.exact[-1] is None:
        return None
    parts = filled(slope_words(lifted(e.exact[-1])), naming(e.design, x_label, y_label))
    sentence = "".join(part if isinstance(part, str) else part.text for part in parts)
    natural = natural_equation(e)
    return f"{sentence} On its own scale, the median is {natural}." if natural else sentence
