"""A proof as a few lines of prose, with its formulas between backticks. Evident side conditions are left out."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from boundcheck.algebra.context import Fact
from boundcheck.algebra.terms import Term
from boundcheck.claims.problem import Problem
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.proofs import RULES
from boundcheck.kernel.rules import logic
from boundcheck.kernel.rules.citing import lemma_named
from boundcheck.language.printing import to_text
from boundcheck.language.tree import RELATIONS, Expr, Op, infinity, number, op, operators
from boundcheck.search.prove.phrases import Voice
from boundcheck.search.prove.plans import DEAD_ENDS, relation

_SILENT = ("assume", "ignore", "simplify", "focus", "forget", "both")
_ROUTINE = (
    *_SILENT,
    "identify",
    "unfold",
    "evident",
    "eliminate",
    "factor",
    "suppose",
    "assumed",
    "arbitrary",
    "instance",
)
_RESTATING = (
    *("monotone", "concave", "vanishing", "factor", "simplify", "cases", "have", "combination"),
    *("evident", "intervals", "polynomial", "roots", "focus", "contradict", "logarithms"),
)
_SELF_CONTAINED = ("termwise", "telescope", "instance", "generalize", "bounded", "member", "coordinatewise")
_SIGNS = {">": "positive", ">=": "not negative", "<": "negative", "<=": "not positive"}
_REWRITING = {
    "contradict": "For a contradiction, we derive",
    "logarithms": "Taking logarithms, this is",
    "exponentials": "Taking exponentials, this is",
}
_BINDERS = {"sum": "summing", "integral": "integrating", "E": "taking means"}
_LONGEST_REASON = 600

Left = list[tuple[Goal, Step]]
Lines = Iterator[str]


def explain(problem: Problem, goal: Goal, proof: Step, names: Mapping[str, str]) -> tuple[str, ...]:
    """`names` gives the id of each lemma."""
    lines = list(_Narrator(problem, names).lines(goal, proof))
    return tuple(line for line, before in zip(lines, ["", *lines], strict=False) if line != before)


def _difference(goal: Goal) -> Term:
    assert isinstance(goal.target, Fact)
    return goal.target.term


def _is_routine(step: Step) -> bool:
    if step.rule == "have" and step.premises[1].rule == "identify":
        return _is_routine(step.premises[1])
    if step.rule in ("have", "cases", "defined", "dominated", "generalize") or _is_linear(step):
        return all(map(_is_routine, step.premises))
    return step.rule in _ROUTINE and all(map(_is_routine, step.premises))


def _is_linear(step: Step) -> bool:
    """A sum of multiples of what is known, which a reader sees without being shown."""
    plain = {"+", "*", "neg", "at"}
    return step.rule == "combination" and all(
        operators(arg) <= plain and len(to_text(arg)) < 24 for arg in step.args
    )


def _indented(lines: Lines) -> Lines:
    return ("  " + line for line in lines)


def _headed(heading: str, lines: list[str]) -> Lines:
    """A single line follows its heading, and several stand under it."""
    yield f"{heading}: {lines[0]}" if len(lines) == 1 else heading + (":" if lines else ".")
    yield from _indented(iter(lines if len(lines) > 1 else ()))


class _Narrator:
    """Each rule that has something to say has a method of its name."""

    def __init__(self, problem: Problem, names: Mapping[str, str]) -> None:
        self._names, self._voice = names, Voice(problem)

    def _say(self, formula: Expr | Fact | Term) -> str:
        return f"`{self._voice(formula)}`"

    def lines(self, goal: Goal, step: Step) -> Lines:
        left = list(zip(RULES[step.rule](goal, *step.args), step.premises, strict=True))
        if step.rule not in _SILENT:
            yield from getattr(self, f"_{step.rule}", self._rewritten)(goal, step, left)
        elif step.rule == "both" and not _is_routine(step):
            for each, proof in left:
                if proof.rule == "suppose":
                    first, *rest = self.lines(each, proof)
                    yield from _headed(first.removesuffix("."), rest)
                else:
                    nested = proof.rule == "both"
                    yield from self.lines(each, proof) if nested else self._aside("We have", each, proof)
        else:
            yield from self.lines(*left[-1])

    def _aside(self, opening: str, goal: Goal, step: Step) -> Lines:
        """A side goal, in one line if that is all that it takes."""
        lines = [] if _is_routine(step) else list(self.lines(goal, step))
        yield from _headed(f"{opening} {self._say(goal.target)}", lines)

    def _needs(self, opening: str, sides: Left) -> Lines:
        for side, reason in sides:
            if not _is_routine(reason):
                yield from self._aside(opening, side, reason)

    def _learnt(self, goal: Goal, after: Goal) -> str:
        new = [*after.pending[:1], *(fact for fact in after.context.facts if fact not in goal.context.facts)]
        return self._say(new[0] if after.pending else new[-1]) if new else "nothing new"

    # Logic and algebra.

    def _unfold(self, goal: Goal, _: Step, left: Left) -> Lines:
        for each, proof in left:
            if not _difference(each):
                yield self._identity(goal)
                continue
            if proof.rule not in _RESTATING and self._voice(each.target) != self._voice(goal.target):
                yield f"We show {self._say(each.target)}."
            yield from self.lines(each, proof)
        if not left:
            yield "One of the alternatives holds."

    def _identity(self, goal: Goal) -> str:
        if isinstance(goal.target, Op) and goal.target.name in RELATIONS:
            with suppress(*DEAD_ENDS):
                return f"Both sides simplify to {self._say(goal.reader().term(goal.target.args[0]))}."
        return "Both sides simplify to the same expression."

    def _evident(self, goal: Goal, *_: object) -> Lines:
        if goal.context.impossible or not isinstance(goal.target, Fact):
            yield "No point meets these conditions."
        elif not goal.target.term.variables:
            yield f"Indeed {self._say(goal.target)}."
        elif len(factors := goal.target.term.numerator.factors()[1]) > 1 or any(
            abs(power) > 1 for _, power in factors
        ):
            whole = f"{self._voice(goal.target.term)} {relation(goal.target.signs)} 0"
            yield f"Indeed `{whole}`, by the signs of its factors."
        else:
            yield f"The conditions give {self._say(goal.target)} at once."

    def _combination(self, goal: Goal, step: Step, _: Left) -> Lines:
        multiplier, *summands = step.args
        read = goal.reader()
        whole = _difference(goal) * read.term(multiplier)
        rest = whole - sum(map(read.term, summands), Term.of(0))
        parts = " + ".join(map(self._voice, [*summands, *[rest] * bool(rest)])).replace("+ -", "- ")
        scaled = self._voice(_difference(goal))
        scaled = scaled if multiplier == number(1) else f"({self._voice(multiplier)})*({scaled})"
        if len(parts) > _LONGEST_REASON:
            yield f"`{scaled}` is a sum of {len(summands)} terms that are not negative. The certificate lists them."
        elif not _difference(goal):
            yield f"But `{parts} == 0`, though by the conditions this sum is positive."
        else:
            yield f"Indeed `{scaled} == {parts}`, and no summand is negative."

    def _roots(self, goal: Goal, *_: object) -> Lines:
        yield f"Counting the real roots of the polynomials shows {self._say(goal.target)} wherever the conditions hold."

    def _polynomial(self, goal: Goal, *_: object) -> Lines:
        yield f"That {self._say(goal.target)} follows from what is known by polynomial arithmetic (decided by Z3)."

    _integer_polynomial = _polynomial

    def _intervals(self, goal: Goal, step: Step, _: Left) -> Lines:
        pieces = f"{len(step.args)} piece{'s' * (len(step.args) > 1)}"
        yield f"Interval arithmetic confirms {self._say(goal.target)}, on {pieces} of the range."

    def _computed(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield f"Rigorous evaluation gives {self._say(step.args[0])}."
        yield from self.lines(*left[0])

    def _cases(self, goal: Goal, step: Step, left: Left) -> Lines:
        cases = [
            (condition, each, proof)
            for condition, (each, proof) in zip(step.args, left, strict=True)
            if not each.context.impossible
        ]
        if len(cases) == 1:
            yield from self.lines(*cases[0][1:])
            return
        if _is_routine(step) and any(proof.rule == "cases" for _, _, proof in cases):
            first = self._say(goal.reader().comparison(step.args[0]).term)
            yield f"This is plain in each case, by the sign of {first} and of the like terms."
            return
        told = [self._case(goal, *case) for case in cases]
        hard = [(case, lines) for case, lines, routine in told if not routine]
        if len(hard) != 1:
            for case, lines, routine in told:
                yield from _headed(
                    f"Case {case}", ["This is immediate."] if routine and len(lines) > 1 else lines
                )
            return
        ((case, lines),) = hard
        easy = " or ".join(case for case, _, routine in told if routine)
        if easy == self._say(goal.target):
            yield f"Suppose on the contrary that {case}."
        else:
            yield f"If {easy}, this is immediate. So let {case}."
        yield from lines

    def _case(self, whole: Goal, condition: Expr, goal: Goal, proof: Step) -> tuple[str, list[str], bool]:
        """How the case is named, its lines, and whether it is routine."""
        case: Expr | Fact = whole.reader().comparison(condition).upright()
        if proof.rule == "eliminate":  # "x <= 0" where x >= 0 is known
            case = proof.args[0]
            (goal,), (proof,) = RULES["eliminate"](goal, *proof.args), proof.premises
        return self._say(case), list(self.lines(goal, proof)), _is_routine(proof)

    def _have(self, goal: Goal, step: Step, left: Left) -> Lines:
        if left[1][1].rule != "identify":  # which only restates an equation of vectors
            yield from self._needs("First,", left[:1])
        if not (_is_routine(left[1][1]) and left[0][0].target == goal.target):
            yield from self.lines(*left[1])

    _lemma = _have

    def _suppose(self, goal: Goal, step: Step, left: Left) -> Lines:
        rest = left[-1][0]
        yield f"Suppose that {self._say(rest.pending[0])}, to show {self._say(rest.target)}."
        yield from self.lines(*left[-1])

    def _cite(self, goal: Goal, step: Step, left: Left) -> Lines:
        name = to_text(step.args[0])
        source = f"the lemma {self._names[name]}" if name in self._names else lemma_named(goal, name).source
        yield from self._needs("We have", left[:-1])
        yield f"By {source or name}, {self._say(left[-1][0].pending[0])}."
        yield from self.lines(*left[-1])

    def _generalize(self, goal: Goal, step: Step, left: Left) -> Lines:
        lines = list(self.lines(*left[0]))
        said = "".join(line.partition("`")[2] for line in lines)
        for atom, name in logic.names_for(goal).items():
            if name in said.replace("(", " ").replace(")", " ") and len(lines) > 1:
                yield f"Write `{name}` for {self._say(atom.term)}."
        yield from lines if len(lines) > 1 else ["The claim follows from this by algebra."]

    def _summands(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield from self._needs("We have", left[:1])
        if left[1][1].rule not in ("summands", "evident"):
            yield f"With that, it remains to show {self._say(left[1][0].target)}."
        yield from self.lines(*left[1])

    def _factor(self, goal: Goal, step: Step, left: Left) -> Lines:
        ((reduced, proof),) = left
        while proof.rule == "factor":  # one line for a run of divisions
            (reduced,), (proof,) = RULES["factor"](reduced, *proof.args), proof.premises
        divisor = _difference(goal) / _difference(reduced)
        if divisor.atoms and proof.rule not in _SELF_CONTAINED:
            upside_down = not divisor.numerator.variables
            action = "Multiplying by" if upside_down else "Dividing by"
            opening = f"{action} {self._say(1 / divisor if upside_down else divisor)}, this is"
            yield from self._restated(opening, reduced, proof)
        else:
            yield from self.lines(reduced, proof)

    def _rewritten(self, goal: Goal, step: Step, left: Left) -> Lines:
        ((reduced, proof),) = left
        if step.rule == "define":
            yield f"Let {self._say(step.args[0])}."
        else:
            opening = _REWRITING.get(step.rule) or (
                f"Raising both sides to the power {to_text(step.args[-1])}, this is"
                if step.rule == "powers"
                else f"With {self._say(step.args[0])}, this is"
            )
            yield from self._restated(opening, reduced, proof)
            return
        yield from self.lines(reduced, proof)

    def _restated(self, opening: str, goal: Goal, proof: Step) -> Lines:
        if proof.rule == "evident" and not goal.context.impossible:
            yield f"{opening} {self._say(goal.target)}, which the conditions give."
        else:
            yield f"{opening} {self._say(goal.target)}."
            yield from self.lines(goal, proof)

    # Calculus.

    def _monotone(self, goal: Goal, step: Step, left: Left) -> Lines:
        *obligations, start, slope = left
        name, how, anchor = goal.about_variable(step.args[0])
        yield from self._difference_named(goal, obligations)
        yield from self._end(name, self._voice(anchor), *start)
        yield from self._slope(
            name, 1 if ">" in how else -1, f" for `{name} {how[0]} {self._voice(anchor)}`", *slope
        )

    def _vanishing(self, goal: Goal, step: Step, left: Left) -> Lines:
        *obligations, end, slope = left
        name, upward = to_text(step.args[0]), not to_text(step.args[1]).startswith("-")
        yield from self._difference_named(goal, obligations)
        yield from self._end(name, "inf" if upward else "-inf", *end)
        yield from self._slope(name, -1 if upward else 1, "", *slope)

    def _concave(self, goal: Goal, step: Step, left: Left) -> Lines:
        *obligations, low, high, (bend, proof) = left
        yield from self._difference_named(goal, obligations)
        for bound, end in zip(step.args, (low, high), strict=True):
            name, _, anchor = goal.about_variable(bound)
            yield from self._end(name, self._voice(anchor), *end)
        yield f"In between it is concave in `{name}`, provided that {self._say(bend.target)}."
        yield from self.lines(bend, proof)

    def _difference_named(self, goal: Goal, obligations: Left) -> Lines:
        yield f"Consider the difference {self._say(_difference(goal))}."
        yield from self._needs("It is smooth, as", obligations)

    def _end(self, name: str, anchor: str, goal: Goal, proof: Step) -> Lines:
        value = goal.inequality
        said = f"As `{name}` tends to `{anchor}`, it tends to {self._say(value.term)}"
        lines = [] if _is_routine(proof) else list(self.lines(goal, proof))
        yield (
            said
            + f", which is {_SIGNS[relation(value.signs)]}" * bool(value.term.atoms)
            + (":" if lines else ".")
        )
        yield from _indented(iter(lines))

    def _slope(self, name: str, way: int, where: str, goal: Goal, proof: Step) -> Lines:
        sign = _SIGNS[("<" if way < 0 else ">") + "=" * (0 in goal.inequality.signs)]
        said = f"Its derivative in `{name}` is {self._say(goal.inequality.term * way)}"
        if _is_routine(proof) and not goal.context.impossible:
            yield f"{said}, which is {sign}{where}."
        else:
            yield f"{said}. It is enough that this is {sign}{where}."
            yield from self.lines(goal, proof)

    def _induction(self, goal: Goal, step: Step, left: Left) -> Lines:
        name, _, first = goal.about_variable(step.args[0])
        lines = [] if _is_routine(left[0][1]) else list(self.lines(*left[0]))
        yield f"By induction on `{name}`. It holds at `{name} == {self._voice(first)}`{':' if lines else '.'}"
        yield from _indented(iter(lines))
        yield f"Suppose that it holds at `{name}`. Then at `{name} + 1`:"
        yield from _indented(self.lines(*left[1]))

    # Sums, integrals, means and vectors.

    def _termwise(self, goal: Goal, step: Step, left: Left) -> Lines:
        *_, pointwise, rest = left
        binder = step.args[0].args[0] if isinstance(step.args[0], Op) else None
        assert isinstance(binder, Op)
        yield from self._aside(
            "Almost surely," if binder.name == "E" else "Throughout the range,", *pointwise
        )
        yield f"{_BINDERS[binder.name].capitalize()} gives {self._learnt(goal, rest[0])}."
        yield from () if rest[1].rule == "evident" else self.lines(*rest)

    _telescope = _termwise

    def _defined(self, goal: Goal, step: Step, left: Left) -> Lines:
        binder = step.args[0]
        if isinstance(binder, Op) and (binder.name == "integral" or any(map(infinity, binder.args[2:]))):
            how = "by comparison" if step.rule == "dominated" else "by the growth of its terms at the ends"
            yield f"{self._say(binder)} converges, {how}."
        yield from self.lines(*left[-1])

    _dominated = _defined

    def _bounded(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield from self._aside("Throughout the range,", *left[0])
        yield f"So {self._learnt(goal, left[1][0])}."
        yield from self.lines(*left[1])

    def _member(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield f"At {self._say(step.args[1])} we get {self._learnt(goal, left[-1][0])}."
        yield from self.lines(*left[-1])

    def _instance(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield f"By hypothesis, {self._say(left[-1][0].pending[0])}."
        yield from self.lines(*left[-1])

    def _arbitrary(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield "Take any point of the range."
        yield from self.lines(*left[-1])

    def _assumed(self, *_: object) -> Lines:
        yield "This is assumed."

    def _identify(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield f"Substitute {self._say(op('==', *step.args))}."
        yield from self.lines(*left[0])

    def _coordinatewise(self, goal: Goal, step: Step, left: Left) -> Lines:
        yield from self._aside("In each coordinate,", *left[0])
        yield f"Adding them up gives {self._say(op('>=', op('+', *step.args), number(0)))}."
        yield from self.lines(*left[1])
