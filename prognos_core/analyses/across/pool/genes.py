"""Every gene's hazard ratio, pooled over several cohorts."""

from typing import Literal

import numpy as np
import pandas as pd

from prognos_core.analyses.across.lined_up.lining import AcrossSettings, shared_columns
from prognos_core.analyses.across.pool.variables import adjusters, interval_setting, spelled_out
from prognos_core.analyses.result import Numbers
from prognos_core.analyses.survival.naming import FactorSettings
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.errors import PrognosError
from prognos_core.data.moments import gene_moments
from prognos_core.data.signature import FINGERPRINTS
from prognos_core.methods.encoding import MOST_GAPS
from prognos_core.runtime.progress import report
from prognos_core.runtime.settings import setting
from prognos_core.stats.pooling import pool
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.samples.fingerprint_cells import to_cells
from prognos_core.stats.samples.fingerprints import Fingerprints
from prognos_core.stats.screens import false_discovery_rate
from prognos_core.stats.survival.cox_screen import cox_screen

# A last step of a thousandth of a standard error leaves six digits of a ratio, and four of its error.
_TOLERANCE = 1e-6


class PoolGenesSettings(AcrossSettings):
    adjusted: bool = setting(False, "Adjust for covariates", "Put each cohort's covariates in its models.", main=True)
    adjust: tuple[str, ...] = setting(
        (), "Or adjust for", "Clinical columns that every cohort has.", main=True, options=shared_columns
    )
    fdr: float = setting(
        0.05, "False discovery rate", "Genes below it count as found.", low=0.0001, high=0.5, main=True
    )
    fewest_cohorts: int | None = setting(
        None, "Fewest cohorts", "How many must have measured a gene. By default, over half.", low=2
    )
    interval: Literal["hartung-knapp", "normal"] = interval_setting("normal")

    def idle(self) -> dict[str, str]:
        return {"adjusted": "the columns to adjust for are named"} if self.adjust else {}


def _covariates(cohort: Cohort, named: list[str] | None) -> tuple[list[str], pd.DataFrame]:
    """Their names, and regression columns for the patients who have them all."""
    if not (factors := adjusters(cohort, named, FactorSettings())):
        return [], cohort.clinical[[]]
    model = RatioModel.of([each.column() for each in factors], cohort.survival())
    if model is None or model.degrees + 1 >= model.outcome.event.sum():
        raise PrognosError(
            f"In '{cohort.name}', the patients with every covariate have too few events for so many terms. Name "
            "fewer columns in `adjust`, or leave that cohort out."
        )
    return [each.name for each in factors], model.terms


def _per_sd(cohort: Cohort, covariates: pd.DataFrame) -> np.ndarray:
    """Each gene's log hazard ratio per SD, and its error."""
    rows, x = cohort.samples.isin(covariates.index), cohort.expression.to_numpy()
    _, sd, count = gene_moments(x)
    fits = cox_screen(x if rows.all() else x[rows], cohort.survival()[rows], covariates.to_numpy(float), _TOLERANCE)
    usable = np.isfinite(fits.coefficient) & (count >= len(x) * (1 - MOST_GAPS))
    return np.where(usable, [fits.coefficient, fits.error], np.nan) * sd


def _fingerprints(cohorts: Cohorts, rows: int) -> list[str]:
    """The cohorts take turns, so that the top of the table alone still tells of each."""
    cells = [to_cells(Fingerprints.of(cohort.expression), -(-rows // len(cohorts))) for cohort in cohorts]
    return [cell for turn in zip(*cells, strict=True) for cell in turn][:rows]


def compute(cohorts: Cohorts, settings: PoolGenesSettings) -> Numbers:
    cohorts.survival()
    fewest = settings.fewest_cohorts or len(cohorts) // 2 + 1
    if fewest > len(cohorts):
        raise PrognosError(f"There are only {len(cohorts)} cohorts. Lower `fewest_cohorts`.")
    counts = pd.Series(np.concatenate([cohort.genes for cohort in cohorts])).value_counts()
    if not len(genes := counts.index[counts >= fewest].sort_values()):
        cohorts.shared_genes(1)
    named = [spelled_out(f"clinical:{name}", cohorts, FactorSettings()) for name in settings.adjust]
    fits, adjusted_for, patients = np.full((2, len(cohorts), len(genes)), np.nan), [], []
    for at, cohort in enumerate(cohorts):
        report("Fitting a Cox model for each gene", at, len(cohorts))
        names, covariates = _covariates(cohort, None if settings.adjusted else named)
        places = genes.get_indexer(cohort.genes)
        fits[:, at, places[places >= 0]] = _per_sd(cohort, covariates)[:, places >= 0]
        adjusted_for.append(names)
        patients.append(len(covariates))
    tested = np.isfinite(fits).all(axis=0).sum(axis=0) >= fewest
    if not tested.any():
        raise PrognosError(f"No gene varies and has a finite ratio in {fewest} cohorts. Lower `fewest_cohorts`.")
    estimates, errors = fits[:, :, tested]
    found = pool(estimates, errors, settings.interval == "hartung-knapp")
    with np.errstate(over="ignore"):
        ratios = {name: np.exp(getattr(found, name)) for name in ("low", "high", "predicted_low", "predicted_high")}
    table = pd.DataFrame(
        {
            "gene": genes[tested],
            "hazard_ratio": np.exp(found.estimate),
            "low": ratios.pop("low"),
            "high": ratios.pop("high"),
            "p": found.p,
            "fdr": false_discovery_rate(found.p),
            "cohorts": found.cohorts,
            "agreeing": (estimates * found.estimate > 0).sum(axis=0),
            "i2": found.i2,
            **ratios,
            "log_ratio": found.estimate,
            "error": found.error,
            "tau2": found.tau2,
        }
    ).sort_values(["p", "gene"])
    return {
        "genes": table.assign(**{FINGERPRINTS: _fingerprints(cohorts, len(table))}).reset_index(drop=True),
        "each": np.stack([estimates, errors, found.weights])[:, :, table.index],
        "fewest": fewest,
        "untested": len(counts) - len(table),
        "adjusted_for": adjusted_for,
        "patients": patients,
    }
