"""SIMD vectors for compiled code: 16 integers of 32 or 64 bits, or 16 floats.

The solver's loops are too short for automatic vectorisation. LLVM maps these explicit vectors onto the
processor's registers. Integer vectors support `+ - & ^ << >>`, with a vector or a scalar on the right.
Nothing here checks bounds: buffers are padded to whole vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

from likemind.recommender.similarity.solver.pointers import emit_call, intrinsic

LANES = 16
VECTOR_BYTES = 64


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, vector: Any) -> None:
        self.vector = vector
        super().__init__(f"Lanes({vector})")


@extending.register_model(_Lanes)
class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


_INT32 = _Lanes(ir.VectorType(ir.IntType(32), LANES))
_INT64 = _Lanes(ir.VectorType(ir.IntType(64), LANES))
_FLOAT32 = _Lanes(ir.VectorType(ir.FloatType(), LANES))
_LANES_BY_DTYPE = {types.int32: _INT32, types.int64: _INT64, types.float32: _FLOAT32}


def _emit_shuffle(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), len(order))(order))


def _emit_broadcast(builder: Any, value: Any, vector: Any = _INT64.vector) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    scalar = builder.trunc(value, vector.element)
    return _emit_shuffle(
        builder, builder.insert_element(vector(None), scalar, ir.IntType(32)(0)), [0] * LANES
    )


def _register_operator(operation: Callable[..., Any], instruction: str) -> None:
    def infer_type(left: Any, right: Any) -> Any:
        is_supported = left in (_INT32, _INT64) and types.unliteral(right) in (left, types.int32, types.int64)
        return left if is_supported else None

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return getattr(builder, instruction)(values[0], _emit_broadcast(builder, values[1], values[0].type))

    extending.type_callable(operation)(lambda _: infer_type)
    extending.lower_builtin(operation, _Lanes, types.Any)(emit)


_register_operator(operator.add, "add")
_register_operator(operator.sub, "sub")
_register_operator(operator.and_, "and_")
_register_operator(operator.xor, "xor")
_register_operator(operator.lshift, "shl")
_register_operator(operator.rshift, "ashr")


@intrinsic
def load_lanes(_: Any, pointer: Any) -> Any:
    lanes = _LANES_BY_DTYPE[pointer.dtype]

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.load(builder.bitcast(values[0], lanes.vector.as_pointer()), align=4, typ=lanes.vector)

    return lanes(pointer), emit


@intrinsic
def store_lanes(_: Any, pointer: Any, value: Any) -> Any:
    """Store a vector, or an integer in every lane."""
    vector = _LANES_BY_DTYPE[pointer.dtype].vector

    def emit(_: Any, builder: Any, __: Any, values: Any) -> None:
        address = builder.bitcast(values[0], vector.as_pointer())
        builder.store(_emit_broadcast(builder, values[1], vector), address, align=4)

    return types.void(pointer, types.unliteral(value)), emit


@intrinsic
def broadcast_scalar(_: Any, value: Any) -> Any:
    """Repeat `value` in 64-bit lanes."""
    return _INT64(types.int64), lambda _, builder, __, values: _emit_broadcast(builder, values[0])


@intrinsic
def widen_lanes(_: Any, lanes: Any) -> Any:
    return _INT64(_INT32), lambda _, builder, __, values: builder.sext(values[0], _INT64.vector)


@intrinsic
def truncate_lanes(_: Any, lanes: Any) -> Any:
    return _INT32(_INT64), lambda _, builder, __, values: builder.trunc(values[0], _INT32.vector)


@intrinsic
def get_lane_indices(_: Any) -> Any:
    """Return 0, 1, 2 and so on, in 64-bit lanes."""
    return _INT64(), lambda *_: _INT64.vector(list(range(LANES)))


@intrinsic
def min_lanes(_: Any, left: Any, right: Any) -> Any:
    """Take the minimum of each pair of integer lanes."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return emit_call(builder, f"llvm.smin.v{LANES}{left.vector.element}", left.vector, values)

    return left(left, left), emit


@intrinsic
def max_lanes(_: Any, left: Any, right: Any) -> Any:
    """Take the maximum of each pair of integer lanes."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return emit_call(builder, f"llvm.smax.v{LANES}{left.vector.element}", left.vector, values)

    return left(left, left), emit


@intrinsic
def count_greater_lanes(_: Any, lanes: Any, threshold: Any) -> Any:
    """Count the integer lanes that exceed the scalar `threshold`."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        mask = builder.icmp_signed(">", values[0], _emit_broadcast(builder, values[1], lanes.vector))
        return builder.ctpop(builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64)))

    return types.int64(lanes, types.int64), emit


@intrinsic
def reduce_min(_: Any, lanes: Any) -> Any:
    """Return the minimum over the integer lanes."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        element = lanes.vector.element
        minimum = emit_call(builder, f"llvm.vector.reduce.smin.v{LANES}{element}", element, values)
        return builder.sext(minimum, ir.IntType(64))

    return types.int64(lanes), emit


@intrinsic
def mask_scalar(_: Any, value: Any, condition: Any) -> Any:
    """Return `value` in the 64-bit lanes where `condition` is not 0, and 0 in the others."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        zeros = _INT64.vector(None)
        mask = builder.icmp_signed("!=", values[1], zeros)
        return builder.select(mask, _emit_broadcast(builder, values[0]), zeros)

    return _INT64(types.int64, _INT64), emit


@intrinsic
def count_trailing_zeros(_: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


@intrinsic
def make_float_zeros(_: Any) -> Any:
    return _FLOAT32(), lambda *_: _FLOAT32.vector(None)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Compute `left * right + addend` on float lanes."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return emit_call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOAT32.vector, values)

    return _FLOAT32(_FLOAT32, _FLOAT32, _FLOAT32), emit


@intrinsic
def reduce_sum(_: Any, lanes: Any) -> Any:
    """Sum the lanes in a fixed order: add the upper half to the lower half until one lane is left."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        add, sums = builder.fadd if lanes == _FLOAT32 else builder.add, values[0]
        while half := sums.type.count // 2:
            order = list(range(2 * half))
            sums = add(*(_emit_shuffle(builder, sums, part) for part in (order[:half], order[half:])))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return (types.float32 if lanes == _FLOAT32 else types.int32)(lanes), emit


@intrinsic
def count_significant_bits(_: Any, value: Any) -> Any:
    """Return `value.bit_length()`, for a `value` of zero or more."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.sub(ir.IntType(64)(64), builder.ctlz(values[0], ir.IntType(1)(0)))

    return types.int64(types.int64), emit
