"""The rules of sums, extremes, means and vectors, against evaluation on short sequences and few-point laws.

Each rule is given a goal that fails at a point, and random arguments. Then one of the goals that it leaves must fail
there too, for some values of the variables that the rule brings in.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import product
from random import Random

import pytest
from flint import fmpq
from proving import problem_of

from boundcheck.algebra.context import Fact
from boundcheck.algebra.reading import Unsettled
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.kernel.goals import FALSE
from boundcheck.kernel.points import read_point
from boundcheck.kernel.proofs import RULES, first_goal, parser_for
from boundcheck.kernel.rules import binders
from boundcheck.language.tree import op

VALUES = ("0", "1", "-1", "2", "1/2", "3")
ENDS = ("1", "0", "n", "n - 1", "n + 1", "m", "2")
OF_INDEX = ("a[i]", "b[i]", "a[i]^2", "a[i]*b[i]", "a[i + 1]", "i", "i*a[i]", "1", "abs(a[i])", "c*a[i]")
OF_DRAW = ("X", "X^2", "abs(X)", "ind(X > 0)", "1", "c*X", "X*Y", "Y^2", "Y")
DRAWS = "X ~ Any(law_of_X); Y ~ Any(law_of_Y)"
VECTORS = ("u", "v", "u + v", "u - c*v", "2*u")
CANDIDATES = [*map(fmpq, range(-2, 7)), fmpq(1, 2)]


def combination(dice, bodies):
    return " + ".join(
        f"({dice.choice(['1', '-1', '2', 'c'])})*({dice.choice(bodies)})" for _ in range(dice.choice([1, 2]))
    )


def arguments(dice, rule):
    """The rule's arguments, and a hypothesis for it to use."""
    ends = f"i, {dice.choice(ENDS)}, {dice.choice(ENDS)}"
    body, other = dice.choice(OF_INDEX), dice.choice(OF_INDEX)
    extreme = f"{dice.choice(['max_over', 'min_over'])}({body}, {ends})"
    match rule:
        case "termwise":
            binder = dice.choice(
                [f"sum({combination(dice, OF_INDEX)}, {ends})", f"E[{combination(dice, OF_DRAW)}; {DRAWS}]"]
            )
            return [f"{binder} {dice.choice(['>=', '>', '=='])} 0"], None
        case "dominated":
            return [f"sum({body}/b[i], {ends})", combination(dice, OF_INDEX)], None
        case "defined":
            return [dice.choice([f"sum({body}/b[i], {ends})", extreme, f"prod(log({body}), {ends})"])], None
        case "telescope":
            return [f"sum({body}, {ends}) {dice.choice(['<=', '>=', '=='])} {other}"], None
        case "bounded":
            return [extreme, dice.choice(["c", "0", "a[1]", "n"])], None
        case "member":
            return [extreme, dice.choice(ENDS)], f"{extreme} != 7"
        case "instance":
            hypothesis = f"forall({body} >= {other}, {ends})"
            return [hypothesis, dice.choice(ENDS)], hypothesis
        case "arbitrary":
            return [f"forall({body} >= {other}, {ends})"], None
        case "coordinatewise":
            products = (f"dot({dice.choice(VECTORS)}, {dice.choice(VECTORS)})" for _ in range(2))
            return [f"({dice.choice(['1', '-1', 'c'])})*{each}" for each in products], None
    return ["u", dice.choice(VECTORS)], f"norm(u - ({dice.choice(VECTORS)}))^2 {dice.choice(['<=', '>='])} 0"


def some_point(dice, problem):
    def listed(count):
        return f"({', '.join(dice.choices(VALUES[: dice.choice([2, 6])], k=count))})"

    def law():
        return f"{dice.choice(VALUES)} with chance 1/3, else {dice.choice(VALUES)}"

    texts = {"n": str(dice.randrange(-1, 4)), "m": str(dice.randrange(4)), "c": dice.choice(VALUES)}
    texts |= {"a": f"{listed(7)} from -1", "b": f"{listed(7)} from -1", "u": listed(2), "v": listed(2)}
    return read_point(problem, texts | {"X": law(), "Y": law()})


def holds(evaluator, statement, point):
    try:
        if isinstance(statement, Fact):
            return evaluator.sign(term_tree(statement.term), point) in statement.signs
        return evaluator.holds(statement, point)
    except Undefined:
        return False


def fails(evaluator, goal, point):
    context = goal.context
    known = [*context.facts, *goal.hypotheses, *goal.pending]
    known += [op("==", *[atom_tree(atom)] * 2) for atom in context.defined if "vector" not in atom.kind]
    return (
        all(point[name].q == 1 for name in context.integers)
        and all(holds(evaluator, each, point) for each in known)
        and not holds(evaluator, goal.target, point)
    )


def fails_nearby(evaluator, goal, point):
    new = sorted(goal.variables - point.keys())
    return any(
        fails(evaluator, goal, point | dict(zip(new, values, strict=True)))
        for values in product(CANDIDATES, repeat=len(new))
    )


PROBLEM = problem_of(
    "forall(a[i] + b[i] > c, i, m, n) or dot(u, v) > E[X*Y]",
    int=["n", "m"],
    declare=["a, b: sequence", "u, v: vector"],
    random=["X ~ Any", "Y ~ Any"],
)
"""Only its names and their sorts matter."""


def tree(text):
    return parser_for(PROBLEM.scope)(text)


def trial(rule, seed):
    """The number of points at which the rule was put to the test."""
    dice, evaluator = Random(seed), PROBLEM.evaluator()
    texts, hypothesis = arguments(dice, rule)
    args = list(map(tree, texts))
    known = [*filter(None, [hypothesis]), *dice.sample(["n >= 0", "n >= m", "m >= 1", "n >= 2"], 3)]
    pending = list(map(tree, known))
    if rule in ("termwise", "dominated"):  # they ask that each part of the combination have a value
        binder, body = (args[0].args[0], args[0].args[0].args[0]) if rule == "termwise" else args
        parts = body.args if body.name == "+" else [body]
        pending += [op("!=", binders.with_body(binder, part.args[-1]), tree("77")) for part in parts]
    goal = replace(first_goal(PROBLEM, {}, FALSE), pending=tuple(pending))
    try:
        while goal.pending:
            (goal,) = RULES["assume"](goal)
        if rule == "arbitrary":
            goal = goal.showing(args.pop())
        left = RULES[rule](goal, *args)
    except (Rejected, Unsettled):
        return 0
    tested = 0
    for point in (some_point(dice, PROBLEM) for _ in range(5)):
        with suppress(Undecided):
            if fails(evaluator, goal, point):
                assert any(fails_nearby(evaluator, each, point) for each in left), f"{rule}{texts} at {point}"
                tested += 1
    return tested


TESTED = (
    *("termwise", "dominated", "defined", "telescope", "bounded", "member"),
    *("instance", "arbitrary", "coordinatewise", "identify"),
)


@pytest.mark.parametrize("rule", TESTED)
def test_a_rule_loses_no_failure(rule):
    assert sum(trial(rule, seed) for seed in range(60)) >= 5


def test_a_rule_that_forgets_the_order_of_the_ends_is_caught(monkeypatch):
    monkeypatch.setattr(binders, "_require_order", lambda *args: None)
    with pytest.raises(AssertionError, match="telescope"):
        for seed in range(300):
            trial("telescope", seed)
