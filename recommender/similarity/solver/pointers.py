"""Typed pointers for compiled code. They support `pointer[index]` and `pointer + count`, unchecked.

A numba array is a structure of seven fields with a reference count, and each subscript tests for a negative
index. The solver compiles several times faster, and runs faster, on pointers.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import get_or_insert_function

type Pointer = Any

intrinsic = cast(Callable[[Callable[..., Any]], Callable[..., Any]], extending.intrinsic)
"""An intrinsic returns its signature and a function that emits its code. Callers omit its first argument."""


def emit_call(builder: Any, name: str, result_type: Any, values: Any) -> Any:
    function_type = ir.FunctionType(result_type, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, function_type, name), values)


class _Pointer(types.CPointer):  # type: ignore[misc]
    pass


def _type_addition(_: Any) -> Any:
    def infer_type(left: Any, right: Any) -> Any:
        return left if isinstance(left, _Pointer) and isinstance(right, types.Integer) else None

    return infer_type


def _emit_addition(_: Any, builder: Any, __: Any, values: Any) -> Any:
    return builder.gep(values[0], [values[1]])


extending.register_model(_Pointer)(extending.models.PointerModel)
extending.type_callable(operator.add)(_type_addition)
extending.lower_builtin(operator.add, _Pointer, types.Integer)(_emit_addition)


@intrinsic
def get_pointer(_: Any, source: Any, dtype: Any) -> Any:
    """Return a pointer to `dtype` at the start of `source`: a contiguous array, a bytearray or a pointer."""
    pointer_type = _Pointer(dtype.dtype)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        is_pointer = isinstance(source, _Pointer)
        data = values[0] if is_pointer else context.make_array(source)(context, builder, values[0]).data
        return builder.bitcast(data, context.get_value_type(pointer_type))

    return pointer_type(source, dtype), emit


@intrinsic
def keep_alive(_: Any, array: Any) -> Any:
    """Keep pointers into `array` valid until this call. numba frees an array after its last use."""
    return types.void(array), lambda context, *_: context.get_dummy_value()


@intrinsic
def prefetch(_: Any, pointer: Any) -> Any:
    """Start to load the cache line at `pointer`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        read, keep_in_every_level, data_cache = map(ir.IntType(32), (0, 3, 1))
        arguments = [values[0], read, keep_in_every_level, data_cache]
        emit_call(builder, "llvm.prefetch.p0", ir.VoidType(), arguments)
        return context.get_dummy_value()

    return types.void(pointer), emit


@intrinsic
def optimise_for_size(_: Any) -> Any:
    """Stop LLVM from unrolling the calling function's loops, which are too short to gain from it."""

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.void(), emit
