"""A fit against a smaller model: whether that is nested in it, and the test."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from ..covariance.base import Inference
from ..design.columns import DesignColumn
from ..design.design import Design
from ..design.formula import updated
from ..errors import ModelError, UsageError
from ..estimators.estimate import Estimate
from ..inference.anova import nested_test
from ..moments.moments import Moments
from ..moments.products import Products
from ..passes.revisit import Source
from ..report.answers import Comparison
from .applicability import require_no_bar
from .fitting import fit_record
from .keywords import with_lags_of
from .record import Record


def compared(record: Record, source: Source | None, smaller: Record | str) -> tuple[Comparison, str]:
    """Return the test, and why it is undefined if it is."""
    if record.design.has_errors_in_x or (isinstance(smaller, Record) and smaller.design.has_errors_in_x):
        raise UsageError(
            'A line with errors in x has no nested models to compare. Use a test, as in --test "slope = 1".'
        )
    require_no_bar(record.design, "--against")
    if isinstance(smaller, Record):
        require_no_bar(smaller.design, "--against")
    if record.design.is_curve or (isinstance(smaller, Record) and smaller.design.is_curve):
        from .curve_comparison import compared_curves

        return compared_curves(record, source, smaller)
    if isinstance(smaller, str):
        smaller = _refitted(record, source, updated(smaller, record.design.formula))
    larger, other = record.estimate(), smaller.estimate()
    if not _have_the_same_rows(larger, other):
        raise ModelError(
            f"The fits differ in their data, response, offset or weights ({larger.n:,} and {other.n:,} rows), so "
            'they cannot be compared. Pass the smaller model as a formula such as ". ~ . - x", which keeps those.'
        )
    could_be_nested = other.rank <= larger.rank and Fraction(*other.rss) >= Fraction(*larger.rss)
    both = larger
    if could_be_nested and not _has_terms_within(other.design, larger.design):
        # The smaller model may still add nothing, as x adds nothing to C(x).
        terms = replace(other.design.formula, intercept=True).spelled().partition(" ~ ")[2]
        both = _refitted(
            record, source, f"{larger.design.spec.formula} + {terms}{' + 1' if other.centred else ''}"
        ).estimate()
    if not could_be_nested or both.rank != larger.rank:
        raise ModelError(
            f"{other.design.spec.formula} is not nested in {larger.design.spec.formula}, so there is no test."
        )
    test, reason = nested_test(
        record.covariance(), other, _side_by_side(both, other, larger) if record.inference.se else None
    )
    return test, reason and f"The test against {test.formula} is undefined. {reason}"


def _have_the_same_rows(larger: Estimate, smaller: Estimate) -> bool:
    """Return whether all the sums that both have agree."""

    def sums(e: Estimate, names: list[str]) -> list[Any]:
        columns = [*map(e.names.index, names), -1]
        return [e.n, e.moments.total_weight, *(e.moments.product(k, j) for k in columns for j in (k, -1))]

    shared = list(set(larger.names) & set(smaller.names))
    return sums(larger, shared) == sums(smaller, shared)


def _has_terms_within(smaller: Design, larger: Design) -> bool:
    if any(smaller.conversions.get(name) != larger.conversions.get(name) for name in smaller.request.numbers):
        return False
    terms = set(map(frozenset, larger.formula.terms))
    return larger.formula.intercept >= smaller.formula.intercept and terms >= set(map(frozenset, smaller.formula.terms))


def _side_by_side(both: Estimate, *estimates: Estimate) -> Moments:
    """Return the moments of the kept columns of some estimates, from the sums of one that has all their terms."""
    blocks = {frozenset(term): block for block, term in enumerate([(), *both.design.formula.terms])}
    columns = []
    for e in estimates:
        for column in map(e.columns.items.__getitem__, e.kept):
            factors = [
                both.design.categories.index(e.design.categories[f])
                for f in e.design.layout.blocks[column.block].factors
            ]
            (cell, _), *others = (
                (tuple(level for _, level in sorted(zip(factors, own, strict=True))), sign)
                for own, sign in column.signed_cells
            )
            term = frozenset(e.design.formula.terms[column.block - 1] if column.block else ())
            columns.append(DesignColumn(blocks[term], cell, tuple(others)))
    distinct = list(dict.fromkeys(columns))
    return Products(both.design.layout, both.sums, distinct, [""] * len(distinct)).select(
        [*map(distinct.index, columns)]
    )


def _refitted(record: Record, source: Source | None, formula: str) -> Record:
    """Return the classical fit of another model to the same rows."""
    if source is None:
        raise UsageError("This comparison needs the rows, which a loaded or merged fit does not have.")
    spec = record.design.spec._replace(formula=formula, cluster=(), learned=(), required=record.design.needed)
    source = with_lags_of(source, spec)
    design = Design(spec, source.table.schema)
    require_no_bar(design, "--against")
    return fit_record(design, source, Inference())
