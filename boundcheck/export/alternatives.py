"""Other proofs, for evidence that has no export. Each is in the kernel's rules, and Coq checks it like any other."""

import math
from contextlib import suppress

from flint import fmpq

from boundcheck.algebra.terms import variable
from boundcheck.exact.interval import Interval
from boundcheck.export.syntax import NoExport
from boundcheck.kernel.goals import Goal, Step
from boundcheck.kernel.proofs import apply
from boundcheck.kernel.rules.leaves import variable_box
from boundcheck.language.tree import Num, Var, op
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.deadline import OutOfTime
from boundcheck.search.prove.plans import Plan, sketch
from boundcheck.search.prove.search import Search

_WORK = 3 * SECOND
_MOST_POINTS = 400


def plainer(goal: Goal) -> Step | None:
    """A proof without Z3, and without intervals that reach to infinity."""
    with suppress(OutOfTime):
        return Search(Budget(_WORK), is_aside=True, asks_z3=False, bounded=True).prove(goal)
    return None


def by_cases(goal: Goal, grid: dict[str, range]) -> Step:
    """In place of an enumeration: a case for each point of the grid, and for what lies outside it."""
    if math.prod(map(len, grid.values())) > _MOST_POINTS:
        raise NoExport(f"there is no export of an enumeration of more than {_MOST_POINTS} points")
    widest_first = sorted(grid.items(), key=lambda side: -len(side[1]))
    return _split(goal, [(name, range(own.start - 1, own.stop + 1)) for name, own in widest_first], grid)


def _split(goal: Goal, sides: list[tuple[str, range]], grid: dict[str, range]) -> Step:
    """One value beyond either end of the grid stands for all that lie there."""
    if goal.context.impossible:
        return Step("evident")
    if not goal.pending and not sides:
        if (proof := plainer(goal)) is None:
            raise NoExport("a case of the enumeration has no proof in the kernel's rules")
        return proof
    if goal.pending:
        way = sketch(goal, Plan("assume"), Budget(_WORK)) or sketch(goal, Plan("ignore"), Budget(_WORK))
        assert way
        return way.filled({hole: _split(hole, sides, grid) for hole in way.holes()})
    (name, values), *rest = sides
    if len(values) > 1:
        half = len(values) // 2
        args = tuple(op(relation, Var(name), Num(fmpq(values[half]))) for relation in ("<", ">="))
        parts = zip(apply(goal, "cases", args), (values[:half], values[half:]), strict=True)
        return Step("cases", args, tuple(_split(each, [(name, own), *rest], grid) for each, own in parts))
    if values[0] not in grid[name]:
        side = variable_box(goal).get(variable(name).atoms[0], Interval())
        if side.low is None or side.high is None or side.high - side.low > _MOST_POINTS:
            return _split(goal, [], grid)
        beyond = range(int(side.low.ceil()), int(side.high.floor()) + 1)
        return _split(goal, [(name, beyond), *rest], grid | {name: beyond})
    equation = (op("==", Var(name), Num(fmpq(values[0]))),)
    return Step("eliminate", equation, (_split(apply(goal, "eliminate", equation)[0], rest, grid),))
