"""Macros, and the commands that define them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from boundcheck.latex.stream import Stream, Tokens, Unclosed
from boundcheck.latex.tokens import Token, letters, tokenize, written

NO_VALUE, TRUE, FALSE = "\\NoValue", "\\BooleanTrue", "\\BooleanFalse"

Parameter = Callable[[Stream], Tokens]
"""Takes one argument."""


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    """The texts of its tokens, which get the place of each call. "#1" is the first argument."""
    parameters: tuple[Parameter, ...] = ()
    prefix: tuple[str, ...] = ()
    """What must follow its name, as the bracket of \\def\\f(#1){…}."""
    final: bool = False
    """Its body is a command of LaTeX's own, which no later definition changes."""

    def called(self, call: Token, stream: Stream) -> Tokens:
        if not all(stream.accept(text) for text in self.prefix if text != " "):
            raise Unclosed
        values = [take(stream) for take in self.parameters]
        tokens = Tokens()
        for text in self.body:
            if text[0] != "#" or len(text) == 1:
                tokens.append(call.but(text))
            elif int(text[1]) <= len(values):
                value = values[int(text[1]) - 1]
                tokens += value if not value or value[0].line else [call.but(each.text) for each in value]
        return tokens


Defined = Iterator[tuple[str, Macro]]


def body_of(tokens: Sequence[Token]) -> tuple[str, ...]:
    texts: list[str] = []
    waiting = False
    for text, _, _ in tokens:
        if waiting and text in "123456789":
            texts[-1] += text
        elif not (waiting and text == "#"):
            texts.append(text)
        waiting = text == "#" and not waiting
    return tuple(texts)


def _body(text: str) -> tuple[str, ...]:
    return body_of(tokenize(text, ""))


def _placeless(*texts: str) -> Tokens:
    return [Token(text, "", 0) for text in texts]


def _optional(default: Sequence[Token], opening: str = "[", closing: str = "]") -> Parameter:
    fallback = _placeless(*(token.text for token in default))

    def take(stream: Stream) -> Tokens:
        given = stream.optional(opening, closing)
        return fallback if given is None else given

    return take


def _flag(text: str) -> Parameter:
    return lambda stream: _placeless(TRUE if stream.accept(text) else FALSE)


def _script(text: str) -> Parameter:
    return lambda stream: stream.argument() if stream.accept(text) else _placeless(NO_VALUE)


def _delimited(ending: Sequence[str]) -> Parameter:
    return (lambda stream: stream.until(ending)) if ending else Stream.argument


def _counted(stream: Stream) -> tuple[Parameter, ...]:
    """[2][default], as \\newcommand has it."""
    count = written(stream.optional() or ())
    default = stream.optional()
    parameters: list[Parameter] = [Stream.argument] * (int(count) if re.fullmatch("[0-9]", count) else 0)
    if default is not None and parameters:
        parameters[0] = _optional(default)
    return tuple(parameters)


def _specified(specification: Tokens) -> tuple[Parameter, ...]:
    """`s O{2} m`, as \\NewDocumentCommand has it."""
    stream, nothing = Stream(specification), _placeless(NO_VALUE)
    parameters: list[Parameter] = []
    while stream.peek():
        match kind := stream.name():
            case "m" | "v":
                parameters.append(Stream.argument)
            case "o" | "O":
                parameters.append(_optional(stream.argument() if kind == "O" else nothing))
            case "g" | "G":
                parameters.append(_optional(stream.argument() if kind == "G" else nothing, "{", "}"))
            case "d" | "D" | "r" | "R":
                ends = stream.name(), stream.name()
                parameters.append(_optional(stream.argument() if kind.isupper() else nothing, *ends))
            case "s" | "t":
                parameters.append(_flag("*" if kind == "s" else stream.name()))
            case "e":
                parameters += [_script(token.text) for token in stream.argument()]
            case ">":
                stream.argument()
    return tuple(parameters)


def _newcommand(stream: Stream) -> Defined:
    stream.accept("*")
    name, parameters = stream.name(), _counted(stream)
    yield name, Macro(body_of(stream.argument()), parameters)


def _def(stream: Stream) -> Defined:
    name = stream.name()
    pattern = stream.until(["{"])
    pieces: list[list[str]] = [[]]
    for text in body_of(list(letters(pattern))):
        if text[0] == "#" and len(text) == 2:
            pieces.append([])
        else:
            pieces[-1].append(text)
    yield name, Macro(body_of(stream.until(["}"])), tuple(map(_delimited, pieces[1:])), tuple(pieces[0]))


def _document_command(stream: Stream) -> Defined:
    name, parameters = stream.name(), _specified(stream.argument())
    yield name, Macro(body_of(stream.argument()), parameters)


def _operator(stream: Stream) -> Defined:
    star = "*" * stream.accept("*")
    yield stream.name(), Macro(_body(f"\\operatorname{star}{{{stream.name()}}}"))


_SIZE = (_flag("*"), _optional(()))


def _paired(stream: Stream) -> Defined:
    name, left, right = stream.name(), stream.name(), stream.name()
    yield name, Macro(_body(f"\\left{left} #3\\right{right}"), (*_SIZE, Stream.argument))


def _paired_with_body(stream: Stream, *, around: bool = False) -> Defined:
    name, parameters = stream.name(), _counted(stream)
    before = stream.name() if around else ""
    left, right = stream.name(), stream.name()
    after = stream.name() if around else ""
    text = f"{before}\\left{left} {stream.name()}\\right{right} {after}".replace("\\delimsize", "")
    shifted = re.sub("#([1-7])", lambda found: f"#{int(found[1]) + len(_SIZE)}", text)
    yield name, Macro(_body(shifted), (*_SIZE, *parameters))


def _environment(stream: Stream, *, specified: bool = False) -> Defined:
    stream.accept("*")
    name = stream.name()
    parameters = _specified(stream.argument()) if specified else _counted(stream)
    yield f"\\begin{{{name}}}", Macro(body_of(stream.argument()), parameters)
    yield f"\\end{{{name}}}", Macro(body_of(stream.argument()))


DEFINERS: dict[str, Callable[[Stream], Defined]] = {
    **dict.fromkeys(("\\newcommand", "\\renewcommand", "\\providecommand"), _newcommand),
    **dict.fromkeys(("\\DeclareRobustCommand", "\\newrobustcmd", "\\renewrobustcmd"), _newcommand),
    **dict.fromkeys(("\\def", "\\gdef", "\\edef", "\\xdef"), _def),
    **{f"\\{how}DocumentCommand": _document_command for how in ("New", "Renew", "Provide", "Declare")},
    "\\DeclareMathOperator": _operator,
    "\\DeclarePairedDelimiter": _paired,
    "\\DeclarePairedDelimiterX": _paired_with_body,
    "\\DeclarePairedDelimiterXPP": lambda stream: _paired_with_body(stream, around=True),
    **dict.fromkeys(("\\newenvironment", "\\renewenvironment"), _environment),
    "\\NewDocumentEnvironment": lambda stream: _environment(stream, specified=True),
}
