"""The first pass on a Dask cluster. Each worker reads and sums its own piece, and only the sums travel."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import DataError, SixsumsError, UsageError
from ..model.model import Model
from ..model.scan import progress, scan
from ..model.tally import Tally, total
from ..read.frames.columns import columns_of
from ..read.frames.memory import MemoryTable
from ..read.table import Reading, Schema, Table

_CONNECT_SECONDS = 10


def _scan_partition(frame: Any, model: Model, reading: Reading, schema: Schema, number: int) -> Tally:
    table = MemoryTable(columns_of(frame) or {}, reading, f"partition {number}")
    # The kinds of the columns are those of the whole frame, whatever this part of it looks like.
    table.schema = Schema(table.schema.source, tuple(schema[name] for name in table.schema.names))
    return scan(model, table, threads=1)


@contextmanager
def _client(scheduler: Any) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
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
    try:
        yield client
    except KilledWorker as error:
        raise DataError(f"The cluster lost too many workers: {error}") from error
    except FileNotFoundError as error:
        raise DataError(f"A worker cannot find {error.filename}. All need the files at the same path.") from error
    finally:
        if client is not scheduler:
            client.close()


def _results(futures: list[Any]) -> Iterator[Tally]:
    report, count = progress.get(), len(futures)
    try:
        for done in range(1, count + 1):
            yield futures.pop(0).result()
            if report:
                report(done, count)
    finally:
        if report:
            report(0, 0)


def scan_on_cluster(model: Model, table: Table, scheduler: Any) -> Tally:
    from ..read.frames.streams import DaskTable

    if isinstance(table, DaskTable):
        import dask

        names = list(dict.fromkeys(table.schema[name].name for name in model.schema.names))
        shared = [dask.delayed(value, traverse=False) for value in (model, table.reading, table.schema)]
        tasks = [
            dask.delayed(_scan_partition)(part, *shared, k) for k, part in enumerate(table.frame[names].to_delayed())
        ]
        if scheduler is None:
            return total(model, dask.compute(*tasks))
        with _client(scheduler) as client:
            return total(model, _results(client.compute(tasks)))

    def run(client: Any, split: bool) -> Tally:
        futures = [client.submit(scan, model, piece, 1, pure=False) for piece in table.pieces(split)]
        return total(model, _results(futures))

    with _client(scheduler) as client:
        try:
            return run(client, split=True)
        except SixsumsError:
            # A piece knows neither its line numbers nor whether it starts within quotes. A whole file does.
            if len(table.pieces(split=True)) == len(table.pieces(split=False)):
                raise
            return run(client, split=False)
