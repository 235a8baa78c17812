"""A sign of life during a long run. Most runs end before one is due, and never pay for it."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_DELAY = 0.4


@contextmanager
def claim_progress(*, at_once: bool = False) -> Iterator[Callable[[int, int], None]]:
    """A count of the claims done, on a terminal only. With `at_once`, it does not wait for the first count."""
    finished, text = threading.Event(), "Checking"

    def display() -> None:
        from boundcheck.report.terminal import console  # Rich loads while the workers search

        if console(stderr=True).is_terminal and not finished.wait(_DELAY):
            with console(stderr=True).status(text) as status:
                while not finished.wait(0.1):
                    status.update(text)

    thread = threading.Thread(target=display, daemon=True)

    def show(done: int, total: int) -> None:
        nonlocal text
        if total > 1:
            text = f"Checking: {done} of {total} claims done. Ctrl-C keeps those."
        if thread.ident is None:
            thread.start()  # not sooner: workers can be forked only while there is no other thread

    try:
        if at_once and sys.stderr is not None and sys.stderr.isatty():
            show(0, 1)
        yield show
    finally:
        finished.set()
        if thread.ident is not None:
            thread.join()
