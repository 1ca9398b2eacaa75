"""The engine for large inputs: the compiled kernel, as Python calls it."""

from array import array
from collections.abc import Sequence

import numpy as np

from ..sums.cells import Runs
from ..sums.long_integers import as_digits
from ..sums.places import TENS
from ..sums.plan import Array, Multiples, NotFiniteError, Plan, RawSums, Values
from . import fields as f
from .loader import load

_KINDS = {np.dtype("f8"): f.FLOAT64, np.dtype("f4"): f.FLOAT32, np.dtype("i8"): f.INT64}
_LINE_PAIRS = [(1, 0), (2, 0), (1, 1), (1, 2), (2, 2)]
_FIRST_TRY_BYTES = 1 << 19
_POOLED_BYTES = 1 << 23
_MOST_BEFORE_CARRY = 1 << 22
_run_job, _write_totals = load("job.run_job", "job.write_totals")
_count_codes, _gather_carried = load("sorting.count_codes", "carrying.gather_carried")
_measure_bits, _add_multiples = load("adding.measure_bits", "adding.add_multiples")
_scale_all, _write_in_full = load("decimals.scale_all", "decimals.write_in_full")
_exponent_range, _add_by_code, _write_planes = load(
    "by_code.exponent_range", "by_code.add_by_code", "by_code.write_planes"
)


def _memory(size: int, pooled_from: int = _POOLED_BYTES) -> Array:
    """Return uninitialised bytes, from Arrow's pool if they are many.

    Fresh pages can take longer to get than to use, and the pool keeps a freed block for the next batch.
    """
    if size < pooled_from:
        return np.empty(size, np.uint8)
    import pyarrow as pa

    return np.frombuffer(pa.allocate_buffer(size), np.uint8)


def sum_products(arrays: Sequence[Array], plan: Plan, runs: Runs) -> RawSums:
    products, pairs, depths = plan.tables
    count = len(runs.bounds) - 1
    described = [
        len(arrays),
        len(depths),
        len(plan.pairs),
        2 * max(depths),
        sum(depths),
        products.buffer_info()[0],
        pairs.buffer_info()[0],
    ]
    described += plan.pairs == _LINE_PAIRS and len(arrays) == 2, count, runs.bounds.ctypes.data
    if runs.codes is not None and not runs.are_sorted:
        described += runs.codes.ctypes.data, runs.codes.itemsize, len(runs.starts), runs.starts.ctypes.data
    described += [0] * (f.JOB_FIELDS - len(described))
    for values in arrays:
        described += values.ctypes.data, values.strides[0], _KINDS[values.dtype], 0, 0
    outcome = _FIRST_TRY_BYTES
    while outcome != f.DONE:
        job, memory = array("q", described), _memory(outcome)
        job[f.MEMORY], job[f.MEMORY_BYTES] = memory.ctypes.data, outcome
        outcome = _run_job(job.buffer_info()[0])
        if outcome == f.NOT_FINITE:
            raise NotFiniteError
    totals = np.empty((count, len(plan.pairs) + 1, job[f.TOTAL_DIGITS]), np.uint32)
    _write_totals(job.buffer_info()[0], totals.ctypes.data)
    extents = np.ndarray((count, 3 * len(arrays)), np.float64, memory, job[f.EXTENTS] - job[f.MEMORY])
    return RawSums(totals, job[f.JOB_FIELDS + f.FINEST :: f.COLUMN_FIELDS][: len(arrays)].tolist(), extents)


def count_codes(codes: Array, size: int) -> tuple[Array, bool] | None:
    counts = np.zeros(size, np.int64)
    outcome = _count_codes(codes.ctypes.data, codes.itemsize, len(codes), counts.ctypes.data, size)
    return None if outcome < 0 else (counts, bool(outcome))


def add_up(parts: Sequence[Multiples], cells: int, width: int, most: int) -> Values:
    sources = [np.ascontiguousarray(as_digits(part.values, width)) for part in parts]
    all_scales = [part.scales or [1] * width for part in parts]
    longest = max(map(_most_bits, sources, all_scales))
    length = (longest + (most - 1).bit_length() + 1) // 32 + 1
    totals = np.zeros((cells, width, length), np.uint32)
    for source, scales, (_, places, _) in zip(sources, all_scales, parts, strict=True):
        terms = np.array([(k, *term) for k, scale in enumerate(scales) for term in _signed_digits(scale)], np.int64)
        targets = totals.ctypes.data, length, 0 if places is None else places.ctypes.data
        _add_multiples(source.ctypes.data, *source.shape, terms.ctypes.data, len(terms), *targets)
    return totals


def _most_bits(numbers: Array, scales: Sequence[int]) -> int:
    """Return b such that no number, times the scale of its position, is larger than 2ᵇ in size."""
    bits = np.zeros(len(scales), np.int64)
    _measure_bits(numbers.ctypes.data, *numbers.shape, bits.ctypes.data)
    return max(int(own) + (abs(scale) - 1).bit_length() for own, scale in zip(bits, scales, strict=True))


def _signed_digits(number: int) -> list[tuple[int, int]]:
    """Return a number's 32-bit digits that are not zero, each with the number's sign, and their places."""
    digits = (abs(number) >> shift & 0xFFFF_FFFF for shift in range(0, number.bit_length(), 32))
    return [(digit if number > 0 else -digit, place) for place, digit in enumerate(digits) if digit]


def with_places(values: Array, places: int) -> Array | None:
    values, digits = np.require(values, np.float64, ["C", "A"]), np.empty(len(values))
    right = _scale_all(values.ctypes.data, len(values), digits.ctypes.data, TENS[places:].ctypes.data)
    return digits if right == len(values) else None


def with_all_places(values: Array) -> tuple[Array, Array]:
    values, digits, places = (
        np.require(values, np.float64, ["C", "A"]),
        np.empty(len(values)),
        np.empty(len(values), np.int64),
    )
    _write_in_full(values.ctypes.data, len(values), digits.ctypes.data, places.ctypes.data)
    return digits, places


def sum_by_code(values: Array, codes: Array, size: int) -> tuple[int, Array] | None:
    if len(values) > _MOST_BEFORE_CARRY:
        return None
    values, codes = np.require(values, np.float64, ["C", "A"]), np.require(codes, np.int64, ["C", "A"])
    ends = np.empty(2, np.int64)
    _exponent_range(values.ctypes.data, len(values), ends.ctypes.data)
    lowest, highest = (ends // f.LEVEL_DIGIT_BITS).tolist()
    width = highest - lowest + 3
    table = _memory(8 * size * width, _FIRST_TRY_BYTES)
    planes = _memory(8 * size * (width + 1), _FIRST_TRY_BYTES).view(np.float64).reshape(width + 1, size)
    table[:] = 0
    floor = lowest * f.LEVEL_DIGIT_BITS
    _add_by_code(values.ctypes.data, codes.ctypes.data, len(values), floor, table.ctypes.data, width)
    _write_planes(table.ctypes.data, size, width, planes.ctypes.data)
    return lowest, planes


def gather_carried(planes: Sequence[Array | None], positions: Array, found: Array) -> list[int]:
    addresses, used = (
        array("q", (0 if plane is None else plane.ctypes.data for plane in planes)),
        array("q", range(len(planes))),
    )
    count = _gather_carried(
        addresses.buffer_info()[0],
        len(planes),
        positions.ctypes.data,
        len(positions),
        found.ctypes.data,
        used.buffer_info()[0],
    )
    return used[:count].tolist()
