"""The two rules that close a goal by computation: interval arithmetic, and Z3 on polynomials."""

import math
from collections.abc import Iterator, Mapping
from typing import TypeGuard

from flint import fmpq

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import Enclosures
from boundcheck.algebra.taylor import Nested, lowest_face, taylor_bound
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.exact.interval import Interval
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import RELATIONS, Expr, Num, Op, Var, conjuncts

Box = Mapping[Atom, Interval]

Z3_EFFORT = 20_000_000
"""Z3's own count of its steps, which does not depend on the machine."""
_HIGHEST_ORDER = 3


def intervals(goal: Goal, *pieces: Expr) -> list[Goal]:
    """Boxes cover the region, and on each one either the target holds or a known fact does not."""
    uncovered = [variable_box(goal)]
    for piece in map(_read_box, pieces):
        uncovered = [rest for box in uncovered for rest in _without(box, piece)]
        if not settled_on(goal, piece):
            raise Rejected("interval arithmetic does not settle a piece")
    if uncovered:
        raise Rejected("the pieces leave a gap")
    return []


def variable_box(goal: Goal) -> Box:
    return {atom: side for atom, side in goal.context.ranges.box.items() if atom.kind == "var"}


def settled_on(goal: Goal, piece: Box, *, quickly: bool = False) -> bool:
    """`quickly` leaves out a way that seldom adds anything to the others."""
    whole, target = variable_box(goal), goal.inequality
    box = {**whole, **{atom: side & whole.get(atom, side) for atom, side in piece.items()}}
    enclosures, term = Enclosures(box), target.term
    if any(not enclosures.of(fact.term).signs() & fact.signs for fact in goal.context.facts):
        return True
    if any(bound.signs() <= target.signs for bound in _bounds(term, enclosures)):
        return True
    order = _HIGHEST_ORDER if len(term.variables) == 1 else 1
    return not quickly and enclosures.mean_value(term, order).signs() <= target.signs


def _bounds(term: Term, enclosures: Enclosures) -> Iterator[Interval]:
    """Intervals whose lower ends are below the term's least value on the box, cheapest first."""
    yield enclosures.of(term)
    own = {atom: enclosures.of_atom(atom) for atom in term.all_atoms if atom.kind == "var"}
    face = lowest_face(term, own) if len(own) > 1 else own
    free = [atom for atom, side in face.items() if side.low is None or side.low != side.high]
    if len(free) == 1 and (bound := taylor_bound(term, face, free[0])).low is not None:
        yield bound
    else:
        yield Nested(face).of(term)
        yield Enclosures(face).mean_value(term, 1)
        yield Enclosures(lowest_face(term, face)).of(term) if len(own) == 1 else Interval()


def _read_box(piece: Expr) -> Box:
    box: dict[Atom, Interval] = {}
    for bound in conjuncts(piece):
        match bound:
            case Op("<=", [Num(low), Var(name)]):
                side = Interval(low)
            case Op("<=", [Var(name), Num(high)]):
                side = Interval(None, high)
            case _:
                raise Rejected("a piece is written as 0 <= x <= 1/2")
        atom = variable(name).atoms[0]
        box[atom] = side & box.get(atom, side)
    return box


def _without(box: Box, piece: Box) -> list[Box]:
    """Closed boxes that hold every point of `box` outside `piece`."""
    rest: list[Box] = []
    for atom, side in piece.items():
        own = box.get(atom, Interval())
        if (own & side).empty or ((own & side).low == (own & side).high is not None and own.low != own.high):
            return [*rest, box]  # they only touch
        if side.low is not None and (own.low is None or own.low < side.low):
            rest.append({**box, atom: Interval(own.low, side.low)})
        if side.high is not None and (own.high is None or own.high > side.high):
            rest.append({**box, atom: Interval(side.high, own.high)})
        box = {**box, atom: own & side}
    return rest


def polynomial(goal: Goal) -> list[Goal]:
    """With a fresh real for each atom, Z3 finds that the facts contradict the negated target."""
    return _refuted(script(goal, integers=False))


def integer_polynomial(goal: Goal) -> list[Goal]:
    """As `polynomial`, with the integers kept whole."""
    return _refuted(script(goal, integers=True))


def _refuted(text: str) -> list[Goal]:
    if ask_z3(text, Z3_EFFORT)[0] != "unsat":
        raise Rejected("Z3 does not confirm a polynomial step")
    return []


_answers: dict[str, tuple[str, int]] = {}


def ask_z3(text: str, effort: int, seconds: float = math.inf) -> tuple[str, int]:
    """sat, unsat or unknown, and the steps that it took."""
    if text in _answers:
        return _answers[text] if _answers[text][1] <= effort else ("unknown", effort)
    import z3

    # Z3's default for the reals switches between methods by the clock; this one is the same on any machine.
    context = z3.Context()
    solver = z3.SimpleSolver(context) if "Int)" in text else z3.Tactic("qfnra-nlsat", context).solver()
    solver.set("rlimit", effort)
    solver.set("timeout", int(min(1000 * seconds + 1, 2**31)))
    solver.from_string(text)
    answer = str(solver.check())
    if answer == "unknown":
        return answer, effort
    return _answers.setdefault(
        text, (answer, min(effort, int(getattr(solver.statistics(), "rlimit_count", 0))))
    )


def script(goal: Goal, *, integers: bool) -> str:
    """The goal in SMT-LIB. Beyond the facts, it states only what defines a root, the sign of each
    logarithm and exponential against 1, and an interval for each atom."""
    if not isinstance(goal.target, Fact):
        raise Rejected("the target must be unfolded first")
    context = goal.context
    facts = [*context.facts, goal.target.negation()]
    atoms = sorted({atom for fact in facts for atom in fact.term.all_atoms}, key=lambda atom: atom.key)
    whole = [atom for atom in atoms if integers and context.is_integer(atom.term)]
    names = {
        atom: f"(to_real a{place})" if atom in whole else f"a{place}" for place, atom in enumerate(atoms)
    }

    def holds(term: Term, signs: frozenset[int]) -> str:
        # The denominator is not 0, so top/bottom has the sign of top*bottom.
        value = _product(
            [_sum(part, names) for part in (term.numerator, term.denominator) if part.rational != 1]
        )
        relations = [
            f"({relation} {value} 0.0)" for sign, relation in ((-1, "<"), (0, "="), (1, ">")) if sign in signs
        ]
        return f"(or false {' '.join(relations)})" if len(relations) != 1 else relations[0]

    claims = [holds(fact.term, fact.signs) for fact in facts]
    for atom in (atom for atom in atoms if atom.kind != "var"):
        side = context.ranges.of_atom(atom)
        claims.append(holds(atom.term, context.signs(atom.term)))
        claims += [f"(>= {names[atom]} {_number(_outward(side.low))})"] if _ordinary(side.low) else []
        claims += [f"(<= {names[atom]} {_number(-_outward(-side.high))})"] if _ordinary(side.high) else []
        if atom.kind == "root":
            top, bottom = (_sum(part, names) for part in (atom.args[0].numerator, atom.args[0].denominator))
            claims.append(f"(= {_product([names[atom]] * atom.order + [bottom])} {top})")
        elif atom.kind in ("log", "exp") and atom.variables:
            one, other = (
                (atom.term, atom.args[0] - 1) if atom.kind == "log" else (atom.term - 1, atom.args[0])
            )
            claims += [f"(= {holds(one, RELATIONS[way])} {holds(other, RELATIONS[way])})" for way in "<>"]
    declarations = [
        f"(declare-const a{i} {'Int' if atom in whole else 'Real'})" for i, atom in enumerate(atoms)
    ]
    lines = [
        f"(set-logic {'QF_NIRA' if whole else 'QF_NRA'})",
        *declarations,
        *(f"(assert {c})" for c in claims),
    ]
    return "\n".join([*lines, "(check-sat)", ""])


def _ordinary(end: fmpq | None) -> TypeGuard[fmpq]:
    return end is not None and fmpq(1, 10**40) < abs(end) < 10**40


def _outward(value: fmpq) -> fmpq:
    """A short rational at or just below the value."""
    if value.height_bits() <= 40:
        return value
    scale = fmpq(2) ** (40 - value.p.bit_length() + value.q.bit_length())
    return fmpq((value * scale).floor()) / scale


def _number(value: fmpq) -> str:
    size = f"{abs(value.p)}.0" if value.q == 1 else f"(/ {abs(value.p)}.0 {value.q}.0)"
    return f"(- {size})" if value < 0 else size


def _product(factors: list[str]) -> str:
    return f"(* {' '.join(factors)})" if len(factors) > 1 else factors[0] if factors else "1.0"


def _sum(polynomial: Term, names: Mapping[Atom, str]) -> str:
    summands = [
        _product(
            [_number(coefficient)] * (coefficient != 1)
            + [names[a] for a, n in powers.items() for _ in range(n)]
        )
        for coefficient, powers in polynomial.monomials()
    ]
    return f"(+ {' '.join(summands)})" if len(summands) > 1 else summands[0] if summands else "0.0"


RULES = (intervals, polynomial, integer_polynomial)
