"""Clinical columns that would give the outcome away: its copies, and what was not known when follow-up began."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from prognos_core.data.cohort import Cohort, Note
from prognos_core.data.errors import PrognosError, some
from prognos_core.data.outcome import Survival
from prognos_core.readers.clinical.levels import as_text
from prognos_core.readers.files.cells import name_key
from prognos_core.readers.vocabulary import BASELINE, ENDPOINT, Names

_LATER = Names(
    "events?|fustat|futime|vital|dead|death|died|deceased|alive|survival|surv|survtime|survived|follow_?up|fu|"
    "relapsed?|recurrence|recurred|recur|progression|progressed|cens|censor|censored|censoring|outcome|prognosis|"
    "response|responder|(disease|event|metastasis|relapse)_?free|last_(contact|seen|visit)|tt[edm]|drfs|ddfs|idfs|css"
)
_BARE_STATUS = Names("status|stat|delta|cause|e|t", whole=True)
_DURATION = Names("time|days|weeks|months?|mos|years|yrs")
_EARLIER = Names(
    "birth|dob|smok[a-z]*|packs?|cigarettes|education|point|since|before|doubling|ischa?emi[ac]|fixation|storage|"
    "prothrombin|collection|onset|symptoms?|entry"
)
_FORECAST = Names("score|risk|index|signature|predicted|prior|previous|family")
_TREATMENT = Names("treatment|[a-z]*therapy|chemo|radio|radiation|hormone|adjuvant|drug")
_STATUS_WORDS = {"status", "stat", "cause", "code", "flag", "ind", "indicator", "type"}


def _is_duration(name: str) -> bool:
    age = name_key(name).startswith("age")
    return name in _DURATION and name not in _EARLIER and not age


def _stem(name: str) -> set[str]:
    return {word for word in name_key(name).split("_") if word not in _DURATION} - _STATUS_WORDS - {"to", "in"}


def sounds_like_follow_up(name: str, columns: Iterable[str]) -> bool:
    """By its own name, or as the status that belongs to a time among `columns`: met_status to met_months."""
    if name in _FORECAST:
        return False
    if name in ENDPOINT or name in _LATER or name in _BARE_STATUS or _is_duration(name):
        return True
    if name in BASELINE or name in _TREATMENT or not (stem := _stem(name)):
        return False
    return any(_is_duration(other) and _stem(other) == stem for other in columns)


def _same_information(values: pd.Series, other: np.ndarray) -> bool:
    known = values.notna().to_numpy()
    own, theirs = values[known], pd.Series(other[known], values.index[known])
    if len(own) < 20 or own.nunique() < 2 or theirs.nunique() < 2:
        return False
    if theirs.dtype == float:
        return values.dtype == float and abs(own.rank().corr(theirs.rank())) > 0.9999
    return own.nunique() == theirs.nunique() == len(set(zip(own, theirs, strict=True)))


def is_outcome(cohort: Cohort, values: pd.Series) -> bool:
    """Whether a column is one of the outcome's, or says the same in other words or units."""
    if (outcome := cohort.outcome) is None:
        return False
    survival = isinstance(outcome, Survival)
    if values.name in (getattr(outcome, "columns", ()) or [outcome.name]):
        return True
    parts = [outcome.time, outcome.event] if isinstance(outcome, Survival) else [outcome.labels]
    if isinstance(outcome, Survival) and outcome.competed.any():
        parts += [outcome.competed, outcome.event | outcome.competed, outcome.as_columns()["event"]]
    return any(_same_information(values, part) or (survival and np.array_equal(values, part)) for part in parts)


def is_follow_up(cohort: Cohort, values: pd.Series) -> bool:
    """Whether a column looks like another endpoint's time or status, by its name or its values."""
    name, outcome = str(values.name), cohort.outcome
    if name not in cohort.genes and sounds_like_follow_up(name, cohort.clinical):
        return True
    if not isinstance(outcome, Survival):
        return False
    if values.dtype == float:
        # Two endpoints share the time of every patient who had neither event.
        shared = values[values == outcome.time]
        if shared.nunique() >= 10 and len(shared) > len(values) / 4:
            return True
    # A cause of death, say: every level is of events only, or of none.
    rows, levels = pd.factorize(values)
    patients, events = (
        np.bincount(rows[chosen], minlength=len(levels)) for chosen in (rows >= 0, (rows >= 0) & outcome.event)
    )
    pure = (events == 0) | (events == patients)
    return bool(pure.all() and min(events.sum(), (patients - events).sum()) >= 5 * len(levels))


def _separation(values: pd.Series, event: np.ndarray, survival: bool) -> str | None:
    known = values.notna().to_numpy()
    values, event = values[known], event[known]
    if event.all() or not event.any():
        return None
    if values.dtype == float and values.nunique() > 2:
        apart = values[event].min() > values[~event].max() or values[event].max() < values[~event].min()
        return "its values do not overlap between the outcomes" if apart else None
    levels = pd.Series(event).groupby(as_text(values).to_numpy())
    shares = levels.mean()
    # A rare level is often of one outcome by chance.
    telling = (levels.size() >= 5) | shares.isin([0, 1]).all()
    pure = shares.index[telling & ((shares == 0) | ((shares == 1) & (not survival)))]
    return f"all patients with {some(pure)} have the same outcome" if len(pure) else None


def check_covariates(cohort: Cohort) -> list[Note]:
    """Refuse a covariate that is the outcome, and name those that separate it or say nothing."""
    notes, outcome = [], cohort.outcome
    two_sided = outcome and (isinstance(outcome, Survival) or outcome.positive is not None)
    for name in cohort.covariates:
        values = cohort.clinical[name]
        if is_outcome(cohort, values):
            raise PrognosError(
                f"The covariate '{name}' is the outcome itself, or a copy of it, so a model would only read the "
                "answer. Leave it out of `covariates`."
            )
        if values.dtype != float and values.nunique() > max(20, len(values) / 2):
            raise PrognosError(
                f"The covariate '{name}' has {values.nunique()} different texts ({some(values.dropna(), 3)}), "
                "like an id or a date. Group its values, or leave it out of `covariates`."
            )
        if values.nunique() < 2:
            notes.append(Note("Covariates", f"'{name}' is empty or the same for everyone, so it tells nothing."))
        elif two_sided and (cause := _separation(values, cohort.target().event, isinstance(outcome, Survival))):
            message = f"'{name}' separates the outcome: {cause}. Its effect has no finite estimate of its own."
            notes.append(Note("Covariates", message))
    return notes
