"""`attack`: what an attack achieves, by a closed form, by enumeration or by simulation."""

import os
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Literal

from flint import arb, fmpq

from boundcheck.exact.enclosure import Enclosure, precision
from boundcheck.papers.overfitting import algorithms, closed_forms, simulation
from boundcheck.papers.overfitting.arguments import Count, checked_sizes, read_count, read_share
from boundcheck.papers.overfitting.enumeration import Tally, Transcript, can_list_labelings, explore
from boundcheck.papers.overfitting.game import Attack, Game, Labels, Rules
from boundcheck.papers.overfitting.geometry import Support, phi_min
from boundcheck.papers.overfitting.knockout import knockout, knockout_value
from boundcheck.papers.overfitting.loading import loaded_attack, split_reference
from boundcheck.papers.overfitting.optimum.strategy import Strategy, load_strategy
from boundcheck.papers.overfitting.oracles import Oracle
from boundcheck.papers.overfitting.replay import count_through
from boundcheck.runtime.deadline import Deadline, OutOfTime
from boundcheck.runtime.display import Displayed
from boundcheck.runtime.errors import BoundcheckError, LimitError, did_you_mean, require_integer
from boundcheck.runtime.workers import Worker, WorkerLost


def _race(game: Game) -> Labels:
    from boundcheck.papers.overfitting.race import race  # numba is slow to load

    return race(game)


BUILT_IN: dict[str, Attack] = {
    "small": algorithms.small,
    "big": algorithms.big,
    "knockout": knockout,
    "race": _race,
}
MAX_SIMULATED_POINTS = 10**7
MAX_TRANSCRIPTS = 100_000
_SECONDS_BETWEEN_REPORTS = 0.25
_ANYTHING = Enclosure(Fraction(0), Fraction(1))


@dataclass(frozen=True)
class AttackResult(Displayed):
    """An attack's mean accuracy over uniform labels.

    `accuracy` holds the true value: surely, or after a simulation with probability `confidence`.
    `complete` is false after a timeout or Ctrl-C. `claimed` is the value that a strategy file states.
    """

    attack: str
    k: int
    n: int
    m: int
    oracle: str
    abstain: bool
    method: Literal["closed form", "enumeration", "simulation"]
    accuracy: Enclosure = _ANYTHING
    complete: bool = False
    t: int | None = None
    claimed: Enclosure | None = None
    transcripts: tuple[Transcript, ...] = ()
    runs: int | None = None
    seed: int | None = None
    mean: Fraction | None = None
    standard_error: float | None = None
    confidence: Fraction | None = None

    @property
    def exact(self) -> bool:
        return self.accuracy.exact

    @property
    def value(self) -> Fraction | None:
        """The accuracy, when it is known exactly."""
        return self.accuracy.low if self.exact else None

    @property
    def contradicts_claim(self) -> bool:
        """Did a strategy, replayed in full in its own model, miss the value that its file states?"""
        return self.claimed is not None and self.exact and self.claimed != self.accuracy


@dataclass(frozen=True)
class _Job:
    player: str | Attack
    rules: Rules
    oracle: Oracle
    blank: AttackResult
    record: bool
    limited: bool


_Reports = Generator[tuple[AttackResult, float], None, None]  # results so far, with the share that is done


def attack(
    player: str | os.PathLike[str] | Attack,
    k: Count | None = None,
    n: Count | None = None,
    m: Count | None = None,
    *,
    t: int | None = None,
    mask: object = None,
    abstain: bool = False,
    support: Support | None = None,
    exhaustive: bool = False,
    transcripts: bool = False,
    simulate: Count | None = None,
    seed: int = 0,
    timeout: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> AttackResult:
    """The mean accuracy of an attack with k queries on n points with m classes.

    `player` is a function of a `Game`, a built-in name (`small`, `big`, `knockout`, `race`), `FILE.py:NAME`,
    or a strategy (or its JSON file), which brings its own k, n and m. Points are separated unless there is a
    `mask`, the chance that each is robust, or a `support`. Built-in attacks use their closed form, unless
    `exhaustive` or `transcripts` asks for enumeration. `simulate` plays that many random games instead.
    At the `timeout` or at Ctrl-C the result is an interval; a function is only stopped between games.
    """
    deadline = Deadline(timeout)
    name, player = _identify(player)
    rules, claimed = _rules(player, k, n, m, abstain)
    oracle = _oracle(mask, support)
    blank = AttackResult(name, rules.k, rules.n, rules.m, oracle.name, rules.abstain, "enumeration")
    blank = replace(
        blank, t=_attacked_points(player, rules, oracle, t), claimed=claimed if oracle == Oracle() else None
    )
    if simulate is not None:
        if exhaustive or transcripts:
            raise BoundcheckError("--simulate samples games, so it cannot enumerate or list them too.")
        if rules.n > MAX_SIMULATED_POINTS:
            raise LimitError(f"A simulation may have at most {MAX_SIMULATED_POINTS:,} points.")
        runs = read_count("simulate", simulate, at_least=1)
        blank = replace(blank, method="simulation", runs=runs, seed=require_integer("seed", seed, at_least=0))
    elif player == "race":
        raise BoundcheckError("The race attack has no exact evaluation. Use --simulate RUNS for an estimate.")
    elif not (exhaustive or transcripts) and _has_closed_form(player, oracle):
        blank = replace(blank, method="closed form")
    job = _Job(player, rules, oracle, blank, transcripts, limited=timeout is None)

    latest = replace(blank, runs=0) if simulate else blank
    reports = _evaluate(job) if timeout is None or callable(player) else _evaluate_in_worker(job, timeout)
    with suppress(OutOfTime, KeyboardInterrupt), closing(reports):
        for latest, done in reports:
            if not latest.complete:
                deadline.check()
                if progress:
                    progress(done)
    return latest


def _identify(player: object) -> tuple[str, str | Attack]:
    """The attack's name, and the attack itself or the text from which a worker can get it."""
    if callable(player):
        known = {id(function): name for name, function in BUILT_IN.items()}.get(id(player))
        return (known, known) if known else (getattr(player, "__name__", type(player).__name__), player)
    name = str(player)
    if name.lower().endswith(".json"):
        return name, load_strategy(name)
    if name not in BUILT_IN and not split_reference(name):
        raise BoundcheckError(
            f"An attack is {', '.join(BUILT_IN)}, FILE.py:NAME or a strategy's FILE.json, not '{name}'."
            + did_you_mean(name, BUILT_IN) * name.isidentifier()
        )
    return name, name


def _rules(player: object, k: object, n: object, m: object, abstain: bool) -> tuple[Rules, Enclosure | None]:
    """The rules of the game, and the value that a strategy claims under them."""
    sizes, claimed = {"k": k, "n": n, "m": m}, None
    if isinstance(player, Strategy):
        own = {"k": player.k, "n": player.n, "m": player.m}
        for name, size in sizes.items():
            if size is not None and read_count(name, size, at_least=0) != own[name]:
                raise BoundcheckError(f"The strategy is for {name} = {own[name]}, not {size}.")
        sizes, abstain, claimed = dict(own), abstain or player.abstain, Enclosure.of(player.value)
    if missing := [f"-{name}" for name, size in sizes.items() if size is None]:
        raise BoundcheckError(f"Give {' and '.join(missing)}: k queries, n test points and m classes.")
    return Rules(*checked_sizes(*sizes.values()), bool(abstain)), claimed


def _oracle(mask: object, support: Support | None) -> Oracle:
    if support is None:
        return Oracle() if mask is None else Oracle(mask=read_share(mask, "mask"))
    if mask is not None:
        raise BoundcheckError("A mask and a support are two different models. Give one of them.")
    if not isinstance(support, Support):
        raise BoundcheckError("support must come from Support.on_line or Support.in_metric_space.")
    return Oracle(support=support)


def _attacked_points(player: object, rules: Rules, oracle: Oracle, t: int | None) -> int | None:
    if player != "big":
        if t is not None:
            raise BoundcheckError("t belongs to the big attack only.")
        return None
    if t is None:
        phi = phi_min(oracle.support, rules.n, rules.m) if oracle.support else oracle.mask
        t = algorithms.attacked_points(rules.k, rules.n, rules.m, phi)
    t = require_integer("t", t, at_least=1)
    algorithms.require_big(rules.k, rules.n, rules.m, t)
    return t


def _has_closed_form(player: object, oracle: Oracle) -> bool:
    if player == "knockout":
        return oracle == Oracle()
    return player in ("small", "big") and (oracle.support is None or len(oracle.support.mass) == 1)


def _evaluate_in_worker(job: _Job, seconds: float) -> _Reports:
    worker = Worker()
    try:
        yield from worker.stream(_evaluate, job, seconds=seconds)
    except WorkerLost:
        raise BoundcheckError("The attack's process ended early; it may have run out of memory.") from None
    finally:
        worker.kill()


def _evaluate(job: _Job) -> _Reports:
    try:
        if job.blank.method == "closed form":
            yield replace(job.blank, accuracy=Enclosure.of(_closed_form(job)), complete=True), 1
            return
        with _function(job) as function:
            yield from (_simulate if job.blank.method == "simulation" else _enumerate)(function, job)
    except LimitError as error:
        if job.blank.method == "simulation":
            raise
        raise LimitError(f"{error} Use --simulate RUNS for an estimate.") from None


def _function(job: _Job) -> AbstractContextManager[Attack]:
    if not isinstance(job.player, str):
        return nullcontext(job.player)
    if reference := split_reference(job.player):
        return loaded_attack(*reference)
    return nullcontext(partial(algorithms.big, t=job.blank.t) if job.blank.t else BUILT_IN[job.player])


def _closed_form(job: _Job) -> fmpq | arb:
    k, n, m = job.rules.k, job.rules.n, job.rules.m
    if job.player == "knockout":
        return knockout_value(k, n, m)
    if job.blank.t is not None:
        if job.oracle.support:
            return closed_forms.majority_value(n, m)
        return closed_forms.big_value(k, n, m, job.blank.t, job.oracle.mask)
    if job.oracle.support:
        return closed_forms.small_value_on_one_place(k, n, m)
    try:
        return closed_forms.small_value(k, n, m, job.oracle.mask)
    except LimitError:
        if job.oracle.mask != 1:
            raise
    with precision(96):
        return closed_forms.small_value_ball(k, n, m)


def _is_time_to_report() -> Iterator[bool]:
    last = time.monotonic()
    while True:
        due = time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS
        yield due
        if due:
            last = time.monotonic()


def _tallies(function: Attack, job: _Job) -> Iterator[Tally]:
    countable = job.oracle == Oracle() and not job.record
    if isinstance(function, Strategy) and countable and not can_list_labelings(job.rules.n, job.rules.m):
        return count_through(function, limited=job.limited)
    return explore(function, job.rules, job.oracle, record=job.record, limited=job.limited)


def _enumerate(function: Attack, job: _Job) -> _Reports:
    listed: list[Transcript] = []
    for (covered, accuracy, transcript), due in zip(
        _tallies(function, job), _is_time_to_report(), strict=False
    ):
        if transcript:
            listed.append(transcript)
            if len(listed) > MAX_TRANSCRIPTS:
                raise LimitError(f"At most {MAX_TRANSCRIPTS:,} transcripts can be listed.")
        if due and covered < 1:
            yield replace(job.blank, accuracy=Enclosure(accuracy, accuracy + 1 - covered)), float(covered)
    listed.sort(key=lambda transcript: (transcript.coins, transcript.answers))
    yield replace(job.blank, accuracy=Enclosure.of(accuracy), complete=True, transcripts=tuple(listed)), 1


def _simulate(function: Attack, job: _Job) -> _Reports:
    planned, seed, n = job.blank.runs, job.blank.seed, job.rules.n
    assert planned is not None and seed is not None
    tally: Counter[int] = Counter()
    games = simulation.sample(function, job.rules, job.oracle, seed)
    for runs, right, due in zip(range(1, planned + 1), games, _is_time_to_report(), strict=False):
        tally[right] += 1
        if due or runs == planned:
            result = replace(
                job.blank,
                accuracy=simulation.confidence_interval(tally, n, planned),
                complete=runs == planned,
                runs=runs,
                mean=Fraction(sum(right * games for right, games in tally.items()), runs * n),
                standard_error=simulation.standard_error(tally, n),
                confidence=simulation.CONFIDENCE,
            )
            yield result, runs / planned
