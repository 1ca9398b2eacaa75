"""The temporary files of this process, so that a command that is told to end can remove them all."""

from contextlib import suppress
from pathlib import Path

_paths: set[Path] = set()


def temporary(path: Path) -> Path:
    _paths.add(path)
    return path


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
    _paths.discard(path)


def remove_temporaries() -> None:
    for path in list(_paths):
        remove(path)
