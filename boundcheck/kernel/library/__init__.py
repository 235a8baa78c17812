"""The classical inequalities, in the claim language. Any proof may cite them by name.

Those in `proofs.json` are proved from the rules and the entries before them, and that proof is replayed
whenever they are cited. The others are taken as given, and a verdict that uses one names it under `trusts`.
"""

import json
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.kernel.goals import Lemma

FOLDER = Path(__file__).parent


class Facts(Mapping[str, Lemma]):
    """The claims of one file, each parsed when it is first asked for."""

    def __init__(self, *texts: str) -> None:
        self._texts = texts
        self._lemmas: dict[str, Lemma] = {}

    @cached_property
    def claims(self) -> dict[str, Claim]:
        tables = (table for text in self._texts for table in tomllib.loads(text).get("claim", ()))
        return {table["id"]: Claim.from_table(table) for table in tables}

    def __getitem__(self, name: str) -> Lemma:
        if name not in self._lemmas:
            claim = self.claims[name]
            trust = f"fact:{claim.statement or name}"
            self._lemmas[name] = Lemma.of(elaborate(claim, convergent=False), claim.note, trust)
        return self._lemmas[name]

    def __contains__(self, name: object) -> bool:
        return name in self.claims

    def __iter__(self) -> Iterator[str]:
        return iter(self.claims)

    def __len__(self) -> int:
        return len(self.claims)


SUBJECTS = ("numbers", "sums", "functions", "probability")
CLASSICAL = Facts(*((FOLDER / f"{subject}.toml").read_text(encoding="utf-8") for subject in SUBJECTS))


@cache
def stored_proofs() -> Mapping[str, list[Any]]:
    proofs: dict[str, list[Any]] = json.loads((FOLDER / "proofs.json").read_text(encoding="utf-8"))
    return proofs
