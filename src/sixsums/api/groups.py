"""The groups of a grouped fit: their order, and their results as a table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..caching import cached_property
from ..design.rows import MISSING
from ..exact.sums.cells import Keys
from ..exact.sums.plan import Array
from ..inference.stacked import summarise_groups
from ..inference.summary import named_counts
from ..report.group_table import STATISTICS, Coded, GroupTable
from .group_keys import Levels
from .record import Record

_COUNTS = ("n", "dropped")


class Groups:
    """The groups in order. One that --where removed wholly is no group."""

    def __init__(self, record: Record) -> None:
        design, sums = record.design, record.sums
        cells, counts = sums.totals[()].cells, sums.left_out.array()
        dropped = np.zeros(len(cells), np.int64)
        self.ungrouped_rows = 0
        """The rows that were dropped since they are of no group."""
        if sums.left_out:
            has_group, theirs = (
                _has_every_level(sums.left_out.cells),
                np.asarray(named_counts(list(counts.T))["dropped"]),
            )
            self.ungrouped_rows = int(counts[~has_group, MISSING].sum())
            short = np.flatnonzero(has_group & (theirs > 0))
            cells, places = cells.united(sums.left_out.cells.take(short))
            dropped = np.zeros(len(cells), np.int64)
            dropped[slice(len(short)) if places is None else places] = theirs[short]
        self._levels = {
            name: Levels(labels, design.schema[name]) for name, labels in zip(design.spec.by, cells.levels, strict=True)
        }
        self.places = _order(list(self._levels.values()))
        """Each group's place among the sums; past their end if none of its rows could be used."""
        self.is_fitted, self.dropped = self.places < sums.cells, dropped[self.places]
        self.cells = cells.take(self.places)

    @cached_property
    def levels(self) -> dict[str, Coded]:
        """For each column of --by, each group's level as JSON has it: a number or text."""
        return {name: Coded(own.ranks[self.places], own.values) for name, own in self._levels.items()}

    @cached_property
    def keys(self) -> dict[str, Coded]:
        """The same levels, in the type that the column had."""
        return {name: Coded(self.levels[name].codes, own.keys) for name, own in self._levels.items()}

    @cached_property
    def warnings(self) -> list[str]:
        return [warning for name, own in self._levels.items() for warning in own.warnings(name)]


def _has_every_level(cells: Keys) -> Array:
    """Return which cells do not have the empty name, under which rows with no group are counted."""
    return np.asarray(np.all([labels.without_names([""]).codes >= 0 for labels in cells.levels], axis=0))


def _order(columns: list[Levels]) -> Array:
    if len(columns) > 1:
        return np.lexsort([column.ranks for column in columns[::-1]])
    order = np.empty_like(columns[0].ranks)
    order[columns[0].ranks] = np.arange(len(order))
    return order


def tabulate(
    record: Record, groups: Groups, entry_of: Callable[[int], dict[str, Any]], has_questions: bool
) -> GroupTable:
    """Return the table of groups. The plain ones are solved all at once, and the others one by one."""
    design, count = record.design, len(groups.places)
    options = {"strength": design.spec.penalty, "cv_rmse": design.spec.folds}
    further = [name for name, option in options.items() if option is not None]
    is_solved, found = np.zeros(count, bool), dict[tuple[str | None, str], Array]()
    if not (has_questions or design.derived or further):
        is_plain, found = summarise_groups(design, record.sums, record.inference, record.meats)
        is_solved = is_plain.take(groups.places, mode="clip") & groups.is_fitted
    rest = np.flatnonzero(~is_solved)

    def column(term: str | None, field: str) -> Array:
        is_count = term is None and field in _COUNTS
        # Taking each column out as it is put in order keeps one copy of the table in memory.
        values = (
            found.pop((term, field)).take(groups.places, mode="clip") if (term, field) in found else np.empty(count)
        )
        values[rest] = 0 if is_count else np.nan
        return values.astype(np.int64) if is_count else values

    names = [*STATISTICS, *further]
    statistics = {name: groups.dropped.copy() if name == "dropped" else column(None, name) for name in names}
    terms: dict[str, dict[str, Array]] = {}
    for term, field in list(found):
        if term is not None:
            terms.setdefault(term, {})[field] = column(term, field)

    # The groups without a row differ only in their counts, unless each has a reason of its own.
    alike = rest[:0] if design.failures else np.flatnonzero(~groups.is_fitted)
    codes, statuses = np.zeros(count, np.int32), {"ok": 0}
    for row in np.setdiff1d(rest, alike[1:], assume_unique=True).tolist():
        entry = entry_of(row)
        codes[row] = statuses.setdefault(entry["status"], len(statuses))
        _enter(statistics, terms, row, entry)
    codes[alike] = codes[alike[:1]]
    return GroupTable(groups.levels, Coded(codes, list(statuses)), statistics, terms)


def _enter(statistics: dict[str, Array], terms: dict[str, dict[str, Array]], row: int, entry: dict[str, Any]) -> None:
    for name, column in statistics.items():
        column[row] = (entry["penalty"] or {}).get(name) if name == "strength" else entry[name]
    rows = list(map(dict, entry["terms"]))
    for values, covariances in zip(rows, entry.get("vcov", ()), strict=False):
        values.update((f"cov_{other['term']}", value) for other, value in zip(entry["terms"], covariances, strict=True))
    rows += map(dict, entry.get("derived", ()))
    rows += [{"term": test["hypothesis"], "f": test["f"], "p": test["p"]} for test in entry.get("tests", ())]
    for values in rows:
        fields = terms.setdefault(values.pop("term"), {})
        for field, value in values.items():
            if field not in fields:
                fields[field] = np.full(len(statistics["n"]), None if field in ("exact", "note") else np.nan)
            fields[field][row] = value
