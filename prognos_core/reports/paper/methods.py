"""The words of a report on its cohorts and methods, with numbered citations."""

from collections.abc import Sequence

from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.errors import counted
from prognos_core.data.event_names import event_words
from prognos_core.data.outcome import Survival
from prognos_core.readers.expression.scales import SCALES


def cohort_text(cohort: Cohort) -> str:
    excluded = sum(step.excluded for step in cohort.flow)
    credit = f" ({cohort.origin.credit})" if cohort.origin.credit else ""
    text = f"The cohort {cohort.name}{credit} had {counted(len(cohort), 'patient')}"
    text += f", after {counted(excluded, 'exclusion')}." if excluded else "."
    if isinstance(outcome := cohort.outcome, Survival):
        text += f" The endpoint was {event_words(outcome.name)}, with {counted(outcome.event.sum(), 'event')}."
    elif outcome is not None:
        text += f" The outcome was {cohort.outcome_words()}."
    if len(cohort.genes):
        scale = SCALES[cohort.preparation.scale].replace(" are", " were")
        text += f" The values of {len(cohort.genes):,} genes were {scale}."
    variables = ", ".join(map(cohort.label, cohort.covariates))
    return text + (f" The clinical variables were {variables}." if variables else "")


class References:
    """Numbered in the order in which they are first cited."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def cite(self, text: str, citations: Sequence[str]) -> str:
        self.texts += [each for each in dict.fromkeys(citations) if each not in self.texts]
        numbers = sorted({self.texts.index(each) + 1 for each in citations})
        return f"{text.strip().removesuffix('.')} {numbers}." if numbers else text.strip()


def software_text(results: Sequence[Result]) -> str:
    used = dict.fromkeys(f"{name} {version}" for r in results for name, version in r.provenance.versions.items())
    return f"The analyses used {', '.join(used)}." if used else ""
