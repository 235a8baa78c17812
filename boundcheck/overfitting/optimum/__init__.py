"""h(k, n, m): the mean accuracy of the best attack with k queries on n points with m classes."""

from boundcheck.overfitting.optimum.solving import optimal_value
from boundcheck.overfitting.optimum.strategy import Strategy, load_strategy

__all__ = ["Strategy", "load_strategy", "optimal_value"]
