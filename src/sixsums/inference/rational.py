"""Matrices of fractions, in FLINT."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import flint


def exact_matrix(rows: Sequence[Sequence[Fraction]]) -> Any:
    return flint.fmpq_mat([[flint.fmpq(value.numerator, value.denominator) for value in row] for row in rows])


def independent(rows: Sequence[Sequence[Fraction]]) -> list[list[Fraction]]:
    """Return independent rows that span the same as these: their reduced echelon form."""
    reduced, rank = exact_matrix(rows).rref()
    return [[Fraction(int(value.p), int(value.q)) for value in row] for row in reduced.tolist()[:rank]]
