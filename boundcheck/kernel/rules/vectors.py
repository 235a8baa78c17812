"""The rules of vectors. Bilinearity needs none: it is in the normal forms."""

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, NOT_POSITIVE
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.builtins.functions.objects import read_vector
from boundcheck.exact.outcomes import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.logic import rewritten
from boundcheck.language.tree import Expr, Op, fresh_name


def coordinatewise(goal: Goal, *summands: Op) -> list[Goal]:
    """c1*dot(u1, v1) + c2*dot(u2, v2) + … >= 0 in every dimension, as it is in each coordinate."""
    read, taken, coordinates = goal.reader(), set(goal.variables), dict[Atom, Term]()
    whole = single = Term.of(0)
    for summand in summands:
        match summand:
            case Op("*", [coefficient, Op("dot", [one, other])]):
                scale, u, v = read.term(coefficient), read_vector(read, one), read_vector(read, other)
            case _:
                raise Rejected("each summand is written as coefficient*dot(u, v)")
        taken |= summand.free
        for atom in (
            atom for atom in (*u.atoms, *v.atoms) if atom.kind == "vector" and atom not in coordinates
        ):
            name = fresh_name("z", taken.union(*(each.free for each in summands)))
            coordinates[atom] = variable(name)
            taken.add(name)
        whole += scale * elementary.dot(u, v)
        single += scale * u.replace(coordinates) * v.replace(coordinates)
    return [goal.aiming(Fact(single, NOT_NEGATIVE)), goal.knowing(Fact(whole, NOT_NEGATIVE))]


def identify(goal: Goal, vector: Expr, value: Expr) -> list[Goal]:
    """Two vectors are known to be at distance 0, so the second takes the place of the first."""
    read = goal.reader()
    u, v = read_vector(read, vector), read_vector(read, value)
    if u.atom is None:
        raise Rejected("a single vector was expected")
    goal.require(elementary.dot(u - v, u - v), NOT_POSITIVE)
    return [rewritten(goal, {u.atom: v})]


RULES = (coordinatewise, identify)
METHOD = "vectors"
