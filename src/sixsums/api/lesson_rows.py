"""Further passes for a lesson: the exact rows of a small matrix, and the check that the page shows."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from ..design.rows import Rows
from ..exact.sums.running import RunningTotal
from ..lesson.sample import HandRow, MatrixRow, Sample
from ..passes.revisit import Source, revisit
from ..report.answers import Check
from .record import Record
from .sampling import exactly, hand_rows


def matrix_rows(record: Record, source: Source) -> list[MatrixRow]:
    """Return every row of the design matrix, of which there must be few."""
    e, layout = record.estimate(), record.design.layout

    def column(rows: Rows, position: int) -> list[Fraction]:
        item = e.columns.items[position]
        block, signs = layout.blocks[item.block], dict(item.signed_cells)
        factors = [rows.factors[factor] for factor in block.factors]
        cells = (tuple(names[codes[row]] for codes, names in factors) for row in range(len(rows)))
        return [signs.get(cell, 0) * value for cell, value in zip(cells, exactly(rows, block.polynomial), strict=True)]

    def of_batch(rows: Rows) -> list[MatrixRow]:
        columns = zip(exactly(rows, layout.weight), *(column(rows, k) for k in (*e.kept, -1)), strict=True)
        return [MatrixRow(weight, own, y) for weight, *own, y in columns]

    return [row for batch in revisit(record.design, record.sums, source, of_batch) for row in batch]


class _Numbering:
    """Names rows by their number among those that are fitted, which is known once the earlier batches are done."""

    first = 0

    def __init__(self, rows: Rows) -> None:
        batch = replace(rows.batch, rows=len(rows), place=lambda row: f"row {self.first + row:,}")
        self.rows = Rows(rows.design, batch, rows.numbers, rows.labels)


def checked_by_number(record: Record, source: Source, sample: Sample) -> tuple[Check, list[HandRow]]:
    """Return the check, with rows numbered as in the lesson's tables; and for a line, the sample's rows exactly."""
    from ..inference.diagnostics import DiagnosticsGatherer
    from ..inference.findings import check_of

    design, gatherer, evidence = record.design, DiagnosticsGatherer(record.estimate()), RunningTotal[Any]()

    def work(rows: Rows) -> tuple[_Numbering, Any]:
        numbering = _Numbering(rows)
        return numbering, gatherer(numbering.rows) if len(rows) else None

    wanted = np.union1d(sample.columns["row"], [row.number for row in sample.hand_rows]).astype(int)
    found: list[HandRow] = []
    first = 1
    for numbering, part in revisit(design, record.sums, source, work):
        numbering.first, rows = first, numbering.rows
        numbers = wanted[(wanted >= first) & (wanted < first + len(rows))]
        if design.line and len(numbers):
            found += hand_rows(design.layout, rows.take(numbers - first), numbers)
        if part is not None:
            evidence.take_in(part)
        first += len(rows)
    return check_of(record.covariance(), gatherer.diagnostics(evidence.whole())), found
