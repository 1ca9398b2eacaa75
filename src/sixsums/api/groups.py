"""The groups of a grouped fit: their order, and their results as a table."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..caching import cached_property
from ..design.rows import MISSING
from ..exact.sums.cells import Keys
from ..exact.sums.plan import Array
from ..inference.summary import named_counts
from ..report.group_table import STATISTICS, Coded, GroupTable
from .group_keys import Levels
from .record import Record

_COUNTS = ("n", "dropped")
_FEWEST_NARROWED = 16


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
    record: Record, groups: Groups, entry_of: Callable[[int], dict[str, Any]], has_questions: bool, threads: int | None
) -> GroupTable:
    """Return the table of groups. The plain ones are solved all at once, and the others one by one."""
    design, count = record.design, len(groups.places)
    options = {"strength": design.spec.penalty, "cv_rmse": design.spec.folds}
    further = [name for name, option in options.items() if option is not None]
    found, speakers = dict[tuple[str | None, str], Array](), np.arange(count)
    if not (has_questions or design.derived or further):
        found, speakers = _solve_together(record, groups, threads)
    if not design.failures:
        # The groups without a row differ only in their counts.
        speakers[~groups.is_fitted] = groups.is_fitted.argmin()

    statistics = {name: found.get((None, name)) for name in (*STATISTICS, *further)} | {"dropped": groups.dropped}
    columns = {name: _column(name, values, count) for name, values in statistics.items()}
    terms: dict[str, dict[str, Array]] = {}
    for (term, field), values in found.items():
        if term is not None:
            terms.setdefault(term, {})[field] = values
    codes, statuses = np.zeros(count, np.int32), {"ok": 0}
    for row in np.flatnonzero(speakers == np.arange(count)).tolist():
        entry = entry_of(row)
        codes[row] = statuses.setdefault(entry["status"], len(statuses))
        _enter(columns, terms, row, entry)
    rows = np.flatnonzero(speakers >= 0)
    for words in (codes, *(fields["note"] for fields in terms.values() if "note" in fields)):
        words[rows] = words[speakers[rows]]
    return GroupTable(groups.levels, Coded(codes, list(statuses)), columns, terms)


def _solve_together(
    record: Record, groups: Groups, threads: int | None
) -> tuple[dict[tuple[str | None, str], Array], Array]:
    """Return the columns that batches give, and for each group the one whose single fit speaks for it, or −1."""
    from ..inference.stacked import summarise_groups

    design, sums, inference = record.design, record.sums, record.inference
    is_plain, found = summarise_groups(design, sums, inference, record.meats, threads)
    rest = np.flatnonzero(~(is_plain.take(groups.places, mode="clip") & groups.is_fitted))
    speakers = np.full(len(groups.places), -1)
    speakers[rest] = rest
    # One column at a time, so that there is never a second copy of the table.
    for key in found:
        found[key] = found[key].take(groups.places, mode="clip")
        found[key][rest] = np.nan
    rest = rest[groups.is_fitted[rest]]
    if len(rest) >= _FEWEST_NARROWED:
        from ..inference.narrowed_groups import summarise_narrowed

        solved, results, kinds = summarise_narrowed(design, sums, groups.places[rest], inference, record.meats, threads)
        rows = rest[solved]
        for key, values in results.items():
            found.setdefault(key, np.full(len(speakers), np.nan))[rows] = values
        _, firsts, kinds = np.unique(kinds, return_index=True, return_inverse=True)
        speakers[rows] = rows[firsts][kinds]
    return found, speakers


def _column(name: str, values: Array | None, count: int) -> Array:
    values = np.full(count, np.nan) if values is None else values
    return np.nan_to_num(values).astype(np.int64) if name in _COUNTS else values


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
