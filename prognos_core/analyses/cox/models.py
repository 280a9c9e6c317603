"""Crude and adjusted hazard ratios: do they hold over time, in every subgroup, and with the gaps filled?"""

from dataclasses import replace

import pandas as pd

from prognos_core.analyses.cox.assumptions import change_numbers, hazards_numbers, spline_numbers
from prognos_core.analyses.cox.settings import CoxSettings
from prognos_core.analyses.cox.specification import Specification, specify
from prognos_core.analyses.cox.subgroups import subgroup_numbers
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.naming import Factors, Kept
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Outcome
from prognos_core.stats.regression.imputation import imputations
from prognos_core.stats.regression.ratios import RatioModel, pooled_table
from prognos_core.stats.regression.variables import complete_rows

_FEW_EVENTS_IN_A_LEVEL = 5


def _table(*parts: tuple[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([part.assign(model=model) for model, part in parts], ignore_index=True)
    return table[list(dict.fromkeys(["model", *table]))]


def _gaps(asked: Specification) -> dict[str, int]:
    counts = {str(column.name): int(column[asked.placed].isna().sum()) for column in asked.columns}
    return {name: count for name, count in counts.items() if count}


def _imputed(asked: Specification, outcome: Outcome, settings: CoxSettings) -> list[tuple[str, pd.DataFrame]]:
    """The seed gives every kind of hazard the same imputations."""
    if not settings.imputations or not _gaps(asked):
        return []
    # In id order, so that the draws do not depend on the order of the file's rows.
    rows = asked.columns[0].index.argsort()
    rows = rows[asked.placed[rows]]
    columns = [column.iloc[rows] for column in asked.columns]
    filled = imputations(columns, asked.outcome[rows], settings.imputations, settings.seed, asked.shapes)
    return [("imputed", pooled_table(filter(None, (asked.fit(each, outcome[rows]) for each in filled))))]


def _competing(asked: Specification, kind: str, settings: CoxSettings) -> Numbers:
    """Fine and Gray's ratios of the event, and the cause-specific ones of the competing event."""
    target = asked.outcome.for_risk()
    model = asked.fit(asked.columns, target)
    assert model is not None
    table = _table((kind, model.table()), *_imputed(asked, target, settings))
    other = asked.fit(asked.columns, replace(asked.outcome, event=asked.outcome.competed, causes=None))
    rows = complete_rows(asked.columns)
    events = {
        str(column.name): column[rows & asked.outcome.event].value_counts()
        for column, factor in zip(asked.columns, asked.factors, strict=True)
        if not factor.numeric
    }
    return {
        "subdistribution_ratios": table.rename(columns={"hazard_ratio": "ratio"}),
        "subdistribution_p": model.wald(model.terms_for(str(asked.columns[0].name))).p,
        "competing_ratios": other and _table((kind, other.table())),
        "competing_events": int(asked.outcome.competed[rows].sum()),
        "thin": [name for name, counts in events.items() if counts.between(1, _FEW_EVENTS_IN_A_LEVEL - 1).any()],
    }


def compute(cohort: Cohort, settings: CoxSettings, kept: Kept | None = None) -> Numbers:
    """`kept` saves scores between calls on one cohort. It changes no number."""
    asked = specify(Factors(cohort, settings, kept), settings)
    full = asked.fit(asked.columns)
    assert full is not None
    kind = "adjusted" if len(asked.columns) > 1 else "crude"
    alone = [asked.fit([column]) for column in asked.columns] if kind == "adjusted" else []
    crude = [("crude", model.table()) for model in alone if isinstance(model, RatioModel)]
    return {
        "factors": asked.factors,
        "variables": list(asked.texts),
        "strata": asked.strata,
        "hazard_ratios": _table(*crude, (kind, full.table()), *_imputed(asked, asked.outcome, settings)),
        "p": full.test(str(asked.columns[0].name)).p,
        "patients": len(full.outcome),
        "events": int(full.outcome.event.sum()),
        "terms": full.degrees,
        "gaps": _gaps(asked),
        **(subgroup_numbers(asked) if asked.subgroups else {}),
        **(change_numbers(asked, full) if asked.shapes.varying else {}),
        **(spline_numbers(asked, full) if asked.shapes.splines else {}),
        **({} if asked.outcome.causes is None else _competing(asked, kind, settings)),
        **hazards_numbers(asked, full),
    }
