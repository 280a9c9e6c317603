"""The result of lining cohorts up."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from prognos_core.analyses.across.lined_up.analysis import across
from prognos_core.analyses.across.lined_up.lining import CONVERTED, AcrossSettings, shared_columns
from prognos_core.analyses.across.lined_up.overview import compute
from prognos_core.analyses.identifiers import identifiers
from prognos_core.analyses.result import Key, Numbers, Result, Verdict
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts, endpoint
from prognos_core.data.errors import PrognosError, counted, some
from prognos_core.data.outcome import Survival
from prognos_core.readers.several.proposals import propose

_MOST_LEVELS, _MOST_VARIABLES = 5, 60
_SCALES = {"log": "log", "linear": "linear, logged", "counts": "counts, logged", "log-counts": "log counts", "ct": "Ct"}


def _facts(cohort: Cohort, follow_up: float) -> dict[str, str]:
    facts = {"Patients": f"{len(cohort):,}", "Endpoint": endpoint(cohort)}
    if isinstance(outcome := cohort.outcome, Survival):
        facts["Events"] = f"{outcome.event.sum():,}"
        loaded = next((note.message for note in cohort.notes if note.topic == CONVERTED), outcome.unit)
        facts["Time unit, as loaded"] = loaded or "not known"
        facts["Median follow-up"] = "not reached" if np.isnan(follow_up) else outcome.at(float(f"{follow_up:.3g}"))
    scale = _SCALES.get(cohort.preparation.scale, cohort.preparation.scale) if len(cohort.genes) else ""
    return facts | {"Genes": f"{len(cohort.genes):,}", "Scale": scale, "Covariates": f"{len(cohort.covariates):,}"}


def _summary(cohort: Cohort, name: str) -> str:
    if name not in cohort.clinical or not (values := cohort.clinical[name]).count():
        return "not recorded"
    if values.dtype == float and values.nunique() > _MOST_LEVELS:
        low, median, high = values.quantile([0.25, 0.5, 0.75])
        text = f"{median:.3g} ({low:.3g} to {high:.3g}) {cohort.unit_of(name)}".strip()
    else:
        shares = cohort.groups(name).value_counts(normalize=True, sort=False)
        text = some((f"{cohort.level(name, level)}: {share:.0%}" for level, share in shares.items()), _MOST_LEVELS)
    return text + (f"; {gaps:,} missing" if (gaps := values.isna().sum()) else "")


def _populations(cohorts: Cohorts) -> pd.DataFrame:
    """The variables that most cohorts have come first."""
    private = identifiers(cohorts).id_columns
    names = pd.Series([name for cohort in cohorts for name in clinical_factors(cohort) if name not in private])
    names = names.value_counts(sort=False).sort_values(ascending=False, kind="stable").index[:_MOST_VARIABLES]
    rows = [[cohorts.label(name), *(_summary(cohort, name) for cohort in cohorts)] for name in names]
    return pd.DataFrame(rows, columns=[" ", *cohorts.names])


@across("line-up", "Cohorts side by side", AcrossSettings, compute)
def line_up(numbers: Numbers, cohorts: Cohorts, settings: AcrossSettings) -> Result:
    """What do several cohorts have in common? Shows their genes, endpoints, units and populations side by side.

    Tables: `overview`, `variables`, `shared_genes`, `cohorts`, and `repeated_patients` if there are any.
    """
    events = [int(c.outcome.event.sum()) for c in cohorts if isinstance(c.outcome, Survival)]
    common = shared_columns(cohorts)
    keys = [
        Key("Patients", f"{cohorts.patients:,}", counted(sum(events), "event") if events else ""),
        Key("Genes in every cohort", f"{len(cohorts.genes):,}"),
        Key("Clinical variables in every cohort", f"{len(common):,}", some(map(cohorts.label, common), 4)),
    ]
    answer = f"{cohorts.describe()} have {counted(len(cohorts.genes), 'gene')} in common."
    result = Result(Verdict(answer, keys), methods=f"The analysis drew on {cohorts.describe()}.")
    problems: list[Callable[[], object]] = [cohorts.time_unit] if events else []
    if any(len(cohort.genes) for cohort in cohorts):
        problems.append(partial(cohorts.shared_genes, 1))
    for problem in problems:
        try:
            problem()
        except PrognosError as error:
            result.verdict.cautions.append(str(error))
    if rules := [rule for proposal in propose(cohorts) for rule in proposal.rules(cohorts)]:
        result.notes.append(f"Some columns look alike under other names or codes. If they are, use `map={rules!r}`.")
    facts = pd.DataFrame(map(_facts, cohorts, numbers["follow_up"], strict=True), cohorts.names).fillna("").T
    text = "Median follow-up is by reverse Kaplan-Meier. Each cohort keeps its own scale."
    result.add_table("overview", facts.reset_index(names=" "), "The cohorts", text, "Side by side")
    text = "Medians with quartiles, or shares of the patients whose value is known. Nothing is filled in."
    result.add_table("variables", _populations(cohorts), "Their patients", text, "Side by side")
    shared = pd.DataFrame(numbers["shared"], cohorts.names, cohorts.names).reset_index(names=" ")
    result.add_table("shared_genes", shared, "Genes that each pair shares", "", "Genes in common")
    return result
