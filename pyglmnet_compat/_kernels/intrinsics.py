"""Low-level operations that numba lacks: prefetching, atomics, and hints that let LLVM vectorise."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from rcompat._jit import inlined

_READ_ACCESS, _MAX_LOCALITY, _DATA_CACHE = 0, 3, 1
_FIRST_INDEX = cgutils.intp_t(0)


@inlined
def assume_nonnegative(index: int) -> int:
    """Clear the sign bit of `index`, which lets LLVM remove numba's test for a negative index."""
    return index & (2**63 - 1)


@inlined
def update_max_bits(max_bits: int, value: float) -> int:
    """Update a running maximum of absolute values, held as bit patterns: they have the same order, and vectorise."""
    bits: Any = np.float64(abs(value)).view(np.int64)
    return bits if bits > max_bits else max_bits


@inlined
def convert_bits_to_float(bits: int) -> float:
    return np.int64(bits).view(np.float64)


def get_element_pointer(
    array_type: types.Array, context: Any, builder: ir.IRBuilder, array: ir.Value, index: ir.Value = _FIRST_INDEX
) -> ir.Value:
    """In an intrinsic, return the address of the element with this flat `index` in a contiguous array."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def prefetch(typing_context: Any, array: types.Array, index: types.Integer) -> Any:
    """Start loading the cache line of element `index` of a contiguous array. An index out of bounds is harmless."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        address = get_element_pointer(array, context, builder, *arguments)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], function_type)
        hints = map(cgutils.int32_t, (_READ_ACCESS, _MAX_LOCALITY, _DATA_CACHE))
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *hints])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


@intrinsic
def atomic_load(typing_context: Any, array: types.Array) -> Any:
    """Return `array[0]`, an int64, with acquire ordering."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(get_element_pointer(array, context, builder, arguments[0]), "acquire", 8)

    return types.int64(array), generate


@intrinsic
def atomic_store(typing_context: Any, array: types.Array, value: types.Integer) -> Any:
    """Set `array[0]` with release ordering."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        builder.store_atomic(arguments[1], get_element_pointer(array, context, builder, arguments[0]), "release", 8)
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


@intrinsic
def compare_and_swap(typing_context: Any, array: types.Array, expected: types.Integer, value: types.Integer) -> Any:
    """Set `array[0]` to `value` if it equals `expected`, and return whether it did."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        result = builder.cmpxchg(get_element_pointer(array, context, builder, arguments[0]), *arguments[1:], "seq_cst")
        return builder.extract_value(result, 1)

    return types.boolean(array, types.int64, types.int64), generate
