"""From a curve's design and its rows to that design at the solution of each group."""

from typing import NamedTuple

import numpy as np

from ...design.curves.curve import Curve
from ...design.curves.ranges import Bounds
from ...design.design import Design
from ...design.expression import Expression
from ...design.iterated import Solution
from ...design.rows import Rows, usable_rows
from ...errors import ModelError
from ...exact.sums.by_cell import Cell
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...passes.revisit import Source
from ...passes.scan import each_batch
from .failures import UNDEFINED
from .loss import Visits
from .reading import points_of
from .solving import solve
from .triangles import length

_ACCURACY = 3e-11


class Survey(NamedTuple):
    """A linear model of a curve's columns and its sums: the pass that counts the rows and checks them."""

    design: Design
    sums: Sums


class Solved(NamedTuple):
    solutions: dict[Cell, Solution]
    failures: dict[Cell, str]
    searched: int
    """The number of groups in which the user's start led nowhere, and a search did."""


def solved(curve: Curve, survey: Survey, source: Source, start: Array, bounds: Bounds) -> Solved:
    """Return each group's solution, or the reason why it has none. Raises ModelError if no group has one."""
    design, cells = survey.design, survey.sums.totals[()].cells
    points = points_of(design, survey.sums, source, curve.predictors, lambda rows: rows.evaluate(curve.response))
    ends, reasons, searched = solve(curve, points, start, bounds)
    if UNDEFINED in reasons.values():
        _check_data(curve.function, curve.parameters, design, source)
    if len(reasons) == len(cells):
        raise ModelError(f"No group has a fit. In the first: {reasons[0]}" if design.spec.by else reasons[0])
    needs_digits = _needs_digits(curve, ends, points.counts, survey)
    fields = (field.tolist() for field in (ends.values, ends.starts, ends.is_at_corner, needs_digits))
    solutions = dict(zip(cells, map(Solution, *fields), strict=True))
    for group in reasons:
        del solutions[cells[group]]
    return Solved(solutions, {cells[group]: reason for group, reason in reasons.items()}, searched)


def _needs_digits(curve: Curve, ends: Visits, counts: Array, survey: Survey) -> Array:
    """Return whether the rounding of float64 could show in each group's RSS.

    It grows where linear terms cancel, and where a column that is not of whole numbers lies far from zero.
    """
    remoteness, extents = 1.0, survey.sums.extents
    for atom in range(len(survey.design.atoms)):
        low, high = survey.sums.range_of(atom)
        if low < high and max(extents.column(3 * atom + 2)):
            remoteness = max(remoteness, max(-low, high) / (high - low))
    linear = curve.free[: curve.linear]
    with np.errstate(all="ignore"):
        terms = np.vecdot(np.abs(ends.values[:, linear]), length(ends.factors[:, :, : len(linear)], axis=1))
        share = 2.0**-53 * (ends.size * remoteness + terms) / ends.misfit
    # Errors of this share of each residual change RSS by about share / √n + share².
    return np.asarray(share / np.sqrt(counts) + share**2 > _ACCURACY)


def _check_data(function: Expression, parameters: tuple[str, ...], design: Design, source: Source) -> None:
    """Raise DataError at the first row in which a part of the curve is undefined, whatever the parameters."""
    parts = (
        part for node in function.walk() if not set(parameters).isdisjoint(node.names()) for part in node.children()
    )
    fixed = [part for part in parts if part.names() and set(parameters).isdisjoint(part.names())]

    def check(rows: Rows) -> None:
        for part in fixed:
            rows.evaluate(part)

    for _ in each_batch(
        source.table, design.request, lambda batch: check(usable_rows(Rows.of(design, batch))[0]), source.threads
    ):
        pass
