"""A hint to the processor, for loops that jump about in a table larger than its cache."""

from typing import Any

from numba import types

from .machine import instruction
from .vectors import Code

AHEAD = 24
"""How many rows ahead a loop asks for its memory."""


@instruction(types.void, types.int64)
def prefetch(builder: Any, address: Any) -> None:
    """Start to load the memory at an address, which need not be valid."""
    Code(builder).prefetch(address)
