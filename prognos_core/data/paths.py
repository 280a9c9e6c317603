"""Where the dashboard and the bundled data lie."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent

# A wheel carries the dashboard inside the package; a checkout has it beside the package.
DASHBOARD = _PACKAGE / "dashboard" if (_PACKAGE / "dashboard").is_dir() else _PACKAGE.parent
ASSETS = DASHBOARD / "assets"
