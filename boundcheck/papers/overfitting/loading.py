"""A user's attack, from a Python file. The file is code, and is run as such."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from boundcheck.papers.overfitting.game import Attack, describe_failure
from boundcheck.runtime.errors import BoundcheckError, did_you_mean
from boundcheck.runtime.files import read_text

_MAX_BYTES = 2**24
_MODULE = "boundcheck_user_attack"


def split_reference(reference: str) -> tuple[Path, str] | None:
    """The file and the name in `FILE.py:NAME`; a bare `FILE.py` means its function `attack`."""
    if reference.endswith(".py"):
        return Path(reference), "attack"
    file, _, name = reference.rpartition(":")
    return (Path(file), name) if file.endswith(".py") else None


@contextmanager
def loaded_attack(file: Path, name: str) -> Iterator[Attack]:
    """The function, while it can import the modules beside its file. What it prints goes to stderr."""
    source = read_text(file, max_bytes=_MAX_BYTES)
    module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look their module up by name
    module.__file__ = str(file)
    folder = str(file.resolve().parent)
    sys.path.append(folder)
    try:
        with redirect_stdout(sys.stderr):
            try:
                exec(compile(source, file, "exec"), vars(module))
            except (Exception, SystemExit) as error:
                raise BoundcheckError(f"Cannot load {file}: {describe_failure(error)}") from error
            function = getattr(module, name, None)
            if not callable(function):
                defined = [key for key, value in vars(module).items() if inspect.isfunction(value)]
                raise BoundcheckError(f"{file} has no function '{name}'.{did_you_mean(name, defined)}")
            yield function
    finally:
        sys.path.remove(folder)
        sys.modules.pop(_MODULE, None)
