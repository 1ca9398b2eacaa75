"""Questions put to a fit whose answers are small: predictions at a few values, and the check."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

from ..design.design import Design
from ..design.expression import Name
from ..design.instruments import without_instruments
from ..errors import DataError, UsageError
from ..inference.distributions import defined
from ..inference.prediction import NO_CELL, NO_EFFECT, Forecasts
from ..options.declaring import one_or_several
from ..passes.revisit import Source, gather
from ..read.frames.memory import MemoryTable
from ..read.table import Reading
from ..report.answers import Check, Prediction, Predictions
from ..wording import quoted
from .record import Record


def predictions_at(record: Record, values: Any, back_transform: bool = False) -> Predictions:
    design, entries, notes = without_instruments(record.design), [], []
    for value in one_or_several(values):
        given = assignments(design, value)
        table = point_table(design, given)
        forecasts = Forecasts(design, table.schema, record.predictor, back_transform)
        with _advising_on_a_point("Write a number as in 1500.5, and a date as in 2024-03-01."):
            batch = table.whole(forecasts.request)
        with _advising_on_a_point():
            columns, doubts, incomplete = forecasts.of_batch(batch)
        if incomplete:
            raise UsageError(f"The point {quoted(str(value))} has a missing value.")
        numeric = [name for name in given if name in batch.numbers and not design.is_date(Name(name))]
        shown = {
            name: float(batch.numbers[name].floats()[0]) if name in numeric else str(given[name]) for name in given
        }
        units = {name: design.units[name].source for name in numeric if name in design.units}
        is_outside = any(count for name, count in doubts.items() if name not in (NO_CELL, NO_EFFECT))
        results = {name: defined(column[0]) for name, column in columns.items()}
        entries.append(Prediction(units, **results, extrapolated=is_outside, values=shown))
        notes += forecasts.notes(doubts, 0)
        notes += [
            f"{quoted(given[name])} was read as the one number {shown[name]:.15g}. For several points, repeat --at."
            for name in numeric
            if isinstance(given[name], str) and "," in given[name]
        ]
    return Predictions(
        entries, [note.replace(" in 1 row", "") for note in dict.fromkeys(notes)], record.inference.level
    )


@contextmanager
def _advising_on_a_point(*advice: str) -> Iterator[None]:
    """Reword a fault in a point, whose own advice names options that are for the data and do not reach it."""
    try:
        yield
    except DataError as error:
        fault, *rest = re.split(r"(?<=\.) (?=[A-Z])", error.for_command.replace("the point, row 1", "--at", 1))
        raise type(error)(" ".join([fault, *takewhile(lambda said: "--" not in said, rest), *advice])) from None


def point_table(design: Design, given: Mapping[str, Any]) -> MemoryTable:
    """Return the cells of one point as a table of one row."""
    for name in given:
        design.schema.position(name)
    return MemoryTable({name: [cell] for name, cell in given.items()}, Reading(), "the point")


def assignments(design: Design, value: Any) -> dict[str, Any]:
    """Return one value of --at as a cell for each column that it names."""
    names = list(dict.fromkeys(design.predictor_request.numbers + design.predictor_request.labels))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str) and "=" in value:
        pairs = [part.partition("=") for part in re.split(r",(?=[^,]*=)", value)]
        given = {name.strip(): cell.strip() for name, _, cell in pairs}
        if len(given) < len(pairs):
            raise UsageError(f"The point {quoted(value)} names a column twice. For several points, repeat --at.")
        return given
    if not names:
        raise UsageError("--at needs a model with a predictor.")
    if len(names) != 1:
        raise UsageError(
            f"--at needs a value for each predictor, as in {quoted(', '.join(f'{n}=...' for n in names))}."
        )
    return {names[0]: value}


def checked(record: Record, source: Source) -> Check:
    from ..inference.diagnostics import DiagnosticsGatherer
    from ..inference.findings import check_of

    gatherer = DiagnosticsGatherer(record.estimate())
    _, evidence = gather(record.design, record.sums, source, lambda _: gatherer)[()]
    return check_of(record.covariance(), gatherer.diagnostics(evidence))
