"""One claim goes to boundcheck, and the evaluator looks for a reason to doubt each answer.

The refuter catches most false claims before an unsound rule could show. So a refuted claim also goes to the
search for proofs alone, and each proof is offered to the checker as a proof of its claim's mutants.
A proved claim is also cited as a lemma by one of them.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from random import Random
from typing import NamedTuple
from unittest.mock import patch

from mpmath import mp

from boundcheck.claims import claim as typed
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.problem import Problem
from boundcheck.kernel.checker import accept
from boundcheck.kernel.findings import Finding, Rejected
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.search.order import findings_on
from boundcheck.search.prove.attempts import Prover

from .arithmetic import NoValue, Unsure
from .claims import Claim, described, points, read_witness, status
from .evaluator import Point
from .generation import mutant, some_claim
from .notation import respelled
from .trees import parse

WORK = SECOND // 3
_MUTANTS = 12
_FAILS = ("false", "undefined")


class Outcome(NamedTuple):
    subject: str
    route: str
    """check, search, replay or using."""
    verdict: str
    opinion: str = ""
    """agrees, unsure or disagrees; empty where there is no verdict to judge."""
    report: str = ""


def trial(seed: int, number: int) -> list[Outcome]:
    random = Random(f"{seed} {number}")
    return list(outcomes(some_claim(random), random))


def outcomes(claim: Claim, random: Random) -> Iterator[Outcome]:
    try:
        problem = _problem(claim)
        *_, finding = Finding(verdict="unknown", method=""), *findings_on(problem, Budget(WORK))
    except BoundcheckError as error:
        yield Outcome(claim.subject, "check", "refused", report=f"{json.dumps(respelled(claim))}\n  {error}")
        return
    yield _judged(claim, "check", finding, random)
    if finding.verdict == "proved" and finding.evidence:
        for other in (mutant(claim, random) for _ in range(_MUTANTS)):
            try:
                replayed = accept(_problem(other), finding.evidence, Budget(WORK))
            except (Rejected, BoundcheckError, OutOfTime):
                yield Outcome(claim.subject, "replay", "rejected")
            else:
                yield _judged(other, "replay", replayed, random)
        if not claim.has_constants and random.random() < 0.25:
            yield from _citing(mutant(claim, random), claim, random)
    elif finding.verdict in ("refuted", "undefined") and not claim.has_constants:
        if _has_proof(problem, blind=random.random() < 0.5):
            report = f"{json.dumps(respelled(claim))}\n  has a proof, and the witness {dict(finding.witness)}"
            yield Outcome(claim.subject, "search", "proved", "disagrees", report)
        else:
            yield Outcome(claim.subject, "search", "rejected")


def _citing(claim: Claim, lemma: Claim, random: Random) -> Iterator[Outcome]:
    with suppress(BoundcheckError):
        problem, lemmas = _problem(claim, using="known"), {"known": typed.Claim.from_table(lemma.table())}
        *_, finding = Finding(verdict="unknown", method=""), *findings_on(problem, Budget(WORK), lemmas)
        yield _judged(claim, "using", finding, random)


def _problem(claim: Claim, **more: str) -> Problem:
    return elaborate(typed.Claim.from_table(respelled(claim) | more))


def _has_proof(problem: Problem, *, blind: bool) -> bool:
    """A blind search drops no goal for looking false, so only the rules stand in its way."""
    with ExitStack() as patches, suppress(OutOfTime):
        for name, module in list(sys.modules.items()):
            if blind and name.startswith("boundcheck.search.prove") and hasattr(module, "looks_false"):
                patches.enter_context(patch.object(module, "looks_false", lambda *_: False))
        return Prover(problem).search(Budget(WORK // 4)) is not None
    return False


def _judged(claim: Claim, route: str, finding: Finding, random: Random) -> Outcome:
    opinion, reason = "", ""
    if finding.verdict in ("refuted", "undefined"):
        try:
            with mp.workdps(160):
                opinion, reason = _on_witness(claim, finding)
        except (Unsure, SyntaxError):
            opinion = "unsure"
        except NoValue:
            opinion, reason = "disagrees", "the witness has no value"
    elif finding.verdict != "unknown":
        opinion, reason = _on_domain(claim, finding, random)
    said = (
        f"{finding.verdict} by {finding.method} {dict(finding.witness or finding.constants) or finding.scope}"
    )
    return Outcome(
        claim.subject,
        route,
        finding.verdict,
        opinion,
        f"{json.dumps(respelled(claim))}\n  {said}\n  {reason}",
    )


def _firmly(claim: Claim, point: Point, first: str) -> bool:
    """Whether more digits and finer grids say the same."""
    return all(status(claim, point, effort)[0] == first for effort in (1, 2))


def _on_domain(claim: Claim, finding: Finding, random: Random) -> tuple[str, str]:
    """No point may be false or undefined; for `vacuous`, none may be in the domain."""
    if claim.has_constants:
        claim = claim.with_constants({name: parse(value) for name, value in finding.constants.items()})
    if finding.scope:
        claim = replace(claim, assume=(*claim.assume, parse(finding.scope)))
    if finding.verdict == "vacuous":
        claim = replace(claim, show=parse("0 == 1"))
    held = spent = 0
    for point in islice(points(claim, random), 400):
        found, work = status(claim, point)
        if found in _FAILS and _firmly(claim, point, found):
            return "disagrees", f"{found} at { {name: described(point[name]) for name in claim.names} }"
        held, spent = held + (found == "true"), spent + work + 20
        if held >= 60 or spent > 25_000:
            break
    return "agrees" if held or finding.verdict == "vacuous" else "unsure", ""


def _on_witness(claim: Claim, finding: Finding) -> tuple[str, str]:
    wanted = "false" if finding.verdict == "refuted" else "undefined"
    if claim.has_constants:
        claim = claim.with_constants({"C": Fraction(32)})
        if wanted == "false":
            return _on_family(claim, finding)
    point = read_witness(claim, finding.witness) | {"C": Fraction(32)}
    found = [status(claim, point)[0]]
    found += [status(claim, point, effort)[0] for effort in (1, 2) if found[0] != wanted]
    if wanted in found:
        return "agrees", ""
    return ("unsure", "") if "unsure" in found[1:] else ("disagrees", f"the witness is {found[-1]}")


def _on_family(claim: Claim, finding: Finding) -> tuple[str, str]:
    """With one large constant, the claim must fail for some large value of the parameter."""
    assert finding.evidence
    thresholds = {f"{name}0": Fraction(3) for name in claim.numbers}
    found = []
    for t in (Fraction(1000), Fraction(10**6), Fraction(10**30), Fraction(10**300), mp.mpf(10) ** 10**40):
        given = {**thresholds, "C": Fraction(32), finding.evidence["parameter"]: t}
        try:
            found.append(status(claim, read_witness(claim, finding.witness, given) | {"C": given["C"]}, 1)[0])
        except (Unsure, NoValue, KeyError):
            found.append("unsure")
    if "false" in found:
        return "agrees", ""
    return ("unsure", "") if found[-1] == "unsure" else ("disagrees", f"the family is {found}")
