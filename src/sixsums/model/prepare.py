"""A batch made ready for summing: the rows that count, checked, with a column for each atom."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ..caching import cached_property
from ..errors import DataError
from ..exact.by_cell import Cell
from ..exact.cells import Labels, sort_into_cells
from ..exact.numbers import Numbers
from ..exact.plan import Array
from ..read.table import Batch, Kind
from ..wording import quoted
from .evaluate import FALSE, UNKNOWN, Scope
from .expression import COMPARISONS, Chain, Expression, Name
from .levels import by_value
from .limits import HIGHEST_COUNT
from .model import Model

MISSING, EXCLUDED, WEIGHTLESS = range(3)
"""The reasons for leaving a row out, as positions in `Sums.left_out`."""


@dataclass(eq=False)
class Rows:
    """Some of the rows of a batch."""

    model: Model
    batch: Batch
    numbers: Mapping[str, Numbers]
    labels: Mapping[str, Labels]
    positions: Array | None = None
    """In the batch; None if they are all there."""

    @classmethod
    def of(cls, model: Model, batch: Batch) -> "Rows":
        numbers = {name: column.read_as(model.spec.floats) for name, column in batch.numbers.items()}
        return cls(model, batch, numbers, batch.labels)

    def __len__(self) -> int:
        return self.batch.rows if self.positions is None else len(self.positions)

    def where(self, keep: Array | None) -> "Rows":
        return self if keep is None or keep.all() else self.take(np.flatnonzero(keep))

    def take(self, rows: Array) -> "Rows":
        numbers = {name: column.take(rows) for name, column in self.numbers.items()}
        labels = {name: column.take(rows) for name, column in self.labels.items()}
        return Rows(self.model, self.batch, numbers, labels, rows if self.positions is None else self.positions[rows])

    def stretches(self, length: int) -> list["Rows"]:
        """Of a whole batch, without a copy."""
        starts = range(0, len(self), length)
        return [self._stretch(start, start + length) for start in starts] if len(starts) > 1 else [self]

    def _stretch(self, start: int, stop: int) -> "Rows":
        numbers = {name: column.take(slice(start, stop)) for name, column in self.numbers.items()}
        labels = {name: column.take(slice(start, stop)) for name, column in self.labels.items()}
        batch = Batch(min(stop, len(self)) - start, numbers, labels, lambda row: self.place(start + row))
        return Rows(self.model, batch, numbers, labels)

    def place(self, row: int) -> str:
        return self.batch.place(int(row if self.positions is None else self.positions[row]))

    def present(self, names: Iterable[str] | None = None) -> Array:
        """Return which rows have a value in each of these columns, or in each that the model needs."""
        keep = np.ones(len(self), bool)
        for name in self.model.needed if names is None else names:
            if name in self.numbers and self.numbers[name].values.dtype.kind == "f":
                keep &= self.numbers[name].values == self.numbers[name].values
            if name in self.labels:
                keep &= self.labels[name].codes >= 0
        return keep

    def chosen(self) -> Array:
        """Return the truth of --where in each row, in the original units."""
        assert self.model.where is not None
        return np.broadcast_to(Scope(self.model.schema, self.numbers, self.labels).truth(self.model.where), len(self))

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
        return Scope(self.model.schema, self.numbers, self.labels, self.model.conversions)

    def evaluate(self, node: Expression) -> Array:
        """In float64 and in the model's units; an error where that is not finite."""
        if node not in self._computed:
            # A comparison would hide an undefined side as false.
            for part in node.walk():
                for side in part.operands if isinstance(part, Chain) and part.operators[0] in COMPARISONS else ():
                    if side.names() and not isinstance(side, Name) and getattr(side, "function", "") != "c":
                        self.evaluate(side)
            values = self._computed[node] = self.scope.number(node)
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
        node = self.model.atoms[position]
        return self.numbers[node.name] if isinstance(node, Name) else Numbers(self.evaluate(node))

    @cached_property
    def atoms(self) -> list[Numbers]:
        return [self.atom(position) for position in range(len(self.model.atoms))]

    @property
    def groups(self) -> list[Labels]:
        return [self.labels[name] for name in self.model.spec.by]

    @cached_property
    def factors(self) -> list[Labels]:
        factors = []
        for category in self.model.categories:
            labels = self.labels[category.column]
            if self.model.schema[category.column].kind is Kind.NUMBER:
                labels = labels.renamed([by_value(name) for name in labels.names])
            factors.append(labels)
        return factors

    def weights(self) -> Array:
        """Checked against what they mean."""
        given, weight, meaning = self.model.given_weight, self.model.weight, self.model.weighting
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
        weights = self.evaluate(weight)
        # A computed weight of zero must be a true zero, or its row would vanish unnoticed.
        suspects = np.flatnonzero(weights < (2.0**-1022 if not isinstance(weight, Name) else 0))
        if len(suspects):
            with np.errstate(under="raise", over="raise", divide="ignore", invalid="ignore"):
                for row in _first_to_underflow(self.take(suspects), weight):
                    raise self.fault(suspects[row], weight, "underflows float64")
        return weights


def _first_to_underflow(rows: Rows, node: Expression) -> list[int]:
    """Found by bisection, since NumPy reports underflow for a whole array only."""

    def underflows(count: int) -> bool:
        try:
            rows.take(np.arange(count)).scope.unguarded(node)
        except FloatingPointError:
            return True
        return False

    return [bisect_left(range(1, len(rows)), True, key=underflows)] if underflows(len(rows)) else []


def usable_rows(rows: Rows) -> tuple[Rows, dict[Cell, list[int]]]:
    """Those that enter the fit, and for each group the count of the others by reason."""
    model = rows.model
    left_out: dict[Cell, list[int]] = {}

    def narrowed(rows: Rows, keep: Array, reason: int) -> Rows:
        dropped = len(rows) - int(np.count_nonzero(keep))
        if not dropped:
            return rows
        # A row with no group is counted under the empty name.
        groups = [Labels(group.codes[~keep] + 1, ["", *group.names]) for group in rows.groups]
        cells, bounds, *_ = sort_into_cells(groups, dropped)
        for cell, start, stop in zip(cells, bounds, bounds[1:], strict=False):
            left_out.setdefault(cell, [0, 0, 0])[reason] += stop - start
        return rows.take(np.flatnonzero(keep))

    if model.where is not None:
        truth = rows.chosen()
        rows = narrowed(rows, truth != FALSE, EXCLUDED)
        rows = narrowed(rows, truth[truth != FALSE] != UNKNOWN, MISSING)
    rows = narrowed(rows, rows.present(), MISSING)
    rows.check_finite()
    if model.weight is not None:
        rows = narrowed(rows, rows.weights() > 0, WEIGHTLESS)
    return rows, left_out


def count_gaps(rows: Rows) -> Counter[tuple[str, str]]:
    """Count the rows of a whole batch that are dropped for a missing value, by its column and its spelling."""
    model, spellings, counts = rows.model, rows.batch.spellings, Counter[tuple[str, str]]()
    truth = None if model.where is None else rows.chosen()
    for name in model.schema.names if truth is not None else model.needed:
        gaps = np.flatnonzero(~rows.present([name]))
        if truth is not None:
            gaps = gaps[truth[gaps] != FALSE if name in model.needed else truth[gaps] == UNKNOWN]
        if len(gaps):
            counts.update(
                {(name, text): n for text, n in (spellings(name, gaps) if spellings else {"": len(gaps)}).items()}
            )
    return counts
