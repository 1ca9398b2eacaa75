"""A lock that a forked child can take, though another thread of its parent held it at the fork."""

import os
import threading


class ForkSafeLock:
    """A reentrant lock for a module's own state. Each one lives as long as the process."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
