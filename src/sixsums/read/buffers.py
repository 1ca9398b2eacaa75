"""Arrow arrays seen as NumPy arrays. Arrow's own `to_numpy` imports pandas, which takes longer than a small fit."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..exact.sums.plan import Array

TICKS_A_DAY = {"s": 86_400, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def single(array: Any) -> Any:
    """Return one contiguous array, without a copy if it is that already."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def values_of(array: Any) -> Array:
    """Return the values of a fixed-width array. Those in place of nulls are arbitrary."""
    array, kind = single(array), array.type
    if pa.types.is_boolean(kind):
        return _bits(array, 1)
    letter = "f" if pa.types.is_floating(kind) else "u" if pa.types.is_unsigned_integer(kind) else "i"
    dtype = np.dtype(f"{letter}{kind.byte_width}")
    return np.frombuffer(array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize)


def nulls_of(array: Any) -> Array | None:
    return ~_bits(single(array), 0) if array.null_count else None


def _bits(array: Any, buffer: int) -> Array:
    first, skipped = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)[first : first + len(array) // 8 + 2]
    return np.unpackbits(packed, bitorder="little")[skipped : skipped + len(array)].view(bool)


def floats_of(array: Any) -> Array:
    """Return the values of an array of floats, with NaN for null."""
    array = single(array)
    nulls = nulls_of(array)
    return values_of(array) if nulls is None else np.where(nulls, np.nan, values_of(array))


def true_rows(mask: Any) -> Array:
    mask = single(mask)
    nulls = nulls_of(mask)
    return np.flatnonzero(values_of(mask) if nulls is None else values_of(mask) & ~nulls)
