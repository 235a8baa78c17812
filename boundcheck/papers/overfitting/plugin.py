"""What the overfitting paper adds to the claim language."""

from pathlib import Path

from boundcheck.claims.plugins import Plugin
from boundcheck.papers.overfitting.vocabulary import FORMULAS, FUNCTIONS, READERS

FACTS = Path(__file__).with_name("facts.toml").read_text(encoding="utf-8")
PLUGIN = Plugin(functions=FUNCTIONS, formulas=FORMULAS, readers=READERS, facts=FACTS)
