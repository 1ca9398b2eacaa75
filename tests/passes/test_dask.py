"""A Dask cluster gives the same bits, and its failures are named."""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict

import flint
import numpy as np
import pandas as pd
import pytest
from conftest import CARS
from sites import DATA

import sixsums
from sixsums import DataError
from sixsums.design.rows import Rows
from sixsums.moments.effects import solver
from sixsums.passes.parcels import Parcel
from sixsums.read.frames.streams import DaskTable


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(processes=True, silence_logs=50, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def pieces(monkeypatch):
    monkeypatch.setattr("sixsums.read.text.delimited.PIECE_BYTES", 100_000)


def test_a_cluster_gives_the_same_bits(cluster, pieces, run, tmp_path):
    (tmp_path / "parts").mkdir()
    pd.concat([DATA] * 40).to_csv("parts/large.csv")
    DATA.to_csv("parts/packed.csv.gz")
    DATA.to_parquet("parts/groups.parquet", row_group_size=50)
    assert len(sixsums.fit("parts", "y ~ x")._source.table.pieces(split=True)) > 10
    folded = ["y ~ x + kind", "--folds", "7"]
    for options in (["y ~ x * kind"], folded, ["y ~ x | site + kind"], ["y ~ x", "--by", "site", "--weights", "w"]):
        command = ["fit", "parts", *options, "--format", "json", "--exact"]
        assert run(*command, "--scheduler", cluster.scheduler.address).json == run(*command).json


def test_a_cluster_names_the_true_line_and_copes_with_line_breaks_in_cells(cluster, pieces, write):
    rows = "".join(f'"a\n1,1,1\nb",{k},{k % 9}\n' for k in range(30_000))
    path = write("note,x,y\n" + rows)
    assert sixsums.fit(path, "y ~ x", scheduler=cluster) == sixsums.fit(path, "y ~ x")
    with pytest.raises(DataError, match="line 90002"):
        sixsums.fit(write("note,x,y\n" + rows + "c,oops,1\nd,1,1\n"), "y ~ x", scheduler=cluster)


def test_a_dask_frame(cluster):
    import dask.dataframe

    frame, expected = dask.dataframe.from_pandas(DATA, npartitions=5), sixsums.fit(DATA, "y ~ x + kind")
    assert sixsums.fit(frame, "y ~ x + kind", scheduler=cluster) == sixsums.fit(frame, "y ~ x + kind") == expected


def _alike(found, expected):
    """Compare two documents, with their floats to 1e-10."""
    if isinstance(expected, dict):
        return found.keys() == expected.keys() and all(_alike(found[key], expected[key]) for key in expected)
    if isinstance(expected, list | tuple):
        return len(found) == len(expected) and all(map(_alike, found, expected))
    return found == (pytest.approx(expected, rel=1e-10, abs=0) if isinstance(expected, float) else expected)


@contextmanager
def no_rows_here():
    """Fail if this process makes rows of a batch. The workers are other processes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rows, "of", lambda *_: pytest.fail("Rows came to the client."))
        yield


# The errors wander, so that any result about order changes if the pieces change places.
SERIES = DATA.assign(y=DATA.y.cumsum() + 60 * (DATA.index == 200), firm=DATA.index % 17, z=DATA.x + DATA.w).round(5)


@pytest.fixture
def cut_file(monkeypatch, tmp_path):
    monkeypatch.setattr("sixsums.read.text.delimited.PIECE_BYTES", 4000)
    SERIES.to_csv(path := tmp_path / "series.csv", index=False)
    assert len(sixsums.fit(path, "y ~ x")._source.table.pieces(split=True)) > 2
    return path


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + kind", {"se": "HC3", "weights": "w"}),
        ("y ~ x", {"se": "HAC", "lags": 100}),
        ("y ~ x", {"cluster": "firm", "where": "kind != 'b'"}),
        ("y ~ x", {"cluster": ["firm", "kind"]}),
        ("y ~ w | firm + site", {"cluster": "kind"}),
        ("y ~ 1 | firm | x ~ z", {"se": "HC1"}),
        ("y ~ x", {"deming": 2}),
        ("y ~ x", {"by": "kind", "se": "HAC"}),
        ("y ~ x | site", {"by": "kind", "cluster": "firm"}),
    ],
)
def test_robust_errors_are_gathered_on_the_workers(cluster, cut_file, monkeypatch, formula, options):
    monkeypatch.setattr("sixsums.passes.dask._CHUNK_BYTES", 20_000)

    def results(**more):
        if "by" in options:
            return sixsums.fit_groups(cut_file, formula, **options, **more).to_dicts()
        return sixsums.fit(cut_file, formula, **options, **more).to_dict()

    with no_rows_here():
        found = results(scheduler=cluster)
    assert _alike(found, results())


@pytest.mark.parametrize("is_frame", [False, True])
def test_a_check_on_the_workers_names_the_true_row(cluster, cut_file, is_frame):
    import dask.dataframe

    data = dask.dataframe.from_pandas(SERIES, npartitions=4) if is_frame else cut_file

    def results(data, **options):
        fit = sixsums.fit(data, "y ~ x + log(w) + site", se="HAC", **options)
        return fit.to_dict(), asdict(fit.check()), fit.means("site").to_dicts()

    with no_rows_here():
        found = results(data, scheduler=cluster)
    assert _alike(found, results(SERIES if is_frame else data))
    assert ("row 201" if is_frame else "line 202") in str(found)


def test_a_dask_frame_without_a_cluster_is_gathered_by_partition(monkeypatch):
    import dask.dataframe

    frame, options = dask.dataframe.from_pandas(SERIES, npartitions=4), {"se": "HAC"}
    curve = sixsums.fit_curve(frame, "y ~ a * exp(b * w)", **options)
    assert _alike(dict(curve.std_error), dict(sixsums.fit_curve(SERIES, "y ~ a * exp(b * w)", **options).std_error))
    monkeypatch.setattr(DaskTable, "_batches", lambda *_: pytest.fail("The partitions were read one by one."))
    fits = (sixsums.fit(data, "y ~ x", **options) for data in (frame, SERIES))
    assert _alike(*((fit.to_dict(), asdict(fit.check())) for fit in fits))


def test_the_workers_notice_changed_rows_and_a_fit_outlives_its_cluster(cluster, cut_file):
    from distributed import Client

    with Client(cluster.scheduler.address, set_as_default=False) as client:
        fit, spare = (sixsums.fit(cut_file, "y ~ x", scheduler=client) for _ in range(2))
        text = cut_file.read_text()
        cut_file.write_text(text.replace(str(SERIES.y[230]), str(SERIES.y[230])[:-1] + "0"))
        with no_rows_here(), pytest.raises(DataError, match="no longer match"):
            spare.check()
    cut_file.write_text(text)
    assert str(fit.check()) == str(sixsums.fit(cut_file, "y ~ x").check())


def test_a_parcel_keeps_every_bit_of_a_ball_and_carries_a_solver_that_has_factors(monkeypatch):
    with flint.ctx.workprec(300):
        third = flint.arb(1) / 3
    monkeypatch.setattr(solver, "_PATIENCE", 0)
    used = sixsums.fit(SERIES, "y ~ x | firm + site", se="HC1")._record.estimate().absorption.solver
    sums = used._system.weights.floats()[:, None] * (np.arange(20)[:, None] % 17 > 0)
    sums[17:] += (sums[:17].sum() - sums[17:].sum()) / 3
    expected = used.solve(sums)
    assert used._factors
    ball, undefined, copy = pickle.loads(pickle.dumps(Parcel([third, flint.arb("nan"), used]))).value
    assert (ball.mid().man_exp(), ball.contains(third), undefined.is_finite()) == (third.mid().man_exp(), True, False)
    assert np.array_equal(copy.solve(sums), expected)


def test_a_worker_killed_midway(cluster, pieces, write):
    path = write("x,y\n" + "".join(f"{k},{k * k % 1009}.25\n" for k in range(1_500_000)))
    before = cluster.run(lambda dask_worker: (os.getpid(), dask_worker.state.executed_count))
    address, (pid, executed) = next(iter(before.items()))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sixsums.fit, path, scheduler=cluster)
        while (
            cluster.run(lambda dask_worker: dask_worker.state.executed_count, workers=[address])[address] < executed + 3
        ):
            time.sleep(0.01)
        os.kill(pid, signal.SIGKILL)
        assert not running.done()
        assert running.result(timeout=120) == sixsums.fit(path)


def test_a_worker_with_another_version_is_named(cluster, monkeypatch):
    addresses = sorted(cluster.nthreads())
    try:
        cluster.run(exec, "import sixsums; sixsums.__version__ = '0.0.1'", workers=addresses[:1])
        with pytest.raises(DataError, match=f"{addresses[0]} has sixsums 0.0.1, but this is {sixsums.__version__}"):
            sixsums.fit(CARS, scheduler=cluster)
        cluster.run(exec, "import sixsums; sixsums.__version__ = '0.0.1'")
        # As if they had all joined after the check.
        monkeypatch.setattr("sixsums.passes.dask._check_versions", lambda client: None)
        with pytest.raises(DataError, match=r"A worker has sixsums 0\.0\.1"):
            sixsums.fit(CARS, scheduler=cluster)
    finally:
        cluster.run(exec, f"import sixsums; sixsums.__version__ = {sixsums.__version__!r}")


def test_a_worker_without_sixsums_is_named(cluster):
    try:
        cluster.run(exec, "import sys, sixsums; sys.modules.update(hidden=sixsums, sixsums=None)")
        with pytest.raises(DataError, match=r"The worker at .* cannot import sixsums"):
            sixsums.fit(CARS, scheduler=cluster)
    finally:
        cluster.run(exec, "import sys; sys.modules['sixsums'] = sys.modules.pop('hidden')")


@pytest.fixture
def lone_scheduler(tmp_path):
    """A scheduler with no workers, in a process of its own: the process, and a client."""
    from distributed import Client

    file = str(tmp_path / "scheduler.json")
    options = ["--host", "127.0.0.1", "--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", *options, "--scheduler-file", file]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            with Client(scheduler_file=file, set_as_default=False, timeout=60) as client:
                yield process, client
        finally:
            process.kill()


def test_a_cluster_with_no_workers_is_waited_for_but_not_for_ever(lone_scheduler, monkeypatch, run):
    monkeypatch.setattr("sixsums.passes.dask._PATIENCE_SECONDS", 2)
    address = lone_scheduler[1].scheduler.address
    outcome = run("fit", CARS, "--scheduler", address)
    assert outcome.code == 1
    assert f"no workers for 2 seconds. Start some with: dask worker {address}" in outcome.err


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        ("import sixsums; sixsums.__version__ = '9'", "has sixsums 9"),
        ("sys.modules['sixsums'] = None", "cannot import"),
    ],
)
def test_the_scheduler_needs_the_same_version(lone_scheduler, spoil, words):
    _, client = lone_scheduler
    client.run_on_scheduler(exec, f"import sys; {spoil}")
    with pytest.raises(DataError, match=f"The scheduler at .* {words}"):
        sixsums.fit(CARS, scheduler=client)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGSTOP"])
def test_a_scheduler_lost_midway(lone_scheduler, monkeypatch, name):
    monkeypatch.setattr("sixsums.passes.dask._PATIENCE_SECONDS", 5)
    process, client = lone_scheduler
    address = client.scheduler.address
    with ThreadPoolExecutor() as pool:
        running = pool.submit(sixsums.fit, CARS, scheduler=address)
        while not running.done() and not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
            time.sleep(0.01)
        client.close()
        process.send_signal(getattr(signal, name))
        with pytest.raises(DataError, match=f"scheduler at {address} was lost"):
            running.result(timeout=120)
    with pytest.raises(DataError, match="client is closed"):
        sixsums.fit(CARS, scheduler=client)


def test_the_command_tells_of_a_lost_scheduler_without_a_traceback(lone_scheduler):
    process, client = lone_scheduler
    arguments = [sys.executable, "-m", "sixsums", "fit", CARS, "--scheduler", client.scheduler.address]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as command:
        while command.poll() is None and not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
            time.sleep(0.01)
        client.close()
        process.kill()
        message = command.communicate(timeout=120)[1]
    assert (command.returncode, "was lost" in message, "Traceback" in message) == (1, True, False)


def test_the_default_client_of_a_dask_frame_is_checked_too(cluster, monkeypatch):
    import dask.dataframe

    monkeypatch.setattr(sixsums, "__version__", "9")
    with dask.config.set(scheduler=cluster), pytest.raises(DataError, match="but this is 9"):
        sixsums.fit(dask.dataframe.from_pandas(DATA, npartitions=2), "y ~ x")
