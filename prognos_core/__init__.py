"""Prognos: from gene expression and clinical data to an honestly validated prognosis.

The names here are imported on first use, so that `prognos --help` loads no numerical library.
Static checkers read `__init__.pyi`, which `make stub` writes from them.
"""

import importlib
from inspect import getdoc
from typing import Any

from prognos_core.analyses.catalogue import COMMANDS
from prognos_core.version import __version__ as __version__

_HOMES = {
    "Cohort": "data.cohort",
    "Cohorts": "data.cohorts",
    "FigureStyle": "figures.saving.style",
    "PrognosError": "data.errors",
    "Result": "analyses.result",
    "build_model": "methods.catalogue",
    "load_cohort": "readers.cohort",
    "load_cohorts": "store.cohort_file",
    "load_model": "frozen.file",
    "load_project": "project",
    "read_cohort": "store.cohort_file",
    "read_network": "readers.genes.network",
    "read_signature": "readers.genes.signature",
    "save_figure": "figures.saving.files",
    "write_report": "reports.study_files",
    "write_result": "reports.folder",
    **{place.split(":")[1]: f"analyses.{place.split(':')[0]}" for place, _ in COMMANDS.values()},
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'prognos_core' has no attribute '{name}'")
    from prognos_core.readers.settings import DataSettings
    from prognos_core.runtime.keywords import with_keywords

    value = getattr(importlib.import_module(f"prognos_core.{_HOMES[name]}"), name)
    if name == "load_cohort":
        value = with_keywords(value, name, DataSettings, getdoc(value) or "")
    elif hasattr(value, "tell"):
        value = with_keywords(value, name, value.settings, getdoc(value.tell) or f"{value.title}.")
    return globals().setdefault(name, value)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
