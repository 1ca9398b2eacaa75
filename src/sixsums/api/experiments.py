"""The questions put to an experiment: its analysis of variance, and its marginal means."""

from dataclasses import dataclass
from fractions import Fraction
from operator import add, or_
from typing import Any

import numpy as np

from ..design.checks import require_no_effects
from ..design.rows import Rows
from ..errors import UsageError
from ..exact.sums.plan import Array
from ..inference.anova import sequential_anova
from ..inference.held_values import Held, held_by_sums
from ..inference.means import MarginalMeans
from ..inference.partial_anova import partial_anova
from ..inference.wanted_means import held_columns, read_wanted
from ..passes.revisit import Source, total_of
from ..wording import listed
from .applicability import require_terms
from .record import Record


def anova(record: Record, kind: Any) -> tuple[list[dict[str, Any]], list[str]]:
    """Return the table, and what is to be known of its tests."""
    require_terms(record.design, "An analysis of variance")
    if kind not in (1, 2, 3):
        raise UsageError(f"The type of an analysis of variance is 1, 2 or 3, not {kind!r}.")
    if kind == 3:
        require_no_effects(record.design, "An analysis of variance of type 3")
    return sequential_anova(record.covariance()) if kind == 1 else partial_anova(record.covariance(), kind)


def marginal_means(record: Record, source: Source | None, text: str) -> MarginalMeans:
    require_no_effects(record.design, "A marginal mean")
    design = record.estimate().design
    wanted = read_wanted(str(text), design)
    free = [name for name in held_columns(design) if name not in wanted.held]
    held = {name: values for name in free if (values := held_by_sums(record.estimate(), name))}
    if rest := [name for name in free if name not in held]:
        held |= _held_by_rows(record, source, rest)
    return MarginalMeans(record.covariance(), wanted, {name: held[name] for name in free})


def _held_by_rows(record: Record, source: Source | None, names: list[str]) -> Held:
    """Return each column's two values if it has no more, or else its plain mean."""
    if source is None:
        raise UsageError(
            f"The means are taken at the mean of {listed(names)}, which the sums of this fit do not hold. Pass the "
            f'rows with --data, or choose a value, as in "g, {names[0]}=3".'
        )
    design, n = record.design, record.estimate().n

    def surveyed(rows: Rows) -> _Survey:
        counts = rows.evaluate(design.weight) if design.weight and design.weighting == "counts" else 1
        columns = [rows.numbers[name].floats() for name in names]
        return _Survey([float(np.nansum(own * counts / n)) for own in columns], list(map(_up_to_three_values, columns)))

    found = total_of(design, record.sums, source, surveyed)
    return {
        name: tuple(map(Fraction, sorted(values) if len(values) == 2 else [mean]))
        for name, mean, values in zip(names, found.shares, found.values, strict=True)
    }


@dataclass(frozen=True)
class _Survey:
    """What some rows add to each column's mean, and a few of its values."""

    shares: list[float]
    values: list[set[float]]
    cells = 1

    def __add__(self, later: "_Survey") -> "_Survey":
        return _Survey(list(map(add, self.shares, later.shares)), list(map(or_, self.values, later.values)))


def _up_to_three_values(column: Array) -> set[float]:
    values, rest = set[float](), column[~np.isnan(column)]
    while len(rest) and len(values) < 3:
        values.add(float(rest[0]))
        rest = rest[rest != rest[0]]
    return values
