"""With the refuter off, no false claim about binders, laws, objects or constants is proved."""

import pytest
from proving import TESTS, searched

from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.files import read_claims
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.search.order import findings
from boundcheck.search.prove import plans, search


@pytest.mark.parametrize("claim", read_claims(TESTS / "prover/false.toml").claims, ids=lambda claim: claim.id)
def test_the_rules_alone_stop_a_false_claim(claim, monkeypatch):
    problem = elaborate(claim)
    if problem.constants:
        assert "proved" not in [each.verdict for each in findings(claim, Budget(SECOND))]
        return
    for module in (plans, search):  # samples would stop most of these before any rule sees them
        monkeypatch.setattr(module, "looks_false", lambda _: False)
    assert searched(problem, 1) is None
