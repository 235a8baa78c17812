"""A symbol as a variable, as a term of a sequence, or as a function that is applied to a bracket."""

import re
from dataclasses import replace

from boundcheck.language.printing import GREEK
from boundcheck.language.reader import symbols
from boundcheck.language.reader.naming import (
    SEPARATORS,
    Symbol,
    bracket_after,
    is_index,
    is_list,
    is_lone,
    is_term,
    sequence_name,
    suffixed,
)
from boundcheck.language.reader.nodes import (
    Node,
    Row,
    Unreadable,
    has,
    is_sum,
    run_end,
    split,
    tex,
)
from boundcheck.language.reader.state import State, is_use
from boundcheck.language.reader.symbols import THIN, TOUCHING, WIDE
from boundcheck.language.tree import BINDERS, CONNECTIVES, CONSTANTS, EXPECTATIONS, Expr, Op, Var, op

GIVEN = ("|", r"\mid")
_NOT_CALLED = (
    *BINDERS,
    *EXPECTATIONS,
    *CONNECTIVES,
    *CONSTANTS,
    "neg",
    "at",
    "apply",
    "inf",
    "grad",
    "dot",
    "ind",
)


def raised(state: State, base: Expr, power: Row) -> Expr:
    if not power:
        return base
    if tex(power) in (r"\top", r"\mathrm{T}", r"\dagger"):
        return op("transposed", base)
    return op("^", base, state.expression(power))


def powered(state: State, base: Expr, power: Row, row: Row, place: int) -> Expr:
    return op("transposed", base) if is_transposed(state, power, row, place) else raised(state, base, power)


def is_transposed(state: State, power: Row, row: Row, place: int) -> bool:
    """Whether the T of x^T y is no exponent."""
    node, after = row[place], row[place + 1 : place + 2]
    if (
        tex(power) != "T"
        or not after
        or not (after[0].is_symbol or after[0].fence or after[0].sign == r"\nabla")
    ):
        return False
    inside = node.parts[0] if node.fence else (node,)
    if (
        node.text == "e"
        or after[0].word
        or after[0].fence in ("|", r"\|")
        or any(n.kind == "number" for n in inside)
    ):
        return False
    scope = state.scope
    names = {state.name(state.symbol(each)) for each in inside if each.is_symbol}
    if names & scope.vectors or any(name.endswith("bf") for name in names):
        return True
    if scope.strict and after[0].gap >= THIN:
        return False
    scalar = node.text in (r"\gamma", r"\rho", r"\lambda", r"\alpha", "q", "r") or bool(
        names & scope.variables
    )
    return state.takes(tex((node,)), "as a transpose", "as a power", usual=not scalar, doubt="real")


def variable(state: State, own: Symbol, *, function: bool = False) -> Expr:
    """A symbol without its power."""
    node, scope = own.node, state.scope
    index = next((each for each in reversed(state.bound) if is_use(node, each)), None)
    if index and not index.among and tex(node.sub) == tex(index.node.sub):
        return Var(index.name)
    if tex((node,)) == r"\gamma_{\mathrm{E}}":
        return op("euler_gamma")
    if scope.strict and node.word in GREEK and node.word not in scope.words:
        raise Unreadable(node.word, f"Write \\{node.word} with its backslash.")
    name, indices = state.name(own), state.indices_in((node,))
    numbered = all(each.whole and not each.among for each in indices)
    if indices and not index and numbered and not own.odd and (scope.strict or _counts(own, state)):
        state.sequences.add(sequence_name(own.stem))
        return _term(state, own)
    if is_term(own, scope) and not index and numbered:
        return _term(state, own)
    if indices:
        return state.unknown((node,), "symbol")
    if name in CONSTANTS and not function:
        return op(name)
    name = suffixed(name, "fn") if name in (*CONSTANTS, *CONNECTIVES) else name
    if not function and not scope.strict and name in scope.functions | state.functions:
        name = suffixed(name, "bare")
    state.numbers |= set() if function else {name}
    state.spellings.setdefault(name, tex((node,)))
    return Var(name)


def _counts(own: Symbol, state: State) -> bool:
    return is_index(own.below, {each.name for each in state.bound if each.whole} | state.scope.integers)


def _term(state: State, own: Symbol) -> Expr:
    name = sequence_name(own.stem)
    state.spellings.setdefault(name, tex((replace(own.node, sub=()) if own.node.sub else own.node.bare,)))
    return op("at", Var(name), state.expression(own.below))


def applies(state: State, row: Row, place: int) -> bool:
    """Whether the symbol here is applied to the bracket after it."""
    node, bracket, scope = row[place], bracket_after(row, place), state.scope
    if not bracket or bracket.gap >= WIDE:
        return False
    inside, own = bracket.parts[0], state.symbol(node)
    name = state.name(own)
    if is_list(inside) or name in scope.functions or (node.name.endswith("bb") and not scope.strict):
        return not (own.power and node.text == "e") and (bracket.gap < THIN or name not in scope.variables)
    if bracket.fence == "[" and node.name in scope.sequences and not node.scripted and scope.strict:
        return True
    if name in scope.variables or bracket.gap >= THIN or any(is_use(node, each) for each in state.bound):
        return False
    if name == "e" or (name == "pi" and (scope.strict or not is_lone(inside))):
        return False
    if own.power and not (name in scope.applied and (tex(own.power) == "-1" or is_lone(inside))):
        return False
    lettered = node.text in symbols.FUNCTION_LETTERS or node.kind == "word" or node.name.endswith("cal")
    if scope.strict:
        special = name in ("Gamma", "zeta") and not (name in scope.alone and bracket.gap != TOUCHING)
        if (node.word or special) and name not in scope.alone:
            return True
        if name not in scope.alone and (lettered or name in scope.applied):
            raise Unreadable(
                node.text,
                f"{tex(row[place : place + 2])} has two readings. For a function, declare '{name}: function'. "
                "For a product, put \\cdot before the bracket.",
            )
        if name not in scope.alone or lettered or is_lone(inside):
            state.choose(f"{tex((own.node,))}(…)", "as a product", "as a function")
        return False
    if name in scope.alone and not lettered and name not in scope.applied:
        return False
    if name not in scope.alone and (name in scope.applied or node.kind == "word"):
        return True
    about = f"{tex((own.node,))}({'…' if name not in scope.applied or is_lone(inside) else '… ± …'})"
    single = not (is_sum(inside) or bracket.sup or name in scope.alone) and bracket.fence != "("
    first = (
        single
        or is_lone(inside)
        or (lettered and name not in scope.alone)
        or (name in scope.applied and lettered)
    )
    return state.takes(about, "as a function", "as a product", usual=first)


def application(state: State, row: Row, place: int) -> Expr:
    node, bracket, scope = row[place], row[place + 1], state.scope
    own, inside = state.symbol(node), bracket.parts[0]
    name, arguments = state.name(own), split(inside, SEPARATORS)
    labelled = bool(own.power) and not tex(own.power).isdigit()  # as in f^{-1}(x) or P^t(x, y)
    call = (node if labelled else own.node, replace(bracket, sup=()))
    known = {
        "head": tex(call[:1]),
        "arguments": tuple(map(tex, arguments)),
        "low": 0 if node.name in symbols.NOT_NEGATIVE or is_event(inside) or _is_divergence(node) else None,
    }

    def read() -> Expr:
        if bracket.sub or labelled or (len(arguments) > 1 and has(inside, SEPARATORS - {",", r"\|"})):
            return state.unknown(call, "conditioning" if has(inside, GIVEN) else "application", **known)
        if bracket.fence == "[" and scope.strict and node.name in scope.sequences:
            return op("at", Var(node.name), state.expression(inside))
        if bracket.fence != "(" and not scope.strict:
            return state.unknown(call, "application", **known)
        if name not in scope.functions and _is_built_in(state, name, len(arguments)):
            return op(name, *map(state.expression, arguments))
        if len(arguments) > 1 and scope.strict and name not in _NOT_CALLED:
            return op(name, *map(state.expression, arguments))
        if len(arguments) > 1 or known["low"] == 0:
            return state.unknown(call, "application", **known)
        function = variable(state, own, function=True)
        head = function.args[0] if isinstance(function, Op) else function
        if (
            not isinstance(head, Var)
            or head.name in state.unknowns
            or any(is_use(node, i) for i in state.bound)
        ):
            return state.unknown(call, "application", **known)
        state.functions.add(head.name)
        return op("apply", function, state.expression(inside))

    tree = state.unless_opaque(call, "application", read, **known)
    return powered(state, raised(state, tree, () if labelled else own.power), bracket.sup, row, place + 1)


def is_event(inside: Row) -> bool:
    return has(split(inside, GIVEN)[0], symbols.COMPARISONS) and not has(inside, (";", ":"))


def _is_divergence(node: Node) -> bool:
    return node.name in ("D", "d") and re.sub(r"\\mathrm|\W", "", tex(node.sub)) in ("KL", "TV")


def _is_built_in(state: State, name: str, count: int) -> bool:
    if name in _NOT_CALLED or not name.isidentifier():
        return False
    if state.scope.strict:
        return name not in state.scope.sequences
    if (name, count) not in (("Gamma", 1), ("zeta", 1), ("kl", 2)):
        return False
    meaning = {"Gamma": "Euler's function", "zeta": "Riemann's function", "kl": "the Bernoulli divergence"}[
        name
    ]
    return not state.choose(f"{name}(…)", f"as {meaning}", "as an unknown function")


def gradient(state: State, row: Row, place: int) -> tuple[Expr, int]:
    """∇f(x), where f may be a term of a sequence of functions."""
    node, bracket = row[place], bracket_after(row, place + 1) if place + 1 < len(row) else None
    if not (bracket and row[place + 1].is_symbol):
        end = place + 2 if row[place + 1 :] and row[place + 1].is_symbol else run_end(row, place)
        last = state.symbol(row[end - 1]) if row[end - 1].is_symbol else None
        whole = (*row[place : end - 1], last.node if last else row[end - 1])
        return raised(state, state.unknown(whole, "gradient"), last.power if last else ()), end
    call = (node, row[place + 1], replace(bracket, sup=()))

    def read() -> Expr:
        own = state.symbol(row[place + 1])
        if node.scripted or own.power or bracket.sub or bracket.fence != "(":
            return state.unknown(call, "gradient")
        function = variable(state, own, function=True)
        head = function.args[0] if isinstance(function, Op) else function
        if not isinstance(head, Var) or head.name in state.unknowns:
            return state.unknown(call, "gradient")
        state.functions.add(head.name)
        return op("grad", function, state.expression(bracket.parts[0]))

    return powered(state, state.unless_opaque(call, "gradient", read), bracket.sup, row, place + 2), place + 3
