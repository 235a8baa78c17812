"""A number with a proof of its sign. Sums, products and powers of such numbers carry their proofs along."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce

from flint import fmpq

from boundcheck.algebra.context import Signs, plus, sign_of, times
from boundcheck.algebra.enclosures import NEGATIVE
from boundcheck.algebra.terms import Term
from boundcheck.export.syntax import ONE, held, joined, raised, sign_name
from boundcheck.language.tree import Expr, Num, op


@dataclass(frozen=True, eq=False)
class Signed:
    signs: Signs
    build: Callable[[], tuple[Expr, str]]
    """Gives the number as a tree, and a Coq term which proves that its sign is among `signs`."""

    def proof(self) -> str:
        return self.build()[1]

    def widened(self, signs: Signs) -> "Signed":
        assert self.signs <= signs
        if signs == self.signs:
            return self
        return self._by(signs, f"sign_widen {sign_name(self.signs)} {sign_name(signs)} %s", lambda tree: tree)

    def _by(self, signs: Signs, lemma: str, change: Callable[[Expr], Expr]) -> "Signed":
        def build() -> tuple[Expr, str]:
            tree, proof = self.build()
            return change(held(tree)), f"({lemma % proof})"

        return Signed(signs, build)

    def __neg__(self) -> "Signed":
        lemma = f"sign_opp {sign_name(self.signs)} %s"
        return self._by(times(self.signs, NEGATIVE), lemma, lambda tree: op("neg", tree))

    def __add__(self, other: "Signed") -> "Signed":
        return added([self, other])

    def __mul__(self, other: "Signed") -> "Signed":
        return multiplied([self, other])

    def __pow__(self, power: int) -> "Signed":
        own = sign_name(self.signs)
        if power in (0, 1):
            return self if power else _ONE
        if power < 0:
            base = self**-power
            lemma = (
                f"sign_mul POS {sign_name(base.signs)} (sign_whole 1) (sign_inv {sign_name(base.signs)} %s)"
            )
            return base._by(base.signs, lemma, lambda tree: joined("/", ONE, tree))
        lemma = f"sign_odd {own} {power // 2}" if power % 2 else f"sign_even {own} {power // 2 - 1}"
        signs = frozenset(sign**power for sign in self.signs)
        return self._by(signs, f"{lemma} {power} eq_refl %s", lambda tree: raised(tree, power))


@dataclass(frozen=True, eq=False)
class Known(Signed):
    """One whose tree is that of a normal form."""

    term: Term


@lru_cache(maxsize=4096)
def number(value: fmpq) -> Signed:
    def build() -> tuple[Expr, str]:
        top, bottom = abs(value.p), value.q
        if value >= 0:
            whole = f"(sign_whole {top})" if top else "(eq_refl 0)"
            return Num(value), whole if bottom == 1 else f"(sign_fraction {top} {bottom})"
        proof = f"(IZR_lt (-{top}) 0 eq_refl)"
        fraction = f"(sign_mul NEG POS {proof} (sign_inv POS (sign_whole {bottom})))"
        return Num(value), proof if bottom == 1 else fraction

    return Signed(sign_of(value), build)


_ZERO, _ONE = number(fmpq(0)), number(fmpq(1))


def added(parts: Iterable[Signed]) -> Signed:
    return _folded("+", "sign_add", plus, parts, _ZERO)


def multiplied(parts: Iterable[Signed]) -> Signed:
    return _folded("*", "sign_mul", times, parts, _ONE)


def _folded(
    symbol: str,
    lemma: str,
    combine: Callable[[Signs, Signs], Signs],
    parts: Iterable[Signed],
    neutral: Signed,
) -> Signed:
    kept = [part for part in parts if part is not neutral] or [neutral]

    def build() -> tuple[Expr, str]:
        trees, proofs = zip(*(part.build() for part in kept), strict=True)
        signs, proof = kept[0].signs, proofs[0]
        for part, own in zip(kept[1:], proofs[1:], strict=True):
            proof = f"({lemma} {sign_name(signs)} {sign_name(part.signs)} {proof} {own})"
            signs = combine(signs, part.signs)
        return op(symbol, *map(held, trees)), proof

    return kept[0] if len(kept) == 1 else Signed(reduce(combine, (part.signs for part in kept)), build)
