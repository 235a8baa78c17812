"""The error that users see, and help with wording it."""

from collections.abc import Collection, Iterable


class BoundcheckError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the repair."""


class LimitError(BoundcheckError):
    """Well-formed input that is too large to work on."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence naming a known word that is close to `name`, to be appended to a message; or nothing."""
    import difflib

    typed, spelling = name.lower(), {word.lower(): word for word in sorted(known)}
    # Short words resemble each other by chance, so a looser match must start with the same letter.
    alike = [word for word in spelling if word[:1] == typed[:1]]
    nearest = difflib.get_close_matches(typed, spelling, 1, 0.8) or difflib.get_close_matches(
        typed, alike, 1, 0.65
    )
    return f" Did you mean '{spelling[nearest[0]]}'?" if nearest else ""


def choose_from(name: str, known: Collection[str]) -> str:
    """`did_you_mean` for a short list, which is spelled out when none of it is close."""
    return did_you_mean(name, known) or f" Choose from {', '.join(known)}."


def require_integer(name: str, value: object, *, at_least: int) -> int:
    """The value as an `int`, or an error that names the argument."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < at_least:
        raise BoundcheckError(f"{name} must be an integer of at least {at_least}, not {value!r}.")
    return int(value.__index__())
