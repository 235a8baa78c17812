"""Claims near the border between true and false: known ones with a slip, and random ones with a fitted constant."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

from mpmath import mp

from .arithmetic import NoValue, Number, Unsure, inexact
from .claims import Claim, points, status
from .evaluator import Evaluator
from .trees import BINDERS, RELATIONS, Tree, filled, parse, parts, put

_SIBLINGS = [
    *(
        ["<", "<="],
        [">", ">="],
        ["<=", ">=", "==", "!="],
        ["+", "-"],
        ["*", "/"],
        ["and", "or"],
        ["min", "max"],
    ),
    *(
        ["floor", "ceil"],
        ["sin", "cos", "tan", "atan", "tanh"],
        ["exp", "cosh", "sinh"],
        ["log", "sqrt", "abs"],
    ),
    *(
        ["erf", "erfc", "normal_cdf"],
        ["sum", "prod", "max_over", "min_over"],
        ["sup_over", "inf_over", "integral"],
    ),
    *(
        ["convex", "concave", "increasing", "decreasing"],
        ["smooth", "lipschitz", "strongly_convex"],
        ["E", "Var"],
    ),
]
_UNARY = (
    "exp log log2 sqrt abs sin cos tan atan asin acos sinh cosh tanh asinh atanh"
    " erf erfc normal_cdf Gamma lambertw"
)
_GRAMMAR = {
    "NUMBER": "LEAF | LEAF | NUMBER + NUMBER | NUMBER - NUMBER | NUMBER*NUMBER | NUMBER/NUMBER | NUMBER^2"
    " | SMALL*NUMBER | 1/NUMBER | NUMBER^POWER | exp(-NUMBER) | log(1 + NUMBER) | abs(NUMBER) | sqrt(NUMBER) "
    "| ROUGH | SPECIAL",
    "ROUGH": "min(NUMBER, NUMBER) | max(NUMBER, SMALL) | ind(NUMBER >= SMALL) | floor(NUMBER) | ceil(NUMBER)"
    " | sign(NUMBER) | mod(NUMBER, SMALL) | ind(LEAF == SMALL) | kl(LEAF, 1/2) | zeta(1 + NUMBER) | LEAF^LEAF",
    "SPECIAL": " | ".join(f"{name}(NUMBER)" for name in _UNARY.split()),
    "SMALL": "1 | 2 | 1/2 | 3 | 1/4 | 1",
    "POWER": "3 | -1 | 1/2 | -2 | -1/2 | 3/2 | 1/3",
    "LOW": "0 | 1 | 1 | 1 | 2 | -1 | n",
    "HIGH": "n | n | n | n - 1 | n + 1 | 2*n | 3",
    "START": "0 | 0 | 1 | -1 | -inf | x",
    "END": "1 | 2 | x | inf | inf | 0",
    "VECTOR": "u | v | u - v | u + v | x*u | u - SMALL*v | grad(f, u) | grad(f, u) - grad(f, v)",
    "RANGE": "x > 0 | x >= 0 | 0 < x < 1 | 0 <= x <= 1 | x >= 1 | -1 <= x <= 1 | x > -1 | 1 < x <= 2 | x != 0",
    "LENGTH": "n >= 1 | n >= 1 | n >= 0 | n >= 2 | n >= -2",
    "TERMS": "forall(a[i] > 0, i, LOW, HIGH) | forall(0 <= a[i] <= 1, i, 1, n) | forall(a[i] >= 0, i, 1, n)"
    " | forall(a[i + 1] <= a[i], i, LOW, HIGH) | forall(a[i + 1] == x*a[i] + 1, i, LOW, HIGH)",
    "SHAPE": "convex(f) | concave(f) | smooth(f, SMALL) | lipschitz(f, SMALL) | strongly_convex(f, SMALL)",
    "MOMENT": "0 <= X <= 1 | X > 0 | X >= 0 | E[X] == 0 | -1 <= X <= 1 | E[X^2] <= 1",
}
_LAWS = [
    *("Bernoulli(x)", "Rademacher()", "Binomial(n, 1/2)", "Binomial(3, x)", "Poisson(x)", "Geometric(x)"),
    *("Uniform(0, x)", "Uniform(-1, 1)", "Exponential(x)", "Laplace(0, x)", "Normal(0, 1)", "Normal(x, 2)"),
    *("ChiSquared(n)", "Hypergeometric(n + 3, 2, n)"),
]
_TEMPLATES = [  # the subject, a side of the claim with its assumptions, and the leaves of NUMBER
    ("functions", "NUMBER - NUMBER; RANGE", "x | x | SMALL"),
    ("functions", "SPECIAL - NUMBER; RANGE", "x | x | SMALL"),
    ("functions", "NUMBER - NUMBER; RANGE; 0 < y <= 2", "x | y | SMALL"),
    ("functions", "NUMBER - NUMBER; LENGTH", "n | n | 2^n | factorial(n) | binomial(n, 2) | (-1)^n"),
    ("functions", "diff(NUMBER, x); RANGE", "x"),
    ("sums", "sum(NUMBER, i, LOW, HIGH)/SCALE; LENGTH; RANGE", "i | i | 1/i | x^i | 1/2^i | n | i + 1"),
    ("sums", "prod(NUMBER, i, LOW, HIGH); LENGTH", "1/i | 1 - 1/i | 1 + 1/i^2 | 1/2"),
    ("series", "sum(NUMBER*DECAY, i, LOW, inf); LENGTH; RANGE", "i | 1 | (-1)^i | x"),
    ("integrals", "integral(NUMBER*WEIGHT, t, START, END); RANGE", "t | t | t - 1 | x"),
    ("suprema", "sup_over(NUMBER - NUMBER, t, START, END); RANGE", "t | t | x*t | x"),
    ("suprema", "max_over(NUMBER, i, LOW, HIGH); LENGTH", "i | 1/i | n"),
    ("laws", "E[NUMBER]; X ~ LAW; RANGE; LENGTH", "X | X | X - x | X^2"),
    ("laws", "P[NUMBER >= SMALL]; X ~ LAW; RANGE; LENGTH", "X | X - x"),
    ("sequences", "sum(NUMBER, i, LOW, HIGH) - TOTAL; LENGTH; TERMS; RANGE", "a[i] | a[i] | a[i + 1] | a[1]"),
    ("vectors", "NUMBER - NUMBER; SHAPE; RANGE", "norm(VECTOR) | dot(VECTOR, VECTOR) | f(u) - f(v)"),
    ("unknown functions", "NUMBER - NUMBER; SHAPE; RANGE", "f(x) - f(0) | f(x) - f(x/2) | grad(f, x) | x"),
    ("random variables", "E[NUMBER] - MEAN; X ~ Any; MOMENT", "X | X | X - E[X]"),
    ("random variables", "E[NUMBER] - MEAN; X, Y ~ Any; MOMENT; 0 <= Y <= 1", "X | Y | X*Y"),
    (
        "random variables",
        "E[NUMBER] - MEAN; X[i] ~ Any; MOMENT; LENGTH",
        "X[1] | X[n] | sum(X[i], i, 1, n)/n",
    ),
    ("constants", "NUMBER; LENGTH", "n | n | log(n) | sqrt(n) | n + 1"),
    ("constants", "NUMBER; 0 < x < 1", "x | x | log(1/x) | sqrt(x)"),
]
_GRAMMAR |= {
    "SCALE": "1 | 1 | n | n^2 | sqrt(n)",
    "DECAY": "x^i | 1/i^2 | 1/i | 1/2^i | 1/factorial(i) | exp(-x*i) | 1/(i*(i + 1))",
    "WEIGHT": "1 | 1 | exp(-t) | exp(-t^2) | 1/(1 + t^2) | exp(-x*t)",
    "TOTAL": "0 | n | sum(a[i], i, LOW, HIGH) | n*a[1] | sum(a[i]^2, i, 1, n) | n*max_over(a[i], i, 1, n)",
    "MEAN": "0 | E[X] | E[X]^2 | Var[X] | E[abs(X)] | P[X >= 1/2]",
}
_SORTS = {"vectors": "; u v: vector; f: function of vector", "unknown functions": "; f: function"}


@cache
def known() -> list[Claim]:
    claims, subject = [], ""
    for line in Path(__file__).with_name("seeds.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            subject = line.strip("[]")
        elif line and not line.startswith("#"):
            claims.append(Claim.read(subject, line))
    return claims


def some_claim(random: Random) -> Claim:
    if random.random() < 0.45:
        return random_claim(random)
    claim = random.choice(known())
    for _ in range(random.choice([0, 1, 1, 1, 1, 2, 2, 3])):
        claim = mutant(claim, random)
    return claim


def _grown(tree: Tree, grammar: dict[str, str], depth: int, random: Random) -> Tree:
    if isinstance(tree, tuple):
        return tree[0], *(_grown(arg, grammar, depth, random) for arg in tree[1:])
    if tree not in grammar:
        return tree
    choice = "LEAF" if tree == "NUMBER" and depth <= 0 else random.choice(grammar[tree].split(" | "))
    return _grown(parse(choice), grammar, depth - (tree == "NUMBER"), random)


def random_claim(random: Random) -> Claim:
    """A random expression, compared with about the largest value that it takes at some points."""
    subject, template, leaves = random.choice(_TEMPLATES)
    for word in ("RANGE", "LENGTH", "TERMS", "SHAPE", "MOMENT"):
        template = template.replace(word, random.choice(_GRAMMAR[word].split(" | ")))
    template = (
        template.replace("LAW", random.choice(_LAWS)) + "; int n; a: sequence" + _SORTS.get(subject, "")
    )
    shape, grammar = Claim.read(subject, template), _GRAMMAR | {"LEAF": leaves}
    side, other, *assume = (
        _grown(each, grammar, random.choice([1, 2, 2]), random)
        for each in (shape.show, shape.show, *shape.assume)
    )
    if subject == "constants":
        unnamed = random.choice([{}, {"n": "large"} if "n" in shape.names else {"x": "small"}])
        return replace(shape, show=("<~", side, other), assume=tuple(assume), unnamed=unnamed)
    side = random.choice([side, ("neg", side)])
    claim = replace(shape, show=("==", side, side), assume=tuple(assume))
    values = list(_values(claim, side, random))
    if (None in values or not values) and random.random() < 0.8:  # or most would be plainly undefined
        return random_claim(random)
    largest = max((value for value in values if value is not None), default=1)
    scale = random.choice([1, 1, 4, 100, 10**4])
    bound = Fraction(int(mp.ceil(largest * scale - 1e-9)) + random.choice([0, 0, 0, 0, 1, -1]), scale)
    return replace(claim, show=(random.choice(["<=", "<=", "<"]), side, bound))


def _values(claim: Claim, side: Tree, random: Random) -> Iterator[Number | None]:
    """At points of the domain, up to the first at which there is none."""
    work, domain = 0, replace(claim, show=parse("0 == 0"))
    for point in islice(points(claim, random), 60):
        evaluator = Evaluator()
        with suppress(Unsure, OverflowError, RecursionError), mp.workdps(40):
            try:
                if status(domain, point)[0] == "true":
                    yield max(-1000, min(1000, inexact(evaluator.value(side, point))))
            except NoValue:
                yield None
                return
        if (work := work + evaluator.work) > 15_000:
            return


def mutant(claim: Claim, random: Random) -> Claim:
    """With one slip of the kind that authors make."""
    while True:
        place = random.choice([0] * len(claim.assume) + list(range(len(claim.assume) + 1)))
        trees, luck = [claim.show, *claim.assume], random.random()
        if luck < 0.08 and claim.random:
            return replace(claim, random=_other_laws(claim.random, random))
        if luck < 0.11 and claim.integers:
            return replace(claim, integers=claim.integers - {random.choice(sorted(claim.integers))})
        if luck < 0.16 and (reals := [name for name in claim.numbers if name not in claim.unnamed]):
            name = random.choice(reals)
            new = filled(parse(random.choice(["2*z", "z + 1", "z - 1", "-z", "z^2", "0", "1"])), {"z": name})
            show, *assume = (filled(tree, {name: new}) for tree in trees)
            if "diff" not in str(trees):
                return replace(claim, show=show, assume=tuple(assume))
        elif place and luck < 0.35:
            return replace(claim, assume=claim.assume[: place - 1] + claim.assume[place:])
        path, part = random.choice(list(parts(trees[place])))
        parent = dict(parts(trees[place]))[path[:-1]]
        if path and (parent[0] in (*BINDERS, "diff") and path[-1] == 2):
            continue
        if slips := _slips(claim, part, parent if path else ("", ""), path[-1:], random):
            trees[place] = put(trees[place], path, random.choice(slips))
            return replace(claim, show=trees[0], assume=tuple(trees[1:]))


def _slips(claim: Claim, part: Tree, parent: Tree, place: tuple[int, ...], random: Random) -> list[Tree]:
    nudge, one = Fraction(random.choice([1, -1]), random.choice([2, 10, 100, 10**4])), Fraction(1)
    if part == "inf":
        return [Fraction(3)]
    if (parent[0] in BINDERS and place > (2,)) or (parent[0], place) == ("at", (2,)):
        return [("+", part, one), ("-", part, one)] * (part != ("neg", "inf"))
    if isinstance(part, Fraction):
        return [part + 1, part - 1, part * 2, *[part + nudge * (part or 1)] * 3]
    if isinstance(part, str):
        alike = [name for name in claim.names if name != part and _sort(claim, name) == _sort(claim, part)]
        return alike + [("neg", part), ("+", part, nudge)] * (part in claim.numbers)
    slips = [
        (name, *part[1:]) for group in _SIBLINGS if part[0] in group for name in group if name != part[0]
    ]
    if part[0] in RELATIONS:
        slips += [(part[0], part[1], ("+", part[2], nudge)), (part[0], part[1], ("*", 1 + nudge, part[2]))]
    if part[0] in ("+", "-", "*", "/", "abs", "sqrt", "^", "max", "min", "neg"):
        slips += part[1:]
    if part[0] in ("-", "/", "dot"):
        slips.append((part[0], part[2], part[1]))
    return slips


def _sort(claim: Claim, name: str) -> object:
    return claim.sorts.get(name), name in claim.integers, name in claim.numbers


def _other_laws(laws: tuple[str, ...], random: Random) -> tuple[str, ...]:
    """Independent variables become dependent, or one gets another law."""
    if laws == ("X ~ Any", "Y ~ Any") and random.random() < 0.7:
        return ("X, Y ~ Any",)
    if laws == ("X, Y ~ Any",):
        return "X ~ Any", "Y ~ Any"
    if "," in (names := laws[0].split(" ~ ")[0]):
        return laws
    return f"{names} ~ {random.choice(['Any', 'Any', *_LAWS])}", *laws[1:]
