"""Claims with unnamed constants: a family of points that defeats them all, or values that can be proved to work."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice, pairwise, product

from flint import fmpq

from boundcheck.algebra.evaluation import QUICK
from boundcheck.algebra.records import formula
from boundcheck.claims import domain
from boundcheck.claims.problem import Problem
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.kernel import constants
from boundcheck.kernel.checker import accept
from boundcheck.kernel.findings import Finding
from boundcheck.kernel.goals import Step
from boundcheck.kernel.points import read_point
from boundcheck.kernel.proofs import first_goal, write_steps
from boundcheck.language.printing import to_text
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    fresh_name,
    names_in,
    number,
    op,
    operators,
    replaced,
    substitute,
    variables,
    walk,
)
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.search.estimates import estimates
from boundcheck.search.prove.plans import Plan, chain, sketch, with_assumptions
from boundcheck.search.prove.search import Search
from boundcheck.search.refute import Refuter
from boundcheck.search.refute.solving import solutions

_FAILURES = (Rejected, Undecided, Undefined, BoundcheckError)
_LEVELS = (1, 2, 3, 4, 10, 30, 100, 10**3, 10**4, 10**6, 10**9, 10**15, 10**30, 10**100)
_REAL = (
    "t",
    "1/t",
    "1",
    "-t",
    "t^2",
    "1/t^2",
    "exp(t)",
    "exp(-t)",
    "1/2",
    "-1/t",
    "0",
    "2",
    "log(t)",
    "1/log(t)",
)
_WHOLE = ("t", "1", "t^2", "2", "0", "-t", "t^4", "ceil(exp(t))")
_ROOMY = 100
_MOST_FAMILIES, _MOST_CUTS = 1500, 30
_LATE = fmpq(10) ** 2000
_TOWER = formula("exp(10^20)")
"""Late enough for the logarithm of a logarithm to pass the constants that are tried."""
Decide = Callable[[Problem, Budget], Iterator[Finding]]


def findings_with_constants(
    problem: Problem, budget: Budget, refuted: Decide, decided: Decide
) -> Iterator[Finding]:
    """`refuted` looks briefly for a witness to an ordinary claim, and `decided` tries everything."""
    checking = Budget(math.inf, budget.deadline)
    for values in islice(_candidates(problem, _ROOMY), 1) if problem.citations else ():
        # The least constant that seems to work may be more than the lemmas give.
        *_, last = decided(constants.with_values(problem, values), budget.share(0.4))
        if last.verdict == "proved":
            yield _with_constants(problem, values, last, checking)
            return
    for stage, share in ((_without_value, 0.1), (_by_family, 0.2)):
        with contextlib.suppress(OutOfTime):
            if (finding := stage(problem, budget.share(share), checking)) is not None:
                yield finding
                return
    stuck = ""
    with contextlib.suppress(OutOfTime):
        for rank, values in enumerate(_promising(problem, budget, refuted)):
            *_, last = decided(
                constants.with_values(problem, values), budget.share(0.45 if rank < 2 else 0.8)
            )
            if last.verdict == "proved":
                yield _with_constants(problem, values, last, checking)
                return
            stuck = last.open_goal
    detail = "no family of points defeats every constant, and no value that was tried could be proved"
    yield Finding(verdict="unknown", method="none", detail=detail, open_goal=stuck)


def _with_constants(problem: Problem, values: dict[str, Expr], proved: Finding, checking: Budget) -> Finding:
    written = {name: to_text(value) for name, value in values.items()}
    finding = accept(problem, {"kind": "constants", "values": written, "evidence": proved.evidence}, checking)
    chosen = ", ".join(f"`{name} == {text}`" for name, text in written.items())
    return finding.explained((f"Take {chosen}.", *proved.argument))


def _allowed(problem: Problem, values: dict[str, Expr]) -> bool:
    ones = dict.fromkeys(problem.parameters, number(1))
    with contextlib.suppress(*_FAILURES):
        whole = all(
            value.value.q == 1
            for name, value in values.items()
            if name in problem.integers and isinstance(value, Num)
        )
        own = (substitute(substitute(each, values), ones) for each in constants.restrictions(problem))
        return whole and all(problem.evaluator().holds(each, {}) for each in own)
    return False


def _candidates(problem: Problem, level: int) -> Iterator[dict[str, Expr]]:
    """A constant of the user's may have to be large or small. Those that were named for them are known to be one."""
    options = []
    for name, shown in problem.constants.items():
        sizes = [fmpq(level), fmpq(1, level), fmpq(-level), fmpq(0), 1 - fmpq(1, level + 1)]
        if name != shown:
            sizes = [fmpq(level) ** (1 if op(">=", Var(shown), Var(name)) in problem.assumptions else -1)]
        elif op(">", Var(name), number(0)) in problem.assumptions and name in _multipliers(problem.show):
            sizes = sizes[:1]
        own: list[Expr] = list(map(Num, dict.fromkeys(sizes)))
        if problem.parameters and name == shown:
            scale = op("+", number(1), *map(Var, sorted(problem.parameters)))
            own = [
                op("*", own[0], op("^", scale, number(power)) if power > 1 else scale) for power in (1, 2, 4)
            ]
        options.append(own)
    found = (dict(zip(problem.constants, chosen, strict=True)) for chosen in islice(product(*options), 60))
    return (values for values in found if _allowed(problem, values))


def _multipliers(show: Expr) -> set[str]:
    match show:
        case Op("<=", [_, Op("*", [Var(name), _])]):
            return {name}
        case Op("and" | "or", parts):
            return set().union(*map(_multipliers, parts))
    return set()


def _promising(problem: Problem, budget: Budget, refuted: Decide) -> Iterator[dict[str, Expr]]:
    """The first values that a brief search cannot refute, and then roomier ones, whose proofs are easier."""
    failures: list[tuple[Expr, Mapping[str, str]]] = []

    def survives(values: dict[str, Expr]) -> bool:
        with contextlib.suppress(*_FAILURES):
            instance = constants.with_values(problem, values)
            if domain.bounds(instance, budget) is not None:
                found = next(refuted(instance, budget.part(SECOND / 6)), None)
                failures.extend([(next(iter(values.values())), found.witness)] if found else [])
                return found is None
        return False

    rest = 0
    for level in _LEVELS:
        rest -= 1
        for values in _candidates(problem, level) if rest < 0 else ():
            if survives(values):
                yield values
                rest = 2
                break
    if rest < -2 and len(problem.constants) == 1 and not problem.parameters:
        for _ in range(_MOST_CUTS):
            if (between := _between_failures(problem, failures, budget)) is None:
                break
            if survives(values := dict.fromkeys(problem.constants, between)):
                yield values
                break


def _between_failures(
    problem: Problem, failures: list[tuple[Expr, Mapping[str, str]]], budget: Budget
) -> Expr | None:
    """A simple value of a lone constant, between one that was too small and one that was too large."""
    (name,) = problem.constants

    def passes(value: fmpq, witness: Mapping[str, str]) -> bool:
        with contextlib.suppress(*_FAILURES):
            point = read_point(problem.with_free_constants(), {**witness, name: str(value)})
            return domain.status(problem, problem.evaluator(budget), point) in ("true", "outside")
        return False

    def edge(bad: fmpq, good: fmpq, witness: Mapping[str, str]) -> fmpq:
        for _ in range(30):
            middle = (bad + good) / 2
            bad, good = (bad, middle) if passes(middle, witness) else (middle, good)
        return bad

    tried = sorted({value.value: own for value, own in failures if isinstance(value, Num)}.items())
    for (low, below), (high, above) in pairwise(tried):
        if passes(high, below) and passes(low, above):
            start, stop = edge(low, high, below), edge(high, low, above)
            simple = (fmpq((start * scale).floor() + 1, scale) for scale in range(1, 1001))
            if (value := next((each for each in simple if each < stop), None)) is not None:
                return Num(value)
    return None


def _without_value(problem: Problem, budget: Budget, checking: Budget) -> Finding | None:
    parts = [part for part in constants.constant_free_parts(problem) if isinstance(part, Op)]
    values = next((each for level in _LEVELS[:5] for each in _candidates(problem, level)), None)
    if not parts or values is None or problem.sorts or problem.parameters:
        return None
    defined = op("and", *(op("<", op("*", number(0), part), number(1)) for part in parts))
    instance = replace(problem.with_free_constants().at(values), show=defined)
    for found in list(Refuter(instance).run(budget.part(SECOND / 5)))[-1:]:
        with contextlib.suppress(Rejected):
            witness = {**found.witness, **{name: to_text(value) for name, value in values.items()}}
            return accept(problem, {"kind": "counterexample", "witness": witness}, checking)
    return None


def _forms(problem: Problem, name: str, t: Var) -> list[Expr]:
    """Ways for a variable to run off to infinity, or up to one of its bounds."""
    if name in problem.parameters:
        return [number(1), number(10)]
    whole = name in problem.integers
    forms = [substitute(formula(text), {"t": t}) for text in (_WHOLE if whole else _REAL)]
    edges: list[Expr] = []
    for each in problem.assumptions:
        if isinstance(each, Op) and each.name in ("<", "<=", ">", ">=", "==") and name in each.free:
            for edge in solutions(*each.args, name) or ():
                if not variables(edge) & {key for key, shown in problem.constants.items() if key != shown}:
                    edges += [op("ceil", edge)] if whole and not isinstance(edge, Num) else [edge]
                    near = (
                        ()
                        if whole or edge == number(0)
                        else (op("/", number(1), t), op("neg", op("/", number(1), t)))
                    )
                    edges += [op("+", edge, step) for step in near]
    return list(dict.fromkeys([*forms[:3], *edges, *forms[3:]]))


def _families(problem: Problem, t: Var) -> Iterator[dict[str, Expr]]:
    names = [name for name in problem.variables if name not in problem.constants]
    forms = [_forms(problem, name, t) for name in names]
    ranks = sorted(islice(product(*(range(len(own)) for own in forms)), 200_000), key=sum)
    for chosen in ranks:
        values = {name: own[rank] for name, own, rank in zip(names, forms, chosen, strict=True)}
        for _ in names:
            values = (
                {name: substitute(value, values) for name, value in values.items()}
                if any(variables(v) & values.keys() for v in values.values())
                else values
            )
        if not any(variables(value) & values.keys() for value in values.values()):
            yield values


def _by_family(problem: Problem, budget: Budget, checking: Budget) -> Finding | None:
    t = Var(fresh_name("t", names_in(problem.show, *problem.assumptions)))
    tests = [
        values
        for level in (30, 1)
        for values in islice(_candidates(replace(problem, parameters=frozenset()), level), 2)
    ]
    proving = Budget(3 * SECOND, checking.deadline)
    for known in _estimates(problem, budget) if not problem.sorts else ():
        failing = replaced(problem.show, {known.args[0]: known.args[1]}) if known else problem.show
        for values in islice(_families(problem, t), _MOST_FAMILIES // (10 if known else 1)):
            with contextlib.suppress(*_FAILURES):
                if not all(
                    _seems_to_fail(replace(problem, show=failing), values, t, test, budget)
                    for test in tests[:2]
                ):
                    continue
                constants.defeat(problem, values, t.name, failing, budget)
                witness = {name: to_text(value) for name, value in values.items()}
                evidence = {"kind": "family", "parameter": t.name, "witness": witness}
                if not known:
                    return accept(problem, evidence, checking)
                if (proof := _implied(problem, known, failing, proving)) is None:
                    break
                return accept(
                    problem, evidence | {"weaker": to_text(failing), "steps": write_steps(proof)}, checking
                )
    return None


def _estimates(problem: Problem, budget: Budget) -> Iterator[Op | None]:
    """For a sum or an integral, whose growth the kernel does not see: what might take its place. Then nothing."""
    show = problem.show
    for part in dict.fromkeys(walk(show)):
        if (
            isinstance(part, Op)
            and part.name in ("sum", "integral")
            and part.free
            and part.free <= variables(show)
        ):
            assert isinstance(show, Op)
            larger = show.name in ("<", "<=", ">", ">=") and part in walk(show.args["<" in show.name])
            goal = with_assumptions(first_goal(problem.with_free_constants(), {}, show))
            yield from estimates(goal, part, "<=" if larger else ">=", budget)
    yield None


def _implied(problem: Problem, known: Op, weaker: Expr, budget: Budget) -> Step | None:
    """A proof that the claim implies the weaker one, by way of the estimate."""
    goal = first_goal(problem.with_free_constants(), {}, op("or", op("not", problem.show), weaker))
    reading = sketch(goal, chain(*[Plan("assume")] * len(goal.pending), Plan("lemma", (known,))), budget)
    return Search(budget).briefly(reading, SECOND) if reading else None


def _seems_to_fail(
    problem: Problem, values: dict[str, Expr], t: Var, test: dict[str, Expr], budget: Budget
) -> bool:
    budget.spend(100)
    fast = any("exp" in to_text(value) for value in values.values())

    def fails(late: Expr) -> bool:
        known = {**test, t.name: late}
        point = {**test, **{name: substitute(value, known) for name, value in values.items()}}
        return domain.status(problem, problem.evaluator(budget.part(5000), QUICK[:1]), point) == "false"

    if "log" in operators(problem.show, *problem.assumptions):
        with contextlib.suppress(Undecided, OutOfTime):
            if fails(number(10**20) if fast else _TOWER):
                return True
    try:
        return fails(Num(fmpq(10**6) if fast else _LATE))
    except (Undecided, OutOfTime):
        return True
