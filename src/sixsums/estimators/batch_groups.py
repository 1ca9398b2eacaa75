"""All the groups of a fit, through the batched solver."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..design.design import Design
from ..exact.batch import plain
from ..exact.batch.totals import Key, Totals, signed_digits
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..passes.threads import in_order, thread_count
from . import estimator_for
from .batch import BatchEstimate
from .batch_solver import Ask, BatchSolver, Solved, fits_at_once, question_of

_MOST_CELLS = 256
"""Groups are batched only if their categories have at most so many cells in all, since each takes room for them all."""


def solve_groups(design: Design, sums: Sums, ask: Ask, *further: Sums, threads: int | None = None) -> Solved:
    """Answer a question for each group that keeps all its columns, in the order of the sums.

    `further` are other sums of the same groups, which `ask` is given after the estimate.
    """
    count, parts = len(sums.extents), (sums, *further)
    entries = dict(_entries(design, parts)) if design.is_curve or BatchEstimate.suits(design) else {}
    if not 0 < len(entries) <= _MOST_CELLS * len(parts):
        return Solved.nothing(count)
    likes = (sums.pooled(), *(Sums(part.monomials, part.denominators, {}) for part in further))
    tables = [{factors: cells.digits() for factors, cells in part.totals.items()} for part in parts]
    solver, step = BatchSolver(design.ungrouped, ask), fits_at_once(design, len(entries))

    def solve(start: int) -> Solved:
        some = slice(start, start + step)
        digits = {key: _digits(tables[key.part][key.factors], places, some) for key, places in entries.items()}
        totals = Totals(likes, digits)
        return _solve_curves(design, sums, totals, some, ask) if design.is_curve else solver.solve(totals)

    return _joined(list(in_order(solve, range(0, count, step), thread_count(threads))))


def _entries(design: Design, parts: tuple[Sums, ...]) -> Iterator[tuple[Key, Array | None]]:
    """Yield each cell with its place among the totals for each group, or -1; None if that is the group's own."""
    yield Key(), None
    if not design.categories and len(parts) == 1:
        return
    width, found = len(design.spec.by), dict[Key, Array]()
    groups = {group: place for place, group in enumerate(parts[0].totals[()].cells)}
    for part, sums in enumerate(parts):
        for factors, cells in sums.totals.items():
            for place, cell in enumerate(cells.cells if part or factors else ()):
                key = Key(part, factors, cell[width:])
                if key not in found:
                    found[key] = np.full(len(groups), -1)
                found[key][groups[cell[:width]]] = place
                if len(found) > _MOST_CELLS * len(parts):
                    break
    yield from found.items()


def _digits(table: Array, places: Array | None, groups: slice) -> Array:
    if places is None:
        return signed_digits(table[groups])
    digits = signed_digits(table[places[groups]])
    digits[places[groups] < 0] = 0
    return digits


def _solve_curves(design: Design, sums: Sums, totals: Totals, groups: slice, ask: Ask) -> Solved:
    """Solve in Python's integers, since each curve adds its last step to values of its own, which no tape holds."""
    own = design.stacked(sums.totals[()].cells[groups])
    question = question_of(estimator_for(own)(own, totals.in_python()[0]), ask)
    solved = Solved.nothing(len(totals))
    solved.enter(np.arange(len(totals)), plain.answer(question, len(totals)))
    return solved


def _joined(parts: list[Solved]) -> Solved:
    if len(parts) == 1:
        return parts[0]
    shapes: dict[Any, tuple[int, ...]] = {}
    for part in sorted(parts, key=lambda part: -len(part.results)):
        shapes |= {key: found.shape[:-1] for key, found in part.results.items()}

    def of(part: Solved, key: Any) -> Array:
        return part.results[key] if key in part.results else np.full((*shapes[key], len(part.is_solved)), np.nan)

    results = {key: np.concatenate([of(part, key) for part in parts], axis=-1) for key in shapes}
    return Solved(np.concatenate([part.is_solved for part in parts]), results)
