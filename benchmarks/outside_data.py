"""Where tests and benchmarks find the public data that may not be redistributed. docs/testing.md lists them."""

import os
from pathlib import Path

VARIABLE = "PROGNOS_TEST_DATA"
NAMED = os.environ.get(VARIABLE)
EXTERNAL = Path(NAMED).resolve() if NAMED else Path(__file__).resolve().parents[2] / "shared/data/external"
