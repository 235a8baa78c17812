"""How many verdicts Coq accepts, of those about numbers and elementary functions, and why not the others.

python benchmarks/coq.py FILE.toml ... [--only 'ID*'] [--keep FOLDER]
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from os import cpu_count
from pathlib import Path
from statistics import median

import boundcheck
from boundcheck.claims.elaboration import elaborate
from boundcheck.claims.files import read_claims
from boundcheck.export.syntax import NoExport
from boundcheck.export.theorems import require_numbers
from boundcheck.runtime.workers import allow_forking


def is_covered(claim):
    try:
        require_numbers(elaborate(claim))
    except NoExport:
        return False
    return True


def compiled(file, timeout):
    """What went wrong, if anything, and the seconds that it took."""
    started = time.monotonic()
    try:
        done = subprocess.run(
            ["coqc", "-q", file.name], cwd=file.parent, capture_output=True, timeout=timeout
        )
        fault = "Coq refuses: " + " ".join(done.stderr.decode().split())[:300] if done.returncode else ""
    except subprocess.TimeoutExpired:
        fault = "Coq runs out of time"
    return fault, time.monotonic() - started


def measure(path, folder, options):
    claims = [claim for claim in read_claims(path).claims if fnmatch(claim.id, options.only)]
    covered = [claim.id for claim in claims if is_covered(claim)]
    results = boundcheck.check_all([path], only=covered).results if covered else []
    faults, compiling = {}, {}
    with ThreadPoolExecutor(cpu_count()) as pool:
        files = {}
        for result in (each for each in results if each.verdict in ("proved", "refuted")):
            certificate = folder / ("c_" + re.sub(r"\W", "_", result.id) + ".json")
            certificate.write_text(result.certificate(), encoding="utf-8")
            verified = boundcheck.verify(certificate, coq=True)
            if verified.coq is None:
                faults[result.id] = verified.entries[0].no_export or verified.entries[0].reason
            else:
                files[result.id] = certificate.with_suffix(".v")
                files[result.id].write_text(verified.coq, encoding="utf-8")
        compiling = {name: pool.submit(compiled, file, options.timeout) for name, file in files.items()}
    faults |= {name: job.result()[0] for name, job in compiling.items()}
    for name, fault in faults.items():
        if fault:
            print(f"  {name}: {fault}")
    causes = Counter(re.split("[:`]| of [^te]", fault)[0] for fault in faults.values() if fault)
    seconds = median([job.result()[1] for job in compiling.values()] or [0])
    print(
        f"{path.name}: Coq accepts {len(faults) - causes.total()} of {len(faults)} verdicts,",
        f"in a median of {seconds:.1f} s;",
        f"{len(claims) - len(covered)} claims use other constructs. {json.dumps(causes)}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--only", default="*", help="a pattern for the ids")
    parser.add_argument("--keep", type=Path, help="leave the certificates and Coq's files here")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each run of coqc")
    options = parser.parse_args()
    allow_forking()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.keep or Path(scratch)).mkdir(exist_ok=True)
        for path in options.files:
            measure(path, folder, options)
