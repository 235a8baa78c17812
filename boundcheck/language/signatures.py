"""Functions that the language can call besides its built-in ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class Kind:
    """What an argument or a result is. A plug-in may make its own."""

    value: str
    term: "Kind | None" = None
    """For a sequence, the kind of its terms."""
    INTEGER: ClassVar["Kind"]
    NUMBER: ClassVar["Kind"]
    CLASS: ClassVar["Kind"]
    SUPPORT: ClassVar["Kind"]
    POINTS: ClassVar["Kind"]
    VECTOR: ClassVar["Kind"]
    FUNCTION: ClassVar["Kind"]
    FUNCTION_OF_VECTOR: ClassVar["Kind"]
    LAW: ClassVar["Kind"]

    def sequence(self) -> "Kind":
        return Kind("a sequence" if self is Kind.NUMBER else f"a sequence, each term {self.value}", self)

    @property
    def numeric(self) -> bool:
        return self in (Kind.INTEGER, Kind.NUMBER)


Kind.INTEGER, Kind.NUMBER, Kind.CLASS = Kind("an integer"), Kind("a number"), Kind("a class")
Kind.SUPPORT, Kind.POINTS = Kind("a support"), Kind("a set of points")
Kind.VECTOR, Kind.LAW = Kind("a vector"), Kind("a law")
Kind.FUNCTION, Kind.FUNCTION_OF_VECTOR = Kind("a function of a number"), Kind("a function of a vector")


@dataclass(frozen=True)
class Function:
    """A function that a program computes exactly.

    `compute` gets an `int` for INTEGER, a `Fraction` for NUMBER, and a hashable object otherwise.
    It raises `LimitError` at a size that it cannot finish, and `BoundcheckError` where it has no value.
    `cost` gets the same arguments, however absurd, and guesses the work in microseconds.
    """

    name: str
    parameters: Mapping[str, Kind]
    result: Kind
    compute: Callable[..., Any]
    cost: Callable[..., float] = lambda *_: 100
    symmetries: frozenset[str] = frozenset()
    """Changes of its arguments that leave its value alone. A search may skip what they make alike."""
    reserved: ClassVar[bool] = True

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.parameters)})"

    def takes(self, count: int) -> bool:
        return count == len(self.parameters)
