"""Newey and West's errors for many groups.

With Bartlett's weights, the meat is Σ vvᵀ / (L + 1), where each v sums the scores in a window of L + 1 neighbours, and
the windows run over both ends of the rows.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...design.design import Design
from ...design.rows import Rows
from ...estimators.estimate import Estimate
from ...estimators.rowwise.arithmetic import DoubleDouble
from ...estimators.rowwise.stacked_forms import StackedForms
from ...exact.sums.cells import Keys
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...moments.moments import Moments, Ratio
from ..base import Inference, Meat, small_sample_factor
from ..newey_west import lags_for, too_many_lags
from .meats import StackedMeats
from .vectors import VectorGatherer, VectorMeats, outer_products

MOST_LAGS = 100
"""A window takes an addition for each lag. With more, running totals within each group by itself are quicker."""
# A longer group repays a set-up of its own, after which its windows are summed in float64.
_MOST_ROWS = 10_000
_VALUES_AT_ONCE = 1 << 14


class _Scores(NamedTuple):
    """Some rows' scores, sorted by group, and within each in the order of the data."""

    members: Array
    parts: Array
    """The high and the low parts, by column and row."""

    @classmethod
    def joined(cls, *pieces: "_Scores") -> "_Scores":
        members = np.concatenate([piece.members for piece in pieces])
        return cls(members, np.concatenate([piece.parts for piece in pieces], axis=2)).sorted()

    def sorted(self) -> "_Scores":
        # NumPy sorts short integers by radix, in linear time.
        return self.take(
            np.argsort(self.members.astype(np.min_scalar_type(self.members.max(initial=0))), kind="stable")
        )

    def take(self, rows: Array) -> "_Scores":
        return _Scores(self.members[rows], self.parts.take(rows, axis=2))

    def reach(self, steps: Array) -> Array:
        """Return whether each row's group has a row so many steps away."""
        others = np.arange(len(steps)) + steps
        return np.asarray(
            (others >= 0) & (others < len(steps)) & (self.members.take(others, mode="clip") == self.members)
        )

    def window_sums(self, lags: Array) -> "_Scores":
        """Return the sum of each whole window, given the lags of every group."""
        own, step = lags[self.members], _VALUES_AT_ONCE // self.parts.shape[1]
        is_whole, sums = self.reach(own), [self.parts[:, :, :0]]
        padded = np.pad(self.parts, ((0, 0), (0, 0), (0, own.max(initial=0))))
        for start in range(0, len(own), step):
            reach = own[start : start + step]
            total, fewest = DoubleDouble(*padded[:, :, start : start + len(reach)]), reach.min()
            for lag in range(1, reach.max() + 1):
                later = padded[:, :, start + lag : start + lag + len(reach)]
                total = total + DoubleDouble(*(later if lag <= fewest else later * (lag <= reach)))
            sums.append(np.compress(is_whole[start : start + step], [total.high, total.low], axis=2))
        return _Scores(self.members[is_whole], np.concatenate(sums, axis=2))


@dataclass(frozen=True)
class _Windows:
    """Σ vvᵀ over the windows that lie within some consecutive rows, and each group's first and last L scores."""

    groups: Keys
    lags: Array
    sums: Sums
    head: _Scores
    tail: _Scores

    @classmethod
    def of(cls, groups: Keys, lags: Array, scores: _Scores) -> "_Windows":
        return cls(groups, lags, _squared(groups, lags, scores), _end(scores, -lags), _end(scores, lags))

    @property
    def cells(self) -> int:
        return self.sums.cells

    def __add__(self, later: "_Windows") -> "_Windows":
        groups, lags = self.groups, self.lags
        sums = self.sums + later.sums + _squared(groups, lags, _Scores.joined(self.tail, later.head))
        head, tail = _Scores.joined(self.head, later.head), _Scores.joined(self.tail, later.tail)
        return _Windows(groups, lags, sums, _end(head, -lags), _end(tail, lags))


def _end(scores: _Scores, steps: Array) -> _Scores:
    """Return the last so many rows of each group, or for a negative number the first."""
    return scores.take(np.flatnonzero(~scores.reach(steps[scores.members])))


def _squared(groups: Keys, lags: Array, *stretches: _Scores) -> Sums:
    """Return Σ vvᵀ over the whole windows of some stretches of rows."""
    found = zip(*(scores.window_sums(lags) for scores in stretches), strict=True)
    members, sums = (np.concatenate(pieces, axis=-1) for pieces in found)
    return outer_products(list(groups.take(members).levels), sums)


class _Meats(VectorMeats):
    def factor(self, e: Estimate, vectors: Any) -> Ratio:
        above, below = small_sample_factor(e, self.inference)
        # There are n + L windows.
        return above, below * (vectors - e.n + 1)

    def described(self, e: Estimate, place: int, moments: Moments | None) -> Meat:
        lags = int(lags_for(self.inference, e.n))
        return Meat(moments, lags=lags) if moments else too_many_lags(lags, e)


class Gatherer(VectorGatherer):
    additions = MOST_LAGS

    def __init__(self, design: Design, sums: Sums, inference: Inference, forms: StackedForms) -> None:
        super().__init__(design, sums, inference, forms)
        lags = lags_for(inference, np.nan_to_num(forms.n))
        self.is_undefined |= lags >= forms.n
        self.is_stacked &= ~self.is_undefined & (forms.n <= _MOST_ROWS)
        self._groups, self._lags = sums.totals[()].cells, np.where(self.is_stacked, lags, 0)

    def gathered(self, rows: Rows, members: Array, columns: dict[str, Array]) -> _Windows:
        return _Windows.of(self._groups, self._lags, _Scores(members, columns["scores"]).sorted())

    def meats(self, total: _Windows) -> StackedMeats:
        members = np.repeat(np.arange(len(self._lags)), self._lags)
        zeros = _Scores(members, np.zeros((2, len(self.forms.columns), len(members))))
        # A group has more rows than lags, so no window runs over both of its ends.
        ends = _Scores.joined(zeros, total.head), _Scores.joined(total.tail, zeros)
        totals = total.sums + _squared(self._groups, self._lags, *ends)
        return _Meats(self.design, self.sums, self.inference, totals, self.is_stacked, columns=self.forms.columns)
