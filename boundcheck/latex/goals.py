"""The claims that would each show a step: its readings, with definitions written out or frames taken off."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from boundcheck.builtins.functions.objects import GRADIENTS
from boundcheck.language.printing import to_text
from boundcheck.language.reader import Unreadable, read, readings
from boundcheck.language.reader.layout import layout
from boundcheck.language.reader.nodes import tex
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    conjuncts,
    everywhere,
    is_condition,
    names_in,
    number,
    op,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.latex.context import Context, Fact, nearest, unfolded, widest
from boundcheck.latex.frames import Sides, insides
from boundcheck.latex.passages import Passage
from boundcheck.latex.quantities import factors, needs_for_a_value, quantities
from boundcheck.latex.rewriting import rewritten, unfolding, unmarked, variance

MOST_READINGS = 12
_MOST_INSIDES = 5
_COUNTS = ("n", "m", "N", "T", "K", "d", "k")
"""By convention these are positive integers, unless the paper gives one another range."""
_POSITIVE = ("eps", "epsilon", "delta", "eta", "sigma", "L", "C")
_ZERO, _ONE = number(0), number(1)

Given = tuple[str, int | str]
"""An assumption as text, and its origin."""


@dataclass(frozen=True)
class Posed:
    claim: dict[str, Any]
    show: Expr
    """With its definitions written out, and before its unknowns get short names."""
    given: tuple[Given, ...]
    conditions: tuple[Expr, ...]


@dataclass(frozen=True)
class Goal:
    relation: str
    sides: Sides
    facts: tuple[Fact, ...]
    rank: int
    """Of its reading. The most usual is 0."""
    written_out: tuple[Given, ...] = ()
    """The definitions of functions that were put in."""

    @property
    def show(self) -> Expr:
        return op(self.relation, *self.sides.reading.trees)

    @property
    def is_whole(self) -> bool:
        """Whether a counterexample to it is one to the step."""
        return not self.sides.notes

    @property
    def choices(self) -> list[str]:
        told = [str(each) for each in self.sides.reading.choices if each.notable or not each.usual]
        return [*told, *self.sides.notes]

    @cached_property
    def near(self) -> tuple[Fact, ...]:
        return self._with_conventions(nearest(self.show, self.facts))

    @cached_property
    def wide(self) -> tuple[Fact, ...]:
        return self._with_conventions(widest(self.show, self.facts))

    def _with_conventions(self, facts: list[Fact]) -> tuple[Fact, ...]:
        show = unfolded(self.show, facts)
        return (*facts, *_conventions(show, [*facts, *self.facts], self.sides))

    @cached_property
    def _short_names(self) -> dict[str, Var]:
        """E1, E2, … for the unknowns, in the order in which they appear."""
        trees = [self.show, *(fact.condition for fact in (*self.wide, *self.near))]
        taken, names = names_in(*trees), dict[str, Var]()
        for part in (part for tree in trees for part in walk(tree)):
            if (
                isinstance(part, Var)
                and part.name not in names
                and re.search(r"_[b-z2-9]{5}x*'*$", part.name)
            ):
                stem = re.sub(r"(?:_sub)?_[b-z2-9]{5}x*'*$", "", part.name)
                stem = stem + "_u" if stem[-1:].isdigit() or re.fullmatch("log|ln|exp|sqrt", stem) else stem
                taken.add(name := next(f"{stem}{n}" for n in range(1, 9999) if f"{stem}{n}" not in taken))
                names[part.name] = Var(name)
        return names

    def renamed(self, expr: Expr) -> Expr:
        return substitute(expr, self._short_names)

    def text(self, expr: Expr) -> str:
        return to_text(self.renamed(expr))

    @property
    def unknowns(self) -> dict[str, str]:
        spellings = {
            **self.sides.reading.spellings,
            **{name: each.tex for name, each in self.sides.reading.unknowns.items()},
        }
        return {short.name: spellings[name] for name, short in self._short_names.items() if name in spellings}

    def posed(self, facts: Sequence[Fact], show: Expr | None = None) -> Posed:
        """The claim under these facts, and under what it needs to have a value."""
        reading, stated = self.sides.reading, self.show if show is None else show
        show = unfolded(stated, facts)
        plain = [
            fact for fact in facts if fact.pivot is None and fact.condition != _integrality(fact.integer)
        ]
        assumed = [(unfolded(fact.condition, facts), fact.origin) for fact in plain]
        assumed += [(unfolded(each, facts), "the range of its index") for each in self.sides.ranges]
        evident = replace(reading, trees=(stated, show, *(fact.condition for fact in facts))).facts
        assumed += [(unfolded(each, facts), "evident") for each in evident]
        assumed = [(each, origin) for each, origin in assumed if variables(each) or origin != "evident"]
        indicators = {name for name, each in reading.unknowns.items() if each.construct == "indicator"}
        integers = {*reading.integers, *reading.counts, *indicators, *(fact.integer for fact in facts)}
        positive = {found for each, _ in assumed if (found := _bounded_below(each))}
        assumed += [
            (part, "to be defined")
            for each in needs_for_a_value(show, positive, integers)
            for part in conjuncts(each)
        ]
        kinds = dict(reading.kinds)
        gradients = _as_vectors([show, *(each for each, _ in assumed)], facts, kinds)
        show, assumed = replaced(show, gradients), [(replaced(each, gradients), why) for each, why in assumed]
        origins = dict(reversed(assumed))
        conditions = list(dict.fromkeys(each for each, _ in assumed))
        free = frozenset().union(*map(variables, (show, *conditions)))
        short = {name: self.text(Var(name)) for name in sorted(free)}
        random = [short[name] for name in self.sides.random if name in free]
        claim = {
            "show": self.text(show),
            "assume": [self.text(each) for each in conditions],
            "int": [short[name] for name in short if name in integers - kinds.keys() - {*self.sides.random}],
            "declare": [f"{short[name]}: {kinds[name]}" for name in short if name in kinds],
            "random": [f"{', '.join(random)} ~ Any"] * bool(random),
        }
        given = [
            *self.written_out,
            *((self.text(fact.condition), fact.origin) for fact in facts if fact.pivot is not None),
        ]
        given += [
            (f"{short[fact.integer]} is an integer", fact.origin) for fact in facts if fact.integer in free
        ]
        given += [(self.text(each), origins[each]) for each in conditions]
        return Posed(
            {key: value for key, value in claim.items() if value}, show, tuple(given), tuple(conditions)
        )


def _as_vectors(trees: list[Expr], facts: Sequence[Fact], kinds: dict[str, str]) -> dict[Expr, Expr]:
    """A gradient has a value only if its function is smooth or convex. Any other becomes a new vector."""
    known = {
        fact.condition.args[0]
        for fact in facts
        if isinstance(fact.condition, Op) and fact.condition.name in GRADIENTS["grad"]
    }
    found: dict[Expr, Expr] = {}
    for part in (part for tree in trees for part in walk(tree)):
        match part:
            case Op("grad", [Var(f) as function, Var(x) | Op("at", [Var(x), _]) as point]) if (
                function not in known
            ):
                kinds[name := f"grad_{f}_{x}"] = "vector" + " sequence" * isinstance(point, Op)
                found[part] = op("at", Var(name), point.args[1]) if isinstance(point, Op) else Var(name)
            case Op("grad", [Op("at", [Var(f), index]) as function, Op("at", [Var(x), same])]) if (
                index == same
            ):
                kinds[name := f"grad_{f}_{x}"] = "vector sequence"
                found[part] = op("at", Var(name), index)
    return {
        part: new
        for part, new in found.items()
        if isinstance(part, Op) and "vector" in kinds.get(min(variables(part.args[0])), "")
    }


def _integrality(name: str) -> Expr:
    return op("==", Var(name), op("floor", Var(name)))


def _bounded_below(condition: Expr) -> Expr | None:
    """What it says is positive."""
    match condition:
        case Op(">" | ">=" as sign, [part, Num(low)]) | Op("<" | "<=" as sign, [Num(low), part]):
            return part if low > 0 or (low == 0 and len(sign) == 1) else None
    return None


def _conventions(show: Expr, facts: Sequence[Fact], sides: Sides) -> Iterator[Fact]:
    """A count is a positive integer, and a parameter that divides is positive."""
    reading = sides.reading
    free = sorted(variables(show) - reading.kinds.keys() - reading.unknowns.keys() - {*sides.random})
    divisors = {
        factor
        for part in walk(show)
        if isinstance(part, Op) and part.name == "/"
        for factor in factors(part.args[1])
        if isinstance(factor, Var)
    }
    indices = {part.args[1] for part in sides.ranges if isinstance(part, Op)}
    for name in free:
        x = Var(name)
        own = [fact.condition for fact in facts if variables(fact.condition) == {name} and not fact.integer]
        ends = [part.value for each in own for part in walk(each) if isinstance(part, Num)]
        if x in indices and name not in _COUNTS:
            continue
        if name in _COUNTS or name in reading.counts:
            if all(_bounded_below(each) == x for each in own) and all(end.q == 1 for end in ends):
                yield Fact(_integrality(name), "convention", integer=name)
                yield Fact(op(">=", x, _ONE), "convention")
        elif (name in _POSITIVE or name.split("_")[0] in _POSITIVE[:-2] or x in divisors) and all(
            end > 0 for end in ends
        ):
            yield Fact(op(">", x, _ZERO), "convention")

    def step_size(part: Expr) -> Expr | None:
        is_term = (
            isinstance(part, Op) and part.name == "at" and getattr(part.args[0], "name", "") in _POSITIVE
        )
        return (
            op(">", part, _ZERO)
            if is_term
            and isinstance(part, Op)
            and reading.kinds.get(min(variables(part.args[0]))) == "sequence"
            else None
        )

    yield from (Fact(each, "convention") for each in dict.fromkeys(everywhere(show, step_size)))


def goals(passage: Passage, context: Context) -> Iterator[Goal]:
    """Those of the most usual reading first. If there is no reading, the first step raises `Unreadable`."""
    texts = (passage.left, passage.right)
    seen: set[tuple[Expr, ...]] = set()
    written_out = None
    for rank, reading in enumerate(islice(readings(texts, context.scope), MOST_READINGS)):
        if any(map(is_condition, reading.trees)):
            raise Unreadable(passage.meaning, "A side is itself a statement, and no number.")
        variants: list[tuple[Sides, tuple[Given, ...]]] = [(Sides(reading, texts), ())]
        written_out = written_out or _written_out(texts, context)
        if written_out[0] != texts:
            with suppress(Unreadable):
                more = read(written_out[0], reading.scope)
                more = replace(more, trees=tuple(map(unmarked, more.trees)))
                variants.append((Sides(more, written_out[0]), written_out[1]))
        inner = (
            (each, used)
            for sides, used in list(variants)
            for each in islice(insides(sides, passage.meaning), _MOST_INSIDES)
        )
        for group in (variants, inner if rank < 3 else ()):
            for sides, used in group:
                if sides.reading.trees not in seen:
                    seen.add(sides.reading.trees)
                    yield _goal(passage, context, sides, rank, used)


def _goal(passage: Passage, context: Context, sides: Sides, rank: int, used: tuple[Given, ...]) -> Goal:
    facts, reading = context.facts(sides.reading)
    outer = {*sides.reading.trees}
    freed = {name for each in sides.ranges for name in variables(each)} - sides.reading.counts
    facts = [
        fact
        for fact in facts
        if not (isinstance(fact.condition, Op) and {*fact.condition.args} == outer and fact.derived)
        and not quantities(fact.condition) & set(map(Var, freed))
    ]
    return Goal(passage.meaning, replace(sides, reading=reading), tuple(facts), rank, used)


def _written_out(texts: tuple[str, str], context: Context) -> tuple[tuple[str, ...], tuple[Given, ...]]:
    """The sides with the functions that the paper defines put in, and those definitions."""
    rows, used = [layout(text) for text in texts], dict[Given, None]()
    for _ in range(2):
        for place, function in context.functions:
            if (new := [rewritten(row, unfolding(function)) for row in rows]) != rows:
                mention = context.mentions[place]
                rows, used[f"{mention.left} = {mention.right}".strip(" ="), place] = new, None
    plain = [rewritten(row, variance) for row in rows]
    if not used and (plain == rows or not any("{E}" in text for text in texts)):
        return texts, ()
    return tuple(map(tex, plain if any("{E}" in text for text in texts) else rows)), tuple(used)
