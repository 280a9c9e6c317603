"""What belongs to one browser tab: its cohort, its forms, its patient, and the results that it shows."""

import copy
import secrets
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pages.state.jobs import Job
    from pages.state.runs import Run, Slot
    from pages.state.workspace import Workspace
    from prognos_core.analyses.base import Analysis
    from prognos_core.analyses.result import Result
    from prognos_core.data.cohort import Cohort
    from prognos_core.data.cohorts import Cohorts
    from prognos_core.runtime.settings import Settings

# Keys of `Tab.state` that hold cohorts' names.
CHOSEN, MAP = "across/cohorts", "across/map"


def _token() -> str:
    return secrets.token_hex(4)


def _unshared(value: Any) -> Any:
    """A copy of what pages change in place: containers and their own objects. Cohorts, files and results are shared."""
    if type(value) is dict:
        return {key: _unshared(each) for key, each in list(value.items())}
    if type(value) in (list, set):
        return type(value)(map(_unshared, value))
    if type(value).__module__.startswith("pages."):
        value = copy.copy(value)
        vars(value).update(_unshared(vars(value)))
    return value


@dataclass(eq=False)
class Tab:
    """Attributes:
    name: Its key in the workspace, and in the page's address.
    drafts: What each form holds now, run or not.
    state: Whatever else a page wants to survive a refresh, under keys that start with its name.
    shown: The run that each page shows here, whatever other tabs have run since.
    jobs: The workspace's jobs that were started here, oldest first.
    generation: Part of every widget key. A new one makes widgets read their values from here again.
    session: The Streamlit session that shows it.
    """

    workspace: Workspace
    name: str = field(default_factory=_token)
    active: str | None = None
    drafts: dict[Slot, dict[str, Any]] = field(default_factory=dict)
    state: dict[str, Any] = field(default_factory=dict)
    shown: dict[Slot, Run] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    generation: str = field(default_factory=_token)
    session: str = ""
    last_seen: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self.workspace.tabs[self.name] = self

    def duplicate(self) -> Tab:
        own = {"drafts": _unshared(self.drafts), "state": _unshared(self.state)}
        return replace(self, name=_token(), shown=dict(self.shown), jobs=list(self.jobs), **own)

    def reset(self) -> None:
        """Emptied in place, since callbacks may still refer to it."""
        self.active, self.drafts, self.state, self.shown, self.jobs = None, {}, {}, {}, []
        self.reset_widgets()

    def reset_widgets(self) -> None:
        self.generation = _token()

    @property
    def cohort(self) -> Cohort | None:
        cohorts = self.workspace.cohorts
        if self.active not in cohorts:
            self.active = next(iter(cohorts), None)
        return cohorts.get(self.active or "")

    @property
    def runs(self) -> dict[Slot, Run]:
        """Where this tab has no result yet, it takes up the workspace's."""
        for slot, run in list(self.workspace.runs.items()):
            self.shown.setdefault(slot, run)
        return self.shown

    def add_cohort(self, cohort: Cohort, changed: str = "") -> None:
        """Add it to the workspace, and make it the active one here."""
        self.workspace.add_cohort(cohort, changed)
        self.active = cohort.name
        self.reset_widgets()

    def follow(self, old: str, new: str | None) -> None:
        """A cohort was renamed, or removed."""

        def moved(slots: dict[Slot, Any]) -> dict[Slot, Any]:
            renamed = {(new, analysis): each for (name, analysis), each in slots.items() if new and name == old}
            return {slot: each for slot, each in slots.items() if slot[0] != old} | renamed

        self.drafts, self.shown = moved(self.drafts), moved(self.shown)
        self.jobs = [job for job in self.jobs if job in self.workspace.jobs]
        if self.active == old:
            self.active = new

    def job(self, slot: Slot) -> Job | None:
        """The latest that was started here."""
        return next((job for job in reversed(self.jobs) if self.workspace.jobs.get(job) == slot), None)

    def start(self, analysis: Analysis[Any], cohort: Cohort | Cohorts, settings: Settings) -> Job:
        """Run in the background. The earlier result stays until this one is there."""
        self.drafts[cohort.name, analysis.name] = dict(settings)
        job = self.workspace.new_job(analysis, cohort, settings)
        job.title, job.settings = analysis.title, dict(settings)
        self.jobs.append(job)
        job.start()
        return job

    def follow_job(self, job: Job) -> None:
        """Turn to its cohort and its settings, and to its result if it has one. Any tab may have started it."""
        slot = self.workspace.jobs[job]
        self.active = slot[0] if slot[0] in self.workspace.cohorts else self.active
        self.drafts[slot] = dict(job.settings)
        self.jobs = [*(each for each in self.jobs if each is not job), job]
        if job.made:
            self.shown[slot] = job.made
        self.reset_widgets()

    def record(self, slot: Slot, settings: Settings, result: Result) -> None:
        self.shown[slot] = self.workspace.record(slot, settings, result)
