"""From a claim as it was typed to a `Problem`. Every fault in it is a `BoundcheckError` that names the key."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from boundcheck.algebra.evaluation import Evaluator
from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.claims import plugins, readings
from boundcheck.claims.claim import Claim, definitions
from boundcheck.claims.constants import Constants, positive
from boundcheck.claims.formula import Formula, Macro, callees
from boundcheck.claims.problem import Citation, Problem, read_constant
from boundcheck.claims.sorts import FUNCTIONS, SEQUENCE, Sorts, checked_name, read_declarations
from boundcheck.claims.writing import Definition, Writer, with_bare_copies
from boundcheck.exact.outcomes import Undecided, Undefined
from boundcheck.language.names import SPELLINGS, normal_name
from boundcheck.language.parsing import Parser, survey
from boundcheck.language.signatures import Kind
from boundcheck.language.tokens import LOG_TO_BASE, Callee, Lexicon
from boundcheck.language.tree import (
    Expr,
    Num,
    Op,
    Var,
    body_at,
    conjuncts,
    drawn,
    everywhere,
    fresh_name,
    infinity,
    is_condition,
    names_in,
    number,
    op,
    operators,
    variables,
)
from boundcheck.runtime.budget import SECOND, Budget
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean

MAX_VARIABLES = 50
_NOT_TYPED = ("at", "apply", "neg", "converges", "e", "pi", "euler_gamma", "E", "P", "and", "or", "not")
_CALLABLE: dict[str, Callee] = {
    **{
        name: record
        for name, record in BUILTINS.operators.items()
        if name.isidentifier() and name not in _NOT_TYPED
    },
    "O": Macro("O", ("B",), reserved=False),
}


@contextmanager
def _in(key: str) -> Iterator[None]:
    """Name the key in the message of any error."""
    try:
        yield
    except BoundcheckError as error:
        raise type(error)(f"{key}{', ' if str(error).startswith('column') else ': '}{error}") from None


class Texts:
    """A claim's texts, and a parser that knows what its names mean."""

    def __init__(self, claim: Claim, *, for_display: bool = False) -> None:
        with _in("declare"):
            self.sorts = read_declarations(claim.declare)
        self.heads = {key: _head(key) for key in claim.let}
        with _in("int"):
            self.integers = list(map(checked_name, claim.int))
        with _in("exists"):
            self.exists = list(map(checked_name, claim.exists))
        self.declared = {*self.integers, *self.exists, *self.sorts, *map(checked_name, claim.given)}
        self.declared |= {name for name, parameters in self.heads.values() if not parameters}
        macros = {name: Macro(name, parameters) for name, parameters in self.heads.values() if parameters}
        values = [text.partition("(")[2].removesuffix(")") for text in claim.using]
        alone, called = survey([claim.show, *claim.assume, *claim.random, *claim.let.values(), *values])
        unknown = {name for name, kind in self.sorts.items() if (kind.term or kind) in FUNCTIONS}
        known = {*_CALLABLE, *SPELLINGS, *macros, *unknown, "e", "pi"}
        foreign = any(
            name not in known
            and not LOG_TO_BASE.fullmatch(name)
            and (several or name not in alone | self.declared)
            for name, several in called
        )
        self.formulas: Mapping[str, Formula] = {}
        self.vocabulary = BUILTINS
        if foreign or claim.classes or claim.given:
            self.vocabulary, self.formulas = BUILTINS.with_functions(plugins.functions()), plugins.formulas()
        for name in macros.keys() & {*BUILTINS.operators, *SPELLINGS}:
            if name not in _CALLABLE or _CALLABLE[name].reserved:
                raise BoundcheckError(f"let: '{name}' is built in. Give the definition another name.")
        self.vocabulary = (
            replace(
                self.vocabulary,
                functions={
                    k: v for k, v in self.vocabulary.functions.items() if k not in {*macros, *unknown}
                },
            )
            if self.vocabulary.functions
            else self.vocabulary
        )
        self.formulas = {name: each for name, each in self.formulas.items() if name not in macros}
        copies = {
            normal_name(name)
            for text in claim.random
            for name in re.findall(r"([^\s,\[]+)\s*\[\s*\w+\s*\]\s*(?=[,~])", text)
        }
        lexicon = Lexicon(
            functions={**_CALLABLE, **self.vocabulary.functions, **callees(self.formulas), **macros},
            declared=self.declared,
            alone=alone,
            sequences={name for name, kind in self.sorts.items() if kind.term} | copies,
            unknown_functions=unknown,
        )
        self.parser = Parser(lexicon, for_display)


def _head(key: str) -> tuple[str, tuple[str, ...]]:
    """`f(x, y)` as the name and the parameters."""
    name, bracket, rest = key.partition("(")
    with _in(f"let.{key}"):
        parameters = tuple(map(checked_name, rest.strip().removesuffix(")").split(","))) if bracket else ()
        if len(set(parameters)) < len(parameters):
            raise BoundcheckError("Each parameter needs a name of its own.")
        return checked_name(name), parameters


def elaborate(claim: Claim, *, convergent: bool = True) -> Problem:
    """With `convergent`, the claim is about those arbitrary laws for which none of its expectations diverges."""
    texts = Texts(claim)
    parser = texts.parser
    with _in("show"):
        show = parser.condition(claim.show)
    with _in("assume"):
        assumed = [parser.condition(text) for text in claim.assume]
    with _in("random"):
        draws = [parser.draw(text) for text in claim.random]
    lets = {}
    for key, (name, parameters) in texts.heads.items():
        with _in(f"let.{key}"):
            lets[name] = Definition(parameters, _numeric(parser.expression(claim.let[key])))
    classes, kinds, objects = _objects(claim)
    defined = [name for name, _ in texts.heads.values()] + [checked_name(each.name) for each in classes]
    defined += [*objects, *texts.sorts, *(name for draw in draws for name in drawn(draw)[1])]
    parser.finish(
        [*texts.integers, *texts.exists, *defined, *(p for each in lets.values() for p in each.parameters)]
    )
    _refuse_double_definitions(defined, {*texts.integers, *texts.exists} & {*lets, *texts.sorts})

    writer = Writer(lets, draws, texts.formulas, parser.lexicon.sequences)
    trees = [writer.expanded(expr) for expr in (show, *assumed)]
    for tree in trees:
        writer.find_sequences(tree)
    show, *assumed = map(writer.finished, trees)
    assumed = [_almost_surely(part, writer) for expr in assumed for part in conjuncts(expr)]
    problem = _with_constants(claim, texts, show, assumed)
    problem = _with_outer_quantifiers(problem)

    free = frozenset().union(*map(variables, (problem.show, *problem.assumptions)))
    writer.refuse_misplaced(free)
    sorts = (
        dict.fromkeys(sorted(writer.sequences), SEQUENCE) | texts.sorts | dict.fromkeys(writer.laws, Kind.LAW)
    )
    if hidden := (sorts.keys() - texts.sorts.keys()) & {*lets, *texts.integers, *kinds}:
        raise BoundcheckError(
            f"'{min(hidden)}' has two readings: a sequence, or what it is defined as. Rename one."
        )
    sorts = {name: kind for name, kind in sorts.items() if name in free}
    numeric = free - kinds.keys() - sorts.keys()
    if len(numeric) > MAX_VARIABLES:
        raise LimitError(f"A claim may have at most {MAX_VARIABLES} variables.")
    whole = [name for name in dict.fromkeys([*texts.integers, *sorted(problem.integers)]) if name in numeric]
    checker = Sorts(texts.vocabulary, dict.fromkeys(whole, Kind.INTEGER) | kinds | sorts)
    show, *assumed = map(checker.checked, (problem.show, *problem.assumptions))
    if convergent and writer.laws:
        assumed += dict.fromkeys(everywhere(show, _convergence))
    used = operators(show, *assumed, *(each.body for each in lets.values()))
    used |= {name for name, _ in survey([claim.show, *claim.assume, *claim.let.values()])[1]} & callees(
        texts.formulas
    ).keys()
    values = {
        name: writer.finished(writer.expanded(Var(name)))
        for name, each in lets.items()
        if not each.parameters
    }
    problem = replace(
        problem,
        show=show,
        assumptions=tuple(assumed),
        variables=(*whole, *sorted(numeric - set(whole))),
        integers=frozenset(whole),
        sorts=sorts,
        laws={name: own for name, own in writer.laws.items() if name in sorts},
        classes=classes,
        objects=objects,
        vocabulary=texts.vocabulary,
        plugins=tuple(
            each.name
            for each in (plugins.installed() if texts.vocabulary is not BUILTINS or texts.formulas else ())
            if not each.ours and each.plugin.names & used
        ),
        upto={name: _limit(name, expr, whole) for name, expr in _values("upto", claim.upto, numeric).items()},
        hint=_values("hint", claim.hint, numeric),
        definitions={name: expr for name, expr in values.items() if variables(expr) <= free},
        citations=tuple(_citation(text, parser, writer) for text in claim.using),
    )
    notes = (*parser.names.slips, *readings.notes(problem, texts.declared))
    return replace(problem, reading=readings.reading(problem), notes=notes)


def _objects(claim: Claim) -> tuple[tuple[Any, ...], dict[str, Kind], dict[str, Any]]:
    with _in("classes"):
        read = plugins.with_ranges().plugin.read_range if claim.classes else None
        classes = tuple(map(read, claim.classes)) if read else ()
        kinds = {checked_name(each.name): Kind.CLASS for each in classes}
    objects = {}
    for name, table in claim.given.items():
        with _in(f"given.{name}"):
            kinds[checked_name(name)], objects[checked_name(name)] = plugins.read_object(table)
    return classes, kinds, objects


def _almost_surely(assumption: Expr, writer: Writer) -> Expr:
    """An assumption on a random variable of an arbitrary law."""
    mentioned = [writer.random[name] for name in variables(assumption) & writer.random.keys()]
    if not any(drawn(draw)[0].name == "Any" for draw in mentioned):
        return assumption
    event, draws = with_bare_copies(assumption, writer.draws_for(assumption))
    return op("==", op("P", event, *draws), number(1))


def _convergence(part: Expr) -> Expr | None:
    if (
        isinstance(part, Op)
        and part.name == "E"
        and any(drawn(draw)[0].name == "Any" for draw in part.args[1:])
    ):
        return op("converges", part)
    return None


def _with_constants(claim: Claim, texts: Texts, show: Expr, assumed: list[Expr]) -> Problem:
    free = frozenset().union(*map(variables, (show, *assumed)))
    taken = names_in(show, *assumed) | texts.declared
    given, chosen = Constants(taken), Constants(taken)
    with _in("show"):
        show = chosen.named(show, "C")
    with _in("assume"):
        assumed = [given.named(each, "K") for each in assumed]
    assumed[:0] = map(positive, (*given.names, *chosen.names))
    constants = {name: name for name in (*texts.exists, *chosen.names)}
    for key, names in (("exists", claim.exists), ("large", claim.large), ("small", claim.small)):
        with _in(key):
            for name in map(checked_name, names):
                if name not in free or name in texts.sorts:
                    raise BoundcheckError(f"The claim has no number '{name}'.{did_you_mean(name, free)}")
                if key == "exists":
                    continue
                if name in constants.values():
                    raise BoundcheckError(f"'{name}' is listed twice under exists, large and small.")
                threshold = chosen.new(name.rstrip("'") + "0")
                constants[threshold.name] = name
                near = [positive(threshold.name), op("<=", op("abs", Var(name)), threshold)]
                assumed += [op(">=", Var(name), threshold)] if key == "large" else near
    return Problem(
        show=show, assumptions=tuple(assumed), constants=constants, parameters=frozenset(given.names)
    )


def _with_outer_quantifiers(problem: Problem) -> Problem:
    """A claim about every real x, or every integer from some point on, has x as a variable."""
    show = problem.show
    if not (
        isinstance(show, Op)
        and (show.name == "for_real" or (show.name == "forall" and infinity(show.args[3])))
    ):
        return problem
    taken = set().union(*map(variables, (show, *problem.assumptions)))
    x, (low, high) = Var(fresh_name(min(variables(show.args[1])), taken)), show.args[2:]
    if infinity(low) == 1 or infinity(high) == -1 or (show.name == "forall" and infinity(low)):
        return problem
    relation = "<" if show.name == "for_real" else "<="
    ends = [op(relation, *pair) for pair in ((low, x), (x, high)) if not any(map(infinity, pair))]
    if any(not operators(end) <= {"+", "*", "neg", "pi", "e", "<", "<="} for end in ends):
        return problem  # an end may have no value, and then neither has the claim
    if show.name == "forall" and not _is_plainly_whole(low, problem.integers):
        return problem
    inner = replace(problem, integers=problem.integers | ({x.name} if show.name == "forall" else set()))
    if len(ends) == 2 and not (isinstance(low, Num) and isinstance(high, Num) and low.value < high.value):
        # The range may be empty, and then the claim is true. As an assumption it would empty the domain.
        return replace(inner, show=op("or", op("not", op("and", *ends)), body_at(show, x)))
    return _with_outer_quantifiers(
        replace(inner, show=body_at(show, x), assumptions=(*problem.assumptions, *ends))
    )


def _is_plainly_whole(expr: Expr, integers: frozenset[str]) -> bool:
    if isinstance(expr, Op):
        return expr.name in ("+", "*", "neg") and all(_is_plainly_whole(arg, integers) for arg in expr.args)
    return expr.name in integers if isinstance(expr, Var) else expr.value.q == 1


def _numeric(expr: Expr) -> Expr:
    if is_condition(expr):
        raise BoundcheckError("A definition must be a number. Write ind(…) for the indicator of a condition.")
    return expr


def _refuse_double_definitions(defined: list[str], integer_lets: set[str]) -> None:
    for name, times in Counter(defined).items():
        if times > 1:
            raise BoundcheckError(f"'{name}' is defined twice.")
    if integer_lets:
        raise BoundcheckError(
            f"'{min(integer_lets)}' is under both int and let, or a like pair of keys. A definition is no variable."
        )


def _values(key: str, table: Mapping[str, str], known: frozenset[str]) -> dict[str, Expr]:
    values = {}
    for name, text in table.items():
        with _in(f"{key}.{name}"):
            if normal_name(name) not in known:
                raise BoundcheckError(f"The claim has no such variable.{did_you_mean(name, known)}")
            values[normal_name(name)] = read_constant(text)
    return values


def _limit(name: str, expr: Expr, integers: list[str]) -> int:
    with _in(f"upto.{name}"):
        if name not in integers:
            raise BoundcheckError("Only integers can be enumerated. Declare it under int.")
        try:
            value = Evaluator(BUILTINS, budget=Budget(SECOND)).value(op("floor", expr), {})
        except (Undefined, Undecided):
            raise BoundcheckError("It must be a number of ordinary size.") from None
        return int(value.numerator)  # type: ignore[union-attr]


def _citation(text: str, parser: Parser, writer: Writer) -> Citation:
    lemma, bracket, rest = text.strip().partition("(")
    with _in(f"using '{lemma}'"):
        table = definitions("its values", [rest.removesuffix(")")]) if bracket else {}
        own = Parser(parser.lexicon)
        values = {checked_name(name): _numeric(own.expression(value)) for name, value in table.items()}
        return Citation(
            lemma.strip(), {name: writer.finished(writer.expanded(expr)) for name, expr in values.items()}
        )
