"""The vocabulary that every claim has."""

from boundcheck.algebra.records import Law, Operator, Vocabulary
from boundcheck.builtins import binders, functions, laws
from boundcheck.runtime.discovery import modules_of

_RECORDS = [
    record
    for package in (functions, binders, laws)
    for module in modules_of(package)
    for record in getattr(module, "RECORDS", ())
]
BUILTINS = Vocabulary(
    {record.name: record for record in _RECORDS if isinstance(record, Operator)},
    {record.name: record for record in _RECORDS if isinstance(record, Law)},
)
assert len(BUILTINS.operators) + len(BUILTINS.laws) == len(_RECORDS), "two records have one name"
