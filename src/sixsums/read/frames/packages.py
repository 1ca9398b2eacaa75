"""The files of Stata, SPSS and SAS, through pyreadstat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import pyarrow as pa

from ...errors import DataError, UsageError
from ...wording import quoted
from ..byte_source import ByteSource
from ..table import Batch, Kind, Reading, Request, Table
from ..values.conventions import Conventions
from ..values.spelling import level_name
from .arrow import SAMPLE_ROWS
from .memory import MemoryTable
from .streams import Columns, StreamTable

_CELLS_AT_ONCE = 1 << 21
"""Long batches, since a packed file is read from its start for each."""
_TYPES = {"float": pa.float32(), "string": pa.string()}


class PackageTable(StreamTable):
    is_file = True

    def __init__(self, content: ByteSource, reading: Reading, reader: str) -> None:
        content.keep(on_disk=True)
        self._content, self._reader = content, reader
        sample, metadata = self._read(row_limit=SAMPLE_ROWS)
        super().__init__(sample, reading, content.source)
        self._labels: dict[str, dict[str, str]] = {}
        for name, labels in metadata.variable_value_labels.items():
            values = set(sample[name].drop_null().to_pylist())
            # Labels on a few values alone, such as "refused", leave a measurement what it is.
            if len(values) > 1 and values <= labels.keys():
                codes = sorted(code for code in labels if type(code) is not str or self.schema[name].kind is Kind.TEXT)
                self._labels[name] = {code if type(code) is str else level_name(code): labels[code] for code in codes}
        columns = (
            column._replace(kind=Kind.TEXT, declared=True, levels=tuple(dict.fromkeys(labels.values())))
            if (labels := self._labels.get(column.name))
            else column
            for column in self.schema.columns
        )
        self.schema = replace(self.schema, columns=tuple(columns))

    def _read(self, **options: Any) -> tuple[Columns, Any]:
        source = self._content.source
        try:
            import pyreadstat
        except ImportError as error:
            raise UsageError(
                f'{source} needs the readstat extra: in the checkout, run pip install ".[readstat]".'
            ) from error
        try:
            columns, metadata = getattr(pyreadstat, self._reader)(self._content.path, output_format="dict", **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
            raise DataError(f"{source} is truncated or corrupt: {error}") from error
        arrays = {}
        for name, values in columns.items():
            array, kind = pa.array(values), _TYPES.get(metadata.readstat_variable_types[name])
            arrays[name] = array.cast(kind) if kind and array.type in (pa.float64(), pa.null()) else array
        return arrays, metadata

    def _batches(self, names: list[str], rows: int) -> Iterator[Columns]:
        rows = max(_CELLS_AT_ONCE // len(names), SAMPLE_ROWS)
        for start in count(0, rows):
            columns = self._read(usecols=names, row_offset=start, row_limit=rows)[0]
            yield columns
            if len(columns[names[0]]) < rows:
                return

    def _decode(self, table: Callable[[], MemoryTable], request: Request, conventions: Conventions) -> Batch:
        batch = super()._decode(table, request, conventions)
        for name, codes in batch.labels.items():
            if labels := self._labels.get(self.schema[name].name):
                batch.labels[name] = codes.renamed([labels.get(code, code) for code in codes.names])
                batch.notes.append(
                    f"{quoted(name)} has value labels, which are its levels; as.numeric() gives its codes."
                )
        return batch

    def pieces(self, split: bool) -> Sequence[Table]:
        return [self] if self.paths else super().pieces(split)
