"""A proof as a few lines of prose. Bookkeeping and evident side conditions are left out."""

from collections.abc import Iterator, Mapping

from boundcheck.algebra.context import Fact
from boundcheck.algebra.terms import Term
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.proofs import RULES
from boundcheck.language.printing import to_text
from boundcheck.language.tree import Op, Var
from boundcheck.search.prove.phrases import statement, written
from boundcheck.search.prove.plans import relation

_SILENT = ("assume", "ignore", "unfold", "simplify", "focus", "forget")
_SOURCES = {
    "tangent": "the tangent of the exponential",
    "stirling": "Stirling's series",
    "binomial": "the binomial theorem",
    "markov": "Markov's inequality for t^X",
}


def explain(goal: Goal, proof: Step, names: Mapping[str, str]) -> tuple[str, ...]:
    """`names` gives the id of each lemma."""
    return tuple(_Narrator(names).lines(goal, proof))


def _difference(goal: Goal) -> Term:
    assert isinstance(goal.target, Fact)
    return goal.target.term


def _is_routine(step: Step) -> bool:
    return step.rule in (*_SILENT, "evident", "eliminate", "factor") and all(map(_is_routine, step.premises))


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return ("  " + line for line in lines)


class _Narrator:
    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def lines(self, goal: Goal, step: Step) -> Iterator[str]:
        left = list(zip(RULES[step.rule](goal, *step.args), step.premises, strict=True))
        if step.rule in _SILENT:
            for each, proof in left:
                if step.rule == "unfold":
                    if not _difference(each):
                        yield "The two sides are the same."
                        continue
                    yield f"We show {statement(each.target)}."
                yield from self.lines(each, proof)
            if not left:
                yield "One of the alternatives holds."
        else:
            yield from getattr(
                self,
                f"_{step.rule}",
                self._reduction
                if len(left) == 1
                and step.args
                and step.rule in ("define", "eliminate", "contradict", "logarithms", "exponentials", "powers")
                else self._other,
            )(goal, step, left)

    def _other(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        yield f"{step.rule}({', '.join(map(to_text, step.args))})"
        for each in left[:-1]:
            yield from _indented(self.lines(*each))
        for each in left[-1:]:
            yield from self.lines(*each)

    def _aside(self, opening: str, goal: Goal, step: Step) -> Iterator[str]:
        """A side goal, in one line if that is all that it takes."""
        lines = [] if _is_routine(step) else list(self.lines(goal, step))
        yield f"{opening}{':' if lines else '.'}"
        yield from _indented(iter(lines))

    def _evident(self, goal: Goal, *_: object) -> Iterator[str]:
        yield (
            "No point meets these conditions."
            if goal.context.impossible
            else "This is plain from the signs of its parts."
        )

    def _polynomial(self, goal: Goal, *_: object) -> Iterator[str]:
        yield "This follows from what is known by polynomial arithmetic (decided by Z3)."

    _integer_polynomial = _polynomial

    def _intervals(self, goal: Goal, step: Step, _: object) -> Iterator[str]:
        yield f"Interval arithmetic confirms this, on {len(step.args)} piece{'s' * (len(step.args) > 1)} of the range."

    def _cases(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        if len(possible := [pair for pair in left if not pair[0].context.impossible]) == 1:
            yield from self.lines(*possible[0])
            return
        for condition, (each, proof) in zip(step.args, left, strict=True):
            if not each.context.impossible:
                assert isinstance(condition, Op)
                plain = isinstance(condition.args[0], Var)
                case = statement(condition if plain else goal.reader().comparison(condition).upright())
                if plain and proof.rule == "eliminate":  # "x <= 0" where x >= 0 is known
                    case = statement(proof.args[0])
                    if not isinstance(each.target, Fact):  # the claim is about to be stated anyway
                        (each,), (proof,) = RULES["eliminate"](each, *proof.args), proof.premises
                yield f"Case {case}:"
                yield from _indented(self.lines(each, proof))

    def _have(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        (side, reason), rest = left
        if not _is_routine(reason):
            yield from self._aside(f"First, {statement(side.target)}", side, reason)
        yield from self.lines(*rest)

    _lemma = _have

    def _cite(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        name = to_text(step.args[0])
        source = CLASSICAL[name].source if name in CLASSICAL else f"the lemma {self._names[name]}"
        for side, reason in left[:-1]:
            if not _is_routine(reason):
                yield from self._aside(f"We have {statement(side.target)}", side, reason)
        yield f"By {source}, {statement(left[-1][0].pending[0])}."
        yield from self.lines(*left[-1])

    def _summands(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        (part, reason), (rest, proof) = left
        if not _is_routine(reason):
            yield from self._aside(f"We have {statement(part.target)}", part, reason)
        if proof.rule != "summands":
            yield f"With that, it remains to show {statement(rest.target)}."
        yield from self.lines(rest, proof)

    def _factor(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        ((reduced, proof),) = left
        while proof.rule == "factor":  # one line for a run of divisions
            (reduced,), (proof,) = RULES["factor"](reduced, *proof.args), proof.premises
        divisor = _difference(goal) / _difference(reduced)
        if divisor.atoms and proof.rule not in ("polynomial", "evident", "focus"):
            upside_down = not divisor.numerator.variables
            action = (
                f"Multiplying by {written(1 / divisor)}" if upside_down else f"Dividing by {written(divisor)}"
            )
            yield f"{action}, this is {statement(reduced.target)}."
        yield from self.lines(reduced, proof)

    def _monotone(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        *obligations, start, (slope, proof) = left
        name, how, anchor = goal.about_variable(step.args[0])
        yield from self._smoothness(obligations)
        yield from self._end(name, anchor, *start)
        derivative = slope.inequality.term * (1 if ">" in how else -1)
        sign = how[0] + "=" * (0 in slope.inequality.signs)
        said = f"Its derivative in {name} is {written(derivative)}"
        where = f"{sign} 0 for {name} {how[0]} {written(anchor)}"
        if _is_routine(proof) and not slope.context.impossible:
            yield f"{said}, which is {where}."
        else:
            yield f"{said}, so it is enough that this is {where}."
            yield from self.lines(slope, proof)

    def _concave(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        *obligations, low, high, (bend, proof) = left
        yield from self._smoothness(obligations)
        for bound, end in zip(step.args, (low, high), strict=True):
            name, _, anchor = goal.about_variable(bound)
            yield from self._end(name, anchor, *end)
        yield f"In between it is concave in {name} provided that {statement(bend.target)}."
        yield from self.lines(bend, proof)

    def _smoothness(self, obligations: list[tuple[Goal, Step]]) -> Iterator[str]:
        for side, reason in obligations:
            if not _is_routine(reason):
                yield from self._aside(f"It is smooth, as {statement(side.target)}", side, reason)

    def _end(self, name: str, anchor: Term, goal: Goal, proof: Step) -> Iterator[str]:
        value = goal.inequality
        said = f"As {name} tends to {written(anchor)}, the left side tends to {written(value.term)}"
        yield from self._aside(
            said + f", which is {relation(value.signs)} 0" * bool(value.term.atoms), goal, proof
        )

    def _induction(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        name, _, first = goal.about_variable(step.args[0])
        yield f"By induction on {name}."
        yield from self._aside(f"It holds at {name} = {written(first)}", *left[0])
        yield f"Suppose that it holds at {name}. Then at {name} + 1:"
        yield from _indented(self.lines(*left[1]))

    def _reduction(self, goal: Goal, step: Step, left: list[tuple[Goal, Step]]) -> Iterator[str]:
        ((reduced, proof),) = left
        argument = statement(step.args[0])
        if step.rule == "define":
            yield f"Let {argument}."
        else:
            opening = {
                "eliminate": f"With {argument}, this is",
                "contradict": "One condition fails wherever the others hold:",
                "logarithms": "Taking logarithms of its two sides, this is",
                "exponentials": "Taking exponentials of its two sides, this is",
                "powers": f"Raising its two sides to the power {to_text(step.args[-1])}, this is",
            }[step.rule]
            yield f"{opening} {statement(reduced.target)}."
        yield from self.lines(reduced, proof)
