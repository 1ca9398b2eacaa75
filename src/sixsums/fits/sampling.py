"""A bounded, seeded sample of a fit's rows, taken in one further pass."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

from ..exact import decimals
from ..exact.places import DIGITS, EXACT_PLACES
from ..exact.plan import Array
from ..explain.sample import MOST_POINTS, SEED, HandRow, Sample, abscissa
from ..model.polynomial import Polynomial
from ..model.prepare import Rows
from ..stats.influence import COLUMNS, Residuals
from .options import Source
from .passes import revisit
from .record import Record

_WHOLE_TABLE = 20
_FIRST_ROWS, _LAST_ROWS = 5, 2


def sample(record: Record, source: Source) -> Sample:
    model, total = record.model, record.sums.totals[()][()][0]
    drawn = np.sort(np.random.default_rng(SEED).choice(total, min(total, MOST_POINTS), replace=False))
    tabulated = np.arange(total) if total <= _WHOLE_TABLE else np.r_[:_FIRST_ROWS, total - _LAST_ROWS : total]
    residuals, node = Residuals(record.report().estimates), abscissa(model)
    columns: dict[str, list[Array]] = defaultdict(list)
    cells: list[tuple[str, ...]] = []
    hand_rows, start, readings = [], 0, set()
    for rows, reading in revisit(record, source, lambda rows: (rows, _binary_looks(rows))):
        readings |= reading
        picked, listed = (among[(among >= start) & (among < start + len(rows))] for among in (drawn, tabulated))
        if len(picked):
            some = rows.take(picked - start)
            influence = residuals(some)
            found = {"row": picked + 1, "y": some.scope.number(model.formula.response)}
            found["weight"] = np.ones(len(some)) if model.weight is None else some.evaluate(model.weight)
            found |= {name: getattr(influence, name) for name in COLUMNS}
            for name, values in (found if node is None else {**found, "x": some.scope.number(node)}).items():
                columns[name].append(values)
            cells += [tuple(names[codes[row]] for codes, names in some.factors) for row in range(len(some))]
        if len(listed) and model.line:
            some, layout = rows.take(listed - start), model.layout
            exact = (
                _exactly(some, p) for p in (layout.weight, layout.blocks[1].polynomial, layout.blocks[2].polynomial)
            )
            hand_rows += [HandRow(*row) for row in zip((listed + 1).tolist(), *exact, strict=True)]
        start += len(rows)
    looks_typed = "long" not in readings and "short" in readings and model.spec.floats is None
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
    """ "long" if a binary float is no short decimal; "short" if one is, and differs from that decimal."""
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
