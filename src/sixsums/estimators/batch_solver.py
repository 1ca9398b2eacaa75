"""One solver for windows, groups and folds: in balls, then in whole numbers, then in Python's integers.

Each tier hands on the fits that it cannot settle. What none settles, the caller fits singly.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..design.columns import Columns
from ..design.design import Design
from ..exact.algebra.rounding import Pending
from ..exact.batch import plain
from ..exact.batch.playing import Answers, Player, Question
from ..exact.batch.tape import Tape
from ..exact.batch.totals import Key, Totals
from ..exact.kernel.tape_fields import DOUBTFUL, SOLVED
from ..exact.sums import engines
from ..exact.sums import plain as plain_engine
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..moments.products import scaled
from .batch import BatchEstimate
from .estimate import Estimate

Ask: TypeAlias = Callable[..., Mapping[Any, Pending]]
"""Given a `BatchEstimate` and any further sums, returns what is wanted, by `rounded`, `rounded_root` or `enclosed`."""

MOST_COLUMNS = 64
"""A tape grows with the cube of the columns. Beyond this, fitting singly is as quick."""
_MOST_EXACT_COLUMNS = 16
"""Beyond this, FLINT solves one system sooner than elimination does."""
_FEWEST_FITS, _FEWEST_FOR_A_TAPE = 4, 64


class Solved(NamedTuple):
    is_solved: Array
    results: dict[Any, Array]
    """The last axis runs over the fits. NaN where a result is undefined, is not that fit's, or was not solved for."""

    @classmethod
    def nothing(cls, count: int) -> "Solved":
        return cls(np.zeros(count, bool), {})

    def enter(self, fits: Array, answers: Answers) -> None:
        """Take in the answers that were settled."""
        settled = answers.verdicts == SOLVED
        own = fits[settled]
        self.is_solved[own] = True
        for key, found in answers.results.items():
            if len(own) == len(self.is_solved):
                self.results[key] = found
                continue
            if key not in self.results:
                self.results[key] = np.full((*found.shape[:-1], len(self.is_solved)), np.nan)
            self.results[key][..., own] = found[..., settled]


def question_of(estimate: Estimate, ask: Ask, *further: Sums) -> Question:
    return Question(ask(estimate, *further), estimate.pivots, estimate.risk)


def is_compiled(fits: int, columns: int) -> bool:
    """Say whether the kernel should solve a batch, counting Python's integers at what they would cost."""
    return fits >= _FEWEST_FOR_A_TAPE and engines.engine(4 * fits * (columns + 1) ** 3) is not plain_engine


def is_recordable(design: Design, sums: Sums) -> bool:
    return design.weighting != "counts" or scaled(design.layout.weight, sums).divisor == 1


class BatchSolver:
    """Answers one question for batch after batch of an ordinary design, on any thread, and keeps its tapes."""

    def __init__(self, design: Design, ask: Ask, drops_columns: bool = False) -> None:
        """With `drops_columns`, a fit in which a column depends exactly on earlier ones is solved without it."""
        self._design, self._ask, self._drops_columns = design, ask, drops_columns
        self._players: dict[Any, Player] = {}

    def solve(self, totals: Totals, dropped: tuple[str, ...] = ()) -> Solved:
        """Solve each fit, without the columns that are named."""
        solved = Solved.nothing(len(totals))
        for fits, own in self._by_levels(totals):
            self._solve(own, fits, dropped, solved)
        return solved

    def _by_levels(self, totals: Totals) -> Iterator[tuple[Array, Totals]]:
        """Yield the fits that have the same levels, and so the same columns, with their totals; the widest first."""
        if not self._design.categories:
            yield np.arange(len(totals)), totals
            return
        has: dict[tuple[int, str], Any] = {}
        for key, digits in totals.digits.items():
            for level in () if key.part else key.levels:
                has[level] = has.get(level, False) | digits[:, 0].any(axis=1)
        table = np.column_stack(list(has.values()))
        packed = np.packbits(~table, axis=1)
        _, firsts, kinds, counts = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True, True)
        members = np.split(np.argsort(kinds, kind="stable"), np.cumsum(counts)[:-1])
        for first, fits in zip(firsts, members, strict=True):
            if len(fits) >= _FEWEST_FITS and table[first].any():
                seen = {level for level, is_seen in zip(has, table[first], strict=True) if is_seen}
                cells = {key: d for key, d in totals.digits.items() if seen.issuperset(key.levels)}
                yield fits, Totals(totals.parts, cells).take(fits)

    def _solve(self, totals: Totals, fits: Array, dropped: tuple[str, ...], solved: Solved) -> None:
        columns = Columns(self._design, totals.as_sums(lambda *_: 0)[0])
        names = [name for name in columns.names if name not in dropped]
        if not 0 < len(names) <= MOST_COLUMNS:
            return
        tiers = [self._in_python] if len(names) <= _MOST_EXACT_COLUMNS else []
        if is_compiled(len(fits), len(names)) and is_recordable(self._design, totals.parts[0]):
            tiers = [self._in_balls, *[self._in_whole_numbers] * len(tiers), *tiers]
        for tier in tiers:
            if len(fits) < _FEWEST_FITS:
                return
            answers = tier(totals, dropped)
            solved.enter(fits, answers)
            for verdict in np.unique(answers.verdicts[answers.verdicts > 0]).tolist() if self._drops_columns else ():
                some = np.flatnonzero(answers.verdicts == verdict)
                self._solve(totals.take(some), fits[some], (*dropped, names[verdict - 1]), solved)
            doubtful = np.flatnonzero(answers.verdicts == DOUBTFUL)
            totals, fits = totals.take(doubtful), fits[doubtful]

    def _question(self, parts: list[Sums], dropped: tuple[str, ...]) -> Question:
        return question_of(BatchEstimate(self._design, parts[0], dropped), self._ask, *parts[1:])

    def _player(self, totals: Totals, dropped: tuple[str, ...], in_balls: bool) -> Player:
        """Record the question. A total is one input in whole numbers, and in balls the sum of one for each digit."""
        shapes = tuple((key, digits.shape[1:] if in_balls else ()) for key, digits in totals.digits.items())
        known = in_balls, shapes, tuple(part.denominators for part in totals.parts), dropped
        if known not in self._players:
            tape = Tape(in_balls)
            inputs = map(tape.load, range(1 << 62))

            def total(key: Key, _: int) -> Any:
                return sum(next(inputs) for _ in range(totals.digits[key].shape[2] if in_balls else 1))

            self._players[known] = Player(tape, self._question(totals.as_sums(total), dropped))
        return self._players[known]

    def _in_balls(self, totals: Totals, dropped: tuple[str, ...]) -> Answers:
        natural, inputs = totals.for_balls()
        player = self._player(natural, dropped, True)
        answers = Answers.empty(player.results, len(totals))
        player.in_balls(inputs, answers)
        return answers

    def _in_whole_numbers(self, totals: Totals, dropped: tuple[str, ...]) -> Answers:
        player = self._player(totals, dropped, False)
        answers = Answers.empty(player.results, len(totals))
        player.in_whole_numbers(totals.for_whole_numbers(), answers)
        return answers

    def _in_python(self, totals: Totals, dropped: tuple[str, ...]) -> Answers:
        return plain.answer(self._question(totals.in_python(), dropped), len(totals))


def fits_at_once(design: Design, cells: int) -> int:
    """Return how many fits to solve together: enough to spread the cost of a call, and few enough for the cache."""
    totals = cells * max(map(len, design.layout.monomials.values()))
    return max(1 << 12, math.ceil((1 << 16) / totals))
