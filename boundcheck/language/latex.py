"""Trees as LaTeX, which `language.reader` reads back as the same trees."""

from boundcheck.language.printing import GREEK
from boundcheck.language.typesetting import Notation

_FORMS = {
    "number": "%s",
    "brackets": r"\left(%s\right)",
    "subscript": "%s_{%s}",
    "call": r"%s\left(%s\right)",
    "beside": r"%s \, %s",
    "times": r"%s \cdot %s",
    "group": "{%s}",
    "primed": "%s'",
    "dots": r"\dots",
    "+": "%s + %s",
    "-": "%s - %s",
    "neg": "-%s",
    "/": r"\frac{%s}{%s}",
    "^": "%s^{%s}",
    "<": "%s < %s",
    ">": "%s > %s",
    "<=": r"%s \leq %s",
    ">=": r"%s \geq %s",
    "==": "%s = %s",
    "!=": r"%s \neq %s",
    "and": r"%s \;\wedge\; %s",
    "or": r"%s \;\vee\; %s",
    "not": r"\neg %s",
    ",": "%s, %s",
    ";": r"%s;\, %s",
    "~": r"%s \sim %s",
    "e": "e",
    "pi": r"\pi",
    "sqrt": r"\sqrt{%s}",
    "abs": r"\left|%s\right|",
    "floor": r"\left\lfloor %s\right\rfloor",
    "ceil": r"\left\lceil %s\right\rceil",
    "factorial": "%s!",
    "binomial": r"\binom{%s}{%s}",
    "ind": r"\mathbf{1}\left\{%s\right\}",
    "sum": r"\sum_{%s=%s}^{%s} %s",
    "prod": r"\prod_{%s=%s}^{%s} %s",
    "integral": r"\int_{%s}^{%s} %s \, d%s",
    "under": "%s_{%s} %s",
    "forall": r"%s \quad \text{for all } %s",
    "diff": r"\frac{d}{d%s} %s",
    "where": r"\left. %s \right|_{%s = %s}",
    "inf": r"\infty",
    "euler_gamma": r"\gamma_{\mathrm{E}}",
    "norm": r"\left\|%s\right\|",
    "dot": r"\left\langle %s, %s\right\rangle",
    "grad": r"\nabla %s\left(%s\right)",
    "<~": r"%s \lesssim %s",
    ">~": r"%s \gtrsim %s",
    "Var": r"\operatorname{Var}\left[%s\right]",
    "E": r"\mathbb{E}\left[%s\right]",
    "P": r"\mathbb{P}\left[%s\right]",
}
_OPERATORS = {
    "log": r"\ln",
    "log2": r"\log_2",
    **{
        name: "\\" + name
        for name in ("exp", "sinh", "cosh", "tanh", "min", "max", "sup", "inf", "sin", "cos", "tan")
    },
    "Gamma": r"\Gamma",
    "zeta": r"\zeta",
}


def _word(word: str) -> str:
    if word in GREEK:
        return r"\varepsilon" if word == "eps" else "\\" + word
    return word if len(word) == 1 and word != "_" else r"\mathit{" + word.replace("_", r"\_") + "}"


def _function(name: str) -> str:
    return _OPERATORS.get(name, r"\operatorname{" + name.replace("_", r"\_") + "}")


to_latex = Notation(_FORMS, _word, _function)
