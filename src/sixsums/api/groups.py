"""The groups of a grouped fit: their order, and their results as a table."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from operator import is_, itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..design.levels import sort_levels
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..inference.stacked import summarise_groups
from ..inference.summary import named_counts
from ..read.table import Column, Kind
from ..read.values.spelling import level_name, standard_level
from ..report.group_table import STATISTICS, GroupTable
from .record import Record

_COUNTS = ("n", "dropped")


class Groups(NamedTuple):
    cells: list[Cell]
    levels: dict[str, list[Any]]
    """For each column of --by, each group's level as JSON has it: a number or text."""
    keys: dict[str, list[Any]]
    """The same levels, in the type that the column had."""
    places: Array
    """Each group's place among the sums; past their end if none of its rows could be used."""


def groups_of(record: Record) -> Groups:
    """Return the groups in order. One that --where removed wholly is no group."""
    design, sums = record.design, record.sums
    emptied = (cell for cell, counts in sums.left_out.items() if all(cell) and named_counts(counts)["dropped"])
    cells = [*sums.totals[()], *(cell for cell in emptied if cell not in sums.extents)]
    ranks, values, keys = [], [], []
    for position, name in enumerate(design.spec.by):
        own = list(map(itemgetter(position), cells))
        levels = sort_levels(list(dict.fromkeys(own)) if len(design.spec.by) > 1 else own, design.schema[name].levels)
        rank = dict(zip(levels, range(len(levels)), strict=True))
        ranks.append(np.fromiter(map(rank.__getitem__, own), np.intp, len(own)))
        values.append(_as_values(levels))
        keys.append(_as_keys(levels, values[-1], design.schema[name]))
    places = np.lexsort(ranks[::-1])

    def in_order(columns: list[list[Any]]) -> dict[str, list[Any]]:
        ordered = (
            np.array(column, object)[order[places]].tolist() for column, order in zip(columns, ranks, strict=True)
        )
        return dict(zip(design.spec.by, ordered, strict=True))

    as_values = in_order(values)
    as_keys = as_values if all(map(is_, keys, values)) else in_order(keys)
    return Groups([cells[k] for k in places.tolist()], as_values, as_keys, places)


def cell_of(key: Any) -> Cell:
    """Return the levels that a key, or a tuple of keys, stands for."""
    parts = (
        part.item() if isinstance(part, np.number | np.bool_) else part
        for part in (key if isinstance(key, tuple) else (key,))
    )
    return tuple(
        level_name(part) if isinstance(part, float) and math.isfinite(part) else standard_level(str(part))
        for part in parts
    )


def _as_keys(levels: list[str], values: list[Any], column: Column) -> list[Any]:
    if set(levels) <= {"FALSE", "TRUE"}:
        return [level == "TRUE" for level in levels]
    if column.kind is Kind.DATE:
        with suppress(ValueError):
            moments = list(map(datetime.fromisoformat, levels))
            is_day = column.stored != "timestamp" and all(len(level) == 10 for level in levels)
            keys: list[date] = [moment.date() if is_day else moment for moment in moments]
            return keys if [cell_of(key)[0] for key in keys] == levels else levels
    if column.stored == "float" and values is not levels:
        return list(map(float, values))
    return levels if column.stored == "text" else values


def _as_values(levels: list[str]) -> list[Any]:
    """Return numbers if every level is the plain spelling of one, so that 007 stays text."""
    for kind, spelled in ((int, str), (float, level_name)):
        try:
            values = list(map(kind, levels))
            if list(map(spelled, values)) == levels and max(map(abs, values)) < 2**63:
                return values
        except (ValueError, OverflowError):
            continue
    return levels


def tabulate(
    record: Record, groups: Groups, entry_of: Callable[[int], dict[str, Any]], has_questions: bool
) -> GroupTable:
    """Return the table of groups. The plain ones are solved all at once, and the others one by one."""
    count, solved = len(groups.cells), np.zeros(len(groups.cells), bool)
    statistics = {name: np.zeros(count, np.int64) if name in _COUNTS else np.full(count, np.nan) for name in STATISTICS}
    spec = record.design.spec
    further = {"strength": spec.penalty, "cv_rmse": spec.folds}
    statistics |= {name: np.full(count, np.nan) for name, option in further.items() if option is not None}
    table = GroupTable(groups.levels, ["ok"] * count, statistics, {})
    if not has_questions and not record.design.derived and spec.penalty is None and spec.folds is None:
        ordinary, found = summarise_groups(record.design, record.sums, record.inference)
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
        column[row] = (entry["penalty"] or {}).get(name) if name == "strength" else entry[name]
    rows = list(map(dict, entry["terms"]))
    for values, covariances in zip(rows, entry.get("vcov", ()), strict=False):
        values.update((f"cov_{other['term']}", value) for other, value in zip(entry["terms"], covariances, strict=True))
    rows += map(dict, entry.get("derived", ()))
    rows += [{"term": test["hypothesis"], "f": test["f"], "p": test["p"]} for test in entry.get("tests", ())]
    for values in rows:
        fields = table.terms.setdefault(values.pop("term"), {})
        for field, value in values.items():
            if field not in fields:
                fields[field] = np.full(len(table.status), None if field in ("exact", "note") else np.nan)
            fields[field][row] = value
