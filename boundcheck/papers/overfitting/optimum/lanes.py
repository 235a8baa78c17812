"""Machine instructions that numba has no words for: bit counts, a lock, and arithmetic on `LANES` numbers at once.

LLVM maps them to whatever the processor has. Lanes have `+`, `-`, `*`, `&` and `|`. They are loaded from
and stored to contiguous arrays at a flat index, which is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 64
Lanes = Any  # they exist only in compiled code

# numba compiles a kernel again for each constant or narrower integer that it is called with. This prevents that.
int64 = cast(Callable[[Any], int], np.int64)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"boundcheck.Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _instruction(signature: Any, emit: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, values: emit(builder, *values)


def _llvm(builder: Any, name: str, result: Any, argument: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type])
    full_name = f"llvm.{name}.v{LANES}{argument.type.element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), [argument])


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = context.get_value_type(_Lanes(kind.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _bit_count(_: Any, word: Any) -> Any:
    return _instruction(types.int64(types.int64), ir.IRBuilder.ctpop)


def _lowest_bit(_: Any, word: Any) -> Any:
    return _instruction(types.int64(types.int64), lambda builder, x: builder.cttz(x, cgutils.false_bit))


def _exchange(_: Any, array: Any, index: Any, word: Any) -> Any:
    """Store a word and return the old one, in one step that orders all memory accesses around it."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.atomic_rmw("xchg", builder.gep(data, [values[1]]), values[2], "acq_rel")

    return types.int64(array, types.intp, types.int64), emit


def _load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _Lanes(array.dtype)(array, types.intp), emit


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _Lanes(array.dtype)), emit


def _broadcast(_: Any, number: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _instruction(_Lanes(number)(number), emit)


def _bit_counts(_: Any, lanes: Any) -> Any:
    return _instruction(lanes(lanes), lambda builder, x: _llvm(builder, "ctpop", x.type, x))


def _least(_: Any, lanes: Any) -> Any:
    return _instruction(
        lanes.dtype(lanes), lambda builder, x: _llvm(builder, "vector.reduce.smin", x.type.element, x)
    )


def _total(_: Any, lanes: Any) -> Any:
    return _instruction(
        lanes.dtype(lanes), lambda builder, x: _llvm(builder, "vector.reduce.add", x.type.element, x)
    )


def _picked(_: Any, lanes: Any, word: Any) -> Any:
    """The lanes whose bits are set in the word, and zero in the others."""

    def emit(builder: Any, values: Any, bits: Any) -> Any:
        return builder.select(
            builder.bitcast(bits, ir.VectorType(cgutils.bool_t, LANES)), values, values.type(None)
        )

    return _instruction(lanes(lanes, types.int64), emit)


def _larger(_: Any, left: Any, right: Any) -> Any:
    compare = ir.IRBuilder.fcmp_ordered if isinstance(left.dtype, types.Float) else ir.IRBuilder.icmp_signed
    return _instruction(
        left(left, left), lambda builder, x, y: builder.select(compare(builder, ">", x, y), x, y)
    )


def _give_operator(symbol: Any, on_integers: Any, on_floats: Any = None) -> None:
    def define(_: Any, left: Any, right: Any) -> Any:
        return _instruction(
            left(left, left), on_floats if isinstance(left.dtype, types.Float) else on_integers
        )

    def choose(left: Any, right: Any) -> Any:
        return (
            (lambda left, right: apply(left, right)) if isinstance(left, _Lanes) and left == right else None
        )

    apply = intrinsic(define)
    overload(symbol, strict=False)(choose)


bit_count = intrinsic(_bit_count)
lowest_bit = intrinsic(_lowest_bit)
exchange = intrinsic(_exchange)
load = intrinsic(_load)
store = intrinsic(_store)
broadcast = intrinsic(_broadcast)
bit_counts = intrinsic(_bit_counts)
least = intrinsic(_least)
total = intrinsic(_total)
picked = intrinsic(_picked)
larger = intrinsic(_larger)

_give_operator(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_give_operator(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_give_operator(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_give_operator(operator.and_, ir.IRBuilder.and_)
_give_operator(operator.or_, ir.IRBuilder.or_)
