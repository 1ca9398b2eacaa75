"""Arrays of integers of any length. The last axis holds 32-bit digits in two's complement, the lowest first."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .plan import Array, Values


def from_integers(integers: Sequence[int]) -> Array:
    """Return Python's integers as an array with a row of digits for each."""
    width = max(map(int.bit_length, integers), default=0) // 32 + 1
    content = b"".join([integer.to_bytes(4 * width, "little", signed=True) for integer in integers])
    return np.frombuffer(content, "<u4").reshape(len(integers), width).astype(np.uint32)


def to_integers(digits: Array) -> list[int]:
    """Return an array's numbers as a flat list of Python's integers."""
    read, numbers = int.from_bytes, np.ascontiguousarray(digits, "<u4").view(f"V{4 * digits.shape[-1]}")
    return [read(number, "little", signed=True) for number in numbers.ravel().tolist()]


def as_list(values: Values) -> list[Any]:
    """Return some cells' numbers end to end, as Python's objects."""
    if isinstance(values, list):
        return values
    return to_integers(values) if values.ndim == 3 else values.ravel().tolist()


def as_digits(totals: Values, width: int) -> Array:
    """Return some cells' totals as long integers, in an array of the shape (cells, width, digits)."""
    if not isinstance(totals, list):
        return totals
    digits = from_integers(totals)
    return digits.reshape(len(totals) // (width or 1), width, digits.shape[-1])
