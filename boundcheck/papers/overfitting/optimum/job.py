"""A problem being solved: where its work runs, and what is known so far."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from importlib import import_module
from typing import Any

from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.strategy import Node
from boundcheck.runtime.executors import Executor


@dataclass
class Computation:
    """A method narrows `low` and `high` as it goes, so that stopping it loses nothing."""

    problem: Instance
    executor: Executor
    memory_bytes: int  # for each process
    wants_tree: bool = False
    low: Fraction = Fraction(0)
    high: Fraction = Fraction(1)
    tree: Node | None = None

    def settle(self, score: int) -> None:
        self.low = self.high = self.problem.accuracy(score)


def elsewhere(module: str, function: str, *arguments: object) -> Callable[[], Any]:
    """A call into a module that needs numba, which only the process that makes the call will import."""
    return partial(_import_and_call, module, function, *arguments)


def _import_and_call(module: str, function: str, *arguments: object) -> Any:
    return getattr(import_module(module), function)(*arguments)
