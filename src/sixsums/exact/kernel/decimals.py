"""The decimal rule in one pass over a column, where NumPy takes dozens."""

from numba.extending import overload, register_jitable

from ..sums.places import either, in_full, scaled
from .machine import floats_at, integers_at

overload(either, strict=False)(lambda *_: lambda condition, if_true, if_false: if_true if condition else if_false)
for rule in (scaled, in_full):
    register_jitable(error_model="numpy", forceinline=True)(rule)


def scale_all(values: int, rows: int, digits: int, tens: int) -> int:
    """Write each value's digits at one power of ten, and return how many values their digits give back exactly."""
    count, factor = 0, floats_at(tens)[0]
    for row in range(rows):
        floats_at(digits)[row], right = scaled(floats_at(values)[row], factor)
        count += right
    return count


def write_in_full(values: int, rows: int, digits: int, places: int) -> int:
    for row in range(rows):
        floats_at(digits)[row], integers_at(places)[row] = in_full(floats_at(values)[row])
    return 0
