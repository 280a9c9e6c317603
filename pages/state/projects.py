"""A workspace as a project, and back."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pages.state.runs import Run, Slot

if TYPE_CHECKING:
    from pages.state.tab import Tab
    from prognos_core.project import Project


def as_project(tab: Tab) -> Project:
    """The workspace as this tab shows it. Any thread may ask."""
    from prognos_core.project import Project

    workspace = tab.workspace
    shown = workspace.runs | tab.shown
    others = {slot: [run for run in workspace.all_runs(slot) if not run.repeats(shown[slot])] for slot in shown}
    return Project(
        dict(workspace.cohorts),
        tab.active,
        {slot: dict(draft) for slot, draft in dict(tab.drafts).items()},
        {slot: (dict(run.settings), run.result) for slot, run in shown.items()},
        list(workspace.history),
        dict(workspace.signatures),
        # A file field finds its way back from the draft.
        {key: value for key, value in (workspace.state | tab.state).items() if not key.startswith("file/")},
        {slot: [(dict(run.settings), run.result) for run in runs] for slot, runs in others.items() if runs},
        dict(workspace.sources),
    )


def one_cohort(project: Project, name: str, called: str) -> Project:
    """That cohort with its files, forms and runs, under the name `called`."""

    def own(slots: dict[Slot, Any]) -> dict[Slot, Any]:
        return {(called, analysis): each for (cohort, analysis), each in slots.items() if cohort == name}

    cohort = project.cohorts[name]
    return replace(
        project,
        cohorts={called: cohort if called == name else cohort.renamed(called)},
        active=called,
        drafts=own(project.drafts),
        runs=own(project.runs),
        earlier=own(project.earlier),
        sources={called: project.sources[name]} if name in project.sources else {},
        history=[],
        signatures={},
        state={},
    )


def runs_of(project: Project, slot: Slot) -> list[Run]:
    """The one that was shown comes last."""
    from prognos_core.analyses.catalogue import load_analysis

    settings = load_analysis(slot[1]).settings
    return [Run(settings(**values), result) for values, result in (*project.earlier.get(slot, ()), project.runs[slot])]
