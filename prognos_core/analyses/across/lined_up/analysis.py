"""An `Analysis` of several cohorts."""

from collections.abc import Callable

from prognos_core.analyses.across.lined_up.lining import AcrossSettings, LinedUp, choose_patients, lined_up
from prognos_core.analyses.across.lined_up.lining_telling import tell_lining
from prognos_core.analyses.base import Analysis
from prognos_core.analyses.identifiers import identifiers, joined
from prognos_core.analyses.result import Key, Numbers, Result
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.store.cohort_file import Several, load_cohorts


class AcrossAnalysis[S: AcrossSettings](Analysis[S, Cohorts]):
    """`compute` and `tell` get the cohorts lined up. What was done to line them up is told for them."""

    takes_several = True

    def _given(self, cohort: Cohort | Several) -> Cohorts:
        return load_cohorts(cohort)

    def _numbers(self, cohort: Cohorts, settings: S) -> Numbers:
        chosen = choose_patients(cohort, settings)
        return self.compute(lined_up(cohort, settings, chosen), settings) | {"lining": chosen}

    def _words(self, numbers: Numbers, cohort: Cohorts, settings: S) -> Result:
        analysed = lined_up(cohort, settings, numbers["lining"])
        result = self.tell(numbers, analysed, settings)
        tell_lining(result, cohort, settings.as_judged(analysed, numbers), settings, numbers["lining"])
        result.identifiers = joined([identifiers(cohort), identifiers(analysed)])
        if len(result.verdict.keys) < 2:
            result.verdict.keys.append(Key("Patients", f"{analysed.patients:,}", f"in {len(analysed)} cohorts"))
        return result


def across[S: AcrossSettings](
    name: str, title: str, settings: type[S], compute: Callable[[LinedUp, S], Numbers]
) -> Callable[[Callable[[Numbers, Cohorts, S], Result]], AcrossAnalysis[S]]:
    """Decorates the function that tells."""
    return lambda tell: AcrossAnalysis(name, title, settings, compute, tell)
