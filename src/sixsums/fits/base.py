"""What a fit and a set of grouped fits can both do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from ..errors import ModelError, UsageError
from ..files import PathLike, replacing
from ..read.frames.columns import columns_of
from ..read.sources import open_table, table_of_arrays
from ..read.table import Reading
from .options import ReadingOptions, Source, check_keywords, check_layout, reading_of
from .record import Record

if TYPE_CHECKING:
    from ..explain.document import Block
    from .frame import Frame
    from .per_row import Calibrations, Predictions, RowDiagnostics


class Fitted:
    def __init__(self, record: Record, source: Source | None = None, loaded: bool = False) -> None:
        self._record, self._source, self._loaded = record, source, loaded

    @property
    def formula(self) -> str:
        return self._record.model.spec.formula or ""

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading the data and choosing the model."""
        return [*self._source.table.notes, *self._record.notes, *self._record.model.notes] if self._source else []

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fitted):
            return NotImplemented
        a, b = self._record, other._record
        return (a.model.spec, a.inference, a.sums) == (b.model.spec, b.inference, b.sums)

    def __add__(self, other: Self) -> Self:
        """The fit of the rows of both, bit for bit. A saved model is never taken in twice."""
        if not isinstance(other, Fitted):
            return NotImplemented
        return self._merged(other, allow_repeats=not (self._loaded or other._loaded))

    def __radd__(self, other: int) -> Self:
        """Lets `sum(fits)` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _merged(self, other: "Fitted", allow_repeats: bool) -> Self:
        record = self._record + other._record
        if not allow_repeats and set(self._record.parts) & set(other._record.parts):
            raise ModelError(
                f"{other._record.model.schema.source} holds rows that are already in the merge, and they would count "
                "twice. If that is meant, say --allow-repeats."
            )
        return type(self)(record, loaded=self._loaded or other._loaded)

    def _at_level(self, level: float | None) -> Self:
        if level is None:
            return self
        record = replace(self._record, inference=replace(self._record.inference, level=level))
        return type(self)(record, self._source, self._loaded)

    def _detached(self) -> Self:
        """Without the reference to the rows."""
        return type(self)(self._record, loaded=self._loaded)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled with its sums alone, as it is saved."""
        return type(self), (replace(self._record), None, self._loaded)

    def _inputs(self) -> Sequence[str]:
        return self._source.table.inputs if self._source else ()

    def save(self, path: PathLike) -> None:
        """Write the model and its exact sums as JSON, without any row. `sixsums.load` reads it back."""
        from . import storage

        content = storage.dumps(self._record)
        with replacing(path, self._inputs()) as file:
            file.write(content)

    def _opened(self, data: Any, reading: Reading) -> Source:
        return Source(open_table(data, reading), reading, self._source.threads if self._source else None)

    def _rows_source(self, data: Any) -> Source:
        if data is not None:
            return self._opened(data, self._source.reading if self._source else Reading())
        if self._source is None:
            raise UsageError("This needs the rows, which a loaded or merged fit does not have. Pass them as data=.")
        return self._source

    def _row_diagnostics(self, data: Any = None) -> "RowDiagnostics":
        from .per_row import RowDiagnostics

        return RowDiagnostics(self._record, self._rows_source(data))

    def rows(self, data: Any = None) -> "Frame":
        """Every input row with its fitted value, residual, leverage, scaled residuals and Cook's distance."""
        from .frame import Frame, collected

        return Frame(collected(self._row_diagnostics(data)))

    def save_rows(self, path: PathLike, data: Any = None) -> None:
        """Stream what `rows` returns to a .csv or .parquet file."""
        from .frame import write

        source = self._rows_source(data)
        write(self._row_diagnostics(source.table), path, [*self._inputs(), *source.table.inputs])

    def _new_rows(self, source: Source, inverse: bool, replicates: str | None) -> "Predictions | Calibrations":
        from .per_row import Calibrations, Predictions

        if replicates is not None and not inverse:
            raise UsageError("--replicates groups the readings of --inverse.")
        return Calibrations(self._record, source, replicates) if inverse else Predictions(self._record, source)

    def predict(
        self, new: Any, *, inverse: bool = False, replicates: str | None = None, **options: Unpack[ReadingOptions]
    ) -> "Frame":
        """The rows of `new` with predictions and intervals; with `inverse`, the x that each measured y implies.

        `new` is any data that `fit` takes, in the original units, or bare numbers for the model's columns.
        """
        from .frame import Frame, collected

        check_keywords(options, ReadingOptions.__optional_keys__)
        reading, model = reading_of({"totals": "keep", **options}), self._record.model
        if isinstance(new, int | float | np.number):
            new = [new]
        is_array = isinstance(new, list | tuple | range) or (hasattr(new, "dtype") and columns_of(new) is None)
        if is_array:
            request = model.predictor_request
            names = model.formula.response.names() if inverse else [*request.numbers, *request.labels]
            new = table_of_arrays(new, None, {}, reading, names)[0]
        source = self._opened(new, reading)
        check_layout(source)
        stream = self._new_rows(source, inverse, replicates)
        return Frame(collected(stream), [*source.table.notes, *stream.notes])

    def _blocks(self) -> "list[Block]":
        raise NotImplementedError

    def __repr__(self) -> str:
        from ..render.terminal import as_text

        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        from ..render.html import as_html

        return as_html(self._blocks())
