"""A verdict as a statement for Coq, with its proof."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem, read_constant
from boundcheck.exact.outcomes import Rejected, TooLarge, Undecided, Undefined
from boundcheck.export import boxes, calculus, logic, polynomials
from boundcheck.export.alternatives import by_cases
from boundcheck.export.places import Place, Theorem, Walk, with_parts
from boundcheck.export.reading import Reading
from boundcheck.export.script import Lemmas, Script, for_all, introducing
from boundcheck.export.signs import Region
from boundcheck.export.syntax import (
    NoExport,
    argument,
    defined,
    defined_and_true,
    identifier,
    premise,
    put,
    require_exportable,
    to_coq,
)
from boundcheck.kernel.findings import Evidence
from boundcheck.kernel.goals import Goal, Lemma
from boundcheck.kernel.library import CLASSICAL, stored_proofs
from boundcheck.kernel.proofs import first_goal, lemma_goal, read_steps, write_steps
from boundcheck.language.tree import Expr, Op, Var, op, replaced, walk

RULES = logic.RULES | calculus.RULES | polynomials.RULES | boxes.RULES
_IN_PRELUDE = ("tangent", "tangent_strict")


@dataclass(frozen=True)
class Exported:
    statement: str
    lemmas: tuple[str, ...]
    proof: str


def export(claim: Claim, verdict: str, evidence: Evidence, name: str) -> Exported:
    """For evidence that the kernel has accepted. The lemmas' names start with `name`."""
    if verdict not in ("proved", "refuted"):
        raise NoExport(f"there is no export of the verdict `{verdict}`")
    problem, lemmas = elaborate(claim), Lemmas(name)
    try:
        require_numbers(problem)
        proof = (_proved if verdict == "proved" else _refuted)(problem, evidence, lemmas)
    except (Rejected, TooLarge, Undecided, Undefined, RecursionError) as error:
        raise NoExport(f"a term could not be rewritten for Coq: {str(error) or 'it is too large'}") from None
    return Exported(_statement(problem, verdict), tuple(lemmas.texts), proof)


def require_numbers(problem: Problem) -> None:
    require_exportable(problem.show, *problem.assumptions)
    if others := [*problem.sorts, *problem.objects, *(each.name for each in problem.classes)]:
        raise NoExport(f"there is no export of {others[0]}, which is no number")
    if problem.constants:
        raise NoExport("there is no export of unnamed constants")


def _hypotheses(names: Sequence[str], integers: frozenset[str], assumptions: Sequence[Expr]) -> list[Expr]:
    return [
        *(op("whole", Var(name)) for name in names if name in integers),
        *map(defined_and_true, assumptions),
    ]


def _parts(problem: Problem, verdict: str) -> tuple[list[Expr], list[Expr]]:
    """What is assumed, and what is concluded."""
    given = _hypotheses(problem.variables, problem.integers, problem.assumptions)
    if verdict == "proved":
        return given, [*defined(problem.show, true=True), problem.show]
    return given, [*defined(problem.show), op("not", problem.show)]


def _statement(problem: Problem, verdict: str) -> str:
    """With the user's names for what they defined. Coq sees through them."""
    given, (*domain, last) = _parts(problem, verdict)
    present, names, lines = {part for tree in (*given, last) for part in walk(tree)}, dict[Expr, Expr](), []
    for name, tree in problem.definitions.items():
        if isinstance(tree, Op) and tree in present and tree not in names and name not in problem.variables:
            lines.append(f"let {identifier(name)} := {to_coq(replaced(tree, names))} in")
            names[tree] = Var(name)
    arrow = " ->" if verdict == "proved" else " /\\"
    lines += [(to_coq if verdict == "proved" else premise)(replaced(each, names)) + arrow for each in given]
    lines += [f"{premise(replaced(each, names))} /\\" for each in domain]
    if domain:
        lines[-1] += "  (* so the claim is defined *)"
    binder = for_all(problem.variables).strip()
    lines = [binder if verdict == "proved" else binder.replace("forall", "exists", 1), *lines]
    return "\n".join(f"  {line}" for line in [*lines, premise(replaced(last, names))] if line)


def _proved(problem: Problem, evidence: Evidence, lemmas: Lemmas) -> str:
    if evidence["kind"] == "enumeration" and not problem.variables:
        script = Script((), lemmas)
        given, concluded = _parts(problem, "proved")
        return "intros.\n" * bool(given) + script.finish(at_point(Region(script), op("and", *concluded)))
    if evidence["kind"] == "enumeration":
        ends = {name: (int(low), int(high)) for name, (low, high) in evidence["grid"].items()}
        grid = {name: range(low, high + 1) for name, (low, high) in ends.items()}
        steps = write_steps(by_cases(first_goal(problem, {}, problem.show), grid))
        evidence = {"kind": "proof", "lemmas": [], "steps": steps}
    if evidence["kind"] != "proof":
        raise NoExport(f"there is no export of evidence of the kind `{evidence['kind']}`")
    cited = {f"lemma{place}": each for place, each in enumerate(evidence["lemmas"], start=1)}
    problems = {name: elaborate(Claim.from_table(each["claim"])) for name, each in cited.items()}

    @cache
    def theorem(name: str) -> Theorem:
        if name in cited:
            require_numbers(own := problems[name])
            return _as_theorem(
                Lemma.of(own), own.variables, _proved(own, cited[name]["evidence"], lemmas), lemmas
            )
        if name in _IN_PRELUDE:
            return Theorem(name, ["u"], CLASSICAL[name].assumptions)
        if name not in stored_proofs():
            raise NoExport(f"there is no export of the fact `{name}`, which the kernel takes as given")
        lemma, names = CLASSICAL[name], sorted(CLASSICAL[name].variables)
        require_exportable(lemma.show, *lemma.assumptions)
        proof = _followed(lemma_goal(lemma), names, stored_proofs()[name], Walk(RULES, theorem), lemmas)
        return _as_theorem(lemma, names, proof, lemmas)

    goal = first_goal(problem, {name: Lemma.of(each) for name, each in problems.items()}, problem.show)
    return _followed(goal, problem.variables, evidence["steps"], Walk(RULES, theorem), lemmas)


def _as_theorem(lemma: Lemma, names: Sequence[str], proof: str, lemmas: Lemmas) -> Theorem:
    given = _hypotheses(names, lemma.integers, lemma.assumptions)
    statement = for_all(names) + " ->\n  ".join(map(to_coq, [*given, defined_and_true(lemma.show)]))
    return Theorem(lemmas.add(statement, proof), names, given)


def _followed(goal: Goal, names: Sequence[str], steps: list[Any], walk: Walk, lemmas: Lemmas) -> str:
    if missing := sorted({step["rule"] for step in steps} - RULES.keys()):
        raise NoExport(f"there is no export of the rule `{missing[0]}`")
    script = Script(names, lemmas)
    region, introduced = Region(script), []
    for hypothesis in _hypotheses(names, goal.context.integers, goal.pending):
        introduced.append(script.given(to_coq(hypothesis)))
        region = with_parts(region, hypothesis, introduced[-1])
    assert isinstance(goal.target, Op)
    place = Place(walk, region, goal, read_steps(steps, goal.library.scope), goal.target, goal.pending)
    return introducing(names, introduced) + script.finish(place.proof())


def _refuted(problem: Problem, evidence: Evidence, lemmas: Lemmas) -> str:
    if evidence["kind"] != "counterexample":
        raise NoExport(f"there is no export of evidence of the kind `{evidence['kind']}`")
    values = {name: read_constant(evidence["witness"][name]) for name in problem.variables}
    require_exportable(*values.values())
    given, concluded = _parts(problem, "refuted")
    script = Script((), lemmas)
    proof = at_point(Region(script), put(op("and", *given, *concluded), values))
    witnesses = f"exists {', '.join(map(argument, values.values()))}.\n" if values else ""
    return witnesses + script.finish(proof)


def at_point(region: Region, condition: Expr) -> str:
    """A proof of a condition without variables. Only a tie needs the laws of logarithms and roots."""
    try:
        return Reading(region).settle(condition)
    except NoExport:
        return Reading(region, region.sign_set).settle(condition)
