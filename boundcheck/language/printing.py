"""Tree to text. Parsing the text gives the same tree again."""

import unicodedata

from flint import fmpq, fmpz

from boundcheck.language.tree import ASYMPTOTIC, RELATIONS, Expr, Num, Op, Var, chain, drawn

_SPELLED = {
    letter: name.title() if letter.isupper() else name
    for letter in "αβγδεζηθκλμνξρστφχψωΓΔΘΛΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
}
GREEK = {word: letter for letter, word in _SPELLED.items()} | {"eps": "ε"}
"""The letter for each spelled-out name."""

# How tightly each form holds together; a part is bracketed when its place asks for more.
_OR, _AND, _NOT, _RELATION, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(9)


def spelled_out(letter: str) -> str:
    """`delta` for δ. Any other text is returned as it is."""
    return _SPELLED.get(letter, letter)


def to_text(expr: Expr) -> str:
    return _written(expr)[0]


def number_text(value: fmpq) -> str:
    """A fraction, or the decimal of a long one with no other factors than 2 and 5 below the line."""
    fraction = str(value)
    if len(fraction) < 10 or value.q == 1 or value.q.bit_length() > 100_000:
        return fraction
    scaled = value * fmpz(10) ** value.q.bit_length()
    if scaled.q != 1:
        return fraction
    padded = str(abs(scaled.p))
    digits = padded.rstrip("0")
    places = value.q.bit_length() - (len(padded) - len(digits))
    if places > len(digits) + 3:
        decimal = f"{digits}e-{places}"
    else:
        whole = digits.rjust(places + 1, "0")
        decimal = f"{whole[:-places]}.{whole[-places:]}"
    return min(fraction, "-" * (value < 0) + decimal, key=len)


def _at(level: int, expr: Expr) -> str:
    text, strength = _written(expr)
    return text if strength >= level else f"({text})"


def _written(expr: Expr) -> tuple[str, int]:
    match expr:
        case Num(value):
            text = number_text(value)
            return text, _PRODUCT if "/" in text else _SIGNED if value < 0 else _ATOM
        case Var(name):
            return name, _ATOM
        case Op("or", args):
            return " or ".join(_at(_AND, arg) for arg in args), _OR
        case Op("and", args) if links := chain(args):
            tail = (f" {link.name} {to_text(link.args[1])}" for link in links)
            return to_text(links[0].args[0]) + "".join(tail), _AND
        case Op("and", args):
            return " and ".join(_at(_NOT, arg) for arg in args), _AND
        case Op("not", [inner]):
            return f"not {_at(_NOT, inner)}", _NOT
        case Op(name, [left, right]) if name in RELATIONS or name in ASYMPTOTIC:
            return f"{to_text(left)} {name} {to_text(right)}", _RELATION
        case Op("+", [first, *rest]):
            return _at(_PRODUCT, first) + "".join(map(_summand, rest)), _SUM
        case Op("*", [first, *rest]):
            leading = _SIGNED if isinstance(first, Op) and first.name == "*" else _PRODUCT
            return "*".join([_at(leading, first), *(_at(_POWER, arg) for arg in rest)]), _PRODUCT
        case Op("/", [top, bottom]):
            return f"{_at(_PRODUCT, top)}/{_at(_POWER, bottom)}", _PRODUCT
        case Op("neg", [inner]):
            return f"-{_at(_POWER, inner)}", _SIGNED
        case Op("^", [base, exponent]):
            return f"{_at(_ATOM, base)}^{_at(_ATOM, exponent)}", _POWER
        case Op("E" | "P" | "Var" as name, parts):
            return f"{name}[{'; '.join(map(to_text, parts))}]", _ATOM
        case Op("~" | "~[]" as how):
            law, names = drawn(expr)
            listed = ", ".join(name + "[i]" * (how == "~[]") for name in names)
            return f"{listed} ~ {to_text(law)}", _ATOM
        case Op("at", [sequence, index]):
            return f"{to_text(sequence)}[{to_text(index)}]", _ATOM
        case Op("apply", [function, argument]):
            return f"{to_text(function)}({to_text(argument)})", _ATOM
        case Op("diff", [body, name, at]) if name == at:
            return f"diff({to_text(body)}, {to_text(name)})", _ATOM
    return f"{expr.name}({', '.join(map(to_text, expr.args))})" if expr.args else expr.name, _ATOM


def _summand(expr: Expr) -> str:
    match expr:
        case Op("neg", [inner]):
            return f" - {_at(_PRODUCT, inner)}"
        case Num(value) if value < 0:
            return f" - {number_text(-value)}"
    return f" + {_at(_PRODUCT, expr)}"
