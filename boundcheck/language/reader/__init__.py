r"""From LaTeX mathematics to the trees of typed claims. No token is dropped: it is read, named or refused.

    for reading in readings([r"\log n/\delta", r"\|x - y\|^2 + \mathbb{E}[Z^2]"], scope):
        left, right = reading.trees

Give the sides of a step together, with macros expanded, so that they share their names and choices.
A text with a relation in it gives a condition: a chain, a list, `x \in (0, 1]`, `… \text{for all } …`.
Rows, `&`, sizes, spaces, labels and a closing comma or full stop may stay in. A trailing reason may not.

`readings` is lazy, and yields the most usual reading first; `read` gives only that. Where there is none,
`Unreadable` is raised, and its `construct` names what stopped the reader. A `Reading` has:

    trees                  one for each text; `to_text` writes it as a claim takes it
    choices                how each ambiguous piece was read; `str(choice)` is a sentence
    unknowns               by name: what was not understood, with its `tex`, `indices` and evident bounds.
                           A mean or a supremum has a `frame` and an `inside`, which can be read in turn.
    facts                  those bounds as conditions, for `assume`
    declarations, kinds    the vectors, sequences and functions, for `declare`
    integers, counts       for `int`. `n \in \mathbb{N}` leaves `1 <= n` in the tree, and n in `integers`.
    spellings              the LaTeX of each name
    scope                  pass it when reading the step's context, and names, kinds and choices agree

A name depends only on its text, and on whether its letter is a sequence: `\hat\mu` is `muhat`, `x^*` is `xstar`,
and `x_k` is a variable unless x is a sequence. So call `survey` on the formulas nearby first, and pass its
scope: from `x_{k+1}` it learns that x is a sequence, and from `f(x)` that f(a + b) is no product.
What is known for certain goes in `Scope(variables=…, functions=…)`.

The stages are `layout` (source to nodes), `naming`, `expressions` and the modules that it calls
(nodes to trees), and `kinds`. Wherever they meet two readings they ask `State.choose`.
"""

from boundcheck.language.reader.enumeration import names, read, readings, survey
from boundcheck.language.reader.nodes import Unreadable
from boundcheck.language.reader.results import Choice, Reading, Scope, Unknown

__all__ = ["Choice", "Reading", "Scope", "Unknown", "Unreadable", "names", "read", "readings", "survey"]
