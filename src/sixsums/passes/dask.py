"""The first pass on a Dask cluster. Each worker reads and sums its own piece, and only the sums travel."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any

from ..design.design import Design
from ..errors import DataError, SixsumsError, UsageError
from ..read.frames.columns import columns_of
from ..read.frames.memory import MemoryTable
from ..read.table import Reading, Schema, Table
from .scan import progress, scan
from .tally import Tally, total

_CONNECT_SECONDS = 10
# How long a cluster may be without workers, or its scheduler silent.
_PATIENCE_SECONDS = 30
_POLL_SECONDS = 1
# Looked up by the standard library, so that a machine needs no part of this version to answer.
_VERSION = "sixsums:__version__"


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


def _on_worker(version: str, work: Callable[..., Tally], *arguments: Any) -> Tally:
    """Do a piece of work, unless this worker joined after the check of versions and has another."""
    _check_version("A worker", resolve_name(_VERSION), version)
    return work(*arguments)


def _scan_partition(frame: Any, design: Design, reading: Reading, schema: Schema, number: int) -> Tally:
    columns, source = columns_of(frame.reset_index(drop=True)) or {}, f"partition {number}"
    table = MemoryTable(columns, reading, source, schema=Schema(source, tuple(schema[name] for name in columns)))
    return scan(design, table, threads=1)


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
        raise DataError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    place = f" at {client.scheduler.address}" if client.scheduler else ""
    try:
        if client.status != "running":
            raise _ClusterError(
                f"The Dask client is {client.status}. Connect a new one, or give a scheduler's address."
            )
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


def _results(client: Any, futures: list[Any]) -> Iterator[Tally]:
    report, count = progress.get(), len(futures)
    try:
        for done in range(1, count + 1):
            yield _result(client, futures.pop(0))
            if report:
                report(done, count)
    finally:
        if report:
            report(0, 0)


def scan_on_cluster(design: Design, table: Table, scheduler: Any) -> Tally:
    from ..read.frames.streams import DaskTable

    version = resolve_name(_VERSION)
    if isinstance(table, DaskTable):
        import dask

        names = list(dict.fromkeys(table.schema[name].name for name in design.schema.names))
        shared = [dask.delayed(value, traverse=False) for value in (design, table.reading, table.schema)]
        tasks = [
            dask.delayed(_on_worker)(version, _scan_partition, part, *shared, k)
            for k, part in enumerate(table.frame[names].to_delayed())
        ]
        if scheduler is None:
            # Dask's default is the `get` of a client, if there is one, and that cluster needs the same checks.
            scheduler = getattr(dask.base.get_scheduler(), "__self__", None)
        if scheduler is None:
            return total(design, dask.compute(*tasks))
        with _client(scheduler) as client:
            return total(design, _results(client, client.compute(tasks)))

    def run(client: Any, split: bool) -> Tally:
        futures = [
            client.submit(_on_worker, version, scan, design, piece, 1, pure=False) for piece in table.pieces(split)
        ]
        return total(design, _results(client, futures))

    with _client(scheduler) as client:
        try:
            return run(client, split=True)
        except SixsumsError:
            # A piece knows neither its line numbers nor whether it starts within quotes. A whole file does.
            if len(table.pieces(split=True)) == len(table.pieces(split=False)):
                raise
            return run(client, split=False)
