"""The bytes of a file or a pipe, unpacked and decoded."""

import io
import math
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from ..errors import DataError
from ..temporaries import remove, temporary

PIPE_HEAD_BYTES = 1 << 22
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
}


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
    """The encoding of the text, or None while all of it has been ASCII."""
    can_be_read: bool = True
    """False once a pipe has been read without being kept."""

    @classmethod
    def of_pipe(cls, source: str, pipe: IO[bytes]) -> "ByteSource":
        head = pipe.read(PIPE_HEAD_BYTES)
        return cls(source, head=head, pipe=pipe if len(head) == PIPE_HEAD_BYTES else None)

    @property
    def size(self) -> int | None:
        return Path(self.path).stat().st_size if self.path else None if self.pipe else len(self.head)

    def keep(self, on_disk: bool = False) -> None:
        """Copy an unread pipe to a temporary file, so that it can be read again; with `on_disk`, bytes too."""
        if self.can_be_read and (self.pipe or (on_disk and not self.path)):
            # Windows lets a file be opened again only once it is closed.
            descriptor, self.path = tempfile.mkstemp(prefix="sixsums-")
            weakref.finalize(self, remove, temporary(Path(self.path)))
            with os.fdopen(descriptor, "wb") as spool:
                spool.write(self.head)
                shutil.copyfileobj(self.pipe or io.BytesIO(), spool)
            self.head, self.pipe = b"", None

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
    def open(self, start: int = 0, peeking: bool = False) -> Iterator[tuple[Any, Any]]:
        """Yield the stream of stored bytes, and the stream of the text that they hold, from its byte `start` on."""
        stored: Any = Path(self.path).open("rb") if self.path else io.BytesIO(self.head)  # noqa: SIM115
        if self.pipe and not peeking:
            if not self.can_be_read:
                raise DataError(f"This needs the rows again, but {self.source} can be read only once.")
            stored, self.can_be_read = _Resumed(self.head, self.pipe), False
        try:
            with stored:
                text = pa.CompressedInputStream(stored, self.compression) if self.compression else stored
                if self.is_wide:
                    text = pa.transcoding_input_stream(pa.input_stream(text), self.encoding, "utf-8")
                if text is stored and stored.seekable():
                    stored.seek(start)
                else:
                    for done in range(0, start, PIPE_HEAD_BYTES):
                        text.read(min(PIPE_HEAD_BYTES, start - done))
                yield stored, text
        except (OSError, UnicodeError) as error:
            raise DataError(f"{self.source} is truncated or corrupt: {error}") from error

    def peek(self, size: int, start: int = 0) -> bytes:
        """Return some of the text, as stored but never in UTF-16, without using up a pipe."""
        with self.open(start, peeking=True) as (_, text):
            data: bytes = text.read(size)
        if self.encoding is None and (b"\0" in data or not data.isascii()):
            end = len(data)
            while len(data) == size and end and not data[end - 2 : end].isascii():
                end -= 2
            self._learn_encoding(data[:end])
            return self.peek(size, start)
        return data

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
