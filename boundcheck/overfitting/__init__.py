"""The public names of `boundcheck.papers.overfitting`, at the path that users import."""

from typing import TYPE_CHECKING

from boundcheck.overfitting import optimum as optimum
from boundcheck.papers import overfitting as _paper

if TYPE_CHECKING:
    from boundcheck.papers.overfitting import *  # noqa: F403
else:
    __all__ = _paper.__all__

    def __getattr__(name):
        return getattr(_paper, name)
