"""What the user says of a curve's parameters: values to start from, and bounds."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ...errors import UsageError
from ...exact.sums.plan import Array
from ...options.declaring import one_or_several
from ...wording import listed, quoted
from ..evaluate import constant
from ..expression import Call, Chain, Name
from ..parser import parse


class Bounds(NamedTuple):
    """The least and the greatest value of each parameter."""

    low: Array
    high: Array

    @property
    def limited(self) -> list[int]:
        """The parameters that have a bound."""
        return np.flatnonzero(np.isfinite(self.low) | np.isfinite(self.high)).tolist()


def _listed(text: str) -> Call:
    """Return a text of items between commas as the arguments of a call."""
    found = parse(f"[{text}]", lambda _: False)
    if not isinstance(found, Call):
        raise UsageError(f"{quoted(text)} is not a list of items between commas.")
    return found


def read_start(given: Any) -> dict[str, float]:
    """Return the values in a mapping, or in texts such as "a=1,k=2"."""
    if isinstance(given, Mapping):
        pairs = [(str(name), value) for name, value in given.items()]
    else:
        pairs = []
        for text in map(str, one_or_several(given)):
            items = _listed(text)
            if items.arguments:
                raise UsageError(f'--start takes names with values, such as "a=1,k=2", not {quoted(text)}.')
            pairs += [(name, constant(value)) for name, value in items.keywords]
    start: dict[str, float] = {}
    for name, value in pairs:
        if name in start:
            raise UsageError(f"--start names {name} twice.")
        if not isinstance(value, Real) or not math.isfinite(value):
            raise UsageError(f"--start must give {name} a finite number, not {value!r}.")
        start[name] = float(value)
    return start


def read_bounds(given: Any) -> tuple[str, ...]:
    """Return one inequality for each bound in a mapping to pairs, or in texts such as "k > 0, 0 < top < 100"."""
    if not isinstance(given, Mapping):
        return tuple(
            f"{Name(name)} {sign} {value!r}"
            for text in map(str, one_or_several(given))
            for name, sign, value in _inequalities(text)
        )
    found = []
    for name, pair in given.items():
        if np.shape(pair) != (2,) or not all(
            end is None or (isinstance(end, Real) and not math.isnan(end)) for end in pair
        ):
            raise UsageError(f"--bounds must give {name} a pair of numbers or None, such as (0, None), not {pair!r}.")
        ends = zip("><", pair, strict=True)
        found += [
            f"{Name(str(name))} {sign} {float(end)!r}" for sign, end in ends if end is not None and math.isfinite(end)
        ]
    return tuple(found)


def _inequalities(text: str) -> Iterator[tuple[str, str, float]]:
    fault = UsageError(f'--bounds takes inequalities with numbers, such as "k > 0, 0 < top < 100", not {quoted(text)}.')
    items = _listed(text)
    if items.keywords:
        raise fault
    for item in items.arguments:
        if not isinstance(item, Chain) or not set(item.operators) <= {"<", "<=", ">", ">="}:
            raise fault
        for operator, (left, right) in zip(item.operators, pairwise(item.operands), strict=True):
            if isinstance(left, Name) and not right.names():
                yield left.name, operator[0], constant(right)
            elif isinstance(right, Name) and not left.names():
                yield right.name, "<" if operator[0] == ">" else ">", constant(left)
            else:
                raise fault


def bounded_names(inequalities: Sequence[str]) -> list[str]:
    return [name for text in inequalities for name, _, _ in _inequalities(text)]


def bounds_of(inequalities: Sequence[str], parameters: Sequence[str]) -> Bounds:
    low, high = np.full(len(parameters), -np.inf), np.full(len(parameters), np.inf)
    for name, sign, value in (found for text in inequalities for found in _inequalities(text)):
        k = _position(name, parameters, "--bounds")
        if sign == ">":
            low[k] = max(low[k], value)
        else:
            high[k] = min(high[k], value)
        if low[k] >= high[k]:
            raise UsageError(f"--bounds leaves {name} no range. To fix its value, write the number in the formula.")
    return Bounds(low, high)


def start_of(given: Mapping[str, float], parameters: Sequence[str], bounds: Bounds) -> Array:
    """Return a value for each parameter, with NaN for those that were given none."""
    start = np.full(len(parameters), np.nan)
    for name, value in given.items():
        k = _position(name, parameters, "--start")
        if not bounds.low[k] <= value <= bounds.high[k]:
            raise UsageError(f"--start puts {name} outside its bounds, {bounds.low[k]:g} to {bounds.high[k]:g}.")
        start[k] = value
    return start


def _position(name: str, parameters: Sequence[str], flag: str) -> int:
    if name not in parameters:
        raise UsageError(f"{flag} names {quoted(name)}, but the curve's parameters are {listed(parameters, 50)}.")
    return parameters.index(name)
