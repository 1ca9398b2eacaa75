"""A bounded, seeded sample of a fit's rows, taken in one further pass."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

from ..design.polynomial import Polynomial
from ..design.rows import Rows
from ..estimators.rowwise.influence import COLUMNS
from ..exact.sums import decimals
from ..exact.sums.places import DIGITS, EXACT_PLACES
from ..exact.sums.plan import Array
from ..lesson.sample import MOST_POINTS, SEED, HandRow, Sample, abscissa
from ..passes.revisit import Source, revisit
from .record import Record

_WHOLE_TABLE = 20
_FIRST_ROWS, _LAST_ROWS = 5, 2


def sample(record: Record, source: Source) -> Sample:
    design, total = record.design, record.sums.rows
    drawn = np.sort(np.random.default_rng(SEED).choice(total, min(total, MOST_POINTS), replace=False))
    tabulated = np.arange(total) if total <= _WHOLE_TABLE else np.r_[:_FIRST_ROWS, total - _LAST_ROWS : total]
    residuals, node = record.estimate().residuals(), abscissa(design)
    columns: dict[str, list[Array]] = defaultdict(list)
    cells: list[tuple[str, ...]] = []
    hand_rows, start, readings = [], 0, set()
    for rows, reading in revisit(design, record.sums, source, lambda rows: (rows, _binary_looks(rows))):
        readings |= reading
        picked, listed = (among[(among >= start) & (among < start + len(rows))] for among in (drawn, tabulated))
        if len(picked):
            some = rows.take(picked - start)
            influence = residuals(some)
            found = {"row": picked + 1, "y": some.scope.number(design.formula.response)}
            found["weight"] = np.ones(len(some)) if design.weight is None else some.evaluate(design.weight)
            found |= {name: getattr(influence, name) for name in COLUMNS}
            for name, values in (found if node is None else {**found, "x": some.scope.number(node)}).items():
                columns[name].append(values)
            cells += [tuple(names[codes[row]] for codes, names in some.factors) for row in range(len(some))]
        if len(listed) and design.line:
            some, layout = rows.take(listed - start), design.layout
            exact = (
                _exactly(some, p) for p in (layout.weight, layout.blocks[1].polynomial, layout.blocks[2].polynomial)
            )
            hand_rows += [HandRow(*row) for row in zip((listed + 1).tolist(), *exact, strict=True)]
        start += len(rows)
    looks_typed = "long" not in readings and "short" in readings and design.spec.floats is None
    return Sample(
        total, {name: np.concatenate(parts) for name, parts in columns.items()}, cells, hand_rows, looks_typed
    )


def _exactly(rows: Rows, polynomial: Polynomial) -> list[Fraction]:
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
