"""How a term behaves as a variable x tends to infinity. Limits, convergence and the tails of series rest on this.

A *scale* is exp(Σ c x^p) x^a log(x)^b, whose coefficients are free of x. A term's *growth* is a scale against
which it is bounded in the end, with the limit of the quotient and an interval that holds it for all x >= start.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import factorial

from flint import fmpq

from boundcheck.algebra import elementary
from boundcheck.algebra.context import Context, Fact
from boundcheck.algebra.enclosures import NEGATIVE, NOT_NEGATIVE, POSITIVE, Enclosures, conditions
from boundcheck.algebra.reading import Unsettled
from boundcheck.algebra.terms import Atom, Term, monomial, total, variable
from boundcheck.exact.interval import Interval
from boundcheck.exact.outcomes import Undecided

Scale = Mapping[fmpq, Term]
"""For each p > 0 its c; a under `POWER`, and b under `LOG`. Larger keys outgrow smaller ones."""
POWER, LOG = fmpq(0), fmpq(-1)

_ZERO, _ONE = Term.of(0), Term.of(1)
_UNIT = Interval.point(fmpq(1))
_BORDERLINE = {POWER: -_ONE, LOG: -_ONE}
_ORDERS = (0, 1, 2, 4)
_DEEPEST = 24
_STEEP = 8


@dataclass(frozen=True)
class Growth:
    limit: Term | None
    """None where it is not known to exist."""
    spread: Interval
    scale: Scale

    def __mul__(self, other: "Growth") -> "Growth":
        if self.limit is None or other.limit is None:
            limit = _ZERO if _ZERO in (self.limit, other.limit) else None
        else:
            limit = self.limit * other.limit
        return Growth(limit, self.spread * other.spread, _combined(self.scale, other.scale, 1))

    def __pow__(self, times: int) -> "Growth":
        limit = None if self.limit is None else self.limit**times
        return Growth(limit, self.spread**times, _combined({}, self.scale, times))


def _combined(one: Scale, other: Scale, times: int | fmpq) -> Scale:
    parts = {key: one.get(key, _ZERO) + other.get(key, _ZERO) * times for key in {*one, *other}}
    return {key: part for key, part in parts.items() if part}


class Tail:
    """Terms that are defined for all x >= start >= 3. What the context says of x must hold there too."""

    def __init__(self, context: Context, name: str, start: fmpq) -> None:
        self.name, self.start, self.x = name, start, variable(name)
        self.context = context.with_facts([Fact(self.x - start, NOT_NEGATIVE)])
        self._atoms: dict[Atom, Growth] = {}
        self._terms: dict[Term, Growth] = {}
        self._depth = 0

    def unknown(self, limit: Term | None, spread: Interval) -> Term:
        """A new atom, for a function of x that is bounded in the end."""
        atom = Atom("remainder", self.x, label=len(self._atoms))
        self._atoms[atom] = Growth(limit, spread, {})
        return atom.term

    def sign(self, constant: Term | None) -> int:
        """Of a limit or a coefficient that has to be other than 0."""
        if not constant:
            raise Undecided("the behaviour at an end of a range was not found")
        signs = self.context.signs(constant)
        if signs not in (POSITIVE, NEGATIVE):
            raise Unsettled(Fact(constant, POSITIVE if 1 in signs else NEGATIVE), required=False)
        return min(signs)

    def direction(self, scale: Scale) -> int:
        """1 if it tends to infinity, -1 if to 0, and 0 if it is 1."""
        return self.sign(scale[max(scale)]) if scale else 0

    def limit(self, term: Term) -> Term | None:
        """None unless there is shown to be a finite one."""
        growth = self.of(term)
        way = self.direction(growth.scale)
        return _ZERO if way < 0 else growth.limit if way == 0 else None

    def integrable(self, scale: Scale) -> bool:
        return self.direction(_combined(scale, _BORDERLINE, -1)) < 0

    # Intervals, for x >= start.

    def span(self, term: Term) -> Interval:
        growth = self.of(term)
        return growth.spread * self._values(growth.scale)

    def at_start(self, scale: Scale) -> Interval:
        log = Interval.point(self.start).log()
        logs = (
            log.log() if p == LOG else log if p == POWER else (log * Interval.point(p)).exp() for p in scale
        )
        parts = (self.context.ranges.of(c) * each for c, each in zip(scale.values(), logs, strict=True))
        return sum(parts, Interval.point(fmpq(0))).exp()

    def integral(self, scale: Scale) -> Interval:
        """From the start on. If x s'/s is between -q and -p, then s falls between x^-q and x^-p."""
        mass = self.at_start(scale) * Interval.point(self.start)
        if scale.keys() == {POWER, LOG} and scale[POWER] == -_ONE:
            return mass * Interval.point(self.start).log() / self.context.ranges.of(-scale[LOG] - 1)
        excess = -self._elasticity(scale) - _UNIT
        return mass / excess if excess.signs() == {1} else Interval()

    def series(self, scale: Scale) -> Interval:
        falling = 1 not in self._elasticity(scale).signs()
        return self.integral(scale) + Interval(fmpq(0), self.at_start(scale).high) if falling else Interval()

    def _elasticity(self, scale: Scale) -> Interval:
        """x s'(x)/s(x), with its highest power of x taken out so that infinities do not cancel."""
        log, top = Interval(self.start).log(), max([POWER, *scale])
        value = Interval.point(fmpq(0))
        for p, c in scale.items():
            own = log**-1 if p == LOG else _UNIT if p == POWER else Interval.point(p)
            value += self.context.ranges.of(c) * own * (log * Interval.point(max(p, POWER) - top)).exp()
        return value * (log * Interval.point(top)).exp()

    def _values(self, scale: Scale) -> Interval:
        if not scale:
            return _UNIT
        signs, first = self._elasticity(scale).signs(), self.at_start(scale)
        return Interval(fmpq(0) if -1 in signs else first.low, None if 1 in signs else first.high)

    # Growth.

    def of(self, term: Term) -> Growth:
        """Where the leading parts cancel, the functions are expanded further."""
        if term not in self._terms:
            if self._depth > _DEEPEST:
                raise Undecided("the behaviour at an end of a range was not found")
            self._depth += 1
            try:
                for order in _ORDERS:
                    plain = term.replace({atom: self._expanded(atom, order) for atom in self._varying(term)})
                    top, bottom = self._polynomial(plain.numerator), self._polynomial(plain.denominator)
                    if not term or _ZERO not in (top.limit, bottom.limit):
                        break
            finally:
                self._depth -= 1
            self.sign(bottom.limit)
            self._terms[term] = top * bottom**-1
        return self._terms[term]

    def _varying(self, term: Term) -> list[Atom]:
        return [atom for atom in term.atoms if self.name in atom.variables]

    def _constant(self, term: Term) -> Growth:
        return Growth(term, self.context.ranges.of(term), {})

    def _polynomial(self, term: Term) -> Growth:
        varying = self._varying(term)
        groups: dict[tuple[int, ...], list[Term]] = {}
        for coefficient, powers in term.monomials():
            own = tuple(powers.pop(atom, 0) for atom in varying)
            groups.setdefault(own, []).append(monomial(powers) * coefficient)
        summands = []
        for own, parts in groups.items():
            summands.append(self._constant(total(parts)))
            for atom, times in zip(varying, own, strict=True):
                if times:
                    summands[-1] *= self._of_atom(atom) ** times
        return self._added(summands)

    def _added(self, summands: Iterable[Growth]) -> Growth:
        whole, *others = list(summands) or [self._constant(_ZERO)]
        for other in others:
            way = self.direction(_combined(other.scale, whole.scale, -1))
            large, small = (other, whole) if way > 0 else (whole, other)
            limit = large.limit
            if way == 0:
                limit = None if limit is None or small.limit is None else limit + small.limit
            share = self._values(_combined(small.scale, large.scale, -1))
            whole = Growth(limit, large.spread + small.spread * share, large.scale)
        return whole

    def _of_atom(self, atom: Atom) -> Growth:
        if atom not in self._atoms:
            self._atoms[atom] = self._computed(atom)
        return self._atoms[atom]

    def _computed(self, atom: Atom) -> Growth:
        if atom.kind == "var":
            return Growth(_ONE, _UNIT, {POWER: _ONE})
        if not atom.smooth:
            raise Undecided(f"the growth of {atom.kind} is not known")
        inner, signs = self.of(atom.args[0]), self.context.signs
        if atom.kind == "root":
            order = fmpq(1, atom.order)
            limit = inner.limit and elementary.power(inner.limit * self.sign(inner.limit) ** 2, order, signs)
            return Growth(limit, inner.spread.root(atom.order), _combined({}, inner.scale, order))
        if atom.kind == "log":
            self.sign(inner.limit)
            parts = [Growth(elementary.log(inner.limit or _ONE, signs), inner.spread.log(), {})]
            for p, c in inner.scale.items():
                if p == LOG:  # 0 <= log log x <= sqrt(log x)
                    own = Growth(_ZERO, Interval(fmpq(0), fmpq(1)), {LOG: _ONE / 2})
                else:
                    own = Growth(_ONE, _UNIT, {LOG: _ONE} if p == POWER else {POWER: Term.of(p)})
                parts.append(self._constant(c) * own)
            return self._added(parts)
        if atom.kind == "exp" and self.direction(inner.scale) > 0:
            return self._exponential(atom.args[0], inner)
        return self._bounded(atom)

    def _bounded(self, atom: Atom) -> Growth:
        """A continuous function of an argument that converges, or one that is bounded anyway."""
        centre, span = self.limit(atom.args[0]), self.span(atom.args[0])
        spread = atom.function.span(span) if atom.function else span.exp()
        if centre is not None and self._is_regular(atom, centre, smooth=False):
            return Growth(elementary.rebuilt(atom, [centre], self.context.signs), spread, {})
        if atom.function and None in (spread.low, spread.high):
            raise Undecided(f"the growth of {atom.kind} is not known")
        return Growth(None, spread, {})

    def _is_regular(self, atom: Atom, centre: Term, *, smooth: bool) -> bool:
        edges = conditions(
            Atom(atom.kind, centre, label=atom.label, function=atom.function).term, smooth=smooth
        )
        return all(self.context.knows(Fact(*edge)) for edge in edges)

    def _exponential(self, exponent: Term, growth: Growth) -> Growth:
        """The leading part of the exponent goes into the scale."""
        way, signs = self.sign(growth.limit), self.context.signs
        log, p = elementary.log(self.x, signs), growth.scale.get(POWER, _ZERO).rational
        if growth.scale == {LOG: _ONE}:
            key, leading = POWER, log
        elif growth.scale.keys() == {POWER} and p is not None:
            key, leading = p, elementary.power(self.x, p, signs)
        elif way < 0 and self.direction(_combined(growth.scale, {LOG: _ONE}, -1)) > 0:
            return Growth(_ZERO, self.span(exponent + log * _STEEP).exp(), {POWER: Term.of(-_STEEP)})
        else:
            raise Undecided("an exponent grows too fast")
        assert growth.limit is not None
        rest = self.of(elementary.exp(exponent - growth.limit * leading, signs))
        return Growth(_ONE, _UNIT, {key: growth.limit}) * rest

    def _expanded(self, atom: Atom, order: int) -> Term:
        """The atom in terms of simpler ones and a remainder, by Taylor's theorem or its asymptote."""
        if atom.kind == "floor":
            return atom.args[0] - self.unknown(None, Interval(fmpq(0), fmpq(1)))
        if not ((atom.smooth or atom.kind == "factorial") and atom.args):
            return atom.term
        argument, signs = atom.args[0], self.context.signs
        if atom.kind == "log" and argument.atom is not None and argument.atom.kind == "factorial":
            return self._stirling(argument.atom.args[0])
        if atom.kind == "factorial":
            return elementary.exp(self._stirling(argument), signs)
        inner = self.of(argument)
        if atom.function and atom.function.asymptote and self.direction(inner.scale) > 0:
            way = self.sign(inner.limit)
            main, error = atom.function.asymptote(argument, way, signs)
            spread = Interval(fmpq(-1), fmpq(1)) if inner.spread.signs() == {way} else Interval()
            return main + error * self.unknown(None, spread)
        if order == 0:
            return atom.term
        p = inner.scale.get(POWER, _ZERO).rational
        if atom.kind in ("log", "root") and inner.scale.keys() == {POWER} and p is not None:
            leading = elementary.power(self.x, p, signs)
            own = self._taylor(Atom(atom.kind, argument / leading, label=atom.label), order)
            outer = elementary.rebuilt(atom, [leading], signs)
            return own + outer if atom.kind == "log" else own * outer
        return self._taylor(atom, order)

    def _stirling(self, n: Term) -> Term:
        """log n! for n >= 1, whose last term is between 0 and 1/(12 n)."""
        signs = self.context.signs
        if self.direction(self.of(n).scale) <= 0 or signs(n) != POSITIVE:
            raise Undecided("the growth of a factorial is not known")
        main = (n + fmpq(1, 2)) * elementary.log(n, signs) - n + elementary.log(2 * elementary.PI, signs) / 2
        return main + self.unknown(_ONE, Interval(fmpq(0), fmpq(1))) / (12 * n)

    def _taylor(self, atom: Atom, order: int) -> Term:
        argument, signs = atom.args[0], self.context.signs
        centre = self.limit(argument)
        if centre is None or not self._is_regular(atom, centre, smooth=True):
            return atom.term
        if atom.function and not atom.function.slope:
            return atom.term
        w = variable(f"{self.name}'")
        function = Atom(atom.kind, w, label=atom.label, function=atom.function).term
        between = Enclosures({w.atoms[0]: self.span(argument) | self.context.ranges.of(centre)})
        smooth = all(between.of(edge).signs() <= own for edge, own in conditions(function, smooth=True))
        series = _ZERO
        for degree in range(order + 1):
            value = elementary.rewrite(function, {w.atoms[0]: centre}, signs)
            if degree == order:
                value = self.unknown(value, between.of(function) if smooth else Interval())
            else:
                function = elementary.derivative(function, f"{self.name}'")
            series += value * (argument - centre) ** degree / factorial(degree)
        return series
