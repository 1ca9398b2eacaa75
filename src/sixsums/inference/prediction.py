"""Predictions, with confidence and prediction intervals."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..covariance.base import Covariance
from ..design.design import Design
from ..design.expression import Call, Name, label
from ..design.instruments import without_instruments
from ..design.limits import MOST_FOR_LEVERAGE
from ..design.rows import Rows
from ..estimators.estimate import Estimate
from ..estimators.rowwise.forms import RowForms
from ..exact.algebra.rounding import rounded_root
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..read.table import Batch, Schema
from ..wording import counted, listed, short_date, short_number
from .distributions import t_quantile
from .estimability import dependences_of_categories, inestimable
from .new_rows import NewRows, new_weights, scattered
from .undoing import back_transformation, back_transformed_note

if TYPE_CHECKING:
    from .stacked_prediction import StackedPredictor

COLUMNS = ("fit", "ci_low", "ci_high", "pi_low", "pi_high")
NO_CELL, NO_EFFECT, NO_GROUP, DROPPED_TERM = _OTHER_DOUBTS = "", "\0", "\1", "\2"
"""The doubts about a row other than an extrapolation, which goes by the name of its column."""


class Predictor:
    has_errors = True

    def __init__(self, covariance: Covariance) -> None:
        e, level = covariance.estimate, covariance.inference.level
        self.covariance, self._estimate, self._empty_cells = covariance, e, len(dependences_of_categories(e))
        self._error_unit = rounded_root(covariance.scale)
        self.sigma = rounded_root(covariance.row_variance)
        """The standard deviation of a new row of weight 1."""
        self.quantile = t_quantile(level, covariance.df) if covariance.is_defined else math.nan
        self._prepare()

    def _prepare(self) -> None:
        e, covariance = self._estimate, self.covariance
        self._forms = RowForms(e, False, covariance.shape if covariance.is_defined else e.bread)

    def fit_and_error(self, rows: Rows) -> tuple[Array, Array]:
        """Return each row's fitted value, and its standard error."""
        linear, quadratic = self._forms(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            fit = rows.design.offset(rows) + np.ldexp(linear, self._forms.linear_exponent)
            if self._empty_cells:
                fit[inestimable(self._estimate, rows)] = np.nan
            return fit, np.ldexp(self._error_unit * np.sqrt(quadratic), self._forms.quadratic_exponent)

    def __call__(self, rows: Rows) -> dict[str, Array]:
        return with_intervals(rows, *self.fit_and_error(rows), self.sigma, self.quantile)

    def doubts(self, rows: Rows) -> dict[str, int]:
        """Count the rows beyond each predictor's fitted range, and under NO_CELL those without a prediction."""
        counts = {NO_CELL: int(inestimable(self._estimate, rows).sum())} if self._empty_cells else {}
        if len(self._estimate.dependences) > self._empty_cells:
            counts[DROPPED_TERM] = len(rows)
        beyond = extrapolations(self._estimate.design, rows, self._estimate.sums.extent)
        return counts | {name: int(np.count_nonzero(is_beyond)) for name, is_beyond in beyond.items()}


def with_intervals(rows: Rows, fit: Array, error: Array, sigma: Any, quantile: Any) -> dict[str, Array]:
    """Return the columns of some predictions. `sigma` and `quantile` are those of one fit, or of each row's."""
    with np.errstate(over="ignore", invalid="ignore"):
        of_mean = quantile * error
        of_new = quantile * _hypotenuse(error, sigma / np.sqrt(new_weights(rows)))
        return dict(zip(COLUMNS, (fit, fit - of_mean, fit + of_mean, fit - of_new, fit + of_new), strict=True))


def _hypotenuse(a: Array, b: Array) -> Array:
    """Return √(a² + b²). NumPy's own takes many times as long, so it gets only what may overflow or underflow."""
    with np.errstate(under="ignore"):
        root = np.sqrt(a * a + b * b)
    return np.asarray(np.hypot(a, b, out=root, where=~((root > 1e-150) & (root < 1e150))))


def extrapolations(design: Design, rows: Rows, extent: Callable[[int], Sequence[Any]]) -> dict[str, Array]:
    """Return which rows lie beyond each predictor's fitted range. `extent` gives an atom's least and greatest value."""
    beyond = {}
    for name in (name for name in design.predictor_request.numbers if name in design.needed):
        low, high, *_ = extent(design.atom_position[Name(name)])
        values = rows.numbers[name].floats()
        beyond[name] = (values < low) | (values > high)
    return beyond


def value_range(e: Estimate, name: str) -> str:
    low, high, _ = e.sums.extent(e.design.atom_position[Name(name)])
    show = short_date if e.design.is_date(Name(name)) else short_number
    return f"{show(low)} to {show(high)}"


class Forecasts(NewRows):
    """The one route from new rows to their predictions. `predictor_of` is given a group and its rows."""

    def __init__(
        self,
        design: Design,
        schema: Schema,
        predictor_of: Callable[[Cell, Rows | None], Predictor],
        back_transform: bool = False,
        stacked: "StackedPredictor | None" = None,
        groups: Sums | None = None,
    ) -> None:
        """With the sums of `groups`, a row that its group cannot predict is counted, and stops no other."""
        design = without_instruments(design)
        super().__init__(design, schema, design.predictor_request)
        self._predictor_of, self._stacked, self._groups = predictor_of, stacked, groups
        self._back = back_transformation(design) if back_transform else None

    def of_batch(self, batch: Batch) -> tuple[dict[str, Array], Counter[str], int]:
        """Return the predictions, the count of each of their doubts, and the number of rows with a missing value."""
        rows, doubts = self.usable(batch), Counter[str]()
        incomplete = batch.rows - len(rows)
        if self._groups and len(rows):
            rows = rows.where(~_lacks_a_fit(self._groups, rows))
            doubts[NO_GROUP] = batch.rows - incomplete - len(rows)

        def of_group(group: Cell, part: Rows) -> dict[str, Array]:
            predictor = self._predictor_of(group, part)
            doubts.update(predictor.doubts(part))
            return predictor(part)

        together = partial(self._stacked, doubts=doubts) if self._stacked else None
        columns = scattered(rows, COLUMNS, of_group, together)
        return self._back.of_predictions(columns) if self._back else columns, doubts, incomplete

    def notes(self, doubts: Mapping[str, int], incomplete: int) -> list[str]:
        covariance = None if self.design.spec.by else self._predictor_of((), None).covariance
        notes = _notes(
            self.design, covariance.estimate if covariance else None, doubts, self.has_weights, self._back is not None
        )
        if covariance and covariance.meat.remark:
            notes.append(covariance.meat.remark)
        if self.design.effects and not (covariance and self._predictor_of((), None).has_errors):
            notes.append(
                "With absorbed effects, intervals need classical errors, no instruments, and at most "
                f"{MOST_FOR_LEVERAGE:,} levels in the effects other than the largest."
            )
        if incomplete:
            notes.append(f"No prediction for {counted(incomplete, 'row')} with a missing value.")
        return notes


def _lacks_a_fit(sums: Sums, rows: Rows) -> Array:
    """Return which rows are of a group that had no usable row, or of a level that only other groups had.

    A group or a level that the data never had may be misspelt, and is refused further on.
    """
    lacks = np.zeros(len(rows), bool)
    if not (sums.left_out or rows.factors):
        return lacks
    has_fit = sums.totals[()].cells.places_of_rows(rows.groups) >= 0
    if sums.left_out:
        lacks = ~has_fit & (sums.left_out.cells.places_of_rows(rows.groups) >= 0)
    for k, labels in enumerate(rows.factors):
        if totals := sums.totals.get((k,)):
            known = set(totals.cells.levels[-1].without_unused().names)
            is_known = np.array([name in known for name in labels.names])[labels.codes]
            lacks |= has_fit & is_known & (totals.cells.places_of_rows([*rows.groups, labels]) < 0)
    return lacks


def _notes(
    design: Design, e: Estimate | None, outside: Mapping[str, int], has_weights: bool, is_back_transformed: bool
) -> list[str]:
    """Say what is to be known of some predictions. `e` is None for grouped fits, which have no one range."""
    notes = [
        f"Extrapolation in {counted(count, 'row')}: {name} lies outside the fitted range"
        + (f", {value_range(e, name)}." if e else " of its group.")
        for name, count in outside.items()
        if count and name not in _OTHER_DOUBTS
    ]
    if count := outside.get(NO_EFFECT):
        notes.append(
            f"No prediction in {counted(count, 'row')}: the fit has no effect for a level there, or the data do not "
            "connect its levels."
        )
    if count := outside.get(NO_GROUP):
        notes.append(
            f"No prediction in {counted(count, 'row')}: the group has no fit, or was fitted without that level."
        )
    if count := outside.get(NO_CELL):
        notes.append(
            f"No prediction in {counted(count, 'row')}: the data had no such combination of levels and values, and "
            "the terms that it needs were dropped."
        )
    response = design.formula.response
    if is_back_transformed:
        notes.append(back_transformed_note(design))
    elif isinstance(response, Call) and response.function.startswith("log"):
        notes.append(
            f"The predictions are on the log scale: they are of {response}, not of {response.arguments[0]}, "
            "which back-transforming gives."
        )
    elif not isinstance(response, Name):
        notes.append(f"The predictions are of {response}.")
    elif response.name in design.conversions:
        notes.append(f"The predictions of {label(response)} are in {design.unit(response)}.")
    if not has_weights and design.weight is not None:
        notes.append(f"A prediction interval needs the row's weight, so it needs {listed(design.weight.names())} too.")
    if outside.get(DROPPED_TERM):
        notes.append("Dropped terms count as zero, which is right only for rows in which their dependence holds.")
    return notes
