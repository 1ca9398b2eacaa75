"""Predictions, with confidence and prediction intervals."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from ..exact.plan import Array
from ..exact.rounding import root
from ..model.expression import Call, Name, label
from ..model.model import Model
from ..model.prepare import Rows
from ..model.uses import uses
from ..read.table import Request, Schema
from ..wording import counted, listed, short_date, short_number
from .distributions import t_quantile
from .estimability import dependences_of_categories, inestimable
from .estimates import Estimates
from .robust import Meat
from .rowwise import RowForms, inverse_gram
from .summary import error_df

COLUMNS = ("fit", "ci_low", "ci_high", "pi_low", "pi_high")
NO_CELL = ""


def with_weight_columns(model: Model, request: Request, schema: Schema, known: Iterable[str] = ()) -> Request | None:
    """The request with the columns that give a new row its weight; None if the table lacks one."""
    if model.weight is None or model.weighting == "counts":
        return request
    needed = [use for use in uses(model.weight, model.schema) if use[0] not in known]
    if not all(schema.matches(name) for name, _ in needed):
        return None
    numbers = (*request.numbers, *(name for name, as_labels in needed if not as_labels))
    labels = (*request.labels, *(name for name, as_labels in needed if as_labels))
    return request._replace(numbers=tuple(dict.fromkeys(numbers)), labels=tuple(dict.fromkeys(labels)))


def new_weights(rows: Rows) -> Array:
    """NaN where a row has no positive weight."""
    model = rows.model
    if model.weight is None or model.weighting == "counts":
        return np.ones(len(rows))
    if not all(name in rows.numbers or name in rows.labels for name in model.weight.names()):
        return np.full(len(rows), np.nan)
    weights = rows.scope.number(model.weight)
    return np.where(np.isfinite(weights) & (weights > 0), weights, np.nan)


class Predictor:
    def __init__(self, e: Estimates, level: float, meat: Meat | str | None) -> None:
        """`meat` is None for classical errors, and text if robust ones were wanted but cannot be had."""
        self._estimates, self._has_empty_cells = e, bool(dependences_of_categories(e))
        self._sigma = root(*e.error_scale) if e.error_scale[1] else math.nan
        self._quantile = t_quantile(level, error_df(e)) if e.error_scale[1] and not isinstance(meat, str) else math.nan
        self._forms = RowForms(e, False, meat.covariance(e) if isinstance(meat, Meat) else inverse_gram(e))
        self._error_unit = 1.0 if isinstance(meat, Meat) else self._sigma

    def __call__(self, rows: Rows) -> dict[str, Array]:
        linear, quadratic = self._forms(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            fit = np.ldexp(linear, self._forms.linear_exponent)
            if self._has_empty_cells:
                fit[inestimable(self._estimates, rows)] = np.nan
            error = np.ldexp(self._error_unit * np.sqrt(quadratic), self._forms.quadratic_exponent)
            of_mean = self._quantile * error
            of_new = self._quantile * np.hypot(error, self._sigma / np.sqrt(new_weights(rows)))
            return dict(zip(COLUMNS, (fit, fit - of_mean, fit + of_mean, fit - of_new, fit + of_new), strict=True))

    def doubts(self, rows: Rows) -> dict[str, int]:
        """Count the rows beyond each predictor's fitted range, and under NO_CELL those without a prediction."""
        model = self._estimates.model
        counts = {NO_CELL: int(inestimable(self._estimates, rows).sum())} if self._has_empty_cells else {}
        for name in (name for name in model.predictor_request.numbers if name in model.needed):
            low, high, _ = self._estimates.sums.extent(model.atom_position[Name(name)])
            values = rows.numbers[name].floats()
            counts[name] = int(np.count_nonzero((values < low) | (values > high)))
        return counts


def value_range(e: Estimates, name: str) -> str:
    low, high, _ = e.sums.extent(e.model.atom_position[Name(name)])
    show = short_date if e.model.is_date(Name(name)) else short_number
    return f"{show(low)} to {show(high)}"


def prediction_notes(model: Model, e: Estimates | None, outside: Mapping[str, int], has_weights: bool) -> list[str]:
    """`e` is None for grouped fits, which have no one range."""
    notes = [
        f"Extrapolation in {counted(count, 'row')}: {name} lies outside the fitted range"
        + (f", {value_range(e, name)}." if e else " of its group.")
        for name, count in outside.items()
        if count and name != NO_CELL
    ]
    if count := outside.get(NO_CELL):
        notes.append(
            f"No prediction in {counted(count, 'row')}: the data had no such combination of levels and values, and "
            "the terms that it needs were dropped."
        )
    response = model.formula.response
    if isinstance(response, Call) and response.function.startswith("log"):
        notes.append(f"The predictions are on the log scale: they are of {response}, not of {response.arguments[0]}.")
    elif not isinstance(response, Name):
        notes.append(f"The predictions are of {response}.")
    elif response.name in model.conversions:
        notes.append(f"The predictions of {label(response)} are in {model.unit(response)}.")
    if not has_weights and model.weight is not None:
        notes.append(f"A prediction interval needs the row's weight, so it needs {listed(model.weight.names())} too.")
    if e and len(e.solution.dependent) > len(dependences_of_categories(e)):
        notes.append("Dropped terms count as zero, which is right only for rows in which their dependence holds.")
    return notes
