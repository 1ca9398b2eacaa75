"""The summaries of many groups that lose a term only because it is constant in them, or they have too few rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..covariance.base import Inference, Meat
from ..design.columns import INTERCEPT, Columns
from ..design.design import Design
from ..exact.sums.by_cell import Cell
from ..exact.sums.cells import Labels, WholeNames, cell_codes
from ..exact.sums.numbers import WHOLE_LIMIT
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from .stacked import Results, summarise_groups


class Narrowed(NamedTuple):
    groups: Array
    """The positions of the groups that were solved, among those that were asked for."""
    results: Results
    kinds: Array
    """Groups of one kind lose the same terms for the same reasons, so that the same words are said of them."""


def summarise_narrowed(
    design: Design, sums: Sums, places: Array, inference: Inference, meats: Mapping[Cell, Meat], threads: int | None
) -> Narrowed:
    nothing = Narrowed(places[:0], {}, places[:0])
    if design.categories or design.is_curve or not design.formula.intercept:
        return nothing
    # A product of atoms is constant if each is, and zero if one is. Of a sum, the extents do not tell.
    terms = [block.polynomial for block in design.layout.blocks[1:-1]]
    if not terms or any(len(term) != 1 for term in terms):
        return nothing
    some = sums.of_groups(places)
    is_solved, found = summarise_groups(design, sums, inference, meats, threads, places)
    if not is_solved.any():
        return nothing

    # A term that every group loses keeps its place among the columns.
    names, fields = Columns(design, some).names, [field for term, field in found if term == INTERCEPT]
    undefined = np.full(len(places), np.nan)
    found = {key: values for key, values in found.items() if key[0] is None} | {
        (name, field): found.get((name, field), undefined) for name in names for field in fields
    }

    extents, rows = some.extents.array(), some.totals[()].counts()
    lows, highs = -extents[:, 0::3].T, extents[:, 1::3].T
    is_constant = (lows == highs) & (np.abs(highs) < WHOLE_LIMIT)
    marks, kept = [], np.ones(len(rows), int)
    for name, (monomial,) in zip(names[1:], terms, strict=True):
        is_dropped = np.isnan(found[name, "estimate"])
        has_other_cause = is_dropped & (kept < rows)
        is_solved &= ~has_other_cause | is_constant[list(monomial)].all(axis=0)
        marks += [is_dropped, has_other_cause, *(has_other_cause * highs[k] for k in set(monomial))]
        kept += ~is_dropped
    groups = np.flatnonzero(is_solved)
    distinct = (np.unique(mark[groups], return_inverse=True) for mark in marks)
    kinds = cell_codes([Labels(codes, WholeNames(np.arange(len(values)))) for values, codes in distinct])[0]
    return Narrowed(groups, {key: values[groups] for key, values in found.items()}, kinds)
