"""Search for proofs of the library's lemmas, so that a verdict that cites one need not trust it.

Run: python -m scripts.prove_library. It keeps the proofs that are still valid, and looks for the others.
"""

import json
import math
from contextlib import suppress
from unittest import mock

from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.library import CLASSICAL, FOLDER, stored_proofs
from boundcheck.kernel.proofs import Reliance, lemma_goal, write_steps
from boundcheck.kernel.rules import citing
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.search.prove import search
from boundcheck.search.prove.shortening import shortened


def is_valid(name, steps):
    """A proof that trusts Z3 would be little gain."""
    reliance = Reliance()
    with suppress(Rejected):
        reliance.check(lemma_goal(CLASSICAL[name]), steps, Budget(math.inf))
        return "z3" not in reliance.trusts
    return False


def searched(name):
    goal = lemma_goal(CLASSICAL[name])
    search._asides.clear()
    with suppress(OutOfTime):
        if proof := search.Search(Budget(2 * SECOND, Deadline(4)), asks_z3=False).prove(goal):
            return write_steps(shortened(goal, proof, Budget(SECOND)))
    return None


def main():
    proofs, earlier = {}, {}
    for name in CLASSICAL:
        with mock.patch.object(citing, "CLASSICAL", earlier):
            steps = stored_proofs().get(name)
            if not (steps and is_valid(name, steps)):
                steps = searched(name)
            if steps and is_valid(name, steps):
                proofs[name] = steps
        earlier[name] = CLASSICAL[name]
        print(name, "proved" if name in proofs else "trusted", flush=True)
    rows = (
        f"{json.dumps(name)}: {json.dumps(steps, separators=(',', ':'))}" for name, steps in proofs.items()
    )
    (FOLDER / "proofs.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
