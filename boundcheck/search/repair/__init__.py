"""The nearest true statements to a false claim. The search proposes, and the kernel proves each.

For one side condition and about a second of work:

    found = side_condition(claim, Budget(SECOND), witness)  # the witness, from a refutation, may be left out
    found.condition  # "n >= 4"; `found` is None when no simple condition was proved
    found.claim      # the keys of the claim with that assumption, which `check` proves
    found.proof      # the kernel's finding
    found.distance   # below about 1.5, the condition keeps most of the points at which the claim holds

`repairs` tries every kind of change, and takes some seconds.

abstraction values of functions and sequences as variables, which are far cheaper to survey
drafts      the claim as typed, and edits of it
survey      known points, on which most candidates fail at once
quantities  where the sides differ
conditions  ideas for side conditions
edits       ideas for the claim itself: relations, constants, factors and terms
families    the best value of a number that an idea leaves open
domains     whether a narrower domain is worth having
trials      the nearest proposal first, until enough are proved
"""

import contextlib
from collections.abc import Iterator, Mapping

from boundcheck.claims.claim import Claim
from boundcheck.claims.elaboration import elaborate
from boundcheck.language.parsing import parse
from boundcheck.language.printing import to_text
from boundcheck.language.tree import Expr, substitute
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.order import proof_findings
from boundcheck.search.repair.abstraction import about_numbers
from boundcheck.search.repair.conditions import Conditions
from boundcheck.search.repair.drafts import Draft
from boundcheck.search.repair.edits import Edits
from boundcheck.search.repair.proposals import Proposal, Repair
from boundcheck.search.repair.survey import Survey
from boundcheck.search.repair.trials import Trials

__all__ = ["Repair", "repairs", "side_condition"]

_SURVEY = SECOND // 10
_FARTHEST_CONDITION = 3.0
_EFFORTS = (2.4 * SECOND, 5 * SECOND)
"""Less than `check` gives to a proof, so that it finds each again."""
_MOST_REPAIRS = 4
_FARTHER = 1.5
_AFTER_THE_FIRST = 5 * SECOND


def repairs(
    claim: Claim,
    budget: Budget,
    witness: Mapping[str, str] | None = None,
    lemmas: Mapping[str, Claim] | None = None,
) -> Iterator[list[Repair]]:
    """Ever better lists of repairs for a false claim, each with the smallest change first."""
    with contextlib.suppress(OutOfTime):
        draft, budget = Draft(claim), budget.part(budget.left)
        survey = Survey(elaborate(draft.claim), budget, min(3 * _SURVEY, budget.left / 8))
        if witness:
            survey.learn(witness)
        ideas = [*Conditions(draft, survey, brief=False).ideas(), *Edits(draft, survey).ideas()]
        trials = Trials(survey, ideas, _EFFORTS, lemmas or {})
        for found in trials.repairs():
            yield found
            if len(found) == _MOST_REPAIRS:
                return
            if all(each.kind == "direction" for each in found):  # it gives up the bound that was wanted
                continue
            trials.farthest = found[0].distance + _FARTHER
            budget.left = min(budget.left, _AFTER_THE_FIRST * (3 if "upto" in found[0].claim else 1))


def side_condition(claim: Claim, budget: Budget, witness: Mapping[str, str] | None = None) -> Repair | None:
    """The simplest weak condition under which a false claim is proved. It is much shorter than the claim."""
    with contextlib.suppress(OutOfTime):
        draft = Draft(claim)
        if (plainer := about_numbers(elaborate(draft.claim))) and (
            found := _put_back(draft, side_condition(plainer[0], budget), plainer[1], budget)
        ):
            return found
        survey = Survey(elaborate(draft.claim), budget, min(_SURVEY, budget.left / 8))
        if witness:
            survey.learn(witness)
        if survey.failing or survey.problem.constants or survey.glance(survey.problem, _SURVEY):
            trials = Trials(survey, Conditions(draft, survey, brief=True).ideas(), (0.7 * budget.left,), {})
            trials.farthest = _FARTHEST_CONDITION
            return next((each[0] for each in trials.repairs()), None)
    return None


def _put_back(
    draft: Draft, found: Repair | None, values: Mapping[str, Expr], budget: Budget
) -> Repair | None:
    """The condition with the values in place of their variables, if the claim itself is then proved."""
    if found is None:
        return None
    condition = substitute(
        parse(found.condition, declared=elaborate(Claim.from_table(found.claim)).variables), values
    )
    claim, text = draft.assuming(condition), to_text(condition)
    *_, proof = proof_findings(elaborate(claim), Budget(_SURVEY * 3, budget.deadline), {})
    proposal = Proposal("condition", f"assume {text}", claim, found.distance, text)
    return proposal.proved(proof) if proof.verdict == "proved" else None
