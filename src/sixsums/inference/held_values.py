"""Where marginal means hold the numeric columns, and what each term's numeric part comes to there."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import TypeAlias

import numpy as np

from ..design.design import Design
from ..design.evaluate import Scope
from ..design.expression import Expression, Name, Unary
from ..errors import ModelError
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import nearest
from ..exact.sums.numbers import Numbers, typed_number

Held: TypeAlias = Mapping[str, tuple[Fraction, ...]]
"""For each column, one value; or its only two, which get equal weight as a category's levels do."""
_MOST_IN_A_PRODUCT = 12


def held_by_sums(e: Estimate, name: str) -> tuple[Fraction, ...] | None:
    """Return a column's two values if it has no more, or else its plain mean. None if the sums do not tell."""
    atom = e.design.atom_position.get(Name(name))
    if atom is None:
        return None
    try:
        weight, total, squares = (e.moments.total_of((atom,) * power) for power in range(3))
    except KeyError:
        return None
    ends = e.sums.extent(atom)[:2]
    for low, high in (map(Fraction, ends), (typed_number(repr(end)) for end in ends)):
        # Σ w (x − low)(high − x) is zero only if no row lies between the ends.
        if low < high and (low + high) * total == squares + low * high * weight:
            return low, high
    return None if e.design.weight else (total / weight,)


def values_at(design: Design, held: Held) -> tuple[list[Fraction], Fraction]:
    """Return the numeric factor of each term, and the sum of the offsets."""
    sizes = []
    for block in design.layout.blocks[:-1]:
        parts = (
            factor * _averaged(design, [design.atoms[atom] for atom in monomial], held)
            for monomial, factor in block.polynomial.items()
        )
        sizes.append(Fraction(sum(parts)))
    # A bare column is an atom in its original unit, while an offset is wanted in the converted one.
    offsets = (_averaged(design, [Unary("+", offset)], held) for offset in design.formula.offsets)
    return sizes, Fraction(sum(offsets))


def _averaged(design: Design, nodes: Sequence[Expression], held: Held) -> Fraction:
    """Return the mean of a product over all combinations of its columns' values."""
    names = list(dict.fromkeys(name for node in nodes for name in node.names()))
    if sum(len(held[name]) > 1 for name in names) > _MOST_IN_A_PRODUCT:
        raise ModelError(
            f"A term has more than {_MOST_IN_A_PRODUCT} columns of two values to average over. Hold some at one "
            f'value, as in "g, {names[0]}=0".'
        )
    points = [dict(zip(names, values, strict=True)) for values in product(*(held[name] for name in names))]
    return Fraction(sum(math.prod(_value(design, node, point) for node in nodes) for point in points), len(points))


def _value(design: Design, node: Expression, point: Mapping[str, Fraction]) -> Fraction:
    if isinstance(node, Name):
        return point[node.name]
    numbers = {name: Numbers(np.array([nearest(value)])) for name, value in point.items()}
    value = np.ravel(Scope(design.schema, numbers, {}, design.conversions).number(node))[0]
    if not math.isfinite(value):
        raise ModelError(f'{node} is undefined where the means are taken. Choose a value, as in "g, x=3".')
    return Fraction(value)
