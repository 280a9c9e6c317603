"""Which genes go with survival, once the number of genes is allowed for?"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.circularity import add_fingerprints
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.factors import clinical_factors, outcome_with_events
from prognos_core.analyses.survival.naming import Factors, FactorSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.moments import gene_moments, outlier_shares
from prognos_core.data.outcome import Survival
from prognos_core.methods.encoding import MOST_GAPS
from prognos_core.runtime.settings import setting
from prognos_core.runtime.workers import run_tasks
from prognos_core.stats.intervals import Z95
from prognos_core.stats.regression.ratios import SEPARATES, RatioModel
from prognos_core.stats.screens import false_discovery_rate
from prognos_core.stats.survival.cox_screen import GeneFits, cox_screen

ONE_VALUE = "one patient's value makes up most of its variance"
_MOST_TERMS = 30
# A part takes under a second. With fewer parts than this, starting other processes costs more than they save.
_CELLS_IN_A_PART = 4_000_000
_FEWEST_PARTS = 5


class ScreenSettings(AnalysisSettings):
    adjust: tuple[str, ...] = setting(
        (), "Adjust for", "Clinical columns to put in every gene's model.", main=True, options=clinical_factors
    )
    fdr: float = setting(
        0.05, "False discovery rate", "Genes below it count as found.", low=0.0001, high=0.5, main=True
    )


def _covariates(cohort: Cohort, names: tuple[str, ...]) -> pd.DataFrame:
    """Regression columns, for the patients who have them all."""
    if not names:
        return cohort.clinical[[]]
    factors = Factors(cohort, FactorSettings())
    columns = [factors.get(f"clinical:{name}").column() for name in dict.fromkeys(names)]
    model = RatioModel.of(columns, cohort.survival())
    if model is None or model.degrees > _MOST_TERMS or model.degrees + 1 >= model.outcome.event.sum():
        raise PrognosError(
            f"Adjusting for {some(names)} takes more terms than {_MOST_TERMS}, or than there are events among the "
            "patients with every value. Adjust for fewer columns."
        )
    if model.fit.separated.any() and model.table()["hazard_ratio"].isna().all():
        raise PrognosError(f"{some(model.terms.columns[model.fit.separated])} {SEPARATES}. Do not adjust for it.")
    return model.terms


def _fit_part(x: np.ndarray, outcome: Survival, covariates: np.ndarray, genes: slice) -> GeneFits:
    return cox_screen(x[:, genes], outcome, covariates)


def _fit_genes(x: np.ndarray, outcome: Survival, covariates: np.ndarray) -> GeneFits:
    count = x.size * (1 + covariates.shape[1]) // _CELLS_IN_A_PART
    edges = np.linspace(0, x.shape[1], (count if count >= _FEWEST_PARTS else 1) + 1, dtype=int)
    parts = [slice(start, end) for start, end in pairwise(edges)]
    fits = run_tasks(_fit_part, (x, outcome, covariates), parts, "Fitting a Cox model for each gene")
    return GeneFits(*np.hstack(list(fits)))


def compute(cohort: Cohort, settings: ScreenSettings) -> Numbers:
    outcome = outcome_with_events(cohort)
    covariates = _covariates(cohort, settings.adjust)
    rows = cohort.samples.isin(covariates.index)
    x, outcome = cohort.expression.to_numpy(), outcome[rows]
    moments = gene_moments(x)
    sd = moments[1]
    if not rows.all():
        moments = gene_moments(x := x[rows])
    count = moments[2]
    fits = _fit_genes(x, outcome, covariates.to_numpy(float))
    tested = ~np.isnan(fits.coefficient) & (count >= len(x) * (1 - MOST_GAPS))
    if not tested.any():
        raise PrognosError(
            "No gene varies and is measured in at least half of the patients. Load an expression matrix."
        )
    coefficient = np.where(np.isinf(fits.coefficient), np.nan, fits.coefficient)
    p = np.where(tested, chdtrc(1, fits.likelihood_ratio), np.nan)
    with np.errstate(over="ignore"):
        ratio, low, high = (np.exp((coefficient + z * fits.error) * sd) for z in (0, -Z95, Z95))
    table = pd.DataFrame(
        {
            "gene": cohort.genes,
            "hazard_ratio": ratio,
            "low": low,
            "high": high,
            "p": p,
            "fdr": false_discovery_rate(p),
            "patients": count.astype(int),
            "coefficient": coefficient,
            "error": fits.error,
            "wald_p": 2 * ndtr(-np.abs(coefficient / fits.error)),
            "note": np.select(
                [np.isinf(fits.coefficient), outlier_shares(x, *moments) > 0], [SEPARATES, ONE_VALUE], ""
            ),
        }
    )
    numbers = {
        "screen": table[tested].sort_values(["p", "gene"], ignore_index=True),
        "harmful": int(((table["fdr"] < settings.fdr) & (fits.coefficient > 0)).sum()),
        "patients": len(x),
        "events": int(outcome.event.sum()),
    }
    add_fingerprints(numbers, cohort.expression, "screen")
    return numbers
