"""Polynomial steps. Coq is given the identity that settles each, and only has to expand it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import count

from flint import fmpq, fmpq_poly

from boundcheck.algebra.context import Fact, sign_of
from boundcheck.algebra.enclosures import ANY, NEGATIVE, NOT_NEGATIVE, POSITIVE, ZERO
from boundcheck.algebra.term_trees import term_tree
from boundcheck.algebra.terms import Atom, Term, total, variable
from boundcheck.export.identities import literal
from boundcheck.export.logic import absurd
from boundcheck.export.places import Place, hypotheses_of, separately
from boundcheck.export.reading import Reading
from boundcheck.export.script import Proof
from boundcheck.export.signed import Known, Signed, added, multiplied, number
from boundcheck.export.signs import Region
from boundcheck.export.syntax import NoExport, having, joined, put, to_coq
from boundcheck.kernel.findings import Rejected
from boundcheck.kernel.rules.polynomials import _separating, _univariate, have_common_point
from boundcheck.language.tree import Expr, Num, Op, Var, op


def _by_contradiction(at: Place, refute: Callable[[Known], str]) -> str:
    target = at.goal.target
    assert isinstance(target, Fact)
    return at.region.split(target.term, target.signs, at.statement, Known.proof, refute)


def combination(at: Place) -> str:
    target, read = at.goal.target, at.goal.reader()
    assert isinstance(target, Fact)
    multiplier, *summands = at.step.args
    whole = target.term * read.term(multiplier)
    rest = whole - total(map(read.term, summands))

    def refute(denied: Known) -> str:
        def plainly(term: Term) -> Known:
            return at.region.promised(term, read.context.signs(term))

        def denying(term: Term) -> Known:
            failing = read.context.with_facts([target.negation()])
            return at.region.meet(
                plainly(term), at.region.knowing(denied).like(failing).promised(term, failing.signs(term))
            )

        for evident, of_squares in ((plainly, False), (denying, True)):
            left, *right = (
                _by_form(at.region, tree, read.term, evident, of_squares) for tree in at.step.args
            )
            one, other = left * denied, added([*right, *([evident(rest)] if rest else [])])
            if not one.signs & other.signs:
                return absurd(at, at.region.clash(one, other))
        raise NoExport("the signs of the summands of a combination were not found")

    return _by_contradiction(at, refute)


def _by_form(
    region: Region,
    tree: Expr,
    read: Callable[[Expr], Term],
    evident: Callable[[Term], Known],
    of_squares: bool,
) -> Signed:
    def of(part: Expr) -> Signed:
        match part:
            case Op("neg", [inner]):
                return -of(inner)
            case Op("^", [base, Num(power)]) if power.q == 1 and power > 0:
                own = of(base) if power.p % 2 or of_squares else region.promised(read(base), ANY)
                return own ** int(power.p)
            case Op("*" | "/" | "+" as name, parts):
                each = list(map(of, parts))
                signed = (
                    added(each)
                    if name == "+"
                    else multiplied(each)
                    if name == "*"
                    else each[0] * each[1] ** -1
                )
                if signed.signs >= {-1, 1} or (name == "+" and len(signed.signs) > 1):
                    return region.meet(evident(read(part)), signed)
                return signed
        return evident(read(part))

    return of(tree)


def roots(at: Place) -> str:
    facts = [at.goal.reader().comparison(condition) for condition in at.step.args]
    return _by_roots(at, facts)


def _by_roots(at: Place, facts: Sequence[Fact]) -> str:
    known = [at.region.promised(fact.term, fact.signs) for fact in facts]
    return _by_contradiction(at, lambda denied: _Line(at, [denied, *known]).refuted())


class _Line:
    """Facts about one unknown that have no common point.

    The line is cut so that each piece holds at most one root. On a piece, each factor that has no root there is a
    combination, with coefficients of one sign, of products of the distances to the piece's ends.
    """

    def __init__(self, at: Place, facts: Sequence[Known]) -> None:
        self.at, self.facts = at, facts
        atoms = {atom for fact in facts for atom in fact.term.atoms}
        degrees: Mapping[Atom | None, int] = {
            atom.args[0].atom: atom.order for atom in atoms if atom.kind == "root"
        }
        (self.unknown,) = (atom.term for atom in atoms if atom not in degrees)
        self.factored = [self._factored(fact.term, degrees) for fact in facts]
        self.factors = {str(factor): factor for _, powers in self.factored for factor, _ in powers}

    @staticmethod
    def _factored(term: Term, degrees: Mapping[Atom | None, int]) -> tuple[fmpq, list[tuple[fmpq_poly, int]]]:
        (above, tops), (below, bottoms) = (
            _univariate(part, degrees).factor() for part in (term.numerator, term.denominator)
        )
        return above / below, [*tops, *((factor, -times) for factor, times in bottoms)]

    def _term(self, polynomial: fmpq_poly) -> Term:
        return total(self.unknown**power * each for power, each in enumerate(polynomial.coeffs()))

    def refuted(self) -> str:
        everything = reduce(fmpq_poly.__mul__, self.factors.values(), fmpq_poly([1]))
        return self._among(_short(_separating(everything), everything), None, None)

    def _among(self, cuts: Sequence[fmpq], low: "_End | None", high: "_End | None") -> str:
        if not cuts:
            return self._on(low, high)
        middle = len(cuts) // 2
        return self._cut(
            cuts[middle],
            lambda end: self._among(cuts[middle + 1 :], end, high),
            lambda end: self._among(cuts[:middle], low, end),
        )

    def _cut(self, value: fmpq, above: "Callable[[_End], str]", below: "Callable[[_End], str]") -> str:
        return self.at.region.split(
            self.unknown - value,
            NOT_NEGATIVE,
            self.at.statement,
            lambda gap: above((value, gap)),
            lambda gap: below((value, -gap)),
        )

    def _on(self, low: "_End | None", high: "_End | None") -> str:
        signs, changing = dict[str, Known](), None
        for key, factor in self.factors.items():
            if low and high and factor(low[0]) * factor(high[0]) < 0:
                changing = key
            elif signed := _definite(factor, low, high):
                signs[key] = self.at.region.settled(signed, self._term(factor))
            else:
                signs[key] = self.at.region.promised(self._term(factor), ANY)
        if changing is not None:
            signs[changing] = self.at.region.promised(self._term(self.factors[changing]), ANY)
        cases = (
            [
                signs | {changing: Known(own, signs[changing].build, signs[changing].term)}
                for own in (NEGATIVE, ZERO, POSITIVE)
            ]
            if changing
            else []
        )
        if self._clash(signs) is None and not (cases and all(self._clash(case) for case in cases)):
            return self._cut(
                _inner(low, high, self.factors.values()),
                lambda end: self._on(end, high),
                lambda end: self._on(low, end),
            )
        return self._by_cases(signs, changing, (NEGATIVE, ZERO))

    def _by_cases(
        self, signs: dict[str, Known], changing: str | None, cases: Sequence[frozenset[int]]
    ) -> str:
        region = self.at.region
        if clash := self._clash(signs):
            return absurd(self.at, region.clash(*clash))
        assert changing is not None
        before = signs[changing]

        def branch(own: Known) -> str:
            return self._by_cases(signs | {changing: region.meet(own, before)}, changing, cases[1:])

        return region.split(before.term, cases[0], self.at.statement, branch, branch)

    def _clash(self, signs: Mapping[str, Known]) -> tuple[Signed, Signed] | None:
        for fact, (scale, powers) in zip(self.facts, self.factored, strict=True):
            for factor, times in powers:
                if times < 0 and (own := signs[str(factor)]).signs == ZERO:
                    return own, self.at.region.promised(own.term, ANY - ZERO)
            found = multiplied([number(scale), *(signs[str(factor)] ** times for factor, times in powers)])
            if not found.signs & fact.signs:
                return fact, found
        return None


_End = tuple[fmpq, Signed]
"""An end of a piece, and the distance to it."""


def _definite(polynomial: fmpq_poly, low: _End | None, high: _End | None) -> Signed | None:
    """The polynomial's sign on a piece, if Descartes' rule shows it. An upper end is not part of the piece."""
    degree, x = polynomial.degree(), fmpq_poly([0, 1])
    parts: list[tuple[fmpq, list[Signed]]]
    if low and high:
        width = high[0] - low[0]
        unit = polynomial(x * width + low[0]).coeffs()
        turned = fmpq_poly(unit[::-1])(x + 1).coeffs()  # the coefficient of (b - x)^i (x - a)^(n - i)
        parts = [
            (each / width**degree, [high[1] ** i, low[1] ** (degree - i)]) for i, each in enumerate(turned)
        ]
        leading = polynomial(low[0])
    elif end := low or high:
        shifted = polynomial((x if low else -x) + end[0]).coeffs()
        parts, leading = [(each, [end[1] ** i]) for i, each in enumerate(shifted)], shifted[0]
    else:
        return None
    if not leading or any(each * leading < 0 for each, _ in parts):
        return None
    return added(multiplied([number(each), *distances]) for each, distances in parts if each)


def _inner(low: _End | None, high: _End | None, factors: "Iterable[fmpq_poly]") -> fmpq:
    """A point inside the piece that is no root."""
    if low and high:
        options: Iterator[fmpq] = (low[0] + (high[0] - low[0]) / n for n in count(2))
    elif end := low or high:
        options = (end[0] + (abs(end[0]) + n) * (1 if low else -1) for n in count(1))
    else:
        options = map(fmpq, count())
    own = list(factors)
    return next(value for value in options if all(factor(value) for factor in own))


def _short(points: Sequence[fmpq], polynomial: fmpq_poly) -> list[fmpq]:
    """Points with fewer digits that separate the same roots."""
    signs = [sign_of(polynomial(point)) for point in points]
    for bits in count():
        rounded = [fmpq((point * 2**bits).floor(), 2**bits) for point in points]
        if [sign_of(polynomial(point)) for point in rounded] == signs:
            return rounded
    raise AssertionError


def polynomial(at: Place) -> str:
    """A step that the kernel leaves to Z3. It is exported if it is evident, or is about one unknown."""
    target = at.goal.target
    assert isinstance(target, Fact)
    if known := at.region.find(target.term, target.signs):
        return known.widened(target.signs).proof()
    own = [fact for fact in at.goal.context.facts if set(fact.term.atoms) <= set(target.term.atoms)]
    with suppress(Rejected):
        if not have_common_point([target.negation(), *own]):
            return _by_roots(at, own)
    raise NoExport("there is no export of a step that is left to Z3")


def symmetry(at: Place) -> str:
    names, (place,) = [each.name for each in at.step.args if isinstance(each, Var)], at.left
    least = [Fact(variable(name) - variable(names[0]), NOT_NEGATIVE) for name in names[1:]]
    script, goal = at.region.script, to_coq(at.statement)
    theorem = separately(script, [*hypotheses_of(at.goal), *least], goal, place.proof)
    target, cases, orders = at.goal.inequality, [], []
    for turn in range(len(names)):
        first, *others = turned = names[turn:] + names[:turn]
        gaps = [joined("-", Var(other), Var(first)) for other in others]
        values: dict[str, Expr] = dict(zip(names, map(Var, turned), strict=True))

        def body(*proofs: Proof, gaps: list[Expr] = gaps, values: dict[str, Expr] = values) -> str:
            facts = (
                at.region.by_lemma(literal(gap), gap, NOT_NEGATIVE, proof)
                for gap, proof in zip(gaps, proofs, strict=True)
            )
            reading, tree = Reading(at.region.also(*facts)), put(term_tree(target.term), values)
            proof = theorem.at(reading, values)
            return reading.about_term(Signed(target.signs, lambda: (tree, proof)), tree, target.term).proof()

        orders.append([having(gap, NOT_NEGATIVE) for gap in gaps])
        cases.append(script.suppose(list(map(to_coq, orders[-1])), goal, body))
    some = script.have(to_coq(op("or", *(op("and", *order) for order in orders))), lambda: "clear; lra")
    return script.have(goal, lambda: f"clear - {some} {' '.join(cases)}; decompose [and or] {some}; auto")


RULES = {rule.__name__: rule for rule in (combination, roots, polynomial, symmetry)} | {
    "integer_polynomial": polynomial
}
