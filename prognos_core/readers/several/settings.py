"""The flags that name cohorts which are set up already."""

from prognos_core.data.sources.source import Source
from prognos_core.runtime.settings import Settings, setting


class CohortSettings(Settings):
    cohort: tuple[Source, ...] = setting((), "Cohort", "A folder that 'prognos inspect' wrote, instead of files.")


class SeveralSettings(CohortSettings):
    cohort: tuple[Source, ...] = setting(
        (),
        "Cohorts",
        "An example, a folder that 'prognos inspect' wrote, or one cohort's data flags in quotes. Repeat for each.",
    )
    cohort_names: tuple[str, ...] = setting((), "Names of the cohorts", "What results call them, in their order.")
    cohort_column: str | None = setting(
        None, "Cohort column", "Instead, the clinical column that splits one table of data into cohorts."
    )

    def idle(self) -> dict[str, str]:
        return {"cohort_names": "the cohort column names them"} if self.cohort_column else {}
