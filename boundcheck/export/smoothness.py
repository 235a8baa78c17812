"""Continuity and derivatives, by the structure of a tree."""

from collections.abc import Sequence

from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, variable
from boundcheck.export.identities import equal, literal, reciprocal
from boundcheck.export.reading import Reading
from boundcheck.export.signs import Region
from boundcheck.export.syntax import (
    ONE,
    NoExport,
    argument,
    held,
    identifier,
    joined,
    natural,
    operations,
    plain,
    put,
    root_of,
    to_coq,
)
from boundcheck.language.tree import Expr, Op, Var, number, op, variables

_WORDS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}


def function_of(name: str, tree: Expr) -> str:
    return f"(fun {identifier(name)} => {to_coq(tree)})"


def continuous_form(term: Term, name: str, ends: Sequence[Term]) -> Expr:
    """A tree for the term in which a logarithm of some u that vanishes at an end occurs only as u log u."""
    x, products = variable(name).atoms[0], dict[str, Expr]()
    for atom in term.atoms:
        inner = atom.args[0] if atom.kind == "log" else None
        if inner is not None and inner.linear(x) and any(not inner.replace({x: end}) for end in ends):
            products[key := f" {len(products)}"] = joined("*", term_tree(inner), op("log", term_tree(inner)))
            term = term.replace({atom: variable(key) / inner})
    return put(term_tree(term), products)


def continuous(reading: Reading, name: str, tree: Expr, point: Expr) -> str:
    """A proof that the tree, as a function of the variable, is continuous at the point."""

    def sign(part: Expr, signs: frozenset[int]) -> str:
        return reading.sign(put(part, {name: point}), signs)

    def of(part: Expr) -> str:
        if name not in variables(part):
            return f"(cont_const {argument(part)} {argument(point)})"
        match part := plain(part):
            case Var():
                return f"(cont_id {argument(point)})"
            case Op("*", [u, Op("log", [same])]) if u == same and not reading.read(put(u, {name: point}))[0]:
                return f"(cont_x_ln_x {of(u)} {sign(u, ZERO)})"
            case Op("neg", [inner]):
                return f"(cont_opp {of(inner)})"
            case Op("^", [base, times]):
                return f"(cont_pow {natural(times)} {of(base)})"
        if parts := operations(part):
            proof = of(parts[0])
            for symbol, each in parts[1]:
                reasons = [proof, of(each), *([sign(each, NOT_ZERO)] if symbol == "/" else [])]
                proof = f"(cont_{_WORDS[symbol]} {' '.join(reasons)})"
            return proof
        return stated(part)

    def stated(part: Expr) -> str:
        statement = f"continuity_pt {function_of(name, part)} {argument(point)}"
        return reading.region.script.exact(statement, lambda: of_call(part))

    def of_call(call: Expr) -> str:
        assert isinstance(call, Op)
        if root := root_of(call):
            return f"(cont_root {root[1] - 1} {of(root[0])} {sign(root[0], NOT_NEGATIVE)})"
        if call.name == "log":
            return f"(cont_ln {of(call.args[0])} {sign(call.args[0], POSITIVE)})"
        return f"(cont_{call.name} {of(call.args[0])})"

    return reading.region.script.named(f"continuity_pt {function_of(name, tree)} {argument(point)}", of(tree))


def slope_statement(name: str, tree: Expr, slope: Expr) -> str:
    return f"derivable_pt_lim {function_of(name, tree)} {identifier(name)} {argument(slope)}"


def derivative_of(region: Region, name: str, tree: Expr) -> tuple[Term, str]:
    """The derivative at the variable's present value, and a proof of its `slope_statement`."""
    x = identifier(name)

    def tidied(part: Expr, slope: Expr, proof: str) -> tuple[Expr, str]:
        short = term_tree(literal(slope))
        statement = slope_statement(name, part, short)
        return short, region.script.exact(
            statement, lambda: f"(slope_eq {proof} {equal(region, slope, short)()})"
        )

    def of(part: Expr) -> tuple[Expr, str]:
        if name not in variables(part):
            return number(0), f"(slope_const {argument(part)} {x})"
        match part := plain(part):
            case Var():
                return ONE, f"(slope_id {x})"
            case Op("neg", [inner]):
                slope, proof = of(inner)
                return op("neg", held(slope)), f"(slope_opp {proof})"
            case Op("^", [base, times]):
                (slope, proof), n = of(base), natural(times)
                outer = joined("*", times, op("^", base, number(n - 1)))
                return joined("*", outer, slope), f"(slope_pow {n - 1} {n} eq_refl {proof})"
        if parts := operations(part):
            f, (d, proof) = parts[0], of(parts[0])
            for symbol, g in parts[1]:
                (e, own), divisor = of(g), f" {region.nonzero(g)}" if symbol == "/" else ""
                d, proof = _combined(symbol, f, d, g, e), f"(slope_{_WORDS[symbol]} {proof} {own}{divisor})"
                f = joined(symbol, f, g)
            return d, proof
        assert isinstance(part, Op)
        return tidied(part, *of_call(part))

    def of_call(call: Op) -> tuple[Expr, str]:
        inner = call.args[0]
        slope, proof = of(inner)
        outer: Expr
        if call.name in ("exp", "sin", "cos"):
            outer = {"exp": call, "sin": op("cos", inner), "cos": op("neg", op("sin", inner))}[call.name]
            return joined("*", outer, slope), f"(slope_{call.name} {proof})"
        if call.name == "atan":
            outer, unit = reciprocal(region, joined("+", ONE, op("^", inner, number(2))))
            return joined("*", outer, slope), f"(slope_atan {proof} {unit()})"
        inverse, unit = reciprocal(region, inner)
        rest = f"{proof} {region.sign_of_tree(inner, POSITIVE)} {unit()}"
        if root := root_of(call):
            outer = joined("*", call, joined("/", inverse, number(root[1])))
            lemma = f"slope_root {root[1] - 1} {root[1]} {argument(call)} eq_refl"
            return joined("*", outer, slope), f"({lemma} {rest} eq_refl)"
        if call.name != "log":
            raise NoExport(f"there is no export of the derivative of {call.name}(…)")
        return joined("*", inverse, slope), f"(slope_ln {rest})"

    short, name_of_proof = tidied(tree, *of(tree))
    return literal(short), name_of_proof


def _combined(symbol: str, f: Expr, d: Expr, g: Expr, e: Expr) -> Expr:
    """The derivative of f symbol g, from those of f and g, as the prelude writes it."""
    if symbol == "*":
        return joined("+", joined("*", d, g), joined("*", f, e))
    if symbol == "/":
        return joined("/", joined("-", d, joined("/", joined("*", f, e), g)), g)
    return joined(symbol, d, e)
