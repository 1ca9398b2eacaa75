"""Units: labels, and exact conversions."""

import re
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from ..errors import ModelError, UsageError
from ..read.table import DAY, Kind, Schema
from ..wording import quoted

_LONGEST_UNIT = 60


class Unit(NamedTuple):
    """A column's values, times `scale` plus `offset`, are in `target`."""

    column: str
    source: str
    target: str
    scale: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)


def read_unit(text: str, schema: Schema) -> Unit:
    """Return the unit given by "COL: FROM -> TO" for a conversion, or by "COL: UNIT" for a label only."""
    column, _, units = (part.strip() for part in text.rpartition(":"))
    names = [name.strip() for name in re.split(r"->|→", units)]
    if not column or not all(names) or len(names) > 2:
        raise UsageError(f'--unit {quoted(text)} should be like "speed: mph -> km/h", or "speed: mph" for a label.')
    source, target = names[0], names[-1]
    if schema[column].kind is Kind.DATE or schema[column].unit == DAY:
        if len(names) == 2 and _conversion(source, DAY)[0] != 1:
            raise ModelError(
                f"{quoted(column)} counts in days, not in {quoted(source)}. "
                f"Write --unit {quoted(f'{column}: {target}')}."
            )
        source = DAY
    elif len(names) == 1:
        return Unit(column, source, target)
    return Unit(column, source, target, *_conversion(source, target))


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)


def _parsed(name: str) -> Any:
    # Pint would work out any tower of powers.
    if len(name) <= _LONGEST_UNIT and not re.search(
        r"\d{4}|(\^|\*\*)(?![-+]?\d\d?(?![\d.e]|\s*(\^|\*\*)))|\)\s*(\^|\*\*).*\)\s*(\^|\*\*)", name
    ):
        try:
            return _registry().parse_units(name)
        except Exception:
            pass
    raise ModelError(f"{quoted(name)} is not a known unit. Known units look like m, km/h, degC or mg/L.")


def _conversion(source: str, target: str) -> tuple[Fraction, Fraction]:
    import pint

    units = _parsed(source), _parsed(target)
    # Pint counts both the hertz and the radian as 1, but a hertz is a whole turn a second.
    angles = [dict(_registry().Quantity(1, unit).to_root_units().unit_items()).get("radian", 0) for unit in units]
    is_angular = ["radian" in str(unit) or "degree" in str(unit) for unit in units]
    has_hertz = any("hertz" in str(unit) for unit in units)
    if angles[0] != angles[1] and (has_hertz or not any(is_angular)):
        units = units[0], units[1] * _registry().turn ** (angles[0] - angles[1])
    try:
        zero, one, two = (
            Fraction(_registry().Quantity(Fraction(k), units[0]).to(units[1]).magnitude) for k in range(3)
        )
    except pint.DimensionalityError as error:
        raise ModelError(
            f"{quoted(source)} cannot be converted to {quoted(target)}: they measure different things."
        ) from error
    except (pint.PintError, ArithmeticError, TypeError, ValueError, AttributeError):
        zero = one = two = Fraction(0)
    if one == zero or two - one != one - zero:
        raise ModelError(f"{quoted(source)} to {quoted(target)} is not a linear conversion. Write it in the formula.")
    return one - zero, zero
