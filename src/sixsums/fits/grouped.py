"""One model fitted to each group of rows."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..caching import cached_property
from ..exact.by_cell import Cell
from ..model.prepare import MISSING
from ..read.values.spelling import level_name
from ..stats.caveats import look_alikes
from ..stats.group_table import GroupTable
from ..stats.report import named_counts
from ..wording import counted
from .base import Fitted
from .fit import Fit
from .groups import Groups, groups_of, tabulate
from .record import Record

if TYPE_CHECKING:
    from ..explain.document import Block

NO_ROWS = "No row of this group could be used."


def _cell_of(key: Any) -> Cell:
    parts = key if isinstance(key, tuple) else (key,)
    return tuple(
        level_name(part) if isinstance(part, float) else str(part).upper() if isinstance(part, bool) else str(part)
        for part in parts
    )


class GroupedFits(Fitted):
    """A fit for each group. `fits["north"]`, or `fits["north", 2024]`, is that group's `Fit`.

    Iteration, `len` and `in` cover the groups that have a fit. The tables also show those with no usable row.
    """

    @cached_property
    def _groups(self) -> Groups:
        return groups_of(self._record)

    def __len__(self) -> int:
        return len(self._record.sums.extents)

    def __iter__(self) -> Iterator[Any]:
        first, *others = self._groups.levels.values()
        keys = zip(first, *others, strict=True) if others else first
        fitted = self._record.sums.extents
        return (key for key, cell in zip(keys, self._groups.cells, strict=True) if cell in fitted)

    def __contains__(self, key: Any) -> bool:
        return _cell_of(key) in self._record.sums.extents

    def __getitem__(self, key: Any) -> Fit:
        cell = _cell_of(key)
        if cell not in self._record.sums.extents:
            if cell in self._groups.cells:
                raise KeyError(f"{key!r} has no fit. {NO_ROWS}")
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
        for name, levels in self._groups.levels.items():
            found += look_alikes(name, (level for level in levels if isinstance(level, str)))
        return found + [f"Dropped {counted(ungrouped, 'row')} with no value of {' or '.join(by)}."] * bool(ungrouped)

    def _entry(self, row: int, exact: bool) -> dict[str, Any]:
        record, cell = self._record, self._groups.cells[row]
        group = {"group": {name: levels[row] for name, levels in self._groups.levels.items()}}
        if cell in record.sums.extents:
            report = record.report(cell)
            entry = report.to_dict(exact)
            return {
                **group,
                "status": report.summary.warnings[0] if report.estimates.solution.dependent else "ok",
                **entry,
            }
        model_entry = record.report(next(iter(record.sums.extents))).to_dict(exact)
        shared = {key: model_entry[key] for key in ("formula", "centred", "level", "se", "floats", "weighting")}
        terms = [{**dict.fromkeys(term), "term": term["term"]} for term in model_entry["terms"]]
        return {
            **group,
            "status": NO_ROWS,
            **dict.fromkeys(model_entry),
            **shared,
            "n": 0,
            **named_counts(record.sums.left_out[cell]),
            "warnings": [NO_ROWS],
            "terms": terms,
        }

    def to_dict(self, exact: bool = False) -> dict[str, Any]:
        """What `sixsums fit --by ... --format json` prints."""
        entries = [self._entry(row, exact) for row in range(len(self._groups.cells))]
        return {"groups": entries, "warnings": self.warnings}

    def _table(self, exact: bool = False) -> GroupTable:
        return tabulate(self._record, self._groups, lambda row: self._entry(row, exact), exact)

    def to_arrow(self) -> Any:
        """A row for each group: its levels, status and statistics, and each term's estimate, error and test."""
        import pyarrow as pa

        return pa.table({name: pa.array(values, from_pandas=True) for name, values in self._table().columns().items()})

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        import polars as pl

        return pl.from_arrow(self.to_arrow())

    def _blocks(self) -> "list[Block]":
        from ..render.tables import group_blocks

        return group_blocks(self._record.model, self._table(), [*self.notes, *self.warnings], most=20)

    def summary(self, format: str = "text", *, exact: bool = False, warnings: bool = True) -> str:
        """As "text", "json", "csv", "markdown" or "latex"."""
        from ..render.formats import as_json, formatted_groups

        if format == "json":
            return as_json(self.to_dict(exact))
        return formatted_groups(self._record.model, self._table(exact), format, self.notes + self.warnings * warnings)
