"""Questions put to a fit whose answers are small: predictions at a few values, and the check."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..design.design import Design
from ..design.expression import Name
from ..design.instruments import without_instruments
from ..errors import UsageError
from ..inference.distributions import defined
from ..inference.prediction import NO_CELL, NO_EFFECT, Forecasts
from ..passes.revisit import Source, gather
from ..read.frames.memory import MemoryTable
from ..read.table import Reading
from ..report.answers import Check, Prediction, Predictions
from ..wording import quoted
from .record import Record


def predictions_at(record: Record, values: Any, back_transform: bool = False) -> Predictions:
    design, entries, notes = without_instruments(record.design), [], []
    for value in points_asked(values):
        given, table = _assignments(design, value), point_table(design, value)
        forecasts = Forecasts(design, table.schema, record.predictor, back_transform)
        batch = table.whole(forecasts.request)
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
    return Predictions(
        entries, [note.replace(" in 1 row", "") for note in dict.fromkeys(notes)], record.inference.level
    )


def points_asked(values: Any) -> list[Any]:
    """Return the values of --at, whether one was given or several."""
    is_one = isinstance(values, str | Mapping) or not isinstance(values, Iterable)
    return [values] if is_one else list(values)


def point_table(design: Design, value: Any) -> MemoryTable:
    """Return one value of --at as a table of one row."""
    given = _assignments(design, value)
    for name in given:
        design.schema.position(name)
    return MemoryTable({name: [cell] for name, cell in given.items()}, Reading(), "the point")


def _assignments(design: Design, value: Any) -> dict[str, Any]:
    names = list(dict.fromkeys(design.predictor_request.numbers + design.predictor_request.labels))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str) and "=" in value:
        pairs = (part.partition("=") for part in re.split(r",(?=[^,]*=)", value))
        return {name.strip(): cell.strip() for name, _, cell in pairs}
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
