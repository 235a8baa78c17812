"""h(k, n, m): the mean accuracy of the best attack with k queries on n points with m classes."""

from boundcheck.papers.overfitting.optimum.results import Optima, Optimum
from boundcheck.papers.overfitting.optimum.solving import optimal, optimal_value
from boundcheck.papers.overfitting.optimum.strategy import Strategy, load_strategy

__all__ = ["Optima", "Optimum", "Strategy", "load_strategy", "optimal", "optimal_value"]
