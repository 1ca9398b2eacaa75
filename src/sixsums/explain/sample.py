"""The rows that are drawn or tabulated, and the curves that are drawn through them."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from ..data.table import Batch
from ..exact.cells import Labels
from ..exact.numbers import Numbers
from ..exact.plan import Array
from ..model.expression import Expression, Name
from ..model.model import Model
from ..model.prepare import Rows
from ..stats.prediction import Predictor
from ..stats.report import Report

MOST_POINTS = 2_000
MOST_CURVES = 10
SEED = 6


class HandRow(NamedTuple):
    number: int
    weight: Fraction
    x: Fraction
    y: Fraction


@dataclass(frozen=True)
class Sample:
    total: int
    """The rows that it was drawn from."""
    columns: Mapping[str, Array]
    """ "row" (among those used), "y", "weight", "x" if there is an abscissa, and the columns of `Influence`."""
    cells: list[tuple[str, ...]]
    hand_rows: list[HandRow]
    """The first and last rows of a line, exactly."""
    looks_typed: bool
    """Whether floats were read as binary though all are short decimals."""

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def note(self) -> str:
        if len(self) == self.total:
            return ""
        return f"The points are a random sample of {len(self):,} of the {self.total:,} rows; the fit uses all of them."


def abscissa(model: Model) -> Expression | None:
    """What a fit is drawn against: its one numeric variable, or the one column that they are all made from."""
    request = model.predictor_request
    if model.line:
        return model.line
    if len(request.numbers) != 1 or set(request.labels) - {category.column for category in model.categories}:
        return None
    return model.numeric[0] if len(model.numeric) == 1 else Name(request.numbers[0])


class Curve(NamedTuple):
    cell: tuple[str, ...]
    x: Array
    columns: dict[str, Array]
    """The fit and its intervals."""

    def within(self, sample: Sample) -> "Curve":
        """A category's curve ends where its points do."""
        if not self.cell or "x" not in sample.columns or not len(self.x):
            return self
        own = sample.columns["x"][[cell == self.cell for cell in sample.cells]]
        inside = (self.x >= own.min(initial=np.inf)) & (self.x <= own.max(initial=-np.inf))
        if inside.sum() < 4:
            return self
        return Curve(self.cell, self.x[inside], {name: values[inside] for name, values in self.columns.items()})


def curves(report: Report, points: int = 200) -> list[Curve]:
    """For each of the first cells of the categories; a single point each, if there is no numeric predictor."""
    e, model = report.estimates, report.estimates.model
    node, names = abscissa(model), model.predictor_request.numbers
    grid = {}
    for name in names:
        low, high, _ = e.sums.extent(model.atom_position[Name(name)])
        grid[name] = np.linspace(0, 1, points) * high + np.linspace(1, 0, points) * low
    count = points if names else 1
    predictor, found = Predictor(e, report.inference.level, report.meat), []
    for cell in islice(product(*e.design.levels), MOST_CURVES if names else MOST_POINTS):
        labels = {
            c.column: Labels(np.zeros(count, int), [level]) for c, level in zip(model.categories, cell, strict=True)
        }
        rows = Rows.of(model, Batch(count, {name: Numbers(values) for name, values in grid.items()}, labels, str))
        atoms = [atom for atom in model.atoms if set(atom.names()) <= set(names)]
        rows = rows.where(
            np.all([np.ones(count, bool), *(np.isfinite(rows.scope.number(atom)) for atom in atoms)], axis=0)
        )
        x = np.zeros(1) if node is None else rows.scope.number(node)
        order = np.argsort(x)
        found.append(Curve(cell, x[order], {name: values[order] for name, values in predictor(rows).items()}))
    return found
