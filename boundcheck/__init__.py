"""Check the bounds in learning-theory papers exactly.

Each name is imported on first use, so that `import boundcheck` and `--help` are quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from boundcheck.runtime.display import renderers as _renderers
from boundcheck.runtime.errors import BoundcheckError

if TYPE_CHECKING:
    from boundcheck.commands.auditing import Audit, audit
    from boundcheck.commands.checking import check, check_all
    from boundcheck.commands.repairing import Repairs, repair
    from boundcheck.commands.results import Result, Results
    from boundcheck.commands.scanning import scan
    from boundcheck.commands.scanning.results import Scan
    from boundcheck.commands.sharpening import Sharp, sharpen
    from boundcheck.commands.verifying import Verification, verify
    from boundcheck.papers.learnability import dims
    from boundcheck.papers.overfitting import attack, bounds, budget
    from boundcheck.papers.overfitting.optimum import optimal
    from boundcheck.report.pages import page
    from boundcheck.report.pictures import plot

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "BoundcheckError",
    "Repairs",
    "Result",
    "Results",
    "Scan",
    "Sharp",
    "Verification",
    "attack",
    "audit",
    "bounds",
    "budget",
    "check",
    "check_all",
    "dims",
    "optimal",
    "page",
    "plot",
    "repair",
    "scan",
    "sharpen",
    "verify",
]

_HOMES = {
    "papers.learnability": ("dims",),
    "papers.overfitting": ("attack", "bounds", "budget"),
    "papers.overfitting.optimum": ("optimal",),
    "commands.auditing": ("Audit", "audit"),
    "commands.checking": ("check", "check_all"),
    "commands.repairing": ("Repairs", "repair"),
    "commands.results": ("Result", "Results"),
    "commands.scanning": ("scan",),
    "commands.scanning.results": ("Scan",),
    "commands.sharpening": ("Sharp", "sharpen"),
    "commands.verifying": ("Verification", "verify"),
    "report.pages": ("page",),
    "report.pictures": ("plot",),
}

if not TYPE_CHECKING:  # a type checker would take every misspelt name for valid

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _to_html(result: object) -> str:
    from boundcheck.report.notebook import to_html

    return to_html(result)


_renderers.append(_to_html)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
