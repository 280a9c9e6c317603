"""Which analyses allow for delayed entry and for a competing event. Every other analysis refuses them."""

from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import PrognosError

# By subcommand. Add a part only when every number, figure and sentence of the analysis allows for it.
HONOURS: dict[str, set[str]] = {
    "line-up": {"entry", "causes"},
    "inspect": {"entry", "causes"},
    "predict": {"entry", "causes"},  # it reads no outcome
}
_REFUSALS = {
    "entry": "cannot allow for delayed entry, and would overstate survival if it ignored it. Keep the patients who "
    "were followed from time 0 (`where`), and leave `entry` empty",
    "causes": "cannot allow for a competing event. Count either event as the outcome (`event_value`), or leave "
    "`competing_value` empty to censor the competing one, which overstates absolute risks",
}


def refuse_unhonoured(analysis: str, cohort: Cohort) -> None:
    demands = cohort.outcome.demands if cohort.outcome else set()
    for part, refusal in _REFUSALS.items():
        if part in demands - HONOURS.get(analysis, set()):
            raise PrognosError(f"This analysis {refusal}.")
