"""The groups of a grouped fit: their order, and their results as a table."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..exact.by_cell import Cell
from ..exact.plan import Array
from ..model.levels import sort_levels
from ..read.values.spelling import level_name
from ..stats.group_table import STATISTICS, GroupTable
from ..stats.many import solve_many
from ..stats.report import named_counts
from .record import Record

_COUNTS = ("n", "dropped")


class Groups(NamedTuple):
    cells: list[Cell]
    levels: dict[str, list[Any]]
    """For each column of --by, each group's level as a value."""
    places: Array
    """Each group's place among the sums; past their end if none of its rows could be used."""


def groups_of(record: Record) -> Groups:
    """One that --where removed wholly is no group."""
    model, sums = record.model, record.sums
    emptied = (cell for cell, counts in sums.left_out.items() if all(cell) and named_counts(counts)["dropped"])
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


def tabulate(record: Record, groups: Groups, entry_of: Callable[[int], dict[str, Any]], exact: bool) -> GroupTable:
    """Ordinary groups are solved all at once; the others, one by one."""
    count, solved = len(groups.cells), np.zeros(len(groups.cells), bool)
    statistics = {name: np.zeros(count, np.int64) if name in _COUNTS else np.full(count, np.nan) for name in STATISTICS}
    table = GroupTable(groups.levels, ["ok"] * count, statistics, {})
    if not exact and not record.inference.se:
        ordinary, found = solve_many(record.model, record.sums, record.inference)
        places = groups.places.clip(max=len(ordinary) - 1)
        solved = ordinary[places] & (places == groups.places)
        for (term, field), values in found.items():
            if term is None:
                statistics[field][solved] = values[places[solved]]
            else:
                table.terms.setdefault(term, {})[field] = np.where(solved, values[places], np.nan)
    for row, cell in enumerate(groups.cells) if record.sums.left_out else ():
        if cell in record.sums.left_out:
            statistics["dropped"][row] = named_counts(record.sums.left_out[cell])["dropped"]
    for row in np.flatnonzero(~solved).tolist():
        _enter(table, row, entry_of(row))
    return table


def _enter(table: GroupTable, row: int, entry: dict[str, Any]) -> None:
    table.status[row] = entry["status"]
    for name, column in table.statistics.items():
        column[row] = entry[name]
    for values in map(dict, entry["terms"]):
        fields = table.terms.setdefault(values.pop("term"), {})
        for field, value in values.items():
            if field not in fields:
                fields[field] = np.full(len(table.status), None if field == "exact" else np.nan)
            fields[field][row] = value
