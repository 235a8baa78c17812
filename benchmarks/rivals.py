"""A claim put to Z3, cvc5 and SymPy, each in the terms that suit it best.

Each function yields True, False (the claim fails or has no value somewhere), or None for no answer.
"""

from collections.abc import Iterator
from functools import reduce

import cvc5
import sympy
import z3
from flint import fmpq

from boundcheck.builtins.to_sympy import to_sympy
from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.language.parsing import parse
from boundcheck.language.tree import Expr, Num, Op, Var, drawn, number, op, substitute, variables

_DEFINITIONS = {
    "e": "exp(1)",
    "log2": "log(a)/log(2)",
    "sinh": "(exp(a) - exp(-a))/2",
    "cosh": "(exp(a) + exp(-a))/2",
    "tanh": "1 - 2/(exp(2*a) + 1)",
    "ceil": "-floor(-a)",
    "binomial": "ind(0 <= b <= a)*a!/(b!*(a - b)!)",
}
_DIRECT = {"+": "+", "*": "*", "neg": "-", "/": "/", "==": "=", "!=": "distinct", "exp": "exp"}
_PRELUDE = """
(define-fun larger ((a Real) (b Real)) Real (ite (< a b) b a))
(define-fun smaller ((a Real) (b Real)) Real (ite (< a b) a b))
"""
_FACTORIAL = (
    "(define-fun-rec factorial ((n Int)) Real (ite (<= n 0) 1.0 (* (to_real n) (factorial (- n 1)))))"
)
_POWER = "(define-fun-rec power ((a Real) (n Int)) Real (ite (<= n 0) 1.0 (* a (power a (- n 1)))))"


def as_sums(expr: Expr) -> Expr:
    """The expression with each binomial or multinomial expectation written as a sum over its outcomes."""
    if not isinstance(expr, Op):
        return expr
    if expr.name not in ("E", "P"):
        return op(expr.name, *map(as_sums, expr.args))
    body = as_sums(op("ind", expr.args[0]) if expr.name == "P" else expr.args[0])
    for law, names in map(drawn, reversed(expr.args[1:])):
        if law.name == "Hypergeometric":
            raise NotImplementedError(law.name)
        (left, *chances), ends = law.args, []
        for count, chance in zip(map(Var, names), chances, strict=True):
            body = op("*", body, op("binomial", left, count), op("^", chance, count))
            ends.append((count, number(0), left))
            left = op("+", left, op("neg", count))
        body = op("*", body, op("^", op("+", number(1), *(op("neg", each) for each in chances)), left))
        body = reduce(lambda inner, limits: op("sum", inner, *limits), reversed(ends), body)
    return body


class Script:
    """SMT-LIB that is satisfiable where the claim fails or has no value.

    A logarithm or root is an unknown with its defining equation. Sums, factorials and powers with an
    integer variable above are recursive functions; whether a summand has a value is not asked.
    """

    def __init__(self, problem: Problem) -> None:
        self._names = {name: f"v{place}" for place, name in enumerate(problem.variables)}
        self._integers = set(problem.integers)
        self._lines = [f"(declare-const {own} {self._sort(name)})" for name, own in self._names.items()]
        self._needs: list[str] = []
        self._done: dict[Expr, str] = {}
        self._summing = False
        assumed = [self._text(as_sums(each)) for each in problem.assumptions]
        assumed, self._needs = assumed + self._needs, []
        shown = self._text(as_sums(problem.show))
        self._lines += [f"(assert {each})" for each in assumed]
        self._lines.append(f"(assert (not (and true {' '.join(self._needs)} {shown})))")

    def __str__(self) -> str:
        body = "\n".join(self._lines)
        used = [text for name, text in (("factorial", _FACTORIAL), ("power", _POWER)) if f"({name} " in body]
        return "\n".join([_PRELUDE, *used, body])

    def _sort(self, name: str) -> str:
        return "Int" if name in self._integers else "Real"

    def _need(self, condition: str) -> None:
        self._needs += [] if self._summing else [condition]

    def _unknown(self, expr: Expr, domain: str, equation: str) -> str:
        if self._summing:
            raise NotImplementedError("a logarithm or root in a summand")
        self._need(domain)
        if expr not in self._done:
            name = self._done[expr] = f"u{len(self._done)}"
            self._lines += [
                f"(declare-const {name} Real)",
                f"(assert (=> {domain} {equation.replace('?', name)}))",
            ]
        return self._done[expr]

    def _text(self, expr: Expr) -> str:
        match expr:
            case Num(value):
                size = f"{abs(value.p)}.0" if value.q == 1 else f"(/ {abs(value.p)}.0 {value.q}.0)"
                return f"(- {size})" if value < 0 else size
            case Var(name):
                return f"(to_real {self._names[name]})" if name in self._integers else self._names[name]
            case Op("sum", [body, Var(index), low, high]):
                return self._sum(body, index, low, high)
            case Op("^", [base, exponent]):
                return self._power(base, exponent)
            case Op("sqrt", [base]):
                return self._power(base, parse("1/2"))
            case Op("kl", [p, q]):
                pairs = (p, q), tuple(op("+", number(1), op("neg", each)) for each in (p, q))
                return "(+ {} {})".format(*(self._entropy(*pair) for pair in pairs))
            case Op(name, args) if name in _DEFINITIONS:
                return self._text(substitute(parse(_DEFINITIONS[name]), dict(zip("ab", args, strict=False))))
        parts = list(map(self._text, expr.args))
        match expr.name, parts:
            case "pi", _:
                return "real.pi"
            case "log", [inner]:
                return self._unknown(expr, f"(> {inner} 0.0)", f"(= (exp ?) {inner})")
            case "/", [_, bottom]:
                self._need(f"(distinct {bottom} 0.0)")
            case "abs", [inner]:
                return f"(larger {inner} (- {inner}))"
            case "max" | "min", _:
                return reduce(f"({'larger' if expr.name == 'max' else 'smaller'} {{}} {{}})".format, parts)
            case "ind", [condition]:
                return f"(ite {condition} 1.0 0.0)"
            case "floor", [inner]:
                return f"(to_real (to_int {inner}))"
            case "factorial", [inner]:
                return f"(factorial (to_int {inner}))"
        return f"({_DIRECT.get(expr.name, expr.name)} {' '.join(parts)})"

    def _entropy(self, p: Expr, q: Expr) -> str:
        """p log(p/q), which is 0 at p = 0 and then needs nothing."""
        known, vanishes = len(self._needs), f"(= {self._text(p)} 0.0)"
        value = self._text(op("*", p, op("log", op("/", p, q))))
        self._needs[known:] = [f"(or {vanishes} {need})" for need in self._needs[known:]]
        return f"(ite {vanishes} 0.0 {value})"

    def _power(self, base: Expr, exponent: Expr) -> str:
        text = self._text(base)
        if isinstance(exponent, Num) and exponent.value < 0:
            return self._text(op("/", number(1), op("^", base, op("neg", exponent))))
        if isinstance(exponent, Num) and exponent.value.q == 1:
            return f"(^ {text} {exponent.value.p}.0)"
        if isinstance(exponent, Num) and exponent.value.q <= 4:
            order = exponent.value.q
            root = self._unknown(
                op("^", base, Num(fmpq(1, order))),
                f"(>= {text} 0.0)",
                f"(and (>= ? 0.0) (= (^ ? {order}.0) {text}))",
            )
            return f"(^ {root} {exponent.value.p}.0)"
        if variables(exponent) and variables(exponent) <= self._integers and _is_whole(exponent):
            times = f"(to_int {self._text(exponent)})"
            return f"(ite (>= {times} 0) (power {text} {times}) (/ 1.0 (power {text} (- {times}))))"
        return self._text(op("exp", op("*", exponent, op("log", base))))

    def _sum(self, body: Expr, index: str, low: Expr, high: Expr) -> str:
        ends = [f"(to_int {self._text(end)})" for end in (low, high)]
        outer = self._names, self._integers, self._summing
        free = sorted(variables(body) - {index})
        self._names, self._integers, self._summing = (
            self._names | {index: f"i{len(self._names)}"},
            {*outer[1], index},
            True,
        )
        summand, own = self._text(body), self._names[index]
        name, given = f"sum{len(self._lines)}", " ".join(self._names[each] for each in free)
        declared = " ".join(f"({self._names[each]} {self._sort(each)})" for each in free)
        self._lines.append(
            f"(define-fun-rec {name} ((low Int) ({own} Int) {declared}) Real"
            f" (ite (< {own} low) 0.0 (+ {summand} ({name} low (- {own} 1) {given}))))"
        )
        self._names, self._integers, self._summing = outer
        return f"({name} {' '.join(ends)} {given})"


def _is_whole(expr: Expr) -> bool:
    if isinstance(expr, Op):
        return expr.name in ("+", "*", "neg") and all(map(_is_whole, expr.args))
    return isinstance(expr, Var) or expr.value.q == 1


_TRUTH = {"unsat": True, "sat": False}


def by_z3(claim: Claim) -> Iterator[bool | None]:
    """Z3 reads exp and pi but knows little about them, so with those its `sat` can be wrong."""
    solver = z3.Solver(ctx=z3.Context())
    solver.from_string(str(Script(elaborate(claim))).replace("real.pi", "pi"))
    yield _TRUTH.get(str(solver.check()))


def by_cvc5(claim: Claim) -> Iterator[bool | None]:
    script = str(Script(elaborate(claim)))
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("fmf-fun", str("define-fun-rec" in script).lower())  # without it, recursion is never sat
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic ALL) {script}", claim.id)
    while not (command := parser.nextCommand()).isNull():
        if complaint := command.invoke(solver, parser.getSymbolManager()):
            raise ValueError(complaint)
    yield _TRUTH.get(str(solver.checkSat()))


def by_sympy(claim: Claim) -> Iterator[bool | None]:
    """With one variable: `solveset`, then the range of the gap. Otherwise, or failing those, `ask`."""
    problem = elaborate(claim)
    show, *assumed = (
        to_sympy(as_sums(each), integers=problem.integers).doit()
        for each in (problem.show, *problem.assumptions)
    )
    for method in (_solved, _ranged) if len(show.free_symbols) == len(problem.variables) == 1 else ():
        (x,) = show.free_symbols
        try:
            region = sympy.And(*assumed).as_set() & (sympy.S.Integers if x.is_integer else sympy.S.Reals)
            answer = method(show, x, region)
        except (NotImplementedError, ValueError, TypeError):
            continue
        if answer is not None:
            yield answer
            return
    yield sympy.ask(show, sympy.And(*assumed))


def _solved(show: sympy.Rel, x: sympy.Symbol, region: sympy.Set) -> bool | None:
    solutions = sympy.solveset(show, x, sympy.S.Reals)
    return None if solutions.has(sympy.ConditionSet) else (region - solutions).is_empty


def _ranged(show: sympy.Rel, x: sympy.Symbol, region: sympy.Set) -> bool | None:
    gaps = sympy.calculus.util.function_range(show.lhs - show.rhs, x, region)
    return (gaps - show.func(x, 0).as_set()).is_empty
