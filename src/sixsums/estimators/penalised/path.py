"""The fits along a range of strengths, their errors on held-out folds, and the strength that those choose."""

from decimal import ROUND_CEILING, Context
from fractions import Fraction

import numpy as np

from ...errors import ModelError
from ...exact.algebra.blas import single_threaded
from ...exact.algebra.rounding import root
from ...exact.sums.numbers import typed_number
from ...exact.sums.plan import Array
from ...moments.standardised import Splits
from .descent import Problems, in_floats, minimum, solved, tolerance
from .polishing import FEWEST_BITS, bits_for, polished, problems_of

STRENGTHS = 100
_STRONGEST_RIDGE, _WEAKEST_RIDGE = 1e3, 1e-5
_STRETCH, _FURTHEST = 20, 1e-5
"""How many strengths are added at a time, and how far below the usual ones float64 can still rank them."""
_FOUR_DIGITS = Context(prec=4, rounding=ROUND_CEILING)
_ACCURACY = 1e-10
_BEYOND_RANGE = "The penalised fit lies beyond the range of float64. Rescale the data, or the weights."


class Path:
    """Floats choose the strength and find the signs. What is reported at that strength is then polished."""

    def __init__(self, splits: Splits, share: float, strength: float | None, rows: int) -> None:
        self._splits, self._share = splits, share
        with np.errstate(all="ignore"), single_threaded():
            self._data = splits.standardised()
            if not (np.isfinite(self._data.units).all() and self._data.units.min() > 1e-300):
                raise ModelError(_BEYOND_RANGE)
            self._arithmetic = in_floats(self._data.target.shape[1])
            self.strengths: list[float] = []
            self._slopes = np.empty((len(splits), 0, self._data.target.shape[1]))
            """By set of rows, strength and predictor."""
            usual, further = self._grid(rows)
            self._follow(sorted({*usual, *filter(None, [strength])}, reverse=True))
            self.errors: Array | None = None
            """The root mean square of the held-out errors, at each strength."""
            self.std_errors: Array | None = None
            self.cautious: float | None = None
            """The greatest strength whose mean square error is within a standard error of the least."""
            self.chosen = self.strengths.index(strength) if strength else 0
            if len(splits) > 1:
                self._cross_validate(None if strength else further)

    @property
    def strength(self) -> float:
        return self.strengths[self.chosen]

    @property
    def standardised(self) -> Array:
        """At each strength, the coefficients of all the rows on columns of deviation 1."""
        return np.asarray(self._slopes[0] * self._data.deviations[0] * self._data.units[0, -1])

    @property
    def slopes(self) -> Array:
        """At each strength, the coefficients of all the rows in the data's units."""
        with np.errstate(over="ignore"):
            return np.asarray(self._slopes[0] * self._data.units[0, -1] / self._data.units[0, :-1])

    def _grid(self, rows: int) -> tuple[list[float], list[float]]:
        """Return falling strengths in even ratios: the usual ones, and weaker ones for nearly dependent columns.

        The lasso's usual ones are glmnet's. All have four digits, so that a printed one gives the same fit again.
        """
        data, highs, lows = self._data, [], []
        if self._share:
            pull = float(np.abs(data.target[0] / data.deviations[0]).max(initial=0)) or 1.0
            highs.append(min(pull * float(data.units[0, -1]) / self._share * (1 + 1e-12), 1e308))
            lows.append(highs[0] * (1e-4 if rows > data.target.shape[1] else 1e-2))
        if self._share < 1:
            highs.append(_STRONGEST_RIDGE / (1 - self._share))
            lows.append(_WEAKEST_RIDGE / (1 - self._share))
        exact = np.geomspace(min(highs), min(lows), STRENGTHS)
        weaker = exact[-1] * (exact[1:] / exact[0])
        grid = [*exact, *weaker[weaker >= exact[-1] * _FURTHEST]]
        strengths = [float(_FOUR_DIGITS.create_decimal(f"{value:.14g}")) for value in grid]
        return strengths[:STRENGTHS], strengths[STRENGTHS:]

    def _problems(self, strength: float) -> Problems:
        return problems_of(self._data, strength * self._share, strength * (1 - self._share))

    def _follow(self, weaker: list[float]) -> None:
        """Carry the path on to some weaker strengths."""
        done, strengths = len(self.strengths), self.strengths + weaker
        found = np.pad(self._slopes, ((0, 0), (0, len(weaker)), (0, 0)))
        for k in range(done, len(strengths)):
            start = last = found[:, max(k - 1, 0)]
            if k > 1:
                # While its signs stay, the lasso is linear in the strength, and this guess needs no solve.
                reach = min((strengths[k - 1] - strengths[k]) / (strengths[k - 2] - strengths[k - 1]), 2)
                start = last + (last - found[:, k - 2]) * reach
                start[start * last <= 0] = 0
            found[:, k] = minimum(self._problems(strengths[k]), start, self._arithmetic)
        self.strengths, self._slopes = strengths, found

    def _mean_squares(self, held_out: Array) -> tuple[Array, Array]:
        """Return each fold's mean square error at each strength, over that of the response; and half its gradient."""
        residuals = np.pad(self._slopes[1:], ((0, 0), (0, 0), (0, 1)), constant_values=-1)
        products, units = residuals @ held_out, self._data.units[:, -1:]
        return (products * residuals).sum(axis=2).clip(min=0) * (units[1:] / units[0]) ** 2, products[:, :, :-1]

    def _cross_validate(self, further: list[float] | None) -> None:
        """Find the errors. Given `further` strengths, go on to those while they may gain, and choose the best."""
        held_out, shares, units = self._splits.held_out(self._data), self._splits.fold_shares, self._data.units[:, -1]
        chooses, (squares, gradients) = further is not None, self._mean_squares(held_out)
        while further and self._may_gain(shares @ squares):
            self._follow(further[:_STRETCH])
            further, (squares, gradients) = further[_STRETCH:], self._mean_squares(held_out)
        means = shares @ squares
        spreads = np.sqrt(shares @ (squares - means) ** 2 / (len(shares) - 1))
        if not np.isfinite(spreads).all():
            raise ModelError(_BEYOND_RANGE)
        # Of strengths that do equally well but for rounding, the greatest is taken.
        best = int(np.argmax(means <= means.min() * (1 + 1e-12)))
        self.chosen = best if chooses else self.chosen
        self.cautious = self.strengths[int(np.argmax(means <= means[best] + spreads[best]))]
        self.errors = np.sqrt(means) * units[0]
        self.std_errors = np.where(means > 0, spreads / (2 * np.sqrt(means)), 0) * units[0]
        # In a fit that is all but perfect, the mean square is itself only rounding.
        least = means[self.chosen] - 2.0**-46 * (1 + np.abs(self._slopes[1:, self.chosen]).sum(axis=1).max()) ** 2
        allowed = _ACCURACY * least * (units[0] / units[1:]) ** 2
        self.errors[self.chosen] = self._exact_error(gradients[:, self.chosen], allowed)

    def _may_gain(self, means: Array) -> bool:
        """Say whether weaker strengths may do better, in a fit that is not yet all but perfect.

        They may if the error is still falling, or has not risen and some columns differ too little to have been used.
        """
        recent, earlier = means[-_STRETCH:].min(), means[:-_STRETCH].min(initial=np.inf)
        if recent < 1e-10 or means[-1] > 1.01 * means.min():
            return False
        variances = np.linalg.eigvalsh(self._data.gram[0])
        return bool(recent < 0.99 * earlier or ((variances > 1e-12) & (variances < 1e-3)).any())

    def _exact_error(self, gradients: Array, allowed: Array) -> float:
        """Return the error at the chosen strength, after polishing each fold whose mean square is in more doubt."""
        problems, slopes = self._problems(self.strength), self._slopes[1:, self.chosen]
        problems, scales = problems.take(np.arange(1, len(self._splits))), self._data.scales[1:]
        pulls, bits = problems.pulls(slopes), bits_for(problems)
        is_free = np.abs(pulls) >= problems.lasso - 1000 * tolerance(slopes, self._arithmetic)
        rounding = 2.0**-51 * (1 + np.abs(slopes).sum(axis=1, keepdims=True))
        missed = np.abs(problems.excess(pulls, np.sign(slopes))) + rounding
        # Missing the conditions by δ moves the slopes by A⁻¹δ, and the mean square by that times its gradient.
        doubts = 2 * (np.abs(solved(problems, is_free, gradients, self._arithmetic)) * missed).sum(axis=1)
        wholes = np.frompyfunc(int, 1, 1)(slopes * scales[:, -1:] / scales[:, :-1] * 2.0**FEWEST_BITS)
        wholes <<= bits - FEWEST_BITS
        for fold in np.flatnonzero(~(doubts <= allowed)).tolist():
            wholes[fold] = self._polished(fold + 1, bits)
        return root(*self._splits.held_out_mean_square(wholes, bits))

    def _polished(self, which: int, bits: int) -> Array:
        share, strength = typed_number(repr(self._share)), typed_number(repr(self.strength))
        return polished(self._splits, which, share, strength, self._slopes[which, self.chosen], bits)

    def coefficients(self) -> list[Fraction]:
        """Return the coefficients of all the rows at the chosen strength, far beyond float64, with any intercept."""
        with np.errstate(all="ignore"):
            bits = bits_for(self._problems(self.strength))
            return self._splits.coefficients(self._polished(0, bits), bits)

    def tied(self, predictors: list[int]) -> list[int]:
        """Return those of some predictors that depend on each other, as far as float64 can tell."""
        columns = np.array(predictors, np.intp)
        with single_threaded():
            values, vectors = np.linalg.eigh(self._data.gram[0][np.ix_(columns, columns)])
        shares = (vectors[:, values < len(columns) * 2.0**-50] ** 2).sum(axis=1)
        return list(columns[shares > 1e-8].tolist())
