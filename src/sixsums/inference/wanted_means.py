"""Which marginal means were asked for."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from ..design.comparisons import read_moment
from ..design.design import Design
from ..design.expression import Name
from ..errors import ModelError, UsageError
from ..exact.sums.numbers import typed_number
from ..wording import listed, quoted


class Wanted(NamedTuple):
    """What "tension | wool, x=3" asks for. Categories are given by their positions in the design."""

    compared: list[int]
    within: list[int]
    held: dict[str, Fraction]
    """Values chosen for numeric columns, in their original units."""


def _check_categories(design: Design) -> None:
    columns = [category.column for category in design.categories]
    if not columns:
        raise ModelError(f"Means are of categories, and {design.spec.formula} has none. Put a column of codes in C().")
    computed = {name for variable in design.numeric for name in variable.names()}
    for column in design.predictor_request.labels:
        if column in computed or columns.count(column) > 1:
            raise ModelError(
                f"Means need each category to stand by itself, and {quoted(column)} is in another term. Fit the model "
                "with that column only as a category."
            )


def held_columns(design: Design) -> list[str]:
    """Return the numeric columns that means hold at a value. One that only makes a category is not among them."""
    used = {name for node in (*design.numeric, *design.formula.offsets) for name in node.names()}
    return [name for name in design.predictor_request.numbers if name in used]


def _with_backticks(text: str, design: Design) -> str:
    """Put each computed category, however it is spaced, in backticks. Its commas and signs then divide nothing."""
    for category in design.categories:
        if category.expression:
            spaced = r"\s*".join(map(re.escape, category.column.replace(" ", "")))
            text = f"`{category.column}`".join(re.split(f"`?{spaced}`?", text))
    return text


def read_wanted(text: str, design: Design) -> Wanted:
    _check_categories(design)
    columns, wanted = [category.column for category in design.categories], Wanted([], [], {})
    if text in columns:
        return wanted._replace(compared=[columns.index(text)])
    sides = re.findall(r"(?:`[^`]*`|[^|`])+", _with_backticks(text, design))
    if len(sides) > 2:
        raise UsageError(f'Use one bar, as in "a | b:c", not {quoted(text)}.')
    for side, factors in zip(sides, (wanted.compared, wanted.within), strict=False):
        for item in re.findall(r"(?:`[^`]*`|[^,:*`])+", side):
            parts = (item, "", "") if item.strip().strip("`") in columns else item.partition("=")
            name, equals, value = (part.strip().strip("`") for part in parts)
            name = name if name in columns else re.sub(r"^(?:C|factor)\((.*)\)$", r"\1", name)
            if not equals and name in columns:
                factors.append(columns.index(name))
            elif name in design.predictor_request.numbers and name not in held_columns(design):
                own = next(
                    each.column for each in design.categories if each.expression and name in each.expression.names()
                )
                raise ModelError(f"{quoted(name)} is in the model only through {own}. Name that category instead.")
            elif equals and name in wanted.held:
                raise UsageError(f"{quoted(text)} holds {name} at two values. Ask for the means at each by themselves.")
            elif equals and name in design.predictor_request.numbers:
                wanted.held[name] = _held_value(name, value, design)
            elif name in design.predictor_request.numbers:
                raise ModelError(
                    f"{quoted(name)} holds numbers. For the means at each of its values, write C({Name(name)}) in the "
                    f'formula. To hold it at one value, write "{name}=1".'
                )
            else:
                known = listed([*map(quoted, columns)])
                raise ModelError(
                    f"{quoted(item.strip())} is neither one of the model's categories, {known}, nor a value for one "
                    'of its numbers, such as "x=3".'
                )
    factors = wanted.compared + wanted.within
    if not wanted.compared or len(set(factors)) < len(factors):
        raise UsageError(f'Name each category once, as in "a", "a:b" or "a | b", not {quoted(text)}.')
    return wanted


def _held_value(name: str, text: str, design: Design) -> Fraction:
    if design.is_date(Name(name)):
        return Fraction(read_moment(text, design.schema[name]))
    try:
        return typed_number(text) if math.isfinite(float(text)) else Fraction(text)
    except ValueError:
        raise UsageError(f"{quoted(text)} is not a number to hold {name} at.") from None
