"""Machine operations that numba lacks: eight 64-bit lanes at a time, raw pointers, and bit tricks.

LLVM turns the lanes into the widest vectors that the processor has. Pointers spare the kernel the
reference counts of arrays, over which threads would contend.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType("Lanes")
_word = types.int64
_pointer = types.CPointer(_word)


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits LLVM code, given a builder and the arguments, callable from kernels."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return emit(builder, *arguments) or context.get_dummy_value()

        typers: dict[int, Callable[..., Any]] = {
            1: lambda typing, a: (signature, generate),
            2: lambda typing, a, b: (signature, generate),
            3: lambda typing, a, b, c: (signature, generate),
        }
        return intrinsic(typers[len(signature.args)])

    return define


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _vector_at(builder: Any, memory: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(memory, [index]), _VECTOR.as_pointer())


@_operation(_pointer(_word))
def pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _WORD.as_pointer())


@_operation(_word(_pointer))
def take_ticket(builder: Any, counter: Any) -> Any:
    """Add one to a counter that threads share, and return what it held."""
    return builder.atomic_rmw("add", counter, _WORD(1), "monotonic")


@_operation(_word(_pointer))
def peek(builder: Any, flag: Any) -> Any:
    """Read a word that another thread may write."""
    return builder.load_atomic(flag, "monotonic", 8)


@_operation(_word(_word))
def popcount(builder: Any, word: Any) -> Any:
    return _call(builder, "llvm.ctpop.i64", word)


@_operation(_word(_word, _word))
def shift_down(builder: Any, word: Any, places: Any) -> Any:
    """A right shift that brings in zeros."""
    return builder.lshr(word, places)


@_operation(_word(_word, _word))
def pext(builder: Any, word: Any, mask: Any) -> Any:
    """The bits of the word under the mask, moved together. Only for processors with BMI2."""
    return _call(builder, "llvm.x86.bmi.pext.64", word, mask)


@_operation(_lanes(_pointer, _word))
def load(builder: Any, memory: Any, index: Any) -> Any:
    return builder.load(_vector_at(builder, memory, index), align=8)


@_operation(types.void(_pointer, _word, _lanes))
def store(builder: Any, memory: Any, index: Any, lanes: Any) -> None:
    builder.store(lanes, _vector_at(builder, memory, index), align=8)


@_operation(_lanes(_word))
def spread(builder: Any, word: Any) -> Any:
    """The word in every lane."""
    first = builder.insert_element(_VECTOR(None), word, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@_operation(_lanes(_lanes, _lanes, _lanes))
def add_shared(builder: Any, total: Any, left: Any, right: Any) -> Any:
    """The total plus the number of bits set in both, lane by lane."""
    return builder.add(total, _call(builder, f"llvm.ctpop.v{LANES}i64", builder.and_(left, right)))


@_operation(_lanes(_lanes, _lanes))
def least(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed("<", left, right), left, right)


@_operation(types.boolean(_lanes, _lanes))
def all_below(builder: Any, lanes: Any, bound: Any) -> Any:
    reached = builder.bitcast(builder.icmp_signed(">=", lanes, bound), ir.IntType(LANES))
    return builder.icmp_unsigned("==", reached, ir.IntType(LANES)(0))
