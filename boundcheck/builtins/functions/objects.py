"""Terms of sequences, vectors and unknown functions. They are read as atoms, and evaluated only in an instance."""

from typing import NoReturn

from boundcheck.algebra import elementary
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Operator, Scope
from boundcheck.algebra.terms import Atom, Term, product, total
from boundcheck.builtins.binders.indexed import read_indexed
from boundcheck.builtins.functions.arithmetic import no_number
from boundcheck.exact.outcomes import Rejected, Undecided
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import Expr, Num, Op, Var, op

GRADIENTS = {"grad": ("convex", "strongly_convex", "smooth"), "supergrad": ("concave",)}
"""The properties under which each has a value everywhere."""


def sort_of_object(expr: Expr, scope: Scope) -> Kind | None:
    """Of a declared name, or a term of a declared sequence."""
    match expr:
        case Var(name):
            return scope.sorts.get(name)
        case Op("at", [Var(name), _]) if name in scope.sorts:
            return scope.sorts[name].term
    return None


def is_vector(expr: Expr, scope: Scope) -> bool:
    match expr:
        case Op("+" | "*" | "neg", args):
            return any(is_vector(arg, scope) for arg in args)
        case Op("/" | "sum", [first, *_]):
            return is_vector(first, scope)
        case Op("grad" | "supergrad", [function, _]):
            return sort_of_object(function, scope) is Kind.FUNCTION_OF_VECTOR
    return sort_of_object(expr, scope) is Kind.VECTOR


def read_vector(read: Reader, expr: Expr) -> Term:
    """A linear combination of atoms of the kind `vector`."""
    match expr:
        case Num(value) if value == 0:
            return Term.of(0)
        case Op("+", args):
            return total([read_vector(read, arg) for arg in args])
        case Op("neg", [inner]):
            return -read_vector(read, inner)
        case Op("*", args) if sum(vectors := [is_vector(arg, read.scope) for arg in args]) == 1:
            parts = zip(args, vectors, strict=True)
            return product([read_vector(read, arg) if vector else read.term(arg) for arg, vector in parts])
        case Op("/", [top, bottom]):
            return read.divide(read_vector(read, top), read.term(bottom))
        case Op("sum", [_, _, _, _]) if is_vector(expr, read.scope):
            return read_indexed(read, expr, lambda body: read_vector(read, body), "vector")
        case Op("grad" | "supergrad", [_, _]) if is_vector(expr, read.scope):
            return _gradient(read, expr, "vector")
    if sort_of_object(expr, read.scope) is not Kind.VECTOR:
        raise Rejected("a vector was expected")
    label, indices = _named(read, expr)
    return Atom("vector", *indices, label=label).term


def _named(read: Reader, expr: Expr) -> tuple[Expr, list[Term]]:
    """An object as the label of an atom, with its index if it has one."""
    if isinstance(expr, Op):
        return op("at", expr.args[0], Var("_0")), [read.integer(read.term(expr.args[1]))]
    return expr, []


def _term(read: Reader, expr: Op) -> Term:
    sort = sort_of_object(expr, read.scope)
    if sort is None or not sort.numeric:
        raise Rejected("a sequence of numbers was expected")
    label, indices = _named(read, expr)
    return Atom("term", *indices, label=label, whole=sort is Kind.INTEGER).term


def _applied(read: Reader, expr: Op, kind: str) -> Atom:
    function, argument = expr.args
    sort = sort_of_object(function, read.scope)
    if sort not in (Kind.FUNCTION, Kind.FUNCTION_OF_VECTOR):
        raise Rejected("an unknown function was expected")
    label, indices = _named(read, function)
    point = read.term(argument) if sort is Kind.FUNCTION else read_vector(read, argument)
    return Atom(kind, *indices, point, label=op(expr.name, label, Var(f"_{len(indices)}")))


def _gradient(read: Reader, expr: Op, kind: str) -> Term:
    if is_vector(expr, read.scope) != (kind == "vector"):
        raise Rejected("a number was expected")
    atom, own = _applied(read, expr, kind), _named(read, expr.args[0])
    known = (each for each in read.hypotheses if isinstance(each, Op) and each.name in GRADIENTS[expr.name])
    plain = read.within(read.context)
    for each in known:
        weakly = each.name == "strongly_convex" and -1 in plain.context.signs(plain.term(each.args[1]))
        if _named(plain, each.args[0]) == own and not weakly:
            return atom.term
    return read.opaque(atom, expr)


def _dot(read: Reader, expr: Op) -> Term:
    return elementary.dot(*(read_vector(read, arg) for arg in expr.args))


def _norm(read: Reader, expr: Op) -> Term:
    vector = read_vector(read, expr.args[0])
    square = elementary.dot(vector, vector)
    read.learn(square, frozenset({0, 1}))
    return read.power(square, Term.of(1) / 2)


def _arbitrary(*_: object) -> NoReturn:
    raise Undecided("an arbitrary sequence, vector or function has no one value")


def _record(name: str, parameters: str, read: object = no_number, *, total: bool = True) -> Operator:
    return Operator(name=name, parameters=parameters, lazy=True, evaluate=_arbitrary, read=read, total=total)  # type: ignore[arg-type]


RECORDS = (
    _record("at", "a, i", _term),
    _record("apply", "f, x", lambda read, expr: _applied(read, expr, "value").term),
    *(
        _record(name, "f, x", lambda read, expr: _gradient(read, expr, "value"), total=False)
        for name in GRADIENTS
    ),
    _record("dot", "u, v", _dot),
    _record("norm", "u", _norm),
    *(_record(name, "f") for name in ("convex", "concave", "increasing", "decreasing")),
    _record("lipschitz", "f, G"),
    _record("smooth", "f, L"),
    _record("strongly_convex", "f, mu"),
)
