"""What every result of trained models or fixed scores has in common."""

from prognos_core.analyses.differences import oriented
from prognos_core.analyses.result import OnDemand, Result
from prognos_core.analyses.titles import with_model_titles
from prognos_core.data.cohort import Cohort
from prognos_core.data.outcome import Survival


def _add_competing(result: Result, outcome: Survival) -> None:
    result.notes.append(
        f"This analysis allows for {outcome.competing_noun}, which can come before {outcome.noun}. Any hazard ratios "
        "are Fine and Gray's, of the subdistribution hazard."
    )
    result.methods += (
        " Because of the competing event, Fine-Gray models took the place of Cox models, and Wald tests with robust "
        "variances that of likelihood-ratio tests."
    )
    if "metrics" in result.tables:
        result.methods += (
            " Predicted risks came from cause-specific Cox models of both events, and observed risks were "
            "Aalen-Johansen estimates. Patients with the competing event counted as free of the event in C (Wolbers's "
            "form), the AUC, the Brier score and net benefit."
        )


def of_models(result: Result, cohort: Cohort) -> Result:
    """The last step of its telling: models' titles in its figures, and what a competing event changed."""
    if "metrics" in result.tables:
        figures, models = result.figures, list(result.tables["metrics"]["model"].unique())
        result.figures = OnDemand(
            {name: lambda name=name: with_model_titles(figures[name], models) for name in figures}
        )
    if "differences" in result.tables:
        result.shown["differences"] = oriented(result.shown.get("differences", result.tables["differences"]))
    if isinstance(cohort.outcome, Survival) and cohort.outcome.causes is not None:
        _add_competing(result, cohort.outcome)
    return result
