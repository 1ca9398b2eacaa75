"""New rows put to a fit: which of their columns are read, and which of them can be used."""

from collections.abc import Callable, Sequence

import numpy as np

from ..design.design import Design
from ..design.expression import Name
from ..design.rows import Rows, by_group
from ..design.uses import uses
from ..estimators.estimate import Estimate
from ..exact.sums.by_cell import Cell
from ..exact.sums.cells import Labels
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..read.table import Batch, Request, Schema


class NewRows:
    def __init__(self, design: Design, schema: Schema, request: Request, known: Sequence[str] = ()) -> None:
        """`known` columns need not be there for a row to have a weight."""
        self.design, request = design, request._replace(labels=tuple(dict.fromkeys(request.labels + design.spec.by)))
        may_lack = set(design.predictor_request.numbers + design.predictor_request.labels) - set(design.needed)
        self._needed = [name for name in request.numbers + request.labels if name not in may_lack]
        is_weighted = design.weight is not None and design.weighting != "counts"
        wanted = (
            [use for use in uses(design.weight, design.schema) if use[0] not in known]
            if design.weight and is_weighted
            else []
        )
        self.has_weights = all(schema.matches(name) for name, _ in wanted)
        if self.has_weights:
            numbers = (*request.numbers, *(name for name, as_labels in wanted if not as_labels))
            labels = (*request.labels, *(name for name, as_labels in wanted if as_labels))
            request = request._replace(numbers=tuple(dict.fromkeys(numbers)), labels=tuple(dict.fromkeys(labels)))
        self.request = request
        design.check_columns(schema, request)

    def usable(self, batch: Batch) -> Rows:
        rows = Rows.of(self.design, batch)
        rows = rows.where(rows.present(self._needed))
        rows.check_finite()
        return rows


def column_range(e: Estimate, name: str) -> tuple[float, float]:
    """Return the least and the greatest fitted value of a column, in its original unit."""
    return e.sums.extent(e.design.atom_position[Name(name)])[:2]


def rows_at(design: Design, numbers: dict[str, Array], cell: Cell = ()) -> Rows:
    """Return rows with these values and levels of the predictors, less those at which a term is undefined."""
    count = max(map(len, numbers.values()), default=1)
    labels = {
        category.column: Labels(np.zeros(count, int), [level])
        for category, level in zip(design.categories, cell, strict=True)
    }
    rows = Rows.of(design, Batch(count, {name: Numbers(values) for name, values in numbers.items()}, labels, str))
    is_defined = np.ones(count, bool)
    for atom in {atom for block in design.layout.blocks[:-1] for monomial in block.polynomial for atom in monomial}:
        is_defined &= np.isfinite(rows.scope.number(design.atoms[atom]))
    return rows.where(is_defined)


def new_weights(rows: Rows) -> Array:
    """Return the weight of each new row, or NaN where it has no positive one."""
    design = rows.design
    if design.weight is None or design.weighting == "counts":
        return np.ones(len(rows))
    if not all(name in rows.numbers or name in rows.labels for name in design.weight.names()):
        return np.full(len(rows), np.nan)
    weights = rows.scope.number(design.weight)
    return np.where(np.isfinite(weights) & (weights > 0), weights, np.nan)


def scattered(
    rows: Rows,
    names: Sequence[str],
    work: Callable[[Cell, Rows], dict[str, Array]],
    together: Callable[[Rows], tuple[Rows, dict[str, Array], Rows]] | None = None,
) -> dict[str, Array]:
    """Work on each group's rows, and return columns as long as the batch, with NaN in the rows that were left out.

    `together` goes first, on all groups at once. It returns the rows that it served, their columns, and the rest.
    """
    columns = {name: np.full(rows.batch.rows, np.nan) for name in names}

    def enter(part: Rows, found: dict[str, Array]) -> None:
        for name, values in found.items():
            columns[name][slice(None) if part.positions is None else part.positions] = values

    if together and len(rows):
        served, found, rows = together(rows)
        enter(served, found)
    for group, part in by_group(rows):
        enter(part, work(group, part))
    return columns
