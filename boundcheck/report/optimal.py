"""Values of h and optimal decision trees: for the terminal and as JSON."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from boundcheck.exact.rationals import decimal_text, rational_text
from boundcheck.papers.overfitting.optimum import Optima, Optimum
from boundcheck.papers.overfitting.optimum.strategy import Node
from boundcheck.report.terminal import console, plain, print_json

_DIGITS = 9
_LONGEST_FRACTION = 40
_MOST_STEPS = 100
_ADVICE = {
    "timeout": "The time ran out; raise --timeout.",
    "interrupted": "Interrupted.",
    "memory": "The memory limit was reached; raise --memory.",
    "scheduler lost": "The Dask scheduler was lost. With --csv, a rerun resumes.",
    "worker lost": "A worker process was lost again and again; it may need more --memory.",
    "too large": "Too large to compute exactly; 'boundcheck bounds' explains the interval.",
}


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Shows the sizes done, on a terminal only."""
    errors = console(stderr=True)
    columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def optima_json(optima: Optima) -> dict[str, object]:
    return {"results": [_result_json(result) for result in optima]}


def _result_json(result: Optimum) -> dict[str, object]:
    sizes = {"k": result.k, "n": result.n, "m": result.m}
    ends = {"low": rational_text(result.low), "high": rational_text(result.high)}
    rest = {name: getattr(result, name) for name in ("exact", "abstain", "adaptive", "method", "stopped")}
    return {**sizes, **ends, **rest, "seconds": round(result.seconds, 3)}


def print_optima(optima: Optima, *, as_json: bool, wants_tree: bool = False) -> None:
    if as_json:
        print_json(optima_json(optima))
        return
    out, first = console(), optima.results[0]
    heading, *lines = _sentence(first) if len(optima) == 1 else _table(optima)
    out.print(plain(heading, "bold"), soft_wrap=True)
    lines += [_ADVICE[reason] for reason in dict.fromkeys(result.stopped for result in optima) if reason]
    if wants_tree:
        lines += _tree(first)
    if lines:
        out.print(plain("\n".join(lines)), soft_wrap=True)


def _ends(result: Optimum) -> tuple[str, str]:
    return decimal_text(result.low, up=False, digits=_DIGITS), decimal_text(
        result.high, up=True, digits=_DIGITS
    )


def _decimal(result: Optimum) -> str:
    """An exact value is rounded down."""
    low, high = _ends(result)
    return low if result.exact else f"{low} to {high}"


def _fraction(result: Optimum) -> str:
    text = rational_text(result.low)
    return text if len(text) <= _LONGEST_FRACTION else f"({len(text) - 1:,} digits; see --json)"


def _sentence(result: Optimum) -> list[str]:
    low, high = _ends(result)
    if not result.exact:
        return [f"{low} ≤ {result.problem} ≤ {high}"]
    if result.low == 1:
        return [f"{result.problem} = 1"]
    if len(text := rational_text(result.low)) <= _LONGEST_FRACTION:
        return [f"{result.problem} = {text} ≈ {low}"]
    return [
        f"{result.problem} ≈ {low}",
        f"It is a fraction of {len(text) - 1:,} digits, which --json prints.",
    ]


def _table(optima: Optima) -> list[str]:
    rows = [("k", "n", "m", "h" + optima.results[0].problem.rules, "exactly")]
    rows += [
        (
            str(result.k),
            str(result.n),
            str(result.m),
            _decimal(result),
            _fraction(result) if result.exact else f"({result.stopped})",
        )
        for result in optima
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        f"{k:>{widths[0]}}  {n:>{widths[1]}}  {m:>{widths[2]}}  {decimal:<{widths[3]}}  {fraction}"
        for k, n, m, decimal, fraction in rows
    ]


def _tree(result: Optimum) -> list[str]:
    if result.strategy is None:
        return ["No strategy was found, so none is shown or saved."]
    steps = result.strategy.tree.size()
    if steps > _MOST_STEPS:
        return [f"The decision tree has {steps:,} steps, too many to print."]
    return list(_tree_lines(result.strategy.tree, "", ""))


def _tree_lines(step: Node, lead: str, indent: str) -> Iterator[str]:
    runs = (("-" if label is None else str(label), length) for label, length in step.runs)
    labels = " ".join(
        f"{text}×{length}" if length > 8 else " ".join([text] * length) for text, length in runs
    )
    yield f"{lead}{'ask' if step.then else 'predict'} {labels}"
    for place, (answer, following) in enumerate(step.then, 1):
        branch, trunk = ("└─", "   ") if place == len(step.then) else ("├─", "│  ")
        yield from _tree_lines(following, f"{indent}{branch} {answer} right: ", indent + trunk)
