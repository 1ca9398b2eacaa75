"""A batch made ready for summing: the rows that count, checked, with a column for each atom."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..caching import cached_property
from ..errors import DataError
from ..exact.sums.by_cell import NO_CELLS, ByCell, Cell
from ..exact.sums.cells import Keys, Labels, sort_into_cells
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..read.table import Batch, Kind
from ..read.values.spelling import level_name
from ..wording import quoted
from .bases.cuts import Cut
from .design import Design
from .evaluate import FALSE, UNKNOWN, Scope
from .expression import COMPARISONS, Chain, Expression, Name
from .formula import Category
from .levels import by_value
from .limits import HIGHEST_COUNT
from .uses import is_condition

MISSING, EXCLUDED, WEIGHTLESS = range(3)
"""The reasons for leaving a row out, as positions in `Sums.left_out`."""


@dataclass(eq=False)
class Rows:
    """Some of the rows of a batch."""

    design: Design
    batch: Batch
    numbers: Mapping[str, Numbers]
    labels: Mapping[str, Labels]
    positions: Array | None = None
    """The positions of these rows in the batch, or None if they are the whole batch."""

    @classmethod
    def of(cls, design: Design, batch: Batch) -> "Rows":
        numbers = {name: column.read_as(design.spec.floats) for name, column in batch.numbers.items()}
        return cls(design, batch, numbers, batch.labels)

    def __len__(self) -> int:
        return self.batch.rows if self.positions is None else len(self.positions)

    def where(self, keep: Array | None) -> "Rows":
        return self if keep is None or keep.all() else self.take(np.flatnonzero(keep))

    def take(self, rows: Array) -> "Rows":
        numbers = {name: column.take(rows) for name, column in self.numbers.items()}
        labels = {name: column.take(rows) for name, column in self.labels.items()}
        return Rows(self.design, self.batch, numbers, labels, rows if self.positions is None else self.positions[rows])

    def stretch(self, start: int, stop: int) -> "Rows":
        """Return some consecutive rows as a batch of their own, without a copy."""
        if not start and stop >= len(self):
            return self
        numbers = {name: column.take(slice(start, stop)) for name, column in self.numbers.items()}
        labels = {name: column.take(slice(start, stop)) for name, column in self.labels.items()}
        batch = Batch(min(stop, len(self)) - start, numbers, labels, lambda row: self.place(start + row))
        return Rows(self.design, batch, numbers, labels)

    def place(self, row: int) -> str:
        return self.batch.place(int(row if self.positions is None else self.positions[row]))

    def present(self, names: Iterable[str] | None = None) -> Array:
        """Return which rows have a value in each of these columns, or in each that the model needs."""
        keep = np.ones(len(self), bool)
        for name in self.design.needed if names is None else names:
            if name in self.numbers and self.numbers[name].values.dtype.kind == "f":
                keep &= self.numbers[name].values == self.numbers[name].values
            if name in self.labels:
                keep &= self.labels[name].codes >= 0
        return keep

    def chosen(self) -> Array:
        """Return the truth of --where in each row, in the original units."""
        assert self.design.where is not None
        return np.broadcast_to(Scope(self.design.schema, self.numbers, self.labels).truth(self.design.where), len(self))

    def check_finite(self) -> None:
        for name, column in self.numbers.items():
            for row in np.flatnonzero(np.isinf(column.values))[:1]:
                raise DataError(
                    f"{self.place(row)}, column {quoted(name)}: the value is infinite. "
                    "Fix the cell, or leave the row out with --where."
                )

    @cached_property
    def _computed(self) -> dict[Expression, Array]:
        return {}

    @property
    def scope(self) -> Scope:
        return Scope(
            self.design.schema, self.numbers, self.labels, self.design.conversions, self.at_estimates, self._memo
        )

    @cached_property
    def _memo(self) -> dict[Any, Any]:
        return {}

    def remembered(self, key: Any, make: Callable[[], Any]) -> Any:
        """Return something about these rows that is worked out only once."""
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def at_estimates(self, role: str) -> Sequence[Array]:
        columns: Sequence[Array] = self.remembered(role, lambda: self.design.at_estimates(self, role))
        return columns

    def evaluate(self, node: Expression) -> Array:
        """Return an expression's float64 values in the design's units, or raise an error if one is not finite."""
        if node not in self._computed:
            # A comparison would hide an undefined side as false.
            for part in node.walk():
                for side in part.operands if isinstance(part, Chain) and part.operators[0] in COMPARISONS else ():
                    if side.names() and not isinstance(side, Name) and getattr(side, "function", "") != "c":
                        self.evaluate(side)
            values = self.scope.number(node)
            values = self._computed[node] = values if np.ndim(values) else np.full(len(self), values)
            if not np.isfinite(values).all():
                row = int(np.isfinite(values).argmin())
                fault = "is not defined" if np.isnan(values[row]) else "is infinite or too large for float64"
                raise self.fault(row, node, fault)
        return self._computed[node]

    def fault(self, row: int, node: Expression, fault: str) -> DataError:
        values = [f"{name} = {self.numbers[name].floats()[row]:.15g}" for name in node.names() if name in self.numbers]
        return DataError(
            f"{self.place(row)}: {node} {fault} at {', '.join(values)}. Fix the data, or leave such rows out with "
            "--where."
        )

    def atom(self, position: int) -> Numbers:
        node = self.design.atoms[position]
        return self.numbers[node.name] if isinstance(node, Name) else Numbers(self.evaluate(node))

    @cached_property
    def atoms(self) -> list[Numbers]:
        return [self.atom(position) for position in range(len(self.design.atoms))]

    @property
    def groups(self) -> list[Labels]:
        return [self.labels[name] for name in self.design.spec.by]

    @cached_property
    def grouping(self) -> tuple[Keys, Array]:
        """The groups that these rows are of, and each row's place among them."""
        return sort_into_cells(self.groups, len(self)).places()

    @cached_property
    def factors(self) -> list[Labels]:
        return list(map(self._factor, self.design.categories))

    def _factor(self, category: Category) -> Labels:
        if category.expression:
            # Rows that are made up for a figure come with their levels.
            return self.labels.get(category.column) or self._computed_levels(category.expression)
        labels = self.labels[category.column]
        if self.design.schema[category.column].kind is Kind.NUMBER:
            return labels.renamed([by_value(name) for name in labels.names])
        return labels

    def _computed_levels(self, node: Expression) -> Labels:
        if isinstance(node, Cut):
            codes = node.values(self.evaluate(node.arguments[0]), {})
            if (codes < 0).any():
                remedy = "is outside the breaks, which may end in Inf, or take in their end with include.lowest=TRUE,"
                raise self.fault(int(codes.argmin()), node.arguments[0], remedy)
            return Labels(codes, node.levels)
        if is_condition(node):
            return Labels(self.evaluate(node).astype(np.intp), ["FALSE", "TRUE"])
        values, codes = np.unique(self.evaluate(node), return_inverse=True)
        return Labels(codes, list(map(level_name, values.tolist())))

    def weights(self) -> Array:
        """Return the weight of each row, after checking that the values suit their kind of weighting."""
        given, weight, meaning = self.design.given_weight, self.design.weight, self.design.weighting
        assert given is not None
        assert weight is not None
        values = self.evaluate(given)
        if meaning == "counts":
            faults = {"is not a count": (values < 0) | (values != np.rint(values))}
            faults[f"is over the limit of {HIGHEST_COUNT:,} for a count"] = values > HIGHEST_COUNT
        else:
            faults = {"is negative": values < 0} if meaning == "weights" else {"is not positive": values <= 0}
        for fault, wrong in faults.items():
            if wrong.any():
                raise self.fault(int(wrong.argmax()), given, f"{fault} (--{meaning})")
        if (sigma_x := self.design.sigma_x) and (wrong := self.evaluate(sigma_x) < 0).any():
            raise self.fault(int(wrong.argmax()), sigma_x, "is negative (--sigma-x)")
        weights = self.evaluate(weight)
        # A computed weight of zero must be a true zero, or its row would vanish unnoticed.
        suspects = np.flatnonzero(weights < (2.0**-1022 if not isinstance(weight, Name) else 0))
        if len(suspects):
            with np.errstate(under="raise", over="raise", divide="ignore", invalid="ignore"):
                for row in _first_to_underflow(self.take(suspects), weight):
                    raise self.fault(suspects[row], weight, "underflows float64")
        return weights


def by_group(rows: Rows) -> Iterator[tuple[Cell, Rows]]:
    if not len(rows):
        return
    runs = sort_into_cells(rows.groups, len(rows))
    order = runs.order()
    for cell, (start, stop) in zip(runs.cells, pairwise(runs.bounds), strict=True):
        yield cell, rows if isinstance(order, slice) else rows.take(order[start:stop])


def _first_to_underflow(rows: Rows, node: Expression) -> list[int]:
    """Return a list of the first row in which an expression underflows, or an empty list if none does.

    The row is found by bisection, since NumPy reports underflow for a whole array only.
    """

    def underflows(count: int) -> bool:
        try:
            rows.take(np.arange(count)).scope.unguarded(node)
        except FloatingPointError:
            return True
        return False

    return [bisect_left(range(1, len(rows)), True, key=underflows)] if underflows(len(rows)) else []


def usable_rows(rows: Rows) -> tuple[Rows, ByCell]:
    """Return the rows that enter the fit, and for each group the count of the others by reason."""
    design = rows.design
    left_out = NO_CELLS

    def narrowed(rows: Rows, keep: Array, reason: int) -> Rows:
        nonlocal left_out
        dropped = len(rows) - int(np.count_nonzero(keep))
        if not dropped:
            return rows
        # A row with no group is counted under the empty name.
        runs = sort_into_cells([group.take(~keep).with_missing_as("") for group in rows.groups], dropped)
        counts = np.zeros((len(runs.cells), 3), np.int64)
        counts[:, reason] = np.diff(runs.bounds)
        left_out = left_out.merged(ByCell(runs.cells, counts), left_out.cells.united(runs.cells), np.add)
        return rows.take(np.flatnonzero(keep))

    if design.where is not None:
        truth = rows.chosen()
        rows = narrowed(rows, truth != FALSE, EXCLUDED)
        rows = narrowed(rows, truth[truth != FALSE] != UNKNOWN, MISSING)
    rows = narrowed(rows, rows.present(), MISSING)
    rows.check_finite()
    if design.failures and len(rows):
        cells, places = rows.grouping
        rows = narrowed(rows, np.array([cell not in design.failures for cell in cells])[places], MISSING)
    if design.weight is not None:
        rows = narrowed(rows, rows.weights() > 0, WEIGHTLESS)
    return rows, left_out


def count_gaps(rows: Rows) -> Counter[tuple[str, str]]:
    """Count the rows of a whole batch that are dropped for a missing value, by its column and its spelling."""
    design, spellings, counts = rows.design, rows.batch.spellings, Counter[tuple[str, str]]()
    truth = None if design.where is None else rows.chosen()
    for name in design.schema.names if truth is not None else design.needed:
        gaps = np.flatnonzero(~rows.present([name]))
        if truth is not None:
            gaps = gaps[truth[gaps] != FALSE if name in design.needed else truth[gaps] == UNKNOWN]
        if len(gaps):
            counts.update(
                {(name, text): n for text, n in (spellings(name, gaps) if spellings else {"": len(gaps)}).items()}
            )
    return counts
