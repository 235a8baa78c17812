"""The tokens that are still to be read, and a command's arguments among them."""

from collections.abc import Sequence

from boundcheck.latex.tokens import PARAGRAPH, Token, letters, written

MAX_ARGUMENT = 200_000
"""In tokens."""

Tokens = list[Token]


class Unclosed(Exception):
    """An argument does not end. What was taken for it has been put back."""


class Stream:
    def __init__(self, tokens: Sequence[Token] = ()) -> None:
        self.pending = list(reversed(tokens))
        """The next token is the last."""
        self.moved = 0
        """How many tokens were put back or put in, which measures the work done."""

    def push(self, tokens: Sequence[Token]) -> None:
        self.moved += len(tokens)
        self.pending.extend(reversed(tokens))

    def peek(self) -> str:
        """The next text that is not a space."""
        return next((token.text for token in reversed(self.pending) if token.text != " "), "")

    def skip_spaces(self) -> None:
        while self.pending and self.pending[-1].text == " ":
            self.pending.pop()

    def accept(self, text: str) -> bool:
        if found := self.peek() == text:
            self.skip_spaces()
            self.pending.pop()
        return found

    def single(self) -> Token:
        """The next token as TeX counts them: a letter, and not a word."""
        if not self.pending:
            raise Unclosed
        first, *rest = letters([self.pending.pop()])
        self.push(rest)
        return first

    def argument(self) -> Tokens:
        """A group without its braces, or one token."""
        self.skip_spaces()
        if self.peek() in ("}", PARAGRAPH):
            raise Unclosed
        first = self.single()
        if first.text != "{":
            return [first]
        try:
            return self.until(["}"])
        except Unclosed:
            self.push([first])
            raise

    def name(self) -> str:
        return written(self.argument())

    def optional(self, opening: str = "[", closing: str = "]") -> Tokens | None:
        if self.peek() != opening:
            return None
        self.skip_spaces()
        first = self.pending.pop()
        try:
            return self.until([closing])
        except Unclosed:
            self.push([first])
            raise

    def until(self, ending: Sequence[str]) -> Tokens:
        """What stands before these texts, outside any braces. They are taken too."""
        taken, depth, last = Tokens(), 0, ending[-1]
        while self.pending and depth >= 0 and len(taken) < MAX_ARGUMENT:
            taken.append(token := self.single() if last.isalpha() else self.pending.pop())
            if depth == 0 and token.text == last and [t.text for t in taken[-len(ending) :]] == list(ending):
                return taken[: -len(ending)]
            depth += (token.text == "{") - (token.text == "}")
        self.push(taken)
        raise Unclosed

    def arguments(self, shape: str) -> list[Tokens]:
        """Those in braces, for a shape such as "*[{": a star, an optional argument, and one in braces."""
        taken = []
        for kind in shape:
            if kind == "*":
                self.accept("*")
            elif kind == "[":
                self.optional()
            else:
                taken.append(self.argument())
        return taken
