"""`make tuned`: records that the tuned networks equal the plain ones as they now stand."""

from privlens.core.files import write_json
from privlens.core.fingerprints import module_digest
from privlens.models.fast import EQUALS, TRAINING, TUNED_FROM

if __name__ == "__main__":
    modules = sorted({TRAINING, *(code.partition(":")[0] for code in EQUALS)})
    write_json(TUNED_FROM, {module: module_digest(module) for module in modules})
