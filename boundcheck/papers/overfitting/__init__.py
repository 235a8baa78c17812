"""How far adaptive queries can overfit a robust multiclass test set."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from boundcheck.papers.overfitting.bracket import Bound, Bounds, bounds
    from boundcheck.papers.overfitting.enumeration import Transcript
    from boundcheck.papers.overfitting.evaluation import AttackResult, attack
    from boundcheck.papers.overfitting.game import Game
    from boundcheck.papers.overfitting.geometry import Support, phi_integral, phi_min
    from boundcheck.papers.overfitting.optimum import Optima, Optimum, Strategy, load_strategy, optimal
    from boundcheck.papers.overfitting.reuse import Budget, budget
    from boundcheck.papers.overfitting.theorems import FORMULAS
else:
    # Every claim loads the paper's formulas, and most need nothing else from here.
    _MODULES = {
        "bracket": ("Bound", "Bounds", "bounds"),
        "enumeration": ("Transcript",),
        "evaluation": ("AttackResult", "attack"),
        "game": ("Game",),
        "geometry": ("Support", "phi_integral", "phi_min"),
        "optimum": ("Optima", "Optimum", "Strategy", "load_strategy", "optimal"),
        "reuse": ("Budget", "budget"),
        "theorems": ("FORMULAS",),
    }

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "FORMULAS",
    "AttackResult",
    "Bound",
    "Bounds",
    "Budget",
    "Game",
    "Optima",
    "Optimum",
    "Strategy",
    "Support",
    "Transcript",
    "attack",
    "bounds",
    "budget",
    "load_strategy",
    "optimal",
    "phi_integral",
    "phi_min",
]
