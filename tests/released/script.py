"""Public calls of the first release. Never change this file: it must keep printing what `output.txt` holds."""

import importlib
import json
from pathlib import Path

import boundcheck
from boundcheck import dimensions

HERE = Path(__file__).parent
result = boundcheck.check("p*(1-p)^n <= 1/(3n)", int="n", assume="n >= 1, 0 <= p <= 1", timeout=60)
print(result.verdict, result.witness["n"], result.exit_code, result.sides.relation)
print(boundcheck.check("Gamma(1 - Gamma) <= 1/4", timeout=60).verdict)
print([each.verdict for each in boundcheck.check_all([{"show": "x^2 >= 0"}], timeout=60).results])
print(boundcheck.verify(HERE / "certificate.json").verdict)
print(boundcheck.sharpen("x*(1 - x) <= c", constant="c").holds.value)
print([each.verdict for each in boundcheck.audit("overfitting", only="thm3-block-step").results])
print(boundcheck.dims(dimensions.hypothesis_class([[0, 0], [0, 1], [1, 0], [1, 1]]))["vc"].low)
print(boundcheck.optimal(2, 3, 2).results[0].low)
for module, names in json.loads((HERE / "names.json").read_text()).items():
    print(module, [name for name in names if not hasattr(importlib.import_module(module), name)])
