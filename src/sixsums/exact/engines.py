"""The choice between plain Python and the compiled kernel, which give the same results."""

from collections.abc import Sequence
from typing import Protocol

from . import plain
from .cells import Runs
from .plan import Array, Plan, RawSums

# Work is counted in rows times sums. Plain integers do about 15 million of those a second.
_ALWAYS_PLAIN = 250
_SMALL = 25_000
_WORTH_LOADING, _WORTH_COMPILING = 200_000, 4_000_000


class Engine(Protocol):
    def sum_products(self, arrays: Sequence[Array], plan: Plan, runs: Runs) -> RawSums:
        """Sum the plan's pairs over each run of rows. No run is empty."""

    def with_places(self, values: Array, places: int) -> Array | None:
        """The digits of `places.scaled`, if all are right."""

    def with_all_places(self, values: Array) -> tuple[Array, Array]:
        """What `places.in_full` gives."""


_kernel: Engine | None = None
_plain_work = 0


def engine(work: int) -> Engine:
    """Plain Python until it has cost about as much as loading the kernel would, or compiling it."""
    global _plain_work, _kernel
    if _kernel:
        return _kernel if work > _ALWAYS_PLAIN else plain
    _plain_work += work
    if _plain_work > _WORTH_LOADING:
        from .compiled.loader import was_compiled

        if was_compiled() or (work > _SMALL and _plain_work > _WORTH_COMPILING):
            from .compiled import kernel

            _kernel = kernel
    return _kernel or plain
