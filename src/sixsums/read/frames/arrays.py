"""NumPy arrays as numbers or labels."""

import numpy as np

from ...errors import DataError
from ...exact.sums.cells import Labels, WholeNames
from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array
from ...wording import quoted
from ..values.spelling import level_name

_READY = (np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.int64))


def numbers_of(name: str, values: Array, missing: Array | None = None, typed: bool = False) -> Numbers:
    if values.dtype.kind == "f":
        if values.dtype not in _READY:
            values = _in_standard_width(name, values)
        return Numbers(values if missing is None else np.where(missing, np.nan, values), decimal=typed)
    integers = values.astype(np.int64, copy=False)
    if values.dtype.kind == "u" and values.itemsize == 8 and (integers < 0).any():
        floats = values.astype(np.float64) if missing is None else np.where(missing, np.nan, values)
        return Numbers(floats, decimal=typed, wholes=np.maximum(integers, 0))
    return Numbers.of_integers(integers, missing)


def _in_standard_width(name: str, values: Array) -> Array:
    with np.errstate(over="ignore"):
        converted = values.astype(np.float32 if values.itemsize <= 4 else np.float64)
    if not np.array_equal(converted, values, equal_nan=True):
        raise DataError(f"Column {quoted(name)} is more precise than float64. Round it with .astype(float).")
    return converted


def labels_of(values: Array, missing: Array | None = None) -> Labels:
    if values.dtype.kind == "f":
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    if missing is not None and missing.any():
        present = labels_of(values[~missing])
        codes = np.full(len(values), -1)
        codes[~missing] = present.codes
        return Labels(codes, present.names)
    if values.dtype.kind == "b":
        return Labels(values.view(np.int8), ["FALSE", "TRUE"])
    if len(values) and (wholes := _as_wholes(values)) is not None:
        low, high = int(wholes.min()), int(wholes.max())
        if high - low <= 2 * len(wholes):
            return Labels(wholes - low if low else wholes, WholeNames(low + np.arange(high - low + 1)))
        distinct, codes = np.unique(wholes, return_inverse=True)
        return Labels(codes, WholeNames(distinct))
    distinct, codes = np.unique(values, return_inverse=True)
    # Through text, a float32 gets the name that it is printed by.
    numbers = distinct.tolist() if values.dtype.kind != "f" else [float(str(value)) for value in distinct]
    return Labels(codes, [level_name(value) if np.isfinite(float(value)) else str(value) for value in numbers])


def _as_wholes(values: Array) -> Array | None:
    """Return the values as int64 if each is named as that is. pandas holds IDs as floats where some are missing."""
    if values.dtype == np.float64:
        is_whole = np.abs(values).max() < 2**53 and np.array_equal(values, np.rint(values))
    else:
        is_whole = values.dtype.kind == "i" or (values.dtype.kind == "u" and values.max() < 2**63)
    return values.astype(np.int64, copy=False) if is_whole else None
