"""Is each ratio the same at all times, and each number's effect a straight line? And what to do if not."""

import numpy as np
import pandas as pd

from prognos_core.analyses.cox.coding import has_levels
from prognos_core.analyses.cox.specification import Specification
from prognos_core.analyses.result import Numbers
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.regression.variables import complete_rows
from prognos_core.stats.survival.proportional_hazards import check_hazards

_MOST_STRATA_OFFERED = 8
_POINTS_ON_A_CURVE = 101
_TEST = ["chi_square", "df", "p"]


def _remedy(asked: Specification, tests: pd.DataFrame) -> dict[str, str]:
    """Strata assume nothing about time, but cost the variable its ratio and need a few levels. Else two periods."""
    each = tests.iloc[:-1].dropna().sort_values("p")
    if tests["p"].iloc[-1] >= 0.05 and each["p"].iloc[0] * len(each) >= 0.05:
        return {}
    factors = dict(zip(asked.texts, asked.factors, strict=True))
    for name in each["variable"][(each["p"] < 0.05) | (each["p"] == each["p"].iloc[0])]:
        factor = factors[name]
        if name in asked.shapes.splines:
            continue
        if factor is not asked.factors[0] and has_levels(factor) and factor.values.nunique() <= _MOST_STRATA_OFFERED:
            return {"setting": "strata", "variable": name, "factor": asked.texts[name]}
        if name not in asked.shapes.varying and not (factor is asked.factors[0] and asked.subgroups):
            return {"setting": "varying", "variable": name, "factor": asked.texts[name]}
    return {}


def hazards_numbers(asked: Specification, model: RatioModel) -> Numbers:
    """The tests, and the residuals of the variable with the smallest p."""
    check = check_hazards(model)
    if (each := check.table.iloc[:-1].dropna()).empty:
        return {}
    worst = each.loc[each["p"].idxmin()]
    terms = model.terms_for(worst["variable"]) & np.isfinite(check.residuals).all(axis=0) & ~model.bends
    return {
        "proportional_hazards": check.table,
        "worst": worst.to_dict(),
        "remedy": _remedy(asked, check.table),
        "residuals": pd.DataFrame(check.residuals[:, terms], columns=model.terms.columns[terms]),
        "event_times": check.time,
        "progress": check.progress,
    }


def change_numbers(asked: Specification, model: RatioModel) -> Numbers:
    """Each variable's two ratios against one, by likelihood ratio."""
    rows = []
    for name in asked.shapes.varying:
        constant = RatioModel.of(asked.columns, asked.outcome, shapes=asked.shapes.without(name))
        assert constant is not None
        rows.append((name, asked.shapes.change, *model.against(constant.fit)[:3]))
    return {"change": asked.shapes.change, "changes": pd.DataFrame(rows, columns=["variable", "time", *_TEST])}


def spline_numbers(asked: Specification, model: RatioModel) -> Numbers:
    """Each curve against the median patient, over all but the outer hundredths; and Wald tests, as in rms."""
    rows, curves, tests = complete_rows(asked.columns), [], []
    for column in asked.columns:
        if (name := str(column.name)) in asked.shapes.splines:
            low, median, high = column[rows].quantile([0.01, 0.5, 0.99])
            curve = model.curve(name, np.linspace(low, high, _POINTS_ON_A_CURVE), median)
            curves.append(curve.assign(variable=name, reference=median)[["variable", "reference", *curve]])
            own = model.terms_for(name)
            tests += [
                (name, "any effect", *model.wald(own)[:3]),
                (name, "linearity", *model.wald(own & model.bends)[:3]),
            ]
    return {
        "splines": pd.concat(curves, ignore_index=True),
        "linearity": pd.DataFrame(tests, columns=["variable", "test", *_TEST]),
        "knots": {name: spline.knots for name, spline in asked.shapes.splines.items()},
    }
