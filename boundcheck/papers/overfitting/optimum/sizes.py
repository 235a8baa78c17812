"""Sizes as users give them: `3`, `1..8`, `2,3,10`, or integers."""

import re
from collections.abc import Iterable
from itertools import islice, product

from boundcheck.papers.overfitting.arguments import THOUSANDS, read_count
from boundcheck.papers.overfitting.optimum.instance import Instance
from boundcheck.runtime.errors import BoundcheckError, LimitError

Sizes = int | str | Iterable[int]

MAX_CELLS = 100_000

_NUMBER = r"[+-]?\d[\d_]{0,29}(?:\.\d+)?(?:[eE]\+?\d+)?"
_PART = re.compile(rf"\s*({_NUMBER})\s*(?:\.\.\s*({_NUMBER})\s*)?", re.ASCII)


def problems_of(k: Sizes, n: Sizes, m: Sizes, abstain: bool, adaptive: bool) -> list[Instance]:
    ks, ns, ms = _read("k", k, 0), _read("n", n, 1), _read("m", m, 2)
    if len(ks) * len(ns) * len(ms) > MAX_CELLS:
        raise _too_many()
    return [Instance.checked(*sizes, abstain, adaptive) for sizes in product(ks, ns, ms)]


def _too_many() -> LimitError:
    return LimitError(f"A table may have at most {MAX_CELLS:,} entries.")


def _read(name: str, sizes: Sizes, least: int) -> list[int]:
    if isinstance(sizes, str):
        sizes = _parse(name, sizes, least)
    listed = list(islice(sizes, MAX_CELLS + 1)) if isinstance(sizes, Iterable) else [sizes]
    if len(listed) > MAX_CELLS:
        raise _too_many()
    if not listed:
        raise BoundcheckError(f"Give at least one value of {name}.")
    return sorted({read_count(name, size, at_least=least) for size in listed})


def _parse(name: str, text: str, least: int) -> Iterable[int]:
    if THOUSANDS.fullmatch(text.strip()) and ",0" in text:  # 10,000 is one value, and 10,100 is two
        text = text.replace(",", "")
    for part in text.split(","):
        match = _PART.fullmatch(part)
        if match is None:
            raise BoundcheckError(f"{name} must look like 3, 1..8 or 2,3,10, not '{text[:40]}'.")
        if re.fullmatch(r"0\d\d", match[1]):
            raise BoundcheckError(
                f"Commas separate values of {name}: write '{text[:40]}' without thousands marks."
            )
        first, last = (read_count(name, end, at_least=least) for end in (match[1], match[2] or match[1]))
        if last < first:
            raise BoundcheckError(
                f"The range {first}..{last} of {name} is empty. Did you mean {last}..{first}?"
            )
        yield from range(first, last + 1)
