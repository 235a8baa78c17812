"""The rules that move one variable: the mean value theorem, concavity and induction."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from boundcheck.algebra.context import Fact, Signs, times
from boundcheck.algebra.elementary import derivative
from boundcheck.algebra.enclosures import NEGATIVE, NOT_NEGATIVE, NOT_POSITIVE, POSITIVE, conditions
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Term, variable
from boundcheck.export.logic import concluded, rewritten
from boundcheck.export.places import Place, Theorem, hypotheses_of, separately
from boundcheck.export.reading import Reading
from boundcheck.export.script import Proof
from boundcheck.export.signed import Signed
from boundcheck.export.signs import Region
from boundcheck.export.smoothness import (
    continuous,
    continuous_form,
    derivative_of,
    function_of,
)
from boundcheck.export.syntax import ONE, argument, having, identifier, joined, put, sign_name, to_coq
from boundcheck.kernel.goals import Goal
from boundcheck.kernel.rules.calculus import _as_real, _bound, _inherited, _interior
from boundcheck.language.tree import Expr, Var, fresh_name, op


def monotone(at: Place) -> str:
    name, way, anchor, _ = _bound(at.goal, at.step.args[0])
    (fixed, beyond), (*obligations, start, steepness) = _inherited(at.goal, name, way), at.left
    x, term = variable(name), at.goal.inequality.term
    tree = continuous_form(term, name, [anchor])
    low, high = (anchor, x) if way > 0 else (x, anchor)
    signs = steepness.goal.inequality.signs if way > 0 else times(steepness.goal.inequality.signs, NEGATIVE)

    def slope(region: Region) -> str:
        return _slope_sign(region, name, tree, steepness, signs)

    inside = [Fact(high - low, POSITIVE), *_interior(at.goal, beyond, name, way)]
    theorem = _inside(at, name, fixed, inside, obligations, _slope_has(signs, name, tree, name), slope)
    between = _between(at, name, low, high, beyond, theorem, lambda t: _slope_has(signs, name, tree, t))
    end = _at_end(at, start, fixed, name, anchor, beyond)
    ends = (
        continuous(end, name, tree, term_tree(anchor)),
        continuous(Reading(at.region), name, tree, Var(name)),
    )
    distance = at.evident(high - low)
    gap = joined("-", term_tree(high), term_tree(low))
    proof = " ".join(
        [
            f"(mean_value {sign_name(distance.signs)} {sign_name(signs)} {function_of(name, tree)}",
            at.region.proof_about(distance, gap, distance.signs)(),
            at.region.proof_about(distance, gap, NOT_NEGATIVE)(),
            *ends[::way],
            f"{between} ltac:(discriminate))",
        ]
    )
    first, change = put(tree, {name: term_tree(anchor)}), times(distance.signs, signs)
    rise = joined("-", *(tree, first)[::way])
    risen = Signed(change, lambda: (rise, at.region.script.named(to_coq(having(rise, change)), proof)))
    total = (risen if way > 0 else -risen) + end.about_tree(start.known(end.region), first)
    lemma = "cancel_left" if way > 0 else "cancel_right"
    cancelled = f"({lemma} {sign_name(total.signs)} {argument(tree)} {argument(first)} {total.proof()})"
    return concluded(at, Signed(total.signs, lambda: (tree, cancelled)))


def concave(at: Place) -> str:
    (name, _, low, _), (_, _, high, _) = (_bound(at.goal, bound) for bound in at.step.args)
    fixed = _inherited(at.goal, name, 1)[0].knowing(Fact(high - low, NOT_NEGATIVE))
    (*obligations, left, right, bending), x, target = at.left, variable(name), at.goal.inequality
    tree = continuous_form(target.term, name, [low, high])
    slope = term_tree(derivative(target.term, name))

    def statement(t: str) -> str:
        value = argument(put(slope, {name: Var(t)}))
        first = f"derivable_pt_lim {function_of(name, tree)} {identifier(t)} {value}"
        return f"{first} /\\ {_slope_has(NOT_POSITIVE, name, slope, t)}"

    def body(region: Region) -> str:
        derivative = derivative_of(region, name, tree)[1]
        return f"(conj {derivative} {_slope_sign(region, name, slope, bending, NOT_POSITIVE)})"

    inside = [Fact(x - low, POSITIVE), Fact(high - x, POSITIVE)]
    theorem = _inside(at, name, fixed, inside, obligations, statement(name), body)
    between = _between(at, name, low, high, [], theorem, statement)
    gaps = [joined("-", Var(name), term_tree(low)), joined("-", term_tree(high), Var(name))]
    width = at.region.settled(at.evident(x - low) + at.evident(high - x), high - low)
    wide = replace(at, region=at.region.knowing(width))
    continuity, values = [], []
    for place, end in ((left, low), (right, high)):
        reading = _at_end(wide, place, fixed, name, end, [])
        continuity.append(continuous(reading, name, tree, term_tree(end)))
        values.append(
            reading.about_tree(place.known(reading.region), put(tree, {name: term_tree(end)})).proof()
        )
    proof = " ".join(
        [
            f"(concave {sign_name(target.signs)} {function_of(name, tree)} {function_of(name, slope)}",
            *(at.region.sign_of_tree(gap, NOT_NEGATIVE) for gap in gaps),
            *continuity,
            between,
            "(or_introl eq_refl)" if target.signs == POSITIVE else "(or_intror eq_refl)",
            f"{' '.join(values)})",
        ]
    )
    return concluded(at, Signed(target.signs, lambda: (tree, proof)))


def _slope_has(signs: Signs, name: str, tree: Expr, point: str) -> str:
    return f"slope_has {sign_name(signs)} {function_of(name, tree)} {identifier(point)}"


def _slope_sign(region: Region, name: str, tree: Expr, place: Place, signs: Signs) -> str:
    known = place.known(region)
    slope, proof = derivative_of(region.like(place.goal.context), name, tree)
    signed = known if known.signs == signs else -known
    return f"(slope_sign {sign_name(signs)} {proof} {region.proof_about(signed, term_tree(slope), signs)()})"


def _inside(
    at: Place,
    name: str,
    fixed: Goal,
    bounds: Iterable[Fact],
    obligations: Sequence[Place],
    conclusion: str,
    body: Callable[[Region], str],
) -> Theorem:
    """A lemma about every value of the variable within these bounds, where the target is shown to be smooth."""
    domains = (Fact(*each) for each in conditions(at.goal.inequality.term) if name not in each[0].variables)

    def whole(region: Region) -> str:
        for place in obligations:
            region = region.knowing(place.known(region))
        return body(region)

    return separately(
        at.region.script, [*hypotheses_of(_as_real(fixed, name)), *domains, *bounds], conclusion, whole
    )


def _moved(at: Place, region: Region, name: str, beyond: Iterable[Fact], value: Term) -> Region:
    """The far bounds, at a value of the variable that lies further from them."""
    x = variable(name)
    step = region.signs(value - x)
    for fact in beyond:
        moved = at.region.promised(fact.term, fact.signs) + at.evident(fact.term.partial(x.atoms[0])) * step
        region = region.knowing(region.settled(moved, fact.term.replace({x.atoms[0]: value})))
    return region


def _between(
    at: Place,
    name: str,
    low: Term,
    high: Term,
    beyond: list[Fact],
    theorem: Theorem,
    conclusion: Callable[[str], str],
) -> str:
    """The lemma, at every point between two ends."""
    t = fresh_name("t", set(at.region.script.variables))
    gaps = [joined("-", Var(t), term_tree(low)), joined("-", term_tree(high), Var(t))]

    def body(*proofs: Proof) -> str:
        terms = (variable(t) - low, high - variable(t))
        above, below = (
            at.region.by_lemma(*row[:2], POSITIVE, row[2]) for row in zip(terms, gaps, proofs, strict=True)
        )
        region = at.region.knowing(above, below, at.region.settled(above + below, high - low))
        return theorem.at(Reading(_moved(at, region, name, beyond, variable(t))), {name: Var(t)})

    return at.region.script.suppose([to_coq(having(gap, POSITIVE)) for gap in gaps], conclusion(t), body, [t])


def _at_end(at: Place, place: Place, fixed: Goal, name: str, end: Term, beyond: list[Fact]) -> Reading:
    """For the target at an end of the variable's range."""
    x = variable(name).atoms[0]
    context = fixed.context.with_facts(Fact(fact.term.replace({x: end}), fact.signs) for fact in beyond)
    region = _moved(at, at.region, name, beyond, end).like(context)
    kept = (
        atom for atom in (*at.goal.inequality.term.all_atoms, *end.all_atoms) if name not in atom.variables
    )
    return Reading.like(region, context, kept)


def induction(at: Place) -> str:
    name, _, first, _ = _bound(at.goal, at.step.args[0])
    (fixed, beyond), (base, step), n = _inherited(at.goal, name, 1), at.left, variable(name)
    assert at.claim is not None
    script, start, following = at.region.script, term_tree(first), {name: joined("+", Var(name), ONE)}

    def bounds(value: Term) -> list[Fact]:
        return [Fact(fact.term.replace({n.atoms[0]: value}), fact.signs) for fact in beyond]

    def at_first(region: Region) -> str:
        equation = region.conditions[to_coq(op("==", Var(name), start))]
        context = fixed.context.with_facts(bounds(first))
        return rewritten(base, at.statement, region, context, {n.atoms[0]: (first, equation)})

    def at_next(region: Region) -> str:
        place = replace(step, claim=put(claim, following), pending=(claim,))
        return Reading.like(place.noted(region), step.goal.context).settle(put(at.statement, following))

    claim, common = at.claim, hypotheses_of(fixed)
    opening = separately(
        script, [*common, *bounds(first), op("==", Var(name), start)], to_coq(at.statement), at_first
    )
    given = [*common, Fact(n - first, NOT_NEGATIVE), *bounds(n + 1), at.statement]
    passing = separately(script, given, to_coq(put(at.statement, following)), at_next)
    m = fresh_name("m", set(script.variables))
    gaps = [joined("-", Var(m), start), joined("-", Var(name), joined("+", Var(m), ONE))]
    here = put(at.statement, {name: Var(m)})

    def body(whole: Proof, above: Proof, below: Proof, before: Proof) -> str:
        region = at.region.noting(op("whole", Var(m)), whole).noting(here, before)
        region = region.knowing(
            region.by_lemma(variable(m) - first, gaps[0], NOT_NEGATIVE, above),
            region.by_lemma(n - variable(m) - 1, gaps[1], NOT_NEGATIVE, below),
        )
        return passing.at(Reading(_moved(at, region, name, beyond, variable(m) + 1)), {name: Var(m)})

    hypotheses = [op("whole", Var(m)), *(having(gap, NOT_NEGATIVE) for gap in gaps), here]
    later = put(at.statement, {name: joined("+", Var(m), ONE)})
    return " ".join(
        [
            f"(whole_induction {function_of(name, at.statement)}",
            at.region.whole(start),
            at.region.whole(Var(name)),
            at.region.sign_of_tree(joined("-", Var(name), start), NOT_NEGATIVE),
            opening.at(Reading(_moved(at, at.region, name, beyond, first)), {name: start}),
            f"{script.suppose(list(map(to_coq, hypotheses)), to_coq(later), body, [m])})",
        ]
    )


RULES = {rule.__name__: rule for rule in (monotone, concave, induction)}
