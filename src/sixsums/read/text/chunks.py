"""Text cut into chunks of whole rows, which threads can then read side by side."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...errors import DataError
from ..byte_source import ByteSource
from ..table import Request

CHUNK_BYTES = 1 << 21
LONGEST_LINE = 1 << 24
_LONGEST_GAP = 1 << 12


class Span(NamedTuple):
    """A stretch of a file's text, in bytes."""

    start: int
    first_line: int = 1
    stop: int | None = None
    is_last: bool = True
    """Whether the table ends with this span."""


class Chunk(NamedTuple):
    data: bytes
    first_line: int
    lines: int
    size: int = 0
    """How many stored bytes the chunk took up, for a progress bar."""
    is_last: bool = False
    line_above: bytes = b""


def count_lines(data: bytes) -> int:
    """Count lines with any ends. NumPy is several times as fast as `bytes.count`, and lets other threads run."""
    codes = np.frombuffer(data, np.uint8)
    ends = feeds = codes == 10
    if b"\r" in data:
        ends = codes == 13
        ends[:-1] &= ~feeds[1:]
        ends |= feeds
    return int(np.count_nonzero(ends)) + (data[-1:] not in b"\r\n")


def after_last_line(data: bytes, end: int | None = None) -> int:
    """Return the position after the last line end that lies before `end`, or 0."""
    end = len(data) if end is None else end
    # A return at the very end may be the first half of a line end.
    feed = data.rfind(b"\n", 0, end)
    return max(feed, data.rfind(b"\r", max(feed, 0), end - (end == len(data)))) + 1


def whole_span(content: ByteSource) -> Span:
    """Return the span of all the text after its byte-order mark."""
    content.peek(1 << 12)
    return Span(3 if content.peek(3) == "\ufeff".encode() else 0)


def span_of_lines(content: ByteSource, first: int, last: int | None) -> Span:
    """Return the span from one line to another, or to the end."""
    whole = whole_span(content)

    def start_of(line: int) -> int:
        content.keep()
        start = whole.start
        for chunk in chunks(content, whole):
            if line < chunk.first_line + chunk.lines:
                return start + sum(map(len, chunk.data.splitlines(keepends=True)[: line - chunk.first_line]))
            start += len(chunk.data)
        return start

    return Span(start_of(first) if first > 1 else whole.start, first, None if last is None else start_of(last + 1))


def first_lines(content: ByteSource, span: Span, size: int) -> list[bytes]:
    """Return the whole lines in the first `size` bytes of a span, or in more if they are fewer than 50."""
    while True:
        data = content.peek(size if span.stop is None else min(size, span.stop - span.start), span.start)
        lines = data.splitlines(keepends=True)
        if len(data) < size:
            return lines
        if len(lines) > 50 or size >= (CHUNK_BYTES if content.pipe else LONGEST_LINE):
            if len(lines) == 1:
                raise _too_long(content)
            return lines[:-1]
        size *= 4


def _too_long(content: ByteSource) -> DataError:
    return DataError(f"{content.source} has a line of more than {LONGEST_LINE >> 20} MB. Is it a table?")


def chunks(
    content: ByteSource,
    span: Span,
    end_of_rows: Callable[[bytes], int] = after_last_line,
    request: Request | None = None,
) -> Iterator[Chunk]:
    """Yield a span in chunks. The last is never a mere sliver, so that it holds the whole of a footer."""
    size, position = _chunk_size(request, 0, 0), span.start
    with content.open(span.start) as (stored, text):

        def read() -> bytes:
            nonlocal position
            wanted = size if span.stop is None else min(size, span.stop - position)
            if text is stored and stored.seekable() and wanted == size:
                # Ending at a line end spares two copies of the chunk.
                back = size // 64
                stored.seek(position + size - back)
                wanted -= back - (after_last_line(stored.read(back)) or back)
                stored.seek(position)
            data: bytes = text.read(wanted)
            position += len(data)
            return data

        data, counted, lines, above = read(), 0, 0, b""
        while True:
            more = read()
            if is_last := len(more) < size // 2:
                data += more
            elif cut := end_of_rows(data) or (len(data) > LONGEST_LINE and after_last_line(data)):
                data, more = data[:cut], data[cut:] + more
            elif len(data) > LONGEST_LINE:
                raise _too_long(content)
            else:
                data += more
                continue
            count, taken = count_lines(data), stored.tell()
            yield Chunk(data, span.first_line + lines, count, taken - counted, is_last and span.is_last, above)
            if is_last:
                return
            above = data[-_LONGEST_GAP:].splitlines(keepends=True)[-1]
            data, counted, lines = more, taken, lines + count
            size = _chunk_size(request, position - span.start, lines)


def _chunk_size(request: Request | None, done: int, lines: int) -> int:
    """Return the next chunk's size. Threads take turns at the Python between chunks, so a long file gets long ones."""
    if request and request.verbatim:
        # Rows that pass through grow several times over on their way out.
        return CHUNK_BYTES // 4
    wished = request.streamed_rows * done // lines if request and lines else 0
    return max(CHUNK_BYTES, min(wished, done // 4, 4 * CHUNK_BYTES))
