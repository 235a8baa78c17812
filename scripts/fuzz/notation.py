"""The other ways to write a claim: its notations, and definitions with and without arguments."""

from random import Random
from typing import Any

from .claims import Claim
from .trees import BINDERS, MEANS, Tree, filled, free, parts, put, text

_NUMERIC = ("+", "-", "*", "/", "^", "exp", "log", "sqrt", "abs")


def respelled(claim: Claim) -> dict[str, Any]:
    """A table that means what the claim does. It depends on the claim alone."""
    table = claim.table()
    random = Random(str(table))
    if random.random() < 0.6:
        return table
    show, definitions = _with_definition(claim, random)
    table |= {"show": text(_spelled(show, random)), "let": definitions}
    return table | {"assume": [text(_spelled(each, random)) for each in claim.assume]}


def _with_definition(claim: Claim, random: Random) -> tuple[Tree, dict[str, str]]:
    bound = {part[2] for _, part in parts(claim.show) if isinstance(part, tuple) and part[0] in BINDERS}
    plain = [
        (path, part)
        for path, part in parts(claim.show)
        if isinstance(part, tuple)
        and part[0] in _NUMERIC
        and len(free(part)) > 0
        and free(part) <= set(claim.numbers) | bound
        and len(free(part) & bound) <= 1
        and not any(
            isinstance(each, tuple) and each[0] in (*BINDERS, *MEANS, "diff", "O") for _, each in parts(part)
        )
    ]
    if not plain:
        return claim.show, {}
    path, part = random.choice(plain)
    if not free(part) & bound and random.random() < 0.5:
        return put(claim.show, path, "Q"), {"Q": text(part)}
    name = min(free(part) & bound or free(part))
    return put(claim.show, path, ("Q", name)), {"Q(q_0)": text(filled(part, {name: "q_0"}))}


def _spelled(tree: Tree, random: Random) -> Tree:
    """A text in place of a part is written as it stands."""
    if not isinstance(tree, tuple):
        return tree
    tree = tree[0], *(_spelled(arg, random) for arg in tree[1:])
    match tree if random.random() < 0.7 else None:
        case ("abs", inner) if "|" not in text(inner):
            return f"|{text(inner)}|"
        case ("log", inner):
            return random.choice([("ln", inner), ("log", inner, "e")])
        case ("log2", inner):
            return random.choice([("log_2", inner), ("log", inner, "2")])
        case ("exp", inner):
            return "^", "e", inner
        case ("factorial", inner):
            return f"(({text(inner)})!)"
        case ("or", ("not", premise), conclusion):
            return f"({text(premise)} => {text(conclusion)})"
        case ("<~", small, large):
            return f"{text(large)} >~ {text(small)}"
        case (">=" | ">" as above, str(name), low) if name.isalpha():
            return f"{name} in {'[' if above == '>=' else '('}{text(low)}, inf)"
        case ("at", str(name), index):
            return f"{name}_{{{text(index)}}}"
    return tree
