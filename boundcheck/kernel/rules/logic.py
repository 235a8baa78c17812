"""The rules of logic and algebra. Each takes a goal and returns the goals that together imply it."""

from dataclasses import replace

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact, plus, times
from boundcheck.algebra.enclosures import ANY, NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, variable
from boundcheck.exact.outcomes import Undefined
from boundcheck.kernel.classical import CLASSICAL
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.language.tree import Expr, Num, Op, Var, is_condition, substitute


def evident(goal: Goal) -> list[Goal]:
    """The context shows the target at sight, or is contradictory."""
    if goal.context.impossible or (isinstance(goal.target, Fact) and goal.context.knows(goal.target)):
        return []
    raise Rejected("the goal is not evident")


def assume(goal: Goal) -> list[Goal]:
    """The next assumption joins the context, along with what its having a value implies."""
    read = goal.reader(assuming=True)
    try:
        read.facts(goal.pending[0])
    except Undefined:
        if not read.context.impossible:
            raise
    return [replace(goal, context=read.context, pending=goal.pending[1:])]


def ignore(goal: Goal) -> list[Goal]:
    """The next assumption is not needed."""
    return [replace(goal, pending=goal.pending[1:])]


def unfold(goal: Goal) -> list[Goal]:
    """The claim is defined throughout the region, and comes down to some signs."""
    if isinstance(goal.target, Fact):
        raise Rejected("the target is already unfolded")
    return [goal.aiming(fact) for fact in goal.reader().facts(goal.target)]


def cases(goal: Goal, *conditions: Expr) -> list[Goal]:
    """Comparisons of the same two sides, which between them leave out no point."""
    facts = [goal.reader().comparison(condition) for condition in conditions]
    if any(fact.term != facts[0].term for fact in facts):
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
    if not is_condition(condition):
        raise Rejected("a condition was expected")
    return [replace(goal, target=condition), replace(goal, pending=(condition, *goal.pending))]


def cite(goal: Goal, name: Var, *equations: Op) -> list[Goal]:
    """Use a classical fact or a proved claim at the given values, once its assumptions are shown."""
    cited = {**goal.library.lemmas, **CLASSICAL}[name.name]
    values = {
        left.name: right for left, right in (equation.args for equation in equations) if isinstance(left, Var)
    }
    if set(values) != cited.variables:
        raise Rejected(f"{name.name} needs a value for each of its variables")
    read = goal.reader()
    for variable_name, value in values.items():
        term = read.term(value)
        if variable_name in cited.integers:
            read.integer(term)
    owed = [replace(goal, target=substitute(assumption, values)) for assumption in cited.assumptions]
    return [*owed, replace(goal, pending=(substitute(cited.show, values), *goal.pending))]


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
        if atom.kind == "opaque":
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
    goal = replace(goal, target=target, pending=tuple(substitute(each, trees) for each in goal.pending))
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
    *(evident, assume, ignore, unfold, cases, have, lemma, cite, contradict, focus, forget),
    *(simplify, eliminate, define, factor, summands, logarithms, exponentials, powers),
)
