"""What goes to the console: results, notes, and a progress bar for long work."""

import sys
import time
from collections.abc import Iterable
from typing import Any

from ..wording import printable

_PATIENCE_SECONDS = 0.7


def for_output(fit: Any, result: Any, format: str) -> str:
    text: str = result.formatted(format, warnings=False)
    if format != "text" or not sys.stdout.isatty():
        return text
    from .terminal import for_terminal

    return for_terminal(fit, result, text)


def tell(label: str, messages: Iterable[str]) -> None:
    for message in messages:
        print(f"{label}: {printable(message)}", file=sys.stderr)


class ProgressBar:
    """Appears only once a pass has taken a while, so that short work never imports Rich."""

    def __init__(self) -> None:
        self._started: float | None = None
        self._bar: Any = None

    def __call__(self, done: int, total: int | None) -> None:
        if not done and total == 0:
            if self._bar:
                self._bar.stop()
            self._started = self._bar = None
            return
        self._started = self._started or time.monotonic()
        if self._bar is None and time.monotonic() - self._started > _PATIENCE_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task("Reading", total=total)
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done)
