"""Between Arrow and NumPy or Python. Arrow's own conversions import pandas, which takes longer than a small fit."""

from collections.abc import Iterable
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


def as_arrow(values: Array) -> Any:
    """Return numbers or truth values as an Arrow array, with null for NaN."""
    present = _packed(~np.isnan(values)) if values.dtype.kind == "f" else None
    content = _packed(values) if values.dtype.kind == "b" else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [present, content])


def _packed(truths: Array) -> Any:
    return pa.py_buffer(np.packbits(truths, bitorder="little"))


def as_texts(texts: Iterable[str]) -> Any:
    """Return an Arrow array of strings, whose items also serve as the scalars of a computation."""
    encoded = [text.encode() for text in texts]
    ends = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int32))
    return pa.StringArray.from_buffers(len(encoded), ends, pa.py_buffer(b"".join(encoded)))


def true_rows(mask: Any) -> Array:
    mask = single(mask)
    nulls = nulls_of(mask)
    return np.flatnonzero(values_of(mask) if nulls is None else values_of(mask) & ~nulls)
