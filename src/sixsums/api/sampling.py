"""A bounded, seeded sample of a fit's rows, taken in one further pass."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

from ..design.layout import Layout
from ..design.polynomial import Polynomial
from ..design.rows import Rows, by_group
from ..estimators.estimate import Estimate
from ..estimators.rowwise.influence import COLUMNS
from ..exact.sums import decimals
from ..exact.sums.by_cell import Cell
from ..exact.sums.places import DIGITS, EXACT_PLACES
from ..exact.sums.plan import Array
from ..lesson.sample import FIRST_ROWS, LAST_ROWS, MOST_POINTS, SEED, WHOLE_TABLE, HandRow, Sample, abscissa
from ..passes.revisit import Source, revisit
from .record import Record


class _Sampler:
    """Picks the rows of one group as they pass."""

    def __init__(self, e: Estimate) -> None:
        self._design, self._residuals, total = e.design, e.residuals(), e.sums.rows
        self._total, self._passed = total, 0
        self._drawn = np.sort(np.random.default_rng(SEED).choice(total, min(total, MOST_POINTS), replace=False))
        is_whole = total <= WHOLE_TABLE
        self._tabulated = np.arange(total) if is_whole else np.r_[:FIRST_ROWS, total - LAST_ROWS : total]
        self._columns: dict[str, list[Array]] = defaultdict(list)
        self._cells: list[Cell] = []
        self._hand_rows: list[HandRow] = []

    def take_in(self, rows: Rows) -> None:
        start, self._passed = self._passed, self._passed + len(rows)
        picked, listed = (among[(among >= start) & (among < self._passed)] for among in (self._drawn, self._tabulated))
        if len(picked):
            self._add_points(rows.take(picked - start), picked + 1)
        if len(listed) and self._design.line:
            self._hand_rows += hand_rows(self._design.layout, rows.take(listed - start), listed + 1)

    def _add_points(self, rows: Rows, numbers: Array) -> None:
        design, influence = self._design, self._residuals(rows)
        found = {"row": numbers, "y": rows.scope.number(design.formula.response)}
        found["weight"] = np.ones(len(rows)) if design.weight is None else rows.evaluate(design.weight)
        found |= {name: getattr(influence, name) for name in COLUMNS}
        optional = {
            "x": abscissa(design),
            "sigma": design.given_weight if design.weighting == "sigma" else None,
            "sigma_x": design.sigma_x,
        }
        found |= {name: rows.scope.number(node) for name, node in optional.items() if node is not None}
        for name, values in found.items():
            self._columns[name].append(np.broadcast_to(values, len(rows)))
        self._cells += [tuple(names[codes[row]] for codes, names in rows.factors) for row in range(len(rows))]

    def sample(self, looks_typed: bool) -> Sample:
        columns = {name: np.concatenate(parts) for name, parts in self._columns.items()}
        return Sample(self._total, columns, self._cells, self._hand_rows, looks_typed)


def samples(record: Record, source: Source) -> dict[Cell, Sample]:
    """Return a sample of each group, all from one pass."""
    samplers, readings = {group: _Sampler(record.estimate(group)) for group in record.sums.extents}, set()
    for rows, reading in revisit(record.design, record.sums, source, lambda rows: (rows, _binary_looks(rows))):
        readings |= reading
        for group, part in by_group(rows):
            samplers[group].take_in(part)
    looks_typed = "long" not in readings and "short" in readings and record.design.spec.floats is None
    return {group: sampler.sample(looks_typed) for group, sampler in samplers.items()}


def sample(record: Record, source: Source) -> Sample:
    return samples(record, source)[()]


def hand_rows(layout: Layout, rows: Rows, numbers: Array) -> list[HandRow]:
    """Return the exact weight, x and y of each row of a line's data, under the given row numbers."""
    polynomials = layout.weight, layout.blocks[1].polynomial, layout.blocks[2].polynomial
    exact = (exactly(rows, polynomial) for polynomial in polynomials)
    return [HandRow(*row) for row in zip(numbers.tolist(), *exact, strict=True)]


def exactly(rows: Rows, polynomial: Polynomial) -> list[Fraction]:
    """Return the exact value of a polynomial in each row."""
    atoms = {atom: rows.atom(atom).fractions() for monomial in polynomial for atom in monomial}
    return [
        sum(
            (value * math.prod(atoms[atom][row] for atom in monomial) for monomial, value in polynomial.items()),
            Fraction(0),
        )
        for row in range(len(rows))
    ]


def _binary_looks(rows: Rows) -> set[str]:
    """Return "long" if a binary float is no short decimal, and "short" if one is but differs from that decimal."""
    looks = set()
    for numbers in rows.numbers.values():
        for part in (slice(64), slice(None)) if numbers.reading == "binary" and len(rows) else ():
            values = numbers.take(part).read_as("decimal").floats()
            digits, places = decimals.with_own_places(values)
            most_digits = 6 if numbers.values.dtype == np.float32 else DIGITS
            if ((places == 0) & (values != np.rint(values)) | (digits % 10.0 ** (DIGITS - most_digits) != 0)).any():
                return {"long"}
            if (digits % 5.0 ** np.clip(places, 0, EXACT_PLACES)).any():
                looks.add("short")
    return looks
