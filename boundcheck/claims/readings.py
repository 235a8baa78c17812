"""What a claim was read as, in words, and notes on readings that the writer may not have meant."""

import re
from collections.abc import Iterable, Iterator

from boundcheck.claims.problem import Problem
from boundcheck.claims.sorts import DECLARABLE
from boundcheck.language.tree import Op, Var, walk

_LOOK_LIKE_CONSTANTS = {
    "E": "Euler's number is e.",
    "Pi": "The constant is pi.",
    "PI": "The constant is pi.",
    "EulerGamma": "Euler's constant is euler_gamma.",
    "Infinity": "inf is infinity, as the end of a range only.",
    "infinity": "inf is infinity, as the end of a range only.",
    "infty": "inf is infinity, as the end of a range only.",
    "inf": "It is infinity only as the end of a range.",
    "oo": "It is infinity only as the end of a range.",
}


def reading(problem: Problem, mark: str = "") -> str:
    """Such as "for all integer n, real x and sequences a", with the mark on both sides of each name."""

    def listing(names: Iterable[str]) -> str:
        return ", ".join(f"{mark}{name}{mark}" for name in names)

    fixed = problem.constants.keys() | problem.parameters
    groups = {
        "integer": [name for name in problem.variables if name in problem.integers and name not in fixed],
        "real": [name for name in problem.reals if name not in fixed],
        **{
            _plural(words): [n for n, own in problem.sorts.items() if own == kind]
            for words, kind in DECLARABLE.items()
        },
        "laws of": [name for names in problem.laws.values() for name in names],
        "classes": [each.name for each in problem.classes],
    }
    parts = [f"{words} {listing(names)}" for words, names in groups.items() if names]
    listed = " and ".join(filter(None, ["; ".join(parts[:-1]), *parts[-1:]]))
    quantifiers = (
        ("for all", listing(sorted(problem.parameters))),
        ("for some", listing(problem.constants)),
    )
    return ", ".join(f"{words} {names}" for words, names in (*quantifiers, ("for all", listed)) if names)


def _plural(words: str) -> str:
    return "functions of a vector" if words == "function of vector" else f"{words}s"


def notes(problem: Problem, declared: set[str]) -> Iterator[str]:
    names = [name for name in problem.variables if name not in declared]
    assumed = {part.name for each in problem.assumptions for part in walk(each) if isinstance(part, Var)}
    raised = {part.args[0] for part in walk(problem.show) if isinstance(part, Op) and part.name == "^"}
    for name in names:
        if name in _LOOK_LIKE_CONSTANTS and (name != "E" or name not in assumed or Var(name) in raised):
            yield f"{name} is read as a variable. {_LOOK_LIKE_CONSTANTS[name]}"
    alike: dict[str, list[str]] = {}
    for name in (*problem.variables, *problem.sorts):
        alike.setdefault(re.sub("_", "", name), []).append(name)
    for spellings in alike.values():
        if len(spellings) > 1:
            yield f"{' and '.join(spellings)} are read as different variables."
    for name in names:
        if (
            (stem := re.fullmatch(r"(.+?)\d+", name))
            and stem[1] in problem.sorts
            and problem.sorts[stem[1]].term
        ):
            yield f"{name} is read as a variable of its own, not as a term of the sequence {stem[1]}."
