"""From a claim's LaTeX to plain text, with the names that the rest of the claim declares."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from boundcheck.claims.claim import Claim, Pasted, definitions
from boundcheck.claims.pasted import is_latex, texts_of
from boundcheck.claims.sorts import FUNCTIONS, checked_name, read_declarations
from boundcheck.exact.rationals import read_decimal
from boundcheck.language import reader
from boundcheck.language.parsing import survey
from boundcheck.language.printing import GREEK, to_text
from boundcheck.language.signatures import Kind
from boundcheck.language.tree import Expr, Num, Op, Var, conjuncts, drawn, is_condition, op, replaced
from boundcheck.runtime.errors import BoundcheckError

_DELIMITER = re.compile(r"\\\\|\\[{}$]|\\[][()]|\$\$?|[{}]")
_VARIANTS = (
    ("eps", "epsilon", "ε"),
    ("varphi", "phi", "φ"),
    ("vartheta", "theta", "θ"),
    ("varrho", "rho", "ρ"),
)


@contextmanager
def _in(key: str) -> Iterator[None]:
    try:
        yield
    except BoundcheckError as error:
        raise BoundcheckError(f"{key}: {error}") from None


def translated(claim: Claim, shared: Mapping[str, str]) -> Claim:
    """It gains the assumptions, integers and vectors that its LaTeX states."""
    scope = _spellings(claim, shared)
    named = _with_plain_names(claim, scope)
    latex = [_mathematics(key, text) for key, text in _formulas(named) if is_latex(text)]
    translation = _Translation(reader.survey(latex, _declared(named, shared, scope)))
    translation.of(named)  # one text may tell what a name in an earlier one is
    return _Translation(translation.scope).of(named)


def _formulas(claim: Claim) -> Iterator[tuple[str, str]]:
    yield "show", claim.show
    yield from ((key, text) for key in ("assume", "random") for text in getattr(claim, key))
    yield from ((f"let.{name}", text) for name, text in claim.let.items())


def _mathematics(key: str, text: str) -> str:
    """Without its dollars. The words outside them stay words."""
    depth, cuts = 0, []
    for found in _DELIMITER.finditer(text):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth and (found[0][0] == "$" or found[0][-1] in "[]()"):
            cuts.append(found.span())
    if len(cuts) % 2:
        raise BoundcheckError(
            f"{key}: A dollar sign has no partner. In a shell, put single quotes around LaTeX."
        )
    ends = [0, *(end for span in cuts for end in span), len(text)]
    pieces = [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
    for place in range(0, len(pieces) if cuts else 0, 2):
        if words := re.fullmatch(r"([\s,.;]*)([A-Za-z][A-Za-z ]*[A-Za-z])([\s,.:]*)", pieces[place]):
            pieces[place] = rf"{words[1]}\text{{{words[2]} }}{words[3]}"
            if words[2].lower() in ("let", "assume", "suppose", "assume that", "suppose that", "then"):
                pieces[place] = words[1] + r"\text{then}" * (words[2] == "then")
        elif 0 < place < len(pieces) - 1 and not pieces[place].strip(" \n,"):
            pieces[place] += r"\quad"
    return " ".join(pieces)


def _spellings(claim: Claim, shared: Mapping[str, str]) -> reader.Scope:
    """A letter takes the name that the plain texts have for it: δ for \\delta, or x for \\mathbf{x}."""
    texts = [text for _, text in texts_of(replace(claim, let={**shared, **claim.let}))]
    plain = " ".join(text.partition(":")[0] for text in texts if not is_latex(text))
    typed = {name for word in re.findall(r"[^\W\d]\w*", plain) for name in (word, word.partition("_")[0])}
    latex = " ".join(filter(is_latex, texts))
    aliases = {word: letter for word, letter in GREEK.items() if letter in typed and word not in typed}
    for names in _VARIANTS:
        own, used = [name for name in names if name in typed], [n for n in names if _has_letter(latex, n)]
        aliases |= dict.fromkeys(used, own[0]) if len(own) == len(used) == 1 else {}
    for name in typed:
        unstyled = re.sub(r"\\(mathbf|boldsymbol|bm|vec)\s*(\{\s*\\?\w+\s*\}|\\[a-zA-Z]+|\w)", "", latex)
        if name.isalpha() and not _has_letter(unstyled, name):
            aliases |= {name + "bf": name, name + "vec": name}
    own_names = {name for name in typed if len(name) > 1 and name.isalpha()}
    return reader.Scope(strict=True, aliases=aliases, words=frozenset(own_names))


def _has_letter(latex: str, name: str) -> bool:
    if len(name) == 1 and name.isascii():
        return name in re.sub(r"\\[a-zA-Z]+", "", latex)
    return re.search(rf"\\{'varepsilon' if name == 'eps' else name}(?![a-zA-Z])", latex) is not None


def _with_plain_names(claim: Claim, scope: reader.Scope) -> Claim:
    def names(key: str, text: str) -> list[str]:
        with _in(key):
            return reader.names(text.replace("$", ""), scope) if is_latex(text) else [text.strip()]

    def head(key: str, text: str) -> str:
        name, bracket, rest = re.sub(r"\\(left|right)\b|:\s*$", "", text).partition("(")
        listed = ", ".join(names(key, rest.strip(" $").removesuffix(")")))
        return "".join(names(key, name)) + f"({listed})" * bool(bracket) if is_latex(text) else text

    def table(key: str) -> dict[str, str]:
        """The dollars of `$b = x$` are parted between the name and the value."""
        return {
            head(key, name): f"${text.strip(' $')}$" if name.count("$") % 2 else text
            for name, text in getattr(claim, key).items()
        }

    lists = {
        key: tuple(name for text in getattr(claim, key) for name in names(key, text))
        for key in ("int", "exists", "large", "small")
    }
    parted = (text.rpartition(":") if ":" in text else (text, "", "") for text in claim.declare)
    declare = tuple(", ".join(names("declare", own)) + colon + kind for own, colon, kind in parted)
    tables = {key: table(key) for key in ("let", "hint", "upto")}
    return replace(claim, declare=declare, **lists, **tables)  # type: ignore[arg-type]


def _declared(claim: Claim, shared: Mapping[str, str], scope: reader.Scope) -> reader.Scope:
    with _in("declare"):
        sorts = read_declarations(claim.declare)
    with _in("int"):
        integers = frozenset(map(checked_name, claim.int))
    lets = {**shared, **claim.let}
    heads = {key.partition("(")[0].strip(): "(" in key for key in lets}
    functions = {name for name, kind in sorts.items() if (kind.term or kind) in FUNCTIONS}
    functions |= {name for name, takes in heads.items() if takes}
    plain = [text for _, text in _formulas(claim) if not is_latex(text)]
    copies = {name for text in plain for name in re.findall(r"(\w+)\s*\[\s*\w+\s*\]\s*(?=[,~])", text)}
    of_vectors = (Kind.VECTOR, Kind.FUNCTION_OF_VECTOR)
    return replace(
        scope,
        variables=frozenset({*integers, *claim.exists, *sorts, *heads, *claim.given} - functions),
        functions=frozenset(functions),
        sequences=frozenset({name for name, kind in sorts.items() if kind.term} | copies),
        vectors=frozenset(name for name, kind in sorts.items() if (kind.term or kind) in of_vectors),
        integers=integers,
        alone=frozenset(survey(plain)[0]),
    )


class _Translation:
    def __init__(self, scope: reader.Scope) -> None:
        self.scope = scope
        self._readings: list[reader.Reading] = []

    def _trees(self, key: str, text: str) -> list[Expr]:
        """The formula, and then any premises. Decimals stay as they were written."""
        source = _mathematics(key, text)
        with _in(key):
            reading = reader.read(source, replace(self.scope, shown=key == "show"))
        self._readings.append(reading)
        self.scope = reading.scope
        decimals: dict[Expr, Expr] = {}
        for decimal in re.findall(r"\d*\.\d{1,30}(?![\de])", source):
            if (value := read_decimal(decimal)).q != 1:
                decimals |= {Num(value): Var(decimal), Num(-value): op("neg", Var(decimal))}
        return [
            replaced(tree, decimals) if decimals else tree for tree in (*reading.trees, *reading.premises)
        ]

    def _text(self, key: str, text: str) -> str:
        return to_text(self._trees(key, text)[0]) if is_latex(text) else text

    def _law(self, text: str) -> str:
        if not is_latex(text):
            return text
        tree = self._trees("random", text)[0]
        if isinstance(tree, Op) and tree.name == "~[]":
            self.scope = replace(self.scope, sequences=self.scope.sequences.union(drawn(tree)[1]))
        return to_text(tree)

    def _citation(self, text: str) -> str:
        if not is_latex(text):
            return text
        lemma, _, rest = text.strip().partition("(")
        values = definitions("using", [rest.removesuffix(")")])
        names = ("".join(reader.names(name, self.scope)) if is_latex(name) else name for name in values)
        pairs = zip(names, (self._text("using", value) for value in values.values()), strict=True)
        return f"{lemma}({', '.join(map(' = '.join, pairs))})"

    def of(self, claim: Claim) -> Claim:
        random = tuple(map(self._law, claim.random))
        show, *premises = self._trees("show", claim.show) if is_latex(claim.show) else [None]
        assume = [
            each
            for text in claim.assume
            for each in (_assumptions(self._trees("assume", text)) if is_latex(text) else [text])
        ]
        let, hint, upto = (
            {name: self._text(f"{key}.{name}", text) for name, text in getattr(claim, key).items()}
            for key in ("let", "hint", "upto")
        )
        defined = {key.partition("(")[0] for key in let}
        known = defined | read_declarations(claim.declare).keys()
        kinds = {
            name: kind for each in self._readings for name, kind in each.kinds.items() if name not in known
        }
        integers = sorted({name for each in self._readings for name in each.integers} - known)
        plain = replace(
            claim,
            show=claim.show if show is None else to_text(show),
            assume=(*assume, *_assumptions(filter(None, premises))),
            random=random,
            using=tuple(map(self._citation, claim.using)),
            int=tuple(dict.fromkeys([*claim.int, *integers])),
            declare=(
                *claim.declare,
                *(f"{name}: {kind}" for name, kind in sorted(kinds.items()) if kind != "sequence"),
            ),
            let=let,
            hint=hint,
            upto=upto,
        )
        shown = "" if show is None else " ".join(claim.show.split())
        return replace(plain, pasted=Pasted(shown, _reading(plain), tuple(dict.fromkeys(self._notes()))))

    def _notes(self) -> Iterator[str]:
        yield from (f"{choice}." for each in self._readings for choice in each.choices if choice.notable)
        spellings = {name: tex for each in self._readings for name, tex in each.spellings.items()}
        for names in _VARIANTS:
            if len(both := [spellings[name] for name in names if name in spellings]) > 1:
                yield f"{' and '.join(both)} are read as different variables."


def _assumptions(trees: Iterable[Expr]) -> Iterator[str]:
    """`x \\in \\mathbb{R}` asks nothing of x."""
    for tree in trees:
        parts = conjuncts(tree) if is_condition(tree) else (tree,)
        kept = [part for part in parts if not _is_trivial(part)]
        yield from [to_text(tree if len(kept) == len(parts) else op("and", *kept))] if kept else []


def _is_trivial(condition: Expr) -> bool:
    match condition:
        case Op("==", [Var() | Op("at") as one, other]):
            return one == other
    return False


def _reading(claim: Claim) -> str:
    defined = [*(f"{name} = {text}" for name, text in claim.let.items()), *claim.random]
    clauses = (("assuming", claim.assume), ("with", defined))
    return ", ".join([claim.show, *(f"{word} {' and '.join(texts)}" for word, texts in clauses if texts)])
