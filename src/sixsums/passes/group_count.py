"""How many groups a table has: a guess from its first rows, and a count that refuses too many without summing."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..design import limits
from ..design.design import Design
from ..design.rows import Rows, usable_rows
from ..errors import DataError
from ..exact.sums.cells import Keys, cell_codes, sort_into_cells
from ..exact.sums.running import RunningTotal
from ..read.table import Batch, Request, Table
from ..wording import listed, quoted

_SAMPLE_ROWS = 1 << 14


def check_group_count(design: Design, count: int) -> None:
    if count > limits.MOST_GROUPS:
        columns = listed([quoted(name) for name in design.spec.by])
        raise DataError(
            f"--by gives more than {limits.MOST_GROUPS:,} groups, which is the limit. Does each row have a value of "
            f"its own in {columns}? If so many groups are meant, fit a part of them at a time, with --where."
        )


def likely_groups(distinct: int, rows: int, share: float) -> float:
    """Guess the number of groups from the distinct ones among some rows, which are a share of them all."""
    # Among n rows drawn from G groups, about n² / 2G repeat an earlier one. In sorted rows, far more do.
    return min(rows**2 / (2 * (rows - distinct) + 1), distinct / share)


def likely_groups_in_memory(design: Design, table: Table) -> float:
    first = next(table.parts(Request((), design.spec.by, batch_rows=_SAMPLE_ROWS)))()
    distinct = len(np.unique(cell_codes(list(first.labels.values()))[0]))
    return likely_groups(distinct, first.rows, first.rows / (table.size or 1)) if first.rows else 0


def can_be_read_again(table: Table) -> bool:
    return bool(table.inputs) and all(path != "-" and Path(path).is_file() for path in table.inputs)


@dataclass(frozen=True)
class Found:
    """The groups of some rows."""

    keys: Keys

    @classmethod
    def in_batch(cls, design: Design, batch: Batch) -> "Found":
        rows = usable_rows(Rows.of(design, batch))[0]
        return cls(sort_into_cells(rows.groups, len(rows)).cells)

    @property
    def cells(self) -> int:
        return len(self.keys)

    def __add__(self, later: "Found") -> "Found":
        return Found(self.keys.united(later.keys).cells)


def check_groups(design: Design, parts: Iterable[Found]) -> None:
    """Raise DataError as soon as the parts are known to have too many groups."""
    running, at_most = RunningTotal[Found](), 0
    for part in parts:
        check_group_count(design, running.take_in(part).cells)
        # If no group is in two parts, as with IDs, this is the first moment at which there are too many.
        if at_most <= limits.MOST_GROUPS < at_most + part.cells:
            check_group_count(design, running.whole().cells)
        at_most += part.cells
    check_group_count(design, running.whole().cells)
