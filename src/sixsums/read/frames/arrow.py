"""Arrow arrays as numbers or labels."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyarrow import types

from ...errors import DataError
from ...exact.cells import Labels
from ...exact.numbers import Numbers
from ...wording import quoted
from ..buffers import nulls_of, single, values_of
from ..table import Column, Kind
from ..values.cells import Cells
from ..values.spelling import MISSING, kind_of
from . import arrays

SAMPLE_ROWS = 1000


def _is_plain(kind: Any) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def _is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def describe(name: str, sample: Any, missing: frozenset[str]) -> Column:
    """From a column's first rows."""
    kind, sample = (
        sample.type,
        single((sample.drop_null() if sample.null_count > SAMPLE_ROWS // 2 else sample).slice(0, SAMPLE_ROWS)),
    )
    if types.is_dictionary(kind):
        return Column(name, Kind.TEXT, levels=tuple(_names(sample.dictionary)) * kind.ordered, declared=True)
    if _is_text(kind):
        found = kind_of((cell for cell in sample.to_pylist() if cell is not None), {*missing, *MISSING})
        return Column(name, found)
    if types.is_timestamp(kind) or types.is_date(kind):
        return Column(name, Kind.DATE)
    if types.is_duration(kind):
        return Column(name, Kind.NUMBER, unit="day")
    return Column(name, Kind.EMPTY if types.is_null(kind) else Kind.NUMBER)


def _names(distinct: Any) -> list[str]:
    if _is_plain(distinct.type):
        labels = arrays.labels_of(values_of(distinct))
        return [labels.names[code] for code in labels.codes]
    return [str(name) for name in distinct.to_pylist()]


def numbers_of(cells: Cells, dates: bool) -> Numbers:
    array, kind = single(cells.text), cells.text.type
    if _is_plain(kind):
        return arrays.numbers_of(cells.name, values_of(array), nulls_of(array))
    if types.is_dictionary(kind):
        return numbers_of(replace(cells, text=array.dictionary.take(array.indices)), dates)
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind):
        from ..values.dates import TICKS_A_DAY

        ticks = 1 if types.is_date32(kind) else TICKS_A_DAY["ms" if types.is_date64(kind) else kind.unit]
        return Numbers.of_integers(values_of(array).astype("int64", copy=False), nulls_of(array), ticks)
    if not (_is_text(kind) or types.is_decimal(kind) or types.is_null(kind)):
        raise DataError(f"Column {quoted(cells.name)} holds values of type {kind}, which are not numbers.")
    missing = cells.conventions.missing.union(MISSING)
    decimal = "." if types.is_decimal(kind) else cells.conventions.decimal
    conventions = replace(cells.conventions, missing=missing, decimal=decimal)
    cells = replace(cells, text=array.cast(pa.large_string()), conventions=conventions)
    if dates:
        from ..values.dates import read_dates

        return read_dates(cells)
    return cells.numbers()


def labels_of(cells: Cells) -> Labels:
    array, kind = single(cells.text), cells.text.type
    if _is_plain(kind):
        return arrays.labels_of(values_of(array), nulls_of(array))
    if types.is_nested(kind):
        raise DataError(f"Column {quoted(cells.name)} holds values of type {kind}, which cannot be levels.")
    if not types.is_dictionary(kind):
        array = (array if types.is_string(kind) else array.cast(pa.large_string())).dictionary_encode()
    if not _is_text(array.dictionary.type):
        array = pa.DictionaryArray.from_arrays(array.indices, pa.array(_names(array.dictionary), pa.string()))
    return replace(cells, text=array).labels()
