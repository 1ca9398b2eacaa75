"""Functions that stand for several terms of a formula. Each is a file, and `BASES` registers them."""

from collections.abc import Callable

from ..expression import Call, Expression
from .powers import powers

BASES: dict[str, Callable[[Call], list[Expression]]] = {"poly": powers}
