"""Trees as LaTeX, in the order in which they were written and with nothing simplified."""

import re
import unicodedata

from boundcheck.formulas.printing import GREEK, number_text
from boundcheck.formulas.tree import Expr, Num, Op, Var, drawn, op

_OR, _AND, _RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(7)
_SIGNS = {"<=": r"\leq", ">=": r"\geq", "==": "=", "!=": r"\neq", "<": "<", ">": ">"}
_NAMED = {
    "log": r"\ln",
    "log2": r"\log_2",
    **{n: "\\" + n for n in ("exp", "sinh", "cosh", "tanh", "min", "max")},
}
_FENCES = {"abs": ("|", "|"), "floor": (r"\lfloor ", r"\rfloor"), "ceil": (r"\lceil ", r"\rceil")}


def to_latex(expr: Expr) -> str:
    return _typeset(expr)[0]


def _at(level: int, expr: Expr) -> str:
    text, strength = _typeset(expr)
    return text if strength >= level else rf"\left({text}\right)"


def _name(name: str) -> str:
    stem, index = re.fullmatch(r"(.+?)_?((?<=_).+|\d*)", name).groups()  # type: ignore[union-attr]
    spelled = (
        unicodedata.name(stem[0], "").removeprefix("GREEK SMALL LETTER ").lower().replace("lamda", "lambda")
    )
    stem = spelled if len(stem) == 1 and spelled in GREEK else stem
    letter = "\\" + {"eps": "varepsilon"}.get(stem, stem) if stem in GREEK else _word(stem)
    return f"{letter}_{{{index if index.isdigit() else _word(index)}}}" if index else letter


def _word(word: str) -> str:
    return word if len(word) == 1 and word != "_" else r"\mathit{" + word.replace("_", r"\_") + "}"


def _typeset(expr: Expr) -> tuple[str, int]:
    match expr:
        case Num(value) if value < 0:
            return "-" + to_latex(Num(-value)), _SUM
        case Num(value):
            text = number_text(value)
            if "/" in text:
                return rf"\frac{{{value.p}}}{{{value.q}}}", _POWER
            digits, _, exponent = text.partition("e")
            return (rf"{digits} \cdot 10^{{{exponent}}}", _PRODUCT) if exponent else (text, _ATOM)
        case Var(name):
            return _name(name), _ATOM
        case Op("or", args):
            return r" \;\vee\; ".join(_at(_AND, arg) for arg in args), _OR
        case Op("and", args):
            return r" \;\wedge\; ".join(_at(_AND, arg) for arg in args), _AND
        case Op("not", [inner]):
            return r"\neg " + _at(_ATOM, inner), _RELATION
        case Op(name, [left, right]) if name in _SIGNS:
            return f"{to_latex(left)} {_SIGNS[name]} {to_latex(right)}", _RELATION
        case Op("+", [first, *rest]):
            return to_latex(first) + "".join(map(_summand, rest)), _SUM
        case Op("neg", [inner]):
            return "-" + _at(_PRODUCT, inner), _SUM
        case Op("*", [Op("neg", [first]), *rest]):
            return _typeset(op("neg", op("*", first, *rest)))
        case Op("*", [first, *rest]):
            factors = (_at(_PRODUCT, arg) for arg in rest)
            joined = (
                (r" \cdot " if re.match(r"\d|\\frac", factor) else r" \, ") + factor for factor in factors
            )
            return _at(_SUM if isinstance(first, Num) else _PRODUCT, first) + "".join(joined), _PRODUCT
        case Op("/", [top, bottom]):
            return rf"\frac{{{to_latex(top)}}}{{{to_latex(bottom)}}}", _POWER
        case Op("^", [base, exponent]):
            return f"{_at(_ATOM, base)}^{{{to_latex(exponent)}}}", _POWER
        case Op("factorial", [inner]):
            return _at(_ATOM, inner) + "!", _POWER
        case Op("sum", [body, *limits]):
            index, low, high = map(to_latex, limits)
            return rf"\sum_{{{index}={low}}}^{{{high}}} {_at(_PRODUCT, body)}", _SUM
    return _call(expr), _ATOM


def _summand(expr: Expr) -> str:
    negated = (isinstance(expr, Num) and expr.value < 0) or (isinstance(expr, Op) and expr.name == "neg")
    is_sum = isinstance(expr, Op) and expr.name == "sum"
    return f" - {to_latex(expr)[1:]}" if negated else f" + {_at(_SUM if is_sum else _PRODUCT, expr)}"


def _call(expr: Op) -> str:
    if expr.name == "~":
        law, names = drawn(expr)
        return rf"{', '.join(map(_name, names))} \sim {to_latex(law)}"
    args = [to_latex(arg) for arg in expr.args]
    match expr.name:
        case "e" | "pi":
            return "e" if expr.name == "e" else r"\pi"
        case "sqrt":
            return rf"\sqrt{{{args[0]}}}"
        case "binomial":
            return rf"\binom{{{args[0]}}}{{{args[1]}}}"
        case "ind":
            return rf"\mathbf{{1}}\left\{{{args[0]}\right\}}"
        case "E" | "P":
            return rf"\mathbb{{{expr.name}}}\left[" + r";\, ".join(args) + r"\right]"
        case name if name in _FENCES:
            return rf"\left{_FENCES[name][0]}{args[0]}\right{_FENCES[name][1]}"
    operator = _NAMED.get(expr.name, r"\operatorname{" + expr.name.replace("_", r"\_") + "}")
    return rf"{operator}\left({', '.join(args)}\right)"
