"""Arrays of integers of any length. The last axis holds 32-bit digits in two's complement, the lowest first."""

from collections.abc import Sequence

import numpy as np

from .plan import Array


def from_integers(integers: Sequence[int]) -> Array:
    """Return Python's integers as an array with a row of digits for each."""
    width = max(map(int.bit_length, integers), default=0) // 32 + 1
    content = b"".join([integer.to_bytes(4 * width, "little", signed=True) for integer in integers])
    return np.frombuffer(content, "<u4").reshape(len(integers), width).astype(np.uint32)


def to_integers(digits: Array) -> list[int]:
    """Return an array's numbers as a flat list of Python's integers."""
    read, numbers = int.from_bytes, np.ascontiguousarray(digits, "<u4").view(f"V{4 * digits.shape[-1]}")
    return [read(number, "little", signed=True) for number in numbers.ravel().tolist()]
