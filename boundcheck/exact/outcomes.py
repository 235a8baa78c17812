"""The ways in which a computation can end without a number."""


class Undefined(Exception):
    """The expression certainly has no value here: 1/0, log 0, the root of a negative."""


class Undecided(Exception):
    """Nothing is certain at this precision. It says nothing about the truth."""


class TooLarge(Undecided):
    """More precision would not help: the computation is beyond a size limit."""


class Postponed(TooLarge):
    """Too large for a quick look. A patient level of the ladder may still enclose it."""


class Rejected(Exception):
    """The evidence does not establish what it is offered for."""
