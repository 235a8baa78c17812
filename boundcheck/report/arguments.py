"""The sentences of a proof, grouped as a page would set them."""

from collections.abc import Callable, Iterator, Sequence

_OWN_PARAGRAPH = ("Case ", "Suppose that it holds")


def paragraphs(argument: Sequence[str]) -> list[tuple[int, str]]:
    """Each with its depth. Sentences at one depth run on, unless one opens a case."""
    found: list[tuple[int, str]] = []
    for line in argument:
        sentence = line.lstrip()
        depth = (len(line) - len(sentence)) // 2
        goes_on = found and found[-1][0] == depth and not found[-1][1].startswith("Case ")
        if goes_on and not sentence.startswith(_OWN_PARAGRAPH):
            sentence = f"{found.pop()[1]} {sentence}"
        found.append((depth, sentence))
    return found


def pieces(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> Iterator[str]:
    """The text has its formulas between backticks."""
    return ((formula if place % 2 else words)(part) for place, part in enumerate(text.split("`")))
