"""The best proper learner in the game of Lemma 1, solved exactly."""

from fractions import Fraction
from itertools import combinations
from math import comb

from boundcheck.exact.rationals import read_rational
from boundcheck.papers.learnability.classes import NO_LABEL, HypothesisClass
from boundcheck.papers.learnability.robust import corrupted_table
from boundcheck.runtime.errors import BoundcheckError, LimitError, require_integer

_MAX_STEPS = 50_000_000


def best_proper_failure(H: HypothesisClass, m: int, *, risk: object = Fraction(1, 8)) -> Fraction:
    """The least chance, over all proper learners, of an adversarial risk of at least `risk` after m examples.

    Nature picks uniformly among the *supports*: sets of 2m labelled points on which some hypothesis has no
    adversarial error. (Points with the same U(x) count as one.) Examples are uniform on the support. So
    every proper learner, randomised or not, fails at least this often on some realisable distribution.
    """
    m, threshold = require_integer("m", m, at_least=1), read_rational(risk, "risk")
    points = {H.neighbours(x): x for x in range(H.points)}.values()
    right = {frozenset((x, h[x]) for x in points if h[x] != NO_LABEL) for h in corrupted_table(H)}
    if 2 * m > max(map(len, right)):
        raise BoundcheckError("No hypothesis is robustly right on 2m different points.")
    most_supports = sum(comb(len(examples), 2 * m) for examples in right)
    _require_steps(most_supports * 2 * m)
    supports = list({support for examples in right for support in combinations(sorted(examples), 2 * m)})
    _require_steps(len(supports) * (len(right) + 4**m))

    # Sets of supports are bitsets: those on which a hypothesis fails, and those that can yield a sample.
    def bitset(members: list[bool]) -> int:
        return int("".join("01"[member] for member in members), 2)

    tolerated = 2 * m * threshold
    failing = {
        bitset([2 * m - len(examples.intersection(s)) >= tolerated for s in supports]) for examples in right
    }
    holding = {e: bitset([e in support for support in supports]) for e in frozenset().union(*right)}
    failures = 0
    for size in range(1, m + 1):
        # Given the set of examples seen, their order and repeats say nothing more about the support.
        orderings = sum((-1) ** i * comb(size, i) * (size - i) ** m for i in range(size))
        samples = {seen for support in supports for seen in combinations(support, size)}
        _require_steps(len(samples) * len(failing))
        for seen in samples:
            possible = -1
            for example in seen:
                possible &= holding[example]
            failures += orderings * min((possible & fails).bit_count() for fails in failing)
    return Fraction(failures, len(supports) * (2 * m) ** m)


def _require_steps(steps: int) -> None:
    if steps > _MAX_STEPS:
        raise LimitError("The class has too many realisable supports to find the best proper learner.")
