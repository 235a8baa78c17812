"""What a plug-in is made of. See docs/plugins.md."""

from boundcheck.claims.formula import Formula
from boundcheck.claims.plugins import Plugin
from boundcheck.language.signatures import Function, Kind

__all__ = ["Formula", "Function", "Kind", "Plugin"]
