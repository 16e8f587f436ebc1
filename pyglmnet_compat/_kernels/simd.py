"""Explicit SIMD vectors of float64 for kernels. They support `+`, `-` and `*`, and multiply-adds may be fused.

LLVM does not vectorise a loop that prefetches, and before a loop that it does vectorise it tests for overlap and for
remainders, which on short columns costs as much as the loop. A loop over these vectors has neither problem, but its
arrays must be padded to a multiple of `LINE_WIDTH`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from pyglmnet_compat._kernels.intrinsics import get_element_pointer
from rcompat._jit import has_avx512

LINE_WIDTH = 8  # the elements of a cache line; LLVM splits a vector that is wider than a register
REGISTER_WIDTH = 8 if has_avx512() else 4  # for loops whose accumulators need all the registers


class _VectorType(types.Type):
    def __init__(self, width: int) -> None:
        self.width, self.llvm_type = width, ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"float64x{width}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, vector_type.llvm_type)


def _get_vector_pointer(vector_type: Any, context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
    pointer = get_element_pointer(signature.args[0], context, builder, arguments[0], arguments[1])
    return builder.bitcast(pointer, vector_type.llvm_type.as_pointer())


@intrinsic(prefer_literal=True)
def load_vector(typing_context: Any, array: types.Array, index: types.Integer, width: types.IntegerLiteral) -> Any:
    """Return `width` elements of a contiguous array, from the flat `index` on. `width` is a constant."""
    vector_type = _VectorType(width.literal_value)

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        return builder.load(_get_vector_pointer(vector_type, context, builder, signature, arguments), align=8)

    return vector_type(array, types.int64, width), generate


@intrinsic
def store_vector(typing_context: Any, array: types.Array, index: types.Integer, vector: _VectorType) -> Any:
    """Write `vector` to a contiguous array, from the flat `index` on."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _get_vector_pointer(vector, context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.void(array, types.int64, vector), generate


@intrinsic(prefer_literal=True)
def broadcast_scalar(typing_context: Any, value: types.Float, width: types.IntegerLiteral) -> Any:
    """Return a vector of `width` copies of `value`. `width` is a constant."""
    vector_type = _VectorType(width.literal_value)

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        vector = builder.insert_element(vector_type.llvm_type(None), arguments[0], cgutils.int32_t(0))
        return builder.shuffle_vector(vector, vector, ir.VectorType(cgutils.int32_t, vector_type.width)(None))

    return vector_type(types.float64, width), generate


@intrinsic
def sum_lanes(typing_context: Any, vector: _VectorType) -> Any:
    """Return the sum of the elements of `vector`, added pairwise."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), vector.llvm_type])
        name = f"llvm.vector.reduce.fadd.v{vector.width}f64"
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, [ir.DoubleType()(-0.0), arguments[0]], fastmath=("reassoc",))

    return types.float64(vector), generate


@intrinsic
def prefer_wide_vectors(typing_context: Any) -> Any:
    """Let LLVM vectorise the calling function's loops with 512-bit registers, which by default it avoids."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add("noinline")  # a caller's own preference would apply
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')  # llvmlite's `add` refuses key-value pairs
        return context.get_dummy_value()

    return types.void(), generate


def _register_operator(python_operator: Callable[..., Any], instruction: str) -> None:
    @type_callable(python_operator)
    def make_typer(context: Any) -> Callable[..., Any]:
        return lambda left, right: left if isinstance(left, _VectorType) and left == right else None

    @lower_builtin(python_operator, _VectorType, _VectorType)
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
