"""Dimensions of finite multiclass classes, and the mathematics of *On Robust Multiclass Learnability*."""

from boundcheck.papers.learnability.classes import HypothesisClass, hypothesis_class
from boundcheck.papers.learnability.constructions import (
    all_functions,
    lemma1_class,
    theorem3_class,
    theorem5_class,
    theorem9_class,
    theorem9_repaired_class,
)
from boundcheck.papers.learnability.files import read_class
from boundcheck.papers.learnability.geometry import balls
from boundcheck.papers.learnability.learners import best_proper_failure
from boundcheck.papers.learnability.linear import LinearShattering, linear_class, linear_shattering
from boundcheck.papers.learnability.measure import dims
from boundcheck.papers.learnability.results import Dimension, Dimensions, Realisation
from boundcheck.papers.learnability.robust import (
    adversarial_risk,
    aerm,
    corrupt,
    growth,
    loss_class,
    restriction_size,
)
from boundcheck.papers.learnability.sample_complexity import FORMULAS

__all__ = [
    "FORMULAS",
    "Dimension",
    "Dimensions",
    "HypothesisClass",
    "LinearShattering",
    "Realisation",
    "adversarial_risk",
    "aerm",
    "all_functions",
    "balls",
    "best_proper_failure",
    "corrupt",
    "dims",
    "growth",
    "hypothesis_class",
    "lemma1_class",
    "linear_class",
    "linear_shattering",
    "loss_class",
    "read_class",
    "restriction_size",
    "theorem3_class",
    "theorem5_class",
    "theorem9_class",
    "theorem9_repaired_class",
]
