"""Opening an example cohort."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pages.state.examples import example_cohort
from pages.state.session import current_tab
from pages.state.workspace import free_name
from prognos_core.readers.examples import EXAMPLES

if TYPE_CHECKING:
    from prognos_core.data.cohort import Cohort


def open_example(name: str) -> Cohort:
    """Make it the active cohort, with a signature that suits it ready on the Subtypes page.

    If the user has changed the example, theirs stays, and the original is added beside it.
    """
    tab, example = current_tab(), EXAMPLES[name]
    cohorts = tab.workspace.cohorts
    cohort = next((each for each in cohorts.values() if each.origin.arguments == ("--example", name)), None)
    if cohort is None:
        read = example_cohort(name)
        cohort = replace(read, name=free_name(example.title, cohorts), expression=read.expression.copy(deep=False))
    tab.add_cohort(cohort)
    tab.drafts.setdefault((cohort.name, "ntp"), {"signature": example.signature, "truth": example.truth})
    return cohort
