"""The command as a process of its own, which can afford settings that a library could not."""

import gc
import os
import signal
import sys

from .temporaries import remove_temporaries


def _stop(number: int, _frame: object) -> None:
    # An exception raised here could be swallowed, or leave a lock held that another thread then waits for.
    remove_temporaries()
    os._exit(128 + number)


def _stop_cleanly_on_signals() -> None:
    """Make SIGTERM and SIGHUP end the command at once, and leave no half-written file."""
    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it must stay ignored.
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _stop)


def run() -> None:
    _stop_cleanly_on_signals()
    # The work is spread over our own threads, which those of the linear algebra would only compete with.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        import pyarrow

        from .cli.app import main

        # Arrow takes over the signals while it parses, and loses one that comes as it finishes.
        pyarrow.enable_signal_handlers(False)
    except KeyboardInterrupt:
        sys.exit(130)
    # What was imported is never garbage, so no collection need look at it.
    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    try:
        main()
    finally:
        # Spares the exit a last collection over everything that is left.
        gc.freeze()


if __name__ == "__main__":
    run()
