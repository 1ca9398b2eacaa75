"""NumPy's linear algebra kept on the calling thread.

Our matrices are small, and once woken, the threads of OpenBLAS spin for a tenth of a second beside our own.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Limit:
    """A limit of one BLAS thread for the whole process, which the first thread in sets and the last one out undoes."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._undo.enter_context(_libraries().limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()

    def forget_users(self) -> None:
        """Reset the lock and lift the limit after a fork, which leaves the other threads behind."""
        self._lock, self._users = threading.Lock(), 0
        self._undo.close()


_limit = _Limit()
single_threaded = _limit.held
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit.forget_users)
