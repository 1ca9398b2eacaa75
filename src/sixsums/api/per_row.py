"""Results with a row for each row of the input: diagnostics, predictions and calibrations."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from ..design.rows import Rows
from ..design.uses import uses
from ..errors import UsageError
from ..estimators.rowwise import influence
from ..exact.sums.by_cell import Cell
from ..exact.sums.cells import cell_codes
from ..exact.sums.plan import Array
from ..inference import calibration
from ..inference.new_rows import NewRows, new_weights, scattered
from ..inference.prediction import Forecasts
from ..passes.revisit import Source, revisit
from ..passes.scan import each_batch
from ..read.buffers import as_arrow, as_texts
from ..read.table import Batch, Request
from ..wording import counted, quoted
from .frames import Finish, with_columns
from .record import Record

# Solving so many groups together takes about as long as setting up one alone, for a row that is to be predicted.
_GROUPS_FOR_A_ROW = 1000


def _influence_of(record: Record, names: Sequence[str]) -> Callable[[Rows], dict[str, Array]]:
    residuals = cache(lambda group: record.estimate(group).residuals(leverage=len(names) > 1))

    def of_group(group: Cell, rows: Rows) -> dict[str, Array]:
        found = residuals(group)(rows)
        return {name: getattr(found, name) for name in names}

    together = None
    if record.design.spec.by:
        from ..estimators.rowwise.stacked_influence import stacked_residuals

        stacked = stacked_residuals(record.design, record.sums, leverage=len(names) > 1)
        together = partial(stacked.columns, names) if stacked else None
    return lambda rows: scattered(rows, names, of_group, together)


def column_of_rows(record: Record, source: Source, name: str) -> Any:
    """Return the residuals or the fitted values of all rows, with their pandas index if they have one."""
    parts = revisit(record.design, record.sums, source, _influence_of(record, [name]))
    values = np.concatenate([part[name] for part in parts])
    if source.row_index is None:
        return values
    import pandas as pd

    return pd.Series(values, source.row_index(), name=name)


class RowDiagnostics:
    def __init__(self, record: Record, source: Source) -> None:
        self._record, self._source = record, source

    def __call__(self, verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        record, columns_of = self._record, _influence_of(self._record, influence.COLUMNS)

        def work(rows: Rows) -> Any:
            return finish(with_columns(rows.batch.verbatim, columns_of(rows)))

        return revisit(record.design, record.sums, self._source, work, verbatim)


def stream_for(
    record: Record, source: Source, inverse: bool, replicates: str | None, back_transform: bool
) -> "Predicted | Calibrated":
    """Return the stream of new rows with their results. Its `notes` are complete once it has been read."""
    if replicates is not None and not inverse:
        raise UsageError("--replicates groups the readings of --inverse.")
    if inverse and back_transform:
        raise UsageError("--inverse takes y and gives x on their own scales already. Leave out --back-transform.")
    return Calibrated(record, source, replicates) if inverse else Predicted(record, source, back_transform)


class Predicted:
    def __init__(self, record: Record, source: Source, back_transform: bool) -> None:
        self._source, size, stacked = source, source.table.size, None
        if record.design.spec.by and (size is None or size * _GROUPS_FOR_A_ROW >= record.sums.cells):
            from ..inference.stacked_prediction import stacked_predictor

            stacked = stacked_predictor(record.design, record.sums, record.inference, record.meats)
        groups, schema = record.sums if record.design.spec.by else None, source.table.schema
        self._forecasts = Forecasts(record.design, schema, record.predictor, back_transform, stacked, groups)
        self.notes: list[str] = []

    def __call__(self, verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        def work(batch: Batch) -> tuple[Any, Counter[str], int, list[str]]:
            columns, doubts, gaps = self._forecasts.of_batch(batch)
            return finish(with_columns(batch.verbatim, columns)), doubts, gaps, batch.notes + batch.warnings

        all_doubts, incomplete, remarks = Counter[str](), 0, dict[str, None]()
        request = self._forecasts.request._replace(verbatim=verbatim)
        for result, doubts, gaps, found in each_batch(self._source.table, request, work, self._source.threads):
            all_doubts.update(doubts)
            incomplete += gaps
            remarks |= dict.fromkeys(found)
            yield result
        self.notes = [*self._forecasts.notes(all_doubts, incomplete), *remarks]


class Calibrated(NewRows):
    def __init__(self, record: Record, source: Source, replicates: str | None) -> None:
        self._record, self._source, design = record, source, record.design
        self._calibrator = cache(lambda group: calibration.Calibrator(record.covariance(group)))
        if not design.spec.by:
            self._calibrator(())
        self._samples = () if replicates is None else (*design.spec.by, replicates)
        self.notes: list[str] = []
        measured = tuple(dict.fromkeys(name for name, _ in uses(design.formula.response, design.schema)))
        weighed_by = (
            set(design.weight.names()) if design.weight and design.weighting != "counts" and replicates else set()
        )
        self._own_weights = bool(weighed_by - set(design.predictor_request.numbers))
        if self._own_weights and weighed_by & set(design.predictor_request.numbers):
            raise UsageError("With --replicates, the weights may depend on x or on other columns, but not on both.")
        super().__init__(
            design, source.table.schema, Request(measured, self._samples), design.predictor_request.numbers
        )

    def _deviations(self, rows: Rows) -> Array:
        def of_group(group: Cell, part: Rows) -> dict[str, Array]:
            self._record.check_group(group, part)
            return {"": self._calibrator(group).inversion.readings(part)}

        deviations: Array = scattered(rows, [""], of_group)[""]
        return deviations

    def _sample_of_rows(self, rows: Rows) -> tuple[list[Cell], Array]:
        labels = [rows.labels[name] for name in self._samples]
        _, firsts, codes = np.unique(cell_codes(labels)[0], return_index=True, return_inverse=True)
        return [tuple(names[column[row]] for column, names in labels) for row in firsts], codes

    def _means(self) -> dict[Cell, Array]:
        """Return, for each sample, the weighted sum of its readings' deviations, and the sum of their weights."""

        def work(batch: Batch) -> list[tuple[Cell, Array]]:
            rows = self.usable(batch)
            samples, codes = self._sample_of_rows(rows)
            deviations = self._deviations(rows)[slice(None) if rows.positions is None else rows.positions]
            weights = new_weights(rows) if self._own_weights and self.has_weights else np.ones(len(rows))
            return list(
                zip(samples, np.c_[np.bincount(codes, weights * deviations), np.bincount(codes, weights)], strict=True)
            )

        self._source.table.keep()
        totals: dict[Cell, Array] = {}
        for found in each_batch(self._source.table, self.request, work, self._source.threads):
            for sample, sums in found:
                totals[sample] = totals.get(sample, 0) + sums
        return totals

    def __call__(self, verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        totals = self._means() if self._samples else {}

        def of_group(group: Cell, rows: Rows) -> dict[str, Array]:
            self._record.check_group(group, rows)
            calibrator = self._calibrator(group)
            if not self._samples:
                return calibrator(rows, calibrator.inversion.readings(rows))
            samples, codes = self._sample_of_rows(rows)
            sums, counts = np.array([totals[sample] for sample in samples])[codes].T
            return calibrator(rows, sums / counts, counts, weighed=self._own_weights and self.has_weights)

        remarks: dict[str, None] = {}

        def work(batch: Batch) -> tuple[Any, Array]:
            remarks.update(dict.fromkeys(batch.notes + batch.warnings))
            columns = scattered(self.usable(batch), calibration.COLUMNS, of_group)
            codes = np.nan_to_num(columns["status"]).astype(np.intp)
            columns["status"] = as_texts(calibration.STATUSES).take(as_arrow(codes))
            return finish(with_columns(batch.verbatim, columns)), np.bincount(
                codes, minlength=len(calibration.STATUSES)
            )

        counts = np.zeros(len(calibration.STATUSES), int)
        for result, found in each_batch(
            self._source.table, self.request._replace(verbatim=verbatim), work, self._source.threads
        ):
            counts += found
            yield result
        self.notes = [*([] if self._record.design.spec.by else self._calibrator(()).notes()), *remarks]
        self.notes += [
            f"{counted(count, 'row')} with the status {quoted(status)}: {calibration.MEANINGS[status]}."
            for status, count in zip(calibration.STATUSES, counts.tolist(), strict=True)
            if count and status != "ok"
        ]
