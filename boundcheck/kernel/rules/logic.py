"""The rules of logic and algebra. Each takes a goal and returns the goals that together imply it."""

from dataclasses import replace

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact, plus, times
from boundcheck.algebra.enclosures import ANY, NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.claims.sorts import is_total
from boundcheck.exact.outcomes import Undefined
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import (
    CONNECTIVES,
    PREDICATES,
    RELATIONS,
    Expr,
    Num,
    Op,
    conjuncts,
    drawn,
    fresh_name,
    op,
    substitute,
)


def evident(goal: Goal) -> list[Goal]:
    """The context shows the target at sight, or is contradictory."""
    if goal.context.impossible or (isinstance(goal.target, Fact) and goal.context.knows(goal.target)):
        return []
    raise Rejected("the goal is not evident")


def assume(goal: Goal) -> list[Goal]:
    """The next assumption joins the context, along with what its having a value implies."""
    (rest,), first = ignore(goal), goal.pending[0]
    if len(parts := conjuncts(first)) > 1 and any(map(is_hypothesis, parts)):
        return [rest.supposing(*parts)]
    if is_hypothesis(first):
        return [replace(rest, hypotheses=tuple(dict.fromkeys((*goal.hypotheses, first))))]
    read = goal.reader(assuming=True)
    try:
        read.facts(first)
    except Undefined:
        if not read.context.impossible:
            raise
    return [replace(rest, context=read.context)]


def is_hypothesis(condition: Expr) -> bool:
    match condition:
        case Op("==", [Op("P", [_, *draws]), Num(value)]) if value == 1:
            return any(drawn(draw)[0].name == "Any" for draw in draws)
    return isinstance(condition, Op) and condition.name in PREDICATES


def ignore(goal: Goal) -> list[Goal]:
    """The next assumption is not needed."""
    if not goal.pending:
        raise Rejected("no assumption is left")
    return [replace(goal, pending=goal.pending[1:])]


def both(goal: Goal) -> list[Goal]:
    """Prove each part of `A and B`."""
    if not (isinstance(goal.target, Op) and goal.target.name == "and"):
        raise Rejected("the target is no conjunction")
    first, *rest = goal.target.args
    return [goal.showing(first), goal.showing(op("and", *rest))]


def suppose(goal: Goal) -> list[Goal]:
    """`A or B`: A has a truth value, and B holds where it is false."""
    if not (isinstance(goal.target, Op) and goal.target.name == "or"):
        raise Rejected("the target is no disjunction")
    first, *rest = goal.target.args
    sides = [side for part in _comparisons(first) for side in part.args]
    settled = [goal.showing(op("==", side, side)) for side in dict.fromkeys(sides) if not is_total(side)]
    denial = first.args[0] if isinstance(first, Op) and first.name == "not" else op("not", first)
    return [*settled, goal.showing(op("or", *rest)).supposing(denial)]


def _comparisons(condition: Expr) -> list[Op]:
    if not (isinstance(condition, Op) and (condition.name in RELATIONS or condition.name in CONNECTIVES)):
        raise Rejected("comparisons were expected")
    return (
        [condition]
        if condition.name in RELATIONS
        else [each for arg in condition.args for each in _comparisons(arg)]
    )


def unfold(goal: Goal) -> list[Goal]:
    """The claim is defined throughout the region, and comes down to some signs."""
    if isinstance(goal.target, Fact):
        raise Rejected("the target is already unfolded")
    return [goal.aiming(fact) for fact in goal.reader().facts(goal.target)]


def cases(goal: Goal, *conditions: Expr) -> list[Goal]:
    """Comparisons of the same two sides, which between them leave out no point."""
    facts = [goal.reader().comparison(condition) for condition in conditions]
    if not facts or any(fact.term != facts[0].term for fact in facts):
        raise Rejected("the cases do not compare the same things")
    if not goal.context.signs(facts[0].term) <= frozenset().union(*(fact.signs for fact in facts)):
        raise Rejected("the cases leave something out")
    return [goal.knowing(fact) for fact in facts]


def have(goal: Goal, condition: Expr) -> list[Goal]:
    """Prove a comparison, then use it."""
    fact = goal.reader().comparison(condition)
    return [goal.aiming(fact), goal.knowing(fact)]


def lemma(goal: Goal, condition: Expr) -> list[Goal]:
    """As `have`, for a condition that is not yet known to be defined."""
    return [goal.showing(condition), goal.supposing(condition)]


def contradict(goal: Goal, condition: Expr) -> list[Goal]:
    """The region is empty: one known fact is false wherever the others hold."""
    fact = goal.reader().comparison(condition)
    goal.require(fact.term, fact.signs)
    others = tuple(other for other in goal.context.facts if other != fact.upright())
    return [replace(goal, context=replace(goal.context, facts=others)).aiming(fact.negation())]


def focus(goal: Goal) -> list[Goal]:
    """Forget the facts about functions that the target does not mention."""
    own = set(goal.inequality.term.all_atoms)
    kept = tuple(f for f in goal.context.facts if all(not atom.args or atom in own for atom in f.term.atoms))
    return [replace(goal, context=replace(goal.context, facts=kept))]


def forget(goal: Goal) -> list[Goal]:
    """As `focus`, for the facts about sums, tails and factorials only."""
    own = set(goal.inequality.term.all_atoms)
    spent = {atom for atom in goal.context.defined - own if atom.kind in ("opaque", "tail", "factorial")}
    kept = tuple(fact for fact in goal.context.facts if spent.isdisjoint(fact.term.all_atoms))
    return [replace(goal, context=replace(goal.context, facts=kept))]


def rewritten(goal: Goal, values: dict[Atom, Term]) -> Goal:
    """The goal with atoms replaced by what they equal throughout the region, and normalised again."""

    def again(term: Term) -> Term:
        return elementary.rewrite(term, values, goal.context.signs)

    facts = sorted(
        (Fact(again(f.term), f.signs) for f in goal.context.facts), key=lambda fact: fact.term.size
    )
    context = Context(goal.context.integers).with_facts(facts)
    for atom in sorted(goal.context.defined, key=lambda atom: atom.key):
        if atom.kind in ("opaque", "vector"):
            context = context.with_defined(again(atom.term))
    goal = replace(goal, context=context)
    return (
        goal.aiming(Fact(again(goal.target.term), goal.target.signs))
        if isinstance(goal.target, Fact)
        else goal
    )


def simplify(goal: Goal) -> list[Goal]:
    """Take logarithms and roots apart, as far as the signs now known allow."""
    return [rewritten(goal, {})]


def substituted(goal: Goal, name: str, value: Term) -> Goal:
    trees = {name: term_tree(value)}
    target = goal.target if isinstance(goal.target, Fact) else substitute(goal.target, trees)
    pending, hypotheses = (
        tuple(substitute(each, trees) for each in own) for own in (goal.pending, goal.hypotheses)
    )
    goal = replace(goal, target=target, pending=pending, hypotheses=hypotheses)
    return rewritten(goal, {variable(name).atoms[0]: value})


def eliminate(goal: Goal, equation: Expr) -> list[Goal]:
    """A variable is known to equal a term, which takes its place."""
    name, _, value = goal.about_variable(equation)
    goal.require(variable(name) - value, ZERO)
    return [substituted(goal, name, value)]


def define(goal: Goal, equation: Expr) -> list[Goal]:
    """A new variable stands for a term. If that is an atom up to its sign, the variable takes its place."""
    name, _, value = goal.about_variable(equation)
    if name in goal.variables:
        raise Rejected(f"{name} is not a new variable")
    integers = goal.context.integers | ({name} if goal.context.is_integer(value) else set())
    goal = replace(goal, context=replace(goal.context.with_defined(value), integers=integers))
    goal = goal.knowing(Fact(variable(name), goal.context.signs(value)), Fact(variable(name) - value, ZERO))
    for way in (1, -1):
        if (atom := (value * way).atom) is not None and atom.args:
            return [rewritten(goal, {atom: variable(name) * way})]
    return [goal]


def arbitrary_atoms(goal: Goal) -> list[Atom]:
    """Those about which nothing is known but the facts: sums, means, terms of sequences and so on. Outermost only."""
    found: dict[Atom, None] = {}
    pending = [fact.term for fact in (*goal.context.facts, goal.target) if isinstance(fact, Fact)]
    while pending:
        for atom in pending.pop().atoms:
            if atom.kind in ("opaque", "term", "value", "dot"):
                found[atom] = None
            else:
                pending += atom.args
    return list(found)


def names_for(goal: Goal) -> dict[Atom, str]:
    taken, names = set(goal.variables), {}
    for atom in arbitrary_atoms(goal):
        names[atom] = fresh_name("S", taken)
        taken.add(names[atom])
    return names


def generalize(goal: Goal) -> list[Goal]:
    """A new variable takes the place of each of those atoms, which leaves a goal about numbers."""
    if not isinstance(goal.target, Fact) or goal.pending:
        raise Rejected("the target must be unfolded first")
    names, old = names_for(goal), goal.context
    values = {atom: variable(name) for atom, name in names.items()}
    signs = Context().with_facts(Fact(values[atom], old.signs(atom.term)) for atom in names)
    context = Context(
        old.integers | {names[atom] for atom in names if atom.whole}, signs.facts, signs.defined
    )
    for fact in sorted(old.facts, key=lambda fact: (fact.term.size, len(fact.term.all_atoms))):
        context = context.with_facts([Fact(elementary.rewrite(fact.term, values, context.signs), fact.signs)])
    target = Fact(elementary.rewrite(goal.target.term, values, context.signs), goal.target.signs)
    return [replace(goal, context=context, hypotheses=()).aiming(target)]


def factor(goal: Goal, divisor: Expr) -> list[Goal]:
    """f = g h, and the signs that g can have tell which signs h may have."""
    target, known = goal.inequality, goal.reader().term(divisor)
    quotient = target.term / known
    for part, _ in quotient.denominator.factors()[1]:
        goal.require(part, NOT_ZERO)
    signs = goal.context.signs(known)
    return [
        goal.aiming(Fact(quotient, frozenset(s for s in ANY if times(frozenset({s}), signs) <= target.signs)))
    ]


def summands(goal: Goal, condition: Expr) -> list[Goal]:
    """f = g + (f - g), where g >= 0 or g > 0."""
    target, part = goal.inequality, goal.reader().comparison(condition).upright()
    rest = frozenset(sign for sign in ANY if plus(frozenset({sign}), part.signs) <= target.signs)
    return [goal.aiming(part), goal.aiming(Fact(target.term - part.term, rest))]


def _sides(goal: Goal, larger: Expr, signs: frozenset[int]) -> tuple[Term, Term]:
    one = goal.reader().term(larger)
    other = one - goal.inequality.term
    for side in (other, one):
        goal.require(side, signs)
    return one, other


def logarithms(goal: Goal, larger: Expr) -> list[Goal]:
    """f = a - b with a, b > 0 has the sign of log a - log b."""
    a, b = (elementary.log(side, goal.context.signs) for side in _sides(goal, larger, POSITIVE))
    return [goal.aiming(Fact(a - b, goal.inequality.signs))]


def exponentials(goal: Goal, larger: Expr) -> list[Goal]:
    """f = a - b has the sign of exp a - exp b."""
    a, b = (elementary.exp(side, goal.context.signs) for side in _sides(goal, larger, ANY))
    return [goal.aiming(Fact(a - b, goal.inequality.signs))]


def powers(goal: Goal, larger: Expr, exponent: Num) -> list[Goal]:
    """f = a - b with a, b >= 0 has the sign of a^q - b^q, for an integer q >= 1."""
    if exponent.value.q != 1 or exponent.value < 1:
        raise Rejected("the exponent must be a positive integer")
    a, b = (side ** int(exponent.value.p) for side in _sides(goal, larger, NOT_NEGATIVE))
    return [goal.aiming(Fact(a - b, goal.inequality.signs))]


RULES = (
    *(
        evident,
        assume,
        ignore,
        unfold,
        cases,
        have,
        both,
        suppose,
        lemma,
        generalize,
        contradict,
        focus,
        forget,
    ),
    *(simplify, eliminate, define, factor, summands, logarithms, exponentials, powers),
)
