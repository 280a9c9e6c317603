"""One browser's cohorts, settings and results."""

import os
import time
import weakref
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pages.state.jobs import Job
from pages.state.projects import as_project, one_cohort, runs_of
from pages.state.runs import Run, Slot, signature_file
from pages.state.saving import Saving
from pages.state.tab import Tab
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.runtime.progress import checkpoint

if TYPE_CHECKING:
    from prognos_core.analyses.base import Analysis
    from prognos_core.analyses.result import Provenance, Result
    from prognos_core.data.cohort import Cohort
    from prognos_core.data.cohorts import Cohorts
    from prognos_core.project import Project
    from prognos_core.runtime.settings import Settings

MOST_COHORTS = 20
MOST_MATRIX_BYTES = 6 * 2**30
SHARED_STATE = ("scores/", "data/shared")


def free_name(wanted: str, taken: Collection[str]) -> str:
    return next(name for n in range(1, len(taken) + 2) if (name := f"{wanted} {n}" if n > 1 else wanted) not in taken)


@dataclass(eq=False)
class Workspace:
    """Attributes:
    runs: The latest of each kind, from any tab.
    earlier: The runs before those, oldest first.
    jobs: Background runs, finished or not, oldest first.
    history: Every run that finished, with its verdict, even if a later one replaced it.
    signatures: Signatures derived here, with the name of the cohort that each came from.
    sources: The data settings of each uploaded cohort, with its files.
    removed: Each removed cohort with its files and runs, until it is deleted for good.
    state: What pages have worked out about the cohorts, under keys that start with one of `SHARED_STATE`.
    tabs: What each browser tab has chosen, by its name.
    on_clear: For each browser tab that has shown it, what frees the copies that Streamlit keeps.
    neighbours: All the workspaces of its server, with which it shares the memory.
    """

    cohorts: dict[str, Cohort] = field(default_factory=dict)
    runs: dict[Slot, Run] = field(default_factory=dict)
    earlier: dict[Slot, list[Run]] = field(default_factory=dict)
    jobs: dict[Job, Slot] = field(default_factory=dict)
    history: list[tuple[Provenance, str]] = field(default_factory=list)
    signatures: dict[str, tuple[Upload, str]] = field(default_factory=dict)
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)
    removed: list[Project] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)
    tabs: dict[str, Tab] = field(default_factory=dict)
    on_clear: dict[str, Callable[[], object]] = field(default_factory=dict)
    last_seen: float = field(default_factory=time.monotonic)
    saving: Saving | None = None
    neighbours: dict[str, Workspace] = field(default_factory=dict, repr=False)

    def add_cohort(self, cohort: Cohort, changed: str = "") -> None:
        """Add it, or replace the one of its name.

        If only names differ from the cohort that was `changed`, it takes that one's place. Results follow the names.
        """
        from prognos_core.data.cohorts import SEVERAL

        if cohort.name == SEVERAL:
            raise PrognosError(f"The name '{SEVERAL}' is kept for results of several. Choose another.")
        if (earlier := self.cohorts.get(changed)) and earlier.digest == cohort.digest and changed != cohort.name:
            self._rename(changed, cohort.name)
        if cohort.name not in self.cohorts and len(self.cohorts) >= MOST_COHORTS:
            raise PrognosError(f"A workspace holds {MOST_COHORTS} cohorts. Remove one on the Data page first.")
        earlier = self.cohorts.get(cohort.name)
        if earlier and earlier.expression is not cohort.expression and earlier.expression.equals(cohort.expression):
            cohort = replace(cohort, expression=earlier.expression)  # which its earlier results hold on to
        self._check_room([cohort], replacing=[earlier])
        if earlier is None or earlier.digest != cohort.digest:
            self.state.pop(f"scores/{cohort.name}", None)
        self.cohorts[cohort.name] = cohort
        for runs in (self.runs, *(tab.shown for tab in list(self.tabs.values()))):
            for run in [run for slot, run in runs.items() if slot[0] == cohort.name]:
                self._retell(run, cohort)
        if earlier and earlier is not cohort and earlier.digest == cohort.digest:
            self._retell_several(earlier, cohort)

    def _retell_several(self, before: Cohort, after: Cohort) -> None:
        from pages.state.several import follow_in_forms, retell_several

        tabs = list(self.tabs.values())
        for run in dict.fromkeys([*self._every_run(), *(run for tab in tabs for run in tab.shown.values())]):
            entry = run.result.provenance, run.result.summary
            retell_several(run, before, after)
            self._update_history(entry, run)
        for tab in tabs if before.name != after.name else ():
            follow_in_forms(tab, before.name, after.name)

    def _rename(self, old: str, new: str) -> None:
        def moved(slot: Slot) -> Slot:
            return (new, slot[1]) if slot[0] == old else slot

        self.remove_cohort(new)
        self.cohorts = {new if name == old else name: cohort for name, cohort in self.cohorts.items()}
        self.runs = {moved(slot): run for slot, run in self.runs.items()}
        self.earlier = {moved(slot): runs for slot, runs in self.earlier.items()}
        self.sources = {new if name == old else name: source for name, source in self.sources.items()}
        self.jobs = {job: moved(slot) for job, slot in self.jobs.items()}
        for tab in list(self.tabs.values()):
            tab.follow(old, new)
        self.signatures |= {name: (file, new) for name, (file, home) in self.signatures.items() if home == old}
        self.state[f"scores/{new}"] = self.state.pop(f"scores/{old}", {})

    def _retell(self, run: Run, cohort: Cohort | None) -> None:
        """In the words of the cohort that is here now, if the numbers are its own."""
        entry = run.result.provenance, run.result.summary
        if cohort is not None and run.result.cohort is not cohort and entry[0].cohort_digest == cohort.digest:
            run.retell(cohort)
            self._update_history(entry, run)

    def _update_history(self, entry: tuple[Provenance, str], run: Run) -> None:
        told = run.result.provenance, run.result.summary
        self.history = [told if each == entry else each for each in self.history]

    def remove_cohort(self, name: str) -> None:
        if name in self.cohorts:
            self.removed.append(one_cohort(as_project(self._last_tab()), name, name))
        self.cohorts.pop(name, None)
        self.sources.pop(name, None)
        self.state.pop(f"scores/{name}", None)
        self.earlier = {slot: runs for slot, runs in self.earlier.items() if slot[0] != name}
        for job in [job for job, slot in self.jobs.items() if slot[0] == name]:
            job.cancel()
            del self.jobs[job]
        self.runs = {slot: run for slot, run in self.runs.items() if slot[0] != name}
        for tab in list(self.tabs.values()):
            tab.follow(name, None)

    def delete_for_good(self, removed: Project) -> None:
        """A removed cohort, and every result of several cohorts that still holds its patients."""
        from prognos_core.data.cohorts import SEVERAL, Cohorts

        self.removed.remove(removed)
        (gone,) = removed.cohorts.values()

        def holds(cohorts: object) -> bool:
            if not isinstance(cohorts, Cohorts) or cohorts.are_among(self.cohorts.values()):
                return False
            files = gone.origin.digests
            earlier = (each.name == gone.name or (files and each.origin.digests == files) for each in cohorts)
            return any(cohorts.drawn_from(gone)) or any(earlier)

        for slot in [slot for slot in self.runs if slot[0] == SEVERAL]:
            kept = [run for run in self.all_runs(slot) if not holds(run.result.cohort)]
            self.earlier.pop(slot, None)
            del self.runs[slot]
            if kept:
                *self.earlier[slot], self.runs[slot] = kept
        for job in [job for job in self.jobs if holds(job.cohort())]:
            job.cancel()
            del self.jobs[job]
        for tab in list(self.tabs.values()):
            tab.shown = {slot: run for slot, run in tab.shown.items() if not holds(run.result.cohort)}
            tab.jobs = [job for job in tab.jobs if job in self.jobs]
            tab.state.pop("across/split", None)

    def bring_back(self, removed: Project, tab: Tab) -> None:
        """Under another name, if its own has been taken since."""
        (name,) = removed.cohorts
        project = one_cohort(removed, name, called := free_name(name, self.cohorts))
        tab.add_cohort(project.cohorts[called])
        for slot in project.runs:
            *self.earlier[slot], self.runs[slot] = runs_of(project, slot)
            self._retell(self.runs[slot], self.cohorts[called])
        self.sources |= project.sources
        tab.drafts |= project.drafts
        self.removed.remove(removed)

    def scores(self, cohort: Cohort) -> dict[Any, Any]:
        """Where patients' scores are kept once computed. They go when the cohort does."""
        return self.state.setdefault(f"scores/{cohort.name}", {}).setdefault(cohort.digest, {})

    def new_job(self, analysis: Analysis[Any], cohort: Cohort | Cohorts, settings: Settings) -> Job:
        """Not started yet. Its result goes to the workspace, and to the tabs that wait for it."""

        def work() -> None:
            jobs, scheduler = int(os.environ.get("PROGNOS_JOBS") or 0), os.environ.get("PROGNOS_SCHEDULER")
            result = analysis(cohort, settings, jobs=jobs or None, scheduler=scheduler)
            checkpoint()
            # The cohort may have been renamed meanwhile.
            if slot := self.jobs.get(job):
                run = job.made = self.record(slot, settings, result)
                for tab in list(self.tabs.values()):
                    if tab.job(slot) is job:
                        tab.shown[slot] = run

        job = Job(id(self), work)
        job.cohort = weakref.ref(cohort)
        self.jobs[job] = cohort.name, analysis.name
        return job

    def record(self, slot: Slot, settings: Settings, result: Result) -> Run:
        run = Run(settings, result)
        self.earlier[slot] = [each for each in self.all_runs(slot) if not each.repeats(run)]
        self.runs[slot] = run
        self.history.append((result.provenance, result.summary))
        self._retell(run, self.cohorts.get(slot[0]))
        derived = (signature_file(run.result), slot[0]) if slot[1] == "signature" else None
        if derived and derived not in self.signatures.values():
            by, cohort = dict(settings)["by"], self.cohorts.get(slot[0])
            classes = f", by {cohort.label(by)}" if by and cohort is not None else ""
            self.signatures[free_name(f"Derived from {slot[0]}{classes}", self.signatures)] = derived
        self.touch()
        return run

    def all_runs(self, slot: Slot) -> list[Run]:
        return [*self.earlier.get(slot, ()), latest] if (latest := self.runs.get(slot)) else []

    def _every_run(self) -> list[Run]:
        return [run for slot in list(self.runs) for run in self.all_runs(slot)]

    def touch(self) -> None:
        """It is in use, and may have changed."""
        self.last_seen = time.monotonic()
        if self.saving:
            self.saving.soon()

    def _last_tab(self) -> Tab:
        return max(list(self.tabs.values()), key=lambda tab: tab.last_seen, default=None) or Tab(self)

    def snapshot(self, even_if_empty: bool) -> list[Project]:
        """The work as the tab that was used last shows it, and then each removed cohort."""
        tab = self._last_tab()
        has_file = any(isinstance(value, Upload) for value in [*tab.state.get("patient/choices", {}).values()])
        if even_if_empty or self.cohorts or self.runs or self.removed or has_file:
            project = as_project(tab)
            # The shared state can be worked out again, and would be encoded at every click.
            state = {key: value for key, value in project.state.items() if not key.startswith(SHARED_STATE)}
            return [replace(project, state=state), *self.removed]
        return []

    def unsaved(self) -> bool:
        """Whether a cohort or a run has yet to reach the disk."""
        saved = self.saving and self.saving.saved
        then = (saved.cohorts, len(saved.history)) if saved else ({}, 0)
        return then != (self.cohorts, len(self.history))

    def take_up(self, projects: list[Project], tab: Tab | None = None) -> None:
        """Replace all that it holds with a snapshot, or nothing if that does not fit."""
        project, *removed = projects
        if len(project.cohorts) > MOST_COHORTS:
            raise PrognosError(f"The project has more than the {MOST_COHORTS} cohorts that a workspace holds.")
        self._check_room(project.cohorts.values(), replacing=self.held())
        for job in self.running():
            job.cancel()
        self.cohorts, self.sources, self.removed = dict(project.cohorts), dict(project.sources), removed
        self.history, self.signatures = list(project.history), dict(project.signatures)
        self.runs, self.earlier, self.jobs = {}, {}, {}
        self.state = {key: value for key, value in project.state.items() if key.startswith(SHARED_STATE)}
        for slot in project.runs:
            *self.earlier[slot], self.runs[slot] = runs_of(project, slot)
        for each in list(self.tabs.values()):
            each.reset()
        tab = tab or self._last_tab()
        tab.active, tab.drafts = project.active, project.drafts
        tab.state = {key: value for key, value in project.state.items() if key not in self.state}

    def held(self) -> list[Cohort]:
        """Every cohort that it keeps in memory."""
        from prognos_core.data.cohorts import members_of

        removed = [cohort for project in self.removed for cohort in project.cohorts.values()]
        analysed = [each for run in self._every_run() if run.result.cohort for each in members_of(run.result.cohort)]
        return [*self.cohorts.values(), *removed, *analysed]

    def _check_room(self, cohorts: Collection[Cohort], replacing: Collection[Cohort | None]) -> None:
        kept = [each for w in list(self.neighbours.values()) for each in w.held() if each not in replacing]
        sizes = {id(each.expression): each.expression.size for each in (*kept, *cohorts)}
        if 8 * sum(sizes.values()) > MOST_MATRIX_BYTES:
            raise PrognosError(
                f"The dashboard holds up to {MOST_MATRIX_BYTES // 2**30} GB of matrices. "
                "Remove a cohort on the Data page, and delete it for good."
            )

    def running(self) -> list[Job]:
        return [job for job in list(self.jobs) if job.active]

    def clear(self) -> None:
        """Emptied in place, since callbacks and cancelled runs may still refer to it."""
        for job in self.running():
            job.cancel()
        for release in list(self.on_clear.values()):
            release()
        for tab in list(self.tabs.values()):
            tab.reset()
        vars(self).update(vars(Workspace()))
