"""From whatever the user has to a table."""

import io
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import DataError, UsageError
from ..wording import counted, listed, printable, quoted
from .frames.columns import columns_of, index_names, matched_by_index
from .frames.memory import MemoryTable
from .table import Kind, Reading, Table, truth_column
from .values.spelling import MISSING

if TYPE_CHECKING:
    from .byte_source import ByteSource

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PACKAGES = {
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "read_sav": rb"\$FL[23]",
    "read_sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "read_xport": rb"HEADER RECORD\*{3}",
}
"""pyreadstat's readers, and how their files start."""


def open_table(data: Any, reading: Reading, extra: Mapping[str, Any] | None = None) -> Table:
    """Open any data that `fit` takes. `extra` columns, such as an array of weights, can be added to data in memory."""
    if isinstance(data, Table):
        return data
    table = _open(data, reading, extra or {})
    if not reading.replicates:
        return table
    from .stacking import Stacked

    return Stacked(table, reading.replicates, reading.response)


def _open(data: Any, reading: Reading, extra: Mapping[str, Any]) -> Table:
    columns = columns_of(data)
    if extra and (columns is None or columns.keys() & extra.keys()):
        raise UsageError(f"Give {' and '.join(extra)} as the name of a column of the data, not as an array.")
    if columns is not None:
        in_memory = MemoryTable(matched_by_index({**columns, **extra}, data), reading)
        in_memory.redescribe(index_names(data), is_index=True)
        return in_memory
    if isinstance(data, str | os.PathLike):
        try:
            table = _open_path(os.fsdecode(data), reading)
        except OSError as error:
            raise DataError(f"{printable(str(error.filename or data))} cannot be read: {error.strerror}.") from error
        table.schema = replace(table.schema, arguments=(os.fsdecode(data), *reading.flags()))
        return table
    from .byte_source import ByteSource
    from .frames import streams

    if hasattr(data, "collect_batches"):
        return streams.LazyPolarsTable(data, reading)
    if hasattr(data, "to_delayed") and hasattr(data, "columns"):
        return streams.DaskTable(data, reading)
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return streams.ArrowStreamTable(data, reading)
    if hasattr(data, "read"):
        stream = io.BytesIO(data.read().encode()) if isinstance(data, io.TextIOBase) else data
        content = ByteSource.of_pipe("the data", stream)
        content.keep()
        return _open_content(content, reading)
    raise UsageError(
        f"A {type(data).__name__} is not a table. Pass a path, a frame or a dict of columns, or arrays as x= and y=."
    )


def table_of_arrays(
    x: Any, y: Any, others: dict[str, Any], reading: Reading, names: Sequence[str] | None = None
) -> tuple[Table, list[str]]:
    """Return bare arrays as a table, and the names of its predictors."""
    predictors = columns_of(x) if not isinstance(x, np.ndarray) else None
    is_bare, indices = predictors is None, index_names(x)
    if predictors is None:
        if isinstance(x, list | tuple) and x and hasattr(x[0], "__len__") and not isinstance(x[0], str):
            if any(not hasattr(row, "__len__") or len(row) != len(x[0]) for row in x):
                raise DataError('The rows of "x" differ in length.')
            parts = list(zip(*x, strict=True))
        else:
            parts = list(np.asanyarray(x).T) if getattr(x, "ndim", 1) == 2 else [x]
        if names is None:
            names = ["x"] if len(parts) == 1 else [f"x{k}" for k in range(1, len(parts) + 1)]
        if len(names) != len(parts):
            raise DataError(
                f"The array has {counted(len(parts), 'column')}, but the model takes {len(names)}: {listed(names)}."
            )
        predictors = dict(zip(names, parts, strict=True))
    columns = {**predictors, **({} if y is None else {"y": y}), **others}
    if len(columns) < len(predictors) + len(others) + (y is not None):
        raise DataError(f"A column of x has the name of another argument: one of {', '.join(['y', *others])}.")
    table = MemoryTable(matched_by_index(columns, x), reading)
    if is_bare and (
        truths := [c.name for c in table.schema.columns if c.name in predictors and c == truth_column(c.name)]
    ):
        table.redescribe(truths, kind=Kind.NUMBER, levels=(), declared=False)
    table.redescribe(indices, is_index=True)
    return table, [name for name in predictors if name not in indices]


def table_of_points(points: str, reading: Reading) -> Table:
    """Read pairs as people type them: "1,2 2,4.5", "(1, 2), (2, 4.5)" or "1 2; 2 4.5"."""
    text = re.sub(r"[)\]]\s*,?", ";", re.sub(r"[(\[]", "", points))
    if ";" in text or "\n" in text:
        pairs = [part.strip() for part in re.split("[;\n]", text) if part.strip()]
    else:
        pairs = re.sub(r"\s*,\s*", ",", text).split()
    rows = [re.split(r"\s*,\s*|\s+", pair) for pair in pairs]
    for pair, row in zip(pairs, rows, strict=True):
        if len(row) != 2:
            raise DataError(f'--points: {quoted(pair)} is not a pair x,y. Write points like "1,2 2,4.5 3,6".')
    columns = {name: [row[k] for row in rows] for k, name in enumerate("xy")}
    reading = replace(reading, decimal=".", missing=(*reading.missing, *MISSING))
    table = MemoryTable(columns, reading, "--points")
    table.redescribe([c.name for c in table.schema.columns if c.kind is not Kind.DATE], kind=Kind.NUMBER)
    return table


def _open_path(name: str, reading: Reading) -> Table:
    from .byte_source import ByteSource

    if name == "-":
        table = _open_content(ByteSource.of_pipe("standard input", sys.stdin.buffer), reading)
        table.is_standard_input = True
        return table
    if not os.path.exists(name):  # noqa: PTH110
        name = os.path.expanduser(name)  # noqa: PTH111
    if os.path.exists(name) and not os.path.isdir(name):  # noqa: PTH110, PTH112
        return _open_file(name, reading)
    from .folders import open_several

    return open_several(name, reading, partial(_open_file, reading=reading))


def _open_file(name: str, reading: Reading) -> Table:
    from .byte_source import ByteSource

    path = Path(name).absolute()
    if not path.is_file():
        return _open_content(ByteSource.of_pipe(printable(name), path.open("rb")), reading)
    table = _open_content(ByteSource(printable(name), str(path)), reading)
    table.paths = [str(path)]
    return table


def _open_content(content: "ByteSource", reading: Reading) -> Table:
    """Tell the format from the content, so that a pipe or a misnamed file is read like any other."""
    start = content.stored_start()
    if start.startswith(_WORKBOOKS):
        from .workbooks.sheets import open_workbook

        return open_workbook(content, reading)
    if reading.sheet is not None:
        raise UsageError(f"--sheet is for workbooks, and {content.source} is not one.")
    if start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b",;\t _":
        from .frames.parquet import ParquetTable

        return ParquetTable(content, reading)
    for reader, magic in _PACKAGES.items():
        if re.match(magic, start):
            from .frames.packages import PackageTable

            return PackageTable(content, reading, reader)
    text = content.peek(1 << 16).removeprefix("\ufeff".encode()).lstrip()
    if re.match(rb'\[\s*\{\s*"', text):
        raise DataError(f"{content.source} is one JSON array. Save it as JSON Lines, with one object on each line.")
    if re.match(rb'(?:(?:#|//|```).*\n\s*)*\{\s*["}]', text):
        from .text.json_lines import JsonLinesTable

        return JsonLinesTable(content, reading)
    from .text.delimited import DelimitedTable

    return DelimitedTable(content, reading)
