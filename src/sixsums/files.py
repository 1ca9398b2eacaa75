"""Writing a file whole or not at all, and never over the input."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from .errors import DataError, UsageError
from .temporaries import remove, temporary
from .wording import listed, printable

PathLike: TypeAlias = str | os.PathLike[str]


def suffix_of(path: PathLike, allowed: Iterable[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise UsageError(f"The name {printable(os.fspath(path))} must end in {listed(list(allowed), joiner='or')}.")
    return suffix


def check_target(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    target, name = Path(path).expanduser(), printable(os.fspath(path))
    try:
        if target.is_dir():
            raise DataError(f"{name} is a folder. Give the name of a file.")
        if not target.parent.is_dir():
            raise DataError(f"{name} cannot be written: its folder does not exist.")
        is_file = target.is_file()
    except OSError as error:
        raise DataError(f"{name} cannot be written: {error.strerror}.") from error
    if is_file and any(_is_same(target, source) for source in inputs):
        raise DataError(f"{name} is an input, and would be overwritten. Choose another name for the output.")


def _is_same(target: Path, source: PathLike) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(target.stat(), os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat())
    return False


@contextmanager
def replacing(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[IO[bytes]]:
    check_target(path, inputs)
    target = Path(path).expanduser()
    draft = None
    try:
        # A device or a pipe cannot be replaced, only written to.
        if target.exists() and not target.is_file():
            with target.open("wb") as file:
                yield file
            return
        target = target.resolve()
        draft = temporary(target.with_name(f".sixsums-{os.urandom(6).hex()}"))
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"{printable(os.fspath(path))} cannot be written: {error.strerror or error}.") from error
    finally:
        if draft:
            remove(draft)
