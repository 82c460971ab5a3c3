"""Records that edited code still does what it did (docs/development.md).

same-results  the code that looks at photos gives the results that users have stored
tuned         the tuned networks equal the plain ones as they now stand
"""

import json
import sys

from privlens.core.files import write_json
from privlens.core.fingerprints import SAME_RESULTS, code_digest, module_digest
from privlens.models.fast import EQUALS, TRAINING, TUNED_FROM


def same_results() -> None:
    known = json.loads(SAME_RESULTS.read_bytes())
    write_json(SAME_RESULTS, {name: e | {"code": code_digest(name)} for name, e in known.items()})


def tuned() -> None:
    modules = sorted({TRAINING, *(code.partition(":")[0] for code in EQUALS)})
    write_json(TUNED_FROM, {module: module_digest(module) for module in modules})


if __name__ == "__main__":
    for claim in sys.argv[1:]:
        {"same-results": same_results, "tuned": tuned}[claim]()
