"""A finished run, and how it follows the names of its cohort."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from prognos_core.data.cohorts import Cohorts
from prognos_core.data.sources.source import Upload

if TYPE_CHECKING:
    from prognos_core.analyses.result import Result
    from prognos_core.data.cohort import Cohort
    from prognos_core.runtime.settings import Settings

# A cohort's name and an analysis's name.
Slot = tuple[str, str]


@dataclass(eq=False)
class Run:
    settings: Settings
    result: Result

    def repeats(self, other: Run) -> bool:
        """Same inputs and seed, same numbers."""
        mine, theirs = self.result.provenance, other.result.provenance
        same_inputs = self.settings == other.settings and mine.cohort_digest == theirs.cohort_digest
        return same_inputs and mine.versions == theirs.versions

    def retell(self, cohort: Cohort | Cohorts | None) -> None:
        """In this cohort's words if the numbers are its own, else in those of their own cohort. Nothing is fitted."""
        result, run = self.result, self.result.provenance
        if result.retell is None or result.cohort is None:
            return
        if cohort is None or run.cohort_digest != cohort.digest:
            cohort = result.cohort
        told, origin = result.retell(cohort), result.cohort.origin
        # The command names the event and the files as well.
        told.provenance = replace(
            told.provenance,
            arguments=(run.analysis, *cohort.origin.arguments, *run.arguments[1 + len(origin.arguments) :]),
            inputs=cohort.origin.digests
            | {name: run.inputs[name] for name in run.inputs if name not in origin.digests},
        )
        self.result = told


def signature_file(result: Result) -> Upload:
    from prognos_core.reports.tables import safe_name, table_bytes

    name = safe_name(f"signature from {result.provenance.cohort}")
    return Upload(f"{name}.tsv", table_bytes(result.tables["signature"]))
