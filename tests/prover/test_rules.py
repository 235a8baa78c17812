"""Random rules with random arguments, against what goals mean at sample points.

Wherever a goal fails, one of the goals that a rule leaves must fail too: at the same point, or, for
the rules that move a variable, somewhere on its way. No search takes part.
"""

import contextlib
from collections import Counter
from dataclasses import replace
from itertools import islice, product
from random import Random

from flint import fmpq

from boundcheck.algebra.context import Context, Fact, linear_parts
from boundcheck.algebra.evaluation import QUICK, Evaluator
from boundcheck.algebra.reading import Unsettled
from boundcheck.algebra.records import Scope
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal, Library
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.proofs import RULES
from boundcheck.kernel.rules import leaves, logic
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.language.tree import RELATIONS, Num, Var, op, substitute, walk
from boundcheck.runtime.budget import Budget
from boundcheck.runtime.deadline import OutOfTime

REALS = [fmpq(n, 2) for n in (-4, -2, -1, 0, 1, 2, 4, 6)] + [fmpq(1, 4)]
GRID = [{"x": x, "y": y, "n": fmpq(n)} for x, y, n in product(REALS, REALS, range(-1, 5))]
LEAVES = ["x"] * 5 + ["y"] * 3 + ["n"] * 3 + ["0", "1", "1", "2", "(-1)", "(1/2)", "3"]
SMOOTH = [
    *["(@ + @)", "(@ - @)", "(@*@)", "(@/@)"] * 3,
    *["exp(#)", "log(@)", "sqrt(@)", "@^2", "@^3", "@^(1/3)", "@^(-1/2)", "@^#", "sqrt(#/#)", "(x*log(x))"],
]
ROUGH = [
    *["abs(@)", "min(@, @)", "max(@, @)", "floor(@)", "ceil(@)", "ind(@ < @)", "kl(#, #)", "tanh(#)"],
    *["n!", "(n - 1)!", "binomial(n, 2)", "binomial(2*n, n - 1)", "sum(#/i, i, 1, n)", "sum(@, i, 2, n)"],
    *["E[(X - #)^2; X ~ Binomial(n, #)]", "P[X > #; X ~ Binomial(n, #)]", "E[#^X; X ~ Binomial(n, #)]"],
]
INEQUALITIES = ("<", "<=", ">", ">=")
MOVING = ("monotone", "concave", "induction")
ON_NUMBERS = [
    *(rule.__name__ for module in (logic, leaves) for rule in module.RULES if rule is not logic.generalize),
    *("cite", *MOVING),
]
"""The others are tested in test_binder_rules.py."""
NUMERIC_FACTS = [name for name in CLASSICAL if name.startswith(("tangent", "stirling", "markov", "binomial"))]
UNCERTAIN = (Undecided, OutOfTime)


class Dice(Random):
    """Random texts. Each seed has a few parts that keep coming back, so that facts bear on each other."""

    def __init__(self, seed):
        super().__init__(seed)
        self.shapes, self.leaves = SMOOTH if seed % 2 else SMOOTH + ROUGH, LEAVES
        self.leaves = LEAVES + [f"({self.expression(1)})" for _ in range(2)] * 4

    def expression(self, depth):
        """In a shape, @ is a smaller expression and # a leaf."""
        if depth == 0 or self.random() < 0.15:
            return self.choice(self.leaves)
        parts = {"@": lambda: f"({self.expression(depth - 1)})", "#": lambda: self.choice(LEAVES)}
        return "".join(parts[char]() if char in parts else char for char in self.choice(self.shapes))

    def condition(self, depth=2):
        if self.random() < 0.12:
            joined = self.choice(["({}) and ({})", "({}) or ({})", "not (({}) and ({}))"])
            return joined.format(self.condition(1), self.condition(1))
        relation = self.choice([*INEQUALITIES * 3, "==", "!="])
        return f"{self.expression(depth)} {relation} {self.expression(depth - 1)}"

    def bound(self, name, relations=INEQUALITIES):
        return f"{name} {self.choice(relations)} {self.choice(['0', '0', '1', '-1', '2', '1/2', 'y', 'n'])}"


def evaluator():
    return Evaluator(BUILTINS, budget=Budget(20_000), ladder=QUICK[:1])


def sign(term, point):
    return evaluator().sign(term_tree(term), point)


def holds(statement, point):
    try:
        if isinstance(statement, Fact):
            return sign(statement.term, point) in statement.signs
        return evaluator().holds(statement, point)
    except Undefined:
        return False


def inside(goal, point):
    context = goal.context
    if any(point[name].q != 1 for name in context.integers if isinstance(point[name], fmpq)):
        return False
    try:
        for atom in context.defined:
            evaluator().value(atom_tree(atom), point, bits=0)
    except Undefined:
        return False
    return all(holds(each, point) for each in (*context.facts, *goal.pending))


def fails(goal, point):
    return inside(goal, point) and not holds(goal.target, point)


def where(test, goal, points):
    """The points at which the test certainly passes."""
    for point in points:
        with contextlib.suppress(*UNCERTAIN):
            if test(goal, point):
                yield point


def may_fail(goal, point):
    try:
        return fails(goal, point)
    except UNCERTAIN:
        return True


def arguments(dice, rule, goal):
    """Arguments of the right shape, often made of the goal's own parts, and right or wrong by chance."""
    target = term_tree(goal.target.term) if isinstance(goal.target, Fact) else goal.target
    trees = [target, *(term_tree(fact.term) for fact in goal.context.facts)]
    own = [to_text(part) for tree in trees for part in walk(tree) if is_number(part)]

    def term():
        return dice.choice(own) if dice.random() < 0.7 else dice.expression(1)

    def comparison():
        return f"{term()} {dice.choice(list(RELATIONS))} {dice.choice(['0', term()])}"

    name = dice.choice("xxyn")
    match rule:
        case "cases":
            left, right = term(), dice.choice(["0", "1", term()])
            return [f"{left} {way} {right}" for way in dice.sample(list(RELATIONS), dice.choice([2, 3]))]
        case "have" | "contradict" | "summands":
            return [comparison()]
        case "lemma":
            return [dice.condition()]
        case "cite":
            fact = dice.choice(NUMERIC_FACTS)
            values = (
                "n" if each in CLASSICAL[fact].integers else term()
                for each in sorted(CLASSICAL[fact].variables)
            )
            return [fact, *map("{} == {}".format, sorted(CLASSICAL[fact].variables), values)]
        case "eliminate":
            solved = (
                f"{atom.label} == {to_text(term_tree(-rest / slope))}"
                for fact in goal.context.facts
                for atom, slope, rest in linear_parts(fact.term)
                if atom.kind == "var" and 0 in fact.signs
            )
            return [dice.choice([dice.bound(name, ["=="]), *solved])]
        case "define":
            return [f"{dice.choice('ttuux')} == {term()}"]
        case "factor" | "logarithms" | "exponentials":
            return [term()]
        case "powers":
            return [term(), dice.choice(["2", "3", "0", "1/2", "-1"])]
        case "monotone":
            return [dice.bound(name)]
        case "induction":
            return [dice.bound(dice.choice("nnnx"), [">=", ">"])]
        case "concave":
            return [dice.bound(name, [">", ">="]), dice.bound(name, ["<", "<="])]
        case "intervals":
            cuts = sorted(dice.sample(REALS, 2))
            return [f"x <= {cuts[0]}", f"{cuts[0]} <= x <= {cuts[1]}", f"{dice.choice(cuts)} <= x"]
    return []


def is_number(part):
    name = getattr(part, "name", "")
    closed = all(each.name not in ("i", "X", "_i") for each in walk(part) if isinstance(each, Var))
    return closed and (isinstance(part, Var) or name not in (*RELATIONS, "and", "or", "not", "Binomial"))


def successors(rule, args, point):
    """The points at which a goal that the rule leaves may fail, if the goal fails at this one."""
    if rule == "define":
        value = evaluator().value(args[0].args[1], point)
        exact = value if isinstance(value, fmpq) else closed_at(args[0].args[1], point)
        return [{**point, args[0].args[0].name: exact}]
    if rule not in MOVING:
        return [point]
    name = args[0].args[0].name
    ends = [evaluator().value(end, point) for end in (args[0].args[1], args[-1].args[1], Var(name))]
    if not all(isinstance(end, fmpq) for end in ends):
        raise Undecided
    low, high = min(ends), max(ends)
    steps = [fmpq(step, 48) for step in range(int(48 * low), int(48 * high) + 1)]
    near = [end + way * fmpq(1, 10**digits) for end in ends for way in (1, -1) for digits in (3, 9)]
    return [{**point, name: value} for value in (*ends, *near, *steps)]


def closed_at(tree, point):
    return substitute(tree, {name: Num(v) if isinstance(v, fmpq) else v for name, v in point.items()})


def next_step(dice, goal):
    """A rule that accepts its random arguments, or a split on the sign that it asks for."""
    for _ in range(30):
        rule = dice.choice([*ON_NUMBERS, *MOVING])
        if getattr(goal.target, "name", "") in ("and", "or") and not goal.pending and dice.random() < 0.5:
            rule = dice.choice(["both", "suppose"])
        elif dice.random() < 0.7 and (goal.pending or not isinstance(goal.target, Fact)):
            rule = "assume" if goal.pending else "unfold"
        if rule in ("assume", "ignore") and not goal.pending:
            continue
        args = [parse(text) for text in arguments(dice, rule, goal)]
        with contextlib.suppress(Rejected, Undefined, Undecided):
            try:
                return rule, args, RULES[rule](goal, *args)
            except Unsettled as unsettled:
                if rule in ("assume", "unfold"):
                    args = [op(way, term_tree(unsettled.fact.term), parse("0")) for way in ("<", "==", ">")]
                    return "cases", args, RULES["cases"](goal, *args)
    return "simplify", [], [goal]


def followed(rule, args, left, points):
    """For each point at which the goal fails, a goal that the rule leaves and a point at which that fails."""
    for point in points:
        with contextlib.suppress(*UNCERTAIN):
            tried = ((each, at) for at in successors(rule, args, point) for each in left)
            failing = next((pair for pair in tried if may_fail(*pair)), None)
            assert failing, f"{rule}({', '.join(map(to_text, args))}) loses the failure at {point}"
            yield failing


def failures(dice, goal):
    sample = ({**point, "t": fmpq(0), "u": fmpq(0)} for point in dice.sample(GRID, 60))
    return list(islice(where(fails, goal, sample), 4))


def goal_of(show, assumed):
    return Goal(Library(Scope(BUILTINS)), Context(frozenset("n")), parse(show), tuple(map(parse, assumed)))


def wander(seed):
    """Follow a false goal through random rules, and give the names of those that were put to the test."""
    dice = Dice(seed)
    assumed = [dice.bound(name, [*INEQUALITIES * 2, "=="]) for name in dice.sample("xxyn", 2)]
    assumed += [dice.condition() for _ in range(dice.randrange(3))]
    show = (
        dice.condition()
        if seed % 5
        else f"({dice.condition(1)}) {dice.choice(['and', 'or'])} ({dice.condition(1)})"
    )
    goal = goal_of(show, dice.sample(assumed, len(assumed)))
    points = failures(dice, goal)
    for _ in range(16):
        rule, args, left = next_step(dice, goal) if points else ("", [], [])
        if not (onward := list(followed(rule, args, left, points))):
            return
        yield rule
        goal = dice.choice(onward)[0]
        points = list(where(fails, goal, (at for each, at in onward if each is goal)))


def test_no_rule_loses_a_point_at_which_the_goal_fails(monkeypatch):
    monkeypatch.setattr(leaves, "Z3_EFFORT", 5000)
    tested = {rule for seed in range(110) for rule in wander(seed)}
    closing = {"evident", "intervals", "polynomial", "integer_polynomial"}  # these must refuse a false goal
    assert tested | {*MOVING} == set(ON_NUMBERS) - closing


def slide(seed):
    """As `wander`, for the rules that move a variable, on a claim that is tight where they start."""
    dice = Dice(seed)
    rule = dice.choice([*MOVING, "monotone"])
    name = "n" if rule == "induction" else dice.choice("xxxn")
    bounds = [dice.bound(name, [">", ">="]), dice.bound(name, ["<", "<="])]
    args = [parse(text) for text in bounds]
    args = args if rule == "concave" else args[:1] if rule == "induction" else [dice.choice(args)]
    left = parse(
        dice.expression(2).replace("x", name).replace(f"e{name}p", "exp").replace(f"ma{name}", "max")
    )
    right = dice.choice([substitute(left, {name: args[0].args[1]}), parse(dice.choice(["0", "1", "y"]))])
    show = to_text(op(dice.choice(INEQUALITIES), left, right))
    goal = goal_of(show, [*bounds, dice.condition(1)][: dice.choice([2, 2, 3])])
    for point in failures(dice, goal)[:2]:
        with contextlib.suppress(Rejected, Undefined, *UNCERTAIN):
            near = goal
            while near.pending:
                (near,) = narrowed(near, point, RULES["assume"])
            for each in [near] if rule == "induction" else narrowed(near, point, RULES["unfold"]):
                if fails(each, point):
                    goals = narrowed(each, point, lambda goal: RULES[rule](goal, *args))
                    yield from (rule for _ in followed(rule, args, goals, [point]))


def test_no_moving_rule_loses_a_point_at_which_the_goal_fails():
    tested = Counter(rule for seed in range(200) for rule in slide(seed))
    assert min(tested[rule] for rule in MOVING) >= 5


def narrowed(goal, point, step):
    """What the step gives, in a region that is narrowed around the point as far as the step asks."""
    for _ in range(8):
        try:
            return step(goal)
        except Unsettled as unsettled:
            goal = goal.knowing(Fact(unsettled.fact.term, frozenset({sign(unsettled.fact.term, point)})))
    raise Undecided


def agreement(seed):
    """Learn about a point and read expressions around it. Gives each term that could be compared."""
    dice = Dice(seed)
    point, goal = dice.choice(GRID), goal_of("0 > 1", [])
    for _ in range(10):
        tree = parse(dice.expression(dice.choice([0, 1, 2, 2])))
        with contextlib.suppress(Rejected, Undefined, *UNCERTAIN):
            if dice.random() < 0.5:
                way = evaluator().sign(tree, point)
                relation = dice.choice([name for name, signs in RELATIONS.items() if way in signs])
                (goal,) = narrowed(
                    replace(goal, pending=(op(relation, tree, parse("0")),)), point, RULES["assume"]
                )
                assert inside(goal, point) and not goal.context.impossible
                continue
            goal, term = narrowed(goal, point, lambda goal, tree=tree: (goal, goal.reader().term(tree)))
            assert holds(op("<", op("abs", op("+", tree, term_tree(-term))), parse("1e-12")), point)
            for each in (term, *(term + fact.term * dice.choice([1, -1]) for fact in goal.context.facts)):
                assert sign(each, point) in goal.context.signs(each)
                yield each


def test_terms_and_their_signs_agree_with_evaluation():
    assert sum(1 for seed in range(100) for _ in agreement(seed)) > 500
