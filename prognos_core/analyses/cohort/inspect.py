"""What a reviewer asks about a cohort: its description, each sample's distribution, and which samples stand out."""

from itertools import compress

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation
from sklearn.decomposition import PCA

from prognos_core.analyses.base import AnalysisSettings
from prognos_core.analyses.cohort.description import (
    MOST_LEVELS,
    baseline_numbers,
    column_groups,
    compared_baseline,
    follow_up_table,
)
from prognos_core.analyses.repeats import repeats_of
from prognos_core.analyses.result import Numbers
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Classes, Survival
from prognos_core.methods.encoding import GeneScaler
from prognos_core.runtime.settings import setting
from prognos_core.stats.samples.neighbours import neighbour_distances

_MOST_COLOURS = 30
PCA_GENES = 2000
OUTLYING = 5  # robust SDs
_QUANTILES = {"p5": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}
_LEAST_SAMPLES, _LEAST_GENES = 8, 20


def colour_columns(cohort: Cohort) -> list[str]:
    return [
        name for name, values in cohort.clinical.items() if values.dtype == float or values.nunique() <= _MOST_COLOURS
    ]


def splitting_columns(cohort: Cohort) -> list[str]:
    """In a tiny cohort a column of ids has few values too, and would put each patient in a report."""
    most = min(MOST_LEVELS, len(cohort) // 3)
    return [name for name, values in cohort.clinical.items() if 2 <= values.nunique() <= most]


class InspectSettings(AnalysisSettings):
    colour_by: str | None = setting(
        None,
        "Colour the PCA by",
        "A clinical column or a gene. By default, the outcome.",
        main=True,
        options=colour_columns,
    )
    baseline_by: str | None = setting(
        None,
        "Split the baseline table by",
        "A clinical column, whose groups are then compared by tests.",
        main=True,
        options=splitting_columns,
    )


def colouring(cohort: Cohort, name: str | None) -> pd.Series:
    outcome = cohort.outcome
    if name is None:
        if isinstance(outcome, Survival):
            states = np.select([outcome.event, outcome.competed], ["event", "competing event"], "censored")
            return pd.Series(states, cohort.samples, "category", outcome.endpoint or "outcome")
        if isinstance(outcome, Classes) and len(outcome.levels) <= _MOST_COLOURS:
            return cohort.seen(pd.Series(outcome.labels, cohort.samples, "category", outcome.name))
        return pd.Series("samples", cohort.samples, "category", "")
    if name in cohort.genes and name not in cohort.clinical:
        return cohort.expression[name]
    values = cohort.column(name)
    if values.name not in colour_columns(cohort):
        raise PrognosError(f"'{name}' has {values.nunique()} values, too many to colour by. Choose another column.")
    values = values if values.dtype == float and values.nunique() > 6 else cohort.groups(name)
    return cohort.seen(values)


def _baseline(cohort: Cohort, settings: InspectSettings) -> pd.DataFrame:
    if settings.baseline_by is None:
        return baseline_numbers(cohort)
    if (by := str(cohort.column(settings.baseline_by).name)) not in splitting_columns(cohort):
        raise PrognosError(
            f"The baseline table takes 2 to {MOST_LEVELS} groups of 3 patients or more on average, and '{by}' has "
            f"{cohort.clinical[by].nunique():,} values. Choose another column (`baseline_by`), or cut it into groups "
            "on the Survival page."
        )
    columns = [name for name in cohort.covariates or cohort.clinical if name != by]
    return compared_baseline(cohort, column_groups(cohort.groups(by)), columns, settings.seed)


def compute(cohort: Cohort, settings: InspectSettings) -> Numbers:
    colouring(cohort, settings.colour_by)  # refuses a bad name before the work
    numbers: Numbers = {"baseline": _baseline(cohort, settings)}
    if isinstance(cohort.outcome, Survival):
        numbers["follow_up"] = follow_up_table(cohort.outcome)
    if len(cohort.genes):
        numbers["samples"], numbers["explained"] = sample_quality(cohort)
        numbers["replicates"] = sorted(tuple(sorted(cohort.samples[pair])) for pair in repeats_of(cohort))
    return numbers


def _distributions(cohort: Cohort) -> pd.DataFrame:
    rows = []
    for values in cohort.expression.to_numpy():
        known = np.sort(values[~np.isnan(values)])
        places = np.array(list(_QUANTILES.values())) * (len(known) - 1)
        quantiles = np.interp(places, np.arange(len(known)), known) if len(known) else places * np.nan
        rows.append([*quantiles, 1 - len(known) / len(values)])
    return pd.DataFrame(rows, cohort.samples, [*_QUANTILES, "missing"])


def _robust_z(values: pd.Series, least_scale: float) -> pd.Series:
    """Normalised samples hardly differ, so the scale has a floor below which nothing matters."""
    scale = max(median_abs_deviation(values, scale="normal", nan_policy="omit"), least_scale, 1e-12)
    return (values - values.median()) / scale


def _reasons(table: pd.DataFrame, centred: np.ndarray) -> pd.Series:
    # A small subtype is far from the centre too, but unlike a failed sample it has neighbours.
    lonely = pd.Series(neighbour_distances(centred, 2)[:, 1], table.index)
    spread = table["p95"] - table["p5"]
    flags = {
        "unlike any other": _robust_z(lonely, 0.05 * lonely.median()) > OUTLYING,
        "shifted": _robust_z(table["median"], 0.02 * spread.median()).abs() > OUTLYING,
        "unusual spread": _robust_z(spread, 0.1 * spread.median()).abs() > OUTLYING,
        "many gaps": table["missing"] > table["missing"].median() + 0.2,
    }
    return pd.Series([", ".join(compress(flags, row)) for row in pd.DataFrame(flags).to_numpy()], table.index)


def sample_quality(cohort: Cohort) -> tuple[pd.DataFrame, np.ndarray]:
    """Per sample: quantiles, share missing, pc1, pc2 and why it is outlying. Then the variance explained."""
    table = _distributions(cohort).assign(outlying="")
    scaler = GeneScaler.learn(cohort.expression, PCA_GENES)
    if len(cohort) < 3 or len(scaler.names) < 2:
        return table, np.empty(0)
    order = cohort.samples.argsort()  # so that the numbers do not depend on the order of the rows
    centred = np.nan_to_num(scaler.z_scores(cohort.expression) * scaler.sd)
    pca = PCA(2, svd_solver="arpack" if min(centred.shape) > 200 else "full", random_state=0).fit(centred[order])
    table[["pc1", "pc2"]] = pca.transform(centred)
    if len(cohort) >= _LEAST_SAMPLES and len(scaler.names) >= _LEAST_GENES:
        table["outlying"] = _reasons(table, centred)
    return table, pca.explained_variance_ratio_
