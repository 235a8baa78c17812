"""How far adaptive queries can overfit a robust multiclass test set."""

from boundcheck.overfitting.bracket import Bound, Bounds, bounds
from boundcheck.overfitting.enumeration import Transcript
from boundcheck.overfitting.evaluation import AttackResult, attack
from boundcheck.overfitting.game import Game
from boundcheck.overfitting.geometry import Support, phi_integral, phi_min
from boundcheck.overfitting.reuse import Budget, budget
from boundcheck.overfitting.theorems import FORMULAS

__all__ = [
    "FORMULAS",
    "AttackResult",
    "Bound",
    "Bounds",
    "Budget",
    "Game",
    "Support",
    "Transcript",
    "attack",
    "bounds",
    "budget",
    "phi_integral",
    "phi_min",
]
