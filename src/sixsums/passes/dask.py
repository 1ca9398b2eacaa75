"""A pass on a Dask cluster. Each worker reads and sums its own piece, and only the sums travel."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from pkgutil import resolve_name
from typing import Any, TypeVar

from ..design.design import Design
from ..errors import DataError, SixsumsError, UsageError
from ..read.frames.columns import columns_of
from ..read.frames.memory import MemoryTable
from ..read.table import Reading, Schema, Table
from .parcels import Parcel
from .scan import progress, scan
from .tally import Tally, total

Total = TypeVar("Total")

_CONNECT_SECONDS = 10
# How long a cluster may be without workers, or its scheduler silent.
_PATIENCE_SECONDS = 30
_POLL_SECONDS = 1
# Looked up by the standard library, so that a machine needs no part of this version to answer.
_VERSION = "sixsums:__version__"
# Dask warns of a larger message.
_CHUNK_BYTES = 1 << 23


class NoClusterError(DataError):
    """The cluster cannot be reached, so no work was begun."""


class _ClusterError(Exception):
    """A fault of the cluster itself, which no other way of cutting the data can mend."""


def _check_version(machine: str, found: object, wanted: str) -> None:
    if found != wanted:
        has = f"has sixsums {found}" if isinstance(found, str) else f"cannot import sixsums ({found})"
        raise _ClusterError(f"{machine} {has}, but this is {wanted}. Install the same version on every machine.")


def _check_versions(client: Any) -> None:
    wanted = resolve_name(_VERSION)
    try:
        found = client.run_on_scheduler(resolve_name, _VERSION, callback_timeout=_PATIENCE_SECONDS)
    except ImportError as error:
        found = error
    _check_version(f"The scheduler at {client.scheduler.address}", found, wanted)
    answers = client.run(resolve_name, _VERSION, on_error="return", callback_timeout=_PATIENCE_SECONDS)
    for address, found in answers.items():
        # A worker that has just been lost does no harm: its pieces go to the others.
        if not isinstance(found, OSError):
            _check_version(f"The worker at {address}", found, wanted)


def _on_worker(version: str, work: Parcel, piece: Table) -> Parcel:
    """Do a piece of work, unless this worker joined after the check of versions and has another."""
    _check_version("A worker", resolve_name(_VERSION), version)
    return Parcel(work.value(piece))


def _on_partition(
    version: str, work: Parcel, frame: Any, reading: Reading, schema: Schema, source: str, first_row: int
) -> Parcel:
    columns = columns_of(frame.reset_index(drop=True)) or {}
    own = Schema(source, tuple(schema[name] for name in columns))
    return _on_worker(version, work, MemoryTable(columns, reading, source, first_row, own))


def _close(client: Any) -> None:
    """Close a client of our own, without the traceback that Dask logs if it was trying to reconnect."""

    def has_no_traceback(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    logger.addFilter(has_no_traceback)
    try:
        # A silent scheduler does not answer the farewell either.
        with suppress(TimeoutError):
            client.close(timeout=_CONNECT_SECONDS)
    finally:
        logger.removeFilter(has_no_traceback)


@contextmanager
def _client(scheduler: Any) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise UsageError('A cluster needs the dask extra: in the checkout, run pip install ".[dask]".') from error
    try:
        client = (
            scheduler
            if isinstance(scheduler, Client)
            else Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        )
    except (OSError, ValueError) as error:
        raise NoClusterError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    place = f" at {client.scheduler.address}" if client.scheduler else ""
    if client.status != "running":
        raise NoClusterError(f"The Dask client is {client.status}. Connect a new one, or give a scheduler's address.")
    try:
        _check_versions(client)
        yield client
    except _ClusterError as error:
        raise DataError(str(error)) from error
    except KilledWorker as error:
        raise DataError(f"The cluster lost too many workers: {error}") from error
    except FileNotFoundError as error:
        raise DataError(f"A worker cannot find {error.filename}. All need the files at the same path.") from error
    except Exception as error:
        # Once a client has lost its scheduler, its calls fail in many ways.
        if isinstance(error, CancelledError | CommClosedError | TimeoutError) or client.status != "running":
            raise DataError(
                f"The Dask scheduler{place} was lost, stopped answering or cancelled the work. "
                "Check that it is running, and fit again."
            ) from error
        raise
    finally:
        if client is not scheduler:
            _close(client)


def _result(client: Any, future: Any) -> Any:
    """Wait for a piece for as long as the scheduler answers and has workers."""
    timeout, last_worker = _POLL_SECONDS, time.monotonic()
    while True:
        try:
            return future.result(timeout)
        except TimeoutError:
            if future.status == "error":
                return future.result()
        # The sums of many groups may need longer than one wait to travel.
        timeout = 2 * timeout if future.done() else _POLL_SECONDS
        if client.nthreads(callback_timeout=_PATIENCE_SECONDS):
            last_worker = time.monotonic()
        elif time.monotonic() - last_worker > _PATIENCE_SECONDS:
            address = client.scheduler.address
            raise _ClusterError(
                f"The Dask scheduler at {address} has had no workers for {_PATIENCE_SECONDS} seconds. "
                f"Start some with: dask worker {address}"
            )


def _results(client: Any, futures: list[Any]) -> Iterator[Any]:
    report, count = progress.get(), len(futures)
    try:
        for done in range(1, count + 1):
            yield _result(client, futures.pop(0))
            if report:
                report(done, count)
    finally:
        if report:
            report(0, 0)


def _sent(client: Any, work: Parcel) -> Any:
    """Return a future of the work, which the cluster can make again if it loses a worker."""
    starts = range(0, len(work.content), _CHUNK_BYTES)
    chunks = [client.submit(bytes, work.content[start : start + _CHUNK_BYTES], pure=False) for start in starts]
    return client.submit(Parcel.of_chunks, *chunks, pure=False)


def scan_on_cluster(design: Design, table: Table, scheduler: Any) -> Tally:
    return on_cluster(design, table, scheduler, partial(scan, design, threads=1), partial(total, design))


def on_cluster(
    design: Design,
    table: Table,
    scheduler: Any,
    work: Callable[[Table], Any],
    combine: Callable[[Iterable[Any]], Total],
    names_rows: bool = False,
) -> Total:
    """Let the workers do some work on each piece of a table, and combine the results in the order of the rows.

    If the work `names_rows`, each piece knows where its rows are in the whole.
    """
    from ..read.frames.streams import DaskTable

    version, parcel = resolve_name(_VERSION), Parcel(work)
    if isinstance(table, DaskTable):
        return _on_frame(design, table, scheduler, parcel, combine, names_rows)

    def run(client: Any, sent: Any, split: bool) -> Total:
        futures = [client.submit(_on_worker, version, sent, piece, pure=False) for piece in table.pieces(split)]
        return combine(result.value for result in _results(client, futures))

    with _client(scheduler) as client:
        sent = _sent(client, parcel)
        try:
            return run(client, sent, split=not names_rows)
        except SixsumsError:
            # A piece knows neither its line numbers nor whether it starts within quotes. A whole file does.
            if names_rows or len(table.pieces(split=True)) == len(table.pieces(split=False)):
                raise
            return run(client, sent, split=False)


def _on_frame(
    design: Design,
    table: Any,
    scheduler: Any,
    work: Parcel,
    combine: Callable[[Iterable[Any]], Total],
    names_rows: bool,
) -> Total:
    import dask

    names = list(dict.fromkeys(table.schema[name].name for name in design.schema.names))
    parts, version = table.frame[names].to_delayed(), resolve_name(_VERSION)
    shared = [dask.delayed(value, traverse=False) for value in (table.reading, table.schema)]

    def run(compute: Callable[[list[Any]], Iterable[Any]], sent: Any) -> Total:
        places = [(f"partition {k}", 0) for k in range(len(parts))]
        if names_rows:
            lengths = compute(list(map(dask.delayed(len), parts[:-1])))
            places = [(table.schema.source, start) for start in accumulate(lengths, initial=0)]
        task = dask.delayed(_on_partition)
        tasks = [task(version, sent, part, *shared, *place) for part, place in zip(parts, places, strict=True)]
        return combine(result.value for result in compute(tasks))

    if scheduler is None:
        # Dask's default is the `get` of a client, if there is one, and that cluster needs the same checks.
        scheduler = getattr(dask.base.get_scheduler(), "__self__", None)
    if scheduler is None:
        return run(lambda tasks: dask.compute(*tasks), dask.delayed(work, traverse=False))
    with _client(scheduler) as client:
        return run(lambda tasks: _results(client, client.compute(tasks)), _sent(client, work))
