"""From the values of an expression such as log(2*y + 1) back to those of its column."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..design.design import Design
from ..design.expression import Call, Expression, Name, label
from ..design.polynomial import Atoms
from ..design.units import Unit
from ..errors import ModelError
from ..exact.algebra.rounding import nearest
from ..exact.sums.plan import Array

_INVERSES: dict[str, Callable[[Array], Array]] = {
    "log": np.exp,
    "log10": lambda values: 10.0**values,
    "log2": np.exp2,
    "log1p": np.expm1,
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
}


class Step(NamedTuple):
    """scale · function(inner) + offset, where the function may be "" for none."""

    scale: Fraction
    offset: Fraction
    function: str


class Undoing(NamedTuple):
    column: Name
    steps: list[Step]
    """From the outside in. Only the last has no function."""

    @property
    def is_linear(self) -> bool:
        return len(self.steps) == 1

    @property
    def is_logarithm(self) -> bool:
        return self.steps[0].function.startswith("log")

    def __call__(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            for scale, offset, function in self.steps:
                values = (values - nearest(offset)) / nearest(scale)
                if function:
                    values = _INVERSES[function](values)
        return values

    def of_predictions(self, columns: Mapping[str, Array]) -> dict[str, Array]:
        """Undo a fit and its intervals. A function that falls turns each interval round."""
        undone = {name: self(values) for name, values in columns.items()}
        for low, high in (("ci_low", "ci_high"), ("pi_low", "pi_high")):
            if low not in undone:
                continue
            undone[low], undone[high] = np.minimum(undone[low], undone[high]), np.maximum(undone[low], undone[high])
        return undone


def undoing(node: Expression, conversions: Mapping[str, Unit] | None = None) -> Undoing | None:
    """Return the way back to the column, or None unless there are only logarithms, roots, scales and shifts.

    With a design's `conversions`, the way leads on to the unit that the column had in the data.
    """
    steps: list[Step] = []
    while True:
        atoms = Atoms(conversions or {})
        polynomial = atoms.polynomial(node)
        monomials = [monomial for monomial, value in polynomial.items() if monomial and value]
        if len(monomials) != 1 or len(monomials[0]) != 1:
            return None
        atom = list(atoms.positions)[monomials[0][0]]
        scale, offset = polynomial[monomials[0]], polynomial.get((), Fraction(0))
        if isinstance(atom, Name):
            return Undoing(atom, [*steps, Step(scale, offset, "")])
        if not isinstance(atom, Call) or atom.function not in _INVERSES:
            return None
        steps.append(Step(scale, offset, atom.function))
        node = atom.arguments[0]


def back_transformation(design: Design) -> Undoing:
    """Return the way from the response to its column. Raises ModelError if there is none, or nothing to undo."""
    response = design.formula.response
    found = undoing(response)
    if found is None or isinstance(response, Name):
        raise ModelError(
            f"--back-transform needs a response that is the logarithm or root of one column, not {label(response)}."
        )
    return found


def back_transformed_note(design: Design) -> str:
    back = back_transformation(design)
    unit = design.unit(back.column)
    note = f"The predictions are of {label(back.column)}{f', in {unit}' if unit else ''}"
    if back.is_linear:
        return f"{note}."
    return f"{note}, back-transformed from {design.formula.response}. Each fit is a median, not a mean."
