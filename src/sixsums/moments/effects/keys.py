"""The names of many levels, as an Arrow array: of whole numbers where they are that, and otherwise of text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...design.levels import by_value, sort_levels
from ...design.rows import Rows
from ...exact.sums.cells import Labels, WholeNames, cell_codes, united_numbers
from ...exact.sums.names import NumberIndex
from ...exact.sums.plan import Array
from ...read.buffers import as_arrow, as_texts, values_of
from ...read.table import Kind

SEPARATOR = "\x1f"
"""Joins the parts of a combined level. A colon would make a:b with c the same level as a with b:c."""


class Keyed(NamedTuple):
    """The level of each of some rows. The keys are distinct, and each is used."""

    codes: Array
    keys: Any
    counts: Array
    """How many rows each level has."""


def keyed(rows: Rows, columns: Sequence[str]) -> Keyed:
    """Return the rows' levels of a column, or of the combination of several."""
    parts = [_labels(rows, name) for name in columns]
    codes, size = cell_codes(parts)
    codes = codes.astype(np.intp, copy=False)
    counts = np.bincount(codes, minlength=size)
    used = np.flatnonzero(counts)
    if len(parts) == 1:
        keys = _keys(parts[0], used)
    else:
        members = np.empty(size, np.intp)
        members[codes] = np.arange(len(codes))
        texts = (_as_text(_keys(part, part.codes[members[used]])) for part in parts)
        keys = pc.binary_join_element_wise(*texts, _as_text(as_texts([SEPARATOR]))[0])
    if len(used) < size:
        codes, counts = (np.cumsum(counts > 0) - 1)[codes], counts[used]
    return Keyed(codes, keys, counts)


def loosely_keyed(rows: Rows, columns: Sequence[str]) -> tuple[Array, Any]:
    """Return codes and keys as `keyed` does, but leave unused keys in where finding them would cost more."""
    labels = rows.labels[columns[0]]
    if len(columns) == 1 and isinstance(labels.names, WholeNames) and len(labels.names) <= len(rows):
        return labels.codes, as_arrow(labels.names.numbers)
    return keyed(rows, columns)[:2]


def _labels(rows: Rows, name: str) -> Labels:
    labels = rows.labels[name]
    if rows.design.schema[name].kind is Kind.NUMBER and not isinstance(labels.names, WholeNames):
        return labels.renamed([by_value(level) if "." in level else level for level in labels.names])
    return labels


def _keys(labels: Labels, codes: Array) -> Any:
    if isinstance(labels.names, WholeNames):
        return as_arrow(labels.names.numbers[codes])
    return keys_of_names(list(labels.names_of(codes)))


def keys_of_names(names: Sequence[str]) -> Any:
    return _as_text(as_texts(names))


def _as_text(keys: Any) -> Any:
    return keys.cast(pa.large_string())


def _alike(parts: Sequence[Any]) -> Sequence[Any]:
    return parts if len({part.type for part in parts}) == 1 else list(map(_as_text, parts))


def united(parts: Sequence[Any]) -> tuple[Any, list[Array]]:
    """Return the distinct keys of several arrays, and where each array's own are among them."""
    if all(part.equals(parts[0]) for part in parts[1:]) and len(parts) > 1:
        return parts[0], [np.arange(len(parts[0]))] * len(parts)
    if all(pa.types.is_integer(part.type) for part in parts):
        keys, places = united_numbers(list(map(values_of, parts)))
        return as_arrow(keys), places
    encoded = pa.concat_arrays(_alike(parts)).dictionary_encode()
    return encoded.dictionary, np.split(
        values_of(encoded.indices).astype(np.intp), np.cumsum(list(map(len, parts)))[:-1]
    )


def in_order(keys: Any) -> tuple[Array, list[str]]:
    """Return the positions of the keys in the order of a category's levels, and their names in that order."""
    names = _as_text(keys).to_pylist()
    parts = [name.split(SEPARATOR) for name in names]
    ranks = []
    for levels in zip(*parts, strict=False):
        rank = {level: k for k, level in enumerate(sort_levels(list(set(levels))))}
        ranks.append([rank[level] for level in levels])
    order = np.lexsort(ranks[::-1]) if names else np.zeros(0, np.intp)
    return order, [names[k] for k in order.tolist()]


class Index:
    """Finds keys among some distinct ones, in a time that does not grow with the number of those."""

    def __init__(self, keys: Any) -> None:
        self._keys = keys
        self._of_numbers = NumberIndex(values_of(keys)) if pa.types.is_integer(keys.type) else None
        self._of_names: dict[str, int] | None = None

    def find(self, keys: Any) -> Array:
        """Return the position of each key, or −1."""
        if self._of_numbers and pa.types.is_integer(keys.type):
            return self._of_numbers.find(values_of(keys))
        if self._of_names is None:
            self._of_names = {name: k for k, name in enumerate(_as_text(self._keys).to_pylist())}
        return np.array([self._of_names.get(name, -1) for name in _as_text(keys).to_pylist()], np.intp)
