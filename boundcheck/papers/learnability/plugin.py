"""What the dimension paper adds to the claim language."""

from boundcheck.claims.plugins import Plugin
from boundcheck.papers.learnability.claims.evidence import accept_classes
from boundcheck.papers.learnability.claims.ranges import read_class_range
from boundcheck.papers.learnability.claims.search import class_findings
from boundcheck.papers.learnability.claims.vocabulary import FORMULAS, FUNCTIONS, READERS

PLUGIN = Plugin(
    functions=FUNCTIONS,
    formulas=FORMULAS,
    readers=READERS,
    read_range=read_class_range,
    search=class_findings,
    checkers={"classes": accept_classes},
)
