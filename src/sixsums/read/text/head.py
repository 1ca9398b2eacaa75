"""The top of a text table: where its rows start, and what they look like."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ...errors import DataError
from ...wording import quoted
from ..table import Column, Kind, Reading
from ..values.conventions import missing_spellings
from ..values.spelling import describe, is_value
from .header import MOST_HEADER_LINES, HeaderSearch
from .origin import Origin
from .shape import Shape, holds_numbers
from .syntax import Record, Syntax, find_syntax

HEAD_LINES, HEAD_BYTES = 1000, 1 << 18
LIMIT_HINT = (
    f" A table must start within the limit of {HEAD_LINES:,} lines and {HEAD_BYTES >> 10} KB, or have its lines named "
    "with --range FIRST:LAST."
)
_SAMPLE_CELLS = 4000
_VALUED = (Kind.NUMBER, Kind.DATE)


@dataclass(frozen=True)
class Head:
    origin: Origin
    reading: Reading
    syntax: Syntax
    shape: Shape
    columns: tuple[Column, ...]
    top: int
    """The table's first line."""
    first_line: int
    """The line after its header."""
    header_cells: list[list[str]]
    """The filled cells of each line of the header."""
    sample: list[Record]
    """The first rows."""
    is_double_spaced: bool
    notes: list[str]


def read_head(lines: Sequence[bytes], first_line: int, origin: Origin, reading: Reading) -> Head:
    """Work out a table's layout from the first lines of its file or its range."""
    syntax, width, records = _split(lines, first_line, origin, reading)
    body = [r for r in records if not syntax.is_comment(r.cells[0]) or r.line == reading.header]
    if reading.header and (not body or body[0].line != reading.header):
        raise DataError(f"{origin.at(reading.header)} holds no header.")
    if not body:
        within = " in that range" if reading.range else ""
        raise DataError(f"{origin.source} is empty{within}.{LIMIT_HINT if records else ''}")
    shape = _rough_shape([cells for _, cells in body if len(cells) == width], width, reading)
    start = _first_row(body, shape, reading.header)
    above, rows = body[:start], body[start:]
    search = HeaderSearch(dict(enumerate(lines, first_line)), rows, syntax, shape, origin, reading)
    header = search.header(above, [r for r in records if syntax.is_comment(r.cells[0])])
    top = (header or rows or above)[0].line
    _refuse_to_skip_numbers([record for record in above if record.line < top], top, origin)
    notes = [f"The table starts at {origin.at(top)}; what is above it was skipped."] if body[0].line < top else []
    after = max([first_line - 1, *(line for line, _ in above + header)]) + 1
    if header and above and above[-1].line > top:
        notes.append(f"{origin.at(above[-1].line)} was read as part of the header.")
    elif header and not reading.header and shape.values(header[-1].cells):
        notes.append(_note_of_values_as_names(header[-1], origin))

    columns = search.columns(header, notes)
    sample = [r for r in rows[: max(_SAMPLE_CELLS // len(columns), 50)] if shape.fits(r.cells[: shape.width])]
    for k, column in enumerate(columns):
        found = describe("", (cells[k] for _, cells in sample if k < len(cells)), shape.missing)
        columns[k] = column._replace(kind=found.kind, unit=found.unit or column.unit, sign=found.sign)
    valued = tuple(k for k, column in enumerate(columns) if column.kind in _VALUED)
    named = max((k + 1 for k, column in enumerate(columns) if column.name), default=0)
    fewest = min([named, *(len(cells) for _, cells in sample[:-1])])
    shape = Shape(len(columns), valued, shape.missing, fewest, shape.filled)
    header_cells = [list(filter(None, cells)) for line, cells in above if line >= top]
    is_double_spaced = len(sample) > 2 and all(b.line > a.line + 1 for a, b in pairwise(sample[:20]))
    return Head(
        origin, reading, syntax, shape, tuple(columns), top, after, header_cells, sample, is_double_spaced, notes
    )


def _split(
    lines: Sequence[bytes], first_line: int, origin: Origin, reading: Reading
) -> tuple[Syntax, int, list[Record]]:
    """Return the syntax, the usual number of cells, and the lines split into cells."""
    separator = "," if origin.letters else ""
    if lines and (declared := re.fullmatch(rb'"?sep=([^"\'])"?[,;\t]*[\r\n]*', lines[0])):
        separator, lines = declared[1].decode(), [b"\n", *lines[1:]]
    # Colours and ticket numbers start with the usual comment sign.
    starts = [line.strip()[:2] for line in lines if line.strip()]
    starts = starts[next((k for k, start in enumerate(starts) if not start.startswith(b"#")), 0) :]
    usual = "" if 2 * sum(bool(re.match(rb"#\w", start)) for start in starts) > len(starts) else "#"
    quote, comment = (
        '"' if reading.quote is None else reading.quote,
        usual if reading.comment is None else reading.comment,
    )
    syntax, width = find_syntax(lines, Syntax(separator, quote, comment))
    return syntax, width, list(syntax.records(lines, first_line))


def _rough_shape(full: list[list[str]], width: int, reading: Reading) -> Shape:
    """Return the shape of the later lines that have the usual number of cells."""
    missing = missing_spellings(reading)
    rows = [cells for cells in full[:: len(full) // 100 + 1] if any(map(is_value, cells))] or full
    # Remarks beside a table fill only a few of its rows.
    kinds = [
        describe("", cells, missing).kind if 2 * sum(map(bool, cells)) >= len(cells) else Kind.EMPTY
        for cells in zip(*rows[len(rows) // 3 :], strict=True)
    ]
    valued = tuple(k for k, kind in enumerate(kinds) if kind in _VALUED)
    return Shape(width, valued, missing, max(valued, default=0) + 1, width - kinds.count(Kind.EMPTY))


def _first_row(records: list[Record], shape: Shape, header_line: int | None) -> int:
    """Return the position of the first row among some lines."""
    lines = [cells for _, cells in records]
    if header_line:
        return 2 if lines[1:] and shape.could_be_names(lines[1]) and len(set(shape.words(lines[1]))) > 1 else 1
    if not shape.valued:
        return next((k for k, cells in enumerate(lines) if shape.is_full(cells)), 0) + (header_line is None)
    start = len(lines)
    for k, cells in enumerate(lines):
        if shape.could_be_row(cells) and len(shape.values(cells)) >= min(2, len(shape.valued)):
            start = k
            if k + 1 == len(lines) or not _is_detail(records[: k + 2], shape):
                break
    shape = replace(shape, missing=shape.missing | _placeholders(lines[: start + 100], shape))
    while start and _is_poor_row(lines[start - 1], lines[: start - 1], shape):
        start -= 1
    return start + (header_line is None and _starts_with_names(lines[start : start + 6], lines[:start], shape))


def _placeholders(lines: list[list[str]], shape: Shape) -> set[str]:
    """Return the words, such as "---", that several rows have in place of a number."""
    rows = (cells for cells in lines if shape.fits(cells) and shape.values(cells))
    counts = Counter(word for cells in rows for word in shape.words(cells))
    return {word for word, count in counts.items() if count > 1}


def _is_detail(records: list[Record], shape: Shape) -> bool:
    """Return whether the last but one of some lines, such as "Samples,50", only looks like a row above new names."""
    *above, (line, cells), below = records
    if (
        not shape.could_be_names(below.cells)
        or not shape.words(below.cells)
        or any(r.cells == below.cells for r in above)
    ):
        return False
    return bool(shape.words(cells)) or not shape.is_full(cells) or (len(shape.valued) == 1 and below.line > line + 1)


def _is_poor_row(cells: list[str], above: list[list[str]], shape: Shape) -> bool:
    """Return whether a line above the first good row is a row too: with gaps, words for numbers, or stray cells."""
    values, words = shape.values(cells), shape.words(cells)
    if not shape.fits(cells):
        return bool(values) and not words and any(map(shape.could_be_names, above))
    # The header may come again after one poor row, as where files were joined.
    if (values and not words) or (shape.could_be_names(cells) and cells in above[:-1]):
        return True
    is_one_placeholder = len(set(words)) == 1 < len(words)
    return (len(words) <= len(values) or is_one_placeholder) and any(map(shape.is_full, above))


def _starts_with_names(lines: list[list[str]], above: list[list[str]], shape: Shape) -> bool:
    """Return whether the first of some lines that look like rows has words, or alone counts the columns."""

    def is_counting(cells: list[str]) -> bool:
        values = shape.values(cells)
        are_years = all(re.fullmatch(r"(19|20)\d\d", value) for value in values) and values == sorted(set(values))
        is_pandas = cells == ["", *map(str, range(len(cells) - 1))]
        is_plate = len(cells) > 3 and cells[1:] == list(map(str, range(1, len(cells)))) and not is_value(cells[0])
        return len(values) > 1 and (are_years or is_pandas or is_plate)

    if not lines or any(map(is_counting, lines[1:])):
        return False
    if any(map(shape.could_be_names, above[-MOST_HEADER_LINES:])):
        # Under a heading, years have no label of their own.
        return is_counting(lines[0]) and lines[0][0] in ("", above[-1][0])
    return is_counting(lines[0]) or bool(shape.words(lines[0]))


def _note_of_values_as_names(header: Record, origin: Origin) -> str:
    """Return the note for a header that holds numbers or dates. Raises DataError if it holds nothing else."""
    place, advice = origin.at(header.line), "If no line names the columns, say --header 0"
    if all(map(is_value, header.cells)):
        raise DataError(
            f"{place} could be names or a row: {quoted(' '.join(header.cells))}. "
            f"{advice}; if this one does, --header {header.line}."
        )
    return f"{place} was read as the header, though it holds values. {advice}."


def _refuse_to_skip_numbers(skipped: list[Record], top: int, origin: Origin) -> None:
    """Raise DataError if a line of nothing but values, or a table of another shape, lies above the table."""
    for k, (line, cells) in enumerate(skipped):
        filled, block = list(filter(None, cells)), [record.cells for record in skipped[max(k - 1, 0) : k + 2]]
        is_table = len(block) == 3 and len(set(map(len, block))) == 1 and not any(map(is_value, block[0]))
        if len(filled) > 1 and (all(map(is_value, filled)) or (is_table and all(map(holds_numbers, block[1:])))):
            last = max(record.line for record in skipped if holds_numbers(record.cells))
            ranges = [origin.range(top, None), origin.range(skipped[max(k - 1, 0)].line, last)]
            raise origin.several_blocks(line, quoted(" ".join(filled)), ranges)
