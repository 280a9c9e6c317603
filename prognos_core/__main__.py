import sys

from prognos_core.cli import main

sys.exit(main())
