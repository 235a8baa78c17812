"""Machine instructions that numba lacks: bit tricks, raw pointers, atomics, and arithmetic on many numbers at once.

Lanes come in two widths, which LLVM maps to whatever the processor has. They have `+`, `-`, `*`, `&` and `|`,
and are loaded from and stored to a contiguous array or a pointer at a flat index, which is not checked.
Pointers spare a loop the reference counts of arrays, over which threads would contend.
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
NARROW_LANES = 8
Lanes = Any  # they exist only in compiled code

# numba compiles a function again for each constant or narrower integer that it is called with. This prevents that.
int64 = cast(Callable[[Any], int], np.int64)

_WORD = types.int64
_POINTER = types.CPointer(_WORD)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"boundcheck.Lanes({dtype}, {width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.width)
        )


def _instruction(signature: Any, emit: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, values: emit(builder, *values)


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), arguments)


def _on_vector(builder: Any, name: str, result: Any, vector: Any) -> Any:
    return _llvm(builder, f"{name}.v{vector.type.count}{vector.type.element}", result, vector)


def _address(context: Any, builder: Any, kind: Any, memory: Any, index: Any) -> Any:
    is_array = isinstance(kind, types.Array)
    return builder.gep(
        context.make_array(kind)(context, builder, memory).data if is_array else memory, [index]
    )


def _bit_count(_: Any, word: Any) -> Any:
    return _instruction(_WORD(_WORD), ir.IRBuilder.ctpop)


def _lowest_bit(_: Any, word: Any) -> Any:
    return _instruction(_WORD(_WORD), lambda builder, x: builder.cttz(x, cgutils.false_bit))


def _shift_down(_: Any, word: Any, places: Any) -> Any:
    """A right shift that brings in zeros."""
    return _instruction(_WORD(_WORD, _WORD), ir.IRBuilder.lshr)


def _pext(_: Any, word: Any, mask: Any) -> Any:
    """The bits of the word under the mask, moved together. Only for processors with BMI2."""
    return _instruction(
        _WORD(_WORD, _WORD), lambda builder, x, y: _llvm(builder, "x86.bmi.pext.64", x.type, x, y)
    )


def _pointer(_: Any, address: Any) -> Any:
    return _instruction(_POINTER(_WORD), lambda builder, x: builder.inttoptr(x, x.type.as_pointer()))


def _take_ticket(_: Any, counter: Any) -> Any:
    """Add one to a counter that threads share, and return what it held."""
    return _instruction(
        _WORD(_POINTER), lambda builder, at: builder.atomic_rmw("add", at, ir.IntType(64)(1), "monotonic")
    )


def _peek(_: Any, flag: Any) -> Any:
    """Read a word that another thread may write."""
    return _instruction(_WORD(_POINTER), lambda builder, at: builder.load_atomic(at, "monotonic", 8))


def _exchange(_: Any, memory: Any, index: Any, word: Any) -> Any:
    """Store a word and return the old one, in one step that orders all memory accesses around it."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.atomic_rmw(
            "xchg", _address(context, builder, memory, *values[:2]), values[2], "acq_rel"
        )

    return _WORD(memory, types.intp, _WORD), emit


def _loader(width: int) -> Any:
    def load(_: Any, memory: Any, index: Any) -> Any:
        kind = _Lanes(memory.dtype, width)

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            at = _address(context, builder, memory, *values)
            return builder.load(builder.bitcast(at, context.get_value_type(kind).as_pointer()), align=4)

        return kind(memory, types.intp), emit

    return intrinsic(load)


def _store(_: Any, memory: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        at = _address(context, builder, memory, *values[:2])
        builder.store(values[2], builder.bitcast(at, values[2].type.as_pointer()), align=4)

    return types.void(memory, types.intp, _Lanes(memory.dtype, lanes.width)), emit


def _broadcaster(width: int) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        first = builder.insert_element(ir.VectorType(value.type, width)(None), value, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, width)(None))

    def broadcast(_: Any, number: Any) -> Any:
        return _instruction(_Lanes(number, width)(number), emit)

    return intrinsic(broadcast)


def _bit_counts(_: Any, lanes: Any) -> Any:
    return _instruction(lanes(lanes), lambda builder, x: _on_vector(builder, "ctpop", x.type, x))


def _reducer(name: str) -> Any:
    def reduce(_: Any, lanes: Any) -> Any:
        return _instruction(
            lanes.dtype(lanes),
            lambda builder, x: _on_vector(builder, f"vector.reduce.{name}", x.type.element, x),
        )

    return intrinsic(reduce)


def _picked(_: Any, lanes: Any, word: Any) -> Any:
    """The wide lanes whose bits are set in the word, and zero in the others."""

    def emit(builder: Any, values: Any, bits: Any) -> Any:
        return builder.select(
            builder.bitcast(bits, ir.VectorType(cgutils.bool_t, LANES)), values, values.type(None)
        )

    return _instruction(lanes(lanes, _WORD), emit)


def _chooser(relation: str) -> Any:
    def choose(_: Any, left: Any, right: Any) -> Any:
        compare = (
            ir.IRBuilder.fcmp_ordered if isinstance(left.dtype, types.Float) else ir.IRBuilder.icmp_signed
        )
        return _instruction(
            left(left, left), lambda builder, x, y: builder.select(compare(builder, relation, x, y), x, y)
        )

    return intrinsic(choose)


def _all_below(_: Any, lanes: Any, bounds: Any) -> Any:
    def emit(builder: Any, x: Any, y: Any) -> Any:
        reached = builder.bitcast(builder.icmp_signed(">=", x, y), ir.IntType(lanes.width))
        return builder.icmp_unsigned("==", reached, reached.type(0))

    return _instruction(types.boolean(lanes, lanes), emit)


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
shift_down = intrinsic(_shift_down)
pext = intrinsic(_pext)
pointer = intrinsic(_pointer)
take_ticket = intrinsic(_take_ticket)
peek = intrinsic(_peek)
exchange = intrinsic(_exchange)
load, load_narrow = _loader(LANES), _loader(NARROW_LANES)
broadcast, broadcast_narrow = _broadcaster(LANES), _broadcaster(NARROW_LANES)
store = intrinsic(_store)
bit_counts = intrinsic(_bit_counts)
least, total = _reducer("smin"), _reducer("add")
picked = intrinsic(_picked)
smaller, larger = _chooser("<"), _chooser(">")
all_below = intrinsic(_all_below)

_give_operator(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_give_operator(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_give_operator(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_give_operator(operator.and_, ir.IRBuilder.and_)
_give_operator(operator.or_, ir.IRBuilder.or_)
