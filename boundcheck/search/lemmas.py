"""The claims that a claim cites under `using`."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from boundcheck.claims.claim import Claim
from boundcheck.claims.files import Unreadable, read_claims
from boundcheck.kernel.library import CLASSICAL
from boundcheck.kernel.proofs import plugin_facts
from boundcheck.runtime.errors import BoundcheckError, did_you_mean
from boundcheck.runtime.files import FilePath

Library = Mapping[str, Claim | Unreadable]
"""The claims that may be cited, by id."""


def read_library(paths: FilePath | Iterable[FilePath]) -> Library:
    files = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    return {claim.id: claim for path in files for claim in read_claims(path).claims}


def is_fact(name: str) -> bool:
    """Facts come with the library or a plug-in, and need no proof of the user's."""
    return name in CLASSICAL or name in plugin_facts()


def cited(claim: Claim, library: Library) -> dict[str, Claim]:
    """The lemmas that the claim rests on, directly or through other lemmas."""
    found: dict[str, Claim] = {}
    pending = [claim]
    while pending:
        citing = pending.pop()
        for name in _citations(citing):
            lemma = library.get(name)
            if lemma is None and is_fact(name):
                continue
            if lemma is None:
                others = [other for other in library if library[other] is not citing]
                advice = (
                    did_you_mean(name, [*others, *plugin_facts()])
                    or " Name the file that holds it with --lemmas."
                )
                raise BoundcheckError(f"using: No claim has the id '{name}'.{advice}")
            if isinstance(lemma, Unreadable):
                raise BoundcheckError(f"using: The lemma '{name}' cannot be read.")
            if name not in found:
                found[name] = lemma
                pending.append(lemma)
    try:
        TopologicalSorter({name: _citations(lemma) for name, lemma in found.items()}).prepare()
    except CycleError as error:
        circle = " → ".join(reversed(error.args[1]))
        raise BoundcheckError(f"using: These cite each other in a circle: {circle}.") from None
    return found


def _citations(claim: Claim) -> list[str]:
    return [text.partition("(")[0].strip() for text in claim.using]
