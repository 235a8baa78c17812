"""The public names of `boundcheck.papers.learnability`, at the path that users import."""

from boundcheck.papers.learnability import *  # noqa: F403
from boundcheck.papers.learnability import __all__ as __all__
