"""A Dask cluster gives the same bits, and its failures are named."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from conftest import CARS
from sites import DATA

import sixsums
from sixsums import DataError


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
    for options in (["y ~ x * kind"], ["y ~ x | site + kind"], ["y ~ x", "--by", "site", "--weights", "w"]):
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
