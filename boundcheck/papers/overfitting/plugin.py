"""What the overfitting paper adds to the claim language."""

from boundcheck.claims.plugins import Plugin
from boundcheck.papers.overfitting.vocabulary import FORMULAS, FUNCTIONS, READERS

PLUGIN = Plugin(functions=FUNCTIONS, formulas=FORMULAS, readers=READERS)
