"""Results with a row for each row of the input: diagnostics, predictions and calibrations."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from ..errors import DataError, UsageError
from ..exact.by_cell import Cell
from ..exact.cells import cell_codes
from ..exact.plan import Array
from ..model.prepare import Rows
from ..model.scan import each_batch
from ..model.uses import uses
from ..read.table import Batch, Request
from ..stats import calibration, influence, prediction
from ..wording import counted, listed, quoted
from .frame import Finish, with_columns
from .options import Source
from .passes import by_group, for_group, revisit
from .record import Record


def _scattered(rows: Rows, names: Sequence[str], work: Callable[[Cell, Rows], dict[str, Array]]) -> dict[str, Any]:
    """Columns as long as the batch, with NaN in the rows that were left out."""
    columns = {name: np.full(rows.batch.rows, np.nan) for name in names}
    for group, part in by_group(rows):
        for name, values in work(group, part).items():
            columns[name][slice(None) if part.positions is None else part.positions] = values
    return columns


class RowDiagnostics:
    def __init__(self, record: Record, source: Source) -> None:
        self._record, self._source = record, source
        self.notes: list[str] = []

    def __call__(self, verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        residuals = cache(lambda group: for_group(self._record, group, influence.Residuals))

        def of_group(group: Cell, rows: Rows) -> dict[str, Array]:
            found = residuals(group)(rows)
            return {name: getattr(found, name) for name in influence.COLUMNS}

        def work(rows: Rows) -> Any:
            return finish(with_columns(rows.batch.verbatim, _scattered(rows, influence.COLUMNS, of_group)))

        return revisit(self._record, self._source, work, verbatim)


class _NewRows:
    """New data put to a fit. `notes` is complete once the stream has been read."""

    def __init__(self, record: Record, source: Source, request: Request, known: Sequence[str] = ()) -> None:
        self._record, self._source, model = record, source, record.model
        request = request._replace(labels=tuple(dict.fromkeys(request.labels + model.spec.by)))
        may_lack = set(model.predictor_request.numbers + model.predictor_request.labels) - set(model.needed)
        self._needed = [name for name in request.numbers + request.labels if name not in may_lack]
        weighted = prediction.with_weight_columns(model, request, source.table.schema, known)
        self._request, self._has_weights = weighted or request, weighted is not None
        model.check_columns(source.table.schema, self._request)
        self.notes: list[str] = []
        self._warnings: dict[str, None] = {}

    def _usable(self, batch: Batch) -> Rows:
        self._warnings |= dict.fromkeys(batch.notes + batch.warnings)
        rows = Rows.of(self._record.model, batch)
        rows = rows.where(rows.present(self._needed))
        rows.check_finite()
        return rows

    def _check_group(self, group: Cell, rows: Rows) -> None:
        if group not in self._record.sums.extents:
            by = self._record.model.spec.by
            named = listed([f"{quoted(column)} = {quoted(level)}" for column, level in zip(by, group, strict=True)])
            raise DataError(f"{rows.place(0)}: the model has no fit for the group with {named}.")


class Predictions(_NewRows):
    def __init__(self, record: Record, source: Source) -> None:
        super().__init__(record, source, record.model.predictor_request)
        self._predictor = cache(self._predictor_of)

    def _predictor_of(self, group: Cell) -> prediction.Predictor:
        report = self._record.report(group)
        return prediction.Predictor(report.estimates, report.inference.level, report.meat)

    def _work(self, batch: Batch, finish: Finish) -> tuple[Any, Counter[str], int]:
        rows, outside = self._usable(batch), Counter[str]()

        def of_group(group: Cell, part: Rows) -> dict[str, Array]:
            self._check_group(group, part)
            outside.update(self._predictor(group).doubts(part))
            return self._predictor(group)(part)

        table = with_columns(batch.verbatim, _scattered(rows, prediction.COLUMNS, of_group))
        return finish(table), outside, batch.rows - len(rows)

    def __call__(self, verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        record, outside, incomplete = self._record, Counter[str](), 0
        request = self._request._replace(verbatim=verbatim)
        for result, beyond, gaps in each_batch(
            self._source.table, request, lambda batch: self._work(batch, finish), self._source.threads
        ):
            outside.update(beyond)
            incomplete += gaps
            yield result
        report = None if record.model.spec.by else record.report()
        self.notes = prediction.prediction_notes(
            record.model, report.estimates if report else None, outside, self._has_weights
        )
        self.notes += self._warnings
        if report and isinstance(report.meat, str):
            self.notes.append(report.meat)
        if incomplete:
            self.notes.append(f"No prediction for {counted(incomplete, 'row')} with a missing value.")


class Calibrations(_NewRows):
    def __init__(self, record: Record, source: Source, replicates: str | None) -> None:
        model = record.model
        if record.inference.se:
            raise UsageError("Fieller's interval rests on classical errors. Fit the line with weights, not --se.")
        self._calibrator = cache(
            lambda group: calibration.Calibrator(record.report(group).estimates, record.inference.level)
        )
        if not model.spec.by:
            self._calibrator(())
        self._samples = () if replicates is None else (*model.spec.by, replicates)
        measured = tuple(dict.fromkeys(name for name, _ in uses(model.formula.response, model.schema)))
        weighed_by = set(model.weight.names()) if model.weight and model.weighting != "counts" and replicates else set()
        self._own_weights = bool(weighed_by - set(model.predictor_request.numbers))
        if self._own_weights and weighed_by & set(model.predictor_request.numbers):
            raise UsageError("With --replicates, the weights may depend on x or on other columns, but not on both.")
        super().__init__(record, source, Request(measured, self._samples), model.predictor_request.numbers)

    def _deviations(self, rows: Rows) -> Array:
        def of_group(group: Cell, part: Rows) -> dict[str, Array]:
            self._check_group(group, part)
            return {"": self._calibrator(group).deviations(part)}

        deviations: Array = _scattered(rows, [""], of_group)[""]
        return deviations

    def _sample_of_rows(self, rows: Rows) -> tuple[list[Cell], Array]:
        labels = [rows.labels[name] for name in self._samples]
        _, firsts, codes = np.unique(cell_codes(labels)[0], return_index=True, return_inverse=True)
        return [tuple(names[column[row]] for column, names in labels) for row in firsts], codes

    def _means(self) -> dict[Cell, Array]:
        """For each sample: the weighted sum of its readings' deviations, and the sum of their weights."""

        def work(batch: Batch) -> list[tuple[Cell, Array]]:
            rows = self._usable(batch)
            samples, codes = self._sample_of_rows(rows)
            deviations = self._deviations(rows)[slice(None) if rows.positions is None else rows.positions]
            weights = prediction.new_weights(rows) if self._own_weights and self._has_weights else np.ones(len(rows))
            return list(
                zip(samples, np.c_[np.bincount(codes, weights * deviations), np.bincount(codes, weights)], strict=True)
            )

        self._source.table.keep()
        totals: dict[Cell, Array] = {}
        for found in each_batch(self._source.table, self._request, work, self._source.threads):
            for sample, sums in found:
                totals[sample] = totals.get(sample, 0) + sums
        return totals

    def __call__(self, verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        totals = self._means() if self._samples else {}

        def of_group(group: Cell, rows: Rows) -> dict[str, Array]:
            self._check_group(group, rows)
            calibrator = self._calibrator(group)
            if not self._samples:
                return calibrator(rows, calibrator.deviations(rows))
            samples, codes = self._sample_of_rows(rows)
            sums, counts = np.array([totals[sample] for sample in samples])[codes].T
            return calibrator(rows, sums / counts, counts, weighed=self._own_weights and self._has_weights)

        def work(batch: Batch) -> tuple[Any, Array]:
            columns = _scattered(self._usable(batch), calibration.COLUMNS, of_group)
            codes = np.nan_to_num(columns["status"]).astype(np.intp)
            columns["status"] = pa.array(calibration.STATUSES).take(codes)
            return finish(with_columns(batch.verbatim, columns)), np.bincount(
                codes, minlength=len(calibration.STATUSES)
            )

        counts = np.zeros(len(calibration.STATUSES), int)
        for result, found in each_batch(
            self._source.table, self._request._replace(verbatim=verbatim), work, self._source.threads
        ):
            counts += found
            yield result
        self.notes = [*([] if self._record.model.spec.by else self._calibrator(()).notes()), *self._warnings]
        self.notes += [
            f"{counted(count, 'row')} with the status {quoted(status)}: {calibration.MEANINGS[status]}."
            for status, count in zip(calibration.STATUSES, counts.tolist(), strict=True)
            if count and status != "ok"
        ]
