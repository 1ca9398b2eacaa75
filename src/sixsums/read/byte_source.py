"""The bytes of a file or a pipe, unpacked and cut into chunks of whole lines."""

import io
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa

from ..errors import DataError
from .table import Request
from .text.lines import after_last_line, count_line_ends, end_of_last_row

CHUNK_BYTES = 1 << 21
SAMPLE_BYTES = 1 << 16
LONGEST_LINE = 1 << 24
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
}


class Chunk(NamedTuple):
    data: bytes
    first_line: int
    line_ends: int
    size: int = 0
    """The stored bytes that it took."""
    last: bool = False
    has_quotes: bool = False


class _Resumed(io.RawIOBase):
    """A pipe with its first bytes put back."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest, self._position = io.BytesIO(head), rest, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self._head.read(size)
        data += self._rest.read(size - len(data)) if len(data) < size else b""
        self._position += len(data)
        return data

    def tell(self) -> int:
        return self._position


@dataclass
class ByteSource:
    """A file at `path`, or bytes in memory that may go on in a pipe."""

    source: str
    path: str | None = None
    head: bytes = b""
    pipe: IO[bytes] | None = None
    encoding: str | None = None
    """Unknown while all has been ASCII."""
    _spool: Any = None

    @classmethod
    def of_pipe(cls, source: str, pipe: IO[bytes]) -> "ByteSource":
        head = pipe.read(2 * CHUNK_BYTES)
        return cls(source, head=head, pipe=pipe if len(head) == 2 * CHUNK_BYTES else None)

    @property
    def size(self) -> int | None:
        return Path(self.path).stat().st_size if self.path else None if self.pipe else len(self.head)

    def keep(self, on_disk: bool = False) -> None:
        if self.pipe or (on_disk and not self.path):
            self._spool = tempfile.NamedTemporaryFile(prefix="sixsums-")  # noqa: SIM115
            self._spool.write(self.head)
            if self.pipe:
                shutil.copyfileobj(self.pipe, self._spool)
            self._spool.flush()
            self.path, self.head, self.pipe = self._spool.name, b"", None

    def stored_start(self) -> bytes:
        if not self.path:
            return self.head[:16]
        with Path(self.path).open("rb") as file:
            return file.read(16)

    @property
    def compression(self) -> str | None:
        start = self.stored_start()
        return next((name for magic, name in _COMPRESSIONS.items() if start.startswith(magic)), None)

    @property
    def is_wide(self) -> bool:
        return self.encoding is not None and self.encoding.startswith("utf_16")

    @contextmanager
    def _open(self, sampling: bool = False) -> Iterator[tuple[Any, Any]]:
        """The stream of stored bytes, and the stream of text that they hold."""
        stored: Any = Path(self.path).open("rb") if self.path else io.BytesIO(self.head)  # noqa: SIM115
        if self.pipe and not sampling:
            if self._spool:
                raise DataError(f"This needs the rows again, but {self.source} can be read only once.")
            stored, self._spool = _Resumed(self.head, self.pipe), "used up"
        try:
            with stored:
                text = pa.CompressedInputStream(stored, self.compression) if self.compression else stored
                yield (
                    stored,
                    pa.transcoding_input_stream(pa.input_stream(text), self.encoding, "utf-8")
                    if self.is_wide
                    else text,
                )
        except (OSError, UnicodeError) as error:
            raise DataError(f"{self.source} is truncated or corrupt: {error}") from error

    def sample(self) -> bytes:
        """The first lines, as stored but never in UTF-16."""
        size = SAMPLE_BYTES
        while True:
            with self._open(sampling=True) as (_, text):
                data: bytes = text.read(size)
            if self.encoding is None and (b"\0" in data or not data.isascii()):
                end = len(data)
                while len(data) == size and end and not data[end - 2 : end].isascii():
                    end -= 2
                self._learn_encoding(data[:end])
                continue
            if len(data) < size:
                return data
            if count_line_ends(data) >= 50 or size >= (CHUNK_BYTES if self.pipe else LONGEST_LINE):
                return data[: after_last_line(data) or self._refuse_long_line()]
            size *= 4

    def _learn_encoding(self, data: bytes) -> None:
        from charset_normalizer import from_bytes

        # The first that can decode it is right. The library's own ranking takes some UTF-8 for Windows-1252.
        order = ["utf_8", "utf_16", "cp1252"]
        matches = from_bytes(data, cp_isolation=order, threshold=math.inf, preemptive_behaviour=False)
        if not matches:
            raise DataError(f"{self.source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        self.encoding = min((match.encoding for match in matches), key=order.index)

    def as_utf8(self, data: bytes) -> bytes:
        if self.is_wide or data.isascii():
            return data
        if self.encoding is None:
            self._learn_encoding(data)
        try:
            return data.decode(self.encoding or "ascii").encode()
        except UnicodeError as error:
            raise DataError(f"{self.source} mixes text encodings. Save it as UTF-8.") from error

    def _refuse_long_line(self) -> int:
        raise DataError(f"{self.source} has a line of more than {LONGEST_LINE >> 20} MB. Is it a table?")

    def line_start_after(self, offset: int) -> int:
        assert self.path
        with Path(self.path).open("rb") as file:
            file.seek(offset)
            within = after_last_line(file.read(SAMPLE_BYTES))
        return offset + within if within else 0

    def chunks(
        self, start: int, first_line: int, stop: int | None = None, quotes: bool = True, request: Request | None = None
    ) -> Iterator[Chunk]:
        """From byte `start` of the text to `stop` or the end. The last chunk is never a mere sliver."""
        size = _chunk_size(request, 0, 0)
        with self._open() as (stored, text):
            if can_seek := text is stored and not self.pipe:
                stored.seek(start)
            else:
                text.read(start)

            def read() -> bytes:
                wanted = size if stop is None else min(size, stop - stored.tell())
                if can_seek and wanted == size:
                    # Ending at a line end spares two copies of the chunk.
                    here, back = stored.tell(), size // 64
                    stored.seek(here + size - back)
                    wanted -= back - (after_last_line(stored.read(back)) or back)
                    stored.seek(here)
                data: bytes = text.read(wanted)
                return data

            data, counted, done, lines = read(), 0, 0, 0
            while True:
                more = read()
                has_quotes = quotes and b'"' in data
                if last := len(more) < size // 2:
                    data, has_quotes = data + more, has_quotes or b'"' in more
                elif cut := end_of_last_row(data, has_quotes, SAMPLE_BYTES):
                    data, more = data[:cut], data[cut:] + more
                else:
                    data += more if len(data) < LONGEST_LINE else bytes(self._refuse_long_line())
                    continue
                line_ends, position = count_line_ends(data), stored.tell()
                yield Chunk(data, first_line + lines, line_ends, position - counted, last and stop is None, has_quotes)
                if last:
                    return
                data, counted, done, lines = more, position, done + len(data), lines + line_ends
                size = _chunk_size(request, done, lines)


def _chunk_size(request: Request | None, done: int, lines: int) -> int:
    """After `done` bytes. Threads take turns at the Python between chunks, so a long file gets longer ones."""
    if request and request.verbatim:
        # Rows that pass through grow several times over on their way out.
        return CHUNK_BYTES // 4
    wished = request.streamed_rows * done // lines if request and lines else 0
    return max(CHUNK_BYTES, min(wished, done // 4, 4 * CHUNK_BYTES))
