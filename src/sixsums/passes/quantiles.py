"""Exact quantiles of values that may not fit in memory."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..exact.sums.plan import Array

Read = Callable[[], Iterator[tuple[Array, Array | None]]]
"""Makes a pass, and yields some values at a time, with how often each is repeated or None for once."""

MOST_HELD = 1 << 22
_DIGIT_BITS = 16
_SIGN = np.uint64(1 << 63)


def quantiles(read: Read, shares: Sequence[float]) -> list[float]:
    """Return what R's quantile() does, or none for no values. Beyond `MOST_HELD`, it takes four more passes."""
    held: list[tuple[Array, Array | None]] = []
    size = count = 0
    for values, repeats in read():
        size += len(values)
        count += len(values) if repeats is None else int(repeats.sum())
        held = [*held, (values, repeats)] if size <= MOST_HELD else []
    if not count:
        return []
    places = np.array(shares) * (count - 1)
    ranks = np.r_[np.floor(places), np.ceil(places)]
    below, above = np.split(_sorted_at(held, ranks) if held else _selected(read, ranks), 2)
    return [
        a + (b - a) * math.modf(place)[0] for a, b, place in zip(below.tolist(), above.tolist(), places, strict=True)
    ]


def _sorted_at(parts: list[tuple[Array, Array | None]], ranks: Array) -> Array:
    values, repeats = np.concatenate([part[0] for part in parts]), [part[1] for part in parts if part[1] is not None]
    if not repeats:
        return np.asarray(np.sort(values)[ranks.astype(np.intp)])
    order = np.argsort(values)
    return np.asarray(values[order[np.searchsorted(np.cumsum(np.concatenate(repeats)[order]), ranks, side="right")]])


def _selected(read: Read, ranks: Array) -> Array:
    """Return the values of some ranks, 16 bits at a time, from counts of the values that share the bits so far."""
    found, ranks, digits = np.zeros(len(ranks), np.uint64), ranks.copy(), 1 << _DIGIT_BITS
    for shift in range(64 - _DIGIT_BITS, -1, -_DIGIT_BITS):
        prefixes, own = np.unique(found, return_inverse=True)
        counts = np.zeros(len(prefixes) * digits)
        for values, repeats in read():
            keys = _ordered(values) >> np.uint64(shift)
            places = np.searchsorted(prefixes, keys >> np.uint64(_DIGIT_BITS)).clip(max=len(prefixes) - 1)
            is_wanted = prefixes[places] == keys >> np.uint64(_DIGIT_BITS)
            cells = places[is_wanted] * digits + (keys[is_wanted] % np.uint64(digits)).astype(np.intp)
            np.add.at(counts, cells, 1.0 if repeats is None else repeats[is_wanted])
        running = counts.reshape(-1, digits).cumsum(axis=1)
        for k, row in enumerate(own):
            digit = int(np.searchsorted(running[row], ranks[k], side="right"))
            found[k] = (int(found[k]) << _DIGIT_BITS) + digit
            ranks[k] -= running[row, digit - 1] if digit else 0
    return np.where(found & _SIGN, found ^ _SIGN, ~found).view(np.float64)


def _ordered(values: Array) -> Array:
    """Return whole numbers that are in the same order as some floats."""
    bits = np.ascontiguousarray(values, np.float64).view(np.uint64)
    return np.where(bits & _SIGN, ~bits, bits | _SIGN)
