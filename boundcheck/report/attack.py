"""An attack's accuracy and its transcripts, for the terminal and as JSON."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from fractions import Fraction

from rich.text import Text

from boundcheck.exact.enclosure import Enclosure
from boundcheck.exact.rationals import decimal_text, rational_text
from boundcheck.papers.overfitting import AttackResult, Transcript
from boundcheck.report.terminal import console, plain, print_json

_LONGEST_FRACTION = 70
_DIGITS = 12
_MODELS = {"separated": "separated points", "mask": "the mask model", "geometric": "the geometric model"}
_METHODS = {"closed form": "by its closed form", "enumeration": "over every labeling, coin and transcript"}


@contextmanager
def progress_line() -> Iterator[Callable[[float], None] | None]:
    """A line with the share that is done, on a terminal only."""
    errors = console(stderr=True)
    if not errors.is_terminal:
        yield None
        return
    with errors.status("Playing") as status:
        yield lambda done: status.update(f"Playing: {done:.1%} done. Ctrl-C keeps an interval.")


def attack_json(result: AttackResult) -> dict[str, object]:
    low, high = result.accuracy.texts()
    optional = {
        "t": result.t,
        "claimed": result.claimed and result.claimed.texts()[0],
        "runs": result.runs,
        "seed": result.seed,
        "mean": None if result.mean is None else rational_text(result.mean),
        "standard_error": result.standard_error,
        "confidence": None if result.confidence is None else rational_text(result.confidence),
        "transcripts": [_transcript_json(transcript) for transcript in result.transcripts] or None,
    }
    named = ("complete", "method", "attack", "k", "n", "m", "oracle", "abstain")
    return (
        {"low": low, "high": high, "exact": result.exact}
        | {name: getattr(result, name) for name in named}
        | {name: value for name, value in optional.items() if value is not None}
    )


def _transcript_json(transcript: Transcript) -> dict[str, object]:
    return asdict(transcript) | {
        "probability": rational_text(transcript.probability),
        "score": rational_text(transcript.score),
    }


def print_attack(result: AttackResult, *, as_json: bool) -> None:
    if as_json:
        print_json(attack_json(result))
        return
    out = console()
    sizes = f"k = {result.k}, n = {result.n}, m = {result.m}" + (f", t = {result.t}" if result.t else "")
    out.print(
        plain(f"{result.attack} at {sizes}, on {_MODELS[result.oracle]}" + ", abstaining" * result.abstain)
    )
    for line in _summary(result):
        out.print(line, soft_wrap=True)
    if result.transcripts:
        out.print(plain("\n" + _transcript_table(result)), soft_wrap=True)


def _summary(result: AttackResult) -> Iterator[Text]:
    if result.mean is not None and result.confidence is not None:
        spread = "" if result.standard_error is None else f" (standard error {result.standard_error:.2g})"
        yield plain(f"accuracy ≈ {float(result.mean):.6g}{spread}, not exact", "bold")
        games = f"{result.runs:,} random games, seed {result.seed}"
        yield plain(
            f"{result.confidence * 100}% confidence interval {_interval(result.accuracy, 6)}, from {games}"
        )
    elif result.value is not None:
        yield plain(f"accuracy = {_number(result.value)}", "bold")
        yield plain(f"exact, {_METHODS[result.method]}; guessing gets 1/{result.m}")
    else:
        yield plain(f"accuracy in {_interval(result.accuracy, _DIGITS)}", "bold")
        if result.complete:
            yield plain(f"enclosed, {_METHODS[result.method]}; guessing gets 1/{result.m}")
    if not result.complete:
        yield plain("Stopped before the end.", "yellow")
    elif result.contradicts_claim and result.claimed:
        yield plain(f"The strategy's file claims {_number(result.claimed.low)}, which is wrong.", "red")
    elif result.claimed and result.claimed == result.accuracy:
        yield plain("This is the value that the strategy's file claims.")


def _number(value: Fraction) -> str:
    fraction, down = rational_text(value), decimal_text(value, up=False, digits=_DIGITS)
    decimal = down.rstrip("0").rstrip(".") if Fraction(down) == value and "e" not in down else f"{down}…"
    if len(fraction) > _LONGEST_FRACTION:
        return f"{decimal} (--json gives the fraction, of {len(fraction):,} characters)"
    return fraction if value.denominator == 1 else f"{fraction} = {decimal}"


def _interval(enclosure: Enclosure, digits: int) -> str:
    return "[{}, {}]".format(*enclosure.texts(digits))


def _transcript_table(result: AttackResult) -> str:
    """Plain columns: a table widget is too slow for many thousands of rows."""

    def labels(row: Sequence[int | None]) -> str:
        return ("" if result.m <= 10 else ",").join("⊥" if label is None else str(label) for label in row)

    rows = [("coins", "queries → answers", "output", "probability", "score")] + [
        (
            " ".join(one.coins),
            "  ".join(f"{labels(q)} → {a}" for q, a in zip(one.queries, one.answers, strict=True)),
            labels(one.output),
            rational_text(one.probability),
            rational_text(one.score),
        )
        for one in result.transcripts
    ]
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True))
