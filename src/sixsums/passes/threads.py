"""Work spread over threads. They live for one call, so a fork or another caller never meets them."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 256


def thread_count(wanted: int | None = None) -> int:
    """Return the number of threads wanted, or else one for each core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(int(wanted or cores or 1), _MOST_THREADS)


def in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Generator[Result, None, None]:
    """Map on threads, with only a few items in hand at a time, so that memory does not grow with their number."""
    items = iter(items)
    first = list(islice(items, 2))
    if threads == 1 or len(first) < 2:
        yield from map(work, chain(first, items))
        return
    pool = ThreadPoolExecutor(threads - 1)
    pending: deque[tuple[Item, Future[Result]]] = deque()

    def next_result() -> Result:
        # The caller is one of the threads: while it would wait, it takes over an item that no other has started.
        for position in range(len(pending)):
            item, future = pending[position]
            if pending[0][1].done():
                break
            if future.cancel():
                pending[position] = item, _done_here(work, item)
        return pending.popleft()[1].result()

    try:
        for item in chain((first.pop(0) for _ in range(2)), items):
            pending.append((item, pool.submit(work, item)))
            if len(pending) > 2 * threads:
                yield next_result()
        while pending:
            yield next_result()
    finally:
        pool.shutdown(cancel_futures=True)


def _done_here(work: Callable[[Item], Result], item: Item) -> Future[Result]:
    """Work in this thread, and hold any error back so that the first fault in the data is the one reported."""
    future: Future[Result] = Future()
    try:
        future.set_result(work(item))
    except Exception as error:
        future.set_exception(error)
    return future
