"""The results of windows, as the columns of a table."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa

from ..caching import cached_property
from ..covariance.base import Inference
from ..exact.sums.cells import sort_into_cells
from ..exact.sums.plan import Array
from ..inference.rolling import Windows
from ..inference.stacked import Results, with_tests
from ..passes.stretches import Rolling, Stretch
from ..passes.threads import in_order, thread_count
from ..read.buffers import as_arrow, as_texts, single
from ..read.table import Kind
from ..report.formats import spreadsheet_cell
from ..report.group_table import STATISTICS, column_name
from ..wording import listed
from .frames import Finish
from .group_keys import group_label

if TYPE_CHECKING:
    from ..lesson.figures.rolling import History

_FIELDS = ("estimate", "std_error", "t", "p", "ci_low", "ci_high")
_ROWS_AT_ONCE = 1 << 15


class WindowColumns:
    """The columns of results for a stretch, in the order of its rows. Each is made when it is first read."""

    def __init__(
        self, rolling: Rolling, stretch: Stretch, windows: Windows, inference: Inference | None, threads: int | None
    ) -> None:
        self.rolling, self.inference = rolling, inference
        self.key_names: list[str] = [] if stretch.keys is None else stretch.keys.column_names
        self._stretch, self._windows, self._threads = stretch, windows, thread_count(threads)
        self.terms = [term for term, field in windows.results if term and field == "estimate"]
        fields: list[tuple[str | None, str]] = [(None, "status")]
        fields += [(None, field) for field in (STATISTICS if inference else ("n", "dropped"))]
        fields += [(term, field) for term in self.terms for field in (_FIELDS if inference else _FIELDS[:1])]
        self.fields = {column_name(*field, self.key_names, STATISTICS): field for field in fields}
        """The term and the field of each column but the keys."""

    def __len__(self) -> int:
        return len(self._stretch.states)

    def _in_rows(self, values: Array, otherwise: Any) -> Array:
        """Return a value for each row, from one for each window."""
        if self._stretch.rows is None:
            return values
        spread = np.full(len(self), otherwise, values.dtype)
        spread[self._stretch.rows] = values
        return spread

    @cached_property
    def _tested(self) -> Results:
        assert self.inference
        results, count = self._windows.results, len(self._stretch.starts)
        found: Results = {field: np.full(count, np.nan) for field in self.fields.values() if field not in results}

        def fill(start: int, inference: Inference) -> None:
            some = slice(start, start + _ROWS_AT_ONCE)
            tested = with_tests(self.rolling.design, {key: values[some] for key, values in results.items()}, inference)
            for key in tested.keys() & found.keys():
                found[key][some] = tested[key]

        list(in_order(partial(fill, inference=self.inference), range(0, count, _ROWS_AT_ONCE), self._threads))
        return found

    def numbers(self, term: str | None, field: str) -> Array:
        if term is not None or field not in ("n", "dropped"):
            return self._in_rows(self._of_windows(term, field), np.nan)
        starts, ends, lengths = self._stretch.bounds()
        counts = ends - starts if field == "n" else lengths - (ends - starts)
        if field == "n" and self.rolling.design.weighting == "counts":
            repeated = self._windows.results[None, "n"]
            counts = np.where(np.isnan(repeated), counts, repeated).astype(np.int64)
        return self._in_rows(counts, 0)

    def _of_windows(self, term: str | None, field: str) -> Array:
        results = self._windows.results
        values: Array = (results if (term, field) in results else self._tested)[term, field]
        return values

    def status(self) -> Any:
        """Return an Arrow array that says of each row what became of its window."""
        windows, keys = self._windows, listed(self.key_names, joiner="or")
        texts = ["ok", "excluded by --where", f"no value of {keys}", "too few rows"]
        codes = np.zeros(len(self._stretch.starts), np.int32)
        codes[windows.too_short] = len(texts) - 1
        lacks = np.column_stack(
            [np.isnan(windows.results[term, "estimate"][windows.incomplete]) for term in self.terms]
        )
        packed = np.packbits(lacks[lacks.any(axis=1)], axis=1)
        _, firsts, kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        codes[windows.incomplete[lacks.any(axis=1)]] = len(texts) + kinds
        for row in np.unpackbits(packed[firsts], axis=1):
            texts.append(f"no estimate of {listed([self.terms[k] for k in np.flatnonzero(row)])}")
        return as_texts(texts).take(as_arrow(self._in_rows(codes, 0) + self._stretch.states))

    def table(self) -> Any:
        columns = {name: self._stretch.keys[name] for name in self.key_names}
        for name, field in self.fields.items():
            columns[name] = self.status() if field == (None, "status") else as_arrow(self.numbers(*field))
        return pa.table(columns)

    def tables(self, verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        """Yield what a function makes of each part of the table, on several threads."""
        table = self.table()
        for position, name in enumerate(self.key_names[: len(self.rolling.by)] if verbatim == "text" else ()):
            table = table.set_column(position, name, _for_spreadsheets(table[name]))
        parts = (table.slice(start, _ROWS_AT_ONCE) for start in range(0, len(self) or 1, _ROWS_AT_ONCE))
        return in_order(finish, parts, self._threads)

    def history(self, terms: Sequence[str], title: str) -> "History":
        """Return some coefficients over time, for a figure. The stretch must hold all the rows."""
        from ..lesson.figures.rolling import History

        timeline, rows = self._stretch.timeline, self._stretch.rows
        times = timeline.times.floats() if timeline.times else 1.0 + (np.arange(len(self)) if rows is None else rows)
        runs = sort_into_cells(timeline.groups, timeline.count)
        groups = {
            group_label(self.key_names[: len(cell)], cell, is_short=True): slice(*bounds)
            for cell, bounds in zip(runs.cells, pairwise(runs.bounds), strict=True)
        }
        fields = ("estimate", "ci_low", "ci_high") if self.inference else ("estimate",)
        values = {term: [self._of_windows(term, field) for field in fields] for term in terms}
        on = self.rolling.on
        level = self.inference.level if self.inference else None
        return History(title, on.name if on else "row", bool(on and on.kind is Kind.DATE), times, groups, values, level)


def _for_spreadsheets(names: Any) -> Any:
    coded = single(names.cast(pa.string())).dictionary_encode()
    return as_texts(map(spreadsheet_cell, coded.dictionary.to_pylist())).take(coded.indices)
