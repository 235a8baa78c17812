"""The rules of logic and algebra. Each function proves a place's statement from the goals that its rule leaves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import NOT_NEGATIVE, POSITIVE, ZERO, conditions
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.export.places import Place, hypotheses_of, separately, with_parts
from boundcheck.export.reading import Reading
from boundcheck.export.script import Proof, applied
from boundcheck.export.signed import Known, Signed
from boundcheck.export.signs import Region
from boundcheck.export.syntax import (
    NoExport,
    argument,
    defined,
    defined_and_true,
    held,
    identifier,
    joined,
    natural,
    put,
    sign_name,
    to_coq,
)
from boundcheck.kernel.rules.citing import lemma_named
from boundcheck.language.tree import Expr, Op, Var, conjuncts, op


def concluded(at: Place, signed: Signed) -> str:
    """From the sign of a number that equals the target's term."""
    target = at.goal.target
    assert isinstance(target, Fact)
    return at.region.proof_about(signed, term_tree(target.term), target.signs)()


def absurd(at: Place, nothing: Signed) -> str:
    """From a number without a sign."""
    assert not nothing.signs
    return applied("sign_none", argument(at.statement), nothing.proof)()


def about(known: Known, term: Term) -> Signed:
    """The kernel turns `f <= 0` into `-f >= 0`. This turns it back."""
    return known if known.term == term else -known


def evident(at: Place) -> str:
    if isinstance(target := at.goal.target, Fact):
        return concluded(at, at.region.require(target.term, target.signs))
    return absurd(at, at.region.require(Term.of(0), frozenset()))


def assume(at: Place) -> str:
    region, context = at.region, at.goal.context
    for condition in [*defined(at.pending[0], true=True), *conjuncts(at.pending[0])]:
        reading = Reading.like(region, context, at.goal.context.defined)
        learnt = reading.learning(condition, partial(at.reading.settle, condition)).region
        context = context.with_facts(
            Fact(fact.term, fact.signs) for fact in learnt.given[len(region.given) :]
        )
        region = learnt
    return at.left[0].proof(region)


def same(at: Place) -> str:
    """For the rules that only drop something."""
    return at.left[0].proof()


def both(at: Place) -> str:
    assert isinstance(at.claim, Op)
    region, (first, *rest) = at.region, at.claim.args
    for place, claim in zip(at.left, (first, op("and", *rest)), strict=True):
        region = replace(place, claim=claim).noted(region)
    return at.reading.within(region).settle(at.statement)


def suppose(at: Place) -> str:
    assert isinstance(at.claim, Op)
    region, (first, *rest), (*sides, last) = at.region, at.claim.args, at.left
    for place in sides:
        assert not isinstance(place.goal.target, Fact)
        region = replace(place, claim=place.goal.target).noted(region)
    denial = first.args[0] if isinstance(first, Op) and first.name == "not" else op("not", first)
    last = replace(last, claim=op("or", *rest), pending=(denial, *at.pending))

    def settled(inside: Region) -> str:
        return at.reading.within(inside).settle(at.statement)

    def holding(proof: Proof) -> str:
        return settled(with_parts(region, first, proof()))

    def failing(proof: Proof) -> str:
        inside = region.noting(op("not", first), proof)
        if denial != op("not", first):
            inside = with_parts(inside, denial, f"(proj1 not_not {proof()})")
        return settled(last.noted(inside))

    goal, script = to_coq(at.statement), region.script
    yes, no = (
        script.suppose([to_coq(first)], goal, holding),
        script.suppose([to_coq(op("not", first))], goal, failing),
    )
    return f"(either {yes} {no})"


def unfold(at: Place) -> str:
    shown = [place.known() for place in at.left]
    return at.reading.within(at.region.also(*shown)).settle(at.statement)


def cases(at: Place) -> str:
    facts = [at.goal.reader().comparison(condition) for condition in at.step.args]
    term = facts[0].term

    def from_on(index: int, known: Known) -> str:
        signs, place = facts[index].signs, at.left[index]
        if known.signs <= signs:
            return place.proof(at.region.knowing(at.region.settled(known.widened(signs), term)))
        return at.region.split(
            term,
            signs,
            at.statement,
            lambda own: place.proof(at.region.knowing(own)),
            lambda own: from_on(index + 1, at.region.meet(own, known)),
        )

    return from_on(0, at.evident(term))


def have(at: Place) -> str:
    return at.left[1].proof(at.region.knowing(at.left[0].known()))


def lemma(at: Place) -> str:
    (condition,), (first, rest) = at.step.args, at.left
    region = replace(first, claim=condition).noted(at.region)
    return replace(rest, pending=(condition, *at.pending)).proof(region)


def cite(at: Place) -> str:
    name, *equations = at.step.args
    assert isinstance(name, Var)
    theorem, cited, region = at.walk.cited(name.name), lemma_named(at.goal, name.name), at.region
    values = {each.args[0].name: each.args[1] for each in equations}  # type: ignore[union-attr]
    *owed, rest = at.left
    for place, assumption in zip(owed, cited.assumptions, strict=True):
        region = replace(place, claim=put(assumption, values)).noted(region)
    conclusion = put(defined_and_true(cited.show), values)
    proof = region.script.named(to_coq(conclusion), theorem.at(at.reading.within(region), values))
    return replace(rest, pending=(put(cited.show, values), *at.pending)).proof(
        with_parts(region, conclusion, proof)
    )


def contradict(at: Place) -> str:
    fact = at.goal.reader().comparison(at.step.args[0])
    denied = about(at.left[0].known(), fact.term)
    return absurd(at, at.region.meet(at.region.promised(fact.term, fact.signs), denied))


def factor(at: Place) -> str:
    divisor = at.goal.reader().term(at.step.args[0])
    return concluded(at, at.evident(divisor) * about(at.left[0].known(), at.goal.inequality.term / divisor))


def summands(at: Place) -> str:
    part = at.left[0].known()
    return concluded(at, part + about(at.left[1].known(), at.goal.inequality.term - part.term))


def _compared(at: Place, image: Callable[[Expr], Expr], lemma_for: Callable[[Expr, Expr], str]) -> str:
    """f = a - b has the sign of image(a) - image(b). The lemma says so."""
    target, larger = at.goal.inequality, at.goal.reader().term(at.step.args[0])
    a, b = term_tree(larger), term_tree(larger - target.term)
    reading = Reading.like(at.region, at.goal.context, (*larger.all_atoms, *(larger - target.term).all_atoms))
    images = reading.about_tree(at.left[0].known(), joined("-", image(a), image(b)))
    proof = f"(proj1 {lemma_for(a, b)} {images.proof()})"
    return concluded(at, Signed(target.signs, lambda: (joined("-", a, b), proof)))


def logarithms(at: Place) -> str:
    def lemma_for(*sides: Expr) -> str:
        domains = (at.region.sign_of_tree(side, POSITIVE) for side in sides)
        return applied("ln_compare", sign_name(at.goal.inequality.signs), *domains)()

    return _compared(at, lambda side: op("log", side), lemma_for)


def exponentials(at: Place) -> str:
    def lemma_for(*sides: Expr) -> str:
        return applied("exp_compare", sign_name(at.goal.inequality.signs), *map(argument, sides))()

    return _compared(at, lambda side: op("exp", side), lemma_for)


def powers(at: Place) -> str:
    def lemma_for(*sides: Expr) -> str:
        domains = (at.region.sign_of_tree(side, NOT_NEGATIVE) for side in sides)
        return applied(
            "pow_compare", sign_name(at.goal.inequality.signs), natural(at.step.args[1]) - 1, *domains
        )()

    return _compared(at, lambda side: op("^", held(side), at.step.args[1]), lemma_for)


def rewritten(
    place: Place,
    before: Fact | Expr,
    region: Region,
    context: Context,
    values: Mapping[Atom, tuple[Term, Proof]],
) -> str:
    """A proof of the target `before`, from that of a place where some atoms have given way to their values."""
    equations = {
        to_coq(atom_tree(atom)): (term_tree(value), proof) for atom, (value, proof) in values.items()
    }
    terms = {atom: value for atom, (value, _) in values.items()}
    new = Region(
        region.script, conditions=region.conditions, values={**region.values, **equations}, outer=region
    )
    facts = sorted(context.facts, key=lambda fact: fact.term.size)
    whole = [*facts, *([before] if isinstance(before, Fact) else [])]
    domains = dict.fromkeys(Fact(*each) for fact in whole for each in conditions(fact.term))
    for fact in [*domains, *facts]:
        old, term = (
            region.promised(fact.term, fact.signs),
            elementary.rewrite(fact.term, terms, context.signs),
        )
        new = new.knowing(Reading.like(new, context, ()).about_term(old, term_tree(fact.term), term))
    lasting = {to_coq(atom_tree(atom)) for atom in values if not atom.args} | region.values.keys()
    inside = replace(new, values={text: value for text, value in new.values.items() if text in lasting})
    if not isinstance(before, Fact):
        return place.proof(inside)
    return Reading.like(new, context, ()).about_tree(place.known(inside), term_tree(before.term)).proof()


def simplify(at: Place) -> str:
    return rewritten(at.left[0], at.goal.target, at.region, at.goal.context, {})


def _equation(region: Region, left: Term, right: Term) -> Proof:
    gap = joined("-", term_tree(left), term_tree(right))
    return applied("Rminus_diag_uniq _ _", lambda: region.sign_of_tree(gap, ZERO))


def eliminate(at: Place) -> str:
    name, _, value = at.goal.about_variable(at.step.args[0])
    values = {variable(name).atoms[0]: (value, _equation(at.region, variable(name), value))}
    return rewritten(at.left[0], at.goal.target, at.region, at.goal.context, values)


def define(at: Place) -> str:
    name, _, value = at.goal.about_variable(at.step.args[0])
    script, new, tree = at.region.script, variable(name), term_tree(value)
    if name in script.variables:  # the kernel's goal has lost the variable of that name, and Coq's has not
        return _without(at, name)
    facts = Fact(new, at.goal.context.signs(value)), Fact(new - value, ZERO)

    def body(equation: Proof) -> str:
        old = at.evident(value)
        own = applied("sign_back", sign_name(old.signs), old.proof, equation)
        gap = applied("Rminus_diag_eq _ _", equation)
        region = at.region.knowing(
            at.region.by_lemma(new, Var(name), old.signs, own),
            at.region.by_lemma(new - value, joined("-", Var(name), tree), ZERO, gap),
        )
        if at.goal.context.is_integer(value):
            region = region.noting(
                op("whole", Var(name)), applied("whole_eq", lambda: at.region.whole(tree), equation)
            )
        for way in (1, -1):
            if (atom := (value * way).atom) is not None and atom.args:
                context = at.goal.context.with_defined(value).with_facts(facts)
                values = {atom: (new * way, _equation(region, atom.term, new * way))}
                return rewritten(at.left[0], at.goal.target, region, context, values)
        return at.left[0].proof(region)

    general = script.suppose([f"{identifier(name)} = {to_coq(tree)}"], to_coq(at.statement), body, [name])
    return f"({general} {argument(tree)} eq_refl)"


def _without(at: Place, name: str) -> str:
    if at.pending or not isinstance(at.goal.target, Fact):
        raise NoExport(f"the proof uses the name {name} for two things")
    others = [each for each in at.region.script.variables if each != name]
    theorem = separately(at.region.script, hypotheses_of(at.goal), to_coq(at.statement), at.proof, others)
    return theorem.at(Reading(at.region), {})


RULES = {
    rule.__name__: rule
    for rule in (
        *(evident, assume, both, suppose, unfold, cases, have, lemma, cite, contradict),
        *(factor, summands, logarithms, exponentials, powers, simplify, eliminate, define),
    )
} | {"ignore": same, "focus": same, "forget": same, "generalize": simplify}
