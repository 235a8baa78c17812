"""Check the bounds in learning-theory papers exactly."""

from boundcheck.runtime.errors import BoundcheckError

__version__ = "0.1.0"
__all__ = ["BoundcheckError"]
