"""The goal of a step, as a certificate of format 2 records it: in the claim language, for other programs to read."""

from collections.abc import Callable, Iterator
from typing import Any

from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import ANY
from boundcheck.algebra.term_trees import term_tree
from boundcheck.kernel.evidence import part, text_list
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.goals import Goal
from boundcheck.language.printing import to_text
from boundcheck.language.tree import RELATIONS, Expr

_RELATION = {signs: name for name, signs in RELATIONS.items()}


class Blank(dict[str, Any]):
    """A record that the replay is to fill in. JSON never gives one."""


def steps_in(evidence: object) -> Iterator[dict[str, Any]]:
    """The steps of every proof in some evidence, those of its lemmas and cases included."""
    pending = [evidence]
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and isinstance(node.get("with"), list) and "rule" in node:
            yield node
        elif isinstance(node, dict | list):
            pending += node.values() if isinstance(node, dict) else node


def record_of(goal: Goal) -> dict[str, Any]:
    own = {"target": _text(goal.target)} if isinstance(goal.target, Fact) else {"show": to_text(goal.target)}
    lists = {
        "int": sorted(goal.context.integers),
        "facts": list(map(_text, goal.context.facts)),
        "hypotheses": list(map(to_text, goal.hypotheses)),
        "assume": list(map(to_text, goal.pending)),
    }
    return {key: texts for key, texts in lists.items() if texts} | own


def _text(fact: Fact) -> str:
    if fact.signs not in _RELATION:
        return "0 == 0" if fact.signs == ANY else "0 > 0"
    return f"{to_text(term_tree(fact.term))} {_RELATION[fact.signs]} 0"


def check_record(goal: Goal, record: object, parse: Callable[[str], Expr]) -> None:
    """The record must say what the goal does. It may spell that differently, as another release would."""
    own = record_of(goal)
    if isinstance(record, Blank):
        record.update(own)
    elif record != own and not (isinstance(record, dict) and _says_the_same(goal, own, record, parse)):
        raise Rejected("a step records another goal than it has")


def _says_the_same(
    goal: Goal, own: dict[str, Any], record: dict[str, Any], parse: Callable[[str], Expr]
) -> bool:
    def texts(key: str) -> list[str]:
        return text_list(record, key) if key in record else []

    def fact(text: str) -> Fact:
        return goal.reader().comparison(parse(text)).upright()

    if set(record) - {"facts"} != set(own) - {"facts"} or set(texts("int")) != goal.context.integers:
        return False
    for key, trees in (("assume", goal.pending), ("hypotheses", goal.hypotheses)):
        if tuple(map(parse, texts(key))) != trees:
            return False
    if "show" in own and parse(part(record, "show", str)) != goal.target:
        return False
    if "target" in own and fact(part(record, "target", str)) != fact(own["target"]):
        return False
    facts = list(map(fact, texts("facts")))
    recorded = Context(goal.context.integers).with_facts(facts)
    return all(map(goal.context.knows, facts)) and all(map(recorded.knows, goal.context.facts))
