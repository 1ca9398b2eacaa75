"""A running total of values that grow as they are added, such as the sums of rows that come sorted by group."""

from functools import reduce
from operator import add
from typing import Generic, Protocol, Self, TypeVar


class Addend(Protocol):
    @property
    def cells(self) -> int:
        """Return the number of cells, which measures what an addition costs."""

    def __add__(self, later: Self, /) -> Self: ...


Value = TypeVar("Value", bound=Addend)


class RunningTotal(Generic[Value]):
    """A total that adds only values of like size, in order, since adding each to the whole takes quadratic time."""

    def __init__(self) -> None:
        self._parts: list[Value] = []

    def take_in(self, value: Value) -> Value:
        """Add a value to the total, and return the part that now holds it."""
        while self._parts and 2 * value.cells >= self._parts[-1].cells:
            value = self._parts.pop() + value
        self._parts.append(value)
        return value

    def whole(self) -> Value:
        return reduce(add, self._parts)
