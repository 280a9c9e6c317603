"""Do hazard ratios stay the same over time? The score test of R's cox.zph, since survival 3.0."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from prognos_core.data.outcome import Survival
from prognos_core.stats.regression.likelihood import WIDEST_SCORES, independent
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.regression.risk_sets import RiskSets
from prognos_core.stats.survival.curves import kaplan_meier

GLOBAL = "All together"


@dataclass(frozen=True, eq=False)
class HazardsCheck:
    """Attributes:
    table: Variable, chi_square, df and p; the last row tests all variables together.
    time: Of each event, in order.
    progress: The time scale of the test: one less the Kaplan-Meier curve just before each event.
    residuals: Scaled Schoenfeld residuals, (events, terms): a noisy view of each log hazard ratio at that time.
    """

    table: pd.DataFrame
    time: np.ndarray
    progress: np.ndarray
    residuals: np.ndarray


def check_hazards(model: RatioModel) -> HazardsCheck:
    """Terms without a finite ratio are not tested."""
    fit, x, outcome, variables = model.fit, model.terms.to_numpy(float), model.target, model.variables
    assert isinstance(outcome, Survival)
    coefficients, errors = fit.estimates
    sets, curve = RiskSets(outcome), kaplan_meier(cast(Survival, model.outcome))
    progress = 1 - np.r_[1, curve.survival][np.searchsorted(curve.time, sets.times)]
    drift = progress - progress.sum() / max(len(progress), 1)
    score = (x - fit.centre) @ coefficients
    weight = np.exp(np.maximum(score - score.max(), -WIDEST_SCORES))
    spread = np.where(errors > 0, x.std(axis=0), np.inf)
    scaled = (x - fit.centre) / spread
    total = sets.at_risk(weight)
    means = sets.at_risk(scaled * weight[:, None]) / total[:, None]
    plain, mixed, drifting = (
        (scaled.T * (weight * sets.accumulated(factor / total))) @ scaled - (means.T * factor) @ means
        for factor in (drift**0, drift, drift**2)
    )
    least = 1e-8 * len(x)
    fitted = independent(plain, least)
    inverse = np.zeros_like(plain)
    inverse[np.ix_(fitted, fitted)] = np.linalg.inv(plain[np.ix_(fitted, fitted)])
    information = drifting - mixed @ inverse @ mixed
    schoenfeld = scaled[sets.rows] - pd.DataFrame(means).groupby(sets.tie).transform("mean").to_numpy()
    gradient = drift @ schoenfeld

    def test(chosen: np.ndarray) -> tuple[float, int, float]:
        terms = np.flatnonzero(chosen & fitted & ~fit.separated)
        terms = terms[independent(information[np.ix_(terms, terms)], least)]
        statistic = float(gradient[terms] @ np.linalg.solve(information[np.ix_(terms, terms)], gradient[terms]))
        return (statistic, len(terms), float(chdtrc(len(terms), statistic))) if len(terms) else (np.nan, 0, np.nan)

    rows = [(name, *test(np.array(variables) == name)) for name in dict.fromkeys(variables)]
    table = pd.DataFrame([*rows, (GLOBAL, *test(fitted))], columns=["variable", "chi_square", "df", "p"])
    residuals = coefficients + len(drift) * schoenfeld @ inverse / spread
    residuals, order = np.where(fitted & ~fit.separated, residuals, np.nan), np.argsort(sets.times, kind="stable")
    return HazardsCheck(table, sets.times[order], progress[order], residuals[order])
