"""The names of levels. Many are held as an array, of numbers or of Arrow's text, and spelled only when read."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from ...caching import cached_property
from .plan import Array

FEW_NAMES = 256
"""Up to this many names, Python's own strings cost less than an array of them."""
_SCANS_BEFORE_INDEX = 8
_WHOLE = re.compile("0|-?[1-9][0-9]{0,18}")


class WholeNames(Sequence[str]):
    """The names of levels that are whole numbers."""

    def __init__(self, numbers: Array) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, code: Any) -> Any:
        return WholeNames(self.numbers[code]) if isinstance(code, slice) else str(self.numbers.item(code))

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers.tolist())


class TextNames(Sequence[str]):
    """The names of levels, in an Arrow array of large strings."""

    def __init__(self, text: Any) -> None:
        self.text = text

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, code: Any) -> Any:
        return TextNames(self.text[code]) if isinstance(code, slice) else self.text[int(code)].as_py()

    def __iter__(self) -> Iterator[str]:
        names: list[str] = self.text.to_pylist()
        return iter(names)


def names_at(names: Sequence[str], codes: Array) -> Sequence[str]:
    if isinstance(names, WholeNames):
        return WholeNames(names.numbers[codes])
    if isinstance(names, TextNames):
        return TextNames(names.text.take(_in_arrow(codes)))
    return list(map(names.__getitem__, codes.tolist()))


def joined_names(first: Sequence[str], second: Sequence[str]) -> Sequence[str]:
    if not (first and second):
        return first or second
    if isinstance(first, WholeNames) and isinstance(second, WholeNames):
        return WholeNames(np.concatenate([first.numbers, second.numbers]))
    if len(first) + len(second) <= FEW_NAMES:
        return [*first, *second]
    import pyarrow as pa

    return TextNames(pa.concat_arrays([as_text(first), as_text(second)]))


def packed(names: Sequence[str]) -> Sequence[str]:
    """Return many names as an array: of numbers if each is spelled just as its number is, and otherwise of text."""
    if isinstance(names, WholeNames) or len(names) <= FEW_NAMES:
        return names
    import pyarrow as pa

    text = as_text(names)
    try:
        # A cast that fails is slow to say so.
        text.slice(0, 64).cast(pa.int64())
        wholes = text.cast(pa.int64())
    except pa.ArrowInvalid:
        return TextNames(text)
    if not wholes.cast(text.type).equals(text):
        return TextNames(text)
    return WholeNames(np.frombuffer(wholes.buffers()[1], np.int64, len(wholes), 8 * wholes.offset))


def as_text(names: Sequence[str]) -> Any:
    """Return names as an Arrow array of large strings."""
    import pyarrow as pa

    if isinstance(names, TextNames):
        return names.text
    if isinstance(names, WholeNames):
        return _in_arrow(names.numbers).cast(pa.large_string())
    encoded = [name.encode(errors="surrogatepass") for name in names]
    ends = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int64))
    return pa.LargeStringArray.from_buffers(len(encoded), ends, pa.py_buffer(b"".join(encoded)))


def _in_arrow(numbers: Array) -> Any:
    import pyarrow as pa

    # Arrow's own conversion would import pandas.
    content = pa.py_buffer(np.ascontiguousarray(numbers, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, content])


class NumberIndex:
    """Finds whole numbers among some others, of which there is at least one."""

    def __init__(self, numbers: Array) -> None:
        self._low, self._high = int(numbers.min()), int(numbers.max())
        self._sorted: Array | None = None
        if self._high - self._low <= 4 * len(numbers) + FEW_NAMES:
            self._places = np.full(self._high - self._low + 1, -1)
            self._places[numbers - self._low] = np.arange(len(numbers))
        else:
            self._places = np.argsort(numbers)
            self._sorted = numbers[self._places]

    def find(self, wanted: Array) -> Array:
        """Return the place of each wanted number, or −1. A number that repeats always gets the same of its places."""
        near = np.minimum(np.maximum(wanted, self._low), self._high)
        if self._sorted is None:
            return np.where(near == wanted, self._places[near - self._low], -1)
        ranks = np.searchsorted(self._sorted, near)
        return np.where(self._sorted[ranks] == wanted, self._places[ranks], -1)


class NameIndex:
    """Finds names among some distinct ones, of which there is at least one."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._scans = names, 0

    def find(self, wanted: Sequence[str]) -> Array:
        """Return the place of each of some distinct names, or −1."""
        names = self._names
        if isinstance(names, WholeNames) and isinstance(wanted, WholeNames):
            return self._numbers.find(wanted.numbers)
        if isinstance(names, WholeNames) and len(wanted) <= FEW_NAMES:
            is_whole = [bool(_WHOLE.fullmatch(name)) and -(2**63) <= int(name) < 2**63 for name in wanted]
            numbers = np.array([int(name) if whole else 0 for name, whole in zip(wanted, is_whole, strict=True)], int)
            return np.where(is_whole, self._numbers.find(numbers) if any(is_whole) else -1, -1)
        if len(names) > FEW_NAMES and not isinstance(names, list):
            # A scan takes time for every name, so many small searches are better served by a dict.
            self._scans += _SCANS_BEFORE_INDEX * len(wanted) < len(names)
            if self._scans <= _SCANS_BEFORE_INDEX:
                return self._scan(wanted)
        return np.fromiter(map(self._spelled.get, wanted, repeat(-1)), np.int64, len(wanted))

    def _scan(self, wanted: Sequence[str]) -> Array:
        import pyarrow.compute as pc

        matches = pc.index_in(as_text(self._names), value_set=as_text(wanted))
        own = pc.indices_nonzero(matches.is_valid())
        places = np.full(len(wanted), -1)
        if len(own):
            theirs = np.frombuffer(matches.buffers()[1], np.int32, len(matches))
            found = np.frombuffer(own.buffers()[1], np.int64, len(own))
            places[theirs[found]] = found
        return places

    @cached_property
    def _numbers(self) -> NumberIndex:
        assert isinstance(self._names, WholeNames)
        return NumberIndex(self._names.numbers)

    @cached_property
    def _spelled(self) -> dict[str, int]:
        return dict(zip(self._names, range(len(self._names)), strict=True))
