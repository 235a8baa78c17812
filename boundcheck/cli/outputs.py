"""`--certificate`, `--html` and `--plot`: refused before the work is done, and written after it."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import require_writable, write_whole

if TYPE_CHECKING:
    from boundcheck.commands.results import Results


def require_outputs(
    *,
    plot: Path | None = None,
    against: str | None = None,
    html: Path | None = None,
    certificate: Path | None = None,
) -> None:
    if against is not None and plot is None:
        raise BoundcheckError("--against chooses the axis of a picture. Add --plot FILE.")
    if plot is not None:
        from boundcheck.report.pictures import require_picture

        require_picture(plot, against)
    for file in filter(None, (html, certificate)):
        require_writable(file)


@contextmanager
def saving(
    result: Any,
    *,
    plot: Path | None = None,
    against: str | None = None,
    html: Path | None = None,
    certificate: Path | None = None,
) -> Iterator[None]:
    """Write the files after the block that prints, even if it meets a closed pipe or another file fails."""
    with ExitStack() as afterwards:
        afterwards.callback(_write_plot, plot, result, against)
        afterwards.callback(_write_page, html, result)
        afterwards.callback(_write_certificate, certificate, result)
        yield
        sys.stdout.flush()


def _write_certificate(file: Path | None, run: "Results") -> None:
    if file is None:
        return
    if (text := run.certificate()) is None:
        from boundcheck.report.check import print_no_certificate

        print_no_certificate(file)
    else:
        write_whole(file, text)


def _write_plot(file: Path | None, result: Any, against: str | None = None) -> None:
    if file is not None:
        import logging

        from boundcheck.report.pictures import plot

        logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it warns of having no folder for its cache
        plot(result, file, against=against)


def _write_page(file: Path | None, run: "Results") -> None:
    if file is not None:
        from boundcheck.report.pages import page

        write_whole(file, page(run))
