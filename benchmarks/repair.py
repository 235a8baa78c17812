"""How many false claims get a proved repair. Run: python benchmarks/repair.py [FILE.toml ...]"""

import sys
import time
from pathlib import Path

import boundcheck
from boundcheck.claims.files import read_claims
from boundcheck.runtime.workers import allow_forking

REFERENCE = Path(__file__).parent.parent / "tests" / "reference" / "inequalities.toml"

if __name__ == "__main__":
    allow_forking()
    for path in map(Path, sys.argv[1:] or [REFERENCE]):
        claims = [claim for claim in read_claims(path).claims if claim.expect in ("refuted", "undefined")]
        repaired = 0
        for claim in claims:
            started, keys = time.monotonic(), claim.to_table(labels=False)
            repairs = boundcheck.repair(keys.pop("show"), **keys).repairs
            repaired += bool(repairs)
            print(
                f"{claim.id:34} {time.monotonic() - started:5.1f} s  {'; '.join(each.text for each in repairs)}"
            )
        print(f"{path.name}: {repaired} of {len(claims)} are repaired.")
