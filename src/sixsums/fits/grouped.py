"""One model fitted to each group of rows."""

from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from ..caching import cached_property
from ..data.spelling import level_name
from ..exact.by_cell import Cell
from ..model.design import sort_levels
from ..model.prepare import EXCLUDED, MISSING, WEIGHTLESS
from ..stats.caveats import look_alikes
from ..wording import counted
from .base import Fitted
from .fit import Fit
from .record import Record

if TYPE_CHECKING:
    from ..explain.document import Block

NO_ROWS = "No row of this group could be used."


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


class GroupedFits(Fitted):
    """A fit for each group. `fits["north"]`, or `fits["north", 2024]`, is that group's `Fit`."""

    @cached_property
    def _keys(self) -> dict[Cell, tuple[Any, ...]]:
        """The groups in order, each with its levels as values. One that --where removed wholly is no group."""
        model, sums = self._record.model, self._record.sums
        emptied = (cell for cell, counts in sums.left_out.items() if all(cell) and counts[MISSING] + counts[WEIGHTLESS])
        cells = list(dict.fromkeys([*sums.extents, *emptied]))
        ranks, values = [], []
        for position, name in enumerate(model.spec.by):
            own = list(map(itemgetter(position), cells))
            levels = sort_levels(list(dict.fromkeys(own)), model.schema[name].levels)
            ranks.append(list(map(dict(zip(levels, range(len(levels)), strict=True)).__getitem__, own)))
            values.append(map(_as_values(levels).__getitem__, ranks[-1]))
        keys = list(zip(*values, strict=True))
        return {cells[k]: keys[k] for k in np.lexsort(ranks[::-1]).tolist()}

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Any]:
        return (key if len(key) > 1 else key[0] for key in self._keys.values())

    def __getitem__(self, key: Any) -> Fit:
        parts = key if isinstance(key, tuple) else (key,)
        cell = tuple(
            level_name(part) if isinstance(part, float) else str(part).upper() if isinstance(part, bool) else str(part)
            for part in parts
        )
        if cell not in self._record.sums.extents:
            raise KeyError(key)
        record = self._record
        meats: dict[Cell, Any] = {(): record.meats[cell]} if cell in record.meats else {}
        return Fit(
            Record(record.model.ungrouped, record.sums.of_group(cell), record.inference, record.readings, (), meats)
        )

    @property
    def warnings(self) -> list[str]:
        """About the data as a whole. Each group has its own as well."""
        ungrouped = sum(counts[MISSING] for cell, counts in self._record.sums.left_out.items() if not all(cell))
        by, found = self._record.model.spec.by, list(self._record.warnings)
        for position, name in enumerate(by):
            found += look_alikes(name, (key[position] for key in self._keys.values() if isinstance(key[position], str)))
        return found + [f"Dropped {counted(ungrouped, 'row')} with no value of {' or '.join(by)}."] * bool(ungrouped)

    def _entry(self, cell: Cell, exact: bool) -> dict[str, Any]:
        record = self._record
        group = {"group": dict(zip(record.model.spec.by, self._keys[cell], strict=True))}
        if cell in record.sums.extents:
            report = record.report(cell)
            entry = report.to_dict(exact)
            return {
                **group,
                "status": report.summary.warnings[0] if report.estimates.solution.dependent else "ok",
                **entry,
            }
        left_out = record.sums.left_out[cell]
        model_entry = record.report(next(iter(record.sums.extents))).to_dict(exact)
        shared = {key: model_entry[key] for key in ("formula", "centred", "level", "se", "floats", "weighting")}
        counts = {
            "dropped": left_out[MISSING] + left_out[WEIGHTLESS],
            "zero_weight": left_out[WEIGHTLESS],
            "excluded": left_out[EXCLUDED],
        }
        terms = [{**dict.fromkeys(term), "term": term["term"]} for term in model_entry["terms"]]
        return {
            **group,
            "status": NO_ROWS,
            **dict.fromkeys(model_entry),
            **shared,
            "n": 0,
            **counts,
            "warnings": [NO_ROWS],
            "terms": terms,
        }

    def to_dict(self, exact: bool = False) -> dict[str, Any]:
        """What `sixsums fit --by ... --format json` prints."""
        return {"groups": [self._entry(cell, exact) for cell in self._keys], "warnings": self.warnings}

    def _columns(self, exact: bool = False) -> dict[str, Any]:
        from .group_table import group_columns

        return group_columns(self._record, self._keys, lambda cell: self._entry(cell, exact), exact)

    def to_arrow(self) -> Any:
        """A row for each group: its levels, status and statistics, and each term's estimate, error and test."""
        import pyarrow as pa

        return pa.table({name: pa.array(values, from_pandas=True) for name, values in self._columns().items()})

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        import polars as pl

        return pl.from_arrow(self.to_arrow())

    def _blocks(self) -> "list[Block]":
        from ..render.summary import group_blocks

        return group_blocks(self._record.model, self._columns(), [*self.notes, *self.warnings], most=20)

    def summary(self, format: str = "text", *, exact: bool = False, warnings: bool = True) -> str:
        """As "text", "json", "csv", "markdown" or "latex"."""
        from ..render.formats import as_json, formatted_groups

        if format == "json":
            return as_json(self.to_dict(exact))
        return formatted_groups(self._record.model, self._columns(exact), format, self.notes + self.warnings * warnings)
