"""Which analyses allow for delayed entry and for a competing event. Every other analysis refuses them."""

from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts, members_of
from prognos_core.data.errors import PrognosError

# By subcommand. Add a part only when every number, figure and sentence of the analysis allows for it.
HONOURS: dict[str, set[str]] = {
    **{name: {"entry", "causes"} for name in ("inspect", "survival", "cox", "screen", "ntp", "signature")},
    **{name: {"entry", "causes"} for name in ("line-up", "pool", "pool-genes")},
    "predict": {"entry", "causes"},  # it reads no outcome
    # These see the outcome only as `Cohort.target` gives it. Their tellings end with `of_models`.
    **{name: {"causes"} for name in ("validate", "compare", "added-value", "overfitting", "random-signatures")},
    **{name: {"causes"} for name in ("fit", "external", "external-across", "rank", "markers", "panel", "scores")},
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
