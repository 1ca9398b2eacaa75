"""A chunk of text as cells, by Arrow's parser."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ...errors import DataError
from ...exact.sums.plan import Array
from ..buffers import as_arrow, as_texts, values_of
from .chunks import count_lines
from .head import Head


def parse(
    data: bytes, head: Head, types: Mapping[int, Any], nulls: Collection[str] = (), mark: str = ".", **options: Any
) -> Any:
    """Return the columns at some positions of regular text, each named by its position. Raises ArrowInvalid."""
    names = list(map(str, range(head.shape.width)))
    quote = head.syntax.quote if head.syntax.has_quote(data) else False
    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        csv.ParseOptions(delimiter=head.syntax.delimiter, quote_char=quote, **options),
        csv.ConvertOptions(
            column_types={names[k]: kind for k, kind in types.items()},
            include_columns=[names[k] for k in types],
            null_values=list(nulls),
            decimal_point=mark,
        ),
    )


@dataclass(frozen=True)
class Grid:
    """Every line of a chunk as a row of text, blank ones too. A quoted cell may join several lines into one."""

    cells: Any
    lines: Array
    misfits: dict[int, list[str]]
    """The cells as written, of each row that was padded or cut to the table's width."""

    def rows(self, rows: Array) -> list[list[str]]:
        """Return the trimmed cells of some rows."""
        found = zip(
            rows.tolist(), *(column.to_pylist() for column in self.cells.take(as_arrow(rows)).columns), strict=True
        )
        return [self.misfits.get(row) or [cell.strip() for cell in cells] for row, *cells in found]


def split(data: bytes, first_line: int, head: Head) -> Grid:
    """Split regular text. Raises DataError where a quote is not closed, or may have swallowed rows."""
    import pyarrow.compute as pc

    texts: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        texts[row.number - 1] = row.text
        return "skip"

    # A blank line is added at the end, which an unclosed quote swallows.
    data += b"\n" if data.endswith(b"\n") else b"\n\n"
    width = head.shape.width
    types = dict.fromkeys(range(width), pa.string())
    cells = parse(data, head, types, invalid_row_handler=set_aside, ignore_empty_lines=False)
    count, misfits = cells.num_rows + len(texts), {row: head.syntax.split(text)[0] for row, text in texts.items()}
    if misfits:
        padded = zip(*((own + [""] * width)[:width] for own in misfits.values()), strict=True)
        cells = pa.concat_tables([cells, pa.table([as_texts(column) for column in padded], schema=cells.schema)])
        cells = cells.take(np.argsort(np.r_[np.delete(np.arange(count), list(misfits)), list(misfits)]))
    spans = np.ones(count, np.int64)
    if count != count_lines(data):
        spans += sum(values_of(pc.count_substring_regex(column, r"\r\n|\r|\n")) for column in cells.columns)
        for row, text in texts.items():
            spans[row] = count_lines(text.encode() + b" ")
    starts = np.cumsum(spans) - spans
    lines = data.splitlines(keepends=True) if spans.max() > 1 else []
    for row in np.flatnonzero(spans > 1).tolist():
        joined = [line.decode() for line in lines[starts[row] : starts[row] + spans[row]]]
        if fault := _quoting_fault(joined, head):
            raise DataError(f"{head.origin.at(first_line + starts[row])}: {fault}")
    return Grid(cells.slice(0, count - 1).combine_chunks(), first_line + starts[:-1], misfits)


def _quoting_fault(lines: list[str], head: Head) -> str | None:
    """Say what is wrong with lines that quotes have joined into one row, if anything is."""
    text, advice = "".join(lines), 'If quotes are ordinary signs in this file, as ditto marks are, say --quote "".'
    if head.syntax.split(text)[1] < len(text.rstrip("\r\n")) or not lines[-1].strip():
        return f"a quoted cell is not closed where it should be. The file may be truncated. {advice}"
    unquoted = ([cell.strip() for cell in line.split(head.syntax.delimiter)] for line in lines[:2])
    if head.reading.quote is None and all(
        len(cells) >= head.shape.width and head.shape.could_be_row(cells) for cells in unquoted
    ):
        return f"a quote joins lines that could each be a row. {advice} If the cell is meant, say --quote '\"'."
    return None
