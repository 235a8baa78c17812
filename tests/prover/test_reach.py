"""What `check` proves with no options. The budget is counted work, so nothing here depends on the clock."""

import pytest
from proving import TESTS, true_claims

from boundcheck.claims.files import read_claims
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.search.order import findings

OUT_OF_REACH = {"greenberg-mohri", "slud-ssbd", "kl-inverse", "exp-series", "inverse-moment"}
FILES = (
    "reference/inequalities.toml",
    "reference/traps.toml",
    "prover/textbook.toml",
    "prover/classical.toml",
)
CLAIMS = [claim for path in FILES for claim in true_claims(path) if claim.id not in OUT_OF_REACH]


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_a_true_claim_is_proved_and_the_proof_is_told(claim):
    *_, finding = findings(claim, Budget(10 * SECOND))
    assert finding.verdict == "proved", finding.detail
    assert finding.explanation or finding.evidence["kind"] != "proof"


def test_a_hopeless_search_for_a_proof_does_not_keep_the_refuter_waiting():
    traps = read_claims(TESTS / "reference/traps.toml").claims
    (claim,) = (each for each in traps if each.id == "mma-far-witness")
    budget = Budget(100 * SECOND)
    *_, finding = findings(claim, budget)
    assert finding.verdict == "refuted"
    assert budget.left > 96 * SECOND
