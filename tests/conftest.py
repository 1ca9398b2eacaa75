import json
import os
import re
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT.parent / "shared" / "reference"
CARS = ROOT / "examples" / "cars.csv"
LESSON = "I(dist*0.3048) ~ I(speed*1.61)"

pytest_plugins = ["browsing"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, signals or fork")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def require(present, what):
    """Skip without something from outside the project, except in CI, where that is a failure."""
    if not present:
        if os.environ.get("CI") == "true":
            pytest.fail(f"{what} is missing")
        pytest.skip(f"{what} is missing")


@contextmanager
def refused(kind, match):
    """Expect an error, and match its message as the command prints it, with flags in place of keywords."""
    with pytest.raises(kind) as caught:
        yield caught
    assert re.search(match, caught.value.for_command), caught.value.for_command


def reference_cases(load):
    """Parameters read from the reference folder, or one placeholder without it."""
    return load() if REFERENCE.is_dir() else ["no reference"]


@pytest.fixture
def reference():
    require(REFERENCE.is_dir(), "the folder ../shared/reference")
    return REFERENCE


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """The command, in this process and in an empty folder."""
    from sixsums.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a file of some kilobytes behave like one of some hundred megabytes."""
    from sixsums.read.text import chunks, delimited

    monkeypatch.setattr(chunks, "CHUNK_BYTES", 2048)
    monkeypatch.setattr(delimited, "HEAD_BYTES", 1024)


@pytest.fixture(scope="session")
def kernel():
    """Makes the compiled kernel serve small inputs too, as it does once a process has met a large one."""
    from sixsums.exact.sums import engines, plain

    assert engines.engine(10**9) is not plain


@pytest.fixture
def without_kernel():
    from sixsums.exact.sums import engines, plain

    return partial(mock.patch.object, engines, "_kernel", plain)
