"""Mine adjusted for theirs, in one cohort."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.stats.regression.ratios import RatioModel

NOTHING, ALL = "nothing", "all"


def adjusted_ratios(cohort: Cohort, mine: pd.Series, theirs: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The ratio per SD of `mine`, adjusted for nothing, each of `theirs` and all of them; then with the covariates too.

    Columns: adjusted_for, with_clinical, log_ratio, error, ratio, low, high, p (Wald), patients, events, terms, note.
    A column that is `mine` or one of `theirs` is not entered again as a covariate.
    """
    if not mine.std() > 0:
        raise PrognosError(f"'{mine.name}' has no two different values among these patients. Choose another score.")
    target, first = cohort.target(), (mine / mine.std()).rename("score:mine")
    rivals = {name: values.rename(f"rival:{name}") for name, values in theirs.items()}
    sets = {NOTHING: [], **{name: [values] for name, values in rivals.items()}}
    sets |= {ALL: list(rivals.values())} if len(rivals) > 1 else {}
    clinic = [cohort.clinical[name] for name in cohort.covariates if name != mine.name]
    rows = []
    for with_clinical in (False, True) if clinic else (False,):
        for name, others in sets.items():
            entered = {each.name for each in others}
            covariates = [each for each in clinic if with_clinical and f"rival:{each.name}" not in entered]
            # Mine comes last, so that it is the one that gives way if it only repeats the others.
            model = RatioModel.of([*others, *covariates, first], target)
            row = {"adjusted_for": name, "with_clinical": with_clinical}
            if model is None:
                rows.append(row | {"note": "no event among the patients with every value"})
                continue
            found = model.table().rename(columns={f"{target.ratio}_ratio": "ratio"}).iloc[-1]
            error = model.fit.estimates[1][-1] if np.isfinite(found["p"]) else np.nan
            rows.append(
                row | dict(found) | {"log_ratio": np.log(found["ratio"]), "error": error, "terms": model.degrees}
            )
    numbers = ["log_ratio", "error", "ratio", "low", "high", "p", "patients", "events", "terms"]
    return pd.DataFrame(rows, columns=["adjusted_for", "with_clinical", *numbers, "note"])
