"""Grouped fits as columns, with a row for each group."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..stats.many import STATISTICS, solve_many, term_column
from ..stats.summary import TermRow
from .groups import Groups
from .record import Record


def group_columns(
    record: Record, groups: Groups, entry_of: Callable[[int], dict[str, Any]], exact: bool
) -> dict[str, Any]:
    """Ordinary groups are solved all at once; the others, one by one."""
    count = len(groups.cells)
    status, dropped = ["ok"] * count, np.zeros(count, np.int64)
    solved, columns = np.zeros(count, bool), {name: np.full(count, np.nan) for name in STATISTICS}
    if not exact and not record.inference.se:
        ordinary, found = solve_many(record.model, record.sums, record.inference)
        places = groups.places.clip(max=len(ordinary) - 1)
        solved = ordinary[places] & (places == groups.places)
        columns |= {name: np.where(solved, values[places], np.nan) for name, values in found.items()}
    for row, cell in enumerate(groups.cells) if record.sums.left_out else ():
        missing, _, weightless = record.sums.left_out.get(cell, (0, 0, 0))
        dropped[row] = missing + weightless
    for row in np.flatnonzero(~solved).tolist():
        entry = entry_of(row)
        status[row] = entry["status"]
        for name in STATISTICS:
            columns[name][row] = entry[name]
        for term in entry["terms"]:
            for field in (*TermRow._fields[1:], *["exact"] * exact):
                name = term_column(term["term"], field)
                if name not in columns:
                    columns[name] = np.full(count, None) if field == "exact" else np.full(count, np.nan)
                columns[name][row] = term[field]
    columns["n"] = columns["n"].astype(np.int64)
    rest = {"status": status, "n": columns.pop("n"), "dropped": dropped, **columns}
    return groups.levels | {name + "_" * (name in groups.levels): values for name, values in rest.items()}
