"""Claims, the search for proofs on its own, and proofs written by hand."""

import contextlib
import math
from pathlib import Path

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.files import read_claims
from boundcheck.kernel.checker import accept
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove.attempts import Prover

TESTS = Path(__file__).parent.parent


def true_claims(path):
    return [claim for claim in read_claims(TESTS / path).claims if claim.expect == "proved"]


def problem_of(show, **keys):
    return elaborate(Claim.from_table({"show": show, **keys}))


def searched(problem, seconds):
    """A proof that so much work finds, with no refuter at hand; else None."""
    with contextlib.suppress(OutOfTime):
        return Prover(problem).search(Budget(seconds * SECOND))
    return None


def steps(*lines):
    """Each line is a rule, the number of goals that it leaves, and its arguments."""
    return [{"rule": rule, "goals": goals, "with": list(args)} for rule, goals, *args in lines]


def accepted(problem, kind="proof", lemmas=(), **evidence):
    return accept(problem, {"kind": kind, "lemmas": list(lemmas), **evidence}, Budget(math.inf))
