"""Results in Jupyter: verdicts typeset, and the rest as the terminal shows them."""

from boundcheck.commands.repairing import Repairs
from boundcheck.commands.results import Result, Results
from boundcheck.commands.sharpening.result import Sharp
from boundcheck.commands.verifying import Verification
from boundcheck.papers.learnability import Dimensions
from boundcheck.papers.overfitting import AttackResult, Bounds, Budget
from boundcheck.papers.overfitting.optimum import Optima, Optimum
from boundcheck.report.attack import print_attack
from boundcheck.report.bounds import print_bounds
from boundcheck.report.budget import print_budget
from boundcheck.report.dims import print_dimensions
from boundcheck.report.optimal import print_optima
from boundcheck.report.pages import fragment
from boundcheck.report.repair import print_repairs
from boundcheck.report.sharpen import print_sharp
from boundcheck.report.terminal import recording
from boundcheck.report.verify import print_verification

_FRAME = '<pre style="white-space: pre-wrap; font-family: monospace">{code}</pre>'


def to_html(result: object) -> str:
    if isinstance(result, Result | Results):
        return fragment(result)
    with recording() as record:
        _print(Optima((result,)) if isinstance(result, Optimum) else result)
    return record.export_html(inline_styles=True, code_format=_FRAME)


def _print(result: object) -> None:
    match result:
        case AttackResult():
            print_attack(result, as_json=False)
        case Bounds():
            print_bounds(result, as_json=False, latex=False)
        case Budget():
            print_budget(result, as_json=False)
        case Dimensions():
            print_dimensions(result, None, as_json=False, rows_assumed=False)
        case Optima():
            print_optima(result, as_json=False, wants_tree=result.results[0].strategy is not None)
        case Repairs():
            print_repairs(result, as_json=False)
        case Sharp():
            print_sharp(result, as_json=False)
        case Verification():
            print_verification(result, None, None, as_json=False)
        case _:
            raise TypeError(f"{type(result).__name__} has no display")
