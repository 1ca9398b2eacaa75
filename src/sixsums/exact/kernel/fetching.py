"""A hint to the processor, for loops that jump about in a table larger than its cache."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .machine import I32, instruction

AHEAD = 24
"""How many rows ahead a loop asks for its memory."""


@instruction(types.void, types.int64)
def prefetch(builder: Any, address: Any) -> None:
    """Start to load the memory at an address, which need not be valid."""
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
    hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(hint, [builder.inttoptr(address, cgutils.voidptr_t), I32(0), I32(3), I32(1)])
