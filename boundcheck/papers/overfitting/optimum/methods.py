"""Which method suits a problem, and roughly how long it will take. Estimates never affect a value."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from math import ceil, comb, factorial, inf, log2

from boundcheck.exact.rationals import to_fraction
from boundcheck.papers.overfitting.closed_forms import small_value
from boundcheck.papers.overfitting.optimum.designs.arithmetic import arithmetic_for
from boundcheck.papers.overfitting.optimum.designs.method import grow_tree, solve_by_types, solve_in_python
from boundcheck.papers.overfitting.optimum.designs.vocabulary import Design, design_of
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.papers.overfitting.optimum.job import Computation
from boundcheck.papers.overfitting.optimum.sets.method import fits_in_words, solve_by_sets

TINY_SECONDS = 0.15  # loading the compiled loops would take longer than this
_NARROW_SECONDS = 3  # 32-bit loops are faster, but worth compiling only for longer work than this
_SHARD_SECONDS = 0.3  # less work than this is not worth another process
_MAX_FORMULA_BITS = 2**21
_MAX_QUERIES, _MAX_POINTS = 62, 4000  # beyond these, no search is even estimated
_MAX_SYMMETRY_TABLE = 10**7


@dataclass(frozen=True)
class Method:
    name: str
    seconds: float  # on one core
    solve: Callable[[Computation], None]
    compiled: bool = False
    bytes: int = 0  # the least that a process needs


def best_method(problem: Instance) -> Method | None:
    """None where no method can even start."""
    if formula := by_formula(problem):
        return formula
    if problem.k < 2 or problem.k > _MAX_QUERIES or problem.n > _MAX_POINTS:
        return None
    plainly = in_python(problem)
    if plainly.seconds < TINY_SECONDS:
        return plainly
    types, sets = by_types(problem), by_sets(problem)
    # Types cannot prune, and their number grows with each query and with abstention.
    return sets if sets and (problem.k + problem.abstain >= 5 or not types) else types or plainly


def by_formula(problem: Instance) -> Method | None:
    k, n, m = problem.k, problem.n, problem.m
    if k == 0 or n == 1 or k >= _queries_to_learn_all(n, m):
        return Method("formula", 0, _apply_formula)
    if k == 1 and n * m.bit_length() <= _MAX_FORMULA_BITS:
        return Method("formula", 1e-7 * n * m.bit_length(), _apply_formula)
    return None


def _queries_to_learn_all(n: int, m: int) -> int:
    return n if m == 2 else n * (m - 2) + 1


def _apply_formula(job: Computation) -> None:
    k, n, m = job.problem.k, job.problem.n, job.problem.m
    if k >= _queries_to_learn_all(n, m):
        job.low = job.high = Fraction(1)
    elif k == 0 or n == 1:  # try k labels, and guess one more
        job.low = job.high = Fraction(k + 1, m)
    else:  # all queries without abstention are alike, and abstaining only ignores points
        job.low = job.high = to_fraction(small_value(1, n, m))
    if job.wants_tree:
        grow_tree(job, {(): _one_change_at_a_time(job.problem)})


def _one_change_at_a_time(problem: Instance) -> Design:
    """Ask label 0 everywhere; then change one point to one other label, and see how the answer moves."""
    if problem.k <= 1:
        return (((0,) * problem.k, problem.n),)
    changes = ((point, label) for point in range(problem.n) for label in range(1, max(problem.m - 1, 2)))
    asked = list(islice(changes, min(problem.k, _queries_to_learn_all(problem.n, problem.m)) - 1))
    return design_of(((0, *(label * (at == point) for at, label in asked)), 1) for point in range(problem.n))


@cache
def _type_count(queries: int, m: int, abstain: bool, labels_used: int = 0) -> int:
    if queries == 0:
        return 1
    fresh = _type_count(queries - 1, m, abstain, labels_used + 1) if labels_used < m else 0
    return (labels_used + abstain) * _type_count(queries - 1, m, abstain, labels_used) + fresh


def _designs(problem: Instance, queries: int) -> float:
    types = _type_count(queries, problem.m, problem.abstain)
    return _capped(comb(problem.n + types - 1, problem.n)) if min(types, problem.n) < 100 else inf


def _moves(problem: Instance, queries: int) -> int:
    return factorial(queries) << (queries - 1) * (problem.m == 2)


def _capped(count: int) -> float:
    return float(count) if count < 1e100 else inf


def in_python(problem: Instance) -> Method:
    k, n = problem.k, problem.n
    types = _type_count(k, problem.m, problem.abstain)
    cells = min(_capped(problem.labelings), _capped((n + 1) ** k) / k)
    return Method(
        "types", 1.5e-6 * _designs(problem, k) * (cells + 10) * (min(n, types) + n / types), solve_in_python
    )


def by_types(problem: Instance) -> Method | None:
    k, n, m = problem.k, problem.n, problem.m
    types, wide = _type_count(k, m, problem.abstain), arithmetic_for(problem)
    if (
        wide is None
        or _designs(problem, k) * k >= 2**62
        or _moves(problem, k - 1) * types > _MAX_SYMMETRY_TABLE
    ):
        return None
    present = types * n / (n + types - 1)
    cells = (n + 1) ** k * (2.0**-k if m == 2 else 1) * (0.7**k if problem.abstain else 1)
    passes = present * log2(2 * present) + log2(n) + 2 * k
    seconds = _designs(problem, k) / _moves(problem, k) * (3e-10 * cells * passes + 1e-7 * k * types) + 0.01
    arithmetic = arithmetic_for(problem, narrow=seconds > _NARROW_SECONDS) or wide
    parents = int(_designs(problem, k - 1))
    seats = (parents // _moves(problem, k - 1) + 1) * (n + 1) ** (k - 1) if problem.adaptive else 1
    size = 8 * parents + (8 + arithmetic.bytes) * seats + 12 * arithmetic.bytes * (n + 1) ** k
    return Method(
        "types",
        seconds,
        partial(solve_by_types, arithmetic=arithmetic, most_shards=ceil(seconds / _SHARD_SECONDS)),
        compiled=True,
        bytes=size,
    )


def by_sets(problem: Instance) -> Method | None:
    if not (problem.adaptive and fits_in_words(problem)):
        return None
    k, n, m = problem.k, problem.n, problem.m
    pruned = (
        _designs(problem, k) / _moves(problem, k) * (5e-7 if problem.abstain else 1e-4 if m == 2 else 1e-5)
    )
    # With answers to spare, one of the first attacks that are tried tends to be perfect.
    lucky = 1e-8 * min(m, k + 1) ** (2 * n) * (1 + 1e5 * (m**n / (n + 1) ** k) ** 2)
    return Method("sets", min(pruned, lucky) + 0.01, solve_by_sets, compiled=True)
