"""Which of two models is subtracted from which. It goes by their names alone, so every result agrees."""

import pandas as pd

from prognos_core.methods.catalogue import MODELS

_BASELINES = ("clinical", "random")


def _standing(model: str) -> tuple[int, int, str]:
    """Baselines are lowest. Highest are NetRank and the trees, whose own analyses set them against the rest."""
    if model in _BASELINES:
        return 0, _BASELINES.index(model), model
    if model == "netrank" or model.endswith("trees"):
        return 4, 0, model
    if model in MODELS:
        return 2, list(MODELS).index(model), model
    return 3 if model == "both" else 1, 0, model


def oriented(differences: pd.DataFrame) -> pd.DataFrame:
    """Each row as a model less its comparator: the genes less the clinical variables, and never the reverse."""
    turned = differences.assign(model=differences["less"], less=differences["model"])
    turned["estimate"] = 0 - differences["estimate"]
    for low in (name for name in differences if name.endswith("low")):
        high = f"{low.removesuffix('low')}high"
        turned[low], turned[high] = 0 - differences[high], 0 - differences[low]
    pairs = zip(differences["model"], differences["less"], strict=True)
    backwards = pd.Series([_standing(a) < _standing(b) for a, b in pairs], differences.index, bool)
    return pd.concat([differences[~backwards], turned[backwards]]).sort_index()
