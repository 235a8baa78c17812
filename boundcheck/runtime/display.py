"""How results show themselves in a notebook, without knowing the layer that renders them."""

from collections.abc import Callable

renderers: list[Callable[[object], str]] = []
"""The package adds its renderer when it is imported. The last one is used."""


class Displayed:
    """A result that Jupyter shows as HTML."""

    def _repr_html_(self) -> str:
        return renderers[-1](self)
