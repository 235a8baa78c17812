"""Trees as MathML, which browsers typeset with no script and no network."""

from html import escape

from boundcheck.language.printing import GREEK
from boundcheck.language.typesetting import Notation


def _row(markup: str) -> str:
    return f"<mrow>{markup}</mrow>"


def _between(sign: str) -> str:
    return _row(f"%s<mo>{sign}</mo>%s")


def _spaced(word: str) -> str:
    space = '<mspace width="0.6em"></mspace>'
    return f"{space}<mtext>{word}</mtext>{space}"


def _fenced(left: str, right: str, inside: str = "%s") -> str:
    return _row(f"<mo>{left}</mo>{inside}<mo>{right}</mo>")


_SIGNS = {
    "+": "+",
    "-": "−",
    "times": "⋅",
    "<~": "≲",
    ">~": "≳",
    "<": "&lt;",
    ">": "&gt;",
    "<=": "≤",
    ">=": "≥",
    "==": "=",
    "!=": "≠",
}
_FORMS = {
    **{name: _between(sign) for name, sign in (_SIGNS | {",": ",", ";": ";", "~": "∼"}).items()},
    **{word: _row(f"%s{_spaced(word)}%s") for word in ("and", "or")},
    "number": "<mn>%s</mn>",
    "brackets": _fenced("(", ")"),
    "subscript": "<msub>%s%s</msub>",
    "call": _row("%s" + _fenced("(", ")")),
    "beside": _row('%s<mspace width="0.15em"></mspace>%s'),
    "neg": _row("<mo>−</mo>%s"),
    "not": _row("<mo>¬</mo>%s"),
    "/": "<mfrac>%s%s</mfrac>",
    "^": "<msup>%s%s</msup>",
    "e": '<mi mathvariant="normal">e</mi>',
    "pi": "<mi>π</mi>",
    "sqrt": "<msqrt>%s</msqrt>",
    "abs": _fenced("|", "|"),
    "floor": _fenced("⌊", "⌋"),
    "ceil": _fenced("⌈", "⌉"),
    "factorial": _row("%s<mo>!</mo>"),
    "binomial": _fenced("(", ")", '<mfrac linethickness="0">%s%s</mfrac>'),
    "ind": _row("<mn>𝟏</mn>" + _fenced("{", "}")),
    "sum": _row(f"<munderover><mo>∑</mo>{_between('=')}%s</munderover>%s"),
    "prod": _row(f"<munderover><mo>∏</mo>{_between('=')}%s</munderover>%s"),
    "integral": _row('<msubsup><mo>∫</mo>%s%s</msubsup>%s<mspace width="0.2em"></mspace><mi>d</mi>%s'),
    "under": _row('<munder>%s%s</munder><mspace width="0.15em"></mspace>%s'),
    "forall": _row(f"%s{_spaced('for all')}%s"),
    "diff": _row("<mfrac><mi>d</mi><mrow><mi>d</mi>%s</mrow></mfrac>%s"),
    "where": f"<msub><mrow>%s<mo>|</mo></mrow>{_between('=')}</msub>",
    "group": _row("%s"),
    "primed": "<msup>%s<mo>′</mo></msup>",
    "dots": "<mo>…</mo>",
    "inf": '<mi mathvariant="normal">∞</mi>',
    "euler_gamma": '<msub><mi>γ</mi><mi mathvariant="normal">E</mi></msub>',
    "norm": _fenced("‖", "‖"),
    "dot": _fenced("⟨", "⟩", _between(",")),
    "grad": _row("<mo>∇</mo>%s" + _fenced("(", ")")),
    "Var": _row("<mi>Var</mi>" + _fenced("[", "]")),
    "E": _row("<mi>𝔼</mi>" + _fenced("[", "]")),
    "P": _row("<mi>ℙ</mi>" + _fenced("[", "]")),
}


def _word(word: str) -> str:
    return f"<mi>{escape(GREEK.get(word, word))}</mi>"


def _function(name: str) -> str:
    if name == "log2":
        return "<msub><mi>log</mi><mn>2</mn></msub>"
    return f"<mi>{escape('ln' if name == 'log' else name)}</mi>"


to_mathml = Notation(_FORMS, _word, _function)
