"""Estimators, their preprocessing, and the list of models.

scikit-learn takes as long to import as all else that a light command needs. So a module that such a command loads
writes `methods.RiskModel` in its annotations: the names here are imported on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sklearn.base import clone as clone

    from prognos_core.methods.base import RiskModel as RiskModel
    from prognos_core.methods.foreign import as_risk_model as as_risk_model

_HOMES = {"clone": "sklearn.base", "RiskModel": f"{__name__}.base", "as_risk_model": f"{__name__}.foreign"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)
