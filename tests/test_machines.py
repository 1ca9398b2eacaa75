"""What differs between machines: Windows, narrow encodings, wheels, a broken compiler, and signals."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import tomllib
from contextlib import redirect_stdout
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import CARS, ROOT, posix_only
from packaging.requirements import Requirement

import sixsums
from sixsums.cli.app import main
from sixsums.report.document import Paragraph
from sixsums.report.terminal import as_text

ASSAY = ROOT / "examples" / "assay.csv"


def test_windows_expands_no_argument(write, tmp_path, monkeypatch, capsys):
    for name in ("data/a.csv", "data/b.csv", "dist~speed-notes-speed"):
        write(CARS.read_text(), name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("click.core.os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["sixsums", "fit", "data/*.csv", "dist~speed*speed", "--format", "json"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code
    assert json.loads(capsys.readouterr().out)["n"] == 100


def printed(value, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with redirect_stdout(stream):
        print(value)
    assert (stream.encoding, stream.errors) == (encoding, "strict")
    return stream.buffer.getvalue().decode(encoding)


PRINTABLE = {
    "fit": lambda: sixsums.fit(CARS, sigma="speed", absolute_sigma=True),
    "groups": lambda: sixsums.fit_groups({"g": [*"ΩΩΩ"], "σ": [1, 2, 3], "y": [1, 3, 4]}, "y ~ σ", by="g"),
    "rows": lambda: sixsums.fit({"Δt": [1, 2, 3], "y": [1, 3, 4]}, "y ~ Δt").rows(),
    "line": lambda: sixsums.fit(CARS).explain(),
    "matrix": lambda: sixsums.fit(ASSAY, "area ~ instrument * conc", weights="1/conc").explain(),
}


@pytest.mark.parametrize("name", PRINTABLE)
def test_everything_prints_readably_in_a_narrow_encoding(name):
    value = PRINTABLE[name]()
    assert not printed(value, "utf-8").isascii()
    for encoding in ("cp1252", "cp437", "ascii"):
        assert "\\" not in printed(value, encoding)


@pytest.mark.parametrize(
    ("text", "spelled"),
    [
        ("R² ≈ 1 ± 2 é", "R² ~= 1 ± 2 é"),
        ("2αβx − nΣx̄", "2 alpha beta x - n sum xbar"),
        ("(XᵀX)⁻¹ b₁₂", "(X'X)^-1 b_12"),
        ("合", "\\u5408"),
    ],
)
def test_only_the_missing_signs_are_spelled(text, spelled):
    assert as_text([Paragraph((text,))], encoding="cp1252") == spelled


def test_spelled_tables_stay_aligned():
    lines = printed(PRINTABLE["rows"](), "cp1252").splitlines()[:5]
    assert lines[0].startswith("Delta t")
    assert len(set(map(len, lines))) == 1


@pytest.mark.parametrize(
    ("platform", "machine", "python", "llvmlite"),
    [
        ("darwin", "x86_64", "3.12", "==0.45.1"),
        ("darwin", "x86_64", "3.14", None),
        ("darwin", "arm64", "3.12", "==0.50.0"),
        ("win32", "AMD64", "3.12", "==0.50.0"),
        ("linux", "x86_64", "3.15", "==0.50.0"),
    ],
)
def test_each_machine_has_one_pin_for_each_dependency(platform, machine, python, llvmlite):
    def applying(lines):
        environment = {"sys_platform": platform, "platform_machine": machine, "python_version": python}
        found = [Requirement(line) for line in lines if not line.startswith("#")]
        found = [entry for entry in found if not entry.marker or entry.marker.evaluate(environment)]
        specifiers = {entry.name.lower(): entry.specifier for entry in found}
        assert len(specifiers) == len(found)
        return specifiers

    needed = applying(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    pins = applying((ROOT / "requirements" / "constraints.txt").read_text().splitlines())
    assert all(str(pins[name]).removeprefix("==") in specifier for name, specifier in needed.items())
    if llvmlite is None:
        assert not needed.keys() & {"llvmlite", "numba"}
    else:
        assert pins["llvmlite"] == llvmlite
        assert ("0.46.0" in needed["llvmlite"]) == ("0.63.0" in needed["numba"]) == (llvmlite != "==0.45.1")


BROKEN_KERNELS = {
    "NUMBA_DISABLE_JIT is set": "os.environ['NUMBA_DISABLE_JIT'] = '1'",
    "import of numba halted": "sys.modules['numba'] = None",
    "import of llvmlite halted": "sys.modules['llvmlite'] = None",
    "TypeError: a later Numba": (
        "import numba\n"
        "def cfunc(*_, **__):\n"
        "    print('tried', file=sys.stderr); time.sleep(0.2); raise TypeError('a later\\nNumba')\n"
        "numba.cfunc = cfunc"
    ),
}


@pytest.mark.parametrize("cause", BROKEN_KERNELS)
def test_without_the_kernel_the_plain_engine_serves_with_one_warning(cause, write, run, tmp_path):
    x, y = np.random.default_rng(3).normal(size=(2, 20_000)).round(4)
    path = write("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    script = f"""
import os, pathlib, sys, time, warnings, platformdirs
{BROKEN_KERNELS[cause]}
platformdirs.user_cache_path = lambda name: pathlib.Path("cache")
warnings.simplefilter("always", RuntimeWarning)
from sixsums.exact.sums import engines
from sixsums.read.text import chunks, delimited
engines._SMALL = engines._WORTH_LOADING = engines._WORTH_COMPILING = 0
chunks.CHUNK_BYTES, delimited.HEAD_BYTES = 20_000, 1024
from sixsums.__main__ import run
run()
"""
    arguments = ["fit", str(path), "y ~ x", "--threads", "4", "--format", "json", "--exact"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == run(*arguments).json
    (warning,) = done.stderr.removeprefix("tried\n").splitlines()
    assert warning.startswith("warning: The compiled kernel cannot be used")
    assert cause in warning


@pytest.fixture
def writing(tmp_path):
    """Starts a command that has begun its output file, and waits on standard input for more rows."""
    sixsums.fit(CARS).save(tmp_path / "model.json")
    (tmp_path / "out.csv").write_text("earlier")
    started = []

    def start(setup=""):
        script = (
            f"import signal\nsignal.signal(signal.SIGHUP, signal.SIG_DFL)\n{setup}\n"
            "from sixsums.read import byte_source\n"
            "from sixsums.read.text import chunks\n"
            "byte_source.PIPE_HEAD_BYTES, chunks.CHUNK_BYTES = 4096, 2048\n"
            "from sixsums.__main__ import run\nrun()"
        )
        command = [sys.executable, "-c", script, "predict", "model.json", "-", "-o", "out.csv"]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path)
        started.append(process)
        process.stdin.write(b"speed\n" + b"12\n" * 10_000)
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not list(tmp_path.glob(".sixsums-*")):
            assert time.monotonic() < deadline, "the command never began its output"
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


@posix_only
@pytest.mark.parametrize(("name", "code"), [("SIGTERM", 143), ("SIGHUP", 129)])
def test_a_signal_leaves_no_partial_file(writing, tmp_path, name, code):
    process = writing()
    process.send_signal(getattr(signal, name))
    assert (process.communicate(timeout=60)[1], process.returncode) == (b"", code)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "earlier"


@posix_only
def test_nohup_is_respected(writing, tmp_path):
    process = writing("signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    process.send_signal(signal.SIGHUP)
    process.communicate(timeout=60)
    assert (process.returncode, len((tmp_path / "out.csv").read_text().splitlines())) == (0, 10_001)


def test_the_library_leaves_the_signals_alone(tmp_path):
    sixsums.fit(CARS).save_rows(tmp_path / "rows.csv")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
