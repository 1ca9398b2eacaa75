"""Requests that would run, but not do what was meant. A new fit refuses them; a saved one still opens."""

from collections.abc import Iterator
from itertools import pairwise

from ..errors import ModelError
from ..read.table import Kind, Schema
from ..wording import in_shell, printable
from .design import Design
from .expression import COMPARISONS, Call, Chain, Expression, Name, Number, Unary
from .formula import Category
from .uses import LOGARITHMS, listed_items

# What a column's σ is divided by to give the σ of a function of it.
_DIVISORS = {"log": "{}", "log10": "({}*log(10))", "log2": "({}*log(2))", "log1p": "(1 + {})", "sqrt": "(2*sqrt({}))"}


def check_dates(nodes: list[Expression], schema: Schema) -> None:
    """Refuse a comparison of dates with a bare number, as in date > 2020."""
    for side, other in (pair for node in nodes for pair in _compared_pairs(node)):
        if isinstance(side, Name) and schema[side.name].kind is Kind.DATE and isinstance(other, Number | Unary):
            raise other.error(f"{side} holds dates. Compare it with a date in quotes, such as '2020-01-01'.")


def _compared_pairs(node: Expression) -> Iterator[tuple[Expression, Expression]]:
    for part in node.walk():
        for left, right in (
            pairwise(part.operands) if isinstance(part, Chain) and part.operators[0] in COMPARISONS else ()
        ):
            for item in listed_items(right):
                yield from ((left, item), (item, left))


def check_sigma(response: Expression, sigma: Expression, is_linear: bool) -> None:
    """Refuse a σ that looks like that of a column, when the response is a curved function of that column."""
    if is_linear or (isinstance(sigma, Call) and sigma.function == "I"):
        return
    function = response.function if isinstance(response, Call) else ""
    divides = any(isinstance(part, Chain) and not {"/", "^"}.isdisjoint(part.operators) for part in sigma.walk())
    if set(sigma.names()) & set(response.names()) and (divides or function not in LOGARITHMS):
        return
    advice = "multiply it by the size of the derivative"
    if isinstance(response, Call) and function in _DIVISORS:
        top, inner = (f"({node})" if isinstance(node, Chain) else str(node) for node in (sigma, response.arguments[0]))
        advice = f"say --sigma {in_shell(f'{top}/{_DIVISORS[function].format(inner)}')}"
    raise ModelError(
        f"--sigma must be the standard deviation of the response, {response}. If {sigma} is that of "
        f"{response.names()[0]}, {advice}. If it is already that of {response}, say --sigma {in_shell(f'I({sigma})')}."
    )


def require_no_effects(design: Design, what: str) -> None:
    if effects := design.formula.absorbed:
        terms = " + ".join(":".join(str(Category(column)) for column in effect) for effect in effects)
        raise ModelError(
            f"{what} is not for fits with absorbed effects. Write them as categories: + {printable(terms)}."
        )


def check_penalty_and_folds(design: Design) -> None:
    flag = "--folds" if design.spec.penalty is None else "--penalty"
    if design.formula.instruments:
        raise ModelError(f"{flag} is about predicting, which instruments are not for. Fit the model without them.")
    require_no_effects(design, flag)
    if design.spec.penalty is not None and not design.formula.terms:
        raise ModelError("The model has no term to penalise, since the intercept is never penalised.")
    if design.spec.folds in design.spec.by:
        raise ModelError("--folds and --by name the same column, so each group would be one fold.")
