"""Residuals, leverages and what follows from them, for the rows of many groups at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...caching import cached_property
from ...design.design import Design
from ...design.polynomial import ONE
from ...design.rows import Rows
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...moments.batch_forms import centred_bread
from .arithmetic import DOUBLE_DOUBLES, FLOATS, Arithmetic, DoubleDouble
from .forms import TOLERANCE
from .influence import FEW_VALUES, Influence, shares_left
from .stacked_forms import Bounded, StackedForms, ask_for_forms, evaluated, gathered, served, stack

_FAINTEST = 2.0**-300
"""A weight below this might underflow on its way."""


def stacked_residuals(design: Design, sums: Sums, leverage: bool) -> "StackedResiduals | None":
    """Return what gives the rows of many groups their `Influence`, or None if the groups must go one by one."""
    forms = stack(design, sums, lambda e: ask_for_forms(e, centred_bread(e) if leverage else ()))
    return StackedResiduals(forms, leverage) if forms else None


class StackedResiduals:
    """Works in the data's own units, whose range `StackedForms` limits."""

    def __init__(self, forms: StackedForms, leverage: bool) -> None:
        self.forms, self._leverage = forms, leverage
        self.is_small = forms.row_counts * forms.rank <= FEW_VALUES
        """For each group, whether it does without floats, as it would alone."""

    def __call__(self, rows: Rows, members: Array, arithmetic: Arithmetic) -> "StackedInfluence":
        forms, design = self.forms, rows.design
        given = np.ones(1) if design.weight is None else rows.evaluate(design.weight)
        weights, counts = (np.ones(1), given) if design.weighting == "counts" else (given, np.ones(1))
        deviations = forms.deviations(rows, members, arithmetic)
        fit, rss = forms.linear(deviations, members, arithmetic), forms.rss[0].take(members)
        response, error = evaluated(design.layout.blocks[-1].polynomial, rows, arithmetic)
        difference, is_perfect = response - fit.value, rss == 0
        residual = arithmetic.to_floats(difference)
        exact = Bounded(difference, np.abs(residual), np.where(is_perfect, 0, error + fit.error))
        # The rounding that stands for a residual of zero would make the kernel's sums of it far longer.
        residual = np.where((exact.size <= exact.error) | is_perfect, 0, residual)
        # A residual may be off by a share of the typical one, and by less in a row of more than the mean weight.
        allowance = TOLERANCE * np.sqrt(rss / np.maximum(forms.weight.take(members), weights * forms.n.take(members)))
        is_sure, has_remaining = (exact.error <= allowance) & (weights > _FAINTEST), np.ones(len(rows), bool)
        leverage = complement = remaining = np.full(1, np.nan)
        if self._leverage:
            quadratic = forms.quadratic(deviations, members, arithmetic)
            is_sure &= quadratic.is_within(TOLERANCE / 8)
            leverage = weights * quadratic.size
            complement, remaining, doubtful = shares_left(weights, residual, leverage, rss)
            if arithmetic is FLOATS:
                is_sure &= ~doubtful
            elif len(some := np.flatnonzero(doubtful)):
                parts = (Bounded(*(side[some] for side in values)) for values in (exact, quadratic))
                *closer, is_close, has_remaining[some] = self._closely(rows.take(some), members[some], *parts)
                leverage[some], complement[some], remaining[some] = closer
                is_sure[some] &= is_close & (exact.error[some] <= allowance[some] * np.where(closer[1], closer[1], 1))
        return StackedInfluence(
            forms,
            rows,
            weights,
            counts,
            residual,
            leverage,
            complement,
            remaining,
            [],
            members,
            fit,
            is_sure,
            has_remaining,
        )

    def columns(self, names: Sequence[str], rows: Rows) -> tuple[Rows, dict[str, Array], Rows]:
        """Return the rows that it can serve, some attributes of their `Influence`, and the rest of the rows."""

        def attempt(some: Rows, members: Array, arithmetic: Arithmetic) -> dict[str, Array]:
            found = self(some, members, arithmetic)
            is_sure = found.is_sure & found.has_remaining
            if "fitted" in names:
                is_sure &= found.fitted_and_sure[1]
            return {"is_sure": is_sure} | {name: getattr(found, name) for name in names}

        return served(rows, self.forms.members(rows), attempt, self.is_small)

    def _closely(self, rows: Rows, members: Array, residual: Bounded, quadratic: Bounded) -> tuple[Array, ...]:
        """Return the leverage, its complement and the remaining share without cancellation; and which are sure."""
        forms, design = self.forms, rows.design
        weight, slip = evaluated(ONE if design.weighting == "counts" else design.layout.weight, rows, DOUBLE_DOUBLES)
        leverage, rss = weight * quadratic.value, gathered(forms.rss, members, DOUBLE_DOUBLES)
        complement = DoubleDouble(np.float64(1), np.float64(0)) - leverage
        error = weight.high * quadratic.error + slip * quadratic.size + 2 * DOUBLE_DOUBLES.epsilon
        whole = complement * rss
        rest = whole - weight * residual.value * residual.value
        rest_error = (
            error * rss.high
            + forms.rss[2].take(members)
            + (2 * weight.high * residual.error + slip * residual.size) * residual.size
        )
        df = forms.n.take(members) - forms.rank.take(members)
        # Only a studentized residual needs the remaining share, and none is defined below two degrees of freedom.
        is_all = forms.is_zero(members, np.abs(rest.high) + rest_error)
        has_remaining = (rest_error <= TOLERANCE * rest.high) | is_all | (df < 2) | (rss.high == 0)
        is_full = (np.abs(complement.high) <= error) & self._has_room_of_its_own(rows, df)
        is_full |= forms.is_zero(members, np.abs(complement.high) + error)
        return (
            np.where(is_full, 1, leverage.high),
            np.where(is_full, 0, complement.high),
            np.where(is_all, 0, rest.high / whole.high),
            (error <= TOLERANCE * complement.high) | is_full,
            has_remaining | is_full,
        )

    def _has_room_of_its_own(self, rows: Rows, df: Array) -> Array:
        """Return which rows are in a group or a cell that has a coefficient for each row, and so a leverage of 1."""
        has_room, blocks = np.asarray(df == 0), rows.design.layout.blocks
        for factors, sizes in self.forms.cell_sizes(rows):
            has_room |= sizes <= sum(block.factors == factors for block in blocks)
        return has_room


@dataclass(frozen=True)
class StackedInfluence(Influence):
    source: Any
    members: Array
    fit: Bounded
    is_sure: Array
    """Whether the row's residual and leverage are within their tolerance."""
    has_remaining: Array
    """Whether its remaining share is."""

    @cached_property
    def of_fit(self) -> tuple[Any, Any, Any]:
        rank = self.source.rank.take(self.members)
        return self.source.rss[0].take(self.members), self.source.n.take(self.members) - rank, rank

    @property
    def residual(self) -> Array:
        return self.scaled_residual

    @cached_property
    def fitted_and_sure(self) -> tuple[Array, Array]:
        forms: StackedForms = self.source
        return forms.fitted(self.rows, self.members, self.fit)

    @cached_property
    def fitted(self) -> Array:
        return self.fitted_and_sure[0]
