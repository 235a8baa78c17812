"""What the verdicts on its claims say about a statement of a paper."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from boundcheck.claims.files import Headline
from boundcheck.commands.results import Result

Conclusion = Literal["true", "false", "ill-posed", "checked", "open"]

_CASES = ("statement", "instance")
_WHOLE = ("statement", "sufficient")
_HOLDS = ("proved", "checked")
_FAILS = ("refuted", "undefined", "vacuous")


@dataclass(frozen=True)
class Statement:
    """A theorem, with the claims about it. `conclusion` is about the theorem as it is printed."""

    name: str
    conclusion: Conclusion
    reason: str
    results: tuple[Result, ...]
    status: str = ""
    """The headline's word. Without one, the conclusion; or `gap`, where a step of the proof fails."""
    headline: str = ""
    """The claim file's text, if the verdicts bear it out."""
    withheld: str = ""
    """Why they do not."""
    evidence: tuple[Result, ...] = ()
    """The results that the headline or the conclusion rests on."""


def statements(
    results: Sequence[Result], headlines: Iterable[Headline] = (), unread: Collection[str] = ()
) -> tuple[Statement, ...]:
    """One file's results grouped by `statement`: in the order of the headlines, then of first appearance.

    `unread` names the statements of which a claim could not be read.
    """
    offered = {each.statement: each for each in headlines}
    groups: dict[str, list[Result]] = {name: [] for name in offered}
    for result in results:
        groups.setdefault(result.claim.statement or result.claim.id, []).append(result)
    by_id = {result.claim.id: result for result in results}
    concluded = (_conclude(name, group, complete=name not in unread) for name, group in groups.items())
    return tuple(
        _headed(each, offered[each.name], by_id, complete=each.name not in unread)
        if each.name in offered
        else each
        for each in concluded
    )


def _having(results: Iterable[Result], covers: Sequence[str], *verdicts: str) -> list[Result]:
    return [each for each in results if each.claim.covers in covers and each.verdict in verdicts]


def _printed(results: Iterable[Result]) -> list[Result]:
    """A repaired claim says nothing about the printed statement."""
    return [each for each in results if not each.claim.repairs and not each.claim.negation]


def _negations(results: Iterable[Result], verdict: str) -> list[Result]:
    return _having([each for each in results if each.claim.negation], (*_WHOLE, "instance"), verdict)


def _disproofs(results: Sequence[Result]) -> list[Result]:
    return _having(_printed(results), _CASES, "refuted") + _negations(results, "proved")


def _ids(results: Iterable[Result]) -> str:
    return ", ".join(each.claim.id for each in results)


def _conclude(name: str, results: Sequence[Result], *, complete: bool) -> Statement:
    """False only when a statement or instance is refuted; true only when the statement is proved, or a
    sufficient condition is, in every part.
    """
    printed = _printed(results)
    gaps = _having(printed, ("step",), *_FAILS)

    def made(conclusion: Conclusion, reason: str, evidence: Sequence[Result]) -> Statement:
        status = "gap" if gaps and conclusion in ("checked", "open") else conclusion
        text = reason.format(_ids(evidence))
        return Statement(name, conclusion, text, tuple(results), status, evidence=tuple(evidence))

    if found := _having(printed, _CASES, "refuted"):
        return made("false", "refuted by {}", found)
    if found := _negations(results, "proved"):
        return made("false", "its negation is proved by {}", found)
    if found := _having(printed, _CASES, "undefined") or _having(printed, ("statement",), "vacuous"):
        return made("ill-posed", "it has no value, or no case, in {}", found)
    if not complete:
        return made("open", "one of its claims cannot be read", ())
    if found := _negations(results, "checked"):
        return made("open", "its negation holds as far as checked, in {}", found)
    if found := _having(printed, _WHOLE, *_FAILS, "unknown"):
        return made("open", "neither proved nor refuted: see {}", found)
    if (found := _having(printed, _WHOLE, "proved")) and not _having(printed, _WHOLE, "checked"):
        return made("true", "proved by {}", found)
    if found := _having(printed, (*_WHOLE, "instance"), *_HOLDS):
        return made(
            "checked", "it holds in the cases checked" + "; a step fails: {}" * bool(gaps), gaps or found
        )
    if gaps:
        return made("open", "a step fails: {}", gaps)
    return made("open", "no claim settles the statement itself", ())


def _headed(
    statement: Statement, headline: Headline, by_id: Mapping[str, Result], *, complete: bool
) -> Statement:
    """The statement under its headline, or with the reason why that is withheld."""
    if objection := _objection(statement, headline, by_id) or "one of its claims cannot be read" * (
        not complete
    ):
        return replace(statement, withheld=objection)
    conclusion = statement.conclusion
    if headline.status in ("true", "false", "checked"):
        conclusion = headline.status  # type: ignore[assignment]
    elif conclusion == "false":  # a missing convention or condition is not what "false" is for
        conclusion = "ill-posed"
    return replace(
        statement,
        conclusion=conclusion,
        reason=statement.reason if conclusion == statement.conclusion else headline.text,
        status=headline.status,
        headline=headline.text,
        evidence=tuple(by_id[name] for name in headline.needs),
    )


def _objection(statement: Statement, headline: Headline, by_id: Mapping[str, Result]) -> str:
    """Why the verdicts do not bear the headline out, or nothing if they do."""
    for name, needed in headline.needs.items():
        verdict = by_id[name].verdict if name in by_id else "unreadable"
        if verdict != needed and (verdict, needed) != ("proved", "checked"):
            return f"it needs {name} to be {needed}, and that is {verdict}"
    listed = [by_id[name] for name in headline.needs]
    for each in statement.results:
        if each.verdict in _FAILS and not each.as_expected and each.claim.id not in headline.needs:
            return f"it does not allow for {each.claim.id}, which is {each.verdict}"
    disproofs = _disproofs(statement.results)
    if headline.status not in ("true", "false", "checked", "gap"):
        passed_over = disproofs and not any(each.claim.id in headline.needs for each in disproofs)
        return f"it lists no counterexample, such as {_ids(disproofs)}" if passed_over else ""
    if headline.status == "false":
        return "" if _disproofs(listed) else "no claim that it lists refutes the statement or an instance"
    if disproofs:
        return f"the statement fails in {_ids(disproofs)}"
    if headline.status == "gap":
        return "" if _having(listed, ("step", "sufficient"), *_FAILS) else "it lists no step that fails"
    holding = [each for each in listed if not each.claim.negation]
    if headline.status == "true":
        return "" if _having(holding, _WHOLE, "proved") else "no claim that it lists proves the statement"
    return "" if any(each.verdict in _HOLDS for each in holding) else "it lists no claim that holds"
