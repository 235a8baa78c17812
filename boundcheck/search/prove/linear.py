"""Linear algebra whose coefficients are terms, so that parameters stay exact."""

from collections.abc import Callable, Sequence

from boundcheck.algebra.terms import Atom, Term, monomial

Varies = Callable[[Atom], bool]
Key = frozenset[tuple[Atom, int]]


def by_monomial(polynomial: Term, varies: Varies) -> dict[Key, Term]:
    """Its coefficients, as a polynomial in the atoms that vary. The denominator must be free of them."""
    found: dict[Key, Term] = {}
    for coefficient, powers in polynomial.monomials():
        key = frozenset((atom, power) for atom, power in powers.items() if varies(atom))
        found[key] = (
            found.get(key, Term.of(0))
            + monomial({a: p for a, p in powers.items() if not varies(a)}) * coefficient
        )
    return {key: value / polynomial.denominator for key, value in found.items()}


def relations(terms: Sequence[Term], varies: Varies) -> list[list[Term]]:
    """A basis of the coefficients that make the terms add up to 0. In each, the last one that is not 0 is 1."""
    common = Term.of(1)
    for term in terms:
        common *= (term * common).denominator
    rows: list[tuple[Key, dict[Key, Term], list[Term]]] = []
    found = []
    for place, term in enumerate(terms):
        row = by_monomial(term * common, varies) if term else {}
        combination = [Term.of(int(other == place)) for other in range(len(terms))]
        for key, own, weights in rows:
            if scale := row.get(key):
                row = {
                    k: v
                    for k in (*row, *own)
                    if (v := row.get(k, Term.of(0)) - scale * own.get(k, Term.of(0)))
                }
                combination = [a - scale * b for a, b in zip(combination, weights, strict=True)]
        if not row:
            found.append(combination)
            continue
        key = min(
            row, key=lambda key: (len(row[key].atoms), row[key].size, sorted((a.key, p) for a, p in key))
        )
        rows.append(
            (key, {k: v / row[key] for k, v in row.items()}, [each / row[key] for each in combination])
        )
    return found


def solved(columns: Sequence[Sequence[Term]], wanted: Sequence[Term]) -> list[Term] | None:
    """Weights with which the columns add up to the wanted one."""
    marks = [Atom("row", label=place) for place in range(len(wanted))]
    terms = [
        sum((entry * mark.term for entry, mark in zip(each, marks, strict=True)), Term.of(0))
        for each in (*columns, wanted)
    ]
    return combination(terms[:-1], terms[-1], lambda atom: atom.kind == "row")


def combination(terms: Sequence[Term], wanted: Term, varies: Varies) -> list[Term] | None:
    found = relations([*terms, wanted], varies)
    return [-weight for weight in found[-1][:-1]] if found and found[-1][-1] else None
