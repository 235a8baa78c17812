"""Normal forms as trees again, arranged for reading."""

from functools import lru_cache

from flint import fmpq

from boundcheck.algebra.terms import Atom, Term, monomial
from boundcheck.language.tree import Expr, Num, Var, number, op, substitute


@lru_cache(maxsize=20_000)
def atom_tree(atom: Atom) -> Expr:
    args = [term_tree(arg) for arg in atom.args]
    if not isinstance(atom.label, str | int):
        return substitute(atom.label, {f"_{place}": arg for place, arg in enumerate(args)})
    match atom.kind:
        case "var":
            return Var(str(atom.label))
        case "root":
            return op("sqrt", *args) if atom.order == 2 else op("^", *args, Num(fmpq(1, atom.order)))
        case "exp" if args == [number(1)]:
            return op("e")
    return op(atom.kind, *args)


@lru_cache(maxsize=20_000)
def term_tree(term: Term) -> Expr:
    """One summand for each product of logarithms and the like, with its coefficient in factors."""
    special = [
        atom
        for atom in term.atoms
        if atom.kind not in ("var", "root") and atom.variables and atom not in term.denominator.atoms
    ]
    groups: dict[Term, Term] = {}
    for coefficient, powers in term.monomials() if special else ():
        outer = monomial({atom: powers.pop(atom) for atom in special if atom in powers})
        groups[outer] = groups.get(outer, Term.of(0)) + monomial(powers) * coefficient
    if len(groups) < 2 or len(term.numerator.factors()[1]) > 1:
        return _factored(term)
    return _sum([_factored(outer * inner / term.denominator) for outer, inner in groups.items()])


def _factored(term: Term) -> Expr:
    scale, factors = term.factors()
    above: list[Expr] = []
    below: list[Expr] = []
    for factor, times in sorted(factors, key=lambda pair: (pair[0].size, pair[0].atoms[-1].key)):
        # 1 - p reads better than -(p - 1).
        turn = times % 2 and scale < 0 and any(coefficient < 0 for coefficient, _ in factor.monomials())
        scale = -scale if turn else scale
        (above if times > 0 else below).append(_raised(_polynomial(-factor if turn else factor), abs(times)))
    return _scaled(scale, above, below)


def _polynomial(term: Term) -> Expr:
    return _sum(
        [
            _scaled(coefficient, [_raised(atom_tree(atom), times) for atom, times in powers.items()], [])
            for coefficient, powers in term.monomials()
        ]
    )


def _raised(base: Expr, times: int) -> Expr:
    return base if times == 1 else op("^", base, number(times))


def _scaled(scale: fmpq, above: list[Expr], below: list[Expr]) -> Expr:
    if scale < 0:
        return op("neg", _scaled(-scale, above, below))
    top = op("*", *([Num(fmpq(scale.p))] * (scale.p != 1 or not above)), *above)
    return (
        op("/", top, op("*", *([Num(fmpq(scale.q))] * (scale.q != 1)), *below))
        if below or scale.q != 1
        else top
    )


def _sum(summands: list[Expr]) -> Expr:
    def negative(expr: Expr) -> bool:
        return expr.value < 0 if isinstance(expr, Num) else not isinstance(expr, Var) and expr.name == "neg"

    return op("+", *sorted(summands, key=negative))
