"""`--plot` and `--html`: refused before the work is done, and written after it."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import require_writable, write_whole

if TYPE_CHECKING:
    from boundcheck.commands.results import Results


def require_outputs(
    *, plot: Path | None = None, against: str | None = None, html: Path | None = None
) -> None:
    if against is not None and plot is None:
        raise BoundcheckError("--against chooses the axis of a picture. Add --plot FILE.")
    if plot is not None:
        from boundcheck.report.pictures import require_picture

        require_picture(plot, against)
    if html is not None:
        require_writable(html)


def write_plot(file: Path | None, result: Any, against: str | None = None) -> None:
    if file is not None:
        from boundcheck.report.pictures import plot

        logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it warns of having no folder for its cache
        plot(result, file, against=against)


def write_page(file: Path | None, run: "Results") -> None:
    if file is not None:
        from boundcheck.report.pages import page

        write_whole(file, page(run))
