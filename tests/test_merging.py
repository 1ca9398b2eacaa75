"""Groups, saved models, merges and clusters are all one addition."""

import csv
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import CARS

import sixsums
from sixsums import DataError, ModelError
from sixsums.exact.sums.running import RunningTotal

random = np.random.default_rng(13)
DATA = pd.DataFrame(
    {
        "site": random.choice(["north", "south", "east"], 240),
        "year": random.choice([999, 2024], 240),
        "kind": np.repeat(list("abcd"), 60),
        "x": random.normal(1e6, 1, 240),
        "w": random.uniform(1, 2, 240),
        "y": random.normal(size=240),
    }
)
MODELS = [
    {"formula": "y ~ x"},
    {"formula": "y ~ 0 + x + I((x - 1e6)^2)", "weights": "w"},
    {"formula": "y ~ log(x)", "sigma": "w", "absolute_sigma": True},
    {"formula": "y ~ kind + x", "where": "w < 1.9", "unit": "y: degF -> degC"},
    {"formula": "y ~ x", "se": "HC3", "level": 0.9},
    {"formula": "y ~ x", "cluster": "kind"},
]


@pytest.mark.parametrize("model", MODELS)
def test_each_group_is_the_fit_of_its_rows(model):
    groups = sixsums.fit_groups(DATA, by=["site", "year"], **model)
    entries, table = groups.to_dict()["groups"], groups.to_arrow().to_pylist()
    assert list(groups) == [(site, year) for site in ("east", "north", "south") for year in (999, 2024)]
    for (key, rows), entry, row in zip(DATA.groupby(["site", "year"]), entries, table, strict=True):
        alone = sixsums.fit(rows, **model).to_dict()
        assert entry == {"group": dict(zip(["site", "year"], key, strict=True)), "status": "ok", **alone}
        assert groups[key].to_dict() == alone
        assert all(row[name] == alone[name] for name in ("n", "dropped", "rss", "sigma", "r2", "adj_r2", "f", "f_p"))
        for term in alone["terms"]:
            name = term.pop("term")
            assert {field: row[name if field == "estimate" else f"{name}_{field}"] for field in term} == term


GROUPED = "id,x,y\n007,1,1\n007,2,3\n007,3,4\n7,1,5\n7,1,6\n=cmd(),1,\n,1,1\nlone,2,2\n"


def test_thousands_of_groups_keep_their_own_results():
    random = np.random.default_rng(0)
    data = {"g": np.arange(30_000) % 5000, "x": random.normal(size=30_000), "y": random.normal(size=30_000)}
    table = sixsums.fit_groups(data, "y ~ x", by="g").to_arrow().to_pylist()
    assert [row["g"] for row in table] == list(range(5000))
    for row in table[::97]:
        own = sixsums.fit(x=data["x"][row["g"] :: 5000], y=data["y"][row["g"] :: 5000])
        assert (row["x"], row["x_std_error"], row["sigma"]) == (own.slope, own.std_error["x"], own.sigma)


def test_a_degenerate_group_spoils_nothing(run, write):
    result = run("fit", write(GROUPED), "--by", "id", "--format", "json").json
    statuses = {group["group"]["id"]: group["status"] for group in result["groups"]}
    assert list(statuses) == ["007", "7", "=cmd()", "lone"]
    assert (statuses["007"], "constant" in statuses["7"], "one row" in statuses["lone"]) == ("ok", True, True)
    assert result["groups"][0]["terms"][1]["estimate"] == 1.5
    assert (result["groups"][2]["n"], result["groups"][2]["dropped"]) == (0, 1)
    assert result["warnings"] == ["Dropped 1 row with no value of id."]
    for format in ("text", "markdown", "latex"):
        assert "1.5" in run("fit", "data.csv", "--by", "id", "--format", format, "--exact").out


@pytest.mark.parametrize("by", ["id", ["id", "x"]])
def test_iteration_length_and_lookup_agree_on_a_group_with_no_usable_rows(write, by):
    fits = sixsums.fit_groups(write(GROUPED), "y ~ x", by=by)
    empty = "=cmd()" if by == "id" else ("=cmd()", 1)
    assert sum(fits[key].n for key in fits) == 6
    assert all(key in fits for key in fits)
    assert len(list(fits)) == len(fits) == len(fits.to_dict()["groups"]) - 1
    assert empty not in fits
    with pytest.raises(KeyError, match="No row of this group"):
        fits[empty]
    assert fits.to_arrow()["status"].to_pylist().count("No row of this group could be used.") == 1


def test_in_takes_every_key_that_lookup_takes():
    fits = sixsums.fit_groups(DATA, "y ~ x", by="year")
    assert ("2024" in fits, fits["2024"] == fits[2024], 2025 in fits) == (True, True, False)


def test_our_text_in_csv_is_never_a_formula(run, write):
    rows = list(csv.reader(io.StringIO(run("fit", write(GROUPED), "--by", "id", "--format", "csv").out)))
    assert [row[0] for row in rows] == ["id", "007", "7", "'=cmd()", "lone"]
    assert "\n'@sum,-1" in run("fit", write("@sum,y\n1,2\n2,1\n"), "--format", "csv").out


def test_grouped_fits_save_merge_and_predict(tmp_path):
    whole = sixsums.fit_groups(DATA, "y ~ x", by="kind")
    sixsums.fit_groups(DATA[:100], "y ~ x", by="kind").save(tmp_path / "first.json")
    merged = sixsums.load(tmp_path / "first.json") + sixsums.fit_groups(DATA[100:], "y ~ x", by="kind")
    assert merged.to_dict(exact=True) == whole.to_dict(exact=True)
    assert merged.to_pandas().equals(whole.to_pandas())
    assert merged.predict(DATA)["pi_low"][60:120] == pytest.approx(whole["b"].predict(DATA[60:120])["pi_low"])
    assert whole.rows()["leverage"].sum() == pytest.approx(8)
    with pytest.raises(DataError, match='"kind" = "z"'):
        merged.predict({"kind": ["z"], "x": [1]})


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_model_gives_back_the_same_bits(tmp_path, model):
    fit = sixsums.fit(DATA, **model)
    fit.save(tmp_path / "model.json")
    for copy in (sixsums.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert copy == fit
        assert copy.to_dict(exact=True) == fit.to_dict(exact=True)
        assert copy.predict(DATA).to_dicts() == fit.predict(DATA).to_dicts()
        assert copy.rows(data=DATA).to_dicts() == fit.rows().to_dicts()


def test_the_saved_sums_are_readable(tmp_path):
    sixsums.fit(CARS).save(tmp_path / "model.json")
    (table,) = json.loads((tmp_path / "model.json").read_text())["sums"]
    assert table["of"] == ["1", "speed", "dist", "speed * speed", "speed * dist", "dist * dist"]
    assert table["cells"][0]["totals"] == ["50", "770", "2149", "13228", "38482", "124903"]


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "models").glob("*.json")), ids=lambda path: path.stem)
def test_models_of_every_format_version_still_open(path):
    expected = json.loads(path.with_suffix(".result").read_text())
    found = sixsums.load(path).to_dict(exact=True)
    for ours, theirs in zip(found.get("groups", [found]), expected.get("groups", [expected]), strict=True):
        assert all(ours[key] == theirs[key] for key in ("formula", "n", "dropped", "excluded", "rss", "sigma", "r2"))
        for term, other in zip(ours["terms"], theirs["terms"], strict=True):
            assert (term.pop("term"), term.pop("exact")) == (other.pop("term"), other.pop("exact"))
            assert term == pytest.approx(other, rel=1e-10)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace("38482", "38483"), "damaged"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer"),
        (lambda text: "{}", "not a saved model"),
        (lambda text: "x,y\n1,2\n", "not a saved model"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, spoil, words):
    sixsums.fit(CARS).save(path := tmp_path / "model.json")
    path.write_text(spoil(path.read_text()))
    with pytest.raises(DataError, match=words):
        sixsums.load(path)


@pytest.mark.parametrize("model", MODELS[:4])
def test_parts_that_saw_other_levels_or_cannot_be_solved(model):
    parts = [sixsums.fit(DATA[start:stop], **model) for start, stop in ((180, 240), (0, 2), (2, 180))]
    assert sum(parts).to_dict(exact=True) == sixsums.fit(DATA, **model).to_dict(exact=True)


def test_a_merge_never_gives_classical_errors_for_robust_ones():
    merged = sixsums.fit(DATA[:99], "y ~ x", se="HC1") + sixsums.fit(DATA[99:], "y ~ x", se="HC1")
    assert list(merged.std_error.values()) == [None, None]
    assert "merge" in merged.warnings[0]


@pytest.mark.parametrize(
    "other", [{"degree": 2}, {"unit": "speed: mph -> km/h"}, {"weights": "speed"}, {"where": "dist > 2"}]
)
def test_different_models_are_not_merged(other):
    with pytest.raises(ModelError, match="differ in"):
        sixsums.fit(CARS) + sixsums.fit(CARS, **other)


def test_a_month_is_taken_in_once(run):
    for name, rows in {"all": DATA[:150], "march": DATA[150:], "whole": DATA}.items():
        rows.to_csv(f"{name}.csv")
        run("fit", f"{name}.csv", "y ~ x + kind", "--save", f"{name}.json")
    command = ["merge", "all.json", "march.json", "--save", "all.json", "--format", "json", "--exact"]
    assert run(*command).json == run("merge", "whole.json", "--format", "json", "--exact").json
    before, again = Path("all.json").read_bytes(), run(*command)
    assert (again.code, "--allow-repeats" in again.err, Path("all.json").read_bytes()) == (1, True, before)
    assert run(*command, "--allow-repeats").json["n"] == 330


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
    for options in (["y ~ x * kind"], ["y ~ x", "--by", "site", "--weights", "w"]):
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


def test_a_running_total_keeps_the_order_and_does_no_quadratic_work():
    work = []

    class Part(list):
        cells = property(len)

        def __add__(self, later):
            work.append(len(self) + len(later))
            return Part([*self, *later])

    running = RunningTotal()
    for k in range(1024):
        running.take_in(Part([k]))
    assert running.whole() == list(range(1024))
    assert sum(work) < 20 * 1024


def test_rows_sorted_by_group_give_the_fits_of_shuffled_ones(write, small_chunks):
    lines = [f"{k // 7},{k % 13}.5,{k * k % 31}\n" for k in range(7000)]
    paths = [
        write("".join(["g,x,y\n", *rows]), name)
        for rows, name in ((lines, "a.csv"), (lines[::2] + lines[1::2], "b.csv"))
    ]
    first, second = (sixsums.fit_groups(path, "y ~ x", by="g").to_arrow() for path in paths)
    assert (first.num_rows, first) == (1000, second)
    first, second = (sixsums.fit(path, "y ~ x", cluster="g").to_dict() for path in paths)
    assert first["clusters"] == 1000
    assert first["terms"][1]["std_error"] == pytest.approx(second["terms"][1]["std_error"], rel=1e-10)
