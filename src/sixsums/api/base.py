"""What a fit and a set of grouped fits can both do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any, Self, Unpack

from ..design.instruments import without_instruments
from ..errors import ModelError, UsageError
from ..files import PathLike, replacing
from ..options.declaring import with_keywords
from ..options.fitting import PredictOptions
from ..passes.revisit import Source
from ..read.table import Reading
from ..report.answers import Printable
from .applicability import require_no_bar
from .keywords import checked_level, new_rows, source_of, with_lags_of
from .record import Record

if TYPE_CHECKING:
    from .frames import Frame


class Fitted(Printable):
    def __init__(self, record: Record, source: Source | None = None, loaded: bool = False) -> None:
        self._record, self._source, self._loaded = record, source, loaded

    @property
    def formula(self) -> str:
        """The model, in its expanded and standard spelling."""
        return self._record.design.spec.formula or ""

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading the data and choosing the model."""
        return [*self._source.table.notes, *self._record.notes, *self._record.design.notes] if self._source else []

    @property
    def inputs(self) -> Sequence[str]:
        """The files that were read, which no output may overwrite."""
        return self._source.table.inputs if self._source else ()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fitted):
            return NotImplemented
        a, b = self._record, other._record
        return (a.design.spec, a.inference, a.sums) == (b.design.spec, b.inference, b.sums)

    def __add__(self, other: Self) -> Self:
        """Return the fit of the rows of both, bit for bit. A saved model is never taken in twice."""
        if not isinstance(other, Fitted):
            return NotImplemented
        return self._merged(other, allow_repeats=not (self._loaded or other._loaded))

    def __radd__(self, other: int) -> Self:
        """Let `sum(fits)` start from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def _merged(self, other: "Fitted", allow_repeats: bool) -> Self:
        record = self._record + other._record
        if not allow_repeats and set(self._record.parts) & set(other._record.parts):
            raise ModelError(
                f"{other._record.design.schema.source} holds rows that are already in the merge, and they would count "
                "twice. If that is meant, say --allow-repeats."
            )
        return type(self)(record, loaded=self._loaded or other._loaded)

    def at_level(self, level: float) -> Self:
        """Return the same fit with another confidence level."""
        record = replace(self._record, inference=replace(self._record.inference, level=checked_level(level)))
        return type(self)(record, self._source, self._loaded)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it with its sums alone, as it is saved."""
        return type(self), (replace(self._record), None, self._loaded)

    def save(self, path: PathLike) -> None:
        """Write the model and its exact sums as JSON, without any row. `sixsums.load` reads it back."""
        from . import storage

        content = storage.dumps(self._record)
        with replacing(path, self.inputs) as file:
            file.write(content)

    def _table(self) -> "Frame":
        raise NotImplementedError

    def to_arrow(self) -> Any:
        """Return an Arrow table with a row for each term or, of grouped fits, for each group."""
        return self._table().to_arrow()

    def to_pandas(self) -> Any:
        """Return a pandas frame with a row for each term or, of grouped fits, for each group."""
        return self._table().to_pandas()

    def to_polars(self) -> Any:
        """Return a Polars frame with a row for each term or, of grouped fits, for each group."""
        return self._table().to_polars()

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return a dict for each term or, of grouped fits, for each group."""
        return self._table().to_dicts()

    def _rows_source(self, data: Any) -> Source:
        if data is not None:
            source = source_of(data, *(self._source[1:3] if self._source else (Reading(), None)))
            return with_lags_of(source, self._record.design.spec)
        if self._source is None:
            raise UsageError("This needs the rows, which a loaded or merged fit does not have. Pass them with --data.")
        return self._source

    def rows(self, data: Any = None) -> "Frame":
        """Return every input row with its fitted value, residual, leverage, scaled residuals and Cook's distance."""
        from .frames import Frame, collected
        from .per_row import RowDiagnostics

        source = self._rows_source(data)
        return Frame(collected(RowDiagnostics(self._record, source)), index=source.row_index and source.row_index())

    def save_rows(self, path: PathLike, data: Any = None) -> None:
        """Stream what `rows` returns to a .csv or .parquet file."""
        from .frames import write
        from .per_row import RowDiagnostics

        source = self._rows_source(data)
        write(RowDiagnostics(self._record, source), path, [*self.inputs, *source.table.inputs])

    def _new_rows(self, new: Any, inverse: bool, options: PredictOptions) -> Source:
        if inverse:
            require_no_bar(self._record.design, "--inverse")
        return new_rows(new, without_instruments(self._record.design), inverse, self._source, options)

    @with_keywords(PredictOptions)
    def predict(
        self,
        new: Any,
        *,
        inverse: bool = False,
        replicates: str | None = None,
        back_transform: bool = False,
        **options: Unpack[PredictOptions],
    ) -> "Frame":
        """Return the rows of `new` with predictions and intervals; with `inverse`, the x that each measured y implies.

        `new` is any data that `fit` takes, in the original units, or bare numbers for the model's columns. With
        `back_transform`, a fit of log(y) or sqrt(y) predicts the median of y itself.
        """
        from .frames import Frame, collected
        from .per_row import stream_for

        source = self._new_rows(new, inverse, options)
        stream = stream_for(self._record, source, inverse, replicates, back_transform)
        return Frame(collected(stream), [*source.table.notes, *stream.notes], source.row_index and source.row_index())

    @with_keywords(PredictOptions)
    def save_predictions(
        self,
        target: PathLike | IO[bytes],
        new: Any,
        *,
        inverse: bool = False,
        replicates: str | None = None,
        back_transform: bool = False,
        **options: Unpack[PredictOptions],
    ) -> list[str]:
        """Stream what `predict` returns to a .csv or .parquet file, or as CSV to an open one. Returns its notes."""
        from .frames import write
        from .per_row import stream_for

        source = self._new_rows(new, inverse, options)
        stream = stream_for(self._record, source, inverse, replicates, back_transform)
        write(stream, target, [*self.inputs, *source.table.inputs])
        return [*source.table.notes, *stream.notes]
