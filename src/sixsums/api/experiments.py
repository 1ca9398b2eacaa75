"""The questions put to an experiment: its analysis of variance, and its marginal means."""

from fractions import Fraction
from typing import Any

import numpy as np

from ..design.expression import Name
from ..design.rows import Rows
from ..errors import UsageError
from ..inference.anova import sequential_anova
from ..inference.means import MarginalMeans
from ..inference.partial_anova import partial_anova
from ..inference.wanted_means import read_wanted
from ..passes.revisit import Source, revisit
from ..wording import listed
from .applicability import require_no_effects, require_terms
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
    free = [name for name in design.predictor_request.numbers if name not in wanted.held]
    return MarginalMeans(record.covariance(), wanted, _column_means(record, source, free))


def _column_means(record: Record, source: Source | None, names: list[str]) -> dict[str, Fraction]:
    """Return the plain means of some columns: from the sums where those hold them, and otherwise from the rows."""
    design, e = record.design, record.estimate()
    monomials = {name: (design.atom_position.get(Name(name), -1),) for name in names}
    if design.weight is None and all(monomial in design.layout.monomials[()] for monomial in monomials.values()):
        return {name: record.sums.total(monomial) / e.n for name, monomial in monomials.items()}
    if not names:
        return {}
    if source is None:
        raise UsageError(
            f"The means are taken at the mean of {listed(names)}, which the sums of this fit do not hold. Pass the "
            f'rows with --data, or choose a value, as in "g, {names[0]}=3".'
        )

    def totals(rows: Rows) -> Any:
        counts = rows.evaluate(design.weight) if design.weight and design.weighting == "counts" else 1
        return np.array([np.nansum(rows.numbers[name].floats() * counts / e.n) for name in names])

    means = np.sum(list(revisit(design, record.sums, source, totals)), axis=0)
    return dict(zip(names, map(Fraction, means.tolist()), strict=True))
