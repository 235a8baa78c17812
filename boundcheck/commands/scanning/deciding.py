"""From a step's readings to its status.

`holds` and `needs` rest on the kernel's proof of the claim that is shown. `suspect` rests on its counterexample, and on
signs that the cause is a slip and not something that we failed to read.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from boundcheck.commands.scanning.attempts import Answer, Attempts
from boundcheck.commands.scanning.slips import Slip, screened, slips
from boundcheck.commands.scanning.subscripts import with_other_subscript
from boundcheck.language.reader import Unreadable
from boundcheck.language.tree import Expr, Op, Var, op, operators, size_of, variables
from boundcheck.latex.context import Context, Fact, is_property, unfolded
from boundcheck.latex.goals import Goal, Posed, goals
from boundcheck.latex.passages import Passage
from boundcheck.latex.quantities import is_quantity, quantities
from boundcheck.latex.roles import Role

Fields = dict[str, Any]
"""Those of a `Step`, as JSON can hold them."""

_FALSE = ("refuted", "undefined")
_MOST_SLIPS_TRIED = 5
_FIRST_SHARE = 1 / 3


@dataclass(frozen=True)
class _Tried:
    goal: Goal
    facts: tuple[Fact, ...]
    posed: Posed
    answer: Answer


class Decision:
    """`work` is what one search for a proof may take. The whole step takes a few times that at most."""

    def __init__(self, passage: Passage, attempts: Attempts, work: float) -> None:
        self._passage, self._attempts, self._work = passage, attempts, work
        self._tried: list[_Tried] = []
        self._complete = True

    def fields(self) -> Fields:
        passage = self._passage
        supposed = passage.role in (Role.GIVEN, Role.CASE) and (passage.first or passage.meaning != "==")
        defines = (
            passage.defining or supposed or (passage.home in ("definition", "assumption") and passage.first)
        )
        for goal in goals(passage, Context(passage)):
            if self._attempts.left <= 0:
                self._complete = False
                break
            if passage.defining and is_quantity(goal.sides.reading.trees[0]):
                return self._unsettled("definition", "it defines its left side", goal)
            if held := self._held(goal, self._work * _FIRST_SHARE):
                return held
        # A later reading may be easy, so each has had a short try before any gets a long one.
        for goal in {
            id(each.goal): each.goal for each in self._tried if each.answer.verdict == "unknown"
        }.values():
            if self._attempts.left > 0:
                self._tried = [
                    each for each in self._tried if each.goal is not goal or each is self._tried[0]
                ]
                if held := self._held(goal, self._work):
                    return held
        first = self._tried[0]
        if defines:
            what = (
                "it defines its left side" if self._names_something(first.goal) else "it states a hypothesis"
            )
            return self._unsettled("definition", what, first.goal)
        if all(each.answer.verdict == "error" for each in self._tried):
            return {"status": "unread", "reason": first.answer.detail}
        self._attempts.left = max(self._attempts.left, 2 * self._work)
        return self._flagged() or self._with_wrong_subscript() or self._open()

    def _held(self, goal: Goal, most: float) -> Fields | None:
        """The few facts first, as most steps need no more. A rarer reading is tried once, with all."""
        for facts in dict.fromkeys([goal.near, goal.wide] if goal.rank == 0 else [goal.wide, goal.near]):
            work = most / (1 if goal.rank == 0 else 2)
            answer = self._attempts.decide((posed := goal.posed(facts)).claim, work)
            if answer.verdict in ("proved", "unknown") and not self._attempts.has_room(posed.claim):
                facts = self._consistent(goal, facts)
                roomy = self._attempts.has_room((posed := goal.posed(facts)).claim)
                answer = self._attempts.decide(posed.claim, work) if roomy else Answer("vacuous")
            if answer.verdict == "proved" and (held := self._proved(goal, facts, work)):
                return held
            self._tried.append(_Tried(goal, facts, posed, answer))
            if answer.verdict == "refuted" and facts is goal.wide:
                break
        return None

    def _consistent(self, goal: Goal, facts: Sequence[Fact]) -> tuple[Fact, ...]:
        """Context that contradicts itself proves nothing. Of two facts that clash, the nearer is kept."""
        kept: list[Fact] = []
        for fact in facts if self._attempts.has_room(goal.posed(()).claim) else ():
            if self._attempts.left > -self._work and self._attempts.has_room(goal.posed([*kept, fact]).claim):
                kept.append(fact)
        return tuple(kept)

    def _proved(
        self, goal: Goal, facts: Sequence[Fact], work: float, condition: Fact | None = None
    ) -> Fields | None:
        """With as few of the facts as a short search can do with."""
        own = [condition] if condition else []
        kept, small = list(facts), work / 4

        def proves(fewer: list[Fact]) -> bool:
            return self._attempts.decide(goal.posed([*fewer, *own]).claim, small).verdict == "proved"

        if kept and proves([]):
            kept = []
        allowed = self._attempts.left - work
        for fact in reversed(kept) if len(kept) > 1 else ():
            if self._attempts.left > allowed and proves(fewer := [each for each in kept if each is not fact]):
                kept = fewer
        if not self._is_honest(goal, kept):
            return None
        posed = goal.posed([*kept, *own])
        answer = self._attempts.proof(posed.claim, 2 * work)
        if answer.verdict != "proved":
            return None
        if condition:
            return self._needs(goal, posed, goal.text(condition.condition), answer)
        return self._fields("holds", "proved", goal, posed) | {"proof": answer.proof}

    def _is_honest(self, goal: Goal, facts: Sequence[Fact]) -> bool:
        """A step does not hold merely because it was said before. But a chain may end by naming its last side."""
        facts = [each for each in facts if self._passage.first or each.derived or each.pivot is None]
        sides = set(goal.sides.reading.trees)
        return not any(isinstance(each.condition, Op) and set(each.condition.args) == sides for each in facts)

    def _needs(self, goal: Goal, posed: Posed, condition: str, answer: Answer) -> Fields:
        posed = replace(
            posed,
            claim=dict(answer.claim or posed.claim),
            given=tuple(each for each in posed.given if each[1] != "condition"),
        )
        reason = f"proved if {condition}"
        return self._fields("needs", reason, goal, posed) | {"condition": condition, "proof": answer.proof}

    def _fields(self, status: str, reason: str, goal: Goal, posed: Posed) -> Fields:
        said = f"{posed.claim} {posed.given}"
        return {
            "status": status,
            "reason": reason,
            "claim": posed.claim,
            "reading": goal.choices,
            "unknowns": {name: text for name, text in goal.unknowns.items() if name in said},
            "assumptions": posed.given,
        }

    def _unsettled(self, status: str, reason: str, goal: Goal) -> Fields:
        return self._fields(status, reason, goal, goal.posed(goal.near if status == "open" else ()))

    def _names_something(self, goal: Goal) -> bool:
        left, right = goal.sides.reading.trees
        named = goal.relation == "==" and self._passage.first and is_quantity(left)
        return named and left not in quantities(right, nested=True)

    def _open(self) -> Fields:
        first = self._tried[0]
        left = first.goal.sides.reading.trees[0]
        unknown = first.goal.sides.reading.unknowns.get(getattr(left, "name", ""))
        is_name = not unknown or unknown.construct in ("symbol", "application")
        if (
            self._names_something(first.goal)
            and is_name
            and not any(each.pivot == left for each in first.goal.wide)
        ):
            return self._unsettled("definition", "it gives its left side a value", first.goal)
        verdicts = {each.answer.verdict for each in self._tried if each.goal.rank == 0}
        if "unknown" in verdicts or "proved" in verdicts:
            return self._unsettled("open", "the provers gave up", first.goal)
        if "vacuous" in verdicts:
            return self._unsettled("open", "no values were found for which it is defined", first.goal)
        return self._unsettled("open", "it rests on something that was not found", first.goal)

    def _refutations(self) -> list[_Tried]:
        """For each goal of the usual readings, its last refutation, which has the most facts."""
        last = {id(each.goal): each for each in self._tried if each.answer.verdict in _FALSE}
        found = [each for each in last.values() if each.goal.rank == 0]
        found.sort(key=lambda each: (_strangers(each.posed.show), not each.goal.written_out))
        return found[:2] + [each for each in last.values() if each.goal.rank == 1][:1]

    def _flagged(self) -> Fields | None:
        refutations = self._refutations()
        if (
            not refutations
            or self._passage.meaning in ("!=", "<~", ">~")
            or "O" in operators(refutations[0].goal.show)
        ):
            return None
        best = refutations[0]
        alike = _is_alike(best)
        fixes = self._slip(best) if alike and best.goal.relation == "==" else None
        if fixes and self._may_suspect(best, fixes):
            return self._suspect(best, fixes)
        for each in refutations:
            if self._attempts.left > 0 and (needs := self._with_condition(each)):
                return needs
        for each in refutations:
            if (
                self._attempts.left > -self._work
                and (fixes := self._slip(each))
                and self._may_suspect(each, fixes)
            ):
                return self._suspect(each, fixes)
        return self._suspect(best, None) if self._may_suspect(best, None) else None

    def _with_wrong_subscript(self) -> Fields | None:
        passage, refutations = self._passage, self._refutations()
        asserted = passage.role in (Role.ASSERTED, Role.REASON) and not (passage.doubted and passage.first)
        if not (refutations and asserted and self._complete) or self._names_something(refutations[0].goal):
            return None
        for changed, repair in islice(with_other_subscript(passage), 2):
            self._attempts.left = max(self._attempts.left, self._work)
            other = Decision(changed, self._attempts, self._work)
            with suppress(Unreadable):
                if any(
                    other._held(goal, self._work / 2) for goal in islice(goals(changed, Context(changed)), 4)
                ):
                    return self._suspect(refutations[0], None, repair)
        return None

    def _with_condition(self, tried: _Tried) -> Fields | None:
        goal, show = tried.goal, tried.posed.show
        assert isinstance(show, Op)
        for condition in _equations(show, goal) if goal.relation == "==" else ():
            pivot = Fact(condition, "condition")
            posed = goal.posed([*tried.facts, pivot])
            if (
                self._attempts.left <= 0
                or self._attempts.decide(posed.claim, self._work / 3).verdict != "proved"
            ):
                continue
            if self._attempts.has_room(posed.claim) and (
                needs := self._proved(goal, tried.facts, self._work, pivot)
            ):
                return needs
        left, right = (quantities(side) for side in show.args)
        if goal.relation == "==" and not _is_alike(tried):
            return None
        if not (left & right or tried.posed.claim.get("assume")) or size_of(show) < 4:
            return None
        answer = self._attempts.condition(tried.posed.claim, self._work, tried.answer.witness)
        return self._needs(goal, tried.posed, answer.detail, answer) if answer.verdict == "proved" else None

    def _slip(self, tried: _Tried) -> Slip | None:
        goal = tried.goal
        candidates = [
            each
            for each in slips(goal.show)
            if each.kind != "name" or _is_alike(tried) or _is_kin(each, goal)
        ]
        if goal.relation != "==":  # anything that is not negative is above minus a side that is not
            candidates = [
                each for each in candidates if each.new != op("neg", goal.sides.reading.trees[each.side])
            ]
        shows = [goal.renamed(unfolded(each.show, tried.facts)) for each in candidates]
        kept = self._attempts.survivors(
            tried.posed.claim,
            [goal.text(each.show) for each in candidates],
            lambda problem, budget: screened(problem, shows, budget),
        )
        for slip in (candidates[place] for place in kept[:_MOST_SLIPS_TRIED]):
            claim = goal.posed(tried.facts, slip.show).claim
            proved = self._attempts.decide(
                claim, self._work / 2
            ).verdict == "proved" and self._attempts.has_room(claim)
            if proved and self._attempts.proof(claim, self._work).verdict == "proved":
                return slip
        return None

    def _may_suspect(self, tried: _Tried, slip: Slip | None) -> bool:
        passage, goal = self._passage, tried.goal
        if self._names_something(goal):  # it may give the name another meaning than the context does
            return False
        calculation = slip is not None and goal.relation == "==" and not passage.first
        if (
            (passage.doubted and not calculation)
            or passage.role not in (Role.ASSERTED, Role.REASON)
            or not self._complete
        ):
            return False
        last = {id(each.goal): each for each in self._tried}
        if any(
            each.answer.verdict in ("unknown", "proved")
            for each in last.values()
            if each.goal.is_whole == goal.is_whole
        ):
            return False
        if slip is None:
            opaque = [
                each
                for each in quantities(tried.posed.show)
                if not isinstance(each, Var) or each.name in goal.sides.reading.unknowns
            ]
            worked = not passage.first or not variables(goal.show)
            exact = goal.relation == "==" or not variables(goal.show)
            return (
                goal.is_whole and _is_alike(tried) and exact and worked and not opaque and not passage.inline
            )
        assert isinstance(slip.show, Op)
        # Many an edit makes an inequality true. It explains nothing if the sides speak of different things.
        mended = goal.posed(tried.facts, slip.show)
        if goal.relation != "==" and (not goal.is_whole or slip.kind == "name") and not _is_alike(tried):
            return False
        if goal.relation != "==" and not (
            _is_alike(tried) or _is_within(slip.show) or _is_within(mended.show) or _is_linked(mended)
        ):
            return False
        # Under a mean or a sum, two different quantities may well come to the same, as a martingale's terms do.
        return slip.show.args[0] != slip.show.args[1] or not (goal.is_whole or slip.kind in ("index", "name"))

    def _suspect(self, tried: _Tried, slip: Slip | None, repair: str = "") -> Fields:
        goal, claim = tried.goal, tried.posed.claim
        simplest = self._attempts.witness(claim, self._work)
        answer = simplest if simplest.verdict in _FALSE else tried.answer
        repair = repair or (
            _told(slip, goal) if slip else self._attempts.repair(claim, self._work, answer.witness).detail
        )
        reason = (
            "it fails at the witness"
            if answer.verdict == "refuted"
            else f"it has no value at the witness: {answer.detail}"
        )
        # The witness meets all the facts. Only those about the step's own quantities are worth reading.
        own = quantities(tried.posed.show, nested=True)
        shown = goal.posed(
            [
                each
                for each in tried.facts
                if each.pivot or is_property(each) or quantities(each.condition) <= own
            ]
        )
        names = set(re.findall(r"[\w']+", str(shown.claim)))
        return self._fields("suspect", reason, goal, shown) | {
            "witness": {name: value for name, value in answer.witness.items() if name in names},
            "sides": answer.sides,
            "repair": repair,
        }


def _strangers(show: Expr) -> int:
    """How many quantities stand on one side only."""
    assert isinstance(show, Op)
    return len(quantities(show.args[0]) ^ quantities(show.args[1]))


def _is_alike(tried: _Tried) -> bool:
    """Whether the sides speak of the same quantities, as they stand or with definitions written out."""
    return not _strangers(tried.goal.show) or not _strangers(tried.posed.show)


def _is_kin(slip: Slip, goal: Goal) -> bool:
    """Whether the edit only changes a subscript, as from q_1 to q_2, and leaves the sides with the same quantities."""
    assert slip.old is not None and slip.new is not None
    heads = [each.args[0] if isinstance(each, Op) else each for each in (slip.old, slip.new)]
    names = [
        head.name for head in heads if isinstance(head, Var) and head.name not in goal.sides.reading.unknowns
    ]
    same_stem = len(names) == 2 and len({name.partition("_")[0] for name in names}) == 1
    return same_stem and _is_within(slip.show) and len(quantities(slip.show)) > 1


def _is_within(show: Expr) -> bool:
    """Whether one side has quantities, and all of them are among the other's."""
    assert isinstance(show, Op)
    fewer, more = sorted((quantities(side) for side in show.args), key=len)
    return bool(fewer) and fewer <= more


def _is_linked(posed: Posed) -> bool:
    """Whether each quantity of one side alone is tied by an assumption to something of the other side."""
    assert isinstance(posed.show, Op)
    left, right = (quantities(side) for side in posed.show.args)
    ties = [quantities(each) for each in posed.conditions]
    return all(
        any(each in tie and tie & other for tie in ties)
        for own, other in ((left, right), (right, left))
        for each in own - other
    )


def _equations(show: Op, goal: Goal) -> Iterator[Expr]:
    """Equations between the short parts in which the sides differ."""
    from boundcheck.search.repair.quantities import differences, factor_pairs

    pairs = [pair for pair, within in differences(show.args[0], show.args[1]) if not within][::-1]
    alone = [quantities(one) - quantities(other) for one, other in (show.args, show.args[::-1])]
    if len(alone[0]) == len(alone[1]) == 1:
        pairs.insert(0, (next(iter(alone[0])), next(iter(alone[1]))))
    kinds = goal.sides.reading.kinds
    if not any("vector" in kinds.get(name, "") for name in variables(show)):
        pairs += factor_pairs(show)
    seen = set[frozenset[Expr]]()
    for pair in pairs:
        left, right = sorted(pair, key=lambda side: (not variables(side), size_of(side)))
        size = _size(left) + _size(right)
        short = 2 * size < _size(show) and size <= 10 and (is_quantity(left) or size <= 6)
        zero = not variables(right) and not _strangers(show)
        if short and variables(left) and not zero and frozenset(pair) not in seen and len(seen) < 3:
            seen.add(frozenset(pair))
            yield op("==", left, right)


def _size(expr: Expr) -> int:
    return 1 + sum(map(_size, expr.args)) if isinstance(expr, Op) and not is_quantity(expr) else 1


def _told(slip: Slip, goal: Goal) -> str:
    assert isinstance(slip.show, Op)
    if slip.old is None or slip.new is None:
        return f"it holds with {slip.show.name} in place of {goal.relation}"
    side = ("left", "right")[slip.side]
    old, new = slip.old, slip.new
    if isinstance(old, Op) and isinstance(new, Op) and old.name == new.name == "neg":
        old, new = old.args[0], new.args[0]
    return f"it holds with {goal.text(new)} in place of {goal.text(old)} on the {side}"
