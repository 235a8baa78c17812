"""h(k, n, m): the mean accuracy of the best attack with k queries on n points with m classes."""

from boundcheck.overfitting.optimum.results import Optima, Optimum
from boundcheck.overfitting.optimum.solving import optimal, optimal_value
from boundcheck.overfitting.optimum.strategy import Strategy, load_strategy

__all__ = ["Optima", "Optimum", "Strategy", "load_strategy", "optimal", "optimal_value"]
