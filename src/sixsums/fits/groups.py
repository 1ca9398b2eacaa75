"""The groups of a grouped fit, in the order in which they are shown."""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..data.spelling import level_name
from ..exact.by_cell import Cell
from ..exact.plan import Array
from ..model.levels import sort_levels
from ..model.prepare import MISSING, WEIGHTLESS
from .record import Record


class Groups(NamedTuple):
    cells: list[Cell]
    levels: dict[str, list[Any]]
    """For each column of --by, each group's level as a value."""
    places: Array
    """Each group's place among the sums; past their end if none of its rows could be used."""


def groups_of(record: Record) -> Groups:
    """One that --where removed wholly is no group."""
    model, sums = record.model, record.sums
    emptied = (cell for cell, counts in sums.left_out.items() if all(cell) and counts[MISSING] + counts[WEIGHTLESS])
    cells = [*sums.totals[()], *(cell for cell in emptied if cell not in sums.extents)]
    ranks, values = [], []
    for position, name in enumerate(model.spec.by):
        own = list(map(itemgetter(position), cells))
        levels = sort_levels(list(dict.fromkeys(own)) if len(model.spec.by) > 1 else own, model.schema[name].levels)
        rank = dict(zip(levels, range(len(levels)), strict=True))
        ranks.append(np.fromiter(map(rank.__getitem__, own), np.intp, len(own)))
        values.append(np.array(_as_values(levels), object))
    places = np.lexsort(ranks[::-1])
    columns = (column[order[places]].tolist() for column, order in zip(values, ranks, strict=True))
    return Groups([cells[k] for k in places.tolist()], dict(zip(model.spec.by, columns, strict=True)), places)


def _as_values(levels: list[str]) -> list[Any]:
    """Numbers if every level is the plain spelling of one, so that 007 stays text."""
    for kind, spelled in ((int, str), (float, level_name)):
        try:
            values = list(map(kind, levels))
            if list(map(spelled, values)) == levels and max(map(abs, values)) < 2**63:
                return values
        except (ValueError, OverflowError):
            continue
    return levels
