"""All the groups of a fit, through the batched solver."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..design.design import Design
from ..exact.batch import plain
from ..exact.batch.totals import Key, Totals, signed_digits
from ..exact.sums.by_cell import ByCell
from ..exact.sums.cells import ONE_CELL, Keys, sort_into_cells
from ..exact.sums.plan import Array
from ..exact.sums.sums import Factors, Sums
from ..passes.threads import in_order, thread_count
from . import estimator_for
from .batch import BatchEstimate
from .batch_solver import Ask, BatchSolver, Solved, fits_at_once, question_of

_MOST_CELLS = 256
"""Groups are batched only if their categories have at most so many cells in all, since each takes room for them all."""


Finish = Callable[[dict[Any, Array]], dict[Any, Array]]


def solve_groups(
    design: Design,
    sums: Sums,
    ask: Ask,
    *further: Sums,
    finish: Finish | None = None,
    drops_columns: bool = False,
    threads: int | None = None,
) -> Solved:
    """Answer a question for each group, in the order of the sums; if it loses a column, only with `drops_columns`.

    `further` are other sums of the same groups, which `ask` is given after the estimate. `finish` makes the results
    of some groups' answers, on the thread that found them.
    """
    count, parts, groups = len(sums.extents), (sums, *further), sums.totals[()].cells
    if not (design.is_curve or BatchEstimate.suits(design)):
        return Solved.nothing(count)
    tables = [
        _Table(position, factors, totals, groups)
        for position, part in enumerate(parts)
        for factors, totals in part.totals.items()
        if totals
    ]
    cells = sum(len(table.cells) for table in tables)
    if not 0 < cells <= _MOST_CELLS * len(parts):
        return Solved.nothing(count)
    likes = [Sums(part.monomials, part.denominators, {}) for part in parts]
    likes[0] = replace(likes[0], extents=sums.widest_extents())
    solver, threads = BatchSolver(design.ungrouped, ask, drops_columns), thread_count(threads)
    batches = -(-count // fits_at_once(design, cells))
    step = -(-count // (batches if batches < threads else -(-batches // threads) * threads))

    def solve(start: int) -> Solved:
        some = slice(start, min(start + step, count))
        totals = Totals(tuple(likes), dict(entry for table in tables for entry in table.digits_of(some)))
        solved = _solve_curves(design, sums, totals, some, ask) if design.is_curve else solver.solve(totals)
        return solved._replace(results=finish(solved.results)) if finish and solved.results else solved

    return _joined(in_order(solve, range(0, count, step), threads), count)


class _Table:
    """The totals within the cells of some factors, arranged by group."""

    def __init__(self, part: int, factors: Factors, totals: ByCell, groups: Keys) -> None:
        self._part, self._factors, self._digits = part, factors, totals.digits()
        self._is_of_groups, width = totals.cells is groups, len(groups.levels)
        self.cells = ONE_CELL
        """The levels of the factors that occur together."""
        if not self._is_of_groups:
            self.cells, self._own_cells = sort_into_cells(totals.cells.levels[width:], len(totals)).places()
            self._own_groups = groups.places_of(totals.cells.first(width))
            self._order = np.argsort(self._own_groups, kind="stable")
            self._bounds = np.searchsorted(self._own_groups[self._order], np.arange(len(groups) + 1))

    def digits_of(self, groups: slice) -> Iterator[tuple[Key, Array]]:
        """Yield each cell with its totals in some groups, which are zero where a group lacks it."""
        if self._is_of_groups:
            digits = signed_digits(self._digits[groups])[None]
        else:
            own = self._order[self._bounds[groups.start] : self._bounds[groups.stop]]
            digits = np.zeros((len(self.cells), groups.stop - groups.start, *self._digits.shape[1:]), np.int64)
            digits[self._own_cells[own], self._own_groups[own] - groups.start] = signed_digits(self._digits[own])
        return zip((Key(self._part, self._factors, cell) for cell in self.cells), digits, strict=True)


def _solve_curves(design: Design, sums: Sums, totals: Totals, groups: slice, ask: Ask) -> Solved:
    """Solve in Python's integers, since each curve adds its last step to values of its own, which no tape holds."""
    own = design.stacked(sums.totals[()].cells[groups])
    question = question_of(estimator_for(own)(own, totals.in_python()[0]), ask)
    solved = Solved.nothing(len(totals))
    solved.enter(np.arange(len(totals)), plain.answer(question, len(totals)))
    return solved


def _joined(parts: Iterable[Solved], count: int) -> Solved:
    """Put the parts end to end as they come, with the results of the first that has the most in front."""
    whole, start, widest = Solved.nothing(count), 0, list[Any]()
    for part in parts:
        own = slice(start, start := start + len(part.is_solved))
        whole.is_solved[own], widest = part.is_solved, max(widest, list(part.results), key=len)
        for key, found in part.results.items():
            if key not in whole.results:
                whole.results[key] = np.full((*found.shape[:-1], count), np.nan)
            whole.results[key][..., own] = found
    return whole._replace(results={key: whole.results[key] for key in (*widest, *whole.results)})
