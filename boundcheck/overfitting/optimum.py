"""The public names of `boundcheck.papers.overfitting.optimum`, at the path that users import."""

from boundcheck.papers.overfitting.optimum import *  # noqa: F403
from boundcheck.papers.overfitting.optimum import __all__ as __all__
