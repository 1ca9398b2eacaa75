"""The choice between plain Python and the compiled kernel, which give the same results."""

import os
import textwrap
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from ..locks import ForkSafeLock
from . import plain
from .plan import Array, Multiples, Plan, RawSums, Values

if TYPE_CHECKING:
    from .cells import Runs

# Work is counted in rows times sums. Plain integers do about 15 million of those a second.
_ALWAYS_PLAIN = 250
_SMALL = 25_000
_WORTH_LOADING, _WORTH_COMPILING = 200_000, 4_000_000


class Engine(Protocol):
    def sum_products(self, arrays: Sequence[Array], plan: Plan, runs: "Runs") -> RawSums:
        """Sum the plan's pairs over each run of rows. No run is empty."""

    def count_codes(self, codes: Array, size: int) -> tuple[Array, bool] | None:
        """Return how often each code occurs and whether they were seen to be in order, or None if one is out of range.

        The codes are contiguous integers of 4 or 8 bytes, and `size`, which they are below, is at least 1.
        """

    def add_up(self, parts: Sequence[Multiples], cells: int, width: int, most: int) -> Values:
        """Return the sum of some parts, in `cells` rows of `width` totals. At most `most` rows go into any one."""

    def with_places(self, values: Array, places: int) -> Array | None:
        """Return the digits of the values at this many decimal places, or None if any value does not fit them."""

    def with_all_places(self, values: Array) -> tuple[Array, Array]:
        """Return the digits and the decimal places of each value, as `places.in_full` does."""

    def sum_by_code(self, values: Array, codes: Array, size: int) -> tuple[int, Array] | None:
        """Return the sums of finite floats by code, as the place of the first of some planes of 40-bit digits."""

    def gather_carried(self, planes: Sequence[Array | None], positions: Array, found: Array) -> list[int]:
        """Carry some entries of planes of 20-bit digits into the rows of `found`, and return the places not all zero.

        All the arrays are contiguous, and `found` has a row more than there are planes.
        """


_kernel: Engine | None = None
"""What serves large inputs, once that is settled: the kernel, or plain Python if it cannot be had."""
_plain_work = 0
_lock = ForkSafeLock()


def engine(work: int) -> Engine:
    """Return the engine for some work: plain Python until it has cost about as much as getting the kernel would."""
    global _plain_work
    if _kernel:
        return _kernel if work > _ALWAYS_PLAIN else plain
    _plain_work += work
    if _plain_work > _WORTH_LOADING:
        with _lock:
            if _kernel is None:
                _load_kernel(may_compile=work > _SMALL and _plain_work > _WORTH_COMPILING)
    return _kernel or plain


def _load_kernel(may_compile: bool) -> None:
    """Load the kernel if it is worth it. After a failure, warn, and let plain Python serve from then on."""
    global _kernel
    try:
        from ..kernel.loader import was_compiled

        if may_compile or was_compiled():
            from ..kernel import engine as kernel

            _kernel = kernel
    except Exception as error:  # A compiler can fail in any way, and the results do not depend on it.
        _kernel = plain
        warnings.warn(
            f"The compiled kernel cannot be used, so large fits are far slower, with the same results. {_cause(error)}",
            RuntimeWarning,
            stacklevel=1,
        )


def _cause(error: Exception) -> str:
    if os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0") and not isinstance(error, ImportError):
        return "NUMBA_DISABLE_JIT is set. Unset it for one large fit, which builds the kernel and keeps it."
    # Numba's messages run to pages.
    start = textwrap.shorten(str(error), 200, placeholder=" ...")
    return f"Check the installation of numba and llvmlite, which gave {type(error).__name__}: {start}"
