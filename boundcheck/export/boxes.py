"""The rule `intervals`. Coq's `interval` makes its own cuts, so it is given as many pieces at once as possible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from flint import fmpq

from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import (
    NEGATIVE,
    NOT_NEGATIVE,
    POSITIVE,
    Enclosures,
    conditions,
)
from boundcheck.algebra.term_trees import atom_tree, term_tree
from boundcheck.algebra.terms import Atom, Term
from boundcheck.exact.interval import Interval
from boundcheck.export.bounds import by_interval, within
from boundcheck.export.logic import absurd, concluded
from boundcheck.export.places import Place
from boundcheck.export.signed import Known, Signed
from boundcheck.export.signs import Region
from boundcheck.export.syntax import NoExport, to_coq
from boundcheck.kernel.rules.leaves import Box, _read_box, variable_box


@dataclass(frozen=True)
class _Piece:
    box: Box
    outside: Fact | None
    """A fact that fails on all of it."""
    roomy: bool
    """It is bounded, and the target is smooth and stays clear of 0 on it."""


def intervals(at: Place) -> str:
    whole = variable_box(at.goal)
    boxes = [_meet(whole, _read_box(piece)) for piece in at.step.args]
    return _covered(at, at.region, whole, [_piece(at, box) for box in boxes])


def _meet(one: Box, other: Box) -> Box:
    return {atom: one.get(atom, Interval()) & other.get(atom, Interval()) for atom in {**one, **other}}


def _piece(at: Place, box: Box) -> _Piece:
    enclosures, term = Enclosures(box), at.goal.inequality.term
    outside = next(
        (fact for fact in at.goal.context.facts if not enclosures.of(fact.term).signs() & fact.signs), None
    )
    smooth = all(enclosures.of(part).signs() <= signs for part, signs in conditions(term, smooth=True))
    return _Piece(box, outside, outside is None and smooth and _is_clear(term, box, POSITIVE))


def _variables(term: Term) -> list[Atom]:
    return [atom for atom in term.all_atoms if atom.kind == "var"]


def _is_clear(term: Term, box: Box, signs: frozenset[int]) -> bool:
    """Whether the box is bounded, and the term has this strict sign where an enclosure could end at 0 exactly."""
    atoms, places = _variables(term), []
    if not all(atom.smooth for atom in term.all_atoms):
        return False
    for side in (box.get(atom, Interval()) for atom in atoms):
        if side.low is None or side.high is None:
            return False
        places.append({side.low, side.high} | ({fmpq(0)} if side.low < 0 < side.high else set()))
    corners = (dict(zip(atoms, map(Interval.point, point), strict=True)) for point in product(*places))
    return all(Enclosures(corner).of(term).signs() == signs for corner in corners)


def _covered(at: Place, region: Region, box: Box, pieces: Sequence[_Piece]) -> str:
    target = at.goal.inequality
    if region.absurd:
        return absurd(at, region.absurd)
    if pieces and all(piece.roomy for piece in pieces):
        return concluded(at, _on_box(region, target.term, POSITIVE, smooth=True))
    hard = [piece for piece in pieces if not piece.roomy]
    cuts = list(_cuts(box, hard))
    if not cuts:
        return _on_piece(at, region, box, hard[0] if hard else None)
    atom, value = cuts[len(cuts) // 2]

    def branch(gap: Known) -> str:
        above = gap.signs == NOT_NEGATIVE
        half = _meet(box, {atom: Interval(value) if above else Interval(None, value)})
        own = [piece for piece in pieces if _reaches(piece.box.get(atom, Interval()), value, above)]
        return _covered(at, region.knowing(gap), half, own)

    return region.split(atom.term - value, NOT_NEGATIVE, at.statement, branch, branch)


def _reaches(side: Interval, value: fmpq, above: bool) -> bool:
    return side.high is None or side.high > value if above else side.low is None or side.low < value


def _cuts(box: Box, pieces: Sequence[_Piece]) -> Iterator[tuple[Atom, fmpq]]:
    """The ends of pieces that lie inside the box."""
    for piece in pieces:
        for atom, side in piece.box.items():
            for end in (side.low, side.high):
                own = box.get(atom, Interval())
                if end is not None and _reaches(own, end, True) and _reaches(own, end, False):
                    yield atom, end


def _on_piece(at: Place, region: Region, box: Box, piece: _Piece | None) -> str:
    target = at.goal.inequality
    if piece and (fact := piece.outside):
        stated = region.promised(fact.term, fact.signs)
        for signed in region.bounds.of(fact.term).signs():
            if not signed.signs & fact.signs:
                return absurd(at, region.meet(stated, signed))
        for signs in (NEGATIVE, POSITIVE):
            if not signs & fact.signs and _is_clear(fact.term, box, signs):
                return absurd(at, region.meet(stated, _on_box(region, fact.term, signs, smooth=False)))
    elif piece and _is_clear(target.term, box, POSITIVE):
        return concluded(at, _on_box(region, target.term, POSITIVE, smooth=False))
    if known := region.find(target.term, target.signs):
        return concluded(at, known)
    raise NoExport(
        "there is no export of a piece of `intervals` that is unbounded, or on which the two sides touch"
    )


def _on_box(region: Region, term: Term, signs: frozenset[int], *, smooth: bool) -> Signed:
    atoms = _variables(term)
    spans = [region.bounds.of_atom(atom) for atom in atoms]
    if not all(span.low and span.negated for span in spans):
        raise NoExport("the bounds of a piece of `intervals` were not found")
    ends = (Interval(span.low.value, -span.negated.value) for span in spans if span.low and span.negated)
    if not _is_clear(term, dict(zip(atoms, ends, strict=True)), signs):
        raise NoExport("the bounds that were found for a piece of `intervals` are wider than the kernel's")
    names = [to_coq(atom_tree(atom)) for atom in atoms]

    def tactic() -> str:
        bounds = " ".join(
            within(region, atom_tree(atom), span) for atom, span in zip(atoms, spans, strict=True)
        )
        cutting = "".join(f"i_bisect {name}, " for name in names) + "i_depth 90"
        methods = [f", i_autodiff {name}" for name in names[:1]] or [""]
        if smooth and len(names) == 1:
            methods = [f", i_taylor {names[0]}, i_degree 12", *methods]
        ways = [
            f"interval with ({cutting}{method}{digits})"
            for digits in ("", ", i_prec 150")
            for method in methods
        ]
        return f"clear{f' - {bounds}' * bool(bounds)}; first [{' | '.join(ways)}]"

    return by_interval(region, term_tree(term), signs, tactic)


RULES = {"intervals": intervals}
