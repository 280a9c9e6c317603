"""The project file: a whole workspace as data. Unlike a model file, it holds patient data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import plotly.graph_objects as go

from prognos_core.analyses.catalogue import load_analysis
from prognos_core.analyses.identifiers import identifiers
from prognos_core.analyses.result import OnDemand, Provenance, Result, Verdict
from prognos_core.data.cohort import Cohort
from prognos_core.data.cohorts import Cohorts
from prognos_core.data.sources.source import Source, Upload, names_column
from prognos_core.readers.settings import DataSettings
from prognos_core.runtime.settings import Settings
from prognos_core.store.archive import Format, refusing
from prognos_core.store.codec import KINDS, Codec, Kind, check_types
from prognos_core.store.cohort_file import NOTICE, check_cohort
from prognos_core.store.names import PROJECT_PARTS, stored_class
from prognos_core.store.tables import TABLE_KINDS

SUFFIX = ".prognos-project"
FORMAT = Format("Prognos project", NOTICE, 8_000_000_000, 500_000_000)

# Maps, and images in the layout, would make a browser fetch whatever address a file names.
_TRACES = {"scatter", "scattergl", "bar", "box", "violin", "histogram", "heatmap", "contour", "sankey", "pie"}

# A cohort's name and an analysis's name.
Slot = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Project:
    """The fields mean what they do in the dashboard's workspace. A run is its settings' values and its result.

    Attributes:
        earlier: The other runs of each kind. Their results have a one-line answer, and tell the rest with `retell`.
        sources: The data settings of each uploaded cohort, with its files, so that it can be set up another way.
    """

    cohorts: dict[str, Cohort]
    active: str | None
    drafts: dict[Slot, dict[str, Any]]
    runs: dict[Slot, tuple[dict[str, Any], Result]]
    history: list[tuple[Provenance, str]]
    signatures: dict[str, tuple[Upload, str]]
    state: dict[str, Any]
    earlier: dict[Slot, list[tuple[dict[str, Any], Result]]] = field(default_factory=dict)
    sources: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def results(self) -> dict[Slot, Result]:
        """By the cohort's name and the analysis's."""
        return {slot: result for slot, (_, result) in self.runs.items()}

    def settings(self, slot: Slot) -> Settings:
        return load_analysis(slot[1]).settings(**self.runs[slot][0])


def _fetches(value: Any) -> bool:
    """Also looks inside buttons and sliders, which can change a figure later."""
    if isinstance(value, dict):
        return any(
            key.startswith(("images", "geo", "map")) or _fetches(part) for key, part in value.items() if key != "text"
        )
    return isinstance(value, list | tuple) and any(map(_fetches, value))


def _figure(parts: list[Any]) -> go.Figure:
    traces, layout = parts
    if _fetches(layout) or any(trace["type"] not in _TRACES for trace in traces):
        raise ValueError("a figure that Prognos does not draw")
    # A later Plotly may have dropped a property, which must not cost the project.
    return go.Figure(traces, layout, skip_invalid=True)


_KINDS = {
    **KINDS,
    **TABLE_KINDS,
    "on demand": Kind(OnDemand, dict, OnDemand),
    "figure": Kind(
        go.Figure,
        lambda figure: [[trace.to_plotly_json() for trace in figure.data], figure.layout.to_plotly_json()],
        _figure,
    ),
}
CODEC = Codec(FORMAT, PROJECT_PARTS, _KINDS)


# A page's state may hold files, which need not be read to know that they can be stored. Its results are caches.
_STATE = Codec(
    FORMAT, PROJECT_PARTS.keys() - {"Result", "Cohort", "Cohorts"}, {"file": Kind(Upload, bool, bool), **_KINDS}
)


def _is_data(value: Any) -> bool:
    try:
        _STATE.encode(value)
    except TypeError:
        return False
    return True


def _without_paths(settings: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    """A project brings its files with it. It may not name one on the machine that opens it."""
    options = settings.options()

    def travels(name: str, value: Any) -> bool:
        library = options[name].library  # A name that no migration brought up to date must not pass for a default.
        files = value if isinstance(value, tuple) else (value,)
        bundled = list(library() if library else ())
        named = (f for f in files if not isinstance(f, Upload | None) and not names_column(f))
        return options[name].kind is not Upload or all(f in bundled for f in named)

    return {name: value for name, value in values.items() if travels(name, value)}


def _with_runs(project: Project, change: Callable[[Slot, dict[str, Any], Result], Any]) -> Project:
    return replace(
        project,
        runs={slot: change(slot, *run) for slot, run in project.runs.items()},
        earlier={slot: [change(slot, *run) for run in runs] for slot, runs in project.earlier.items()},
    )


def portable(project: Project) -> Project:
    """Without paths, and without the entries of `state` that are not data, such as a page's caches."""

    def settings(slot: Slot, values: dict[str, Any]) -> dict[str, Any]:
        return _without_paths(load_analysis(slot[1]).settings, values)

    return replace(
        _with_runs(project, lambda slot, values, result: (settings(slot, values), result)),
        drafts={slot: settings(slot, values) for slot, values in project.drafts.items()},
        sources={name: _without_paths(DataSettings, values) for name, values in project.sources.items()},
        state={key: value for key, value in project.state.items() if _is_data(value)},
    )


def untold(result: Result, current: Cohort | None = None) -> Result:
    """Its answer and numbers, and its cohort unless that is the `current` one. The rest follows from them."""
    if result.numbers is None or result.cohort is None:
        return replace(result, cohort=None)
    cohort = None if current is not None and current.digest == result.cohort.digest else result.cohort
    return Result(Verdict(result.verdict.answer), provenance=result.provenance, numbers=result.numbers, cohort=cohort)


def project_bytes(project: Project) -> bytes:
    def stored(slot: Slot, values: dict[str, Any], result: Result) -> tuple[dict[str, Any], Result]:
        return values, untold(result, project.cohorts.get(slot[0]))

    return CODEC.dump(portable(_with_runs(project, stored)))


def _check(project: Project) -> None:
    check_types(project, set(map(stored_class, PROJECT_PARTS)))
    for name, cohort in project.cohorts.items():
        check_cohort(cohort)
        if name != cohort.name:
            raise ValueError("a cohort under another's name")
    for _, result in chain(project.runs.values(), *project.earlier.values()):
        if not (
            set(result.tables) == set(result.table_captions) and set(result.figures) == set(result.figure_captions)
        ):
            raise ValueError("a result's parts disagree")


def opened(project: Project) -> Project:
    """What was stored, checked and told again."""

    def with_shared_matrix(member: Cohort) -> Cohort:
        """So that a workspace counts it once."""
        check_cohort(member)
        own = next((each for each in project.cohorts.values() if each.digest == member.digest), member)
        return member if own.expression is member.expression else replace(member, expression=own.expression)

    def tellable(slot: Slot, values: dict[str, Any], saved: Result) -> tuple[dict[str, Any], Result]:
        analysis = load_analysis(slot[1])
        settings = analysis.settings(**values)
        cohort = project.cohorts.get(slot[0]) if saved.cohort is None else saved.cohort
        if cohort is None:
            return values, saved
        if isinstance(cohort, Cohorts):
            cohort = replace(cohort, members=tuple(map(with_shared_matrix, cohort)))
        if saved.numbers is None:
            own = cohort if cohort.digest == saved.provenance.cohort_digest else None
            return values, replace(saved, identifiers=identifiers(cohort), cohort=own)
        retell = partial(analysis.told, saved.numbers, settings, saved.provenance)
        return values, replace(saved, cohort=cohort, settings=settings, retell=retell)

    _check(project)
    project = _with_runs(portable(project), tellable)
    runs = {
        slot: (values, result.retell(result.cohort) if result.retell else result)
        for slot, (values, result) in project.runs.items()
    }
    return replace(project, runs=runs)


def load_project(source: Source) -> Project:
    with refusing(source, FORMAT):
        project = CODEC.load(source)
        if not isinstance(project, Project):
            raise ValueError("not a project")
        return opened(project)
