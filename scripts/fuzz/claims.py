"""Claims, their points, and what the evaluator makes of a claim at a point."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, reduce
from random import Random
from typing import Any

from mpmath import mp

from .arithmetic import ONE, ZERO, NoValue, Unsure, add, divide
from .evaluator import Draw, Evaluator, Function, Point, Undrawn
from .trees import MEANS, Tree, conjuncts, free, parse, parts, text

_SIMPLE = [Fraction(each) for each in ("0", "1", "1/2", "2", "1/4", "3/4", "1/10", "9/10", "3", "3/2", "10")]
_SHAPES = (
    *(
        "0*x",
        "x",
        "-x",
        "x^2/2",
        "x^2",
        "-x^2/2",
        "(x - 1)^2/4",
        "abs(x)",
        "-abs(x - 1)",
        "max(0, x)",
        "min(1, x)",
    ),
    *("x/2 + 1", "max(0, x)^2/2", "x^2/2 + max(0, x - 1)^2", "x*abs(x)/2", "ind(x >= 1)", "x^2/2 + abs(x)"),
)


@dataclass(frozen=True)
class Claim:
    subject: str
    show: Tree
    assume: tuple[Tree, ...] = ()
    integers: frozenset[str] = frozenset()
    sorts: Mapping[str, str] = field(default_factory=dict)
    random: tuple[str, ...] = ()
    unnamed: Mapping[str, str] = field(default_factory=dict)
    """For a name: exists, large or small."""

    @staticmethod
    def read(subject: str, line: str) -> "Claim":
        """What to show, and then assumptions, declarations and laws, with semicolons between them."""
        show, *rest = (part.strip() for part in line.split(";"))
        assume, integers, sorts, random, unnamed = [], set(), {}, [], {}
        for part in rest:
            word, _, names = part.partition(" ")
            if word == "int":
                integers.update(names.split())
            elif word in ("exists", "large", "small"):
                unnamed[names] = word
            elif ":" in part:
                sorts |= dict.fromkeys(part.split(":")[0].split(), part.split(": ")[1])
            elif " ~ " in part:
                random.append(part)
            else:
                assume += conjuncts(parse(part))
        return Claim(subject, parse(show), tuple(assume), frozenset(integers), sorts, tuple(random), unnamed)

    @cached_property
    def draws(self) -> list[Draw]:
        pairs = (entry.replace("[i]", "").split(" ~ ") for entry in self.random)
        return [Draw(tuple(names.split(", ")), parse(law)) for names, law in pairs]

    @cached_property
    def names(self) -> list[str]:
        laws = (draw.law for draw in self.draws if draw.law != "Any")
        return sorted(set().union(*map(free, (self.show, *self.assume, *laws))) - {"dimension"})

    @cached_property
    def numbers(self) -> list[str]:
        others = {*self.sorts, *(name for draw in self.draws for name in draw.names)}
        return [name for name in self.names if name not in others and self.unnamed.get(name) != "exists"]

    def table(self) -> dict[str, Any]:
        """As in a claim file."""
        table = {
            "show": text(self.show),
            "assume": list(map(text, self.assume)),
            "int": [name for name in self.names if name in self.integers],
            "declare": [f"{name}: {sort}" for name, sort in self.sorts.items() if name in self.names],
            "random": list(self.random),
        }
        for name, key in self.unnamed.items():
            table.setdefault(key, []).append(name)
        return {key: value for key, value in table.items() if value}

    def with_constants(self, values: Mapping[str, Tree]) -> "Claim":
        """The ordinary claim that these values of the unnamed constants work."""
        match self.show:
            case ("<~", small, large):
                show = "<=", small, ("*", "C", large)
            case ("==", left, ("+", main, ("O", error))):
                show = "<=", ("abs", ("-", left, main)), ("*", "C", error)
            case ("<=", left, ("+", main, ("O", error))):
                show = "<=", left, ("+", main, ("*", "C", error))
            case show:
                pass
        thresholds = [
            (">=", name, values[name]) if key == "large" else ("<=", ("abs", name), values[name])
            for name, key in self.unnamed.items()
            if key != "exists" and name in values
        ]
        fixed = [("==", "C", values["C"])] if "C" in values else []
        return replace(self, show=show, assume=(*fixed, *thresholds, *self.assume), unnamed={})

    @property
    def has_constants(self) -> bool:
        return bool(self.unnamed) or "<~" in text(self.show) or "O(" in text(self.show)

    def start(self, dimension: int) -> dict[str, Any]:
        """What every point has."""
        vectors = tuple(name for name, sort in self.sorts.items() if sort.startswith("vector"))
        draws = {name: draw for draw in self.draws for name in draw.names}
        return {"dimension": Fraction(dimension), "vectors": vectors, **draws}


def status(claim: Claim, point: Point, effort: int = 0) -> tuple[str, int]:
    """outside, true, false, undefined or unsure; and the work that it took."""
    evaluator, failure = Evaluator(effort), "outside"
    try:
        if not all(evaluator.truth(each, point) for each in claim.assume):
            return "outside", evaluator.work
        failure = "undefined"
        return "true" if evaluator.truth(claim.show, point) else "false", evaluator.work
    except NoValue:
        return failure, evaluator.work
    except (Unsure, OverflowError, RecursionError):
        return "unsure", evaluator.work


class Sequence:
    """Its terms are made when they are first read."""

    def __init__(self, rest: Any, terms: Mapping[int, Any] = {}) -> None:
        self._rest, self.terms = rest, dict(terms)

    def __call__(self, index: int) -> Any:
        if index not in self.terms:
            self.terms[index] = self._rest(index)
        return self.terms[index]


def described(value: Any) -> str:
    match value:
        case Sequence():
            return str({index: described(value.terms[index]) for index in sorted(value.terms)[:12]})
        case Function(_, body):
            return text(body)
        case Draw(_, law):
            return described(tuple(law)) if isinstance(law, list) else text(law)
        case tuple():
            return f"({', '.join(map(described, value))})"
    return str(value)


def points(claim: Claim, random: Random) -> Iterator[dict[str, Any]]:
    """Without end. Many lie on the edge of the domain, and many outside it."""
    trees = (claim.show, *claim.assume)
    own = [part for tree in trees for _, part in parts(tree) if isinstance(part, Fraction)]

    def real(signed: bool) -> Fraction:
        size = random.choice(
            [
                *(random.choice(_SIMPLE) for _ in range(4)),
                random.choice(own or _SIMPLE) + random.choice([0, 0, 1, -1]) * Fraction(1, 10**4),
                *(Fraction(random.randint(1, 96), below) for below in (97, 97, 17)),
                Fraction(7) ** random.randint(-5, 4),
            ]
        )
        return -size if signed and random.random() < 0.4 else size

    def value(sort: str, dimension: int, signed: bool) -> Any:
        if sort.endswith("sequence"):
            return _sequence(sort, lambda own: value(own, dimension, signed), random)
        if sort.startswith("function"):
            names = ("x",) if sort == "function" or dimension == 1 else ("x1", "x2")
            body = " + ".join(f"({re.sub(r'(?<!a)x', name, random.choice(_SHAPES))})" for name in names)
            return Function(
                names, parse(body if len(names) == 1 or random.random() < 0.8 else "(x1 + x2)^2/4")
            )
        if sort == "integer":
            return Fraction(random.choice([0, 1, 1, 2, 2, 3, 4, 5, 7, 12, 40, *[-1, -2] * signed]))
        return tuple(real(signed) for _ in range(dimension)) if sort == "vector" else real(signed)

    while True:
        point = claim.start(dimension := random.choice([1, 2]))
        for name in claim.numbers:
            point[name] = value("integer" if name in claim.integers else "", dimension, random.random() < 0.6)
        point |= {name: value(sort, dimension, random.random() < 0.5) for name, sort in claim.sorts.items()}
        for draw in claim.draws:
            if draw.law == "Any":
                signed = random.random() < 0.5
                weights = [random.choice([1, 1, 2, 9, 50]) for _ in range(random.choice([1, 2, 2, 3]))]
                law = [(tuple(real(signed) for _ in draw.names), Fraction(w, sum(weights))) for w in weights]
                point |= dict.fromkeys(draw.names, Draw(draw.names, law))
        for assumption in claim.assume:
            with suppress(NoValue, Unsure, Undrawn), mp.workdps(40):
                _meet(claim, assumption, point, random)
        yield point


def _sequence(sort: str, make: Any, random: Random) -> Sequence:
    """It is 0 far out, so that series converge. Often its terms are all alike, or in order."""
    own = sort.removesuffix("sequence").strip()
    terms = [make(own) for _ in range(16)]
    if not own:
        terms = [each if abs(each) <= 1 else 1 / each for each in terms] if random.random() < 0.4 else terms
        terms = [each or ONE for each in terms] if random.random() < 0.6 else terms
        terms = sorted(terms, reverse=random.random() < 0.5) if random.random() < 0.3 else terms
    terms = [terms[0]] * 16 if random.random() < 0.15 else terms
    return Sequence(lambda i: terms[i % 16] if abs(i) < 50 or own else ZERO)


def _meet(claim: Claim, assumption: Tree, point: dict[str, Any], random: Random) -> None:
    """Move the point so that an equation holds, and sometimes so that an inequality is tight."""
    evaluator = Evaluator()
    match assumption:
        case ("forall", body, index, low, high) if "inf" not in text(("+", low, high)):
            first, last = (int(evaluator.value(end, point)) for end in (low, high))
            for k in range(first, min(last, first + 60) + 1):
                for part in conjuncts(body):
                    _meet(claim, part, {**point, index: Fraction(k)}, random)
        case (relation, *_) if relation not in ("==", "<=", ">=") or (
            relation != "==" and random.random() < 0.75
        ):
            pass
        case (_, str(name), other) | (_, other, str(name)) if name in (*claim.numbers, *claim.sorts):
            value = evaluator.value(other, point)
            if name not in claim.integers or (isinstance(value, Fraction) and value.denominator == 1):
                point[name] = value
        case (_, ("at", name, index), other) if "integer" not in claim.sorts.get(name, "integer"):
            point[name].terms[int(evaluator.value(index, point))] = evaluator.value(other, point)
        case ("==", ("sum", ("at", name, _), *_) as total, other) if claim.sorts.get(name) == "sequence":
            scale = divide(evaluator.value(other, point), evaluator.value(total, point))
            point[name] = Sequence(lambda index, old=point[name]: old(index) * scale)
        case ("==", (mean, str(name)), other) if mean == MEANS[0] and isinstance(point[name].law, list):
            shift, draw = (
                add(evaluator.value(other, point), -evaluator.value((mean, name), point)),
                point[name],
            )
            moved = [
                (tuple(x + shift * (own == name) for own, x in zip(draw.names, outcome, strict=True)), chance)
                for outcome, chance in draw.law
            ]
            point |= dict.fromkeys(draw.names, Draw(draw.names, moved))


def read_witness(claim: Claim, witness: Mapping[str, str], given: Point | None = None) -> dict[str, Any]:
    """The point that boundcheck's texts describe."""
    spatial = [written for name, written in witness.items() if "vector" in claim.sorts.get(name, "")]
    inner = [re.search(r"\((?!\()((?:[^()]|\([^()]*\))*)\)|x ->", written) for written in spatial]
    dimension = max(
        [1, *(len(_items(found[1])) for found in inner if found and found[1] and "->" not in found[0])]
    )
    point = claim.start(dimension)

    def number(written: str, **more: Fraction) -> Any:
        return Evaluator().value(parse(written), {**(given or {}), **more})

    def value(written: str, sort: str) -> Any:
        if sort.endswith("sequence"):
            own = sort.removesuffix("sequence").strip()
            if (formula := written.removesuffix(" for every i")) != written:
                return Sequence(
                    lambda i: (
                        number(formula, i=Fraction(i)) if own in ("", "integer") else value(formula, own)
                    )
                )
            listed, _, first = written.partition(" from ")
            terms = [value(item, own) for item in _items(listed[1:-1])]
            zero = Function(("x1", "x2", "x3")[:dimension], ZERO) if "function" in own else ZERO
            zero = (ZERO,) * dimension if own == "vector" else zero
            return Sequence(lambda _: zero, dict(enumerate(terms, int(first or 1))))
        if sort.startswith("function"):
            head, _, body = written.partition("->")
            return Function(tuple(re.findall(r"\w+", head)), parse(body))
        return tuple(map(number, _items(written[1:-1]))) if sort == "vector" else number(written)

    for key, written in witness.items():
        if isinstance(point.get(key.split(", ")[0]), Draw):
            pairs = [item.removeprefix("else ").split(" with chance ") for item in _items(written)]
            chances = [number(pair[1]) for pair in pairs[:-1]]
            chances.append(reduce(add, (-each for each in chances), ONE))
            outcomes = [value(pair[0], "vector") if ", " in key else (number(pair[0]),) for pair in pairs]
            draw = Draw(tuple(key.split(", ")), list(zip(outcomes, chances, strict=True)))
            point |= dict.fromkeys(draw.names, draw)
        else:
            point[key] = value(written, claim.sorts.get(key, ""))
    return point


def _items(listed: str) -> list[str]:
    """Split at the commas outside brackets."""
    items, depth = [""], 0
    for character in listed:
        depth += (character == "(") - (character == ")")
        items[-1:] = [items[-1], ""] if character == "," and not depth else [items[-1] + character]
    return [item.strip() for item in items if item.strip()]
