"""Contenders run in turn, so that a slow moment of the machine falls on all of them."""

import ctypes
import gc
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

Contender = Callable[[], object] | list[str]
"""A call in this process, or a command."""

_SECONDS_A_CASE = 1.5
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 400
# A child inherits the memory mark of its parent, so a small process stands between.
_LAUNCHER = """import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)"""


@dataclass
class Contest:
    ours: Contender
    peers: dict[str, Contender] = field(default_factory=dict)
    limit: Callable[[], object] | None = None
    """One bare read of the data, which nothing can beat."""


def _memory(key: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1024


def _once(contender: Contender) -> tuple[float, float]:
    """Seconds, and peak megabytes: of the whole process for a command, beyond the data for a call."""
    if isinstance(contender, list):
        done = subprocess.run([sys.executable, "-S", "-c", _LAUNCHER, *contender], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr[:2000])
        seconds, megabytes = map(float, done.stdout.split())
        return seconds, megabytes
    start = time.perf_counter()
    contender()
    return time.perf_counter() - start, 0.0


def _warm_up(contender: Contender) -> float:
    """And return the peak megabytes."""
    if isinstance(contender, list):
        return _once(contender)[1]
    gc.collect()
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _memory("VmRSS")
    contender()
    return max(_memory("VmHWM") - before, 0.0)


def run(contest: Contest) -> dict[str, tuple[float, float]]:
    """Each contender's median seconds and peak megabytes."""
    contenders = {"sixsums": contest.ours, **contest.peers, **({"read": contest.limit} if contest.limit else {})}
    peaks = {name: _warm_up(contender) for name, contender in contenders.items()}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    start = time.perf_counter()
    for done in range(_MOST_ROUNDS):
        if done >= _FEWEST_ROUNDS and time.perf_counter() - start > _SECONDS_A_CASE:
            break
        for name, contender in contenders.items():
            times[name].append(_once(contender)[0])
    return {name: (statistics.median(times[name]), peaks[name]) for name in contenders}
