"""What an expression can be over a whole box of points, by interval arithmetic.

The answers are one-sided: a range holds every value that the expression takes, and `may_be` is
False only when it is certain. Whatever is not understood gets the whole line.
"""

from collections.abc import Mapping

from boundcheck.builtins.vocabulary import BUILTINS
from boundcheck.exact.interval import Interval
from boundcheck.language.tree import CONNECTIVES, RELATIONS, Expr, Num, Op, Var, infinity, is_condition

Box = Mapping[str, Interval]


def may_be(truth: bool, condition: Expr, box: Box) -> bool:
    """Could the condition be defined, and have this truth value, somewhere in the box?"""
    assert isinstance(condition, Op)
    name, args = condition.name, condition.args
    if name == "not":
        return may_be(not truth, args[0], box)
    if name in RELATIONS:
        signs = (range_of(args[0], box) - range_of(args[1], box)).signs()
        return bool(signs & RELATIONS[name] if truth else signs - RELATIONS[name])
    if name not in CONNECTIVES:
        return True
    answers = (may_be(truth, arg, box) for arg in args)
    return all(answers) if (name == "and") == truth else any(answers)


def range_of(expr: Expr, box: Box) -> Interval:
    if isinstance(expr, Num):
        return Interval.point(expr.value)
    if isinstance(expr, Var):
        return box.get(expr.name, Interval())
    if infinity(expr):
        return Interval()
    record = BUILTINS.operators.get(expr.name)
    if record is None or is_condition(expr):
        return Interval()
    if record.span is None:
        return (
            range_of(record.written_out(*expr.args), box)
            if record.definition and expr.size < 50
            else Interval()
        )
    return record.span(*(range_of(arg, box) for arg in expr.args))
