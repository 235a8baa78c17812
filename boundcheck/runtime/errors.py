"""The error that users see, and help with wording it."""

import difflib
from collections.abc import Iterable


class BoundcheckError(ValueError):
    """Input that cannot be used. The message names the cause and, where there is one, the repair."""


class LimitError(BoundcheckError):
    """Well-formed input that is too large to work on."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence naming the known word nearest to `name`, to be appended to a message."""
    spelling = {word.lower(): word for word in sorted(known)}
    nearest = difflib.get_close_matches(name.lower(), spelling, n=1, cutoff=0)
    return f" Did you mean '{spelling[nearest[0]]}'?" if nearest else ""


def require_integer(name: str, value: object, *, at_least: int) -> int:
    """The value as an `int`, or an error that names the argument."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < at_least:
        raise BoundcheckError(f"{name} must be an integer of at least {at_least}, not {value!r}.")
    return int(value.__index__())
