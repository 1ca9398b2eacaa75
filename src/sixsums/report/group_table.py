"""The results of grouped fits, with a row for each group."""

from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..exact.sums.plan import Array

STATISTICS = ("n", "dropped", "rss", "sigma", "r2", "adj_r2", "f", "f_p")


class Coded(Sequence[Any]):
    """A column as positions among its distinct values, which are a list, a NumPy array or an Arrow array."""

    def __init__(self, codes: Array, distinct: Any) -> None:
        self.codes, self.distinct = codes, distinct

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice | np.ndarray):
            return Coded(self.codes[row], self.distinct)
        value = self.distinct[self.codes.item(row)]
        return value if isinstance(self.distinct, list) else value.item() if self._is_numpy else value.as_py()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    @property
    def _is_numpy(self) -> bool:
        return isinstance(self.distinct, np.ndarray)

    def tolist(self) -> list[Any]:
        if isinstance(self.distinct, list):
            return list(map(self.distinct.__getitem__, self.codes.tolist()))
        return list(self.distinct[self.codes].tolist() if self._is_numpy else self.to_arrow().to_pylist())

    def to_arrow(self) -> Any:
        import pyarrow as pa

        from ..read.buffers import as_arrow

        if self._is_numpy:
            return as_arrow(self.distinct[self.codes])
        column = in_arrow(self.distinct).take(as_arrow(self.codes))
        return column.cast(pa.string()) if pa.types.is_large_string(column.type) and column.nbytes < 2**31 else column


def in_arrow(column: Any) -> Any:
    """Return a column of a table as an Arrow array, with null for NaN."""
    import pyarrow as pa

    from ..exact.sums.names import as_text
    from ..read.buffers import as_arrow

    if isinstance(column, Coded):
        return column.to_arrow()
    if isinstance(column, pa.Array):
        return column
    if isinstance(column, np.ndarray) and column.dtype != object:
        return as_arrow(column)
    return as_text(column) if isinstance(column, list) and isinstance(column[0], str) else pa.array(column)


def column_name(term: str | None, field: str, keys: Container[str], statistics: Container[str]) -> str:
    """Return the name of a column. It gives way to the column of a key, and a term's to a statistic."""
    if term is not None:
        field = term if field == "estimate" and term != "status" and term not in statistics else f"{term}_{field}"
    return f"{field}_" if field in keys else field


class GroupTable(NamedTuple):
    levels: dict[str, Coded]
    status: Coded
    statistics: dict[str, Array]
    terms: dict[str, dict[str, Array]]
    """For each term, its fields."""

    def name(self, term: str | None, field: str) -> str:
        return column_name(term, field, self.levels, self.statistics)

    def columns(self) -> dict[str, Any]:
        owners: dict[str | None, dict[str, Any]] = {None: {"status": self.status, **self.statistics}}
        owners.update(self.terms.items())
        return self.levels | {
            self.name(term, field): values for term, fields in owners.items() for field, values in fields.items()
        }
