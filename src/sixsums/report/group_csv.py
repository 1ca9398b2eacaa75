"""The table of groups as CSV, written a column at a time. Each cell is spelled just as `as_csv` spells it."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..exact.sums.names import as_text
from ..exact.sums.plan import Array
from ..read.buffers import as_arrow, true_rows
from .formats import as_csv
from .group_table import Coded, GroupTable

_ROWS_AT_ONCE = 1 << 15
_NOT_PLAIN = r'^[^0-9A-Za-z]|[",\r\n]'


def groups_as_csv(table: GroupTable) -> str:
    columns = table.columns()
    return "\n".join([as_csv([columns]), *_stretches(list(columns.values()))])


def _stretches(columns: list[Any]) -> Iterator[str]:
    columns = [Coded(c.codes, _cells(c.distinct)) if isinstance(c, Coded) else c for c in columns]
    comma, line_end = as_text([",", "\n"])
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        parts = (column[start : start + _ROWS_AT_ONCE] for column in columns)
        cells = [p.distinct.take(as_arrow(p.codes)) if isinstance(p, Coded) else _cells(p) for p in parts]
        lines = pc.binary_join_element_wise(*cells, comma, null_handling="replace")
        together = pa.LargeListArray.from_arrays(as_arrow(np.array([0, len(lines)], np.int64)), lines)
        yield pc.binary_join(together, line_end)[0].as_py()


def _cells(values: Any) -> Any:
    """Return the cells of a list, a NumPy array or Arrow's text, as Arrow's text."""
    if isinstance(values, pa.Array):
        odd = true_rows(pc.match_substring_regex(values, _NOT_PLAIN))
        return _with_cells(values, odd, list(map(_cell, values.take(as_arrow(odd)).to_pylist())))
    if isinstance(values, list):
        return as_text(list(map(_cell, values)))
    if values.dtype == object:
        # Notes repeat.
        return as_text(list(map(cache(_cell), values)))
    if values.dtype.kind != "f":
        return as_arrow(values).cast(pa.large_string())
    values = np.where(np.isinf(values), np.nan, values)
    # Arrow finds the same digits as Python. It leaves out ".0", pads no exponent, and turns to one at other sizes.
    sizes = np.abs(values)
    odd = np.flatnonzero(((sizes >= 1e-9) & (sizes < 1e-4)) | ((sizes < 1e16) & ((sizes >= 1e9) | (sizes % 1 == 0))))
    return _with_cells(as_arrow(values).cast(pa.large_string()), odd, list(map(repr, values[odd].tolist())))


def _cell(value: Any) -> str:
    # Alone in its row, an empty cell would be quoted.
    return as_csv([[value, None]])[:-1]


def _with_cells(text: Any, rows: Array, cells: list[str]) -> Any:
    if not cells:
        return text
    is_replaced = np.zeros(len(text), bool)
    is_replaced[rows] = True
    return pc.replace_with_mask(text, as_arrow(is_replaced), as_text(cells))
