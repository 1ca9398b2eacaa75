"""Arrow arrays as numbers or labels."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyarrow import types

from ...errors import DataError
from ...exact.sums.cells import Labels
from ...exact.sums.numbers import Numbers
from ...wording import quoted
from ..buffers import TICKS_A_DAY, nulls_of, single, values_of
from ..table import DAY, Column, Kind, Reading, truth_column
from ..values.cells import Cells
from ..values.conventions import missing_spellings
from ..values.spelling import describe
from . import arrays

SAMPLE_ROWS = 1000


def _is_plain(kind: Any) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def _is_identifier(kind: Any) -> bool:
    is_bytes = types.is_binary(kind) or types.is_large_binary(kind) or types.is_fixed_size_binary(kind)
    return bool(is_bytes or types.is_binary_view(kind) or isinstance(kind, pa.UuidType))


def column_of(name: str, sample: Any, reading: Reading, typed: bool) -> Column:
    """Describe a column by its type and its first values. Only `typed` text is ever taken for numbers."""
    kind = sample.type
    if types.is_dictionary(kind):
        levels = _names(single(sample.slice(0, SAMPLE_ROWS)).dictionary) if kind.ordered else ()
        stored = "text" if is_text(kind.value_type) else ""
        return Column(name, Kind.TEXT, levels=tuple(levels), declared=True, stored=stored)
    if is_text(kind):
        present = (sample.cast(pa.large_string()).drop_null() if sample.null_count else sample).slice(0, SAMPLE_ROWS)
        found = describe(name, present.to_pylist(), missing_spellings(reading))
        return found if typed or found.kind is Kind.DATE else found._replace(kind=Kind.TEXT, stored="text")
    if types.is_boolean(kind):
        return truth_column(name)
    if _is_identifier(kind):
        return Column(name, Kind.TEXT, declared=True)
    if types.is_timestamp(kind) or types.is_date(kind):
        return Column(name, Kind.DATE, stored="timestamp" if types.is_timestamp(kind) else "")
    if types.is_duration(kind) or types.is_time(kind):
        return Column(name, Kind.NUMBER, unit=DAY)
    stored = "float" if types.is_floating(kind) else ""
    return Column(name, Kind.EMPTY if types.is_null(kind) else Kind.NUMBER, stored=stored)


def _names(distinct: Any) -> list[str]:
    if _is_plain(distinct.type):
        labels = arrays.labels_of(values_of(distinct))
        return [labels.names[code] for code in labels.codes]
    names = distinct.to_pylist()
    return [name.decode(errors="backslashreplace") if isinstance(name, bytes) else str(name) for name in names]


def numbers_of(cells: Cells, mark: str | None) -> Numbers:
    array, kind, name = single(cells.text), cells.text.type, cells.column.name
    if _is_plain(kind):
        return arrays.numbers_of(name, values_of(array), nulls_of(array))
    if types.is_dictionary(kind):
        return numbers_of(replace(cells, text=array.dictionary.take(array.indices)), mark)
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind) or types.is_time(kind):
        ticks = 1 if types.is_date32(kind) else TICKS_A_DAY["ms" if types.is_date64(kind) else kind.unit]
        return Numbers.of_integers(values_of(array).astype("int64", copy=False), nulls_of(array), ticks)
    if not (is_text(kind) or types.is_decimal(kind) or types.is_null(kind)):
        raise DataError(f"Column {quoted(name)} holds values of type {kind}, which are not numbers.")
    return replace(cells, text=array.cast(pa.large_string())).numbers("." if types.is_decimal(kind) else mark)


def labels_of(cells: Cells) -> Labels:
    array, kind = single(cells.text), cells.text.type
    if _is_plain(kind):
        return arrays.labels_of(values_of(array), nulls_of(array))
    if isinstance(kind, pa.UuidType):
        array = array.storage.dictionary_encode()
        array = pa.DictionaryArray.from_arrays(array.indices, _names(array.dictionary.cast(kind)))
    elif types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        raise DataError(f"Column {quoted(cells.column.name)} holds values of type {kind}, which cannot be levels.")
    elif not types.is_dictionary(kind):
        if is_text(kind) or _is_identifier(kind):
            array = array.dictionary_encode()
        elif types.is_temporal(kind):
            # Spelling every row would take far longer than spelling the distinct ones.
            array = array.dictionary_encode()
            array = pa.DictionaryArray.from_arrays(array.indices, array.dictionary.cast(pa.large_string()))
        else:
            array = array.cast(pa.large_string()).dictionary_encode()
    if not is_text(array.dictionary.type):
        array = pa.DictionaryArray.from_arrays(array.indices, pa.array(_names(array.dictionary), pa.string()))
    return replace(cells, text=array).labels()
