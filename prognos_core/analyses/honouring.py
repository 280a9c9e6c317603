"""Which analyses allow for delayed entry and for a competing event. Every other analysis refuses them."""

from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts, members_of
from prognos_core.data.errors import PrognosError
from prognos_core.data.outcome import Survival

# These see the outcome only as `Cohort.target` gives it, through models and their validation.
MODELLING = {"validate", "compare", "added-value", "overfitting", "random-signatures", "fit", "external"}
MODELLING |= {"rank", "markers", "panel", "scores", "external-across"}
# By subcommand. Add a part only when every number, figure and sentence of the analysis allows for it.
HONOURS: dict[str, set[str]] = {
    "cox": {"entry", "causes"},
    "line-up": {"entry", "causes"},
    "pool": {"entry", "causes"},
    "pool-genes": {"entry", "causes"},
    "inspect": {"entry", "causes"},
    "survival": {"entry", "causes"},
    "screen": {"entry", "causes"},
    "ntp": {"entry", "causes"},
    "signature": {"entry", "causes"},
    **{name: {"causes"} for name in MODELLING},
    "predict": {"entry", "causes"},  # it reads no outcome
}
_REFUSALS = {
    "entry": "cannot allow for delayed entry, and would overstate survival if it ignored it. Keep the patients who "
    "were followed from time 0 (`where`), and leave `entry` empty",
    "causes": "cannot allow for a competing event. Count either event as the outcome (`event_value`), or leave "
    "`competing_value` empty to censor the competing one, which overstates absolute risks",
}


def refusal(analysis: str, cohort: Cohort | Cohorts) -> str:
    """Why the analysis cannot be run on this outcome, with the remedy; empty if it can."""
    for each in members_of(cohort):
        lacking = (each.outcome.demands if each.outcome else set()) - HONOURS.get(analysis, set())
        if reason := next((text for part, text in _REFUSALS.items() if part in lacking), ""):
            text = f"This analysis {reason}."
            return text if each is cohort else f"Of '{each.name}': {text} Or leave that cohort out."
    return ""


def refuse_unhonoured(analysis: str, cohort: Cohort | Cohorts) -> None:
    if reason := refusal(analysis, cohort):
        raise PrognosError(reason)


def tell_competing(analysis: str, result: Result, cohort: Cohort | Cohorts) -> None:
    outcome = members_of(cohort)[0].outcome
    if analysis not in MODELLING or not isinstance(outcome, Survival) or outcome.causes is None:
        return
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
            " Observed risks were Aalen-Johansen estimates. Patients with the competing event counted as free of the "
            "event in C (Wolbers's form), the AUC, the Brier score and net benefit."
        )
