"""A recorded tape, played by the kernel for many fits."""

import math
from array import array
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..algebra.rounding import Pending, Wanted, ratio
from ..kernel import fields as f
from ..kernel import tape_fields as t
from ..sums.plan import Array
from .tape import Operand, Tape

_KINDS = {np.dtype("f8"): f.FLOAT64, np.dtype("f4"): f.FLOAT32, np.dtype("i8"): f.INT64}
_OPERATIONS = {Wanted.ROUNDED: t.ROUNDED, Wanted.ROOT: t.ROUNDED_ROOT, Wanted.ENCLOSED: t.ENCLOSED}


class Question(NamedTuple):
    """What is wanted of each fit, as symbols or as arrays of Python integers."""

    results: Mapping[Any, Pending]
    pivots: Sequence[Any]
    """For each column, a number that is zero if the column depends on those before it."""
    risk: tuple[Any, Any]
    """A ratio that must be below a half for the results to count."""


class Answers(NamedTuple):
    verdicts: Array
    results: dict[Any, Array]
    """The last axis runs over the fits. What is enclosed has three rows: high, low and radius."""

    @classmethod
    def empty(cls, results: Mapping[Any, Pending], count: int) -> "Answers":
        shapes = {key: (3, count) if value.wanted is Wanted.ENCLOSED else (count,) for key, value in results.items()}
        return cls(np.empty(count, np.int8), {key: np.empty(shape) for key, shape in shapes.items()})

    def part(self, some: slice) -> "Answers":
        return Answers(self.verdicts[some], {key: found[..., some] for key, found in self.results.items()})


class Player:
    """The program of a question. Any number of threads may play it at once."""

    def __init__(self, tape: Tape, question: Question) -> None:
        self.results, self._tape, place = question.results, tape, 0
        for column, pivot in enumerate(() if tape.in_balls else question.pivots):
            tape.emit(t.PIVOT, column + 1, pivot)
        for wanted, above, below in question.results.values():
            self._emit(_OPERATIONS[wanted], place, above, below)
            place += 3 if wanted is Wanted.ENCLOSED else 1
        if question.risk[0] != 0:
            self._emit(t.SMALL, 0, *question.risk)
        self._program = tape.program()

    def _emit(self, operation: int, place: int, above: Operand, below: Operand) -> None:
        tape = self._tape
        if not tape.in_balls:
            tape.emit(operation, place, above, below)
            return
        value = above if below == 1 else above * tape.apply(t.RECIPROCAL, below)
        if operation == t.ROUNDED_ROOT:
            operation, value = t.ROUNDED, tape.apply(t.ROOT, value)
        tape.emit(operation, place, value)

    def in_balls(
        self, inputs: Sequence[tuple[Array, int]], answers: Answers, windows: tuple[Array, Array] | None = None
    ) -> None:
        """Fill in the answers. Each input comes with a binary exponent, and has an entry for each fit or row."""
        registers = _aligned(self._program.register_count, t.BALL_WORDS).view(np.float64)
        for register, value in self._program.constants.items():
            registers[register, : 3 * t.LANES].reshape(3, -1).T[:] = _ball_of(value)
        scales = np.ldexp(1.0, np.array([exponent for _, exponent in inputs], int).clip(max=1023)).view(np.int64)
        described = [
            (values.ctypes.data, values.strides[0], _KINDS[values.dtype], scale if exponent < 1024 else -1, 0)
            for (values, exponent), scale in zip(inputs, scales.tolist(), strict=True)
        ]
        self._play("ball_tape.run_tape", described, registers, answers, windows)

    def in_whole_numbers(self, inputs: Sequence[Array], answers: Answers) -> None:
        """Fill in the answers. Each input has a row of 32-bit digits for each fit, each digit in an int64."""
        longest = self._tape.longest(max(digits.shape[1] for digits in inputs) // 2 + 2)
        registers = _aligned(self._program.register_count, 2 * longest + 8)
        for register, value in self._program.constants.items():
            length = -(-value.bit_length() // 64)
            registers[register, 0] = length if value > 0 else -length
            registers[register, 1 : length + 1] = np.frombuffer(abs(value).to_bytes(8 * length, "little"), "<i8")
        described = [(digits.ctypes.data, digits.strides[0], f.INT64, 0, digits.shape[1]) for digits in inputs]
        self._play("whole_tape.run_tape", described, registers, answers, None)

    def _play(
        self,
        entry: str,
        described: Sequence[tuple[int, ...]],
        registers: Array,
        answers: Answers,
        windows: tuple[Array, Array] | None,
    ) -> None:
        from ..kernel.loader import load

        inputs, program = np.array(described, np.int64), self._program
        outputs = np.array([row.ctypes.data for key in self.results for row in np.atleast_2d(answers.results[key])])
        job = array("q", [program.steps.ctypes.data, len(program.steps), program.summing_count, inputs.ctypes.data])
        job.extend([outputs.ctypes.data, answers.verdicts.ctypes.data, len(answers.verdicts)])
        job.extend([bounds.ctypes.data for bounds in windows] if windows else [0, 0])
        job.extend([registers.ctypes.data, registers.shape[1]])
        load(entry)[0](job.buffer_info()[0])


def _aligned(rows: int, words: int) -> Array:
    """Return a table of zeros that starts on a cache line."""
    memory = np.zeros(rows * words + 8, np.int64)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + rows * words].reshape(rows, words)


def _ball_of(value: int) -> tuple[float, float, float]:
    high = ratio(value, 1)
    if math.isinf(high):
        return math.nan, math.nan, math.nan
    low = float(value - int(high))
    return high, low, float(abs(value - int(high) - int(low)))
