"""Results as pictures. They are drawn from floats, and decide nothing."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from boundcheck.commands.results import Result, Results
from boundcheck.papers.learnability import Dimensions
from boundcheck.papers.overfitting import Bounds
from boundcheck.papers.overfitting.optimum import Optima
from boundcheck.runtime.errors import BoundcheckError
from boundcheck.runtime.files import FilePath, require_writable, write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["plot"]

_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""For each format, the metadata that makes the same picture the same file."""


def require_picture(file: FilePath, against: str | None = None) -> str:
    """The file's format. Refuses what cannot be drawn or written, before the work is done."""
    kind = Path(file).suffix.lower().removeprefix(".")
    if kind not in _UNDATED:
        raise BoundcheckError(f"Cannot draw {file}: its name must end in .png, .svg or .pdf.")
    _require_axis(against)
    require_writable(file)
    return kind


def _require_axis(against: str | None) -> None:
    if against not in (None, "k", "n"):
        raise BoundcheckError(f"A picture is drawn against k or n, not '{against}'.")


def plot(
    result: Result | Results | Bounds | Optima | Dimensions,
    file: FilePath | None = None,
    *,
    against: str | None = None,
) -> "Figure":
    """Draw what `check`, `bounds`, `optimal` or `dims` returned, and save it if a file is named.

    `against` is `k` or `n`, for bounds and optima.
    """
    _require_axis(against)
    kind = None if file is None else require_picture(file)

    import matplotlib.style

    from boundcheck.report.pictures import bounds, canvas, claims, dims

    with matplotlib.style.context(["default", canvas.STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        match result:
            case Result() | Results():
                figure = claims.draw([result] if isinstance(result, Result) else result.results)
            case Bounds():
                figure = bounds.draw_bounds(result, against or "k")
            case Optima():
                figure = bounds.draw_optima(result, against)
            case Dimensions():
                figure = dims.draw(result)
            case _:
                raise BoundcheckError(f"There is no picture of a {type(result).__name__}.")
        if file is not None and kind is not None:
            drawing = io.BytesIO()
            figure.savefig(drawing, format=kind, metadata=_UNDATED[kind])
            write_whole(file, drawing.getvalue())
    return figure
