"""What a design's bases learn from the rows: knots before the rows are summed, and polynomials from the sums."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from ..design.bases.cuts import Cut
from ..design.bases.splines import Spline
from ..design.design import Design
from ..design.expression import Expression
from ..design.rows import Rows, usable_rows
from ..errors import DataError
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..read.table import Batch
from .quantiles import quantiles
from .revisit import Source
from .scan import each_batch


def with_knots(design: Design, source: Source) -> Design:
    """Return the design with the knots and breaks that its formula leaves open, which take a pass each."""
    bases = [basis for basis in design.formula.bases if isinstance(basis, Spline | Cut) and not basis.learned]
    if not all(basis.is_given for basis in bases):
        source.table.keep()
    return design.having_learned(
        {basis: basis.learned_from(partial(_quantiles, design, source, basis.arguments[0])) for basis in bases}
    )


def _quantiles(
    design: Design, source: Source, node: Expression, shares: Sequence[float], low: float, high: float
) -> list[float]:
    def of_batch(batch: Batch) -> tuple[Array, Array | None]:
        rows = usable_rows(Rows.of(design, batch))[0]
        values = rows.evaluate(node)
        rows = rows.where((low <= values) & (values <= high))
        return rows.evaluate(node), rows.weights() if design.weighting == "counts" else None

    def read() -> Iterator[tuple[Array, Array | None]]:
        return each_batch(source.table, design.request, of_batch, source.threads)

    found = quantiles(read, shares)
    if not found:
        raise DataError(f"{source.table.schema.source} has no usable rows from which to place the knots along {node}.")
    return found


def with_polynomials(design: Design, sums: Sums) -> Design:
    """Return the design with the orthogonal polynomials of the rows of all its groups together."""
    learned = {}
    for basis, powers in design.censuses.items():
        totals = [Fraction(sum(value * sums.total(monomial) for monomial, value in power.items())) for power in powers]
        learned[basis] = basis.learned_from(totals)
    return design.having_learned(learned)
