"""Instructions that Numba has no spelling for: raw pointers, bit casts, and products without rounding."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Pointer: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])

I32, I64, I128, F64 = ir.IntType(32), ir.IntType(64), ir.IntType(128), ir.DoubleType()
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a helper of the kernel."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a helper into each loop that calls it, so that the loop can be vectorised."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits LLVM code callable from compiled code."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def typed(_context: Any, *arguments: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                given = zip(cgutils.unpack_tuple(builder, packed[0]), arguments, parameters, strict=True)
                return emit(builder, *(context.cast(builder, *argument) for argument in given))

            return result(types.StarArgTuple.from_types(arguments)), generate

        return intrinsic(typed)

    return decorate


def _pointer_to(element: Any, machine_type: Any) -> Any:
    make = instruction(types.CPointer(element), types.int64)
    return make(lambda builder, address: builder.inttoptr(address, machine_type.as_pointer()))


bytes_at = _pointer_to(types.int8, ir.IntType(8))
words_at = _pointer_to(types.uint64, I64)
digits_at = _pointer_to(types.uint32, I32)
floats_at = _pointer_to(types.float64, F64)
singles_at = _pointer_to(types.float32, ir.FloatType())
integers_at = _pointer_to(types.int64, I64)
bits_of = instruction(types.int64, types.float64)(lambda builder, value: builder.bitcast(value, I64))
float_of = instruction(types.float64, types.int64)(lambda builder, bits: builder.bitcast(bits, F64))
bit_length = instruction(types.int64, types.int64)(
    lambda builder, value: builder.sub(I64(64), builder.ctlz(value, ir.IntType(1)(0)))
)
fma = instruction(types.float64, *[types.float64] * 3)(lambda builder, a, b, c: builder.fma(a, b, c))
"""a · b + c, rounded once."""
sqrt = instruction(types.float64, types.float64)(
    lambda builder, value: builder.call(builder.module.declare_intrinsic("llvm.sqrt", [F64]), [value])
)
"""NumPy's would call the C library."""
high_word = instruction(types.uint64, types.uint64, types.uint64)(
    lambda builder, a, b: builder.trunc(
        builder.lshr(builder.mul(builder.zext(a, I128), builder.zext(b, I128)), I128(64)), I64
    )
)
"""The upper 64 bits of a product."""
